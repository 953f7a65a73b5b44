// The history of memory: disjoint cells, each with the uses that a later access could race with.
#pragma once

#include "base/macros.h"
#include "sync/access.h"

enum { CELL_INLINE_USES = 4, CELL_MAX_USES = 48 };

// A past access, or a *note*: a buffer or image barrier that covered a past write. Has no padding,
// so that memcmp can compare two.
typedef struct {
    uint64_t position;
    union {
        uint64_t origin;         // Access: the caller's name for the command.
        uint64_t write_position; // Note: the write that it covers.
    };
    union {
        struct {
            Pattern pattern;
            uint32_t family;
        };
        struct {
            const Scope *scope; // Note
            uint64_t unused;
        };
    };
    uint16_t access_class; // Note: that of the write.
    uint16_t flags, timeline, is_note;
} Use;

typedef struct Cell {
    Range range;
    Use *uses; // Oldest first.
    uint32_t count, capacity;
    union {
        Use inline_uses[CELL_INLINE_USES];
        struct Cell *next_free;
    };
} Cell;

typedef struct {
    RangeMap map;
    Cell *free_list;
    bool failed; // Memory ran out.
} Cells;

// Changes the uses of one cell. A cell left with none is removed.
typedef void CellEditor(Cells *cells, Cell *cell, void *context);

// Cuts cells at both ends of `range`, calls `edit` on each inside it, and joins neighbours that
// have become equal. With `fill`, gaps get empty cells first.
void cells_edit(Cells *cells, Range range, bool fill, CellEditor *edit, void *context);
void cells_erase(Cells *cells, Range range);
void cells_free(Cells *cells);

bool cell_grow(Cells *cells, Cell *cell);

// The cell must have fewer than CELL_MAX_USES.
static inline void cell_append(Cells *cells, Cell *cell, const Use *use) {
    if (LIKELY(cell->count < cell->capacity) || cell_grow(cells, cell))
        cell->uses[cell->count++] = *use;
}
