// Barriers and the commands on events.
#include "state/barriers.h"
#include "hooks/hooks.h"

VOID_HOOK CmdPipelineBarrier(VkCommandBuffer handle, VkPipelineStageFlags src,
                             VkPipelineStageFlags dst, VkDependencyFlags flags,
                             uint32_t global_count, const VkMemoryBarrier *globals,
                             uint32_t buffer_count, const VkBufferMemoryBarrier *buffers,
                             uint32_t image_count, const VkImageMemoryBarrier *images) {
    RECORDING(handle);
    LegacyBarrier barrier = {src,         dst,     global_count, buffer_count,
                             image_count, globals, buffers,      images};
    if (buffer)
        record_legacy_barrier(buffer, THIS_CALL(CmdPipelineBarrier), &barrier, nullptr, 0);
    FORWARD(CmdPipelineBarrier, handle, src, dst, flags, global_count, globals, buffer_count,
            buffers, image_count, images);
}

VOID_HOOK CmdPipelineBarrier2(VkCommandBuffer handle, const VkDependencyInfo *info) {
    RECORDING(handle);
    if (buffer)
        record_barrier(buffer, THIS_CALL(CmdPipelineBarrier2), info, nullptr);
    FORWARD(CmdPipelineBarrier2, handle, info);
}

VOID_HOOK CmdWaitEvents(VkCommandBuffer handle, uint32_t count, const VkEvent *events,
                        VkPipelineStageFlags src, VkPipelineStageFlags dst, uint32_t global_count,
                        const VkMemoryBarrier *globals, uint32_t buffer_count,
                        const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                        const VkImageMemoryBarrier *images) {
    RECORDING(handle);
    LegacyBarrier barrier = {src,         dst,     global_count, buffer_count,
                             image_count, globals, buffers,      images};
    if (buffer)
        record_legacy_barrier(buffer, THIS_CALL(CmdWaitEvents), &barrier, events, count);
    FORWARD(CmdWaitEvents, handle, count, events, src, dst, global_count, globals, buffer_count,
            buffers, image_count, images);
}

VOID_HOOK CmdWaitEvents2(VkCommandBuffer handle, uint32_t count, const VkEvent *events,
                         const VkDependencyInfo *infos) {
    RECORDING(handle);
    for (uint32_t i = 0; buffer && i < count; i++)
        record_barrier(buffer, THIS_CALL(CmdWaitEvents2), &infos[i], &events[i]);
    FORWARD(CmdWaitEvents2, handle, count, events, infos);
}

VOID_HOOK CmdSetEvent(VkCommandBuffer handle, VkEvent event, VkPipelineStageFlags stages) {
    RECORDING(handle);
    if (buffer)
        record_set_event(buffer, THIS_CALL(CmdSetEvent), event, stages);
    FORWARD(CmdSetEvent, handle, event, stages);
}

VOID_HOOK CmdSetEvent2(VkCommandBuffer handle, VkEvent event, const VkDependencyInfo *info) {
    RECORDING(handle);
    if (buffer)
        record_set_event(buffer, THIS_CALL(CmdSetEvent2), event, dependency_source_stages(info));
    FORWARD(CmdSetEvent2, handle, event, info);
}

VOID_HOOK CmdResetEvent(VkCommandBuffer handle, VkEvent event, VkPipelineStageFlags stages) {
    RECORDING(handle);
    if (buffer)
        record_reset_event(buffer, THIS_CALL(CmdResetEvent), event);
    FORWARD(CmdResetEvent, handle, event, stages);
}

VOID_HOOK CmdResetEvent2(VkCommandBuffer handle, VkEvent event, VkPipelineStageFlags2 stages) {
    RECORDING(handle);
    if (buffer)
        record_reset_event(buffer, THIS_CALL(CmdResetEvent2), event);
    FORWARD(CmdResetEvent2, handle, event, stages);
}

const Hook barrier_hooks[] = {
    HOOK(CmdPipelineBarrier), HOOK(CmdPipelineBarrier2), HOOK(CmdWaitEvents),
    HOOK(CmdWaitEvents2),     HOOK(CmdSetEvent),         HOOK(CmdSetEvent2),
    HOOK(CmdResetEvent),      HOOK(CmdResetEvent2),      {}};
