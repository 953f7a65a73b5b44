#include "active/observe/summary.h"

#include <inttypes.h>

#include "base/settings.h"
#include "report/report.h"

enum { MAX_FALLBACKS = 256, FALLBACKS_IN_SUMMARY = 5 };

typedef struct {
    uint64_t hash, count;
    const char *reason;
    char *name;
} Fallback;

static Lock lock = LOCK_INITIALIZER; // Guards `fallbacks`.
static VEC(Fallback) fallbacks;
static _Atomic uint64_t tallies[TALLY_COUNT];

void summary_count(Tally tally, uint64_t count) {
    tallies[tally] += count;
}

void summary_add_fallback(const Shader *shader, const char *reason) {
    uint64_t hash = shader && shader->analysis ? shader->analysis->hash : 0;
    Fallback *found = nullptr;
    summary_count(TALLY_FALLBACK, 1);
    lock_acquire(&lock);
    VEC_EACH (fallback, fallbacks)
        found = fallback->hash == hash && fallback->reason == reason ? fallback : found;
    if (found) {
        found->count++;
    } else if (fallbacks.count < MAX_FALLBACKS && VEC_RESERVE(fallbacks, 1)) {
        const char *name = shader ? shader_name(shader) : nullptr;
        fallbacks.items[fallbacks.count++] =
            (Fallback){hash, 1, reason, name ? mem_copy_text(name) : nullptr};
    }
    lock_release(&lock);
}

static void write_sections(Json *json) {
    static const char *const NAMES[] = {"watched",   "exact_already",       "filtered_out",
                                        "fell_back", "predictions_checked", "predictions_wrong"};
    json_open_object(json, "observation");
    for (Tally tally = 0; tally < (settings.check_prediction ? TALLY_COUNT : TALLY_CHECKED);
         tally++)
        json_uint(json, NAMES[tally], tallies[tally]);
    json_open_array(json, "fallbacks");
    lock_acquire(&lock);
    VEC_EACH (fallback, fallbacks) {
        json_open_object(json, nullptr);
        json_open_object(json, "shader");
        json_text(json, "name", fallback->name);
        if (fallback->hash)
            json_hex(json, "hash", fallback->hash);
        json_close_object(json);
        json_text(json, "reason", fallback->reason);
        json_uint(json, "count", fallback->count);
        json_close_object(json);
    }
    lock_release(&lock);
    json_close_array(json);
    json_close_object(json);
}

static void summarize(FILE *file) {
    fprintf(file,
            "\n  observed: %" PRIu64 " watched, %" PRIu64 " exact already, %" PRIu64
            " filtered out, %" PRIu64 " left to static tracking",
            tallies[TALLY_WATCHED], tallies[TALLY_PREDICTED], tallies[TALLY_FILTERED],
            tallies[TALLY_FALLBACK]);
    if (settings.check_prediction)
        fprintf(file, "\n  predictions: %" PRIu64 " checked, %" PRIu64 " wrong",
                tallies[TALLY_CHECKED], tallies[TALLY_WRONG]);
    lock_acquire(&lock);
    for (uint32_t i = 0; i < MIN(fallbacks.count, FALLBACKS_IN_SUMMARY); i++) {
        const Fallback *fallback = &fallbacks.items[i];
        if (fallback->name)
            fprintf(file, "\n  not observed: shader %s: ", fallback->name);
        else
            fprintf(file, "\n  not observed: shader %016" PRIx64 ": ", fallback->hash);
        fputs(fallback->reason, file);
    }
    lock_release(&lock);
}

static void restart() {
    lock_init(&lock);
    VEC_EACH (fallback, fallbacks)
        free(fallback->name);
    fallbacks.count = 0;
    for (Tally tally = 0; tally < TALLY_COUNT; tally++)
        tallies[tally] = 0;
}

void summary_start() {
    static const ReportPart part = {
        .write_sections = write_sections, .summarize = summarize, .restart = restart};
    report_add_part(&part);
}
