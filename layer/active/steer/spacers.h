// Command buffers of the layer's own that hold one barrier, to go between the application's.
#pragma once

#include "active/insert.h"
#include "state/queue.h"

typedef struct {
    uint32_t family;
    bool is_protected;
    VkCommandPool pool;
    VkCommandBuffer buffers[WIDTH_COUNT];
} SpacerPool;

typedef VEC(SpacerPool) Spacers;

// It may be submitted any number of times at once. Null if it could not be made.
VkCommandBuffer spacers_get(Spacers *spacers, const Queue *queue, bool is_protected,
                            BarrierWidth width);
void spacers_free(Spacers *spacers, const Device *device);
