// The pass that makes a dispatch write down when it ran, by the device's clock.
//
// Atomics on one address queue up, so not every invocation reports. Each workgroup of a sample
// gives its start. A subgroup gives its end if its workgroup is in the sample, or if it ran long.
// The sample has the first workgroup, the last `sampled_groups`, and about as many spread over the
// rest.
#pragma once

#include "spirv/rewrite/rewriter.h"

// Both only ever rise from 0, which says that nothing ran.
typedef struct {
    uint64_t inverted_start, end;
} ClockBlock;

typedef struct {
    uint32_t subgroup_size; // A power of two.
    uint32_t sampled_groups;
    uint32_t long_ticks;
} ClockOptions;

void clock_pass(Rewriter *rewriter, const ClockOptions *options);
