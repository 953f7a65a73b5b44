// The upkeep of the history, and signals and waits.
#include "sync/engine_parts.h"

enum { FIRST_SWEEP = 1 << 12 };

static const Range EVERYTHING = {0, UINT64_MAX};
static const uint64_t zeros[MAX_LANES];

static void merge_or_fail(Engine *engine, Clock *clock, const uint64_t *other, uint32_t count) {
    engine->timelines.failed |= !clock_merge(clock, other, count);
}

static inline void close_window(Engine *engine, bool writes) {
    Backlog *backlog = &engine->backlogs[writes];
    backlog->window = backlog->entries.count;
    backlog->clear_classes = 0;
    for (uint32_t lane = 1; lane < engine->before_window.count; lane++)
        if (engine->timelines.lane_writes[lane] == writes)
            engine->before_window.items[lane] = engine->latest.items[lane];
}

void engine_sweep_if_due(Engine *engine) {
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

void engine_remember(Engine *engine, Range range, const Use *use, bool follows_all) {
    engine_sweep_if_due(engine);
    NewUse new_use = {&engine->timelines, &engine->retired, *use, follows_all};
    cells_edit(&engine->cells, range, true, history_add_access, &new_use);
}

static void empty_backlog(Engine *engine, bool writes) {
    engine->backlogs[writes].entries.count = engine->backlogs[writes].first = 0;
    close_window(engine, writes);
}

void engine_flush(Engine *engine, bool writes) {
    const Backlog *backlog = &engine->backlogs[writes];
    if (!backlog->entries.count)
        return;
    for (uint32_t i = backlog->first; i < backlog->entries.count; i++)
        engine_remember(engine, backlog->entries.items[i].range, &backlog->entries.items[i].use,
                        !engine->has_unchecked);
    empty_backlog(engine, writes);
}

// Writes first: one that reached the cells after a later read would be taken to supersede it.
void engine_flush_both(Engine *engine) {
    engine_flush(engine, WRITES);
    engine_flush(engine, READS);
    engine->has_unchecked = false;
}

void engine_shorten_backlog(Engine *engine, bool writes) {
    backlog_drop_repeats(&engine->backlogs[writes]);
    close_window(engine, writes);
    if (engine->backlogs[writes].entries.count > MAX_BACKLOG / 2)
        engine_flush_both(engine);
}

void engine_add_lanes(Engine *engine, Timeline *timeline, StageMask stages, ClassMask classes) {
    if (has_lanes(timeline, stages, classes))
        return;
    timeline_add_lanes(timeline, stages, classes);
    merge_or_fail(engine, &engine->latest, zeros, engine->timelines.lane_count);
    merge_or_fail(engine, &engine->before_window, zeros, engine->latest.count);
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
    return covers_past(engine, engine->retired.items, engine->retired.count, true);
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
            use.pattern = (Pattern){};
        }
        cell_append(cells, cell, &use);
    }
}

void engine_mirror(Engine *engine, Range range, uint64_t distance) {
    engine_flush_both(engine);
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
