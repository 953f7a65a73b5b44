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
    PlanTouch touch; // What does not depend on the dispatch.
    Scalar first, limit, element;
    uint32_t unit, step, start, width; // In bytes: unit * first + step * x + start + [0, width).
    uint32_t max_limit;                // A larger one is a negative number.
    uint8_t pointer_offset;
    bool is_address, valid;
} Linear;

// The global x of a dispatch's invocations.
typedef struct {
    uint64_t begin, end;
    bool sure;
} Span;

// `slot_of` says which accesses are the slot's. Sets linear->valid.
void linear_match(Linear *linear, Shader *shader, const uint16_t *slot_of, uint32_t slot);

typedef enum { LINEAR_NOTHING, LINEAR_TOUCHES, LINEAR_MAY_WRAP } LinearResult;

static inline uint32_t scalar_value(Scalar scalar, const uint8_t *push) {
    return ((uint32_t)push_read(push, scalar.offset, 32) & scalar.mask) + scalar.constant;
}

// `push` has at least four bytes.
static inline LinearResult linear_evaluate(const Linear *linear, const uint8_t *push, Span span,
                                           PlanTouch *touch) {
    uint64_t limit = scalar_value(linear->limit, push), end = MIN(span.end, limit);
    uint64_t start = (uint64_t)scalar_value(linear->first, push) * linear->unit + linear->start;
    uint32_t element = scalar_value(linear->element, push);
    if (UNLIKELY(span.begin >= end))
        return span.end <= INT32_MAX || linear->max_limit == UINT32_MAX ? LINEAR_NOTHING
                                                                        : LINEAR_MAY_WRAP;
    uint64_t stop = start + (end - 1) * linear->step + linear->width;
    if (UNLIKELY((stop | element) > INT32_MAX || MAX(limit, span.end) > linear->max_limit))
        return LINEAR_MAY_WRAP;
    uint64_t pointer = linear->is_address ? push_read(push, linear->pointer_offset, 64) : 0;
    if (UNLIKELY(linear->is_address && pointer - 1 >= UINT64_MAX - INT32_MAX))
        return LINEAR_MAY_WRAP;
    *touch = linear->touch;
    touch->region.begin = pointer + start + span.begin * linear->step;
    touch->region.end = pointer + stop;
    touch->region.element_begin = element;
    touch->region.element_end = element + 1;
    touch->exact &= span.sure;
    return LINEAR_TOUCHES;
}
