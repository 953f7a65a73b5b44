// Modules that are broken, or made to take exponential time, and memory that runs out.
#include <stdio.h>

#include "assembler.h"
#include "testing.h"

static long allocations_left = -1; // The one at 0 fails.

void *__real_calloc(size_t count, size_t bytes);
void *__real_realloc(void *block, size_t bytes);

void *__wrap_calloc(size_t count, size_t bytes) {
    return allocations_left-- ? __real_calloc(count, bytes) : nullptr;
}

void *__wrap_realloc(void *block, size_t bytes) {
    return allocations_left-- ? __real_realloc(block, bytes) : nullptr;
}

// Why the plan is unresolved, or else the bytes of its last slot.
static const char *outcome_of(PlanSource source) {
    static char text[100];
    Plan *plan = plan_build(&source);
    if (!plan)
        return "memory ran out";
    PlanTouch touches[PLAN_MAX_SLOTS];
    uint32_t count = plan_evaluate(plan, &(PlanInputs){nullptr, {1, 1, 1}, {}, true}, touches);
    if (plan_info(plan)->unresolved || !count)
        snprintf(text, sizeof text, "%s", plan_info(plan)->unresolved ?: "nothing");
    else
        snprintf(text, sizeof text, "%lld..%lld", (long long)touches[count - 1].region.begin,
                 (long long)touches[count - 1].region.end);
    plan_free(plan);
    return text;
}

static void begin_main() {
    begin_module();
    begin_function(ID_MAIN);
}

static const char *finish_main() {
    end_function();
    return outcome_of(finish_module());
}

static uint32_t emit_binary(SpvOp opcode, uint32_t type, uint32_t a, uint32_t b) {
    uint32_t result = new_id();
    emit(opcode, (uint32_t[]){type, result, a, b}, 4);
    return result;
}

// Loops that each run twice, around a store at the innermost counter.
static void emit_loops(uint32_t depth, uint32_t counter) {
    if (!depth) {
        emit_store(counter);
        return;
    }
    uint32_t before = new_id(), header = new_id(), body = new_id(), latch = new_id();
    uint32_t merge = new_id(), own = new_id(), next = new_id();
    EMIT(Branch, before);
    EMIT(Label, before);
    EMIT(Branch, header);
    EMIT(Label, header);
    EMIT(Phi, ID_UINT, own, ID_ZERO, before, next, latch);
    uint32_t again = emit_binary(SpvOpULessThanEqual, ID_BOOL, own, ID_ONE);
    EMIT(LoopMerge, merge, latch, 0);
    EMIT(BranchConditional, again, body, merge);
    EMIT(Label, body);
    emit_loops(depth - 1, own);
    EMIT(Branch, latch);
    EMIT(Label, latch);
    EMIT(IAdd, ID_UINT, next, own, ID_ONE);
    EMIT(Branch, header);
    EMIT(Label, merge);
}

TEST(a_module_cut_short_anywhere_is_unresolved) {
    begin_main();
    emit_store(ID_ONE);
    assert_string_equal(finish_main(), "4..8");
    for (PlanSource source = finish_module(); source.word_count--;)
        assert_contains(outcome_of(source), "the ");
}

TEST(an_oversized_module_is_refused_unread) {
    begin_module();
    PlanSource source = finish_module();
    source.word_count = SIZE_MAX / 4;
    assert_contains(outcome_of(source), "larger than 16 MiB");
}

TEST(recursion_is_unresolved) {
    begin_main();
    EMIT(FunctionCall, ID_VOID, new_id(), ID_MAIN);
    assert_contains(finish_main(), "too complex");
}

TEST(calls_that_double_at_each_level_are_unresolved) {
    begin_module();
    uint32_t function = ID_MAIN;
    for (int level = 0; level < 30; level++) {
        begin_function(function);
        function = new_id();
        EMIT(FunctionCall, ID_VOID, new_id(), function);
        EMIT(FunctionCall, ID_VOID, new_id(), function);
        end_function();
    }
    begin_function(function);
    assert_contains(finish_main(), "too complex");
}

TEST(loops_nest_up_to_their_limit) {
    begin_main();
    emit_loops(32, ID_ZERO);
    assert_string_equal(finish_main(), "0..8");
    begin_main();
    emit_loops(33, ID_ZERO);
    assert_contains(finish_main(), "too complex");
}

