// Finds which accesses depend on which, whatever orders them. The engine keeps only what the next
// race needs; a graph needs every reader, so here each cell holds three lists.
#include "audit/study.h"
#include "base/settings_table.h"

// Past this much work for each node that the trace may hold, the rest is left out: N writers of
// parts and N readers of the whole have N * N edges.
enum { CONFLICTS_PER_NODE = 48, VISITS_PER_NODE = 512, MIN_BUDGET_NODES = 2000 };
// With the default size, a run that does not fit anyway gets a report that is quick to write.
enum { QUICK_CONFLICTS_PER_NODE = 3 };

// Two accesses that share one of these flags are never compared.
enum { BLIND = ACCESS_GRAPHICS | ACCESS_MIRROR };

// Takes the place of a cell's only Use.
typedef struct {
    uint32_t writers, readers, barriers;
} Lists;
static_assert(sizeof(Lists) <= sizeof(Use), "a cell holds it");

typedef struct {
    Study *study;
    Cells cells;
    // By step: the last conflict that starts at a read of it, and at a write.
    uint32_t (*latest)[2];
    uint32_t step, item;
    uint64_t visits;
    VEC(uint32_t) survivors;
} Finder;

static Lists lists_of(const Cell *cell) {
    Lists lists = {};
    if (cell->count)
        memcpy(&lists, cell->uses, sizeof lists);
    return lists;
}

static void store(Cells *cells, Cell *cell, Lists lists) {
    if (!cell->count)
        cell_append(cells, cell, &(Use){});
    memcpy(cell->uses, &lists, sizeof lists);
}

static const Access *access_at(const Finder *finder, uint32_t item) {
    return &finder->study->trace->accesses.items[item];
}

static bool same_pattern(const Access *a, const Access *b) {
    if (!a->stride || a->stride != b->stride)
        return a->stride == b->stride;
    Pattern first = access_pattern(a), second = access_pattern(b);
    return !memcmp(&first, &second, sizeof first);
}

static bool are_alike(const Access *a, const Access *b) {
    return a->family == b->family && same_pattern(a, b) && !((a->flags ^ b->flags) & BLIND);
}

// Neighbouring cells that get the same list share it, so that they can be joined.
static uint32_t prepend(Finder *finder, Link link) {
    Study *study = finder->study;
    uint32_t last = study->links.count - 1;
    if (!memcmp(&study->links.items[last], &link, sizeof link))
        return last;
    return STUDY_PUSH(study, study->links, link) ? last + 1 : 0;
}

static uint32_t prepend_access(Finder *finder, uint32_t step, uint32_t item, uint32_t next) {
    const Link *head = &finder->study->links.items[next];
    bool alike = next && are_alike(access_at(finder, head->item), access_at(finder, item));
    return prepend(finder, (Link){step, item, next, alike ? head->next_unlike : next});
}

static bool meet_in(const Access *earlier, const Access *later, Range range) {
    return kinds_conflict(earlier->access_class, earlier->flags, earlier->family,
                          later->access_class, later->flags, later->family) &&
           (!(earlier->stride | later->stride) ||
            patterns_meet(access_pattern(earlier), access_pattern(later), range));
}

static void add_conflict(Finder *finder, Conflict conflict) {
    Study *study = finder->study;
    uint32_t *latest = &finder->latest[conflict.from][class_writes(conflict.from_class)];
    bool has_latest = *latest < study->conflicts.count;
    Conflict *same = has_latest ? &study->conflicts.items[*latest] : nullptr;
    if (has_latest && same->from == conflict.from && same->to == conflict.to &&
        same->from_class == conflict.from_class && same->to_class == conflict.to_class &&
        same->resource == conflict.resource && same->ranged == conflict.ranged) {
        same->range = (Range){MIN(same->range.begin, conflict.range.begin),
                              MAX(same->range.end, conflict.range.end)};
        return;
    }
    *latest = study->conflicts.count;
    (void)STUDY_PUSH(study, study->conflicts, conflict);
}

// A later command that read all of the cell depends on `write`, and this one depends on that.
static bool is_implied(const Finder *finder, const Link *write, Lists lists) {
    const Link *read = &finder->study->links.items[lists.readers];
    if (read->step <= write->step)
        return false;
    const Access *access = access_at(finder, read->item);
    return !access->stride && !access->family && !(access->flags & BLIND);
}

static void scan(Finder *finder, uint32_t list, Lists lists, Range range) {
    const Link *links = finder->study->links.items;
    const Access *later = access_at(finder, finder->item);
    for (; list; finder->visits++) {
        const Link *link = &links[list];
        const Access *earlier = access_at(finder, link->item);
        if (!meet_in(earlier, later, range)) {
            list = link->next_unlike;
            continue;
        }
        list = link->next;
        HazardKind kind = class_writes(earlier->access_class) ? HAZARD_WAW : HAZARD_WAR;
        if (!class_writes(later->access_class))
            kind = HAZARD_RAW;
        // A transition passes the data on, so it is more than a reuse of the memory.
        if (kind == HAZARD_WAW && later->access_class != CLASS_TRANSITION &&
            is_implied(finder, link, lists))
            continue;
        add_conflict(finder, (Conflict){.range = range,
                                        .from = link->step,
                                        .to = finder->step,
                                        .resource = later->resource,
                                        .ranged = kind == HAZARD_WAR ? 0 : lists.barriers,
                                        .from_class = earlier->access_class,
                                        .to_class = later->access_class,
                                        .kind = kind});
    }
}

