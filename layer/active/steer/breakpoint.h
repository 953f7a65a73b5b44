// Stops in a debugger inside the call that records a racing command, while the application's stack
// still shows why. Only races within one command buffer are known that early.
#pragma once

#include "state/command_buffer.h"

// The call has just added the log's last command.
void breakpoint_check(CommandBuffer *buffer);
void breakpoint_attach(Device *device);
