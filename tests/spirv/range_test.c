// Each operation on ranges against the same operation on every value in them.
#include <stdlib.h>

#include "base/macros.h"
#include "spirv/symbolic/range.h"
#include "testing.h"

enum { ROUNDS = 20000, SAMPLES = 24 };
static const unsigned WIDTHS[] = {4, 8, 32, 64};

static uint64_t any_value(unsigned bits) {
    uint64_t wild = (uint64_t)random() << 42 ^ (uint64_t)random() << 21 ^ (uint64_t)random();
    uint64_t choices[] = {wild % 9, -(wild % 9), sign_bit(bits) + wild % 9 - 4,
                          wild >> random() % 64};
    return choices[random() % 4] & bit_mask(bits);
}

static Range any_range(unsigned bits) {
    return (Range){any_value(bits), random() % 3 ? any_value(bits) : 0};
}

static uint64_t member(Range range, unsigned bits) {
    uint64_t step = any_value(bits);
    step = step <= range.span ? (random() % 2 ? step : range.span - step) : step % (range.span + 1);
    return (range.low + step) & bit_mask(bits);
}

// False where the result is undefined, or the fact does not hold.
static bool reference(Op op, unsigned bits, unsigned detail, const uint64_t v[3],
                      uint64_t *result) {
    uint64_t a = v[0], b = v[1];
    const uint64_t results[] = {
        [OP_ADD] = a + b,
        [OP_MULTIPLY] = a * b + v[2],
        [OP_DIVIDE] = b ? a / b : 0,
        [OP_REMAINDER] = b ? a % b : 0,
        [OP_POWER_OF_TWO] = BIT(a % 64),
        [OP_BIT_LENGTH] = a ? 64 - __builtin_clzll(a) : 0,
        [OP_BIT_COUNT] = __builtin_popcountll(a),
        [OP_AND] = a & b,
        [OP_OR] = a | b,
        [OP_XOR] = a ^ b,
        [OP_MIN] = MIN(a, b),
        [OP_MAX] = MAX(a, b),
        [OP_RESIZE] = a & bit_mask(detail),
        [OP_LESS] = a < b,
        [OP_EQUAL] = a == b,
        [OP_SELECT] = a ? b : v[2],
    };
    *result = (op <= OP_SELECT ? results[op] : a) & bit_mask(bits);
    switch (op) {
    case OP_DIVIDE:
    case OP_REMAINDER:
        return b != 0;
    case OP_POWER_OF_TWO:
        return a < bits;
    case OP_IF_BELOW:
        return detail ? a < b : a <= b;
    case OP_IF_ABOVE:
        return detail ? a > b : a >= b;
    case OP_IF_EQUAL:
    case OP_IF_UNEQUAL:
        return (a == b) == (op == OP_IF_EQUAL);
    default:
        return true;
    }
}

static void check_once(Op op, unsigned bits) {
    unsigned first_bits = op == OP_SELECT ? 1 : bits;
    unsigned detail = op == OP_RESIZE ? WIDTHS[random() % 4] : random() % 2;
    Range a = any_range(first_bits), b = any_range(bits), c = any_range(bits);
    Range range = range_apply(op, bits, detail, a, b, c);
    uint64_t mask = bit_mask(op == OP_RESIZE ? detail : bits);
    assert_true(range.low <= mask && range.span <= mask);
    for (int i = 0; i < SAMPLES; i++) {
        uint64_t values[] = {member(a, first_bits), member(b, bits), member(c, bits)}, result;
        if (!reference(op, bits, detail, values, &result))
            continue;
        if (((result - range.low) & mask) > range.span)
            fail_msg("operation %d on %u bits misses a value", op, bits);
        if (!a.span && !b.span && !c.span)
            assert_int_equal(range.span, 0);
    }
}

TEST(every_result_lies_in_the_range_and_single_values_are_exact) {
    for (Op op = OP_ADD; op <= OP_IF_UNEQUAL; op++)
        for (int round = 0; round < ROUNDS && op != OP_NOT; round++)
            check_once(op, WIDTHS[round % COUNT_OF(WIDTHS)]);
}

TEST(a_dividend_lies_where_its_quotient_allows) {
    for (int round = 0; round < ROUNDS; round++) {
        unsigned bits = WIDTHS[round % COUNT_OF(WIDTHS)];
        uint64_t mask = bit_mask(bits);
        Range a = any_range(bits), b = any_range(bits), known = any_range(bits);
        uint64_t dividend = member(a, bits), divisor = member(b, bits);
        if (divisor)
            known.low = (dividend / divisor - member((Range){0, known.span}, bits)) & mask;
        Range range = range_apply(OP_IF_QUOTIENT, bits, 0, a, b, known);
        assert_true(((dividend - range.low) & mask) <= range.span);
    }
}

static void assert_range(Range range, uint64_t low, uint64_t span) {
    assert_int_equal(range.low, low);
    assert_int_equal(range.span, span);
}

TEST(a_range_stays_narrow_across_zero) {
    Range none = {},
          around_zero = range_apply(OP_ADD, 32, 0, (Range){0, 9}, (Range){UINT32_MAX}, none);
    assert_range(around_zero, UINT32_MAX, 9);
    assert_range(range_apply(OP_MULTIPLY, 32, 0, around_zero, (Range){4}, (Range){100}), 96, 36);
    assert_range(range_apply(OP_IF_BELOW, 32, 1, around_zero, (Range){5}, none), 0, 4);
}

// for (i = start; i < limit; i += step) in four bits, and the same with <=.
TEST(iterations_are_counted_unless_the_counter_can_skip_its_limit) {
    for (unsigned all = 0; all < 16 * 16 * 16 * 2; all++) {
        unsigned start = all % 16, limit = all / 16 % 16, step = all / 256 % 16,
                 inclusive = all / 4096;
        unsigned count = 0;
        for (unsigned i = start; i < limit + inclusive && count < 99; i = (i + step) % 16)
            count++;
        Range distance =
            range_apply(OP_DISTANCE, 4, 0, (Range){start}, (Range){limit}, range_full(4));
        Range counts =
            range_apply(OP_ITERATIONS, 4, inclusive, distance, (Range){limit}, (Range){step});
        if (step && limit + inclusive + step <= 16 && start <= limit)
            assert_range(counts, 0, count);
        else
            assert_true(counts.span >= count);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_result_lies_in_the_range_and_single_values_are_exact),
        cmocka_unit_test(a_dividend_lies_where_its_quotient_allows),
        cmocka_unit_test(a_range_stays_narrow_across_zero),
        cmocka_unit_test(iterations_are_counted_unless_the_counter_can_skip_its_limit),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
