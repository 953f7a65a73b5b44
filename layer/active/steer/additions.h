// Adds command buffers to the batches of one vkQueueSubmit or vkQueueSubmit2.
#pragma once

#include "active/instrument/features.h"

typedef struct {
    uint32_t batch;
    uint32_t position; // It goes ahead of this one of the batch's own, or after them all.
    VkCommandBuffer handle;
} Addition;

// Start from zero, but for the first member.
typedef struct {
    bool may_be_awaited; // The call has a fence, or more than one batch.
    VEC(Addition) each;  // In order.
    ChainCopies blocks;
} Additions;

// What to submit in place of `infos`, valid until additions_free().
const VkSubmitInfo *additions_apply(Additions *additions, const VkSubmitInfo *infos,
                                    uint32_t count);
const VkSubmitInfo2 *additions_apply2(Additions *additions, const VkSubmitInfo2 *infos,
                                      uint32_t count);
void additions_free(Additions *additions);
