// What is ordered before a queue's future work, as vector clocks.
//
// Commands are numbered in the order of submission, from 1. A *lane* is either the work of one
// queue in one stage, or the writes of one queue in one class. A clock holds a position for each
// lane, and covers what came before that position. A barrier changes only clocks, never resources.
// Lanes are made on first use, so a compute program has clocks of two or three numbers.
#pragma once

#include "base/macros.h"
#include "base/vec.h"
#include "sync/scope.h"

enum { MAX_TIMELINES = 128, MAX_LANES = 512 };

typedef VEC(uint64_t) Clock; // Missing lanes are 0.

// Raises `clock` to at least `other`. False if memory ran out.
bool clock_merge(Clock *clock, const uint64_t *other, uint32_t count);

enum {
    // A stage's row: work in it follows the covered work, and the covered writes are available.
    ROW_EVERY_STAGE = STAGE_COUNT, // Holds for all stages but the host.
    ROW_SOME_STAGE,                // The maximum of all the rows above.
    // A class's row: the covered writes are visible to it, and the covered work precedes a global
    // visibility step for it.
    ROW_FIRST_CLASS,
    ROW_EVERY_CLASS = ROW_FIRST_CLASS + CLASS_COUNT,
    ROW_COUNT
};

typedef struct Timelines Timelines;

// A barrier that repeats the last one moves the same lanes of the same rows. That is only noted.
typedef struct {
    uint64_t position;        // 0 if the rows are up to date.
    uint64_t lanes;           // 0 if this and the following are not known yet.
    uint64_t stages, classes; // Whose reach it moves.
} Repeat;

// One queue. Lane 0 is never covered, and stands for "none yet".
typedef struct {
    Timelines *all;
    uint64_t *rows;
    StageMask used_stages;
    ClassMask used_classes;
    uint16_t stage_lanes[STAGE_COUNT];
    uint16_t class_lanes[CLASS_COUNT]; // For a class of reads, its stage's lane.
    uint8_t index;
    const Scope *repeatable; // The global barrier that was the last to change the rows, if any.
    Repeat repeat;
} Timeline;

struct Timelines {
    VEC(Timeline *) each;
    uint32_t lane_count, row_length;
    bool lane_writes[MAX_LANES];
    bool failed; // Out of memory or lanes: the clocks can no longer be trusted.
};

// The stage rows of a timeline when an event was set, for barriers that wait on it.
typedef struct {
    const Timeline *timeline; // Null if the event is not set, or was set by the host.
    uint64_t position;
    StageMask stages;
    uint32_t row_length;
    VEC(uint64_t) rows;
} EventState;

Timeline *timeline_create(Timelines *all); // Null on failure.
void timeline_restart(Timeline *timeline); // Its future work follows nothing.
void timelines_free(Timelines *all);

void timeline_add_lanes(Timeline *timeline, StageMask stages, ClassMask classes);

const uint64_t *timeline_row(const Timeline *timeline, unsigned row);

static inline uint64_t timeline_reach(const Timeline *timeline, unsigned row, unsigned shared_row,
                                      bool is_repeated, unsigned lane) {
    const Repeat *repeat = &timeline->repeat;
    if (is_repeated && repeat->position && lane < 64 && repeat->lanes >> lane & 1)
        return repeat->position;
    size_t length = timeline->all->row_length;
    return MAX(timeline->rows[row * length + lane], timeline->rows[shared_row * length + lane]);
}

// The first position in `lane` that future work of the stage, or class, does not follow.
static inline uint64_t timeline_stage_reach(const Timeline *timeline, Stage stage, unsigned lane) {
    return timeline_reach(timeline, stage, ROW_EVERY_STAGE, timeline->repeat.stages >> stage & 1,
                          lane);
}

static inline uint64_t timeline_class_reach(const Timeline *timeline, unsigned access_class,
                                            unsigned lane) {
    unsigned row = ROW_FIRST_CLASS + access_class;
    return timeline_reach(timeline, row, access_class == CLASS_HOST_READ ? row : ROW_EVERY_CLASS,
                          timeline->repeat.classes >> access_class & 1, lane);
}

// Raises `source`, which has lane_count numbers, to the first scope of a dependency at `position`,
// or to that of a wait for `event`.
void timeline_source(const Timeline *timeline, StageMask stages, ClassMask writes,
                     uint64_t position, uint64_t *source);
void event_source(const EventState *event, StageMask stages, ClassMask writes, uint64_t *source);

// Orders `source` before the second scope; `global` makes its writes visible there too.
void timeline_follow(Timeline *timeline, const Scope *scope, bool global, const uint64_t *source,
                     uint32_t count);

void timeline_begin_repeats(Timeline *timeline, uint64_t position);

// As timeline_source() and timeline_follow() for the barrier in `repeatable`. What that chained
// from is in the rows already, so only the queue's own lanes move on.
static inline void timeline_repeat(Timeline *timeline, uint64_t position) {
    if (LIKELY(timeline->repeat.lanes))
        timeline->repeat.position = position;
    else
        timeline_begin_repeats(timeline, position);
}

// Setting an event that is already set creates no dependency. [vkCmdSetEvent]
void event_set(EventState *event, const Timeline *timeline, StageMask stages, uint64_t position);
