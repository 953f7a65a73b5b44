#include "sync/access.h"

#include "base/macros.h"

Range pattern_next_run(Pattern pattern, uint64_t address) {
    if (!pattern.stride)
        return (Range){address, UINT64_MAX};
    uint64_t into = (address % pattern.stride + pattern.stride - pattern.phase) % pattern.stride;
    uint64_t begin = into < pattern.width ? address - into : address - into + pattern.stride;
    return (Range){MAX(begin, address), begin + pattern.width};
}

uint64_t patterns_first_common(Pattern a, Pattern b, Range within) {
    enum { MAX_LEAPS = 4096 };
    uint64_t address = within.begin;
    for (uint32_t leap = 0; leap < MAX_LEAPS && address < within.end; leap++) {
        uint64_t own = pattern_next_run(a, address).begin;
        address = pattern_next_run(b, own).begin;
        if (address == own)
            break;
    }
    return MIN(address, within.end);
}

bool patterns_meet(Pattern a, Pattern b, Range within) {
    if (pattern_next_run(a, within.begin).begin >= within.end ||
        pattern_next_run(b, within.begin).begin >= within.end)
        return false;
    if (!a.stride || !b.stride)
        return true;
    uint64_t period = greatest_common_divisor(a.stride, b.stride);
    uint64_t b_after_a = (b.phase % period + period - a.phase % period) % period;
    return (b_after_a < a.width || period - b_after_a < b.width) &&
           patterns_first_common(a, b, within) < within.end;
}

bool accesses_conflict(const Access *a, const Access *b) {
    return ranges_overlap(a->range, b->range) &&
           kinds_conflict(a->access_class, a->flags, a->family, b->access_class, b->flags,
                          b->family) &&
           patterns_meet(
               access_pattern(a), access_pattern(b),
               (Range){MAX(a->range.begin, b->range.begin), MIN(a->range.end, b->range.end)});
}
