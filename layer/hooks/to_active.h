// Where the hooks hand a recorded command to the parts that may change the command stream.
#pragma once

#include "state/command_buffer.h"

// False under the default settings. Fixed before the first device is created.
extern bool active_sees_commands;

void active_start();

// For a Vulkan call that has just added to the log. False if it must not go to the next layer.
bool active_before_call(CommandBuffer *buffer);
