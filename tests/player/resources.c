// Buffers and images, and the host's access to them.
#include <stdio.h>
#include <string.h>

#include "player.h"

enum { DEFAULT_BYTES = 4096, DEFAULT_SIDE = 16 };

static const Named formats[] = {{"rgba8", VK_FORMAT_R8G8B8A8_UNORM},
                                {"r32ui", VK_FORMAT_R32_UINT},
                                {"depth", VK_FORMAT_D32_SFLOAT},
                                {"planar", VK_FORMAT_G8_B8_R8_3PLANE_444_UNORM},
                                {}};

// Twice what is needed, so that a second resource fits beside the first.
static Object *allocate(Player *p, VkMemoryRequirements needs, bool mapped, const void *chain) {
    VkMemoryAllocateFlagsInfo flags = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, chain,
                                       VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryPropertyFlags host =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    VkMemoryAllocateInfo info = {
        VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, p->device->addresses ? &flags : chain,
        2 * (needs.size + needs.alignment),
        find_memory_type(p->device->physical, needs.memoryTypeBits, mapped ? host : 0)};
    Object *memory = keep(p, VK_OBJECT_TYPE_DEVICE_MEMORY, nullptr);
    CHECK(vkAllocateMemory(device(p), &info, nullptr, &memory->device_memory));
    if (mapped) {
        CHECK(vkMapMemory(device(p), memory->device_memory, 0, VK_WHOLE_SIZE, 0,
                          (void **)&memory->mapped));
        memset(memory->mapped, 0, info.allocationSize);
    }
    return memory;
}

// `memory=A:offset` places the resource on A's memory; `memory=A:end` behind A.
static VkDeviceSize place(Player *p, Statement *s, Object *resource, VkMemoryRequirements needs,
                          const void *chain) {
    const char *other = option(s, "memory", nullptr);
    if (!other) {
        resource->memory = allocate(p, needs, resource->type == VK_OBJECT_TYPE_BUFFER, chain);
        return 0;
    }
    char name[MAX_NAME];
    snprintf(name, sizeof(name), "%.*s", (int)strcspn(other, ":"), other);
    const Object *host = range(p, s, name).object;
    resource->memory = host->memory;
    const char *offset = strchr(other, ':');
    if (is(offset, ":end"))
        return (host->size + needs.alignment - 1) / needs.alignment * needs.alignment;
    return offset ? number(s, offset + 1) : 0;
}

static void bind_sparse(Player *p, const Object *buffer, VkDeviceSize size, VkDeviceSize offset) {
    VkSparseMemoryBind bind = {0, size, buffer->memory->device_memory, offset};
    VkSparseBufferMemoryBindInfo binds = {buffer->buffer, 1, &bind};
    VkBindSparseInfo info = {VK_STRUCTURE_TYPE_BIND_SPARSE_INFO, .bufferBindCount = 1,
                             .pBufferBinds = &binds};
    CHECK(vkQueueBindSparse(p->device->queues[0].handle, 1, &info, nullptr));
    CHECK(vkQueueWaitIdle(p->device->queues[0].handle));
}

static Object *declare_buffer(Player *p, Statement *s, const char *name, VkBufferCreateInfo info) {
    VkDevice handle = device(p);
    VkExternalMemoryBufferCreateInfo external = {
        VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
        .handleTypes = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT};
    VkExportMemoryAllocateInfo export = {VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO,
                                         .handleTypes = external.handleTypes};
    info.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO;
    bool exported = number_option(s, "external", 0);
    info.pNext = exported ? &external : p->device->unknown;
    info.flags = number_option(s, "sparse", 0) ? VK_BUFFER_CREATE_SPARSE_BINDING_BIT : 0;
    info.usage |= p->device->addresses ? VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT : 0;
    Object *buffer = keep(p, VK_OBJECT_TYPE_BUFFER, name);
    CHECK(vkCreateBuffer(handle, &info, nullptr, &buffer->buffer));
    buffer->size = info.size;
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(handle, buffer->buffer, &needs);
    VkDeviceSize offset = place(p, s, buffer, needs, exported ? &export : p->device->unknown);
    if (info.flags)
        bind_sparse(p, buffer, needs.size, offset);
    else
        CHECK(vkBindBufferMemory(handle, buffer->buffer, buffer->memory->device_memory, offset));
    buffer->mapped = buffer->memory->mapped ? buffer->memory->mapped + offset : nullptr;
    if (name)
        publish_name(p, buffer, name);
    return buffer;
}

Object *create_buffer(Player *p, const char *name, VkDeviceSize size, VkBufferUsageFlags usage) {
    return declare_buffer(p, &(Statement){.verb = "buffer"}, name,
                          (VkBufferCreateInfo){.size = size, .usage = usage});
}

// Every usage of Vulkan 1.0.
static const VkBufferUsageFlags common_usage = (VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT << 1) - 1;

