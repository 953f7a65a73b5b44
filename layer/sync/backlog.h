// Accesses that have been checked but not yet put into the cells, oldest first.
#pragma once

#include "sync/history.h"

typedef struct {
    Range range;
    Use use;
} Backlogged;

typedef struct {
    VEC(Backlogged) entries;
    uint32_t first;          // Those before it are retired.
    uint32_t window;         // Those from here on came after the last dependency.
    ClassMask clear_classes; // Known to follow all of this kind before the window.
} Backlog;

// Drops the oldest entries while `retired` covers them.
void backlog_retire(Backlog *backlog, const Timelines *all, const Clock *retired);
// True only if each entry of the window lies inside the range of one of the dependencies.
bool backlog_window_within(const Backlog *backlog, const Dependency *dependencies, uint32_t count);
// Drops entries that a later one repeats, as when a command buffer is submitted again and again.
void backlog_drop_repeats(Backlog *backlog);
