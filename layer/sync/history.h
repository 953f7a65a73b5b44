// The rules that relate one cell's uses to clocks: what is ordered, and what can be forgotten.
#pragma once

#include "sync/cells.h"
#include "sync/timeline.h"

typedef enum {
    ORDER_NONE,
    ORDER_AVAILABLE, // A write that is available in time, but not visible to the class.
    ORDER_FULL,
} Order;

// How a past access of `cell` stands to future accesses of a class on `timeline`.
Order use_order(const Cell *cell, const Use *use, const Timeline *timeline, unsigned access_class);

// Whether `clock` covers a past read, or has a past write available. `cell` may be null.
bool use_covered(const Cell *cell, const Use *use, const Timelines *all, const uint64_t *clock,
                 uint32_t count);

typedef struct {
    const Timelines *all;
    const Clock *retired; // Ordered before all future work.
    Use use;
    bool follows_all; // Nothing in the cells races with it.
} NewUse;

// CellEditors.
void history_add_access(Cells *cells, Cell *cell, void *new_use);
void history_drop_retired(Cells *cells, Cell *cell, void *new_use);

// A buffer or image barrier.
typedef struct {
    const Timelines *all;
    const uint64_t *source;
    Use note;
    Use transition; // The barrier's own write, if it has one.
} NewNote;

void history_add_notes(Cells *cells, Cell *cell, void *context);
void history_restart_at_transition(Cells *cells, Cell *cell, void *context);
