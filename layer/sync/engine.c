#include "sync/engine.h"

#include <string.h>

enum { MAX_WINDOW = 48, MAX_BACKLOG = 1 << 15, FIRST_SWEEP = 1 << 12 };
enum { READS, WRITES };

static const Range EVERYTHING = {0, UINT64_MAX};
static const uint64_t zeros[MAX_LANES];

static void merge_or_fail(Engine *engine, Clock *clock, const uint64_t *other, uint32_t count) {
    engine->timelines.failed |= !clock_merge(clock, other, count);
}

static inline void need_lanes(Engine *engine, Timeline *timeline, StageMask stages,
                              ClassMask classes) {
    if (LIKELY(!(stages & ~timeline->used_stages) && !(classes & ~timeline->used_classes)))
        return;
    timeline_add_lanes(timeline, stages, classes);
    merge_or_fail(engine, &engine->latest, zeros, engine->timelines.lane_count);
    merge_or_fail(engine, &engine->before_window, zeros, engine->latest.count);
}

static inline void close_window(Engine *engine, bool writes) {
    Backlog *backlog = &engine->backlogs[writes];
    backlog->window = backlog->entries.count;
    backlog->clear_classes = 0;
    for (uint32_t lane = 1; lane < engine->before_window.count; lane++)
        if (engine->timelines.lane_writes[lane] == writes)
            engine->before_window.items[lane] = engine->latest.items[lane];
}

static inline void close_windows(Engine *engine) {
    for (int writes = 0; writes < 2; writes++) {
        engine->backlogs[writes].window = engine->backlogs[writes].entries.count;
        engine->backlogs[writes].clear_classes = 0;
    }
    for (uint32_t lane = 1; lane < engine->before_window.count; lane++)
        engine->before_window.items[lane] = engine->latest.items[lane];
}

static void sweep_if_due(Engine *engine) {
    if (LIKELY(engine->cells.map.count <= MAX(engine->sweep_at, FIRST_SWEEP)))
        return;
    NewUse context = {&engine->timelines, &engine->retired};
    cells_edit(&engine->cells, EVERYTHING, false, history_drop_retired, &context);
    uint32_t most = ENGINE_MAX_CELLS + engine->extra_cells;
    if (engine->cells.map.count > most / 4 * 3) {
        cells_erase(&engine->cells, EVERYTHING);
        engine->forgotten++;
    }
    engine->sweep_at = MIN(engine->cells.map.count * 2, most);
}

static void remember(Engine *engine, Range range, const Use *use, bool follows_all) {
    sweep_if_due(engine);
    NewUse new_use = {&engine->timelines, &engine->retired, *use, follows_all};
    cells_edit(&engine->cells, range, true, history_add_access, &new_use);
}

static void empty_backlog(Engine *engine, bool writes) {
    engine->backlogs[writes].entries.count = engine->backlogs[writes].first = 0;
    close_window(engine, writes);
}

static void flush(Engine *engine, bool writes) {
    const Backlog *backlog = &engine->backlogs[writes];
    if (!backlog->entries.count)
        return;
    for (uint32_t i = backlog->first; i < backlog->entries.count; i++)
        remember(engine, backlog->entries.items[i].range, &backlog->entries.items[i].use,
                 !engine->has_unchecked);
    empty_backlog(engine, writes);
}

// Writes first: one that reached the cells after a later read would be taken to supersede it.
static void flush_both(Engine *engine) {
    flush(engine, WRITES);
    flush(engine, READS);
    engine->has_unchecked = false;
}

