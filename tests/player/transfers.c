// Copies, clears and queries. `v=2` picks the commands of VK_KHR_copy_commands2.
#include <stdlib.h>

#include "player.h"

#define GENERAL VK_IMAGE_LAYOUT_GENERAL

VERB(fill) {
    Range to = range(p, s, word(s, 0));
    vkCmdFillBuffer(commands(p), to.object->buffer, to.offset,
                    to.offset + to.size == to.object->size ? VK_WHOLE_SIZE : to.size,
                    number_option(s, "value", 1));
}

VERB(update) {
    Range to = range(p, s, word(s, 0));
    uint32_t *words = malloc(to.size), value = number_option(s, "value", 1);
    for (size_t i = 0; i < to.size / sizeof(*words); i++)
        words[i] = value;
    vkCmdUpdateBuffer(commands(p), to.object->buffer, to.offset, to.size, words);
    free(words);
}

VERB(clear) {
    Range to = range(p, s, word(s, 0));
    if (to.subresources.aspectMask == VK_IMAGE_ASPECT_DEPTH_BIT)
        vkCmdClearDepthStencilImage(commands(p), to.object->image, GENERAL,
                                    &(VkClearDepthStencilValue){1}, 1, &to.subresources);
    else
        vkCmdClearColorImage(commands(p), to.object->image, GENERAL, &(VkClearColorValue){{1}}, 1,
                             &to.subresources);
}

static void copy_buffer(Player *p, Range from, Range to, bool version2) {
    VkBufferCopy2 region = {VK_STRUCTURE_TYPE_BUFFER_COPY_2, nullptr, from.offset, to.offset,
                            from.size < to.size ? from.size : to.size};
    VkCopyBufferInfo2 info = {VK_STRUCTURE_TYPE_COPY_BUFFER_INFO_2,
                              nullptr,
                              from.object->buffer,
                              to.object->buffer,
                              1,
                              &region};
    if (version2)
        VK(CmdCopyBuffer2)(commands(p), &info);
    else
        vkCmdCopyBuffer(commands(p), info.srcBuffer, info.dstBuffer, 1,
                        &(VkBufferCopy){from.offset, to.offset, region.size});
}

static void copy_buffer_and_image(Player *p, Range from, Range to, bool version2) {
    Range image = is_image(to) ? to : from, buffer = is_image(to) ? from : to;
    VkBufferImageCopy region = {buffer.offset, .imageSubresource = layers_of(image),
                                .imageExtent = extent_of(image)};
    VkBufferImageCopy2 region2 = {VK_STRUCTURE_TYPE_BUFFER_IMAGE_COPY_2, nullptr, buffer.offset,
                                  .imageSubresource = layers_of(image),
                                  .imageExtent = extent_of(image)};
    VkBuffer b = buffer.object->buffer;
    VkImage i = image.object->image;
    VkCopyBufferToImageInfo2 up = {
        VK_STRUCTURE_TYPE_COPY_BUFFER_TO_IMAGE_INFO_2, nullptr, b, i, GENERAL, 1, &region2};
    VkCopyImageToBufferInfo2 down = {
        VK_STRUCTURE_TYPE_COPY_IMAGE_TO_BUFFER_INFO_2, nullptr, i, GENERAL, b, 1, &region2};
    if (is_image(to) && version2)
        VK(CmdCopyBufferToImage2)(commands(p), &up);
    else if (is_image(to))
        vkCmdCopyBufferToImage(commands(p), b, i, GENERAL, 1, &region);
    else if (version2)
        VK(CmdCopyImageToBuffer2)(commands(p), &down);
    else
        vkCmdCopyImageToBuffer(commands(p), i, GENERAL, b, 1, &region);
}

// The fields that copies and resolves of both versions share.
#define IMAGES from.object->image, GENERAL, to.object->image, GENERAL
#define REGION layers_of(from), {}, layers_of(to), {}, extent_of(to)