static void find_conflicts(Finder *finder) {
    const Access *access = access_at(finder, finder->item);
    const Cell *cell;
    for (RangeCursor at = range_map_seek(&finder->cells.map, access->range.begin);
         (cell = range_cursor_item(&at)) && cell->range.begin < access->range.end;
         range_cursor_next(&at), finder->visits++) {
        Lists lists = lists_of(cell);
        Range range = {MAX(cell->range.begin, access->range.begin),
                       MIN(cell->range.end, access->range.end)};
        scan(finder, lists.writers, lists, range);
        if (class_writes(access->access_class))
            scan(finder, lists.readers, lists, range);
    }
}

// Whether all that would depend on `old` depends on `write` too, which in turn depends on `old`.
static bool supersedes(const Access *write, const Access *old, Range range) {
    // A write that may not happen leaves the last certain one as the source of what is read.
    if (class_writes(old->access_class) && old->flags & ~write->flags & ACCESS_EXACT)
        return false;
    return (!write->stride || same_pattern(write, old)) && !write->family &&
           !(write->flags & BLIND) && meet_in(old, write, range);
}

static uint32_t survivors_of(Finder *finder, uint32_t list, Range range) {
    const Access *write = access_at(finder, finder->item);
    if (!list || write->family || write->flags & BLIND)
        return list;
    bool has_changed = false;
    finder->survivors.count = 0;
    for (uint32_t at = list; at; at = finder->study->links.items[at].next, finder->visits++) {
        const Link *link = &finder->study->links.items[at];
        if (link->step != finder->step && supersedes(write, access_at(finder, link->item), range))
            has_changed = true;
        else
            (void)STUDY_PUSH(finder->study, finder->survivors, at);
    }
    uint32_t kept = 0;
    for (uint32_t i = finder->survivors.count; has_changed && i--;) {
        Link link = finder->study->links.items[finder->survivors.items[i]];
        kept = prepend_access(finder, link.step, link.item, kept);
    }
    return has_changed ? kept : list;
}

static void add_access(Cells *cells, Cell *cell, void *context) {
    Finder *finder = context;
    Lists lists = lists_of(cell);
    if (class_writes(access_at(finder, finder->item)->access_class)) {
        lists.readers = survivors_of(finder, lists.readers, cell->range);
        lists.writers = survivors_of(finder, lists.writers, cell->range);
        lists.barriers = lists.writers ? lists.barriers : 0;
        lists.writers = prepend_access(finder, finder->step, finder->item, lists.writers);
    } else {
        lists.readers = prepend_access(finder, finder->step, finder->item, lists.readers);
    }
    store(cells, cell, lists);
}

static void add_barrier(Cells *cells, Cell *cell, void *context) {
    Finder *finder = context;
    Lists lists = lists_of(cell);
    if (lists.writers)
        lists.barriers = prepend(finder, (Link){finder->step, finder->item, lists.barriers});
    store(cells, cell, lists);
    finder->visits++;
}

// A command's reads are behind its own write, so they need no entry of their own.
static bool is_overwritten(const Finder *finder, const Step *step, const Access *read) {
    enum { MAX_COMPARED = 16 };
    if (step->accesses.count > MAX_COMPARED || class_writes(read->access_class))
        return false;
    EACH_IN(i, step->accesses) {
        const Access *write = access_at(finder, i);
        if (class_writes(write->access_class) && write->range.begin <= read->range.begin &&
            write->range.end >= read->range.end &&
            class_info[write->access_class].stage == class_info[read->access_class].stage &&
            supersedes(write, read, read->range))
            return true;
    }
    return false;
}

static void add_step(Finder *finder, const Step *step) {
    Study *study = finder->study;
    uint32_t first = study->conflicts.count;
    if (step->kind == STEP_HOLE)
        cells_erase(&finder->cells, (Range){0, UINT64_MAX});
    EACH_IN(i, step->accesses) {
        finder->item = i;
        find_conflicts(finder);
    }
    study->facts[finder->step].conflicts = (Span){first, study->conflicts.count - first};
    EACH_IN(i, step->accesses) {
        finder->item = i;
        if (!is_overwritten(finder, step, access_at(finder, i)))
            cells_edit(&finder->cells, access_at(finder, i)->range, true, add_access, finder);
    }
    EACH_IN(i, step->dependencies) {
        finder->item = i;
        const Dependency *entry = &study->trace->dependencies.items[i];
        if (entry->flags & DEPENDENCY_RANGED)
            cells_edit(&finder->cells, entry->range, false, add_barrier, finder);
    }
}

void study_find_conflicts(Study *study) {
    uint64_t nodes = MAX(study->trace->node_count, MIN_BUDGET_NODES);
    bool is_quick =
        trace_is_full(study->trace) && settings.graph_nodes == default_settings.graph_nodes;
    uint64_t max_conflicts = nodes * (is_quick ? QUICK_CONFLICTS_PER_NODE : CONFLICTS_PER_NODE);
    uint64_t max_visits = MAX(nodes, trace_size_in_nodes()) * VISITS_PER_NODE;
    Finder finder = {study, .latest = mem_new(study->step_count + 1, sizeof *finder.latest)};
    study->failed |= !finder.latest || !VEC_PUSH(study->links, (Link){0, NO_INDEX});
    for (; finder.step < study->step_count && !study->failed; finder.step++) {
        if (study->conflicts.count > max_conflicts ||
            finder.visits + study->links.count > max_visits)
            break;
        add_step(&finder, step_at(study, finder.step));
        study->failed |= finder.cells.failed;
    }
    study->step_count = finder.step;
    cells_free(&finder.cells);
    VEC_FREE(finder.survivors);
    free(finder.latest);
}
