#include "state/resource.h"

#include <utlist.h>

#include "state/chain.h"
#include "state/pointers.h"

// Beyond this many, the neighbours of a new resource in its memory are not all compared with it.
enum { MAX_ALIAS_CANDIDATES = 4096, ADDRESS_GAP = 4096 };

static Range new_addresses(Device *device, uint64_t count) {
    count = MIN(count, BIT(ADDRESS_BITS - 8));
    uint64_t first = atomic_fetch_add(&device->next_address, count + ADDRESS_GAP);
    first = first % (ADDRESS_MASK - BIT(ADDRESS_BITS - 7)) + ADDRESS_GAP;
    return (Range){first, first + count};
}

static void forget(Device *device, Range range) {
    lock_acquire(&device->lock);
    if (!device->parked_count)
        engine_forget(&device->engine, range);
    lock_release(&device->lock);
}

static void release_memory(void *object) {
    Memory *memory = object;
    lock_acquire(&memory->device->memory_lock);
    for (Resource *buffer = memory->buffers; buffer; buffer = buffer->next)
        buffer->memory = nullptr;
    // The driver may give their device addresses to other memory now, so no cache may keep them.
    for (Resource *buffer = memory->buffers; buffer; buffer = buffer->next) {
        pointers_remove(buffer);
        buffer->shares_device_addresses = buffer->device_address != 0;
    }
    for (Resource *image = memory->images; image; image = image->next)
        image->memory = nullptr;
    memory->host_pointer = nullptr;
    lock_release(&memory->device->memory_lock);
    forget(memory->device, memory->range);
}

static Resource **list_of(Memory *memory, const Resource *resource) {
    return resource->is_image ? &memory->images : &memory->buffers;
}

static void release_resource(void *object) {
    Resource *resource = object;
    lock_acquire(&resource->device->memory_lock);
    if (resource->memory)
        DL_DELETE(*list_of(resource->memory, resource), resource);
    pointers_remove(resource);
    resource->memory = nullptr;
    lock_release(&resource->device->memory_lock);
    if (resource->is_image)
        forget(resource->device, resource->range);
    VEC_FREE(resource->presented);
}

static void release_swapchain(void *object) {
    Swapchain *swapchain = object;
    VEC_EACH (image, swapchain->images)
        DESTROY(swapchain->device->images, *image);
    VEC_FREE(swapchain->images);
}

void resources_init(Device *device) {
    handles_init(&device->memories, (ObjectType){sizeof(Memory), 0, release_memory});
    handles_init(&device->buffers, (ObjectType){sizeof(Resource), 0, release_resource});
    handles_init(&device->images, (ObjectType){sizeof(Resource), 0, release_resource});
    handles_init(&device->buffer_views, (ObjectType){sizeof(View)});
    handles_init(&device->image_views, (ObjectType){sizeof(View)});
    handles_init(&device->swapchains, (ObjectType){sizeof(Swapchain), 0, release_swapchain});
}

void resources_free(Device *device) {
    handles_free(&device->swapchains);
    handles_free(&device->image_views);
    handles_free(&device->buffer_views);
    handles_free(&device->memories);
    handles_free(&device->images);
    handles_free(&device->buffers);
    pointers_free(device);
}

void memory_create(Device *device, VkDeviceMemory handle, const VkMemoryAllocateInfo *info) {
    Memory *memory = CREATE(device->memories, handle);
    if (!memory)
        return;
    memory->device = device;
    memory->range = new_addresses(device, info->allocationSize);
    if (info->memoryTypeIndex < device->memory_properties.memoryTypeCount)
        memory->properties =
            device->memory_properties.memoryTypes[info->memoryTypeIndex].propertyFlags;
}

void memory_set_mapping(Device *device, VkDeviceMemory handle, uint64_t offset, uint64_t size,
                        void *pointer) {
    Memory *memory = FIND(device->memories, handle);
    if (!memory)
        return;
    lock_acquire(&device->memory_lock);
    uint64_t begin = add_saturating(memory->range.begin, offset);
    memory->mapped = (Range){begin, MIN(add_saturating(begin, size), memory->range.end)};
    memory->host_pointer = pointer;
    lock_release(&device->memory_lock);
}

void buffer_create(Device *device, VkBuffer handle, const VkBufferCreateInfo *info) {
    Resource *buffer = CREATE(device->buffers, handle);
    if (!buffer)
        return;
    const VkBufferUsageFlags2CreateInfo *usage2 = CHAINED(info, BUFFER_USAGE_FLAGS_2_CREATE_INFO);
    buffer->device = device;
    buffer->id = buffer->object.index * 2 + 2;
    buffer->size_bytes = info->size;
    buffer->usage = usage2 ? usage2->usage : info->usage;
    buffer->is_concurrent = info->sharingMode == VK_SHARING_MODE_CONCURRENT;
    if (info->flags & VK_BUFFER_CREATE_SPARSE_BINDING_BIT)
        buffer->range = new_addresses(device, info->size);
}

