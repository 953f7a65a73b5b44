#include "sync/history.h"

#include <string.h>

static bool is_note_for(const Use *note, const Use *write) {
    return note->is_note && note->write_position == write->position &&
           note->access_class == write->access_class;
}

// A note counts as work in its barrier's destination stages, so later barriers chain from it.
static bool note_covered(const Use *note, const Timelines *all, const uint64_t *clock,
                         uint32_t count) {
    const Timeline *timeline = all->each.items[note->timeline];
    EACH_BIT (stage, note->scope->dst_roots) {
        unsigned lane = timeline->stage_lanes[stage];
        if (lane < count && note->position < clock[lane])
            return true;
    }
    return false;
}

static unsigned lane_of(const Use *use, const Timelines *all) {
    return all->each.items[use->timeline]->class_lanes[use->access_class];
}

bool use_covered(const Cell *cell, const Use *use, const Timelines *all, const uint64_t *clock,
                 uint32_t count) {
    unsigned lane = lane_of(use, all);
    if (lane < count && use->position < clock[lane])
        return true;
    if (!cell || !class_writes(use->access_class))
        return false;
    for (const Use *note = use + 1; note < cell->uses + cell->count; note++)
        if (is_note_for(note, use) && note_covered(note, all, clock, count))
            return true;
    return false;
}

static Order note_order(const Use *note, const Timeline *timeline, unsigned access_class) {
    const Timeline *own = timeline->all->each.items[note->timeline];
    Stage stage = class_info[access_class].stage;
    if (own == timeline && note->scope->dst_classes >> access_class & 1)
        return ORDER_FULL;
    bool available = own == timeline && note->scope->dst_stages >> stage & 1;
    EACH_BIT (root, note->scope->dst_roots) {
        unsigned lane = own->stage_lanes[root];
        if (note->position < timeline_class_reach(timeline, access_class, lane))
            return ORDER_FULL;
        available |= note->position < timeline_stage_reach(timeline, stage, lane);
    }
    return available ? ORDER_AVAILABLE : ORDER_NONE;
}

Order use_order(const Cell *cell, const Use *use, const Timeline *timeline, unsigned access_class) {
    unsigned lane = lane_of(use, timeline->all);
    bool writes = class_writes(use->access_class);
    if (writes && use->position < timeline_class_reach(timeline, access_class, lane))
        return ORDER_FULL;
    bool reached =
        use->position < timeline_stage_reach(timeline, class_info[access_class].stage, lane);
    if (!writes)
        return reached ? ORDER_FULL : ORDER_NONE;
    Order order = reached ? ORDER_AVAILABLE : ORDER_NONE;
    for (const Use *note = use + 1; note < cell->uses + cell->count && order != ORDER_FULL;
         note++) {
        if (is_note_for(note, use)) {
            Order by_note = note_order(note, timeline, access_class);
            order = MAX(order, by_note);
        }
    }
    return order;
}

static uint64_t with_notes(const Cell *cell, uint32_t index) {
    uint64_t mask = BIT(index);
    for (uint32_t i = index + 1; i < cell->count; i++)
        mask |= is_note_for(&cell->uses[i], &cell->uses[index]) ? BIT(i) : 0;
    return mask;
}

static void remove_uses(Cell *cell, uint64_t mask) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < cell->count; i++)
        if (!(mask >> i & 1))
            cell->uses[kept++] = cell->uses[i];
    cell->count = kept;
}

static bool same_source(const Use *a, const Use *b) {
    return a->timeline == b->timeline && a->access_class == b->access_class;
}

static bool spans(const Use *wider, const Use *use) {
    return !wider->pattern.stride || !memcmp(&wider->pattern, &use->pattern, sizeof(Pattern));
}

// Whether every race with `old` would also be one with `use`, and be known as well.
static bool supersedes(const NewUse *new_use, const Cell *cell, const Use *old) {
    const Use *use = &new_use->use;
    const unsigned blind = ACCESS_GRAPHICS | ACCESS_MIRROR;
    if (!spans(use, old) || (old->position == use->position && !same_source(use, old)))
        return false;
    if (!(use->flags & ACCESS_EXACT) && old->flags & ACCESS_EXACT)
        return false;
    // What is never compared with `use` may still race with `old`.
    if (use->flags & ~old->flags & blind || (use->family && use->family != old->family))
        return false;
    if (same_source(use, old))
        return true;
    if (!class_writes(use->access_class) || use->family) // Nothing has ordered the two.
        return false;
    return use->flags & ACCESS_EXACT || new_use->follows_all ||
           use_order(cell, old, new_use->all->each.items[use->timeline], use->access_class) !=
               ORDER_NONE;
}

