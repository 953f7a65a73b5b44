// The facts about formats that place a texel in a buffer or a plane.
#pragma once

#include <stdint.h>
#include <vulkan/vulkan_core.h>

typedef struct {
    uint8_t block_bytes; // Of one plane or aspect in a buffer. 0 if the format is unknown.
    uint8_t block_width, block_height;
    uint8_t width_shift, height_shift; // The plane is this much smaller than the image.
} PlaneFormat;

// Depth and stencil count as planes, in that order.
uint32_t format_plane_count(VkFormat format);
VkImageAspectFlags format_aspects(VkFormat format);
PlaneFormat format_plane(VkFormat format, uint32_t plane);

// The planes that `aspects` name in a format that has `count` of them.
static inline uint32_t plane_mask(uint32_t count, VkImageAspectFlags aspects) {
    uint32_t all = (1U << count) - 1;
    if (all == 1 || aspects & VK_IMAGE_ASPECT_COLOR_BIT)
        return all;
    return all & (aspects / VK_IMAGE_ASPECT_DEPTH_BIT % 4 | aspects / VK_IMAGE_ASPECT_PLANE_0_BIT);
}