void image_create(Device *device, VkImage handle, const VkImageCreateInfo *info) {
    Resource *image = CREATE(device->images, handle);
    if (!image)
        return;
    bool is_3d = info->imageType == VK_IMAGE_TYPE_3D;
    image->device = device;
    image->id = image->object.index * 2 + 3;
    image->is_image = true;
    image->is_concurrent = info->sharingMode == VK_SHARING_MODE_CONCURRENT;
    image->shape = (ImageShape){.format = info->format,
                                .width = MAX(info->extent.width, 1),
                                .height = MAX(info->extent.height, 1),
                                .slices = MAX(is_3d ? info->extent.depth : info->arrayLayers, 1),
                                .planes = (uint8_t)format_plane_count(info->format),
                                .levels = (uint8_t)MIN(MAX(info->mipLevels, 1), 32),
                                .is_3d = is_3d};
    image->range = new_addresses(device, image_address(image, image->shape.planes, 0, 0));
}

static void mark_aliases(Resource *resource, Resource *others) {
    for (uint32_t i = 0; others && i < MAX_ALIAS_CANDIDATES; i++, others = others->next)
        if (ranges_overlap(resource->in_memory, others->in_memory))
            resource->is_aliased = others->is_aliased = true;
}

void resource_bind(Resource *resource, VkDeviceMemory handle, uint64_t offset) {
    Memory *memory = resource ? FIND(resource->device->memories, handle) : nullptr;
    if (!memory)
        return;
    lock_acquire(&resource->device->memory_lock);
    if (!resource->memory) {
        uint64_t begin = MIN(add_saturating(memory->range.begin, offset), memory->range.end);
        resource->memory = memory;
        resource->in_memory =
            (Range){begin, MIN(add_saturating(begin, resource->size_bytes), memory->range.end)};
        // Buffers meet in the addresses of their memory anyway.
        mark_aliases(resource, memory->images);
        if (resource->is_image)
            mark_aliases(resource, memory->buffers);
        else
            resource->range = resource->in_memory;
        DL_PREPEND(*list_of(memory, resource), resource);
    }
    lock_release(&resource->device->memory_lock);
}

void buffer_view_create(Device *device, VkBufferView handle, const VkBufferViewCreateInfo *info) {
    View *view = CREATE(device->buffer_views, handle);
    if (!view)
        return;
    view->descriptor =
        buffer_descriptor(FIND(device->buffers, info->buffer), info->offset, info->range);
    view->descriptor.texel_bytes = format_plane(info->format, 0).block_bytes;
}

void image_view_create(Device *device, VkImageView handle, const VkImageViewCreateInfo *info) {
    View *view = CREATE(device->image_views, handle);
    const Resource *image = FIND(device->images, info->image);
    if (!view || !image)
        return;
    view->descriptor = image_descriptor(image, &info->subresourceRange);
    if (!image->shape.is_3d)
        return;
    const VkImageViewSlicedCreateInfoEXT *sliced = CHAINED(info, IMAGE_VIEW_SLICED_CREATE_INFO_EXT);
    if (!sliced && info->viewType == VK_IMAGE_VIEW_TYPE_3D)
        return;
    Subresources *part = &view->descriptor.subresources;
    uint32_t first = sliced ? sliced->sliceOffset : info->subresourceRange.baseArrayLayer;
    uint32_t count = sliced ? sliced->sliceCount : info->subresourceRange.layerCount;
    part->first_slice = MIN(first, image->shape.slices);
    part->slice_count = MIN(count, image->shape.slices - part->first_slice);
}

Descriptor view_descriptor(HandleTable *views, uint64_t handle) {
    const View *view = handles_find(views, handle);
    return view ? view->descriptor : (Descriptor){};
}

void swapchain_create(Device *device, VkSwapchainKHR handle, const VkSwapchainCreateInfoKHR *info) {
    Swapchain *swapchain = CREATE(device->swapchains, handle);
    if (!swapchain)
        return;
    swapchain->device = device;
    swapchain->image_info =
        (VkImageCreateInfo){.imageType = VK_IMAGE_TYPE_2D,
                            .format = info->imageFormat,
                            .extent = {info->imageExtent.width, info->imageExtent.height, 1},
                            .mipLevels = 1,
                            .arrayLayers = info->imageArrayLayers,
                            .samples = VK_SAMPLE_COUNT_1_BIT,
                            .sharingMode = info->imageSharingMode};
}

void swapchain_add_images(Device *device, VkSwapchainKHR handle, const VkImage *images,
                          uint32_t count) {
    Swapchain *swapchain = FIND(device->swapchains, handle);
    if (!swapchain)
        return;
    for (uint32_t i = swapchain->images.count; i < count && VEC_PUSH(swapchain->images, images[i]);
         i++)
        image_create(device, images[i], &swapchain->image_info);
}

Texel image_texel(const ImageShape *shape, uint64_t offset) {
    uint64_t row = offset / shape->width, slice = row / shape->height,
             level = slice / shape->slices;
    return (Texel){(uint32_t)(level / shape->levels), (uint32_t)(level % shape->levels),
                   (uint32_t)(slice % shape->slices), (uint32_t)(row % shape->height),
                   (uint32_t)(offset % shape->width)};
}