VERB(buffer) {
    static const Named usages[] = {
        {"common", 0},
        {"condition", VK_BUFFER_USAGE_CONDITIONAL_RENDERING_BIT_EXT},
        {"geometry", VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR},
        {}};
    VkBufferCreateInfo info = {.size = number_option(s, "size", DEFAULT_BYTES),
                               .usage =
                                   common_usage | look_up(s, usages, option(s, "usage", "common"))};
    if (number_option(s, "concurrent", 0)) {
        static const uint32_t families[] = {0, 1};
        info.sharingMode = VK_SHARING_MODE_CONCURRENT;
        info.queueFamilyIndexCount = COUNT_OF(families);
        info.pQueueFamilyIndices = families;
    }
    declare_buffer(p, s, word(s, 0), info);
}

static VkImageAspectFlags aspect_of(const Object *image) {
    return image->image_info.format == VK_FORMAT_D32_SFLOAT ? VK_IMAGE_ASPECT_DEPTH_BIT
                                                            : VK_IMAGE_ASPECT_COLOR_BIT;
}

static void prepare_image(VkCommandBuffer setup, const void *argument) {
    const Object *image = argument;
    VkImageMemoryBarrier barrier = {
        VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
        .newLayout = VK_IMAGE_LAYOUT_GENERAL,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .image = image->image,
        .subresourceRange = {aspect_of(image), 0, VK_REMAINING_MIP_LEVELS, 0,
                             VK_REMAINING_ARRAY_LAYERS}};
    vkCmdPipelineBarrier(setup, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, nullptr, 0, nullptr, 1,
                         &barrier);
    if (image->image_info.format == VK_FORMAT_R8G8B8A8_UNORM ||
        image->image_info.format == VK_FORMAT_R32_UINT)
        vkCmdClearColorImage(setup, image->image, VK_IMAGE_LAYOUT_GENERAL, &(VkClearColorValue){},
                             1, &barrier.subresourceRange);
}

static VkImageCreateInfo describe_image(Statement *s) {
    uint32_t side = number_option(s, "size", DEFAULT_SIDE);
    VkImageCreateInfo info = {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                              .imageType = VK_IMAGE_TYPE_2D,
                              .format = look_up(s, formats, option(s, "format", "rgba8")),
                              .extent = {side, side, 1},
                              .mipLevels = number_option(s, "mips", 1),
                              .arrayLayers = number_option(s, "layers", 1),
                              .samples = number_option(s, "samples", 1),
                              .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                                       VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                                       VK_IMAGE_USAGE_SAMPLED_BIT};
    if (info.format == VK_FORMAT_D32_SFLOAT)
        info.usage |= VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
    else if (info.format == VK_FORMAT_G8_B8_R8_3PLANE_444_UNORM)
        info.flags = VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT;
    else
        info.usage |= VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT |
                      (info.samples == VK_SAMPLE_COUNT_1_BIT ? VK_IMAGE_USAGE_STORAGE_BIT : 0);
    if (number_option(s, "host", 0))
        info.usage |= VK_IMAGE_USAGE_HOST_TRANSFER_BIT;
    return info;
}

// A new image is in the general layout and zeroed, unless it is declared `prepared=0`.
VERB(image) {
    VkDevice handle = device(p);
    Object *image = keep(p, VK_OBJECT_TYPE_IMAGE, word(s, 0));
    image->image_info = describe_image(s);
    image->has_whole_views = number_option(s, "whole_views", 0);
    if (image->image_info.usage & VK_IMAGE_USAGE_HOST_TRANSFER_BIT)
        VK(CopyMemoryToImage); // Stops here if the driver lacks host copies.
    const VkImageCreateInfo *info = &image->image_info;
    if (vkGetPhysicalDeviceImageFormatProperties(p->device->physical, info->format, info->imageType,
                                                 info->tiling, info->usage, info->flags,
                                                 &(VkImageFormatProperties){}) != VK_SUCCESS)
        unsupported("this image format");
    CHECK(vkCreateImage(handle, info, nullptr, &image->image));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(handle, image->image, &needs);
    image->size = needs.size;
    VkDeviceSize offset = place(p, s, image, needs, nullptr);
    CHECK(vkBindImageMemory(handle, image->image, image->memory->device_memory, offset));
    publish_name(p, image, image->name);
    if (number_option(s, "prepared", 1))
        run_setup(p, prepare_image, image);
}

bool is_image(Range range) {
    return range.object->type == VK_OBJECT_TYPE_IMAGE;
}

static VkImageSubresourceRange parse_subresources(const Statement *s, const Object *image,
                                                  char separator, const char *rest) {
    VkImageSubresourceRange all = {aspect_of(image), 0, image->image_info.mipLevels, 0,
                                   image->image_info.arrayLayers};
    if (separator == '.')
        all.aspectMask = VK_IMAGE_ASPECT_PLANE_0_BIT << read_number(s, &rest);
    if (*rest) {
        all.baseMipLevel = read_number(s, &rest);
        all.levelCount = 1;
    }
    if (*rest) {
        all.baseArrayLayer = read_number(s, &rest);
        all.layerCount = 1;
    }
    return all;
}

