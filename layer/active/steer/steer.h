// Fix, serialize and relax: the modes that change which barriers the driver gets.
//
// The log and the device's engine keep describing the application's own program. Barriers go in
// while recording, ahead of secondaries, and between the command buffers of a submission.
#pragma once

#include "active/steer/additions.h"
#include "base/settings.h"
#include "state/command_buffer.h"
#include "state/queue.h"

static inline bool steer_is_on() {
    return settings.mode != MODE_REPORT;
}

// In every mode.
void steer_start();
void steer_attach(Device *device);

// The rest only if steer_is_on(). Each comes after the state has seen the call, and before the next
// layer does.
void steer_begin(CommandBuffer *buffer);
// The call added the commands from `first` on. False if it is a barrier that is held back.
bool steer_call(CommandBuffer *buffer, uint32_t first, uint64_t dispatch_number);
// `secondary` is null if it is not tracked.
void steer_secondary(CommandBuffer *buffer, uint32_t first, const CommandBuffer *secondary);
void steer_end(CommandBuffer *buffer);

// Ahead of a call by which the host can wait for earlier work, if that call does not start with a
// command buffer. `handle` is null for all queues. With no lock held.
void steer_show_results(Device *device, VkQueue handle);
// In place of batch_submit(), for the batch `index` of a call. It has `count` command buffers.
void steer_batch(Batch *batch, uint32_t index, uint32_t count, Additions *additions);
