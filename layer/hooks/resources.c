// Memory, buffers, images and their views.
#include "active/observe/observe.h"
#include "hooks/hooks.h"
#include "report/report.h"
#include "state/chain.h"
#include "state/pointers.h"
#include "state/transfers.h"

CREATE_HOOK(AllocateMemory, VkMemoryAllocateInfo, VkDeviceMemory,
            memory_create(device, *object, info))
CREATE_HOOK(CreateBuffer, VkBufferCreateInfo, VkBuffer, buffer_create(device, *object, info))
CREATE_HOOK(CreateImage, VkImageCreateInfo, VkImage, image_create(device, *object, info))
CREATE_HOOK(CreateBufferView, VkBufferViewCreateInfo, VkBufferView,
            buffer_view_create(device, *object, info))
CREATE_HOOK(CreateImageView, VkImageViewCreateInfo, VkImageView,
            image_view_create(device, *object, info))
CREATE_HOOK(CreateQueryPool, VkQueryPoolCreateInfo, VkQueryPool,
            query_pool_create(device, *object, info))
CREATE_HOOK(CreateSwapchainKHR, VkSwapchainCreateInfoKHR, VkSwapchainKHR,
            swapchain_create(device, *object, info))
DESTROY_HOOK(FreeMemory, VkDeviceMemory, memories)
DESTROY_HOOK(DestroyBuffer, VkBuffer, buffers)
DESTROY_HOOK(DestroyImage, VkImage, images)
DESTROY_HOOK(DestroyBufferView, VkBufferView, buffer_views)
DESTROY_HOOK(DestroyImageView, VkImageView, image_views)
DESTROY_HOOK(DestroyQueryPool, VkQueryPool, query_pools)
DESTROY_HOOK(DestroySwapchainKHR, VkSwapchainKHR, swapchains)

RESULT_HOOK GetSwapchainImagesKHR(VkDevice handle, VkSwapchainKHR swapchain, uint32_t *count,
                                  VkImage *images) {
    Device *device = device_of(handle);
    VkResult result = device->next.GetSwapchainImagesKHR(handle, swapchain, count, images);
    if (result >= VK_SUCCESS && images)
        swapchain_add_images(device, swapchain, images, *count);
    return result;
}

static void note_mapping(Device *device, Call call, VkDeviceMemory memory, uint64_t offset,
                         uint64_t size, void *pointer) {
    memory_set_mapping(device, memory, offset, size, pointer);
    if (device->observer) {
        observe_mapped(device, call, memory);
        report_deliver(device);
    }
}

static void note_unmapping(Device *device, VkDeviceMemory memory) {
    if (device->observer)
        observe_unmapping(device, memory);
    memory_set_mapping(device, memory, 0, 0, nullptr);
}

// Only observed tracking needs the call site, and finding a new one takes microseconds.
#define MAP_CALL(name) (device->observer ? THIS_CALL(name) : (Call){})

RESULT_HOOK MapMemory(VkDevice handle, VkDeviceMemory memory, VkDeviceSize offset,
                      VkDeviceSize size, VkMemoryMapFlags flags, void **pointer) {
    Device *device = device_of(handle);
    VkResult result = device->next.MapMemory(handle, memory, offset, size, flags, pointer);
    if (result == VK_SUCCESS)
        note_mapping(device, MAP_CALL(MapMemory), memory, offset, size, *pointer);
    return result;
}

RESULT_HOOK MapMemory2(VkDevice handle, const VkMemoryMapInfo *info, void **pointer) {
    Device *device = device_of(handle);
    VkResult result = device->next.MapMemory2(handle, info, pointer);
    if (result == VK_SUCCESS)
        note_mapping(device, MAP_CALL(MapMemory2), info->memory, info->offset, info->size,
                     *pointer);
    return result;
}

VOID_HOOK UnmapMemory(VkDevice handle, VkDeviceMemory memory) {
    Device *device = device_of(handle);
    note_unmapping(device, memory);
    device->next.UnmapMemory(handle, memory);
}

RESULT_HOOK UnmapMemory2(VkDevice handle, const VkMemoryUnmapInfo *info) {
    Device *device = device_of(handle);
    note_unmapping(device, info->memory);
    return device->next.UnmapMemory2(handle, info);
}

