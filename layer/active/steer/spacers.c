#include "active/steer/spacers.h"

static SpacerPool *find_pool(Spacers *spacers, const Queue *queue, bool is_protected) {
    VEC_EACH (pool, *spacers)
        if (pool->family == queue->family && pool->is_protected == is_protected)
            return pool;
    const Device *device = queue->device;
    VkCommandPoolCreateInfo info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                    is_protected ? VK_COMMAND_POOL_CREATE_PROTECTED_BIT : 0,
                                    queue->family};
    SpacerPool pool = {queue->family, is_protected};
    if (!VEC_RESERVE(*spacers, 1) ||
        device->next.CreateCommandPool(device->handle, &info, nullptr, &pool.pool) != VK_SUCCESS)
        return nullptr;
    spacers->items[spacers->count] = pool;
    return &spacers->items[spacers->count++];
}

static VkCommandBuffer record(const Device *device, VkCommandPool pool, BarrierWidth width) {
    VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                        pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                      VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT};
    VkCommandBuffer buffer;
    if (!device->set_loader_data ||
        device->next.AllocateCommandBuffers(device->handle, &info, &buffer) != VK_SUCCESS)
        return nullptr;
    if (device->set_loader_data(device->handle, buffer) == VK_SUCCESS &&
        device->next.BeginCommandBuffer(buffer, &begin) == VK_SUCCESS) {
        insert_barrier(device, buffer, width);
        if (device->next.EndCommandBuffer(buffer) == VK_SUCCESS)
            return buffer;
    }
    device->next.FreeCommandBuffers(device->handle, pool, 1, &buffer);
    return nullptr;
}

VkCommandBuffer spacers_get(Spacers *spacers, const Queue *queue, bool is_protected,
                            BarrierWidth width) {
    SpacerPool *pool = find_pool(spacers, queue, is_protected);
    if (pool && !pool->buffers[width])
        pool->buffers[width] = record(queue->device, pool->pool, width);
    return pool ? pool->buffers[width] : nullptr;
}

void spacers_free(Spacers *spacers, const Device *device) {
    VEC_EACH (pool, *spacers)
        device->next.DestroyCommandPool(device->handle, pool->pool, nullptr);
    VEC_FREE(*spacers);
}
