// A private engine for one command buffer, which sees the barriers that the driver gets. It
// is told of commands only once a question comes that the window cannot answer.
#pragma once

#include "active/steer/guess.h"
#include "active/steer/window.h"

typedef struct {
    const Event *event;
    EventState state;
} ModelEvent;

// Start from zero, then call model_restart(). It must not move.
typedef struct {
    Engine engine;
    Timeline *timeline;
    VEC(ModelEvent) events;
    Accesses scratch;
    uint64_t forgotten;
    uint32_t played_commands, played_edits;
    // Of the commands that are being played.
    Conflict conflict;
    uint64_t watched_through; // Only conflicts with work up to this position count.
    uint32_t command;
    Reason guess_reason;
    bool is_overtaking;
} Model;

void model_restart(Model *model);
void model_free(Model *model);

// Whether it has lost history since this was last called, so that no conflict can be ruled out.
bool model_lost_history(Model *model);
// Whether a guess is slow to check by now.
bool model_is_crowded(const Model *model);

// Plays what it has not seen of the edits, and of the commands before `end`.
void model_catch_up(Model *model, const Log *log, uint32_t end, const Edits *edits);
// What the work `index` of the log would conflict with.
Conflict model_probe(Model *model, const Log *log, uint32_t index, bool ordered_atomics);
// Plays the commands from `first` to the end of the log, with `edits`. Returns the conflicts
// between those that the filters select and all before `first`. With `guesses_draws`, a render
// pass that begins may touch anything.
Conflict model_play(Model *model, const Log *log, uint32_t first, EditCursor edits,
                    bool guesses_draws);
// Takes back the last model_play(), and adds a full barrier in its place.
void model_undo_and_order_all(Model *model);
// Adds work that may have touched anything, in any stage.
void model_add_unknown(Model *model, Reason reason);
