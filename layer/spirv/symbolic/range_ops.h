// The operations behind range_apply, inline for the loop that evaluates plans.
#pragma once

#include "base/macros.h"
#include "spirv/symbolic/range.h"

typedef __int128 Wide;

static inline Range between(uint64_t low, uint64_t high) {
    return (Range){low, high - low};
}

static inline Range multiply_wide(unsigned bits, Range a, Range b) {
    uint64_t mask = bit_mask(bits), both;
    // The products at the other three corners, relative to a.low * b.low.
    Wide along_a = (Wide)sign_extend(b.low, bits) * a.span;
    Wide along_b = (Wide)sign_extend(a.low, bits) * b.span;
    if (ckd_mul(&both, a.span, b.span) || along_a > mask || -along_a > mask || along_b > mask ||
        -along_b > mask)
        return (Range){0, mask};
    Wide far = along_a + along_b + both;
    Wide low = MIN(MIN(along_a, along_b), MIN(far, 0));
    Wide high = MAX(MAX(along_a, along_b), MAX(far, 0));
    if (high - low >= mask)
        return (Range){0, mask};
    return (Range){(a.low * b.low + (uint64_t)low) & mask, (uint64_t)(high - low)};
}

static inline Range range_add(uint64_t mask, Range a, Range b) {
    if (a.span >= mask - b.span)
        return (Range){0, mask};
    return (Range){(a.low + b.low) & mask, a.span + b.span};
}

static inline Range range_multiply(unsigned bits, Range a, Range b) {
    uint64_t mask = bit_mask(bits), all = a.low | a.span | b.low | b.span;
    if (all >> 31 || all > mask >> 1)
        return multiply_wide(bits, a, b);
    uint64_t low = a.low * b.low, span = (a.low + a.span) * (b.low + b.span) - low;
    return span < mask ? (Range){low & mask, span} : (Range){0, mask};
}

// Many processors divide 32-bit numbers several times faster.
static inline uint64_t quotient(uint64_t a, uint64_t b) {
    return (a | b) >> 32 ? a / b : (uint32_t)a / (uint32_t)b;
}

// Dividing by zero gives an undefined value.
static inline Range divide(Op op, uint64_t mask, Range a, Range b) {
    uint64_t least = range_min(a, mask), most = range_max(a, mask);
    if (!range_min(b, mask))
        return (Range){0, mask};
    uint64_t fewest = quotient(least, b.low + b.span), largest = quotient(most, b.low);
    if (op == OP_DIVIDE)
        return between(fewest, largest);
    if (fewest == largest && (!b.span || !largest))
        return between(least - fewest * b.low, most - fewest * b.low);
    return between(0, MIN(most, b.low + b.span - 1));
}

static inline uint64_t bit_length(uint64_t value) {
    return value ? 64 - (uint64_t)__builtin_clzll(value) : 0;
}

static inline Range bitwise(Op op, uint64_t mask, Range a, Range b) {
    if (!a.span && !b.span)
        return (Range){op == OP_AND ? a.low & b.low : op == OP_OR ? a.low | b.low : a.low ^ b.low};
    uint64_t a_max = range_max(a, mask), b_max = range_max(b, mask);
    if (op == OP_AND)
        return between(0, MIN(a_max, b_max));
    uint64_t high = MIN(bit_mask(bit_length(a_max | b_max)), add_saturating(a_max, b_max));
    return between(op == OP_OR ? MAX(range_min(a, mask), range_min(b, mask)) : 0, high);
}

static inline Range resize(uint64_t mask, uint64_t new_mask, Range a) {
    if (new_mask > mask)
        return between(range_min(a, mask), range_max(a, mask));
    return a.span >= new_mask ? (Range){0, new_mask} : (Range){a.low & new_mask, a.span};
}

static inline bool contains(uint64_t mask, Range range, uint64_t value) {
    return ((value - range.low) & mask) <= range.span;
}

