// Allocations, buffers and images, and their places in the device's address space.
#pragma once

#include "state/device.h"
#include "state/format.h"

// Above this the address space holds the mirrors of state/wildcard.h.
enum { ADDRESS_BITS = 56 };
constexpr uint64_t ADDRESS_MASK = BIT(ADDRESS_BITS) - 1;

typedef struct Resource Resource;

typedef struct {
    Object object;
    Device *device;
    Range range;
    VkMemoryPropertyFlags properties;
    // Under the device's memory_lock.
    Range mapped;
    uint8_t *host_pointer; // At mapped.begin; null if not mapped.
    Resource *buffers, *images;
} Memory;

// An image's addresses run by plane, level, slice (layer, or depth), row and column. Every level
// has the room of the first.
typedef struct {
    VkFormat format;
    uint32_t width, height, slices;
    uint8_t planes, levels;
    bool is_3d;
} ImageShape;

struct Resource {
    Object object;
    Range range; // Empty for a buffer that has no memory yet.
    uint32_t id; // Never 0.
    bool is_image, is_concurrent;
    _Atomic bool is_aliased; // Another resource uses the same memory.
    _Atomic bool shares_device_addresses;
    ImageShape shape;
    Device *device;
    uint64_t size_bytes; // For an image, as far as the application asked.
    VkBufferUsageFlags2 usage;
    Clock presented; // Under the device's lock: what acquiring this swapchain image stands for.
    // Under the device's memory_lock.
    Memory *memory;
    Range in_memory;
    VkDeviceAddress device_address;
    Resource *prev, *next;
};

typedef struct {
    uint8_t plane_mask, first_level, level_count;
    uint32_t first_slice, slice_count;
} Subresources;

// What a descriptor or a view refers to.
typedef struct {
    union {
        Range range;
        Subresources subresources;
    };
    const Resource *resource; // Null if never written, or null.
    uint16_t generation;
    uint8_t texel_bytes; // Texel buffers; 0 if unknown.
} Descriptor;

static inline bool descriptor_alive(const Descriptor *descriptor) {
    return descriptor->resource &&
           atomic_load_explicit(&descriptor->resource->object.generation, memory_order_relaxed) ==
               descriptor->generation;
}

typedef struct {
    Object object;
    Descriptor descriptor;
} View;

typedef struct {
    Object object;
    Device *device;
    VkImageCreateInfo image_info;
    VEC(VkImage) images;
    Queue *queue; // The last to present from it.
} Swapchain;

void resources_init(Device *device);
void resources_free(Device *device);

void memory_create(Device *device, VkDeviceMemory handle, const VkMemoryAllocateInfo *info);
void memory_set_mapping(Device *device, VkDeviceMemory handle, uint64_t offset, uint64_t size,
                        void *pointer);
void buffer_create(Device *device, VkBuffer handle, const VkBufferCreateInfo *info);
void image_create(Device *device, VkImage handle, const VkImageCreateInfo *info);
void resource_bind(Resource *resource, VkDeviceMemory handle, uint64_t offset);
void buffer_view_create(Device *device, VkBufferView handle, const VkBufferViewCreateInfo *info);
void image_view_create(Device *device, VkImageView handle, const VkImageViewCreateInfo *info);
void swapchain_create(Device *device, VkSwapchainKHR handle, const VkSwapchainCreateInfoKHR *info);
void swapchain_add_images(Device *device, VkSwapchainKHR handle, const VkImage *images,
                          uint32_t count);

// `size` may be VK_WHOLE_SIZE. Clamped to the buffer, which may be null.
// In place: a copy of a whole that was just put together would stall on its loads.
static inline void set_buffer_descriptor(Descriptor *descriptor, const Resource *buffer,
                                         uint64_t offset, uint64_t size) {
    if (UNLIKELY(!buffer)) {
        *descriptor = (Descriptor){};
        return;
    }
    Range whole = buffer->range;
    uint64_t begin = MIN(add_saturating(whole.begin, offset), whole.end);
    descriptor->range.begin = begin;
    descriptor->range.end = MIN(add_saturating(begin, size), whole.end);
    descriptor->resource = buffer;
    descriptor->generation = atomic_load_explicit(&buffer->object.generation, memory_order_relaxed);
    descriptor->texel_bytes = 0;
}

static inline Descriptor buffer_descriptor(const Resource *buffer, uint64_t offset, uint64_t size) {
    Descriptor descriptor;
    set_buffer_descriptor(&descriptor, buffer, offset, size);
    return descriptor;
}

// A live buffer descriptor with a dynamic offset added.
static inline Descriptor descriptor_moved(const Descriptor *descriptor, uint32_t offset) {
    return buffer_descriptor(descriptor->resource,
                             descriptor->range.begin - descriptor->resource->range.begin + offset,
                             descriptor->range.end - descriptor->range.begin);
}

// Clamped to the image, which may be null. Layers are ignored for a 3D image.
static inline void set_image_descriptor(Descriptor *descriptor, const Resource *image,
                                        const VkImageSubresourceRange *range) {
    *descriptor = (Descriptor){};
    if (!image)
        return;
    const ImageShape *shape = &image->shape;
    Subresources *part = &descriptor->subresources;
    part->plane_mask = (uint8_t)plane_mask(shape->planes, range->aspectMask);
    part->first_level = (uint8_t)MIN(range->baseMipLevel, shape->levels);
    part->level_count =
        (uint8_t)MIN(range->levelCount, (uint32_t)shape->levels - part->first_level);
    part->first_slice = shape->is_3d ? 0 : MIN(range->baseArrayLayer, shape->slices);
    part->slice_count =
        shape->is_3d ? shape->slices : MIN(range->layerCount, shape->slices - part->first_slice);
    descriptor->resource = image;
    descriptor->generation = atomic_load_explicit(&image->object.generation, memory_order_relaxed);
}

static inline Descriptor image_descriptor(const Resource *image,
                                          const VkImageSubresourceRange *range) {
    Descriptor descriptor;
    set_image_descriptor(&descriptor, image, range);
    return descriptor;
}

Descriptor view_descriptor(HandleTable *views, uint64_t handle);

static inline uint64_t image_address(const Resource *image, uint32_t plane, uint32_t level,
                                     uint32_t slice) {
    const ImageShape *shape = &image->shape;
    return image->range.begin +
           (((uint64_t)plane * shape->levels + level) * shape->slices + slice) * shape->height *
               shape->width;
}

// The real size of a level; `depth` counts slices.
static inline VkExtent3D image_extent(const ImageShape *shape, uint32_t plane, uint32_t level) {
    PlaneFormat format = plane ? format_plane(shape->format, plane) : (PlaneFormat){};
    return (VkExtent3D){MAX(shape->width >> format.width_shift >> level, 1),
                        MAX(shape->height >> format.height_shift >> level, 1),
                        shape->is_3d ? MAX(shape->slices >> level, 1) : shape->slices};
}

typedef struct {
    uint32_t plane, level, slice, y, x;
} Texel;

Texel image_texel(const ImageShape *shape, uint64_t offset);

static inline HandleTable *resource_table(Device *device, uint32_t id) {
    return id & 1 ? &device->images : &device->buffers;
}

// Null if it has been destroyed. The id may have gone to another resource since.
static inline Resource *resource_by_id(Device *device, uint32_t id) {
    return id ? handles_at(resource_table(device, id), id / 2 - 1) : nullptr;
}
