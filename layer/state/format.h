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
uint32_t format_plane_mask(VkFormat format, VkImageAspectFlags aspects);
VkImageAspectFlags format_aspects(VkFormat format);
PlaneFormat format_plane(VkFormat format, uint32_t plane);
