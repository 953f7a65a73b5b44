// Puts the wrappers into the application's submissions, and looks for results after its waits.
#include <utlist.h>

#include "active/instrument/parts.h"
#include "state/chain.h"

// Each fence costs a call of its own.
enum { RUNS_PER_FENCE = 4 };

// One call's way through its command buffers and its runs.
typedef struct {
    Instrument *instrument;
    QueueRuns *queue;
    RunState *first, *current;
    VkCommandBuffer copies; // Of deferred runs, ahead of the call's own batches. May be null.
    uint32_t run_count, tracked_buffers;
    uint64_t begin_ns;
} Walk;

// Another thread may see the work finish before the call returns, so the runs are pending at once.
static Walk walk_begin(VkQueue handle, bool may_be_awaited) {
    Walk walk = {instrument_of(handle), .begin_ns = platform_now_ns()};
    lock_acquire(&walk.instrument->device->lock);
    QueueRuns *queue = walk.queue = FIND(walk.instrument->queues, handle);
    if (queue) {
        RunState *copier = deferral_decide(walk.instrument, queue, may_be_awaited);
        walk.copies = copier && copier->is_recorded ? copier->wrapper.after : VK_NULL_HANDLE;
        walk.current = queue->prepared;
        walk.first = walk.copies ? copier : walk.current;
        DL_CONCAT(queue->pending, queue->prepared);
        for (const RunState *state = walk.first; state; state = state->next)
            walk.run_count += !state->is_deferred;
        queue->uncollected = queue->uncollected ? queue->uncollected : walk.first;
        queue->prepared = nullptr;
        queue->noticed_buffers = 0;
    }
    return walk;
}

// Writes what stands for one of the application's command buffers, and returns how many that is.
static uint32_t walk_step(Walk *walk, VkCommandBuffer handle, VkCommandBuffer out[3]) {
    RunState *state = walk->current;
    bool counts = state && command_buffer_find(walk->instrument->device, handle);
    uint32_t index = walk->tracked_buffers, count = 0;
    walk->tracked_buffers += counts;
    if (counts && index == state->first_buffer && state->is_recorded && state->has_before)
        out[count++] = state->wrapper.before;
    out[count++] = handle;
    if (counts && index + 1 == state->first_buffer + state->run.execution_count) {
        if (state->is_recorded)
            out[count++] = state->wrapper.after;
        walk->current = state->next;
    }
    return count;
}

// The deferred runs before these are lost with them.
static void give_up(QueueRuns *queue, RunState *state) {
    for (; state; state = state->next) {
        state->is_recorded = state->is_deferred = false;
        queue->deferred_count = 0;
    }
}

static void walk_pause(const Walk *walk, bool is_edited) {
    give_up(walk->queue, is_edited ? walk->current : walk->first);
    walk->instrument->submit_ns += platform_now_ns() - walk->begin_ns;
    lock_release(&walk->instrument->device->lock);
}

static bool submit_fence(const Instrument *instrument, VkQueue handle, Wrapper *wrapper) {
    VkFence fence;
    if (!wrapper->fence &&
        instrument->next.CreateFence(instrument->device->handle,
                                     &(VkFenceCreateInfo){VK_STRUCTURE_TYPE_FENCE_CREATE_INFO},
                                     nullptr, &fence) == VK_SUCCESS)
        wrapper->fence = fence;
    return wrapper->fence &&
           instrument->next.QueueSubmit(handle, 0, nullptr, wrapper->fence) == VK_SUCCESS;
}

// No run of the call can have been reused, as that takes a later fence.
static VkResult walk_end(const Walk *walk, VkQueue handle, VkResult result) {
    if (!walk->first)
        return result;
    uint64_t begin_ns = platform_now_ns();
    QueueRuns *queue = walk->queue;
    RunState *last = walk->first;
    while (last->next)
        last = last->next;
    queue->unfenced_runs += walk->run_count;
    bool is_fenced = result == VK_SUCCESS && !last->is_deferred &&
                     queue->unfenced_runs >= RUNS_PER_FENCE &&
                     submit_fence(walk->instrument, handle, &last->wrapper);
    lock_acquire(&walk->instrument->device->lock);
    if (result != VK_SUCCESS)
        give_up(queue, walk->first);
    last->has_fence = is_fenced;
    queue->unfenced_runs *= !is_fenced;
    walk->instrument->submit_ns += platform_now_ns() - begin_ns;
    lock_release(&walk->instrument->device->lock);
    return result;
}

