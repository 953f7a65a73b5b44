// Submissions. Each is analysed before the driver gets it, so that its findings are on disk if it
// brings the process down, and no other thread can see it finish before the layer knows of it.
#include "active/steer/steer.h"
#include "hooks/hooks.h"
#include "hooks/process.h"
#include "report/report.h"
#include "state/chain.h"
#include "state/queue.h"

#define SEMAPHORE(handle) FIND(device->semaphores, handle)
#define ALL_STAGES VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT

VOID_HOOK GetDeviceQueue(VkDevice handle, uint32_t family, uint32_t index, VkQueue *queue) {
    Device *device = device_of(handle);
    device->next.GetDeviceQueue(handle, family, index, queue);
    queue_create(device, *queue, family, 0);
}

VOID_HOOK GetDeviceQueue2(VkDevice handle, const VkDeviceQueueInfo2 *info, VkQueue *queue) {
    Device *device = device_of(handle);
    device->next.GetDeviceQueue2(handle, info, queue);
    queue_create(device, *queue, info->queueFamilyIndex, info->flags);
}

// Takes the device's lock. Null if the queue is not tracked.
static Queue *begin_analysis(Device *device, VkQueue handle) {
    Queue *queue = FIND(device->queues, handle);
    if (queue && queue->is_internally_synchronized)
        lock_acquire(&queue->submit_lock);
    lock_acquire(&device->lock);
    return queue;
}

static void end_analysis(Device *device, Queue *queue, Call call, VkFence fence) {
    Batch *batch = fence ? batch_begin(queue, BATCH_WORK, call) : nullptr;
    batch_add_signal(batch, FIND(device->fences, fence), 0, ALL_STAGES);
    batch_submit(batch);
    lock_release(&device->lock);
    report_deliver(device);
}

static VkResult end_submission(Device *device, Queue *queue, VkResult result) {
    if (queue && queue->is_internally_synchronized)
        lock_release(&queue->submit_lock);
    return process_check_loss(device, result);
}

static void submit_work(Batch *batch, uint32_t index, uint32_t buffer_count, Additions *additions) {
    if (steer_is_on())
        steer_batch(batch, index, buffer_count, additions);
    else
        batch_submit(batch);
}

// The semaphores of a VkSubmitInfo or a VkBindSparseInfo.
typedef struct {
    const void *chain;
    uint32_t wait_count, signal_count;
    const VkSemaphore *waits, *signals;
    const VkPipelineStageFlags *wait_stages; // Null for all.
} LegacySemaphores;

