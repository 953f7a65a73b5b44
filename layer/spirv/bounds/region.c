#include "spirv/bounds/region.h"

#include "base/macros.h"
#include "spirv/symbolic/range_ops.h"

// Drivers compute offsets in 32 bits, so one that is far out of bounds may land anywhere. One that
// is only a little before the start is a border case, and touches nothing.
constexpr int64_t NEAR_START = -(INT64_C(1) << 20);
constexpr int64_t OFFSET_WRAP = INT64_C(1) << 32;
// An offset from a pointer that varies this much comes from a value that is not known.
constexpr int64_t POINTER_REACH = INT64_C(1) << 31;

static void widen(uint32_t *begin, uint32_t *end, int64_t low, int64_t high) {
    if (high < 0)
        return;
    *begin = MIN(*begin, MIN(MAX(low, 0), UINT32_MAX - 1));
    *end = MAX(*end, MIN(high, UINT32_MAX - 1) + 1);
}

void region_add(PlanRegion *region, Axis axis, Range range, unsigned bits, uint32_t width) {
    int64_t low = sign_extend(range.low, bits), high;
    if (range.span > bit_mask(bits) - (range.low ^ sign_bit(bits))) {
        low = INT64_MIN;
        high = INT64_MAX;
    } else {
        high = (int64_t)((uint64_t)low + range.span);
    }
    switch (axis) {
    case AXIS_X:
        region->begin = (uint64_t)MIN((int64_t)region->begin, low);
        region->end = (uint64_t)MAX((int64_t)region->end, MIN(high, INT64_MAX - width) + width);
        break;
    case AXIS_Y:
        widen(&region->y_begin, &region->y_end, low, high);
        break;
    case AXIS_Z:
        widen(&region->z_begin, &region->z_end, low, high);
        break;
    case AXIS_LEVEL:
        widen(&region->level_begin, &region->level_end, low, high);
        break;
    default:
        widen(&region->element_begin, &region->element_end, low, high);
    }
}

void touch_keep_runs(PlanTouch *touch, Range run, uint64_t pitch) {
    PlanRegion *region = &touch->region;
    if (!pitch || pitch > UINT32_MAX || run.span >= pitch - 1 ||
        (int64_t)region->begin >= (int64_t)region->end)
        return;
    uint64_t skipped = distance_modulo(region->begin, run.low, pitch);
    bool starts_inside_a_run = skipped && pitch - skipped <= run.span;
    if (starts_inside_a_run || skipped >= region->end - region->begin)
        return;
    region->begin += skipped;
    if (region->end - region->begin > run.span + 1) {
        touch->stride = (uint32_t)pitch;
        touch->width = (uint32_t)run.span + 1;
    }
}

static RegionState finish_address(PlanRegion *region, RegionBase base, const uint8_t *push) {
    uint64_t pointer = push_read(push, base.pointer_offset, 64);
    bool open = region->end - region->begin >= POINTER_REACH;
    // Optional buffers are passed as null, and then not used. But zero may also be the offset from
    // an address that is a constant.
    if (!pointer && base.stays_in_buffer && (int64_t)region->begin < POINTER_REACH)
        return REGION_EMPTY;
    region->begin = open && (int64_t)region->begin < NEAR_START ? 0 : pointer + region->begin;
    region->end = open ? UINT64_MAX : pointer + region->end;
    bool placed = (!open || base.stays_in_buffer) && region->begin < region->end;
    return placed ? REGION_PLACED : REGION_UNRESOLVED;
}

RegionState region_finish(PlanRegion *region, RegionBase base, const uint8_t *push) {
    int64_t low = (int64_t)region->begin, high = (int64_t)region->end;
    if (low > high || !region->y_end || !region->z_end || !region->level_end ||
        !region->element_end)
        return REGION_EMPTY;
    if (base.target == TARGET_ADDRESS)
        return finish_address(region, base, push);
    bool wraps = base.target < TARGET_ADDRESS && (low < NEAR_START || high > OFFSET_WRAP);
    region->begin = wraps ? 0 : (uint64_t)MAX(low, 0);
    region->end = wraps || high >= (base.target < TARGET_ADDRESS ? INT64_MAX : INT32_MAX)
                      ? UINT64_MAX
                      : (uint64_t)MAX(high, 0);
    return region->end ? REGION_PLACED : REGION_EMPTY;
}
