// Holds a plan against what a driver does: plan_judge SHADER LOGGING_TWIN SEED
// The twin is the same program with each store replaced by a line in a log, as
// shaders/analysis/generated.glsl lays down. Exits with a message at the first wrong claim.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "common/gpu.h"
#include "spirv_file.h"

enum { DISPATCHES = 12, PUSH_WORDS = 8, DATA_WORDS = 64, LOG_LINES = 1 << 16, PROBES = 6 };

typedef struct {
    uint32_t binding, index, invocation[3];
} Line;

typedef struct {
    uint32_t count, out_of_fuel;
    Line lines[LOG_LINES];
} Log;

typedef struct {
    const Plan *plan;
    PlanInputs inputs;
    uint32_t push[PUSH_WORDS];
    const Log *log;
    PlanTouch touches[PLAN_MAX_SLOTS];
    uint32_t touch_count;
    uint64_t stores, bounded, strided, exact, probes, witnesses;
} Judge;

static uint32_t below(uint32_t limit) {
    return (uint32_t)random() % limit;
}

static uint32_t any_word() {
    static const uint32_t EDGES[] = {0, 1U << 31, 1U << 30, 1U << 16};
    if (below(8))
        return below(below(2) ? 12 : 200);
    return below(4) ? EDGES[below(COUNT_OF(EDGES))] + below(40) - 30 : (uint32_t)random() * 3;
}

[[noreturn]] static void wrong(const Judge *j, const char *claim, uint32_t binding, uint64_t byte) {
    fprintf(stderr, "groups=%u,%u,%u push", j->inputs.groups[0], j->inputs.groups[1],
            j->inputs.groups[2]);
    for (int i = 0; i < PUSH_WORDS; i++)
        fprintf(stderr, "%c%u", i ? ',' : '=', j->push[i]);
    die("\n%s: binding %u, byte %" PRIu64, claim, binding, byte);
}

static uint32_t binding_of(const Judge *j, uint32_t slot) {
    return plan_info(j->plan)->slots[slot].binding;
}

static bool holds(const PlanTouch *touch, uint64_t byte) {
    return byte >= touch->region.begin && byte + 4 <= touch->region.end &&
           (!touch->stride || (byte - touch->region.begin) % touch->stride < touch->width);
}

static const Line *find(const Judge *j, uint32_t binding, uint64_t byte, const uint32_t *by) {
    for (const Line *line = j->log->lines; line != j->log->lines + j->log->count; line++)
        if (line->binding == binding && line->index * UINT64_C(4) == byte &&
            (!by || memcmp(by, line->invocation, sizeof line->invocation) == 0))
            return line;
    return nullptr;
}

static void check_bounds(Judge *j, const Line *line) {
    uint32_t byte = line->index * 4; // Drivers let it wrap.
    if (byte > INT32_MAX)
        return;
    j->stores++;
    for (const PlanTouch *touch = j->touches; touch != j->touches + j->touch_count; touch++) {
        if (binding_of(j, touch->slot) == line->binding && holds(touch, byte)) {
            j->bounded += touch->region.end != UINT64_MAX;
            j->strided += touch->stride && !touch->exact;
            return;
        }
    }
    wrong(j, "a store is outside the prediction", line->binding, byte);
}

static bool check_witness(Judge *j, uint32_t slot, uint64_t begin, uint64_t end) {
    PlanRegion wanted = EVERYWHERE;
    PlanWitness witness;
    wanted.begin = begin;
    wanted.end = end;
    if (!plan_witness(j->plan, &j->inputs, nullptr, slot, &wanted, &witness))
        return false;
    if (witness.region.begin >= end || witness.region.end <= begin ||
        !find(j, binding_of(j, slot), witness.region.begin, witness.invocation))
        wrong(j, "a witness made no such store", binding_of(j, slot), witness.region.begin);
    return true;
}

static void check_claims(Judge *j, const PlanTouch *touch) {
    uint32_t binding = binding_of(j, touch->slot);
    j->exact += touch->exact;
    for (uint64_t byte = touch->region.begin; touch->exact && byte < touch->region.end; byte += 4)
        if (holds(touch, byte) && !find(j, binding, byte, nullptr))
            wrong(j, "an exact prediction has a byte that was not stored", binding, byte);
    for (int i = 0; i < PROBES; i++) {
        uint64_t begin =
            touch->region.begin + below(MIN(touch->region.end - touch->region.begin, 4096));
        check_witness(j, touch->slot, begin, i % 2 ? begin + 1 : UINT64_MAX);
    }
}

