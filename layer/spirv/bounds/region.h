// Gathers the ranges of accesses into a region. Until region_finish, x holds signed offsets.
#pragma once

#include <string.h>

#include "spirv/walk/shader.h"

static inline PlanRegion region_empty() {
    return (PlanRegion){INT64_MAX,
                        (uint64_t)INT64_MIN,
                        .y_begin = UINT32_MAX,
                        .z_begin = UINT32_MAX,
                        .level_begin = UINT32_MAX,
                        .element_begin = UINT32_MAX};
}

// `range` is read as signed.
void region_add(PlanRegion *region, Axis axis, Range range, unsigned bits, uint32_t width);

// Gives the touch a stride, given that its bytes lie in `run` modulo `pitch`.
void touch_keep_runs(PlanTouch *touch, Range run, uint64_t pitch);

typedef struct {
    uint8_t target;
    uint8_t pointer_offset;
    bool stays_in_buffer;
} RegionBase;

typedef enum { REGION_EMPTY, REGION_PLACED, REGION_UNRESOLVED } RegionState;

RegionState region_finish(PlanRegion *region, RegionBase base, const uint8_t *push);

static inline uint64_t push_read(const uint8_t *push, uint32_t offset, unsigned bits) {
    uint32_t word;
    uint64_t value = 0;
    if (bits == 32) {
        memcpy(&word, push + offset, sizeof word);
        return word;
    }
    memcpy(&value, push + offset, bits / 8);
    return value;
}