// Lets the oldest access that has a successor from the same queue and class be stood for by that
// one, which then "may touch anything" here. Failing that, the oldest is forgotten.
static void make_room(Cell *cell) {
    for (uint32_t old = 0; old < cell->count; old++) {
        for (uint32_t i = old + 1; !cell->uses[old].is_note && i < cell->count; i++) {
            Use *use = &cell->uses[i];
            if (!use->is_note && same_source(use, &cell->uses[old])) {
                use->pattern = (Pattern){};
                use->family = use->family == cell->uses[old].family ? use->family : 0;
                use->flags &= cell->uses[old].flags & ~ACCESS_EXACT;
                remove_uses(cell, with_notes(cell, old));
                return;
            }
        }
    }
    remove_uses(cell, with_notes(cell, 0));
}

static void drop_needless(Cell *cell, const NewUse *new_use, bool adding) {
    uint64_t dropped = 0;
    for (uint32_t i = 0; i < cell->count; i++) {
        const Use *old = &cell->uses[i];
        if (!old->is_note && ((adding && supersedes(new_use, cell, old)) ||
                              use_covered(cell, old, new_use->all, new_use->retired->items,
                                          new_use->retired->count)))
            dropped |= with_notes(cell, i);
    }
    if (dropped)
        remove_uses(cell, dropped);
}

// A read may wait in its backlog until after the transition that ends its history.
static bool precedes_transition(const Cell *cell, const Use *use) {
    return cell->count && cell->uses->access_class == CLASS_TRANSITION &&
           cell->uses->position > use->position;
}

void history_add_access(Cells *cells, Cell *cell, void *new_use) {
    if (precedes_transition(cell, &((NewUse *)new_use)->use))
        return;
    drop_needless(cell, new_use, true);
    if (cell->count == CELL_MAX_USES)
        make_room(cell);
    cell_append(cells, cell, &((NewUse *)new_use)->use);
}

void history_drop_retired(Cells *, Cell *cell, void *new_use) {
    drop_needless(cell, new_use, false);
}

// An earlier note with the same scopes says all that a later one would.
static bool has_note(const Cell *cell, const Use *write, const Use *wanted) {
    for (const Use *note = write + 1; note < cell->uses + cell->count; note++)
        if (is_note_for(note, write) && note->timeline == wanted->timeline &&
            !(wanted->scope->dst_stages & ~note->scope->dst_stages) &&
            !(wanted->scope->dst_classes & ~note->scope->dst_classes))
            return true;
    return false;
}

static bool needs_note(const Cell *cell, const Use *write, const NewNote *new_note) {
    return !write->is_note && class_writes(write->access_class) &&
           !has_note(cell, write, &new_note->note) &&
           use_covered(cell, write, new_note->all, new_note->source, new_note->all->lane_count);
}

// Completed in place: a copy of a whole that was just changed would stall on its loads.
static void append_note(Cells *cells, Cell *cell, const Use *note, uint32_t write) {
    uint32_t at = cell->count;
    cell_append(cells, cell, note);
    if (at == cell->count)
        return;
    cell->uses[at].write_position = cell->uses[write].position;
    cell->uses[at].access_class = cell->uses[write].access_class;
}

void history_add_notes(Cells *cells, Cell *cell, void *context) {
    NewNote *new_note = context;
    for (uint32_t i = 0; i < cell->count && !cells->failed; i++) {
        if (!needs_note(cell, &cell->uses[i], new_note))
            continue;
        if (cell->count == CELL_MAX_USES) {
            make_room(cell);
            i = UINT32_MAX; // The uses have moved: start again.
            continue;
        }
        append_note(cells, cell, &new_note->note, i);
    }
}

void history_restart_at_transition(Cells *cells, Cell *cell, void *context) {
    NewNote *new_note = context;
    cell->count = 0;
    cell_append(cells, cell, &new_note->transition);
    append_note(cells, cell, &new_note->note, 0);
}
