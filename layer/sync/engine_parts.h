// What the engine's files share. Its users need only engine.h.
#pragma once

#include "sync/engine.h"

enum { MAX_BACKLOG = 1 << 15 };
enum { READS, WRITES };

void engine_sweep_if_due(Engine *engine);
void engine_remember(Engine *engine, Range range, const Use *use, bool follows_all);
// These move backlogs into the cells.
void engine_flush(Engine *engine, bool writes);
void engine_flush_both(Engine *engine);
void engine_shorten_backlog(Engine *engine, bool writes);
// `source` is given for a layout transition, which is ordered by its own barrier's first scope.
void engine_check_cells(Engine *engine, const Timeline *timeline, const Access *access,
                        const uint64_t *source);

static inline bool has_lanes(const Timeline *timeline, StageMask stages, ClassMask classes) {
    return !(stages & ~timeline->used_stages) && !(classes & ~timeline->used_classes);
}

static inline void need_lanes(Engine *engine, Timeline *timeline, StageMask stages,
                              ClassMask classes) {
    if (UNLIKELY(!has_lanes(timeline, stages, classes)))
        engine_add_lanes(engine, timeline, stages, classes);
}

static inline void close_windows(Engine *engine) {
    for (int writes = 0; writes < 2; writes++) {
        engine->backlogs[writes].window = engine->backlogs[writes].entries.count;
        engine->backlogs[writes].clear_classes = 0;
    }
    for (uint32_t lane = 1; lane < engine->before_window.count; lane++)
        engine->before_window.items[lane] = engine->latest.items[lane];
}

// Whether a clock of `count` lanes covers all past reads, and perhaps writes.
static inline bool covers_past(const Engine *engine, const uint64_t *clock, uint32_t count,
                               bool with_writes) {
    for (uint32_t lane = 1; lane < engine->latest.count; lane++) {
        uint64_t last = engine->latest.items[lane];
        if (last && (lane >= count || last >= clock[lane]) &&
            (with_writes || !engine->timelines.lane_writes[lane]))
            return false;
    }
    return true;
}

static inline bool make_backlog_room(Engine *engine, bool writes, uint32_t count) {
    if (UNLIKELY(engine->backlogs[writes].entries.count + count > MAX_BACKLOG))
        engine_shorten_backlog(engine, writes);
    return VEC_RESERVE(engine->backlogs[writes].entries, count);
}

// Member by member: a copy of a whole that was just put together would stall on its loads.
static inline void set_use(Use *restrict use, const Access *access, const Timeline *timeline,
                           uint64_t position, uint64_t origin) {
    use->position = position;
    use->origin = origin;
    use->pattern.stride = use->pattern.width = use->pattern.phase = 0;
    if (UNLIKELY(access->stride))
        use->pattern = access_pattern(access);
    use->family = access->family;
    use->access_class = access->access_class;
    use->flags = access->flags;
    use->timeline = timeline->index;
    use->is_note = false;
}

static inline void mark_latest(Engine *engine, Timeline *timeline, ClassMask classes) {
    need_lanes(engine, timeline, 0, classes);
    if (LIKELY(!engine->timelines.failed))
        EACH_BIT (access_class, classes)
            engine->latest.items[timeline->class_lanes[access_class]] = engine->position;
}
