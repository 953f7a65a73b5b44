// Records the layer's own barriers. All are global memory barriers through vkCmdPipelineBarrier,
// which every API version has. None may go inside a render pass, or between two parts of one.
#pragma once

#include "state/device.h"

// A wider barrier costs more: on NVIDIA, one for all commands twice as much as one for compute.
typedef enum {
    WIDTH_COMPUTE,  // Among compute shaders and transfers.
    WIDTH_INDIRECT, // The same, and indirect arguments.
    WIDTH_FULL,     // Among all commands.
    WIDTH_HOST,     // From all commands to the host's reads.
    WIDTH_COUNT
} BarrierWidth;

void insert_start();

// The narrowest barrier that a queue of the family accepts, and that orders each of the classes
// before each.
BarrierWidth insert_width(const Device *device, uint32_t family, ClassMask classes);

extern const Scope *insert_scopes[WIDTH_COUNT];

static inline const Scope *insert_scope(BarrierWidth width) {
    return insert_scopes[width];
}

// C code for the same barrier.
const char *insert_code(BarrierWidth width);

// WIDTH_FULL and WIDTH_HOST are valid on every queue.
void insert_barrier(const Device *device, VkCommandBuffer handle, BarrierWidth width);
// With `legacy`, the masks must fit 32 bits; without, the device must have synchronization2 on.
void insert_masks(const Device *device, VkCommandBuffer handle, Masks masks, bool legacy);
