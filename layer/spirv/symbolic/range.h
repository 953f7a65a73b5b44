// Intervals on the circle of integers modulo 2^bits, so wrap-around needs no special case and
// signed and unsigned values share one form. Every operation is exact on single values.
#pragma once

#include <stdint.h>

// The values low, low + 1, ..., low + span.
typedef struct {
    uint64_t low, span;
} Range;

typedef enum {
    OP_NONE,
    OP_CONSTANT,

    // Arithmetic, all unsigned. The signed forms are built from these.
    OP_ADD,
    OP_MULTIPLY, // a * b + c
    OP_DIVIDE,
    OP_REMAINDER,
    OP_POWER_OF_TWO,
    OP_BIT_LENGTH,
    OP_BIT_COUNT,
    OP_AND,
    OP_OR,
    OP_XOR,
    OP_NOT,
    OP_MIN,
    OP_MAX,
    OP_RESIZE, // Truncates or zero-extends to `detail` bits.
    OP_LESS,
    OP_EQUAL,
    OP_SELECT,

    // What is left of a, given a fact about it.
    OP_IF_BELOW, // a + detail <= b
    OP_IF_ABOVE, // a >= b + detail
    OP_IF_EQUAL,
    OP_IF_UNEQUAL,
    OP_IF_SCALED,   // b is a multiple of a plus one number, and is known to lie in c.
    OP_IF_QUOTIENT, // a / b is known to lie in c.

    OP_DISTANCE,   // How far a can lie below b; c is b - a.
    OP_ITERATIONS, // Of a loop that covers distance a, up to limit b, in steps of c.

    // Values that lie in runs, a pitch apart. Pitches have 64 bits, and 0 means a single run.
    OP_PITCH,     // Pitch a, after adding b times any of c.
    OP_FIRST_RUN, // From the start of a, as long as b; everything if a wraps (signed if detail).
    OP_JOIN_RUNS, // A run that covers the signed runs a and b, modulo pitch c.

    // Inputs.
    OP_PUSH,
    OP_GROUP_COUNT,
    OP_GROUP_ID,
    OP_VARIABLE,
    OP_SIZE,

    // Only in expressions.
    OP_SUM,
    OP_GUARD,
    OP_UNKNOWN,
    OP_COUNTER,     // How many times a loop has repeated.
    OP_PLACEHOLDER, // A value carried round a loop that is still being walked.
    OP_COMPOSITE,
    OP_RESOURCE, // A descriptor or a pointer into one: array element, byte offset.
    OP_LOCAL,    // A pointer into a tracked variable: the indices that lead there.
    OP_VIEW,     // A pointer to a value that stores do not change.

    // Only in programs: widens one axis of a slot by b, if a can be true.
    OP_TOUCH,
    OP_TOUCH_RUNS, // Narrows what a slot has touched to run a, modulo pitch b.
} Op;

// The `detail` of OP_ITERATIONS.
enum {
    ITERATIONS_INCLUSIVE = 1, // The loop also runs at its limit.
    ITERATIONS_PASSED = 2,    // The current iteration has passed the test too.
};

static inline uint64_t bit_mask(unsigned bits) {
    return bits ? UINT64_MAX >> (64 - bits) : 0;
}

static inline uint64_t sign_bit(unsigned bits) {
    return bit_mask(bits) ^ bit_mask(bits) >> 1;
}

static inline int64_t sign_extend(uint64_t value, unsigned bits) {
    return (int64_t)((value ^ sign_bit(bits)) - sign_bit(bits));
}

static inline Range range_full(unsigned bits) {
    return (Range){0, bit_mask(bits)};
}

// The smallest and the largest value, read as unsigned.
static inline uint64_t range_min(Range range, uint64_t mask) {
    return range.span > mask - range.low ? 0 : range.low;
}

static inline uint64_t range_max(Range range, uint64_t mask) {
    return range.span > mask - range.low ? mask : range.low + range.span;
}

// `bits` is the width of the operands (of b and c for OP_SELECT). A fact that cannot hold gives
// an arbitrary result.
Range range_apply(Op op, unsigned bits, unsigned detail, Range a, Range b, Range c);
