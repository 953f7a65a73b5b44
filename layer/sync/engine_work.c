// Checks a command's accesses against the past, and adds them to it.
#include "sync/engine_parts.h"

enum { MAX_WINDOW = 48 };

static inline bool may_conflict(Range range, const Use *use, const Access *access) {
    if (!kinds_conflict(use->access_class, use->flags, use->family, access->access_class,
                        access->flags, access->family))
        return false;
    // A strided access surely touches its first address.
    return (!use->pattern.stride && (!access->stride || range.begin <= access->range.begin)) ||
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

void engine_check_cells(Engine *engine, const Timeline *timeline, const Access *access,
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
        if (UNLIKELY(ranges_overlap(other->range, access->range)) &&
            may_conflict(other->range, &other->use, access))
            return true;
    }
    return false;
}

// True only if those of the accesses that are of `classes` can race with no past write, or read.
[[gnu::always_inline]] static inline bool surely_follow(Engine *engine, const Timeline *timeline,
                                                        const Access *accesses, uint32_t count,
                                                        ClassMask classes, bool writes) {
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
[[gnu::always_inline]] static inline ClassMask
enter_window(Engine *engine, const Timeline *timeline, const Access *accesses, uint32_t count) {
    if (UNLIKELY(timeline != engine->window_timeline)) {
        close_windows(engine);
        engine->window_timeline = timeline;
    }
    return classes_of(accesses, count);
}

// Reports the hazards of one command, and returns its classes.
[[gnu::always_inline]] static inline ClassMask check_work(Engine *engine, const Timeline *timeline,
                                                          const Access *accesses, uint32_t count) {
    ClassMask classes = enter_window(engine, timeline, accesses, count);
    ClassMask doubtful = 0;
    if (UNLIKELY(!surely_follow(engine, timeline, accesses, count, classes, WRITES))) {
        engine_flush(engine, WRITES);
        doubtful = classes;
    }
    if (UNLIKELY(
            !surely_follow(engine, timeline, accesses, count, classes & WRITE_CLASSES, READS))) {
        engine_flush_both(engine);
        doubtful |= WRITE_CLASSES;
    }
    engine->has_raced = false;
    for (uint32_t i = 0; UNLIKELY(doubtful) && i < count && !engine_failed(engine); i++)
        if (doubtful >> accesses[i].access_class & 1)
            engine_check_cells(engine, timeline, &accesses[i], nullptr);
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

static void remember_now(Engine *engine, const Timeline *timeline, const Access *accesses,
                         uint32_t count, uint64_t origin) {
    engine_flush_both(engine);
    for (uint32_t i = 0; i < count; i++) {
        Use use;
        set_use(&use, &accesses[i], timeline, engine->position, origin);
        engine_remember(engine, accesses[i].range, &use, false);
    }
    close_windows(engine);
}

[[gnu::always_inline]] static inline void add_to_backlogs(Engine *engine, const Timeline *timeline,
                                                          const Access *accesses, uint32_t count,
                                                          uint64_t position, uint64_t origin) {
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
    bool waits = !engine->has_raced && make_backlog_room(engine, READS, count) &&
                 make_backlog_room(engine, WRITES, count);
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
        !make_backlog_room(engine, READS, count) || !make_backlog_room(engine, WRITES, count);
    mark_latest(engine, timeline, classes);
    if (LIKELY(!engine_failed(engine)))
        add_to_backlogs(engine, timeline, accesses, count, position, origin);
    engine->has_unchecked = true;
}
