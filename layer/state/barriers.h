// Records barriers and events of both versions in one form.
#pragma once

#include "state/command_buffer.h"

// The arguments that vkCmdPipelineBarrier and vkCmdWaitEvents share.
typedef struct {
    VkPipelineStageFlags src_stages, dst_stages;
    uint32_t global_count, buffer_count, image_count;
    const VkMemoryBarrier *globals;
    const VkBufferMemoryBarrier *buffers;
    const VkImageMemoryBarrier *images;
} LegacyBarrier;

// With events, these record a wait for them.
void record_barrier(CommandBuffer *buffer, Call call, const VkDependencyInfo *info,
                    const VkEvent *event);
void record_legacy_barrier(CommandBuffer *buffer, Call call, const LegacyBarrier *barrier,
                           const VkEvent *events, uint32_t event_count);
void record_set_event(CommandBuffer *buffer, Call call, VkEvent event,
                      VkPipelineStageFlags2 stages);
void record_reset_event(CommandBuffer *buffer, Call call, VkEvent event);

VkPipelineStageFlags2 dependency_source_stages(const VkDependencyInfo *info);

// These add to the log's last command, which log_end_barrier() ends.
void log_add_global(Log *log, Masks masks);
void log_add_ranged(Log *log, Masks masks, const Descriptor *target, uint8_t flags);

static inline void log_end_barrier(Log *log, Command *command) {
    command->count = log->dependencies.count - command->first;
}