Range range(Player *p, const Statement *s, const char *text) {
    char name[MAX_NAME];
    size_t length = strcspn(text, ":.");
    snprintf(name, sizeof(name), "%.*s", (int)length, text);
    const char *rest = text + length + (text[length] != 0);
    Range r = {find(p, name)};
    if (!r.object && (name[0] < 'A' || name[0] > 'H'))
        reject(s, "'%s' is not declared; only buffers A to H need not be", name);
    if (!r.object)
        r.object = create_buffer(p, name, DEFAULT_BYTES, common_usage);
    if (is_image(r)) {
        r.subresources = parse_subresources(s, r.object, text[length], rest);
        return r;
    }
    r.offset = *rest ? read_number(s, &rest) : 0;
    r.size = *rest ? read_number(s, &rest) : r.object->size - r.offset;
    return r;
}

VkDeviceAddress address_of(Player *p, Range buffer) {
    VkBufferDeviceAddressInfo info = {VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                      .buffer = buffer.object->buffer};
    return VK(GetBufferDeviceAddress)(device(p), &info) + buffer.offset;
}

VkImageView view_of(Player *p, Range image) {
    VkImageViewCreateInfo info = {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                  .image = image.object->image, .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                  .format = image.object->image_info.format,
                                  .subresourceRange = image.subresources};
    if (!image.object->has_whole_views)
        info.subresourceRange.levelCount = info.subresourceRange.layerCount = 1;
    else if (image.subresources.layerCount > 1)
        info.viewType = VK_IMAGE_VIEW_TYPE_2D_ARRAY;
    if (image.subresources.aspectMask >= VK_IMAGE_ASPECT_PLANE_0_BIT)
        info.format = VK_FORMAT_R8_UNORM;
    char key[MAX_NAME];
    snprintf(key, sizeof(key), "view %p %u %u %u", (void *)image.object,
             image.subresources.aspectMask, image.subresources.baseMipLevel,
             image.subresources.baseArrayLayer);
    Object *view = find(p, key);
    if (!view) {
        view = keep(p, VK_OBJECT_TYPE_IMAGE_VIEW, key);
        CHECK(vkCreateImageView(device(p), &info, nullptr, &view->image_view));
    }
    return view->image_view;
}

VkImageSubresourceLayers layers_of(Range image) {
    return (VkImageSubresourceLayers){image.subresources.aspectMask,
                                      image.subresources.baseMipLevel,
                                      image.subresources.baseArrayLayer, 1};
}

VkExtent3D extent_of(Range image) {
    uint32_t side = image.object->image_info.extent.width >> image.subresources.baseMipLevel;
    return (VkExtent3D){side, side, 1};
}

static uint32_t *host_words(const Statement *s, Range buffer) {
    if (!buffer.object->mapped)
        reject(s, "'%s' is not mapped", buffer.object->name);
    return (uint32_t *)(buffer.object->mapped + buffer.offset);
}

// `host_write A:16 1 2 3` writes those words; `first=` and `step=` fill the range with a series.
VERB(host_write) {
    Range to = range(p, s, word(s, 0));
    uint32_t *words = host_words(s, to);
    uint32_t first = number_option(s, "first", 0), step = number_option(s, "step", 0);
    for (uint32_t i = 1; i < s->word_count; i++)
        words[i - 1] = number(s, word(s, i));
    for (uint32_t i = 0; s->word_count == 1 && i < to.size / sizeof(*words); i++)
        words[i] = first + i * step;
}

VERB(host_pointer) {
    Range to = range(p, s, word(s, 0));
    VkDeviceAddress address = address_of(p, range(p, s, word(s, 1)));
    memcpy(host_words(s, to), &address, sizeof(address));
}

VERB(print) {
    Range from = range(p, s, word(s, 0));
    const uint32_t *words = host_words(s, from);
    printf("words");
    for (uint32_t i = 0; i < from.size / sizeof(*words); i++)
        printf(" %u", words[i]);
    putchar('\n');
}

static VkMappedMemoryRange whole_memory(Player *p, const Statement *s) {
    return (VkMappedMemoryRange){VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE,
                                 .memory = range(p, s, word(s, 0)).object->memory->device_memory,
                                 .size = VK_WHOLE_SIZE};
}

VERB(invalidate) {
    VkMappedMemoryRange whole = whole_memory(p, s);
    CHECK(vkInvalidateMappedMemoryRanges(device(p), 1, &whole));
}

VERB(remap) {
    Object *memory = range(p, s, word(s, 0)).object->memory;
    vkUnmapMemory(device(p), memory->device_memory);
    CHECK(vkMapMemory(device(p), memory->device_memory, 0, VK_WHOLE_SIZE, 0,
                      (void **)&memory->mapped));
}

VERB(flush) {
    VkMappedMemoryRange whole = whole_memory(p, s);
    CHECK(vkFlushMappedMemoryRanges(device(p), 1, &whole));
}
