// Joins what a shader's plan touches with what is bound, and so records dispatches.
#pragma once

#include "state/command_buffer.h"

// Adds the accesses of one bound shader to `command`, the log's last.
void record_shader(CommandBuffer *buffer, Command *command, const Shader *shader,
                   const PlanInputs *inputs);
// Ends a command that record_shader() was used on.
void record_shaders_end(Log *log, Command *command);

// `arguments` is null unless the dispatch is indirect; `base` and `groups` are then ignored.
void record_dispatch(CommandBuffer *buffer, Call call, const uint32_t base[3],
                     const uint32_t groups[3], const Descriptor *arguments);

// Adds the accesses of a compute shader's touch of one descriptor.
void log_add_touch(Log *log, const Descriptor *descriptor, const PlanSlot *slot,
                   const PlanTouch *touch);

// Gives each COMMAND_LATE the accesses of its descriptors as they are now. Under the device's lock.
void log_resolve_late(Device *device, Log *log);

static inline PlanInputs dispatch_inputs(const DispatchData *data) {
    return (PlanInputs){data->push,
                        {data->groups[0], data->groups[1], data->groups[2]},
                        {data->base[0], data->base[1], data->base[2]},
                        !data->is_indirect};
}

// An atomic's family: those of one width on one reference do not race. [memory-model-references]
uint32_t atomic_family(uint64_t reference, uint32_t bytes);
uint32_t atomic_family_bytes(uint32_t family);

// The classes of the accesses that it will become.
ClassMask late_touch_classes(const LateTouch *late);
// Whether all that an unresolved command lacks is where its pointers lead.
bool unresolved_is_pointer(const Command *command);
