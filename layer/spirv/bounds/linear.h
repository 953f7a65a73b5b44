// The commonest shape of slot in closed form: buffer[first + m * x + c], for the invocations whose
// global x is below a limit. It is evaluated in a few nanoseconds, and exactly.
#pragma once

#include "base/macros.h"
#include "spirv/bounds/region.h"

// (the push constant at `offset` & mask) + constant
typedef struct {
    uint32_t mask, constant;
    uint32_t offset;
} Scalar;

typedef struct {
    Scalar value;
    uint32_t most; // A larger value or id is a negative number.
} Limit;

typedef struct {
    PlanTouch touch;                   // What does not depend on the dispatch.
    uint64_t unit, step, start, width; // In bytes: unit * first + step * x + start + [0, width).
    Scalar first, element;
    Limit limit;
    uint8_t pointer_offset;
    bool is_address, valid;
} Linear;

// The global x of some invocations.
typedef struct {
    uint64_t begin, end;
    bool sure; // All of them exist.
} Span;

// `slot_of` says which accesses are the slot's. Sets linear->valid.
void linear_match(Linear *linear, Shader *shader, const uint16_t *slot_of, uint32_t slot);
// Fills in only the arithmetic.
bool linear_match_access(Shader *shader, const Access *access, Linear *linear);
bool linear_are_neighbours(const Linear *a, const Linear *b);
bool linear_same_limit(const Linear *a, const Linear *b);

static inline uint32_t scalar_value(Scalar scalar, const uint8_t *push) {
    return ((uint32_t)push_read(push, scalar.offset, 32) & scalar.mask) + scalar.constant;
}

// Evaluates slots that have the same limit, and returns how many it wrote: all or none. Yields
// UINT32_MAX if something might wrap. `push` has at least four bytes.
static inline uint32_t linear_evaluate(const Linear *linears, uint32_t count, const uint8_t *push,
                                       Span span, PlanTouch *restrict touches) {
    uint64_t limit = scalar_value(linears->limit.value, push), last = MIN(span.end, limit) - 1;
    if (UNLIKELY(MAX(limit, span.end) > linears->limit.most))
        return UINT32_MAX;
    if (UNLIKELY(span.begin >= limit))
        return 0;
    uint64_t too_large = 0;
    for (const Linear *linear = linears; linear != linears + count; linear++, touches++) {
        uint64_t first = push_read(push, linear->first.offset, 32) & linear->first.mask;
        uint64_t start = first * linear->unit + linear->start;
        uint64_t begin = start + span.begin * linear->step;
        uint64_t end = start + last * linear->step + linear->width;
        uint32_t element = scalar_value(linear->element, push);
        too_large |= end | element;
        if (linear->is_address) {
            uint64_t pointer = push_read(push, linear->pointer_offset, 64);
            too_large |= pointer - 1 < UINT64_MAX - UINT32_MAX ? 0 : UINT64_MAX;
            begin += pointer;
            end += pointer;
        }
        *touches = linear->touch;
        touches->region.begin = begin;
        touches->region.end = end;
        touches->region.element_begin = element;
        touches->region.element_end = element + 1;
        if (UNLIKELY(!span.sure))
            touches->exact = false;
    }
    return too_large > INT32_MAX ? UINT32_MAX : count;
}
