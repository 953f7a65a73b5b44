#include "state/descriptor_buffer.h"

#include "state/format.h"
#include "state/pointers.h"

enum { MAX_DESCRIPTOR_BYTES = 1024, MAX_KNOWN_DESCRIPTORS = 1 << 17 };

typedef struct KnownDescriptor {
    uint64_t hash;
    Descriptor descriptor;
    UT_hash_handle hh;
} KnownDescriptor;

static Descriptor from_address(Device *device, const VkDescriptorAddressInfoEXT *info,
                               bool has_texels) {
    const Resource *buffer = info ? pointers_find(device, info->address) : nullptr;
    if (!buffer)
        return (Descriptor){};
    Descriptor descriptor =
        buffer_descriptor(buffer, info->address - buffer->device_address, info->range);
    if (buffer->shares_device_addresses && buffer->memory) // It may be a longer alias's.
        descriptor.range.end =
            MIN(add_saturating(descriptor.range.begin, info->range), buffer->memory->range.end);
    descriptor.texel_bytes = has_texels ? format_plane(info->format, 0).block_bytes : 0;
    return descriptor;
}

static Descriptor from_info(Device *device, const VkDescriptorGetInfoEXT *info) {
    switch (info->type) {
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
        return from_address(device, info->data.pStorageBuffer, false);
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
        return from_address(device, info->data.pStorageTexelBuffer, true);
    default: {
        const VkDescriptorImageInfo *image = info->data.pStorageImage;
        return view_descriptor(&device->image_views, image ? HANDLE_VALUE(image->imageView) : 0);
    }
    }
}

static void forget_oldest(Device *device) {
    KnownDescriptor *oldest = device->known_descriptors;
    HASH_DELETE(hh, device->known_descriptors, oldest);
    free(oldest);
}

void descriptor_bytes_remember(Device *device, const VkDescriptorGetInfoEXT *info, size_t size,
                               const void *bytes) {
    if (info->type == VK_DESCRIPTOR_TYPE_SAMPLER ||
        (size_t)info->type >= COUNT_OF(device->descriptor_bytes) || size > MAX_DESCRIPTOR_BYTES)
        return;
    uint64_t hash = hash_bytes(info->type, bytes, size);
    KnownDescriptor *known;
    lock_acquire(&device->memory_lock);
    device->descriptor_bytes[info->type] = (uint32_t)size;
    HASH_FIND(hh, device->known_descriptors, &hash, sizeof hash, known);
    if (known) {
        known->descriptor = from_info(device, info);
    } else if ((known = NEW(KnownDescriptor))) {
        *known = (KnownDescriptor){hash, from_info(device, info)};
        if (HASH_COUNT(device->known_descriptors) >= MAX_KNOWN_DESCRIPTORS)
            forget_oldest(device);
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): deleting the oldest moves the table's head.
        HASH_ADD(hh, device->known_descriptors, hash, sizeof hash, known);
        if (!known->hh.tbl)
            free(known);
    }
    lock_release(&device->memory_lock);
}

DescriptorRead descriptor_buffer_read(Device *device, VkDeviceAddress set,
                                      const LayoutBinding *binding, uint32_t element,
                                      Descriptor *descriptor) {
    const VkBufferUsageFlags2 writable = VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                         VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                         VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT;
    if ((size_t)binding->type >= COUNT_OF(device->descriptor_bytes))
        return READ_FAILED;
    DescriptorRead result = READ_FAILED;
    uint8_t bytes[MAX_DESCRIPTOR_BYTES];
    lock_acquire(&device->memory_lock);
    uint64_t size = device->descriptor_bytes[binding->type];
    VkDeviceAddress address = set + binding->buffer_offset + element * size;
    const Resource *buffer = pointers_find(device, address);
    if (buffer && buffer_read_mapped(buffer, address - buffer->device_address, bytes, size)) {
        uint64_t hash = hash_bytes(binding->type, bytes, size);
        const KnownDescriptor *known;
        HASH_FIND(hh, device->known_descriptors, &hash, sizeof hash, known);
        if (known) {
            *descriptor = known->descriptor;
            result = buffer->usage & writable ? READ_UNSURE : READ_SURE;
        }
    }
    lock_release(&device->memory_lock);
    return result;
}

void descriptor_bytes_free(Device *device) {
    HASH_FREE(device->known_descriptors, free);
}
