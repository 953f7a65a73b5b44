#include "sync/cells.h"

#include <string.h>

#include "base/alloc.h"
#include "base/macros.h"

static void drop_spilled_uses(Cell *cell) {
    if (cell->uses != cell->inline_uses)
        free(cell->uses);
    cell->uses = cell->inline_uses;
}

static void recycle(Cells *cells, Cell *cell) {
    drop_spilled_uses(cell);
    cell->next_free = cells->free_list;
    cells->free_list = cell;
}

bool cell_grow(Cells *cells, Cell *cell) {
    bool spilled = cell->uses != cell->inline_uses;
    Use *uses = mem_resize(spilled ? cell->uses : nullptr, sizeof(Use) * cell->capacity * 2);
    if (!uses) {
        cells->failed = true;
        return false;
    }
    for (uint32_t i = 0; !spilled && i < cell->count; i++)
        uses[i] = cell->inline_uses[i];
    cell->uses = uses;
    cell->capacity *= 2;
    return true;
}

// Puts a cell with the uses of `model`, if any, before the cursor.
static Cell *insert(Cells *cells, RangeCursor *at, Range range, const Cell *model) {
    Cell *cell = cells->free_list;
    if (cell)
        cells->free_list = cell->next_free;
    else
        cell = NEW(Cell);
    if (cell) {
        cell->range = range;
        cell->uses = cell->inline_uses;
        cell->count = 0;
        cell->capacity = CELL_INLINE_USES;
        for (uint32_t i = 0; model && i < model->count; i++)
            cell_append(cells, cell, &model->uses[i]);
        if (range_cursor_insert(at, &cell->range))
            return cell;
        recycle(cells, cell);
    }
    cells->failed = true;
    return nullptr;
}

// Gives the part of the cursor's cell below `address` a cell of its own, and moves to that.
static Cell *cut(Cells *cells, RangeCursor *at, uint64_t address) {
    Cell *upper = range_cursor_item(at);
    Cell *lower = insert(cells, at, (Range){upper->range.begin, address}, upper);
    if (lower)
        upper->range.begin = address;
    return lower;
}

static void remove_at(Cells *cells, RangeCursor *at) {
    Cell *cell = range_cursor_item(at);
    range_cursor_remove(at);
    recycle(cells, cell);
}

static bool can_join(const Cell *lower, const Cell *upper) {
    return lower && lower->range.end == upper->range.begin && lower->count == upper->count &&
           !memcmp(lower->uses, upper->uses, upper->count * sizeof(Use));
}

// Moves to a cell that starts at or after `rest.begin` and lies wholly inside `rest`.
static Cell *next_inside(Cells *cells, RangeCursor *at, Range rest, bool fill) {
    Cell *cell = range_cursor_item(at);
    if (fill && (!cell || cell->range.begin > rest.begin))
        return insert(cells, at,
                      (Range){rest.begin, cell ? MIN(cell->range.begin, rest.end) : rest.end},
                      nullptr);
    if (!cell || cell->range.begin >= rest.end)
        return nullptr;
    if (cell->range.begin < rest.begin) {
        if (!cut(cells, at, rest.begin))
            return nullptr;
        range_cursor_next(at);
    }
    return cell->range.end > rest.end ? cut(cells, at, rest.end) : cell;
}

static void step_back(RangeCursor *at) {
    if (!at->slot)
        at->slot = at->map->leaves.items[--at->leaf]->count;
    at->slot--;
}

void cells_edit(Cells *cells, Range range, bool fill, CellEditor *edit, void *context) {
    RangeCursor at = range_map_seek(&cells->map, range.begin);
    Cell *previous = nullptr, *cell;
    while (range.begin < range.end && (cell = next_inside(cells, &at, range, fill))) {
        range.begin = cell->range.end;
        edit(cells, cell, context);
        if (!cell->count) {
            remove_at(cells, &at);
            continue;
        }
        if (can_join(previous, cell)) {
            cell->range.begin = previous->range.begin;
            step_back(&at);
            remove_at(cells, &at);
        }
        previous = cell;
        range_cursor_next(&at);
    }
}

static void clear(Cells *, Cell *cell, void *) {
    cell->count = 0;
}

void cells_erase(Cells *cells, Range range) {
    cells_edit(cells, range, false, clear, nullptr);
}

static void release(void *cell) {
    drop_spilled_uses(cell);
    free(cell);
}

void cells_free(Cells *cells) {
    range_map_free(&cells->map, release);
    for (Cell *cell; (cell = cells->free_list); free(cell))
        cells->free_list = cell->next_free;
}