static void shorten_backlog(Engine *engine, bool writes) {
    backlog_drop_repeats(&engine->backlogs[writes]);
    close_window(engine, writes);
    if (engine->backlogs[writes].entries.count > MAX_BACKLOG / 2)
        flush_both(engine);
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

static inline bool may_conflict(Range range, const Use *use, const Access *access) {
    if (!kinds_conflict(use->access_class, use->flags, use->family, access->access_class,
                        access->flags, access->family))
        return false;
    return !(use->pattern.stride | access->stride) ||
           patterns_meet(
               use->pattern, access_pattern(access),
               (Range){MAX(range.begin, access->range.begin), MIN(range.end, access->range.end)});
}

static void report(Engine *engine, HazardKind kind, const Cell *cell, const Use *use,
                   const Access *access) {
    Range range = {MAX(cell->range.begin, access->range.begin),
                   MIN(cell->range.end, access->range.end)};
    engine->has_raced |= kind != HAZARD_UNNAMED_WRITE;
    engine->on_hazard(engine->context, &(Hazard){kind, range, *use, *access});
}

static bool read_since(const Engine *engine, const Cell *cell, const Use *write) {
    for (const Use *use = cell->uses; use < cell->uses + cell->count; use++)
        if (!use->is_note && !class_writes(use->access_class) && use->position >= write->position)
            return true;
    // A read that may be too far back to be found is given the benefit of the doubt.
    const Backlog *reads = &engine->backlogs[READS];
    for (uint32_t i = reads->entries.count;
         i-- > reads->first && reads->entries.items[i].use.position >= write->position;)
        if (reads->entries.count - i > MAX_WINDOW ||
            ranges_overlap(reads->entries.items[i].range, cell->range))
            return true;
    return false;
}

// `source` is given for a layout transition, which is ordered by its own barrier's first scope.
static void check_use(Engine *engine, const Timeline *timeline, const Cell *cell, const Use *use,
                      const Access *access, const uint64_t *source) {
    bool wrote = class_writes(use->access_class), writes = class_writes(access->access_class);
    Order order;
    if (!source)
        order = use_order(cell, use, timeline, access->access_class);
    else if (use->access_class == CLASS_TRANSITION && use->timeline == timeline->index)
        order = ORDER_FULL; // Transitions of one queue keep their order.
    else
        order = use_covered(cell, use, &engine->timelines, source, engine->timelines.lane_count)
                    ? ORDER_FULL
                    : ORDER_NONE;
    if (order == ORDER_FULL)
        return;
    if (order == ORDER_NONE || !writes)
        report(engine, !writes ? HAZARD_RAW : wrote ? HAZARD_WAW : HAZARD_WAR, cell, use, access);
    else if (!read_since(engine, cell, use))
        report(engine, HAZARD_UNNAMED_WRITE, cell, use, access);
}

static void check(Engine *engine, const Timeline *timeline, const Access *access,
                  const uint64_t *source) {
    const Cell *cell;
    for (RangeCursor at = range_map_seek(&engine->cells.map, access->range.begin);
         (cell = range_cursor_item(&at)) && cell->range.begin < access->range.end;
         range_cursor_next(&at))
        for (const Use *use = cell->uses; use < cell->uses + cell->count; use++)
            if (!use->is_note && may_conflict(cell->range, use, access))
                check_use(engine, timeline, cell, use, access, source);
}

static inline bool follows_all_before_window(const Engine *engine, const Timeline *timeline,
                                             unsigned access_class, bool writes) {
    for (uint32_t lane = 1; lane < engine->before_window.count; lane++) {
        uint64_t last = engine->before_window.items[lane];
        if (engine->timelines.lane_writes[lane] == writes && last &&
            last >= (writes ? timeline_class_reach(timeline, access_class, lane)
                            : timeline_stage_reach(timeline, class_info[access_class].stage, lane)))
            return false;
    }
    return true;
}

static inline bool meets_window(const Backlog *backlog, const Access *access) {
    for (uint32_t i = backlog->window; i < backlog->entries.count; i++) {
        const Backlogged *other = &backlog->entries.items[i];
        // One comparison, so that the branch is predictable.
        if (UNLIKELY(MAX(other->range.begin, access->range.begin) <
                     MIN(other->range.end, access->range.end)) &&
            may_conflict(other->range, &other->use, access))
            return true;
    }
    return false;
}

// True only if those of the accesses that are of `classes` can race with no past write, or read.
static ALWAYS_INLINE bool surely_follow(Engine *engine, const Timeline *timeline,
                                        const Access *accesses, uint32_t count, ClassMask classes,
                                        bool writes) {
    Backlog *backlog = &engine->backlogs[writes];
    EACH_BIT (access_class, classes & ~backlog->clear_classes)
        if (!follows_all_before_window(engine, timeline, access_class, writes))
            return false;
    backlog->clear_classes |= classes;
    if (!classes || backlog->window == backlog->entries.count)
        return true;
    if (backlog->entries.count - backlog->window > MAX_WINDOW)
        return false;
    for (uint32_t i = 0; i < count; i++)
        if (classes >> accesses[i].access_class & 1 && meets_window(backlog, &accesses[i]))
            return false;
    return true;
}

// Returns the classes of the accesses.
static ALWAYS_INLINE ClassMask enter_window(Engine *engine, const Timeline *timeline,
                                            const Access *accesses, uint32_t count) {
    if (UNLIKELY(timeline != engine->window_timeline)) {
        close_windows(engine);
        engine->window_timeline = timeline;
    }
    ClassMask classes = 0;
    for (uint32_t i = 0; i < count; i++)
        classes |= BIT(accesses[i].access_class);
    return classes;
}

// Reports the hazards of one command, and returns its classes.
static ALWAYS_INLINE ClassMask check_work(Engine *engine, const Timeline *timeline,
                                          const Access *accesses, uint32_t count) {
    ClassMask classes = enter_window(engine, timeline, accesses, count);
    ClassMask doubtful = 0;
    if (UNLIKELY(!surely_follow(engine, timeline, accesses, count, classes, WRITES))) {
        flush(engine, WRITES);
        doubtful = classes;
    }
    if (UNLIKELY(
            !surely_follow(engine, timeline, accesses, count, classes & WRITE_CLASSES, READS))) {
        flush_both(engine);
        doubtful |= WRITE_CLASSES;
    }
    engine->has_raced = false;
    for (uint32_t i = 0; UNLIKELY(doubtful) && i < count && !engine_failed(engine); i++)
        if (doubtful >> accesses[i].access_class & 1)
            check(engine, timeline, &accesses[i], NULL);
    return classes;
}

void engine_probe(Engine *engine, const Timeline *timeline, const Access *accesses,
                  uint32_t count) {
    if (!engine_failed(engine))
        check_work(engine, timeline, accesses, count);
}

bool engine_meets_latest(const Engine *engine, const Timeline *timeline, const Access *access) {
    for (int writes = !class_writes(access->access_class); writes < 2; writes++) {
        const Backlog *backlog = &engine->backlogs[writes];
        if (timeline == engine->window_timeline && !engine->has_unchecked &&
            backlog->entries.count - backlog->window <= MAX_WINDOW && meets_window(backlog, access))
            return true;
    }
    return false;
}

static inline void mark_latest(Engine *engine, Timeline *timeline, ClassMask classes) {
    need_lanes(engine, timeline, 0, classes);
    if (LIKELY(!engine->timelines.failed))
        EACH_BIT (access_class, classes)
            engine->latest.items[timeline->class_lanes[access_class]] = engine->position;
}

static void remember_now(Engine *engine, const Timeline *timeline, const Access *accesses,
                         uint32_t count, uint64_t origin) {
    flush_both(engine);
    for (uint32_t i = 0; i < count; i++) {
        Use use;
        set_use(&use, &accesses[i], timeline, engine->position, origin);
        remember(engine, accesses[i].range, &use, false);
    }
    close_windows(engine);
}

static inline bool make_room(Engine *engine, bool writes, uint32_t count) {
    if (UNLIKELY(engine->backlogs[writes].entries.count + count > MAX_BACKLOG))
        shorten_backlog(engine, writes);
    return VEC_RESERVE(engine->backlogs[writes].entries, count);
}

static ALWAYS_INLINE void add_to_backlogs(Engine *engine, const Timeline *timeline,
                                          const Access *accesses, uint32_t count, uint64_t position,
                                          uint64_t origin) {
    // The counts stay in registers: through memory, each entry would wait for the one before.
    Backlog *reads = &engine->backlogs[READS], *writes = &engine->backlogs[WRITES];
    Backlogged *read = reads->entries.items + reads->entries.count,
               *write = writes->entries.items + writes->entries.count;
    for (const Access *access = accesses; access < accesses + count; access++) {
        Backlogged *entry = class_writes(access->access_class) ? write++ : read++;
        entry->range = access->range;
        set_use(&entry->use, access, timeline, position, origin);
    }
    reads->entries.count = (uint32_t)(read - reads->entries.items);
    writes->entries.count = (uint32_t)(write - writes->entries.items);
}

void engine_work(Engine *engine, Timeline *timeline, const Access *accesses, uint32_t count,
                 uint64_t origin) {
    uint64_t position = ++engine->position;
    if (UNLIKELY(engine_failed(engine) || !count))
        return;
    ClassMask classes = check_work(engine, timeline, accesses, count);
    bool waits =
        !engine->has_raced && make_room(engine, READS, count) && make_room(engine, WRITES, count);
    mark_latest(engine, timeline, classes);
    if (UNLIKELY(!waits)) {
        remember_now(engine, timeline, accesses, count, origin);
        return;
    }
    add_to_backlogs(engine, timeline, accesses, count, position, origin);
}

void engine_work_unchecked(Engine *engine, Timeline *timeline, const Access *accesses,
                           uint32_t count, uint64_t origin) {
    uint64_t position = ++engine->position;
    if (UNLIKELY(engine_failed(engine) || !count))
        return;
    ClassMask classes = enter_window(engine, timeline, accesses, count);
    engine->timelines.failed |=
        !make_room(engine, READS, count) || !make_room(engine, WRITES, count);
    mark_latest(engine, timeline, classes);
    if (LIKELY(!engine_failed(engine)))
        add_to_backlogs(engine, timeline, accesses, count, position, origin);
    engine->has_unchecked = true;
}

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
    Access write = transition_access(dependency);
    check(engine, barrier->timeline, &write, source);
    set_use(&note.transition, &write, barrier->timeline, engine->position, barrier->origin);
    sweep_if_due(engine);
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
        flush(engine, WRITES);
        need_lanes(engine, barrier->timeline, entry->scope->dst_roots, 0);
        if (entry->flags & DEPENDENCY_TRANSITION) {
            flush(engine, READS);
            mark_latest(engine, barrier->timeline, BIT(CLASS_TRANSITION));
        }
    }
    uint64_t source[MAX_LANES];
    const Scope *source_scope = NULL;
    for (const Dependency *entry = dependencies; entry < end && !engine_failed(engine); entry++) {
        const Scope *scope = entry->scope;
        if (!(entry->flags & DEPENDENCY_RANGED))
            continue;
        // Even with no source stage, a transition follows a dependency on ALL_COMMANDS.
        StageMask stages =
            scope->src_stages | (entry->flags & DEPENDENCY_TRANSITION ? BIT(STAGE_ANY) : 0);
        if (scope != source_scope || stages != scope->src_stages)
            find_source(engine, barrier, stages, scope->src_classes, source);
        source_scope = stages == scope->src_stages ? scope : NULL;
        apply_to_range(engine, barrier, entry, source);
    }
}

