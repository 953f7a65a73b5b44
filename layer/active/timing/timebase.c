#include "active/timing/timebase.h"

#include "base/macros.h"

enum {
    // Two views of one counter may be latched in different steps.
    SAME_CLOCK_TOLERANCE = 2048,
    // A rate is taken across runs once they lie this many times further apart than one lasts.
    MIN_BASELINE = 16,
    MIN_STEP_READINGS = 16,
    MIN_AGREEMENTS = 4,
};

static int64_t ticks_between(uint64_t from, uint64_t to, uint64_t mask) {
    uint64_t forward = (to - from) & mask;
    return (int64_t)(forward <= mask / 2 ? forward : forward | ~mask);
}

uint64_t timebase_ns(const Timebase *timebase, uint64_t ticks) {
    const double limit = 0x1p62; // A lost device's stamps may be anything.
    double ns = (double)ticks_between(timebase->anchor_ticks, ticks, timebase->mask) *
                timebase->ns_per_tick;
    return timebase->anchor_ns + (uint64_t)(int64_t)MAX(MIN(ns, limit), -limit);
}

void timebase_bracket(Timebase *timebase, uint64_t ticks, uint64_t earliest_ns,
                      uint64_t latest_ns) {
    latest_ns = MAX(latest_ns, earliest_ns);
    uint64_t was = timebase->is_set ? timebase_ns(timebase, ticks) : earliest_ns;
    uint64_t ns = MIN(MAX(was, earliest_ns), latest_ns), moved = MAX(ns, was) - MIN(ns, was);
    uint64_t error = MAX(ns - earliest_ns, latest_ns - ns);
    timebase->error_ns =
        timebase->is_set ? MIN(error, add_saturating(timebase->error_ns, moved)) : error;
    timebase->anchor_ticks = ticks;
    timebase->anchor_ns = ns;
    timebase->is_set = true;
}

bool shader_clock_widen(ShaderClock *clock, TickRange stamps, TickRange *readings) {
    if (readings->first > UINT32_MAX || readings->last > UINT32_MAX || clock->is_separate)
        return true;
    uint64_t base = stamps.first - SAME_CLOCK_TOLERANCE;
    uint64_t span = stamps.last + SAME_CLOCK_TOLERANCE - base;
    uint32_t first = (uint32_t)(readings->first - base), last = (uint32_t)(readings->last - base);
    if (first > span || last > span)
        return !clock->is_narrow;
    clock->is_narrow |= base + first != readings->first;
    *readings = (TickRange){base + first, base + last};
    return first <= last && (span <= UINT32_MAX || !clock->is_narrow);
}

void shader_clock_fit(ShaderClock *clock, uint64_t mask, TickRange stamps, TickRange readings) {
    if (!clock->is_separate) {
        if (ticks_between(stamps.first, readings.first, mask) >= -SAME_CLOCK_TOLERANCE &&
            ticks_between(readings.last, stamps.last, mask) >= -SAME_CLOCK_TOLERANCE) {
            clock->agreements += clock->agreements < MIN_AGREEMENTS && readings.first > UINT32_MAX;
            return;
        }
        *clock = (ShaderClock){
            .is_separate = true, .first_stamp = stamps.first, .first_reading = readings.first};
    }
    uint64_t span = (stamps.last - stamps.first) & mask;
    uint64_t baseline = (stamps.first - clock->first_stamp) & mask;
    double ticks = (double)MAX(readings.last - readings.first, 1);
    // No slower clock would have had room for these readings.
    double rate = (double)span / ticks;
    clock->error_stamps = span;
    if (baseline / MIN_BASELINE > span && readings.first > clock->first_reading) {
        rate = MIN(rate, (double)baseline / (double)(readings.first - clock->first_reading));
        clock->error_stamps -= MIN(span, (uint64_t)(ticks * rate));
    }
    clock->stamps_per_tick = rate;
    clock->run_stamp = stamps.first;
    clock->run_reading = readings.first;
}

bool shader_clock_is_timestamps(const ShaderClock *clock) {
    return clock->agreements == MIN_AGREEMENTS && !clock->is_separate && !clock->is_narrow;
}

uint64_t shader_clock_stamp(const ShaderClock *clock, uint64_t reading) {
    return clock->is_separate
               ? clock->run_stamp +
                     (uint64_t)((double)(reading - clock->run_reading) * clock->stamps_per_tick)
               : reading;
}

void step_add(Step *step, uint64_t reading) {
    uint64_t rest =
        step->readings ? MAX(reading, step->previous) - MIN(reading, step->previous) : 0;
    step->readings += rest || !step->readings;
    step->previous = reading;
    while (rest && step->ticks != 1) {
        uint64_t remainder = step->ticks % rest;
        step->ticks = rest;
        rest = remainder;
    }
}

uint64_t step_ticks(const Step *step) {
    return step->readings >= MIN_STEP_READINGS ? step->ticks : 0;
}
