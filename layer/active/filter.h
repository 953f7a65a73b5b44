// The user's filters, which limit fix, serialize, relax and observed tracking to some commands.
#pragma once

#include "state/command_buffer.h"

bool filter_is_set();

// Judges the commands that one Vulkan call has just added to the log, from `first` on, and marks
// those that the filters leave out. Returns their number for VKDEPS_FILTER_DISPATCHES: a command
// that is no dispatch has that of the next one.
uint64_t filter_mark(CommandBuffer *buffer, uint32_t first);

// Valid by the time that the command goes to the next layer.
static inline bool filter_selects(const Command *command) {
    return !(command->flags & COMMAND_FILTERED_OUT);
}

// By name, or by hash as the report gives it. `shader` may be null. Takes the device's lock.
bool filter_selects_shader(Device *device, const Shader *shader);
