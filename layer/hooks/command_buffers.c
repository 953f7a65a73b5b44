// The life of command pools and buffers. A reset needs no hook: the next begin does its work.
#include "active/steer/steer.h"
#include "hooks/hooks.h"

CREATE_HOOK(CreateCommandPool, VkCommandPoolCreateInfo, VkCommandPool,
            command_pool_create(device, *object, info))
DESTROY_HOOK(DestroyCommandPool, VkCommandPool, command_pools)

RESULT_HOOK AllocateCommandBuffers(VkDevice handle, const VkCommandBufferAllocateInfo *info,
                                   VkCommandBuffer *buffers) {
    Device *device = device_of(handle);
    VkResult result = device->next.AllocateCommandBuffers(handle, info, buffers);
    if (result == VK_SUCCESS)
        command_buffers_allocate(device, info, buffers);
    return result;
}

VOID_HOOK FreeCommandBuffers(VkDevice handle, VkCommandPool pool, uint32_t count,
                             const VkCommandBuffer *buffers) {
    Device *device = device_of(handle);
    for (uint32_t i = 0; i < count; i++)
        DESTROY(device->command_buffers, buffers[i]);
    device->next.FreeCommandBuffers(handle, pool, count, buffers);
}

RESULT_HOOK BeginCommandBuffer(VkCommandBuffer handle, const VkCommandBufferBeginInfo *info) {
    RECORDING(handle);
    if (buffer)
        command_buffer_begin(buffer, info);
    if (buffer && steer_is_on())
        steer_begin(buffer);
    return device->next.BeginCommandBuffer(handle, info);
}

RESULT_HOOK EndCommandBuffer(VkCommandBuffer handle) {
    RECORDING(handle);
    if (buffer && steer_is_on())
        steer_end(buffer);
    return device->next.EndCommandBuffer(handle);
}

VOID_HOOK CmdExecuteCommands(VkCommandBuffer handle, uint32_t count,
                             const VkCommandBuffer *secondaries) {
    RECORDING(handle);
    // They go one by one if a barrier may be needed between two.
    bool steers = buffer && steer_is_on();
    for (uint32_t i = 0; buffer && i < count; i++) {
        const CommandBuffer *secondary = command_buffer_find(device, secondaries[i]);
        uint32_t first = buffer->log->commands.count;
        command_buffer_execute(buffer, secondary);
        if (steers) {
            steer_secondary(buffer, first, secondary);
            device->next.CmdExecuteCommands(handle, 1, &secondaries[i]);
        }
    }
    if (!steers)
        device->next.CmdExecuteCommands(handle, count, secondaries);
}

const Hook command_buffer_hooks[] = {HOOK(CreateCommandPool),      HOOK(DestroyCommandPool),
                                     HOOK(AllocateCommandBuffers), HOOK(FreeCommandBuffers),
                                     HOOK(BeginCommandBuffer),     HOOK(EndCommandBuffer),
                                     HOOK(CmdExecuteCommands),     {}};