TEST(a_loop_without_a_merge_block_is_unresolved) {
    uint32_t label = (begin_main(), new_id());
    EMIT(Branch, label);
    EMIT(Label, label);
    EMIT(Branch, label);
    EMIT(Label, new_id());
    assert_contains(finish_main(), "not structured");
}

TEST(a_very_deep_index_is_anywhere) {
    begin_main();
    uint32_t value = emit_load(ID_ZERO);
    for (int i = 0; i < 50000; i++)
        value = emit_binary(SpvOpIMul, ID_UINT, value, value);
    emit_store(value);
    assert_string_equal(finish_main(), "0..-1");
}

TEST(thousands_of_early_returns_keep_the_answer) {
    begin_main();
    for (int i = 0; i < 3000; i++) {
        uint32_t leave = new_id(), stay = new_id();
        uint32_t test = emit_binary(SpvOpULessThan, ID_BOOL, ID_ONE, emit_load(ID_ZERO));
        EMIT(SelectionMerge, stay, 0);
        EMIT(BranchConditional, test, leave, stay);
        EMIT(Label, leave);
        emit(SpvOpReturn, nullptr, 0);
        EMIT(Label, stay);
    }
    emit_store(ID_ONE);
    assert_string_equal(finish_main(), "4..8");
}

TEST(a_type_that_doubles_at_each_level_is_anywhere) {
    begin_module();
    uint32_t type = ID_UINT;
    for (int level = 0; level < 30; level++) {
        uint32_t part = type;
        type = new_id();
        EMIT(MemberDecorate, type, 0, SpvDecorationOffset, 0);
        EMIT(MemberDecorate, type, 1, SpvDecorationOffset, 0);
        EMIT(TypeStruct, type, part, part);
    }
    begin_function(ID_MAIN);
    EMIT(Load, type, new_id(), ID_BUFFER);
    assert_string_equal(finish_main(), "0..-1");
}

TEST(an_instruction_from_the_future_may_write_what_it_is_given) {
    enum { UNASSIGNED_OPCODE = 0xfff0 };
    begin_main();
    emit((SpvOp)UNASSIGNED_OPCODE, (uint32_t[]){ID_ONE}, 1);
    assert_string_equal(finish_main(), "nothing");
    begin_main();
    emit((SpvOp)UNASSIGNED_OPCODE, (uint32_t[]){ID_BUFFER}, 1);
    assert_string_equal(finish_main(), "0..-1");
    begin_main();
    uint32_t pointer = new_id();
    emit((SpvOp)UNASSIGNED_OPCODE, (uint32_t[]){ID_WORD_POINTER, pointer}, 2);
    EMIT(Store, pointer, ID_ONE);
    assert_contains(finish_main(), "could not be traced");
}

TEST(each_allocation_may_fail) {
    begin_main();
    emit_loops(2, ID_ZERO);
    end_function();
    int failures = 0;
    for (long first = 0; first == 0 || allocations_left < 0; first++) {
        allocations_left = first;
        const char *outcome = outcome_of(finish_module());
        // A cache that is missing can cost precision.
        if (strcmp(outcome, "0..8") != 0 && strcmp(outcome, "0..12") != 0 &&
            strcmp(outcome, "0..-1") != 0) {
            assert_string_equal(outcome, "memory ran out");
            failures++;
        }
    }
    allocations_left = -1;
    assert_true(failures > 20);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_module_cut_short_anywhere_is_unresolved),
        cmocka_unit_test(an_oversized_module_is_refused_unread),
        cmocka_unit_test(recursion_is_unresolved),
        cmocka_unit_test(calls_that_double_at_each_level_are_unresolved),
        cmocka_unit_test(loops_nest_up_to_their_limit),
        cmocka_unit_test(a_loop_without_a_merge_block_is_unresolved),
        cmocka_unit_test(a_very_deep_index_is_anywhere),
        cmocka_unit_test(thousands_of_early_returns_keep_the_answer),
        cmocka_unit_test(a_type_that_doubles_at_each_level_is_anywhere),
        cmocka_unit_test(an_instruction_from_the_future_may_write_what_it_is_given),
        cmocka_unit_test(each_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
