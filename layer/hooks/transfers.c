// Copies, fills, clears, blits and resolves, on the device and on the host.
#include "state/transfers.h"
#include "hooks/hooks.h"
#include "report/report.h"
#include "state/outside.h"

#define BUFFER(handle) FIND(device->buffers, handle)
#define IMAGE(handle) FIND(device->images, handle)

// Records a transfer. `add` is a statement that adds the accesses of region `i` to `log`.
#define TRANSFER(name, region_count, add)                                                 \
    RECORDING(handle);                                                                    \
    Command *command =                                                                    \
        buffer ? command_buffer_add(buffer, COMMAND_TRANSFER, THIS_CALL(name)) : nullptr; \
    if (command) {                                                                        \
        Log *log = buffer->log;                                                           \
        for (uint32_t i = 0; i < (region_count); i++)                                     \
            add;                                                                          \
        log_end_work(log, command);                                                       \
    }

// The first version's region, from a later one with the same members.
#define IMAGE_COPY(r)                                                                     \
    (&(VkImageCopy){(r).srcSubresource, (r).srcOffset, (r).dstSubresource, (r).dstOffset, \
                    (r).extent})
#define BUFFER_IMAGE_COPY(r)                                                            \
    (&(VkBufferImageCopy){(r).bufferOffset, (r).bufferRowLength, (r).bufferImageHeight, \
                          (r).imageSubresource, (r).imageOffset, (r).imageExtent})
#define IMAGE_BLIT(r)                                       \
    (&(VkImageBlit){(r).srcSubresource,                     \
                    {(r).srcOffsets[0], (r).srcOffsets[1]}, \
                    (r).dstSubresource,                     \
                    {(r).dstOffsets[0], (r).dstOffsets[1]}})

static void copy_bytes(Log *log, const Resource *source, const Resource *target,
                       VkBufferCopy region) {
    transfer_bytes(log, source, region.srcOffset, region.size, CLASS_COPY_READ);
    transfer_bytes(log, target, region.dstOffset, region.size, CLASS_COPY_WRITE);
}

// VK_WHOLE_SIZE fills whole words only.
static void fill_bytes(Log *log, const Resource *target, uint64_t offset, uint64_t size) {
    if (target && size == VK_WHOLE_SIZE)
        size = (target->size_bytes - MIN(offset, target->size_bytes)) / 4 * 4;
    transfer_bytes(log, target, offset, size, CLASS_CLEAR_WRITE);
}

VOID_HOOK CmdCopyBuffer(VkCommandBuffer handle, VkBuffer source, VkBuffer target, uint32_t count,
                        const VkBufferCopy *regions) {
    TRANSFER(CmdCopyBuffer, count, copy_bytes(log, BUFFER(source), BUFFER(target), regions[i]));
    FORWARD(CmdCopyBuffer, handle, source, target, count, regions);
}

VOID_HOOK CmdCopyBuffer2(VkCommandBuffer handle, const VkCopyBufferInfo2 *info) {
    const VkBufferCopy2 *regions = info->pRegions;
    TRANSFER(
        CmdCopyBuffer2, info->regionCount,
        copy_bytes(log, BUFFER(info->srcBuffer), BUFFER(info->dstBuffer),
                   (VkBufferCopy){regions[i].srcOffset, regions[i].dstOffset, regions[i].size}));
    FORWARD(CmdCopyBuffer2, handle, info);
}

VOID_HOOK CmdFillBuffer(VkCommandBuffer handle, VkBuffer target, VkDeviceSize offset,
                        VkDeviceSize size, uint32_t value) {
    TRANSFER(CmdFillBuffer, 1, fill_bytes(log, BUFFER(target), offset, size));
    FORWARD(CmdFillBuffer, handle, target, offset, size, value);
}

VOID_HOOK CmdUpdateBuffer(VkCommandBuffer handle, VkBuffer target, VkDeviceSize offset,
                          VkDeviceSize size, const void *data) {
    TRANSFER(CmdUpdateBuffer, 1, fill_bytes(log, BUFFER(target), offset, size));
    FORWARD(CmdUpdateBuffer, handle, target, offset, size, data);
}

VOID_HOOK CmdCopyQueryPoolResults(VkCommandBuffer handle, VkQueryPool pool, uint32_t first,
                                  uint32_t count, VkBuffer target, VkDeviceSize offset,
                                  VkDeviceSize stride, VkQueryResultFlags flags) {
    TRANSFER(CmdCopyQueryPoolResults, 1,
             transfer_queries(log, FIND(device->query_pools, pool), BUFFER(target), count, offset,
                              stride, flags));
    FORWARD(CmdCopyQueryPoolResults, handle, pool, first, count, target, offset, stride, flags);
}

