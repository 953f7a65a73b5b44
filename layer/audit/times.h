// Measured times, kept for each captured submission and for the latest repeats of each shape.
#pragma once

#include "audit/trace.h"

// Stands for the submission itself where a command's offset in it is asked for.
constexpr uint32_t WHOLE_SUBMISSION = NO_INDEX;

// `number` is the submission's, and `position` is 0 for the submission itself.
void times_add(Trace *trace, uint64_t number, uint64_t position, Interval time);

typedef struct {
    uint32_t samples;
    uint64_t median, min, max;
} Spread;

Spread times_spread(const Shape *shape, uint32_t offset);

// One run of a shape, as it was measured.
typedef struct {
    const Interval *commands; // Shape.command_count of them; null if none was timed.
    Interval submission;
    uint64_t origin; // The earliest of its times.
} Sample;

// The run whose commands took the median time.
Sample times_typical(const Shape *shape);
