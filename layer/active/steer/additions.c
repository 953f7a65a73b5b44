#include "active/steer/additions.h"

#include <string.h>

#include "active/steer/tally.h"
#include "base/alloc.h"
#include "state/chain.h"

static void *keep(Additions *additions, void *block) {
    if (block && VEC_PUSH(additions->blocks, block))
        return block;
    free(block);
    return nullptr;
}

// The additions to one batch.
typedef struct {
    const Addition *first;
    uint32_t count;
} Run;

static bool next_run(const Additions *additions, Run *run) {
    const Addition *end = additions->each.items + additions->each.count;
    *run = (Run){run->first ? run->first + run->count : additions->each.items};
    while (run->first + run->count < end && run->first[run->count].batch == run->first->batch)
        run->count++;
    return run->count;
}

// A copy of an array with an item for each addition, which starts as a copy of a neighbour. The
// addition `i` is at run.first[i].position + i.
static void *widen(Additions *additions, Run run, const void *items, uint32_t count, size_t bytes) {
    char *wide = keep(additions, mem_new((size_t)count + run.count, bytes));
    for (uint32_t from = 0, added = 0; wide && from + added < count + run.count;) {
        memcpy(wide + (size_t)(from + added) * bytes,
               (const char *)items + MIN(from, count - 1) * bytes, bytes);
        if (added < run.count && run.first[added].position == from)
            added++;
        else
            from++;
    }
    return wide;
}

// A device group has a mask for each command buffer.
static bool widen_device_masks(Additions *additions, Run run, VkSubmitInfo *info) {
    const VkDeviceGroupSubmitInfo *given = CHAINED(info, DEVICE_GROUP_SUBMIT_INFO);
    if (!given || given->commandBufferCount != info->commandBufferCount)
        return true;
    VkDeviceGroupSubmitInfo *group = chain_edit(&additions->blocks, info, given->sType);
    if (!group)
        return false;
    group->commandBufferCount += run.count;
    group->pCommandBufferDeviceMasks = widen(additions, run, given->pCommandBufferDeviceMasks,
                                             given->commandBufferCount, sizeof(uint32_t));
    return group->pCommandBufferDeviceMasks;
}

static bool add_to_batch(Additions *additions, Run run, void *batch) {
    VkSubmitInfo info = *(VkSubmitInfo *)batch;
    VkCommandBuffer *buffers =
        widen(additions, run, info.pCommandBuffers, info.commandBufferCount, sizeof *buffers);
    if (!buffers || !widen_device_masks(additions, run, &info))
        return false;
    for (uint32_t i = 0; i < run.count; i++)
        buffers[run.first[i].position + i] = run.first[i].handle;
    info.pCommandBuffers = buffers;
    info.commandBufferCount += run.count;
    *(VkSubmitInfo *)batch = info;
    return true;
}

static bool add_to_batch2(Additions *additions, Run run, void *batch) {
    VkSubmitInfo2 *info = batch;
    VkCommandBufferSubmitInfo *buffers = widen(additions, run, info->pCommandBufferInfos,
                                               info->commandBufferInfoCount, sizeof *buffers);
    if (!buffers)
        return false;
    for (uint32_t i = 0; i < run.count; i++) {
        buffers[run.first[i].position + i].pNext = nullptr;
        buffers[run.first[i].position + i].commandBuffer = run.first[i].handle;
    }
    info->pCommandBufferInfos = buffers;
    info->commandBufferInfoCount += run.count;
    return true;
}

static const void *apply(Additions *additions, const void *infos, uint32_t count, size_t bytes,
                         bool (*add)(Additions *additions, Run run, void *batch)) {
    if (!additions->each.count)
        return infos;
    char *copy = keep(additions, mem_copy(infos, count * bytes));
    for (Run run = {}; next_run(additions, &run);)
        if (!copy || !add(additions, run, copy + run.first->batch * bytes))
            tally_not_cured(OBSTACLE_SUBMISSION, nullptr, nullptr);
    return copy ? copy : infos;
}

const VkSubmitInfo *additions_apply(Additions *additions, const VkSubmitInfo *infos,
                                    uint32_t count) {
    return apply(additions, infos, count, sizeof *infos, add_to_batch);
}

const VkSubmitInfo2 *additions_apply2(Additions *additions, const VkSubmitInfo2 *infos,
                                      uint32_t count) {
    return apply(additions, infos, count, sizeof *infos, add_to_batch2);
}

void additions_free(Additions *additions) {
    if (!additions->each.items)
        return;
    chain_copies_free(&additions->blocks);
    VEC_FREE(additions->each);
}