VOID_HOOK CmdCopyImage(VkCommandBuffer handle, VkImage source, VkImageLayout source_layout,
                       VkImage target, VkImageLayout target_layout, uint32_t count,
                       const VkImageCopy *regions) {
    TRANSFER(CmdCopyImage, count,
             transfer_image_copy(log, IMAGE(source), IMAGE(target), &regions[i], CLASS_COPY_READ,
                                 CLASS_COPY_WRITE));
    FORWARD(CmdCopyImage, handle, source, source_layout, target, target_layout, count, regions);
}

VOID_HOOK CmdCopyImage2(VkCommandBuffer handle, const VkCopyImageInfo2 *info) {
    TRANSFER(CmdCopyImage2, info->regionCount,
             transfer_image_copy(log, IMAGE(info->srcImage), IMAGE(info->dstImage),
                                 IMAGE_COPY(info->pRegions[i]), CLASS_COPY_READ, CLASS_COPY_WRITE));
    FORWARD(CmdCopyImage2, handle, info);
}

VOID_HOOK CmdResolveImage(VkCommandBuffer handle, VkImage source, VkImageLayout source_layout,
                          VkImage target, VkImageLayout target_layout, uint32_t count,
                          const VkImageResolve *regions) {
    TRANSFER(CmdResolveImage, count,
             transfer_image_copy(log, IMAGE(source), IMAGE(target), IMAGE_COPY(regions[i]),
                                 CLASS_RESOLVE_READ, CLASS_RESOLVE_WRITE));
    FORWARD(CmdResolveImage, handle, source, source_layout, target, target_layout, count, regions);
}

VOID_HOOK CmdResolveImage2(VkCommandBuffer handle, const VkResolveImageInfo2 *info) {
    TRANSFER(CmdResolveImage2, info->regionCount,
             transfer_image_copy(log, IMAGE(info->srcImage), IMAGE(info->dstImage),
                                 IMAGE_COPY(info->pRegions[i]), CLASS_RESOLVE_READ,
                                 CLASS_RESOLVE_WRITE));
    FORWARD(CmdResolveImage2, handle, info);
}

VOID_HOOK CmdBlitImage(VkCommandBuffer handle, VkImage source, VkImageLayout source_layout,
                       VkImage target, VkImageLayout target_layout, uint32_t count,
                       const VkImageBlit *regions, VkFilter filter) {
    TRANSFER(CmdBlitImage, count, transfer_blit(log, IMAGE(source), IMAGE(target), &regions[i]));
    FORWARD(CmdBlitImage, handle, source, source_layout, target, target_layout, count, regions,
            filter);
}

VOID_HOOK CmdBlitImage2(VkCommandBuffer handle, const VkBlitImageInfo2 *info) {
    TRANSFER(CmdBlitImage2, info->regionCount,
             transfer_blit(log, IMAGE(info->srcImage), IMAGE(info->dstImage),
                           IMAGE_BLIT(info->pRegions[i])));
    FORWARD(CmdBlitImage2, handle, info);
}

VOID_HOOK CmdCopyBufferToImage(VkCommandBuffer handle, VkBuffer source, VkImage target,
                               VkImageLayout layout, uint32_t count,
                               const VkBufferImageCopy *regions) {
    TRANSFER(CmdCopyBufferToImage, count,
             transfer_buffer_image(log, BUFFER(source), IMAGE(target), &regions[i], true));
    FORWARD(CmdCopyBufferToImage, handle, source, target, layout, count, regions);
}

VOID_HOOK CmdCopyBufferToImage2(VkCommandBuffer handle, const VkCopyBufferToImageInfo2 *info) {
    TRANSFER(CmdCopyBufferToImage2, info->regionCount,
             transfer_buffer_image(log, BUFFER(info->srcBuffer), IMAGE(info->dstImage),
                                   BUFFER_IMAGE_COPY(info->pRegions[i]), true));
    FORWARD(CmdCopyBufferToImage2, handle, info);
}

VOID_HOOK CmdCopyImageToBuffer(VkCommandBuffer handle, VkImage source, VkImageLayout layout,
                               VkBuffer target, uint32_t count, const VkBufferImageCopy *regions) {
    TRANSFER(CmdCopyImageToBuffer, count,
             transfer_buffer_image(log, BUFFER(target), IMAGE(source), &regions[i], false));
    FORWARD(CmdCopyImageToBuffer, handle, source, layout, target, count, regions);
}

VOID_HOOK CmdCopyImageToBuffer2(VkCommandBuffer handle, const VkCopyImageToBufferInfo2 *info) {
    TRANSFER(CmdCopyImageToBuffer2, info->regionCount,
             transfer_buffer_image(log, BUFFER(info->dstBuffer), IMAGE(info->srcImage),
                                   BUFFER_IMAGE_COPY(info->pRegions[i]), false));
    FORWARD(CmdCopyImageToBuffer2, handle, info);
}