static inline Range extend_over(uint64_t mask, Range a, Range b) {
    return (Range){a.low, MAX(a.span, MIN(add_saturating((b.low - a.low) & mask, b.span), mask))};
}

static inline Range join(uint64_t mask, Range a, Range b) {
    Range from_a = extend_over(mask, a, b), from_b = extend_over(mask, b, a);
    Range best = from_a.span <= from_b.span ? from_a : from_b;
    return best.span == mask ? (Range){0, mask} : best;
}

static inline Range meet(uint64_t mask, Range a, Range b) {
    bool b_starts_in_a = contains(mask, a, b.low), a_starts_in_b = contains(mask, b, a.low);
    if (b_starts_in_a && a_starts_in_b)
        return a.span < b.span ? a : b;
    if (b_starts_in_a)
        return (Range){b.low, MIN(b.span, a.span - ((b.low - a.low) & mask))};
    if (a_starts_in_b)
        return (Range){a.low, MIN(a.span, b.span - ((a.low - b.low) & mask))};
    return (Range){a.low, 0};
}

static inline Range exclude(uint64_t mask, Range a, Range b) {
    if (b.span || !a.span)
        return a;
    if (a.low == b.low || a.span == mask)
        return (Range){(b.low + 1) & mask, a.span - 1};
    return (Range){a.low, a.span - (((a.low + a.span) & mask) == b.low)};
}

static inline Range unscale(uint64_t mask, Range a, Range scaled, Range known) {
    uint64_t skipped = (known.low - scaled.low) & mask;
    if (!a.span || scaled.span == mask || scaled.span < a.span || skipped > scaled.span ||
        known.span > scaled.span - skipped)
        return a;
    uint64_t factor = scaled.span / a.span;
    uint64_t first = skipped / factor + (skipped % factor != 0);
    uint64_t last = (skipped + known.span) / factor;
    return (Range){(a.low + first) & mask, last > first ? last - first : 0};
}

static inline Range undivide(uint64_t mask, Range a, Range divisor, Range known) {
    uint64_t least = multiply_saturating(range_min(known, mask), range_min(divisor, mask));
    uint64_t end =
        multiply_saturating(add_saturating(range_max(known, mask), 1), range_max(divisor, mask));
    if (!range_min(divisor, mask))
        return a;
    return meet(mask, a, between(MIN(least, mask), end >= mask ? mask : end - 1));
}

// A counter that could step over the top of its type might never reach its limit.
static inline Range iterations(uint64_t mask, unsigned detail, Range distance, Range limit,
                               Range step) {
    bool inclusive = detail & ITERATIONS_INCLUSIVE;
    uint64_t slowest = range_min(step, mask), far = range_max(distance, mask);
    if (!slowest || range_max(step, mask) - !inclusive > mask - range_max(limit, mask))
        return range_full(32);
    uint64_t count = add_saturating(far / slowest, inclusive || far % slowest);
    if (count && detail & ITERATIONS_PASSED)
        count--;
    return between(0, MIN(count, UINT32_MAX));
}

static inline Range add_pitch(unsigned bits, Range pitch, Range factor, Range multiples) {
    uint64_t size = MIN(factor.low, -factor.low & bit_mask(bits));
    if (factor.span)
        return (Range){1};
    return multiples.span ? (Range){greatest_common_divisor(size, pitch.low)} : pitch;
}

static inline Range first_run(unsigned bits, bool is_signed, Range all, Range run) {
    uint64_t mask = bit_mask(bits), start = all.low ^ (is_signed ? sign_bit(bits) : 0);
    return all.span < mask - start ? (Range){all.low, run.span} : (Range){0, mask};
}

// How far the signed `to` lies past `from`, modulo `pitch`.
static inline uint64_t distance_modulo(uint64_t from, uint64_t to, uint64_t pitch) {
    return (int64_t)from <= (int64_t)to ? (to - from) % pitch : pitch - 1 - (from - to - 1) % pitch;
}

