// Finds hazards in a stream of work and dependencies. Makes no Vulkan calls and takes no locks.
//
// Most work follows a global barrier that orders everything before it. Such work is compared only
// with the few accesses since that barrier, and waits in a backlog. It reaches the cells only if
// something later needs them, and never if the host sees it finish first. Reads have a backlog of
// their own: any barrier orders them, so they can wait even among buffer and image barriers.
#pragma once

#include "sync/backlog.h"

enum { ENGINE_MAX_CELLS = 1 << 17 };

typedef enum {
    HAZARD_RAW,
    HAZARD_WAW,
    HAZARD_WAR,
    // The first write is available but no barrier names the second one's access. That is no race
    // in the memory model, though the specification's prose asks for more.
    HAZARD_UNNAMED_WRITE,
} HazardKind;

typedef struct {
    HazardKind kind;
    Range range; // One cell's share of the overlap.
    Use earlier;
    Access later; // For a layout transition, made from its Dependency.
} Hazard;

// Start from zero, and set the callback.
typedef struct {
    void (*on_hazard)(void *context, const Hazard *hazard);
    void *context;
    uint64_t position; // Of the next command. Starts at 0, and the caller may skip ahead.
    uint64_t wait_count;
    uint64_t forgotten;   // How often the limit on cells forced the history to be dropped.
    uint32_t extra_cells; // Allowed beyond ENGINE_MAX_CELLS.

    Timelines timelines;
    Cells cells;
    uint32_t sweep_at;
    Clock retired;
    VEC(uint64_t) sources;

    Backlog backlogs[2]; // Of reads, and of writes.
    const Timeline *window_timeline;
    bool has_raced;              // The command that is being checked.
    bool has_unchecked;          // The backlogs may hold accesses that race.
    Clock latest, before_window; // By lane, the position of the last use.
} Engine;

// After a failure nothing more is reported.
static inline bool engine_failed(const Engine *engine) {
    return engine->timelines.failed || engine->cells.failed;
}

void engine_free(Engine *engine);
// Forgets all past accesses.
void engine_clear(Engine *engine);

// Lanes are made on first use. This makes them early, for a caller that reads the clocks itself.
void engine_add_lanes(Engine *engine, Timeline *timeline, StageMask stages, ClassMask classes);

// Each of these is one command: it advances `position` by one and then takes that number.
// `origin` comes back in the hazards that the command is the earlier side of.
void engine_work(Engine *engine, Timeline *timeline, const Access *accesses, uint32_t count,
                 uint64_t origin);
// The same for a command whose hazards the caller knows, so none is looked for.
void engine_work_unchecked(Engine *engine, Timeline *timeline, const Access *accesses,
                           uint32_t count, uint64_t origin);
// With `events`, the first scopes end where those were set.
void engine_barrier(Engine *engine, Timeline *timeline, const Dependency *dependencies,
                    uint32_t count, const EventState *const *events, uint32_t event_count,
                    uint64_t origin);
void engine_set_event(Engine *engine, const Timeline *timeline, EventState *event,
                      StageMask stages);

// Reports what engine_work would, and records nothing.
void engine_probe(Engine *engine, const Timeline *timeline, const Access *accesses, uint32_t count);

// True only if the access conflicts with a past one, with no dependency since. Quicker than a
// probe.
bool engine_meets_latest(const Engine *engine, const Timeline *timeline, const Access *access);

// Raises `clock` to what a semaphore or fence signalled now stands for.
void engine_signal(Engine *engine, const Timeline *timeline, const Scope *scope, Clock *clock);
void engine_signal_event(Engine *engine, const EventState *event, Clock *clock);
void engine_wait(Engine *engine, Timeline *timeline, const Scope *scope, const Clock *clock);

// Promises that all future work on all timelines waits for `clock`, so what it covers can go.
void engine_retire(Engine *engine, const Clock *clock);
// Whether all past work is retired.
bool engine_is_idle(const Engine *engine);
void engine_forget(Engine *engine, Range range);
// Copies the history of `range`, as mirrors, to the addresses `distance` above it.
void engine_mirror(Engine *engine, Range range, uint64_t distance);