VOID_HOOK CmdClearColorImage(VkCommandBuffer handle, VkImage image, VkImageLayout layout,
                             const VkClearColorValue *value, uint32_t count,
                             const VkImageSubresourceRange *ranges) {
    TRANSFER(CmdClearColorImage, count,
             transfer_subresources(log, IMAGE(image), &ranges[i], CLASS_CLEAR_WRITE));
    FORWARD(CmdClearColorImage, handle, image, layout, value, count, ranges);
}

VOID_HOOK CmdClearDepthStencilImage(VkCommandBuffer handle, VkImage image, VkImageLayout layout,
                                    const VkClearDepthStencilValue *value, uint32_t count,
                                    const VkImageSubresourceRange *ranges) {
    TRANSFER(CmdClearDepthStencilImage, count,
             transfer_subresources(log, IMAGE(image), &ranges[i], CLASS_CLEAR_WRITE));
    FORWARD(CmdClearDepthStencilImage, handle, image, layout, value, count, ranges);
}

// As TRANSFER, for one that the host carries out at once.
#define HOST_TRANSFER(name, region_count, add)           \
    Device *device = device_of(handle);                  \
    lock_acquire(&device->lock);                         \
    Log *log = outside_begin(device, THIS_CALL(name));   \
    for (uint32_t i = 0; log && i < (region_count); i++) \
        add;                                             \
    if (log)                                             \
        outside_end_on_host(device);                     \
    lock_release(&device->lock);                         \
    report_deliver(device)

#define HOST_TEXELS(image, region, access_class)                                         \
    transfer_texels(log, IMAGE(image), &(region).imageSubresource, (region).imageOffset, \
                    (region).imageExtent, exactly(access_class))

RESULT_HOOK CopyMemoryToImage(VkDevice handle, const VkCopyMemoryToImageInfo *info) {
    HOST_TRANSFER(CopyMemoryToImage, info->regionCount,
                  HOST_TEXELS(info->dstImage, info->pRegions[i], CLASS_OUTSIDE_WRITE));
    return device->next.CopyMemoryToImage(handle, info);
}

RESULT_HOOK CopyImageToMemory(VkDevice handle, const VkCopyImageToMemoryInfo *info) {
    HOST_TRANSFER(CopyImageToMemory, info->regionCount,
                  HOST_TEXELS(info->srcImage, info->pRegions[i], CLASS_OUTSIDE_READ));
    return device->next.CopyImageToMemory(handle, info);
}

RESULT_HOOK CopyImageToImage(VkDevice handle, const VkCopyImageToImageInfo *info) {
    HOST_TRANSFER(CopyImageToImage, info->regionCount,
                  transfer_image_copy(log, IMAGE(info->srcImage), IMAGE(info->dstImage),
                                      IMAGE_COPY(info->pRegions[i]), CLASS_OUTSIDE_READ,
                                      CLASS_OUTSIDE_WRITE));
    return device->next.CopyImageToImage(handle, info);
}

RESULT_HOOK TransitionImageLayout(VkDevice handle, uint32_t count,
                                  const VkHostImageLayoutTransitionInfo *infos) {
    HOST_TRANSFER(TransitionImageLayout, count,
                  transfer_subresources(
                      log,
                      infos[i].oldLayout != infos[i].newLayout ? IMAGE(infos[i].image) : nullptr,
                      &infos[i].subresourceRange, CLASS_OUTSIDE_WRITE));
    return device->next.TransitionImageLayout(handle, count, infos);
}

const Hook transfer_hooks[] = {HOOK(CmdCopyBuffer),
                               HOOK(CmdCopyBuffer2),
                               HOOK(CmdFillBuffer),
                               HOOK(CmdUpdateBuffer),
                               HOOK(CmdCopyQueryPoolResults),
                               HOOK(CmdCopyImage),
                               HOOK(CmdCopyImage2),
                               HOOK(CmdResolveImage),
                               HOOK(CmdResolveImage2),
                               HOOK(CmdBlitImage),
                               HOOK(CmdBlitImage2),
                               HOOK(CmdCopyBufferToImage),
                               HOOK(CmdCopyBufferToImage2),
                               HOOK(CmdCopyImageToBuffer),
                               HOOK(CmdCopyImageToBuffer2),
                               HOOK(CmdClearColorImage),
                               HOOK(CmdClearDepthStencilImage),
                               HOOK(CopyMemoryToImage),
                               HOOK(CopyImageToMemory),
                               HOOK(CopyImageToImage),
                               HOOK(TransitionImageLayout),
                               {}};
