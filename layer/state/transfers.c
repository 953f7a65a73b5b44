#include "state/transfers.h"

#include "state/format.h"

void transfer_bytes(Log *log, const Resource *buffer, uint64_t offset, uint64_t size,
                    AccessClass access_class) {
    Descriptor bytes = buffer_descriptor(buffer, offset, size);
    log_add_bytes(log, &bytes, WHOLE_RANGE, 0, 0, exactly(access_class));
}

static uint32_t end_of(int32_t offset, uint32_t extent) {
    return (uint32_t)MIN((uint64_t)MAX(offset, 0) + extent, UINT32_MAX);
}

void transfer_texels(Log *log, const Resource *image, const VkImageSubresourceLayers *layers,
                     VkOffset3D offset, VkExtent3D extent, AccessKind kind) {
    Descriptor view = image_descriptor(
        image, &(VkImageSubresourceRange){layers->aspectMask, layers->mipLevel, 1,
                                          layers->baseArrayLayer, layers->layerCount});
    Box box = {MAX(offset.x, 0),
               end_of(offset.x, extent.width),
               MAX(offset.y, 0),
               end_of(offset.y, extent.height),
               0,
               UINT32_MAX,
               0,
               1};
    if (image && image->shape.is_3d) {
        box.slice_begin = MAX(offset.z, 0);
        box.slice_end = end_of(offset.z, extent.depth);
    }
    log_add_texels(log, &view, &box, &kind);
}

void transfer_subresources(Log *log, const Resource *image, const VkImageSubresourceRange *range,
                           AccessClass access_class) {
    Descriptor view = image_descriptor(image, range);
    AccessKind kind = exactly(access_class);
    log_add_texels(log, &view, &WHOLE_BOX, &kind);
}

static PlaneFormat plane_of(const Resource *image, VkImageAspectFlags aspects) {
    if (!image)
        return (PlaneFormat){0, 1, 1};
    uint32_t planes = plane_mask(image->shape.planes, aspects);
    return format_plane(image->shape.format, planes ? __builtin_ctz(planes) : 0);
}

static uint64_t blocks(uint64_t texels, uint32_t block) {
    return (texels + block - 1) / block;
}

void transfer_image_copy(Log *log, const Resource *source, const Resource *target,
                         const VkImageCopy *region, AccessClass read, AccessClass write) {
    // The extent is in the source's texels, and a compressed block may match one of the other's.
    PlaneFormat from = plane_of(source, region->srcSubresource.aspectMask);
    PlaneFormat to = plane_of(target, region->dstSubresource.aspectMask);
    VkExtent3D extent = {blocks(region->extent.width, from.block_width) * to.block_width,
                         blocks(region->extent.height, from.block_height) * to.block_height,
                         region->extent.depth};
    transfer_texels(log, source, &region->srcSubresource, region->srcOffset, region->extent,
                    exactly(read));
    transfer_texels(log, target, &region->dstSubresource, region->dstOffset, extent,
                    exactly(write));
}

static VkExtent3D span_of(const VkOffset3D corners[2]) {
    return (VkExtent3D){llabs((int64_t)corners[1].x - corners[0].x),
                        llabs((int64_t)corners[1].y - corners[0].y),
                        llabs((int64_t)corners[1].z - corners[0].z)};
}

static VkOffset3D corner_of(const VkOffset3D corners[2]) {
    return (VkOffset3D){MIN(corners[0].x, corners[1].x), MIN(corners[0].y, corners[1].y),
                        MIN(corners[0].z, corners[1].z)};
}

void transfer_blit(Log *log, const Resource *source, const Resource *target,
                   const VkImageBlit *region) {
    transfer_texels(log, source, &region->srcSubresource, corner_of(region->srcOffsets),
                    span_of(region->srcOffsets), exactly(CLASS_BLIT_READ));
    transfer_texels(log, target, &region->dstSubresource, corner_of(region->dstOffsets),
                    span_of(region->dstOffsets), exactly(CLASS_BLIT_WRITE));
}

// `count` runs of `width` bytes, `stride` apart.
static void add_runs(Log *log, const Resource *buffer, uint64_t offset, uint64_t count,
                     uint64_t stride, uint64_t width, AccessKind kind) {
    if (!count)
        return;
    Descriptor bytes = buffer_descriptor(buffer, offset, (count - 1) * stride + width);
    bool fits = count > 1 && stride <= UINT32_MAX;
    kind.flags &= fits || count == 1 ? UINT8_MAX : ~ACCESS_EXACT;
    log_add_bytes(log, &bytes, WHOLE_RANGE, fits ? stride : 0, fits ? MIN(width, stride) : 0, kind);
}

// [copies-buffers-images-addressing]
void transfer_buffer_image(Log *log, const Resource *buffer, const Resource *image,
                           const VkBufferImageCopy *region, bool to_image) {
    const VkImageSubresourceLayers *layers = &region->imageSubresource;
    VkExtent3D extent = region->imageExtent;
    transfer_texels(log, image, layers, region->imageOffset, extent,
                    exactly(to_image ? CLASS_COPY_WRITE : CLASS_COPY_READ));
    AccessKind kind = exactly(to_image ? CLASS_COPY_READ : CLASS_COPY_WRITE);
    PlaneFormat format = plane_of(image, layers->aspectMask);
    if (!format.block_bytes) {
        kind.flags = 0;
        add_runs(log, buffer, region->bufferOffset, 1, 0, VK_WHOLE_SIZE, kind);
        return;
    }
    uint64_t slices = image->shape.is_3d
                          ? extent.depth
                          : MIN(layers->layerCount, image->shape.slices - layers->baseArrayLayer);
    uint64_t rows = blocks(extent.height, format.block_height);
    uint64_t slice_rows =
        blocks(MAX(region->bufferImageHeight, extent.height), format.block_height);
    kind.flags = slices > 1 && slice_rows > rows ? 0 : kind.flags;
    add_runs(log, buffer, region->bufferOffset, slices ? (slices - 1) * slice_rows + rows : 0,
             blocks(MAX(region->bufferRowLength, extent.width), format.block_width) *
                 format.block_bytes,
             blocks(extent.width, format.block_width) * format.block_bytes, kind);
}

void query_pool_create(Device *device, VkQueryPool handle, const VkQueryPoolCreateInfo *info) {
    QueryPool *pool = CREATE(device->query_pools, handle);
    if (!pool)
        return;
    if (info->queryType == VK_QUERY_TYPE_OCCLUSION || info->queryType == VK_QUERY_TYPE_TIMESTAMP)
        pool->values_per_query = 1;
    else if (info->queryType == VK_QUERY_TYPE_PIPELINE_STATISTICS)
        pool->values_per_query = __builtin_popcount(info->pipelineStatistics);
}

void transfer_queries(Log *log, const QueryPool *pool, const Resource *buffer, uint32_t count,
                      uint64_t offset, uint64_t stride, VkQueryResultFlags flags) {
    enum { MOST_VALUES = 16 };
    AccessKind kind = exactly(CLASS_COPY_WRITE);
    uint64_t values = pool ? pool->values_per_query : 0;
    if (!values || !(flags & (VK_QUERY_RESULT_WAIT_BIT | VK_QUERY_RESULT_PARTIAL_BIT)))
        kind.flags = 0; // A result that is not ready is not written.
    values = (values ? values : MOST_VALUES) + !!(flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT);
    add_runs(log, buffer, offset, count, stride, values * (flags & VK_QUERY_RESULT_64_BIT ? 8 : 4),
             kind);
}
