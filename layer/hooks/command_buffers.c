// The life of command pools and buffers. A reset needs no hook: the next begin does its work.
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
    return device->next.BeginCommandBuffer(handle, info);
}

VOID_HOOK CmdExecuteCommands(VkCommandBuffer handle, uint32_t count,
                             const VkCommandBuffer *secondaries) {
    RECORDING(handle);
    for (uint32_t i = 0; buffer && i < count; i++)
        command_buffer_execute(buffer, command_buffer_find(device, secondaries[i]));
    FORWARD(CmdExecuteCommands, handle, count, secondaries);
}

const Hook command_buffer_hooks[] = {HOOK(CreateCommandPool),
                                     HOOK(DestroyCommandPool),
                                     HOOK(AllocateCommandBuffers),
                                     HOOK(FreeCommandBuffers),
                                     HOOK(BeginCommandBuffer),
                                     HOOK(CmdExecuteCommands),
                                     {0}};