static void copy_image(Player *p, Range from, Range to, bool version2) {
    VkImageCopy2 region = {VK_STRUCTURE_TYPE_IMAGE_COPY_2, nullptr, REGION};
    VkCopyImageInfo2 info = {VK_STRUCTURE_TYPE_COPY_IMAGE_INFO_2, nullptr, IMAGES, 1, &region};
    if (version2)
        VK(CmdCopyImage2)(commands(p), &info);
    else
        vkCmdCopyImage(commands(p), IMAGES, 1, &(VkImageCopy){REGION});
}

VERB(copy) {
    Range from = range(p, s, word(s, 0)), to = range(p, s, word(s, 1));
    bool version2 = number_option(s, "v", 1) == 2;
    if (is_image(from) != is_image(to))
        copy_buffer_and_image(p, from, to, version2);
    else
        (is_image(from) ? copy_image : copy_buffer)(p, from, to, version2);
}

VERB(resolve) {
    Range from = range(p, s, word(s, 0)), to = range(p, s, word(s, 1));
    VkImageResolve2 region = {VK_STRUCTURE_TYPE_IMAGE_RESOLVE_2, nullptr, REGION};
    VkResolveImageInfo2 info = {VK_STRUCTURE_TYPE_RESOLVE_IMAGE_INFO_2, nullptr, IMAGES, 1,
                                &region};
    if (number_option(s, "v", 1) == 2)
        VK(CmdResolveImage2)(commands(p), &info);
    else
        vkCmdResolveImage(commands(p), IMAGES, 1, &(VkImageResolve){REGION});
}

static VkOffset3D far_corner(Range image) {
    return (VkOffset3D){(int32_t)extent_of(image).width, (int32_t)extent_of(image).height, 1};
}

VERB(blit) {
    Range from = range(p, s, word(s, 0)), to = range(p, s, word(s, 1));
#define CORNERS layers_of(from), {{}, far_corner(from)}, layers_of(to), {{}, far_corner(to)}
    VkImageBlit2 region = {VK_STRUCTURE_TYPE_IMAGE_BLIT_2, nullptr, CORNERS};
    VkBlitImageInfo2 info = {VK_STRUCTURE_TYPE_BLIT_IMAGE_INFO_2, nullptr, IMAGES, 1, &region};
    if (number_option(s, "v", 1) == 2)
        VK(CmdBlitImage2)(commands(p), &info);
    else
        vkCmdBlitImage(commands(p), IMAGES, 1, &(VkImageBlit){CORNERS}, VK_FILTER_NEAREST);
}

// Between an image declared `host=1` and a buffer's mapping, or two such images, on the host.
VERB(host_copy) {
    Range from = range(p, s, word(s, 0)), to = range(p, s, word(s, 1));
    if (is_image(from) && is_image(to)) {
        VkImageCopy2 region = {VK_STRUCTURE_TYPE_IMAGE_COPY_2, nullptr, REGION};
        VkCopyImageToImageInfo info = {
            VK_STRUCTURE_TYPE_COPY_IMAGE_TO_IMAGE_INFO, nullptr, 0, IMAGES, 1, &region};
        CHECK(VK(CopyImageToImage)(device(p), &info));
    } else if (is_image(to)) {
        VkMemoryToImageCopy region = {VK_STRUCTURE_TYPE_MEMORY_TO_IMAGE_COPY, nullptr,
                                      from.object->mapped, .imageSubresource = layers_of(to),
                                      .imageExtent = extent_of(to)};
        VkCopyMemoryToImageInfo info = {VK_STRUCTURE_TYPE_COPY_MEMORY_TO_IMAGE_INFO,
                                        nullptr,
                                        0,
                                        to.object->image,
                                        GENERAL,
                                        1,
                                        &region};
        CHECK(VK(CopyMemoryToImage)(device(p), &info));
    } else {
        VkImageToMemoryCopy region = {VK_STRUCTURE_TYPE_IMAGE_TO_MEMORY_COPY, nullptr,
                                      to.object->mapped, .imageSubresource = layers_of(from),
                                      .imageExtent = extent_of(from)};
        VkCopyImageToMemoryInfo info = {VK_STRUCTURE_TYPE_COPY_IMAGE_TO_MEMORY_INFO,
                                        nullptr,
                                        0,
                                        from.object->image,
                                        GENERAL,
                                        1,
                                        &region};
        CHECK(VK(CopyImageToMemory)(device(p), &info));
    }
}

