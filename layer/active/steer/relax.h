// Which of the application's barriers relax may hold back.
#pragma once

#include "state/command_buffer.h"

// Whether all that the barrier can protect is something that the layer tracks.
bool relax_may_hold(const Log *log, const Command *barrier);
// Whether the work may go ahead of barriers that are held back, if it conflicts with nothing.
bool relax_may_overtake(const Command *command);
// Widens `masks` so that one global barrier does all that this one does too.
void relax_merge(Masks *masks, const Log *log, const Command *barrier);