static void probe_line(Judge *j, const Line *line) {
    uint64_t byte = line->index * UINT64_C(4);
    bool found = false;
    if (byte > INT32_MAX)
        return;
    for (uint32_t i = 0; i < j->touch_count; i++)
        if (binding_of(j, j->touches[i].slot) == line->binding)
            found |= check_witness(j, j->touches[i].slot, byte, byte + 4);
    j->probes++;
    j->witnesses += found;
}

static void check_active(const Judge *j) {
    static bool seen[64][16][8];
    uint64_t count = 0;
    memset(seen, 0, sizeof seen);
    for (const Line *line = j->log->lines; line != j->log->lines + j->log->count; line++) {
        bool *mark =
            &seen[line->invocation[0] % 64][line->invocation[1] % 16][line->invocation[2] % 8];
        count += !*mark;
        *mark = true;
    }
    if (count > plan_active_invocations(j->plan, &j->inputs))
        wrong(j, "more invocations stored than are said to be active", 0, count);
}

static void judge(Judge *j) {
    const Log *log = j->log;
    j->touch_count = plan_evaluate(j->plan, &j->inputs, j->touches);
    for (uint32_t i = 0; i < MIN(log->count, LOG_LINES); i++)
        check_bounds(j, &log->lines[i]);
    if (log->out_of_fuel || log->count > LOG_LINES)
        return;
    check_active(j);
    for (uint32_t i = 0; i < j->touch_count; i++)
        if (plan_info(j->plan)->slots[j->touches[i].slot].effect == EFFECT_WRITE)
            check_claims(j, &j->touches[i]);
    for (int i = 0; i < PROBES && log->count; i++)
        probe_line(j, &log->lines[below(log->count)]);
}

static void run_dispatches(Judge *j, const PlanSource *twin) {
    Gpu gpu = gpu_open();
    Buffer buffers[] = {buffer_create(&gpu, "data", DATA_WORDS * sizeof(uint32_t)),
                        buffer_create(&gpu, "log", sizeof(Log))};
    Kernel kernel =
        kernel_create(&gpu, &(KernelInfo){"twin", twin->words, twin->word_count * 4,
                                          COUNT_OF(buffers), .push_bytes = sizeof j->push});
    VkDescriptorSet set = kernel_set(&gpu, &kernel, buffers);
    j->log = buffers[1].mapped;
    for (int round = 0; round < DISPATCHES; round++) {
        for (int i = 0; i < DATA_WORDS; i++)
            ((uint32_t *)buffers[0].mapped)[i] = any_word();
        for (int i = 0; i < PUSH_WORDS; i++)
            j->push[i] = any_word();
        memset(buffers[1].mapped, 0, offsetof(Log, lines));
        j->inputs = (PlanInputs){(const uint8_t *)j->push,
                                 {1 + below(4), 1 + below(2), 1 + below(2)},
                                 .groups_known = round > 0};
        VkCommandBuffer commands = commands_begin(&gpu);
        kernel_bind(commands, &kernel, set, j->push);
        vkCmdDispatch(commands, j->inputs.groups[0], j->inputs.groups[1], j->inputs.groups[2]);
        commands_end(commands);
        commands_run(&gpu, commands);
        judge(j);
    }
    kernel_destroy(&gpu, &kernel);
    buffer_destroy(&gpu, &buffers[0]);
    buffer_destroy(&gpu, &buffers[1]);
    gpu_close(&gpu);
}

int main(int argc, char **argv) {
    if (argc != 4)
        die("usage: plan_judge SHADER LOGGING_TWIN SEED");
    PlanSource source = source_from_file(argv[1]), twin = source_from_file(argv[2]);
    Plan *plan = plan_build(&source);
    if (plan_info(plan)->unresolved)
        die("unresolved: %s", plan_info(plan)->unresolved);
    static Judge j;
    j.plan = plan;
    srandom((unsigned)strtoul(argv[3], nullptr, 10));
    run_dispatches(&j, &twin);
    printf("stores=%" PRIu64 " bounded=%" PRIu64 " strided=%" PRIu64 " exact=%" PRIu64
           " probes=%" PRIu64 " witnesses=%" PRIu64 "\n",
           j.stores, j.bounded, j.strided, j.exact, j.probes, j.witnesses);
    plan_free(plan);
    free((void *)source.words);
    free((void *)twin.words);
}
