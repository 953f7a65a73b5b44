#include "audit/times.h"

// With this many samples, a shape's first run is left out as warm-up.
enum { MIN_SAMPLES_FOR_WARM_UP = 3 };

static void add_sample(Shape *shape, const Run *run, uint64_t position, Interval time) {
    size_t slot = (run->ordinal - 1) % MAX_SAMPLES, count = shape->command_count;
    if (run->ordinal < shape->samples[slot])
        return;
    if (run->ordinal > shape->samples[slot]) {
        shape->samples[slot] = run->ordinal;
        shape->spans[slot] = (Interval){};
        if (shape->times)
            memset(shape->times + slot * count, 0, count * sizeof(Interval));
    }
    if (!position)
        shape->spans[slot] = time;
    else if (position - run->first_position < count &&
             (shape->times || (shape->times = NEW_ARRAY(Interval, MAX_SAMPLES * count))))
        shape->times[slot * count + (position - run->first_position)] = time;
}

void times_add(Trace *trace, uint64_t number, uint64_t position, Interval time) {
    if (!number || time.end < time.start)
        return;
    const Run *run = &trace->recent[number % RECENT_RUNS];
    uint32_t index =
        number <= trace->last_captured ? index_find(&trace->submission_index, number) : NO_INDEX;
    if (index < trace->submissions.count) {
        Submission *submission = &trace->submissions.items[index];
        run = &submission->run;
        uint64_t offset = position - run->first_position;
        if (!position)
            submission->time = time;
        else if (offset < submission->commands.count)
            trace->steps.items[submission->commands.first + offset].time = time;
    }
    if (run->submission == number)
        add_sample(&trace->shapes.items[run->shape], run, position, time);
}

typedef struct {
    uint32_t count;
    uint64_t lengths[MAX_SAMPLES];
    uint8_t slots[MAX_SAMPLES];
} Ranking;

static Ranking rank(const Shape *shape, const Interval *times, size_t stride) {
    uint32_t measured = 0;
    for (size_t slot = 0; slot < MAX_SAMPLES; slot++)
        measured += times[slot * stride].end != 0;
    Ranking ranking = {};
    for (size_t slot = 0; slot < MAX_SAMPLES; slot++) {
        Interval time = times[slot * stride];
        if (!time.end || (shape->samples[slot] == 1 && measured >= MIN_SAMPLES_FOR_WARM_UP))
            continue;
        uint32_t at = ranking.count++;
        for (; at && ranking.lengths[at - 1] > time.end - time.start; at--) {
            ranking.lengths[at] = ranking.lengths[at - 1];
            ranking.slots[at] = ranking.slots[at - 1];
        }
        ranking.lengths[at] = time.end - time.start;
        ranking.slots[at] = (uint8_t)slot;
    }
    return ranking;
}

Spread times_spread(const Shape *shape, uint32_t offset) {
    if (offset != WHOLE_SUBMISSION && (!shape->times || offset >= shape->command_count))
        return (Spread){};
    Ranking ranking = offset == WHOLE_SUBMISSION
                          ? rank(shape, shape->spans, 1)
                          : rank(shape, shape->times + offset, shape->command_count);
    return ranking.count ? (Spread){ranking.count, ranking.lengths[(ranking.count - 1) / 2],
                                    ranking.lengths[0], ranking.lengths[ranking.count - 1]}
                         : (Spread){};
}

Sample times_typical(const Shape *shape) {
    if (!shape->times)
        return (Sample){};
    Interval hulls[MAX_SAMPLES];
    for (size_t slot = 0; slot < MAX_SAMPLES; slot++) {
        hulls[slot] = (Interval){UINT64_MAX, 0};
        for (uint32_t i = 0; i < shape->command_count; i++) {
            Interval time = shape->times[slot * shape->command_count + i];
            if (time.end)
                hulls[slot] =
                    (Interval){MIN(hulls[slot].start, time.start), MAX(hulls[slot].end, time.end)};
        }
    }
    Ranking ranking = rank(shape, hulls, 1);
    if (!ranking.count)
        return (Sample){};
    size_t slot = ranking.slots[(ranking.count - 1) / 2];
    Interval span = shape->spans[slot];
    return (Sample){shape->times + slot * shape->command_count, span,
                    span.end ? MIN(span.start, hulls[slot].start) : hulls[slot].start};
}
