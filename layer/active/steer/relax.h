// Which of the application's barriers relax may hold back.
#pragma once

#include "state/command_buffer.h"

// The stages and classes that have got something which the layer does not track: a resource from
// another queue family, or the host's writes by an event. A barrier may pass that on to others.
typedef struct {
    StageMask stages; // 0 if there is nothing to pass on.
    ClassMask classes;
} Arrival;

// For the commands from `first` on, which the driver gets.
void relax_note_arrivals(Arrival *arrival, const Log *log, uint32_t first);
// Whether all that the barrier can protect is something that the layer tracks.
bool relax_may_hold(const Log *log, const Command *barrier, const Arrival *arrival);
// Whether the work may go ahead of barriers that are held back, if it conflicts with nothing.
bool relax_may_overtake(const Command *command);
// Widens `masks` so that one global barrier does all that this one does too.
void relax_merge(Masks *masks, const Log *log, const Command *barrier);