RESULT_HOOK BindBufferMemory(VkDevice handle, VkBuffer buffer, VkDeviceMemory memory,
                             VkDeviceSize offset) {
    Device *device = device_of(handle);
    VkResult result = device->next.BindBufferMemory(handle, buffer, memory, offset);
    if (result == VK_SUCCESS)
        resource_bind(FIND(device->buffers, buffer), memory, offset);
    return result;
}

RESULT_HOOK BindImageMemory(VkDevice handle, VkImage image, VkDeviceMemory memory,
                            VkDeviceSize offset) {
    Device *device = device_of(handle);
    VkResult result = device->next.BindImageMemory(handle, image, memory, offset);
    if (result == VK_SUCCESS)
        resource_bind(FIND(device->images, image), memory, offset);
    return result;
}

RESULT_HOOK BindBufferMemory2(VkDevice handle, uint32_t count,
                              const VkBindBufferMemoryInfo *infos) {
    Device *device = device_of(handle);
    VkResult result = device->next.BindBufferMemory2(handle, count, infos);
    for (uint32_t i = 0; result == VK_SUCCESS && i < count; i++)
        resource_bind(FIND(device->buffers, infos[i].buffer), infos[i].memory,
                      infos[i].memoryOffset);
    return result;
}

RESULT_HOOK BindImageMemory2(VkDevice handle, uint32_t count, const VkBindImageMemoryInfo *infos) {
    Device *device = device_of(handle);
    VkResult result = device->next.BindImageMemory2(handle, count, infos);
    for (uint32_t i = 0; result == VK_SUCCESS && i < count; i++)
        if (!CHAINED(&infos[i], BIND_IMAGE_PLANE_MEMORY_INFO))
            resource_bind(FIND(device->images, infos[i].image), infos[i].memory,
                          infos[i].memoryOffset);
    return result;
}

static void set_image_size(Device *device, VkImage handle, uint64_t bytes) {
    Resource *image = FIND(device->images, handle);
    lock_acquire(&device->memory_lock);
    if (image)
        image->size_bytes = bytes;
    lock_release(&device->memory_lock);
}

VOID_HOOK GetImageMemoryRequirements(VkDevice handle, VkImage image, VkMemoryRequirements *needs) {
    Device *device = device_of(handle);
    device->next.GetImageMemoryRequirements(handle, image, needs);
    set_image_size(device, image, needs->size);
}

VOID_HOOK GetImageMemoryRequirements2(VkDevice handle, const VkImageMemoryRequirementsInfo2 *info,
                                      VkMemoryRequirements2 *needs) {
    Device *device = device_of(handle);
    device->next.GetImageMemoryRequirements2(handle, info, needs);
    set_image_size(device, info->image, needs->memoryRequirements.size);
}

static VKAPI_ATTR VkDeviceAddress VKAPI_CALL
GetBufferDeviceAddress(VkDevice handle, const VkBufferDeviceAddressInfo *info) {
    Device *device = device_of(handle);
    VkDeviceAddress address = device->next.GetBufferDeviceAddress(handle, info);
    Resource *buffer = FIND(device->buffers, info->buffer);
    lock_acquire(&device->memory_lock);
    if (buffer)
        pointers_add(buffer, address);
    lock_release(&device->memory_lock);
    return address;
}

const Hook resource_hooks[] = {HOOK(AllocateMemory),
                               HOOK(CreateBuffer),
                               HOOK(CreateImage),
                               HOOK(CreateBufferView),
                               HOOK(CreateImageView),
                               HOOK(CreateQueryPool),
                               HOOK(CreateSwapchainKHR),
                               HOOK(FreeMemory),
                               HOOK(DestroyBuffer),
                               HOOK(DestroyImage),
                               HOOK(DestroyBufferView),
                               HOOK(DestroyImageView),
                               HOOK(DestroyQueryPool),
                               HOOK(DestroySwapchainKHR),
                               HOOK(GetSwapchainImagesKHR),
                               HOOK(MapMemory),
                               HOOK(MapMemory2),
                               HOOK(UnmapMemory),
                               HOOK(UnmapMemory2),
                               HOOK(BindBufferMemory),
                               HOOK(BindImageMemory),
                               HOOK(BindBufferMemory2),
                               HOOK(BindImageMemory2),
                               HOOK(GetImageMemoryRequirements),
                               HOOK(GetImageMemoryRequirements2),
                               HOOK(GetBufferDeviceAddress),
                               {}};
