// Applies a barrier to the clocks, and to the ranges that it names.
#include "sync/engine_parts.h"

typedef struct {
    Timeline *timeline;
    const EventState *const *events;
    uint32_t event_count;
    uint64_t origin;
} Barrier;

static inline void find_source(const Engine *engine, const Barrier *barrier, StageMask stages,
                               ClassMask writes, uint64_t *source) {
    for (uint32_t lane = 0; lane < engine->timelines.lane_count; lane++)
        source[lane] = 0;
    if (LIKELY(!barrier->events)) {
        timeline_source(barrier->timeline, stages, writes, engine->position, source);
        return;
    }
    // What precedes all of the queue's future work needs no event.
    timeline_source(barrier->timeline, stages & BIT(STAGE_ANY), 0, engine->position, source);
    for (uint32_t i = 0; i < barrier->event_count; i++)
        event_source(barrier->events[i], stages, writes, source);
}

static void apply_to_range(Engine *engine, const Barrier *barrier, const Dependency *dependency,
                           const uint64_t *source) {
    NewNote note = {&engine->timelines,
                    source,
                    {.position = engine->position,
                     .scope = dependency->scope,
                     .timeline = barrier->timeline->index,
                     .is_note = true}};
    if (!(dependency->flags & DEPENDENCY_TRANSITION)) {
        cells_edit(&engine->cells, dependency->range, false, history_add_notes, &note);
        return;
    }
    if (!covers_past(engine, source, engine->timelines.lane_count, false))
        engine_flush(engine, READS);
    Access write = transition_access(dependency);
    engine_check_cells(engine, barrier->timeline, &write, source);
    set_use(&note.transition, &write, barrier->timeline, engine->position, barrier->origin);
    engine_sweep_if_due(engine);
    cells_edit(&engine->cells, write.range, true, history_restart_at_transition, &note);
}

static void apply_to_ranges(Engine *engine, const Barrier *barrier, const Dependency *dependencies,
                            uint32_t count) {
    if (!count)
        return;
    const Dependency *end = dependencies + count;
    for (const Dependency *entry = dependencies; entry < end; entry++) {
        if (!(entry->flags & DEPENDENCY_RANGED))
            continue;
        engine_flush(engine, WRITES);
        need_lanes(engine, barrier->timeline, entry->scope->dst_roots, 0);
        if (entry->flags & DEPENDENCY_TRANSITION)
            mark_latest(engine, barrier->timeline, BIT(CLASS_TRANSITION));
    }
    uint64_t source[MAX_LANES];
    const Scope *source_scope = nullptr;
    for (const Dependency *entry = dependencies; entry < end && !engine_failed(engine); entry++) {
        const Scope *scope = entry->scope;
        if (!(entry->flags & DEPENDENCY_RANGED))
            continue;
        // Even with no source stage, a transition follows a dependency on ALL_COMMANDS.
        StageMask stages =
            scope->src_stages | (entry->flags & DEPENDENCY_TRANSITION ? BIT(STAGE_ANY) : 0);
        if (scope != source_scope || stages != scope->src_stages)
            find_source(engine, barrier, stages, scope->src_classes, source);
        source_scope = stages == scope->src_stages ? scope : nullptr;
        apply_to_range(engine, barrier, entry, source);
    }
}

// In what it does to the clocks, where an entry with a range orders only execution.
static inline bool repeats_previous(const Dependency *dependencies, uint32_t i) {
    if (!i || (dependencies[i].flags ^ dependencies[i - 1].flags) & DEPENDENCY_RANGED)
        return false;
    const Scope *own = dependencies[i].scope, *previous = dependencies[i - 1].scope;
    return own == previous ||
           (dependencies[i].flags & DEPENDENCY_RANGED && own->src_stages == previous->src_stages &&
            own->dst_stages == previous->dst_stages);
}

[[gnu::noinline]] static void apply_barrier(Engine *engine, const Barrier *barrier,
                                            const Dependency *dependencies, uint32_t count) {
    apply_to_ranges(engine, barrier, dependencies, count);
    uint32_t lanes = engine->timelines.lane_count;
    engine->timelines.failed |= !VEC_RESERVE(engine->sources, (uint64_t)count * lanes);
    if (UNLIKELY(engine_failed(engine)))
        return;
    // Entries of one command do not chain, so all sources are found before any row changes.
    for (uint32_t i = 0; i < count; i++) {
        const Scope *scope = dependencies[i].scope;
        if (!repeats_previous(dependencies, i))
            find_source(engine, barrier, scope->src_stages,
                        dependencies[i].flags & DEPENDENCY_RANGED ? 0 : scope->src_classes,
                        engine->sources.items + (size_t)i * lanes);
    }
    for (uint32_t i = 0; i < count; i++)
        if (!repeats_previous(dependencies, i))
            timeline_follow(barrier->timeline, dependencies[i].scope,
                            !(dependencies[i].flags & DEPENDENCY_RANGED),
                            engine->sources.items + (size_t)i * lanes, lanes);
}