static inline Range join_runs(Range a, Range b, uint64_t pitch) {
    if (a.span >= pitch || b.span >= pitch)
        return range_full(64);
    uint64_t ahead = distance_modulo(a.low, b.low, pitch);
    Range from_a = {a.low, MAX(a.span, ahead + b.span)};
    Range from_b = {b.low, MAX(b.span, pitch - ahead + a.span)};
    return from_a.span <= from_b.span ? from_a : from_b;
}

static inline Range extreme(Op op, uint64_t mask, Range a, Range b) {
    uint64_t a_min = range_min(a, mask), a_max = range_max(a, mask);
    uint64_t b_min = range_min(b, mask), b_max = range_max(b, mask);
    return op == OP_MIN ? between(MIN(a_min, b_min), MIN(a_max, b_max))
                        : between(MAX(a_min, b_min), MAX(a_max, b_max));
}

static inline Range of_bits(Op op, unsigned bits, Range a) {
    uint64_t least = range_min(a, bit_mask(bits)), most = range_max(a, bit_mask(bits));
    if (op == OP_POWER_OF_TWO)
        return most < bits ? between(BIT(least), BIT(most)) : range_full(bits);
    if (op == OP_BIT_LENGTH)
        return between(bit_length(least), bit_length(most));
    return a.span ? between(0, bit_length(most)) : (Range){(uint64_t)__builtin_popcountll(a.low)};
}

[[gnu::always_inline]] static inline Range range_compute(Op op, unsigned bits, unsigned detail,
                                                         const Range *a, const Range *b,
                                                         const Range *c) {
    uint64_t mask = bit_mask(bits);
    switch (op) {
    case OP_ADD:
        return range_add(mask, *a, *b);
    case OP_MULTIPLY:
        return range_add(mask, range_multiply(bits, *a, *b), *c);
    case OP_DIVIDE:
    case OP_REMAINDER:
        return divide(op, mask, *a, *b);
    case OP_POWER_OF_TWO:
    case OP_BIT_LENGTH:
    case OP_BIT_COUNT:
        return of_bits(op, bits, *a);
    case OP_AND:
    case OP_OR:
    case OP_XOR:
        return bitwise(op, mask, *a, *b);
    case OP_NOT:
        return a->span ? range_full(1) : (Range){!a->low};
    case OP_MIN:
    case OP_MAX:
        return extreme(op, mask, *a, *b);
    case OP_RESIZE:
        return resize(mask, bit_mask(detail), *a);
    case OP_LESS:
        if (range_max(*a, mask) < range_min(*b, mask))
            return (Range){1};
        return (Range){0, range_min(*a, mask) < range_max(*b, mask)};
    case OP_EQUAL:
        if (!contains(mask, *a, b->low) && !contains(mask, *b, a->low))
            return (Range){};
        return a->span || b->span ? range_full(1) : (Range){1};
    case OP_SELECT:
        return a->span ? join(mask, *b, *c) : a->low ? *b : *c;
    case OP_IF_BELOW:
        return meet(mask, *a, between(0, MAX(range_max(*b, mask), detail) - detail));
    case OP_IF_ABOVE:
        return meet(mask, *a, between(MIN(range_min(*b, mask), mask - detail) + detail, mask));
    case OP_IF_EQUAL:
        return meet(mask, *a, *b);
    case OP_IF_UNEQUAL:
        return exclude(mask, *a, *b);
    case OP_IF_SCALED:
        return unscale(mask, *a, *b, *c);
    case OP_IF_QUOTIENT:
        return undivide(mask, *a, *b, *c);
    case OP_DISTANCE:
        return between(0, MIN(MAX(range_max(*b, mask), range_min(*a, mask)) - range_min(*a, mask),
                              range_max(*c, mask)));
    case OP_ITERATIONS:
        return iterations(mask, detail, *a, *b, *c);
    case OP_PITCH:
        return add_pitch(bits, *a, *b, *c);
    case OP_FIRST_RUN:
        return first_run(bits, detail, *a, *b);
    case OP_JOIN_RUNS:
        return join_runs(*a, *b, c->low);
    default:
        return range_full(bits);
    }
}