static bool repeats_previous(const Dependency *dependencies, uint32_t i) {
    return i && dependencies[i].scope == dependencies[i - 1].scope &&
           !((dependencies[i].flags ^ dependencies[i - 1].flags) & DEPENDENCY_RANGED);
}

__attribute__((noinline)) static void apply_barrier(Engine *engine, const Barrier *barrier,
                                                    const Dependency *dependencies,
                                                    uint32_t count) {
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

// Buffer barriers that name every write still to be ordered do all that a global one would, and
// that one needs no cells.
static bool acts_globally(const Engine *engine, const Timeline *timeline,
                          const Dependency *dependencies, uint32_t count) {
    const Scope *scope = dependencies->scope;
    for (uint32_t i = 0; i < count; i++)
        if (dependencies[i].scope != scope || dependencies[i].flags & DEPENDENCY_TRANSITION)
            return false;
    return backlog_window_within(&engine->backlogs[WRITES], dependencies, count) &&
           !scope->to_all_classes && older_writes_precede(engine, timeline, scope);
}

void engine_barrier(Engine *engine, Timeline *timeline, const Dependency *dependencies,
                    uint32_t count, const EventState *const *events, uint32_t event_count,
                    uint64_t origin) {
    engine->position++;
    bool is_plain = count == 1 && !events && !(dependencies->flags & DEPENDENCY_RANGED);
    Dependency global;
    if (UNLIKELY(!is_plain) && count && !events &&
        acts_globally(engine, timeline, dependencies, count)) {
        global = (Dependency){dependencies->scope};
        dependencies = &global;
        count = 1;
        is_plain = true;
    }
    if (LIKELY(is_plain && dependencies->scope == timeline->repeatable)) {
        timeline_repeat(timeline, engine->position);
    } else {
        apply_barrier(engine, &(Barrier){timeline, events, event_count, origin}, dependencies,
                      count);
        timeline->repeatable = is_plain ? dependencies->scope : NULL;
    }
    close_windows(engine);
}

void engine_add_lanes(Engine *engine, Timeline *timeline, StageMask stages, ClassMask writes) {
    need_lanes(engine, timeline, stages, writes);
}

void engine_set_event(Engine *engine, const Timeline *timeline, EventState *event,
                      StageMask stages) {
    event_set(event, timeline, stages, ++engine->position);
}

static bool widen(Engine *engine, Clock *clock) {
    if (clock->count < engine->timelines.lane_count)
        merge_or_fail(engine, clock, zeros, engine->timelines.lane_count);
    return !engine_failed(engine);
}

void engine_signal(Engine *engine, const Timeline *timeline, const Scope *scope, Clock *clock) {
    if (widen(engine, clock))
        timeline_source(timeline, scope->src_stages, scope->src_classes, engine->position + 1,
                        clock->items);
}

void engine_signal_event(Engine *engine, const EventState *event, Clock *clock) {
    if (widen(engine, clock))
        event_source(event, event->stages, WRITE_CLASSES, clock->items);
}

void engine_wait(Engine *engine, Timeline *timeline, const Scope *scope, const Clock *clock) {
    if (engine_failed(engine))
        return;
    engine->wait_count++;
    timeline_follow(timeline, scope, true, clock->items, clock->count);
    close_windows(engine);
}

bool engine_is_idle(const Engine *engine) {
    for (uint32_t lane = 1; lane < engine->latest.count; lane++)
        if (engine->latest.items[lane] &&
            (lane >= engine->retired.count ||
             engine->latest.items[lane] >= engine->retired.items[lane]))
            return false;
    return true;
}

void engine_retire(Engine *engine, const Clock *clock) {
    merge_or_fail(engine, &engine->retired, clock->items, clock->count);
    if (engine_failed(engine))
        return;
    bool all = engine_is_idle(engine);
    engine->has_unchecked &= !all;
    for (int writes = 0; writes < 2; writes++) {
        if (all)
            empty_backlog(engine, writes);
        else
            backlog_retire(&engine->backlogs[writes], &engine->timelines, &engine->retired);
    }
    close_windows(engine);
}

void engine_forget(Engine *engine, Range range) {
    cells_erase(&engine->cells, range);
}

static void append_copies(Cells *cells, Cell *cell, void *context) {
    const Cell *model = context;
    for (uint32_t i = 0; i < model->count && cell->count < CELL_MAX_USES; i++) {
        Use use = model->uses[i];
        if (!use.is_note) {
            use.flags = (use.flags | ACCESS_MIRROR) & ~(use.pattern.stride ? ACCESS_EXACT : 0);
            use.pattern = (Pattern){0};
        }
        cell_append(cells, cell, &use);
    }
}

void engine_mirror(Engine *engine, Range range, uint64_t distance) {
    flush_both(engine);
    while (range.begin < range.end) {
        RangeCursor at = range_map_seek(&engine->cells.map, range.begin);
        Cell *cell = range_cursor_item(&at);
        if (!cell || cell->range.begin >= range.end)
            return;
        Range part = {MAX(cell->range.begin, range.begin) + distance,
                      MIN(cell->range.end, range.end) + distance};
        range.begin = cell->range.end;
        cells_edit(&engine->cells, part, true, append_copies, cell);
    }
}

void engine_clear(Engine *engine) {
    cells_erase(&engine->cells, EVERYTHING);
    for (uint32_t lane = 0; lane < engine->latest.count; lane++)
        engine->latest.items[lane] = 0;
    empty_backlog(engine, READS);
    empty_backlog(engine, WRITES);
}

void engine_free(Engine *engine) {
    timelines_free(&engine->timelines);
    cells_free(&engine->cells);
    VEC_FREE(engine->retired);
    VEC_FREE(engine->sources);
    VEC_FREE(engine->backlogs[READS].entries);
    VEC_FREE(engine->backlogs[WRITES].entries);
    VEC_FREE(engine->latest);
    VEC_FREE(engine->before_window);
}