// Zeroed memory that lasts until the copies are freed.
static void *scratch(ChainCopies *copies, size_t count, size_t item_bytes) {
    void *block = VEC_RESERVE(*copies, 1) ? mem_new(count, item_bytes) : nullptr;
    if (block)
        copies->items[copies->count++] = block;
    return block;
}

// The group has one device, so the masks are all alike, but there must be enough of them.
static bool edit_device_masks(ChainCopies *copies, VkSubmitInfo *info) {
    if (!CHAINED(info, DEVICE_GROUP_SUBMIT_INFO))
        return true;
    VkDeviceGroupSubmitInfo *group =
        chain_edit(copies, info, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO);
    uint32_t *masks = group ? scratch(copies, info->commandBufferCount, sizeof *masks) : nullptr;
    if (!masks)
        return false;
    for (uint32_t i = 0; i < info->commandBufferCount; i++)
        masks[i] = 1;
    group->commandBufferCount = info->commandBufferCount;
    group->pCommandBufferDeviceMasks = masks;
    return true;
}

static bool edit_batch(Walk *walk, ChainCopies *copies, VkSubmitInfo *info) {
    VkCommandBuffer *buffers =
        scratch(copies, info->commandBufferCount, 3 * sizeof(VkCommandBuffer));
    uint32_t count = 0;
    if (!buffers)
        return false;
    for (uint32_t i = 0; i < info->commandBufferCount; i++)
        count += walk_step(walk, info->pCommandBuffers[i], buffers + count);
    info->commandBufferCount = count;
    info->pCommandBuffers = buffers;
    return edit_device_masks(copies, info);
}

static bool edit_batch2(Walk *walk, ChainCopies *copies, VkSubmitInfo2 *info) {
    VkCommandBufferSubmitInfo *buffers =
        scratch(copies, info->commandBufferInfoCount, 3 * sizeof *buffers);
    VkSemaphoreSubmitInfo *signals =
        scratch(copies, info->signalSemaphoreInfoCount, sizeof *signals);
    uint32_t count = 0;
    if (!buffers || !signals)
        return false;
    for (uint32_t i = 0; i < info->commandBufferInfoCount; i++) {
        const VkCommandBufferSubmitInfo *given = &info->pCommandBufferInfos[i];
        VkCommandBuffer handles[3];
        for (uint32_t j = 0, n = walk_step(walk, given->commandBuffer, handles); j < n; j++)
            buffers[count++] = handles[j] == given->commandBuffer
                                   ? *given
                                   : (VkCommandBufferSubmitInfo){given->sType, nullptr, handles[j]};
    }
    // Whoever sees a signal may reuse the command buffers, so the copies must be done by then.
    for (uint32_t i = 0; i < info->signalSemaphoreInfoCount; i++) {
        signals[i] = info->pSignalSemaphoreInfos[i];
        signals[i].stageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT;
    }
    info->commandBufferInfoCount = count;
    info->pCommandBufferInfos = buffers;
    info->pSignalSemaphoreInfos = signals;
    return true;
}

static VkSubmitInfo batch_of(const VkCommandBufferSubmitInfo *buffer) {
    return (VkSubmitInfo){VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                          .pCommandBuffers = &buffer->commandBuffer};
}

static VkSubmitInfo2 batch2_of(const VkCommandBufferSubmitInfo *buffer) {
    return (VkSubmitInfo2){VK_STRUCTURE_TYPE_SUBMIT_INFO_2, .commandBufferInfoCount = 1,
                           .pCommandBufferInfos = buffer};
}

#define SUBMIT_FUNCTION(name, Info, signal_count, make, edit)                                     \
    BENEATH_RESULT name(VkQueue handle, uint32_t count, const Info *given, VkFence fence) {       \
        bool may_be_awaited = fence != VK_NULL_HANDLE;                                            \
        for (uint32_t i = 0; i < count; i++)                                                      \
            may_be_awaited |= given[i].signal_count != 0;                                         \
        Walk walk = walk_begin(handle, may_be_awaited);                                           \
        VkCommandBufferSubmitInfo ahead = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr, \
                                           walk.copies};                                          \
        uint32_t added = walk.copies != VK_NULL_HANDLE;                                           \
        ChainCopies copies = {};                                                                  \
        Info *infos = scratch(&copies, added + count, sizeof *infos);                             \
        if (infos && added)                                                                       \
            infos[0] = make(&ahead);                                                              \
        for (uint32_t i = 0; infos && i < count; i++) {                                           \
            infos[added + i] = given[i];                                                          \
            infos = edit(&walk, &copies, &infos[added + i]) ? infos : nullptr;                    \
        }                                                                                         \
        walk_pause(&walk, infos != nullptr);                                                      \
        VkResult result = walk.instrument->next.name(handle, infos ? added + count : count,       \
                                                     infos ? infos : given, fence);               \
        chain_copies_free(&copies);                                                               \
        return walk_end(&walk, handle, result);                                                   \
    }