// Runs the body inside a query of compute invocations, and copies the 8-byte count to the buffer.
VERB(count_invocations) {
    Range to = range(p, s, word(s, 0));
    VkQueryPoolCreateInfo info = {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                  .queryType = VK_QUERY_TYPE_PIPELINE_STATISTICS, .queryCount = 1,
                                  .pipelineStatistics =
                                      VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT};
    Object *pool = keep(p, VK_OBJECT_TYPE_QUERY_POOL, nullptr);
    CHECK(vkCreateQueryPool(device(p), &info, nullptr, &pool->query_pool));
    vkCmdResetQueryPool(commands(p), pool->query_pool, 0, 1);
    vkCmdBeginQuery(commands(p), pool->query_pool, 0, 0);
    play(p, s->body);
    vkCmdEndQuery(commands(p), pool->query_pool, 0);
    vkCmdCopyQueryPoolResults(commands(p), pool->query_pool, 0, 1, to.object->buffer, to.offset, 8,
                              VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
}

VERB(timestamp) {
    VkQueryPoolCreateInfo info = {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                  .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 1};
    Object *pool = keep(p, VK_OBJECT_TYPE_QUERY_POOL, nullptr);
    CHECK(vkCreateQueryPool(device(p), &info, nullptr, &pool->query_pool));
    vkCmdResetQueryPool(commands(p), pool->query_pool, 0, 1);
    vkCmdWriteTimestamp(commands(p), VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool->query_pool, 0);
}

// Builds an acceleration structure from one box in a buffer declared `usage=geometry`.
VERB(build_structure) {
    VkAccelerationStructureGeometryKHR geometry = {
        VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR,
        .geometryType = VK_GEOMETRY_TYPE_AABBS_KHR,
        .geometry.aabbs = {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_AABBS_DATA_KHR,
                           nullptr,
                           {address_of(p, range(p, s, word(s, 0)))},
                           sizeof(VkAabbPositionsKHR)}};
    VkAccelerationStructureBuildGeometryInfoKHR build = {
        VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR,
        .type = VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR, .geometryCount = 1,
        .pGeometries = &geometry};
    VkAccelerationStructureBuildSizesInfoKHR sizes = {
        VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_SIZES_INFO_KHR};
    const VkAccelerationStructureBuildRangeInfoKHR one_box = {1}, *ranges = &one_box;
    VK(GetAccelerationStructureBuildSizesKHR)(device(p),
                                              VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR,
                                              &build, &one_box.primitiveCount, &sizes);
    VkAccelerationStructureCreateInfoKHR info = {
        VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_CREATE_INFO_KHR,
        .buffer = create_buffer(p, nullptr, sizes.accelerationStructureSize,
                                VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR)
                      ->buffer,
        .size = sizes.accelerationStructureSize, .type = build.type};
    Object *structure = keep(p, VK_OBJECT_TYPE_ACCELERATION_STRUCTURE_KHR, nullptr);
    CHECK(VK(CreateAccelerationStructureKHR)(device(p), &info, nullptr,
                                             &structure->acceleration_structure));
    build.dstAccelerationStructure = structure->acceleration_structure;
    Object *scratch =
        create_buffer(p, nullptr, sizes.buildScratchSize, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
    build.scratchData.deviceAddress = address_of(p, (Range){scratch});
    VK(CmdBuildAccelerationStructuresKHR)(commands(p), 1, &build, &ranges);
}
