// Semaphores, fences and events, as the host creates, signals, polls and waits for them.
#include "state/host.h"
#include "active/observe/observe.h"
#include "active/steer/steer.h"
#include "hooks/hooks.h"
#include "hooks/process.h"
#include "report/report.h"

CREATE_HOOK(CreateSemaphore, VkSemaphoreCreateInfo, VkSemaphore,
            semaphore_create(device, &device->semaphores, HANDLE_VALUE(*object), info))
CREATE_HOOK(CreateFence, VkFenceCreateInfo, VkFence,
            semaphore_create(device, &device->fences, HANDLE_VALUE(*object), nullptr))
CREATE_HOOK(CreateEvent, VkEventCreateInfo, VkEvent, event_create(device, *object))
DESTROY_HOOK(DestroySemaphore, VkSemaphore, semaphores)
DESTROY_HOOK(DestroyFence, VkFence, fences)
DESTROY_HOOK(DestroyEvent, VkEvent, events)

// A host that spins on a poll is as blocked as one that waits, so such calls count as one.
static void end_call(Device *device, HostCall *call, bool succeeded) {
    enum { SPINNING_NS = 100000 };
    const memory_order relaxed = memory_order_relaxed;
    call->end_ns = platform_now_ns();
    if (call->begin_ns - atomic_load_explicit(&device->polls_end_ns, relaxed) < SPINNING_NS)
        call->begin_ns =
            MIN(atomic_load_explicit(&device->polls_begin_ns, relaxed), call->begin_ns);
    atomic_store_explicit(&device->polls_begin_ns, call->begin_ns, relaxed);
    atomic_store_explicit(&device->polls_end_ns, succeeded ? 0 : call->end_ns, relaxed);
}

// The body of a hook that may prove completion. `learn` may use `call`; a timeout proves nothing.
#define WAIT(name, learn, ...)                                              \
    Device *device = device_of(handle);                                     \
    HostCall call = {"vk" #name, .begin_ns = platform_now_ns()};            \
    VkResult result = device->next.name(handle __VA_OPT__(, ) __VA_ARGS__); \
    end_call(device, &call, result == VK_SUCCESS);                          \
    if (result == VK_SUCCESS) {                                             \
        call.site = SITE_HERE();                                            \
        learn;                                                              \
        report_deliver(device);                                             \
    }                                                                       \
    return process_check_loss(device, result)

RESULT_HOOK WaitForFences(VkDevice handle, uint32_t count, const VkFence *fences, VkBool32 all,
                          uint64_t timeout) {
    WAIT(WaitForFences, host_saw_signals(device, &call, fences, nullptr, count, !all), count,
         fences, all, timeout);
}

RESULT_HOOK GetFenceStatus(VkDevice handle, VkFence fence) {
    WAIT(GetFenceStatus, host_saw_signals(device, &call, &fence, nullptr, 1, false), fence);
}

RESULT_HOOK WaitSemaphores(VkDevice handle, const VkSemaphoreWaitInfo *info, uint64_t timeout) {
    WAIT(WaitSemaphores,
         host_saw_signals(device, &call, info->pSemaphores, info->pValues, info->semaphoreCount,
                          info->flags & VK_SEMAPHORE_WAIT_ANY_BIT),
         info, timeout);
}

RESULT_HOOK GetSemaphoreCounterValue(VkDevice handle, VkSemaphore semaphore, uint64_t *value) {
    WAIT(GetSemaphoreCounterValue, host_saw_signals(device, &call, &semaphore, value, 1, false),
         semaphore, value);
}

RESULT_HOOK QueueWaitIdle(VkQueue handle) {
    if (steer_is_on())
        steer_show_results(device_of(handle), handle);
    WAIT(QueueWaitIdle, host_saw_idle(device, &call, FIND(device->queues, handle)));
}

RESULT_HOOK DeviceWaitIdle(VkDevice handle) {
    if (steer_is_on())
        steer_show_results(device_of(handle), nullptr);
    WAIT(DeviceWaitIdle, host_saw_idle(device, &call, nullptr));
}

RESULT_HOOK GetEventStatus(VkDevice handle, VkEvent event) {
    Device *device = device_of(handle);
    VkResult result = device->next.GetEventStatus(handle, event);
    if (result == VK_EVENT_SET)
        host_saw_event(device, event);
    return result;
}

RESULT_HOOK ResetEvent(VkDevice handle, VkEvent event) {
    Device *device = device_of(handle);
    host_reset_event(device, event);
    return device->next.ResetEvent(handle, event);
}

RESULT_HOOK SignalSemaphore(VkDevice handle, const VkSemaphoreSignalInfo *info) {
    Device *device = device_of(handle);
    if (device->observer)
        observe_release(device);
    host_signal(device, info->semaphore, info->value);
    report_deliver(device);
    return device->next.SignalSemaphore(handle, info);
}

RESULT_HOOK GetSemaphoreFdKHR(VkDevice handle, const VkSemaphoreGetFdInfoKHR *info, int *fd) {
    Device *device = device_of(handle);
    host_share(device, &device->semaphores, HANDLE_VALUE(info->semaphore));
    return device->next.GetSemaphoreFdKHR(handle, info, fd);
}

RESULT_HOOK ImportSemaphoreFdKHR(VkDevice handle, const VkImportSemaphoreFdInfoKHR *info) {
    Device *device = device_of(handle);
    host_share(device, &device->semaphores, HANDLE_VALUE(info->semaphore));
    return device->next.ImportSemaphoreFdKHR(handle, info);
}

RESULT_HOOK GetFenceFdKHR(VkDevice handle, const VkFenceGetFdInfoKHR *info, int *fd) {
    Device *device = device_of(handle);
    host_share(device, &device->fences, HANDLE_VALUE(info->fence));
    return device->next.GetFenceFdKHR(handle, info, fd);
}

const Hook host_hooks[] = {HOOK(CreateSemaphore),
                           HOOK(CreateFence),
                           HOOK(CreateEvent),
                           HOOK(DestroySemaphore),
                           HOOK(DestroyFence),
                           HOOK(DestroyEvent),
                           HOOK(WaitForFences),
                           HOOK(GetFenceStatus),
                           HOOK(WaitSemaphores),
                           HOOK(GetSemaphoreCounterValue),
                           HOOK(QueueWaitIdle),
                           HOOK(DeviceWaitIdle),
                           HOOK(GetEventStatus),
                           HOOK(ResetEvent),
                           HOOK(SignalSemaphore),
                           HOOK(GetSemaphoreFdKHR),
                           HOOK(ImportSemaphoreFdKHR),
                           HOOK(GetFenceFdKHR),
                           {}};
