// Puts a device's clocks on the host's, and says how well.
#pragma once

#include <stdint.h>

// From timestamps to the host's nanoseconds.
typedef struct {
    double ns_per_tick;
    uint64_t mask; // The valid bits.
    uint64_t anchor_ticks, anchor_ns;
    uint64_t error_ns;
    bool is_set;
} Timebase;

uint64_t timebase_ns(const Timebase *timebase, uint64_t ticks);
// Learns that the device's clock read `ticks` between two times of the host. The offset moves no
// more than it must, so that times keep their order.
void timebase_bracket(Timebase *timebase, uint64_t ticks, uint64_t earliest_ns, uint64_t latest_ns);

typedef struct {
    uint64_t first, last;
} TickRange;

// From the shader clock, whose unit and origin Vulkan leaves open, to timestamps.
typedef struct {
    bool is_narrow;   // It gives only the low half of the timestamps' counter, as lavapipe's does.
    bool is_separate; // It has been seen outside the timestamps around it.
    uint32_t agreements; // Runs in which it has been seen inside them, and wider than 32 bits.
    double stamps_per_tick;
    uint64_t first_stamp, first_reading; // Of the first run that had a separate clock.
    uint64_t run_stamp, run_reading;     // Of the latest.
    uint64_t error_stamps;
} ShaderClock;

// Restores the high half of narrow readings that were taken between the `stamps`. False if they
// cannot be told, as the clock wrapped.
bool shader_clock_widen(ShaderClock *clock, TickRange stamps, TickRange *readings);
// Learns from a run in which the `readings` were taken between the `stamps`.
void shader_clock_fit(ShaderClock *clock, uint64_t mask, TickRange stamps, TickRange readings);
// Whether its readings can stand for timestamps as they are.
bool shader_clock_is_timestamps(const ShaderClock *clock);
// For a reading of the latest run.
uint64_t shader_clock_stamp(const ShaderClock *clock, uint64_t reading);

// The step in which a clock advances: the largest that divides all differences.
typedef struct {
    uint64_t previous, ticks, readings;
} Step;

void step_add(Step *step, uint64_t reading);
uint64_t step_ticks(const Step *step); // 0 while there are too few readings to tell.
