// Conflicts between a command buffer and earlier work that the device's engine will not report.
#pragma once

#include "active/steer/boundary.h"

typedef struct {
    bool found;
    bool has_overtaken; // The command has overtaken a barrier that relax holds back.
    uint32_t command;
} Lookback;

// Call when the engine has replayed all that precedes the command buffer, and none of it.
Lookback lookback(const Queue *queue, QueueHistory *history, const Boundary *boundary,
                  Accesses *scratch);
// Call when the engine has just replayed the command.
void lookback_note_unresolved(const Queue *queue, QueueHistory *history, const Command *command,
                              uint64_t position);