static bool older_writes_precede(const Engine *engine, const Timeline *timeline,
                                 const Scope *scope) {
    for (uint32_t lane = 1; lane < engine->before_window.count; lane++) {
        uint64_t last = engine->before_window.items[lane];
        if (!last || !engine->timelines.lane_writes[lane])
            continue;
        EACH_BIT (stage, scope->dst_stages)
            if (last >= timeline_stage_reach(timeline, stage, lane))
                return false;
        EACH_BIT (access_class, scope->dst_classes)
            if (last >= timeline_class_reach(timeline, access_class, lane))
                return false;
    }
    return true;
}

// Buffer and image barriers that name every write still to be ordered do all that a global one
// would, and that one needs no cells.
static bool acts_globally(const Engine *engine, const Timeline *timeline,
                          const Dependency *dependencies, uint32_t count) {
    const Scope *scope = dependencies->scope;
    for (uint32_t i = 0; i < count; i++)
        if (dependencies[i].scope != scope)
            return false;
    return backlog_window_within(&engine->backlogs[WRITES], dependencies, count) &&
           !scope->to_all_classes && older_writes_precede(engine, timeline, scope);
}

// The flags of the entries that are transitions.
static unsigned transition_flags(const Dependency *dependencies, uint32_t count) {
    unsigned flags = 0;
    for (uint32_t i = 0; i < count; i++)
        flags |= dependencies[i].flags & DEPENDENCY_TRANSITION ? dependencies[i].flags : 0;
    return flags;
}

// For a barrier that acts globally. Its transitions race with nothing if it follows all past work,
// so they can wait in the backlog as writes that it makes visible. False if they cannot.
static bool backlog_transitions(Engine *engine, const Barrier *barrier,
                                const Dependency *dependencies, uint32_t count) {
    Timeline *timeline = barrier->timeline;
    const Scope *scope = dependencies->scope;
    need_lanes(engine, timeline, 0, BIT(CLASS_TRANSITION));
    if (engine_failed(engine) || !make_backlog_room(engine, WRITES, count))
        return false;
    uint64_t source[MAX_LANES];
    find_source(engine, barrier, scope->src_stages, scope->src_classes, source);
    source[timeline->class_lanes[CLASS_TRANSITION]] = engine->position + 1;
    if (!covers_past(engine, source, engine->timelines.lane_count, true))
        return false;
    Backlog *writes = &engine->backlogs[WRITES];
    for (const Dependency *entry = dependencies; entry < dependencies + count; entry++) {
        if (!(entry->flags & DEPENDENCY_TRANSITION))
            continue;
        Access write = transition_access(entry);
        Backlogged *added = &writes->entries.items[writes->entries.count++];
        added->range = entry->range;
        set_use(&added->use, &write, timeline, engine->position, barrier->origin);
    }
    mark_latest(engine, timeline, BIT(CLASS_TRANSITION));
    timeline_follow(timeline, scope, true, source, engine->timelines.lane_count);
    return true;
}

static inline void apply_global(Engine *engine, const Barrier *barrier, const Scope *scope) {
    if (LIKELY(scope == barrier->timeline->repeatable)) {
        timeline_repeat(barrier->timeline, engine->position);
        return;
    }
    apply_barrier(engine, barrier, &(Dependency){scope}, 1);
    barrier->timeline->repeatable = scope;
}

static bool apply_as_global(Engine *engine, const Barrier *barrier, const Dependency *dependencies,
                            uint32_t count) {
    if (!count || barrier->events || !acts_globally(engine, barrier->timeline, dependencies, count))
        return false;
    unsigned flags = transition_flags(dependencies, count);
    // In the backlog, one that is not compared with everything would not erase the past.
    if (flags)
        return !(flags & (DEPENDENCY_GRAPHICS | DEPENDENCY_MIRROR | DEPENDENCY_ALIAS)) &&
               backlog_transitions(engine, barrier, dependencies, count);
    apply_global(engine, barrier, dependencies->scope);
    return true;
}

void engine_barrier(Engine *engine, Timeline *timeline, const Dependency *dependencies,
                    uint32_t count, const EventState *const *events, uint32_t event_count,
                    uint64_t origin) {
    engine->position++;
    const Barrier barrier = {timeline, events, event_count, origin};
    if (LIKELY(count == 1 && !events && !(dependencies->flags & DEPENDENCY_RANGED))) {
        apply_global(engine, &barrier, dependencies->scope);
    } else if (!apply_as_global(engine, &barrier, dependencies, count)) {
        apply_barrier(engine, &barrier, dependencies, count);
        timeline->repeatable = nullptr;
    }
    close_windows(engine);
}
