#include "../base/testing.h"

#include "active/timing/samples.h"
#include "active/timing/timebase.h"

TEST(time_runs_on_when_the_counter_wraps) {
    const uint64_t mask = (UINT64_C(1) << 36) - 1;
    Timebase timebase = {.ns_per_tick = 10, .mask = mask};
    timebase_bracket(&timebase, mask - 4, 1000, 1000);
    assert_int_equal(timebase_ns(&timebase, 5), 1100);
    assert_int_equal(timebase_ns(&timebase, mask - 14), 900);
}

TEST(brackets_narrow_the_error) {
    Timebase timebase = {.ns_per_tick = 1, .mask = UINT64_MAX};
    timebase_bracket(&timebase, 100, 5000, 9000); // The true offset is 7000.
    assert_int_equal(timebase.error_ns, 4000);
    timebase_bracket(&timebase, 10100, 17090, 17120);
    assert_int_equal(timebase_ns(&timebase, 10100), 17090);
    assert_int_equal(timebase.error_ns, 30);
    timebase_bracket(&timebase, 20100, 20000, 90000);
    assert_int_equal(timebase_ns(&timebase, 20100), 27090);
    assert_int_equal(timebase.error_ns, 30);
}

TEST(a_shader_clock_inside_its_timestamps_is_the_same_clock) {
    ShaderClock clock = {};
    shader_clock_fit(&clock, UINT64_MAX, (TickRange){50000, 90000}, (TickRange){51000, 89000});
    assert_false(clock.is_separate);
    assert_int_equal(shader_clock_stamp(&clock, 60000), 60000);
}

static bool stands_for_timestamps_after(ShaderClock *clock, uint32_t runs, TickRange stamps,
                                        TickRange readings) {
    while (runs--) {
        TickRange widened = readings;
        assert_true(shader_clock_widen(clock, stamps, &widened));
        shader_clock_fit(clock, UINT64_MAX, stamps, widened);
    }
    return shader_clock_is_timestamps(clock);
}

TEST(only_a_wide_clock_that_keeps_agreeing_stands_for_timestamps) {
    const TickRange stamps = {0x700010000, 0x700020000}, inside = {0x700011000, 0x700012000};
    const TickRange low = {0x11000, 0x12000}, outside = {0x900000000, 0x900001000};
    ShaderClock clock = {};
    assert_false(stands_for_timestamps_after(&clock, 3, stamps, inside));
    assert_true(stands_for_timestamps_after(&clock, 1, stamps, inside));
    assert_false(stands_for_timestamps_after(&clock, 1, stamps, outside));
    assert_false(stands_for_timestamps_after(&(ShaderClock){}, 9, stamps, low));
    assert_false(
        stands_for_timestamps_after(&(ShaderClock){}, 9, (TickRange){0x10000, 0x20000}, low));
}

TEST(a_narrow_shader_clock_is_widened_unless_it_wrapped_in_a_dispatch) {
    const TickRange stamps = {0x7ffff0000, 0x800010000};
    ShaderClock clock = {};
    TickRange readings = {0xffff8000, 0x100};
    assert_true(shader_clock_widen(&clock, stamps, &readings));
    assert_int_equal(readings.first, 0x7ffff8000);
    assert_int_equal(readings.last, 0x800000100);
    // The least start came after the wrap, and the greatest end before it.
    assert_false(shader_clock_widen(&clock, stamps, &(TickRange){0x10, 0xfffffff0}));
    assert_false(
        shader_clock_widen(&clock, (TickRange){0x700000000, 0x900000000}, &(TickRange){1, 2}));
}

TEST(a_separate_shader_clock_gets_its_rate_from_distant_runs) {
    const uint64_t origin = UINT64_C(1) << 40; // And it ticks four times as fast.
    ShaderClock clock = {};
    shader_clock_fit(&clock, UINT64_MAX, (TickRange){1000, 2000},
                     (TickRange){origin + 4400, origin + 7600});
    assert_true(clock.is_separate);
    assert_int_equal(clock.error_stamps, 1000);
    shader_clock_fit(&clock, UINT64_MAX, (TickRange){101000, 102000},
                     (TickRange){origin + 404400, origin + 407600});
    assert_int_equal(shader_clock_stamp(&clock, origin + 404400), 101000);
    assert_int_equal(shader_clock_stamp(&clock, origin + 407600), 101800);
    assert_int_equal(clock.error_stamps, 200);
}

TEST(the_step_needs_enough_readings) {
    Step step = {};
    for (uint64_t i = 0; i < 16; i++) {
        assert_int_equal(step_ticks(&step), 0);
        step_add(&step, 7 + 32 * i * i);
    }
    assert_int_equal(step_ticks(&step), 32);
}

TEST(the_first_submission_is_warm_up_once_there_is_another) {
    Samples samples = {};
    samples_add(&samples, 1, 900);
    samples_add(&samples, 1, 900);
    assert_int_equal(samples_median(&samples), 900);
    samples_add(&samples, 2, 30);
    samples_add(&samples, 3, 10);
    samples_add(&samples, 4, 20);
    assert_int_equal(samples.warm_up_count, 2);
    assert_int_equal(samples.count, 3);
    assert_int_equal(samples_median(&samples), 20);
    assert_int_equal(samples.min_ns, 10);
    assert_int_equal(samples.max_ns, 30);
    VEC_FREE(samples.kept);
}

TEST(a_long_run_keeps_an_even_draw) {
    Samples samples = {};
    for (uint64_t i = 0; i < 100000; i++)
        samples_add(&samples, 1, i);
    assert_int_equal(samples.kept.count, MAX_KEPT_SAMPLES);
    assert_in_range(samples_median(&samples), 42000, 58000);
    VEC_FREE(samples.kept);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(time_runs_on_when_the_counter_wraps),
        cmocka_unit_test(brackets_narrow_the_error),
        cmocka_unit_test(a_shader_clock_inside_its_timestamps_is_the_same_clock),
        cmocka_unit_test(only_a_wide_clock_that_keeps_agreeing_stands_for_timestamps),
        cmocka_unit_test(a_narrow_shader_clock_is_widened_unless_it_wrapped_in_a_dispatch),
        cmocka_unit_test(a_separate_shader_clock_gets_its_rate_from_distant_runs),
        cmocka_unit_test(the_step_needs_enough_readings),
        cmocka_unit_test(the_first_submission_is_warm_up_once_there_is_another),
        cmocka_unit_test(a_long_run_keeps_an_even_draw)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
