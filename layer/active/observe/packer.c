#include "active/observe/packer.h"

// Fewer runs are kept apart: a stride that is mere chance would only crowd the engine's cells.
enum { MIN_SERIES = 4 };

static void emit(Packer *packer, Range range, uint64_t stride) {
    for (uint32_t i = 0; i < packer->model_count; i++) {
        Access access = packer->models[i];
        access.range = range;
        access.stride = (uint32_t)stride;
        access.width = stride ? (uint32_t)packer->width : 0;
        access.flags &= packer->is_coarse ? ~ACCESS_EXACT : UINT8_MAX;
        (void)VEC_PUSH(packer->log->accesses, access);
    }
}

static void end_series(Packer *packer) {
    if (packer->count >= MIN_SERIES)
        emit(packer, packer->series, packer->stride);
    for (uint64_t i = 0; packer->count < MIN_SERIES && i < packer->count; i++) {
        uint64_t begin = packer->series.begin + i * packer->stride;
        emit(packer, (Range){begin, begin + packer->width}, 0);
    }
    packer->count = 0;
}

static void end_run(Packer *packer) {
    Range run = packer->run;
    if (run.begin == run.end)
        return;
    uint64_t stride = run.end - packer->series.end, width = run.end - run.begin;
    if (packer->count && width == packer->width && stride <= UINT32_MAX &&
        (packer->count == 1 || stride == packer->stride)) {
        packer->stride = stride;
        packer->series.end = run.end;
        packer->count++;
        return;
    }
    end_series(packer);
    packer->series = run;
    packer->width = width;
    packer->count = 1;
}

void packer_add(Packer *packer, Range run) {
    if (run.begin >= run.end)
        return;
    bool has_run = packer->run.begin < packer->run.end;
    if (has_run && run.begin > packer->run.end && !packer->is_coarse &&
        packer->log->accesses.count >= packer->limit) {
        end_series(packer);
        packer->is_coarse = *packer->has_lost_detail = true;
    }
    if (has_run && (run.begin <= packer->run.end || packer->is_coarse)) {
        packer->run.end = MAX(packer->run.end, run.end);
        return;
    }
    end_run(packer);
    packer->run = run;
}

void packer_flush(Packer *packer) {
    end_run(packer);
    end_series(packer);
    packer->run = (Range){};
    packer->is_coarse = false;
}