SUBMIT_FUNCTION(QueueSubmit, VkSubmitInfo, signalSemaphoreCount, batch_of, edit_batch)
SUBMIT_FUNCTION(QueueSubmit2, VkSubmitInfo2, signalSemaphoreInfoCount, batch2_of, edit_batch2)

// Ahead of a wait for one queue, or for all if that is null. The caller has them to itself.
static void copy_deferred_runs(Instrument *instrument, VkQueue only) {
    for (;;) {
        lock_acquire(&instrument->device->lock);
        VkQueue handle = deferring_queue(instrument, only);
        lock_release(&instrument->device->lock);
        if (!handle)
            return;
        Walk walk = walk_begin(handle, true);
        walk_pause(&walk, true);
        VkCommandBufferSubmitInfo buffer = {.commandBuffer = walk.copies};
        VkSubmitInfo info = batch_of(&buffer);
        if (walk.copies)
            walk_end(&walk, handle, instrument->next.QueueSubmit(handle, 1, &info, VK_NULL_HANDLE));
    }
}

static VkResult collect_after(Instrument *instrument, VkResult result) {
    if (result == VK_SUCCESS) {
        lock_acquire(&instrument->device->lock);
        runs_collect(instrument);
        lock_release(&instrument->device->lock);
    }
    return result;
}

#define WAIT(name, ...)                             \
    Instrument *instrument = instrument_of(handle); \
    return collect_after(instrument, instrument->next.name(__VA_ARGS__))

BENEATH_RESULT WaitForFences(VkDevice handle, uint32_t count, const VkFence *fences, VkBool32 all,
                             uint64_t timeout) {
    WAIT(WaitForFences, handle, count, fences, all, timeout);
}

BENEATH_RESULT GetFenceStatus(VkDevice handle, VkFence fence) {
    WAIT(GetFenceStatus, handle, fence);
}

BENEATH_RESULT WaitSemaphores(VkDevice handle, const VkSemaphoreWaitInfo *info, uint64_t timeout) {
    WAIT(WaitSemaphores, handle, info, timeout);
}

BENEATH_RESULT GetSemaphoreCounterValue(VkDevice handle, VkSemaphore semaphore, uint64_t *value) {
    WAIT(GetSemaphoreCounterValue, handle, semaphore, value);
}

BENEATH_RESULT GetEventStatus(VkDevice handle, VkEvent event) {
    Instrument *instrument = instrument_of(handle);
    VkResult status = instrument->next.GetEventStatus(handle, event);
    collect_after(instrument, status == VK_EVENT_SET ? VK_SUCCESS : status);
    return status;
}

BENEATH_RESULT QueueWaitIdle(VkQueue handle) {
    copy_deferred_runs(instrument_of(handle), handle);
    WAIT(QueueWaitIdle, handle);
}

BENEATH_RESULT DeviceWaitIdle(VkDevice handle) {
    copy_deferred_runs(instrument_of(handle), VK_NULL_HANDLE);
    WAIT(DeviceWaitIdle, handle);
}

void submissions_attach(Instrument *instrument) {
    handles_init(&instrument->queues, (ObjectType){sizeof(QueueRuns)});
    INTERPOSE(instrument, QueueSubmit);
    INTERPOSE(instrument, QueueSubmit2);
    INTERPOSE(instrument, WaitForFences);
    INTERPOSE(instrument, GetFenceStatus);
    INTERPOSE(instrument, WaitSemaphores);
    INTERPOSE(instrument, GetSemaphoreCounterValue);
    INTERPOSE(instrument, GetEventStatus);
    INTERPOSE(instrument, QueueWaitIdle);
    INTERPOSE(instrument, DeviceWaitIdle);
}
