// The cost model, on made-up times of independent dispatches with a barrier after each.
#include "../base/testing.h"
#include "audit/study.h"
#include "audit/times.h"

enum { COUNT = 16, CORES = 100, SUBGROUPS = 64, LENGTH = 20000, IDLE = 2000, EPOCH = 1000000 };

static Trace trace;
static Study study;

static void capture(uint32_t groups, TimingMethod method, Capacity capacity) {
    static GraphShader shader = {.workgroup_size = {64, 1, 1}};
    trace =
        (Trace){.capacity = capacity, .subgroup_size = 32, .method = method, .last_captured = 1};
    Run run = {.submission = 1, .first_position = 1, .ordinal = 1};
    assert_true(VEC_PUSH(trace.shaders, &shader) && VEC_PUSH(trace.queues, (TraceQueue){}) &&
                VEC_PUSH(trace.shapes, (Shape){1, 1, 2 * COUNT}) &&
                VEC_PUSH(trace.dependencies, (Dependency){scope_full()}) &&
                VEC_PUSH(trace.submissions, (Submission){run, .commands = {1, 2 * COUNT}}) &&
                index_set(&trace.submission_index, 1, 0));
    trace_add_step(&trace, STEP_HOST_WAIT, 0, 1)->scope = scope_full();
    for (uint32_t i = 0; i < 2 * COUNT; i++) {
        Step *step = trace_add_step(&trace, i % 2 ? COMMAND_BARRIER : COMMAND_DISPATCH, 0, 1 + i);
        step->submission = step->shader = 0;
        step->groups[0] = groups;
        step->groups[1] = step->groups[2] = 1;
        step->dependencies.count = i % 2;
        step->recorded = i / 2;
        assert_true(i % 2 || VEC_PUSH(trace.ran_unseen, false));
    }
}

// Gives times as the trace's method would, for the run of this number.
static void measure(uint64_t number, uint64_t length) {
    trace.recent[number] = (Run){number, 1, number};
    trace.shapes.items[0].count = number;
    times_add(&trace, number, 0, (Interval){EPOCH, EPOCH + COUNT * (length + IDLE)});
    for (uint64_t i = 0; i < COUNT; i++) {
        uint64_t start = EPOCH + i * (length + IDLE), next = start + length + IDLE;
        if (trace.method == TIMING_BARRIERS)
            times_add(&trace, number, 2 + 2 * i, (Interval){next, next});
        else if (trace.method != TIMING_HOST)
            times_add(&trace, number, 1 + 2 * i, (Interval){start, start + length});
    }
}

static const SiteCost *estimate(uint32_t groups, TimingMethod method, Capacity capacity) {
    capture(groups, method, capacity);
    measure(1, LENGTH);
    study = study_trace(&trace);
    assert_int_equal(study.verdicts[VERDICT_REMOVABLE], COUNT);
    return &study.sites.items[0];
}

static int release(void **) {
    study_free(&study);
    free(trace.shapes.items[0].times);
    VEC_FREE(trace.shaders);
    VEC_FREE(trace.queues);
    VEC_FREE(trace.shapes);
    VEC_FREE(trace.dependencies);
    VEC_FREE(trace.submissions);
    VEC_FREE(trace.steps);
    VEC_FREE(trace.ran_unseen);
    index_free(&trace.submission_index);
    return 0;
}

static const Capacity KNOWN = {CORES, SUBGROUPS};
static const double ALL_IDLE = (COUNT - 1) * IDLE, ALL_BUT_ONE = (COUNT - 1) * (IDLE + LENGTH);

static void assert_gain(const SiteCost *cost, double low, double likely, double high) {
    assert_true(cost->has_gain);
    assert_float_equal(cost->gain.ns[GAIN_LOW], low, 1);
    assert_float_equal(cost->gain.ns[GAIN_LIKELY], likely, 1);
    assert_float_equal(cost->gain.ns[GAIN_HIGH], high, 1);
}

static void small_dispatches_overlap_fully(void **) {
    const SiteCost *cost = estimate(1, TIMING_CLOCK, KNOWN);
    assert_gain(cost, ALL_BUT_ONE, ALL_BUT_ONE, ALL_BUT_ONE);
    assert_float_equal(cost->idle, ALL_IDLE, 1);
}

static void chip_filling_dispatches_gain_only_the_idle_time(void **) {
    assert_gain(estimate(CORES * SUBGROUPS * 2, TIMING_CLOCK, KNOWN), ALL_IDLE, ALL_IDLE, ALL_IDLE);
}

// Each has eight groups on every core, which could hold 32.
static void medium_dispatches_get_a_range(void **) {
    const double work = COUNT * LENGTH;
    assert_gain(estimate(CORES * 8, TIMING_CLOCK, KNOWN), ALL_IDLE, ALL_IDLE + work / 2,
                ALL_IDLE + work * 3 / 4);
}

static void an_unknown_device_is_not_assumed_to_overlap(void **) {
    assert_gain(estimate(1, TIMING_CLOCK, (Capacity){}), ALL_IDLE, ALL_IDLE, ALL_BUT_ONE);
}

static void timestamps_at_barriers_give_no_idle_time(void **) {
    const SiteCost *cost = estimate(1, TIMING_BARRIERS, KNOWN);
    assert_gain(cost, ALL_BUT_ONE, ALL_BUT_ONE, ALL_BUT_ONE);
    assert_false(cost->has_idle);
}

static void host_timing_gives_no_time(void **) {
    const SiteCost *cost = estimate(1, TIMING_HOST, KNOWN);
    assert_false(cost->has_gain || cost->has_idle);
    assert_float_equal(cost->positions, COUNT, 0);
}

static void repeats_use_the_median_run_and_leave_out_the_first(void **) {
    const uint64_t lengths[] = {50 * LENGTH, 3 * LENGTH, LENGTH, LENGTH / 2};
    capture(1, TIMING_CLOCK, KNOWN);
    for (size_t i = 0; i < COUNT_OF(lengths); i++)
        measure(i + 1, lengths[i]);
    study = study_trace(&trace);
    assert_gain(&study.sites.items[0], 4 * ALL_BUT_ONE, 4 * ALL_BUT_ONE, 4 * ALL_BUT_ONE);
    Spread spread = times_spread(&trace.shapes.items[0], 0);
    assert_int_equal(spread.samples, 3);
    assert_int_equal(spread.max, 3 * LENGTH);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(small_dispatches_overlap_fully, release),
        cmocka_unit_test_teardown(chip_filling_dispatches_gain_only_the_idle_time, release),
        cmocka_unit_test_teardown(medium_dispatches_get_a_range, release),
        cmocka_unit_test_teardown(an_unknown_device_is_not_assumed_to_overlap, release),
        cmocka_unit_test_teardown(timestamps_at_barriers_give_no_idle_time, release),
        cmocka_unit_test_teardown(host_timing_gives_no_time, release),
        cmocka_unit_test_teardown(repeats_use_the_median_run_and_leave_out_the_first, release),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
