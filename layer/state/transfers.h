// The regions that copies, blits, resolves and clears name, as accesses of a log's last command.
#pragma once

#include "state/accesses.h"

// Each takes a resource that may be null.
void transfer_bytes(Log *log, const Resource *buffer, uint64_t offset, uint64_t size,
                    AccessClass access_class);
void transfer_texels(Log *log, const Resource *image, const VkImageSubresourceLayers *layers,
                     VkOffset3D offset, VkExtent3D extent, AccessKind kind);
void transfer_subresources(Log *log, const Resource *image, const VkImageSubresourceRange *range,
                           AccessClass access_class);

void transfer_image_copy(Log *log, const Resource *source, const Resource *target,
                         const VkImageCopy *region, AccessClass read, AccessClass write);
void transfer_blit(Log *log, const Resource *source, const Resource *target,
                   const VkImageBlit *region);
void transfer_buffer_image(Log *log, const Resource *buffer, const Resource *image,
                           const VkBufferImageCopy *region, bool to_image);

typedef struct {
    Object object;
    uint32_t values_per_query; // 0 if unknown.
} QueryPool;

void query_pool_create(Device *device, VkQueryPool handle, const VkQueryPoolCreateInfo *info);
void transfer_queries(Log *log, const QueryPool *pool, const Resource *buffer, uint32_t count,
                      uint64_t offset, uint64_t stride, VkQueryResultFlags flags);