static void add_legacy_semaphores(Device *device, Batch *batch, LegacySemaphores given) {
    static const VkTimelineSemaphoreSubmitInfo none;
    const VkTimelineSemaphoreSubmitInfo *values =
        chain_find(given.chain, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    values = values ? values : &none;
    for (uint32_t i = 0; i < given.wait_count; i++) {
        bool has_value = values->pWaitSemaphoreValues && i < values->waitSemaphoreValueCount;
        batch_add_wait(batch, SEMAPHORE(given.waits[i]),
                       has_value ? values->pWaitSemaphoreValues[i] : 0,
                       given.wait_stages ? given.wait_stages[i] : ALL_STAGES);
    }
    for (uint32_t i = 0; i < given.signal_count; i++) {
        bool has_value = values->pSignalSemaphoreValues && i < values->signalSemaphoreValueCount;
        batch_add_signal(batch, SEMAPHORE(given.signals[i]),
                         has_value ? values->pSignalSemaphoreValues[i] : 0, ALL_STAGES);
    }
}

#define LEGACY_SEMAPHORES(info, stages)                                                          \
    ((LegacySemaphores){(info)->pNext, (info)->waitSemaphoreCount, (info)->signalSemaphoreCount, \
                        (info)->pWaitSemaphores, (info)->pSignalSemaphores, stages})

RESULT_HOOK QueueSubmit(VkQueue handle, uint32_t count, const VkSubmitInfo *infos, VkFence fence) {
    Device *device = device_of(handle);
    Call call = THIS_CALL(QueueSubmit);
    Additions additions = {fence || count > 1};
    if (steer_is_on() && !(count && infos->commandBufferCount))
        steer_show_results(device, handle);
    Queue *queue = begin_analysis(device, handle);
    for (uint32_t i = 0; i < count; i++) {
        const VkSubmitInfo *info = &infos[i];
        Batch *batch = batch_begin(queue, BATCH_WORK, call);
        add_legacy_semaphores(device, batch, LEGACY_SEMAPHORES(info, info->pWaitDstStageMask));
        for (uint32_t j = 0; j < info->commandBufferCount; j++)
            batch_add_commands(batch, info->pCommandBuffers[j]);
        submit_work(batch, i, info->commandBufferCount, &additions);
    }
    end_analysis(device, queue, call, fence);
    VkResult result =
        device->next.QueueSubmit(handle, count, additions_apply(&additions, infos, count), fence);
    additions_free(&additions);
    return end_submission(device, queue, result);
}

RESULT_HOOK QueueSubmit2(VkQueue handle, uint32_t count, const VkSubmitInfo2 *infos,
                         VkFence fence) {
    Device *device = device_of(handle);
    Call call = THIS_CALL(QueueSubmit2);
    Additions additions = {fence || count > 1};
    if (steer_is_on() && !(count && infos->commandBufferInfoCount))
        steer_show_results(device, handle);
    Queue *queue = begin_analysis(device, handle);
    for (uint32_t i = 0; i < count; i++) {
        const VkSubmitInfo2 *info = &infos[i];
        const VkSemaphoreSubmitInfo *waits = info->pWaitSemaphoreInfos,
                                    *signals = info->pSignalSemaphoreInfos;
        Batch *batch = batch_begin(queue, BATCH_WORK, call);
        for (uint32_t j = 0; j < info->waitSemaphoreInfoCount; j++)
            batch_add_wait(batch, SEMAPHORE(waits[j].semaphore), waits[j].value,
                           waits[j].stageMask);
        for (uint32_t j = 0; j < info->commandBufferInfoCount; j++)
            batch_add_commands(batch, info->pCommandBufferInfos[j].commandBuffer);
        for (uint32_t j = 0; j < info->signalSemaphoreInfoCount; j++)
            batch_add_signal(batch, SEMAPHORE(signals[j].semaphore), signals[j].value,
                             signals[j].stageMask);
        submit_work(batch, i, info->commandBufferInfoCount, &additions);
    }
    end_analysis(device, queue, call, fence);
    VkResult result =
        device->next.QueueSubmit2(handle, count, additions_apply2(&additions, infos, count), fence);
    additions_free(&additions);
    return end_submission(device, queue, result);
}

RESULT_HOOK QueueBindSparse(VkQueue handle, uint32_t count, const VkBindSparseInfo *infos,
                            VkFence fence) {
    Device *device = device_of(handle);
    Call call = THIS_CALL(QueueBindSparse);
    Queue *queue = begin_analysis(device, handle);
    device_lose_coverage(device, "sparse_binding",
                         "sparse binds: what sparse resources share with others is not seen");
    for (uint32_t i = 0; i < count; i++) {
        Batch *batch = batch_begin(queue, BATCH_WORK, call);
        add_legacy_semaphores(device, batch, LEGACY_SEMAPHORES(&infos[i], nullptr));
        batch_submit(batch);
    }
    end_analysis(device, queue, call, fence);
    return end_submission(device, queue, device->next.QueueBindSparse(handle, count, infos, fence));
}

RESULT_HOOK QueuePresentKHR(VkQueue handle, const VkPresentInfoKHR *info) {
    Device *device = device_of(handle);
    Call call = THIS_CALL(QueuePresentKHR);
    const VkSwapchainPresentFenceInfoKHR *fences = CHAINED(info, SWAPCHAIN_PRESENT_FENCE_INFO_KHR);
    Queue *queue = begin_analysis(device, handle);
    Batch *batch = batch_begin(queue, BATCH_PRESENT, call);
    for (uint32_t i = 0; i < info->waitSemaphoreCount; i++)
        batch_add_wait(batch, SEMAPHORE(info->pWaitSemaphores[i]), 0, ALL_STAGES);
    for (uint32_t i = 0; i < info->swapchainCount; i++)
        batch_add_image(batch, info->pSwapchains[i], info->pImageIndices[i]);
    for (uint32_t i = 0; fences && i < fences->swapchainCount; i++)
        batch_add_signal(batch, FIND(device->fences, fences->pFences[i]), 0, ALL_STAGES);
    batch_submit(batch);
    end_analysis(device, queue, call, VK_NULL_HANDLE);
    return end_submission(device, queue, device->next.QueuePresentKHR(handle, info));
}

// An acquire follows the image's present, so it is analysed in the order of that one's queue.
static VkResult acquired(Device *device, Call call, const VkAcquireNextImageInfoKHR *info,
                         const uint32_t *index, VkResult result) {
    if (result != VK_SUCCESS && result != VK_SUBOPTIMAL_KHR)
        return result;
    const Swapchain *swapchain = FIND(device->swapchains, info->swapchain);
    lock_acquire(&device->lock);
    Queue *queue = swapchain ? swapchain->queue : nullptr;
    if (!queue && device->queue_list.count)
        queue = device->queue_list.items[0];
    Batch *batch = batch_begin(queue, BATCH_ACQUIRE, call);
    batch_add_image(batch, info->swapchain, *index);
    batch_add_signal(batch, SEMAPHORE(info->semaphore), 0, ALL_STAGES);
    batch_add_signal(batch, FIND(device->fences, info->fence), 0, ALL_STAGES);
    batch_submit(batch);
    lock_release(&device->lock);
    return result;
}

RESULT_HOOK AcquireNextImageKHR(VkDevice handle, VkSwapchainKHR swapchain, uint64_t timeout,
                                VkSemaphore semaphore, VkFence fence, uint32_t *index) {
    Device *device = device_of(handle);
    return acquired(
        device, THIS_CALL(AcquireNextImageKHR),
        &(VkAcquireNextImageInfoKHR){
            .swapchain = swapchain, .semaphore = semaphore, .fence = fence},
        index,
        device->next.AcquireNextImageKHR(handle, swapchain, timeout, semaphore, fence, index));
}

RESULT_HOOK AcquireNextImage2KHR(VkDevice handle, const VkAcquireNextImageInfoKHR *info,
                                 uint32_t *index) {
    Device *device = device_of(handle);
    return acquired(device, THIS_CALL(AcquireNextImage2KHR), info, index,
                    device->next.AcquireNextImage2KHR(handle, info, index));
}

const Hook queue_hooks[] = {
    HOOK(GetDeviceQueue),      HOOK(GetDeviceQueue2),      HOOK(QueueSubmit),
    HOOK(QueueSubmit2),        HOOK(QueueBindSparse),      HOOK(QueuePresentKHR),
    HOOK(AcquireNextImageKHR), HOOK(AcquireNextImage2KHR), {}};
