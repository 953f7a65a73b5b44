#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "audit/advice/occupancy.h"
#include "base/duration.h"

static const Cores HOPPER = {132, 32, 64, 4, 512, 8, 48 << 10};
static const Cores VEGA = {64, 64, 40, 4, 256, 4, 64 << 10};

static void subgroups_limit_a_light_shader(void **) {
    GroupNeeds needs = {256, 32, 0, 32};
    Occupancy occupancy = occupancy_of(&HOPPER, needs);
    assert_int_equal(occupancy.groups, 8);
    assert_string_equal(occupancy.limit, "subgroups");
    assert_float_equal(occupancy.share, 1, 0);
    assert_float_equal(occupancy_fill(&HOPPER, needs, 528), 0.5, 0);
}

static void registers_are_handed_out_in_steps(void **) {
    Occupancy occupancy = occupancy_of(&HOPPER, (GroupNeeds){128, 32, 0, 65});
    assert_int_equal(occupancy.groups, 7);
    assert_string_equal(occupancy.limit, "registers");
    assert_float_equal(occupancy_of(&VEGA, (GroupNeeds){64, 64, 0, 84}).share, 0.3, 1e-6);
}

static void shared_memory_may_limit_but_lowers_no_bound(void **) {
    Occupancy occupancy = occupancy_of(&HOPPER, (GroupNeeds){256, 32, 24 << 10});
    assert_int_equal(occupancy.by_shared_memory, 2);
    assert_int_equal(occupancy.groups, 8);
    assert_string_equal(occupancy.limit, "subgroups or shared memory");
    assert_string_equal(occupancy_of(&HOPPER, (GroupNeeds){256, 32, 1024}).limit, "subgroups");
}

static void unknown_figures_give_none(void **) {
    assert_int_equal(occupancy_of(&(Cores){}, (GroupNeeds){64, 32}).groups, 0);
    assert_int_equal(occupancy_of(&HOPPER, (GroupNeeds){64}).groups, 0);
    assert_int_equal(occupancy_of(&VEGA, (GroupNeeds){64, 32, 0, 84}).by_registers, 0);
}

static void known_statistics_are_understood_and_all_are_kept(void **) {
    Compiled compiled = {};
    compiled_add(&compiled, "VGPRs", 48);
    compiled_add(&compiled, "Code size", 900);
    assert_false(compiled.has_spills);
    compiled_add(&compiled, "Spilled VGPRs", 3);
    compiled_add(&compiled, "Spilled SGPRs", 2);
    assert_int_equal(compiled.registers, 48);
    assert_int_equal(compiled.spills, 5);
    assert_int_equal(compiled.statistics.count, 4);
    VEC_FREE(compiled.statistics);
}

static void times_have_three_digits(void **) {
    assert_string_equal(duration_text(850).text, "850 ns");
    assert_string_equal(duration_text(999.7).text, "1.00 us");
    assert_string_equal(duration_text(12540).text, "12.5 us");
    assert_string_equal(duration_text(3.05e9).text, "3.05 s");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(subgroups_limit_a_light_shader),
        cmocka_unit_test(registers_are_handed_out_in_steps),
        cmocka_unit_test(shared_memory_may_limit_but_lowers_no_bound),
        cmocka_unit_test(unknown_figures_give_none),
        cmocka_unit_test(known_statistics_are_understood_and_all_are_kept),
        cmocka_unit_test(times_have_three_digits),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
