#include "state/host.h"

#include <string.h>

static void learn(Device *device, const Clock *clock, uint64_t signal) {
    clock_merge(&device->host, clock->items, clock->count);
    device->host_version++;
    device_notify(device, &(Notice){NOTICE_HOST_SAW, .signal = signal});
}

static void saw_value(Semaphore *semaphore, uint64_t value) {
    Device *device = semaphore->device;
    const Signal *signal = queues_force_signal(semaphore, value);
    if (signal) {
        semaphore_pass(semaphore, signal);
        learn(device, &semaphore->past.clock, semaphore->past.id);
    } else if (semaphore->is_shared) {
        // It came from outside, and releases the batches that wait for it.
        learn(device, &device->exported, 0);
        semaphore_signal(semaphore, value, &device->host,
                         (Notice){NOTICE_SIGNAL, .scope = scope_full()});
    }
}

static void finish(Device *device, const HostCall *call) {
    queues_advance(device);
    queues_retire(device);
    if (call)
        device_notify(device, &(Notice){NOTICE_HOST_WAITED, .host_call = call});
    lock_release(&device->lock);
}

// A wait for "any" does not say which, so it proves only what all of them stand for.
static void narrow(Clock *common, const Signal *signal, bool is_first) {
    if (is_first && signal)
        clock_merge(common, signal->clock.items, signal->clock.count);
    common->count = MIN(common->count, signal ? signal->clock.count : 0);
    for (uint32_t lane = 0; lane < common->count; lane++)
        common->items[lane] = MIN(common->items[lane], signal->clock.items[lane]);
}

void host_saw_signals(Device *device, const HostCall *call, const void *handles,
                      const uint64_t *values, uint32_t count, bool any) {
    Clock common = {};
    lock_acquire(&device->lock);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t handle;
        memcpy(&handle, (const uint64_t *)handles + i, sizeof handle);
        Semaphore *semaphore = handles_find(values ? &device->semaphores : &device->fences, handle);
        if (!semaphore)
            continue;
        uint64_t value = values ? values[i] : semaphore->submitted;
        if (any && count > 1)
            narrow(&common,
                   device->hold_batches ? queues_force_signal(semaphore, value)
                                        : semaphore_find(semaphore, value),
                   i == 0);
        else
            saw_value(semaphore, value);
    }
    if (common.count)
        learn(device, &common, 0);
    finish(device, call);
    VEC_FREE(common);
}

void host_saw_idle(Device *device, const HostCall *call, Queue *only) {
    lock_acquire(&device->lock);
    VEC_EACH (queue, device->queue_list) {
        Batch *batch = !only || *queue == only
                           ? batch_begin(*queue, BATCH_WORK, (Call){call->name, call->site})
                           : nullptr;
        if (!batch)
            continue;
        batch_add_signal(batch, &(*queue)->idle, 0, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT);
        batch_submit(batch);
        saw_value(&(*queue)->idle, (*queue)->idle.submitted);
    }
    finish(device, call);
}

void host_saw_event(Device *device, VkEvent handle) {
    const Event *event = FIND(device->events, handle);
    if (!event)
        return;
    Clock clock = {};
    lock_acquire(&device->lock);
    if (device->hold_batches) // Which of them set the event shows only when they are analysed.
        queues_release_held(device);
    engine_signal_event(&device->engine, &event->state, &clock);
    learn(device, &clock, 0);
    if (device->parked_count && !event->state.timeline)
        device_doubt(device, UINT64_MAX, "the host polled an event that unanalysed work sets");
    finish(device, nullptr);
    VEC_FREE(clock);
}

void host_signal(Device *device, VkSemaphore handle, uint64_t value) {
    Semaphore *semaphore = FIND(device->semaphores, handle);
    if (!semaphore)
        return;
    lock_acquire(&device->lock);
    semaphore_signal(semaphore, value, &device->host,
                     (Notice){NOTICE_SIGNAL, .scope = scope_full()});
    finish(device, nullptr);
}

void host_reset_event(Device *device, VkEvent handle) {
    Event *event = FIND(device->events, handle);
    lock_acquire(&device->lock);
    if (event)
        event->state.timeline = nullptr;
    lock_release(&device->lock);
}

void host_share(Device *device, HandleTable *table, uint64_t handle) {
    Semaphore *semaphore = handles_find(table, handle);
    if (!semaphore)
        return;
    lock_acquire(&device->lock);
    semaphore->is_shared = true;
    VEC_EACH (signal, semaphore->signals)
        clock_merge(&device->exported, signal->clock.items, signal->clock.count);
    if (semaphore->signals.count)
        device_doubt(device, device->engine.position + 1, DOUBT_SHARED);
    lock_release(&device->lock);
}
