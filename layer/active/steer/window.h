// The work since the last barrier that the driver got. Where a global barrier orders all that came
// before, which is usual, this alone tells what new work conflicts with, far faster than an engine.
#pragma once

#include "active/steer/edit.h"
#include "state/log.h"

enum { WINDOW_ENTRIES = 48 };

// What one or more commands are not ordered after.
typedef struct {
    bool races;        // A barrier is missing.
    bool is_unordered; // That, or a write is not named in a barrier's destination.
    Reason reason;
    uint32_t command;
    ClassMask classes; // Of both sides.
    bool
        has_overtaken; // The command is a secondary's, and went ahead of a barrier held back there.
} Conflict;

// A command outside render passes that is no barrier.
typedef struct {
    const Log *log;
    uint32_t index;
    ClassMask known, guessed; // The classes of its accesses.
    Reason guess_reason;
} Work;

typedef struct {
    Range range;
    uint32_t access; // In the log.
} WindowEntry;

typedef struct {
    Range hull;
    uint32_t count;
    WindowEntry entries[WINDOW_ENTRIES]; // Of more, only the hull is kept.
} WindowSide;

typedef struct {
    ClassMask classes, guessed; // Of the work in it; the former includes the latter.
    Reason guess_reason;
    ClassMask earlier;      // Of the work before it.
    ClassMask visible_to;   // The classes that follow all of that work,
    StageMask available_to; // and the stages that do, with its writes available.
    WindowSide reads, writes;
} Window;

void window_restart(Window *window);

// False if it cannot tell. With `is_overtaking`, atomics conflict with each other, and so does a
// write that no barrier names.
bool window_probe(const Window *window, const Work *work, bool is_overtaking, Conflict *conflict);
void window_add_work(Window *window, const Work *work);
// `scope` is null for a barrier that is not global, and for a wait for events.
void window_add_barrier(Window *window, const Scope *scope);
// For commands that it is not told of one by one.
void window_add_unknown(Window *window);
