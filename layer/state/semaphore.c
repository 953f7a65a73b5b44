#include "state/semaphore.h"

#include <string.h>

#include "state/chain.h"

// A wait for a value further back than this is taken for one on a later value.
enum { MAX_SIGNALS = 2048 };

void semaphore_clear(Semaphore *semaphore) {
    VEC_EACH (signal, semaphore->signals)
        VEC_FREE(signal->clock);
    VEC_FREE(semaphore->signals);
    VEC_FREE(semaphore->past.clock);
}

static void release_semaphore(void *object) {
    Semaphore *semaphore = object;
    lock_acquire(&semaphore->device->lock);
    semaphore_clear(semaphore);
    lock_release(&semaphore->device->lock);
}

static void release_event(void *object) {
    Event *event = object;
    lock_acquire(&event->device->lock);
    event->state.timeline = nullptr;
    VEC_FREE(event->state.rows);
    lock_release(&event->device->lock);
}

void semaphores_init(Device *device) {
    handles_init(&device->semaphores, (ObjectType){sizeof(Semaphore), 0, release_semaphore});
    handles_init(&device->fences, (ObjectType){sizeof(Semaphore), 0, release_semaphore});
    handles_init(&device->events, (ObjectType){sizeof(Event), 0, release_event});
}

void semaphores_free(Device *device) {
    handles_free(&device->semaphores);
    handles_free(&device->fences);
    handles_free(&device->events);
}

void semaphore_create(Device *device, HandleTable *table, uint64_t handle,
                      const VkSemaphoreCreateInfo *info) {
    Semaphore *semaphore = handles_create(table, handle);
    if (!semaphore)
        return;
    const VkSemaphoreTypeCreateInfo *type =
        info ? CHAINED(info, SEMAPHORE_TYPE_CREATE_INFO) : nullptr;
    semaphore->device = device;
    semaphore->is_timeline = type && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE;
    semaphore->past.value = semaphore->is_timeline ? type->initialValue : 0;
}

void event_create(Device *device, VkEvent handle) {
    Event *event = CREATE(device->events, handle);
    if (event)
        event->device = device;
}

static uint32_t first_at_least(const Semaphore *semaphore, uint64_t value) {
    uint32_t low = 0, high = semaphore->signals.count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (semaphore->signals.items[middle].value < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const Signal *semaphore_find(const Semaphore *semaphore, uint64_t value) {
    if (value <= semaphore->past.value)
        return &semaphore->past;
    uint32_t index = first_at_least(semaphore, value);
    return index < semaphore->signals.count ? &semaphore->signals.items[index] : nullptr;
}

void semaphore_pass(Semaphore *semaphore, const Signal *signal) {
    if (signal == &semaphore->past)
        return;
    uint32_t count = (uint32_t)(signal - semaphore->signals.items) + 1;
    for (uint32_t i = 0; i < count; i++) {
        VEC_FREE(semaphore->past.clock);
        semaphore->past = semaphore->signals.items[i];
    }
    semaphore->signals.count -= count;
    memmove(semaphore->signals.items, signal + 1, semaphore->signals.count * sizeof *signal);
}

void semaphore_signal(Semaphore *semaphore, uint64_t value, const Clock *clock, Notice notice) {
    Device *device = semaphore->device;
    if (semaphore->signals.count >= MAX_SIGNALS)
        semaphore_pass(semaphore, &semaphore->signals.items[MAX_SIGNALS / 2]);
    if (!semaphore->object.handle || !VEC_RESERVE(semaphore->signals, 1))
        return;
    uint32_t index = first_at_least(semaphore, value);
    Signal *signal = &semaphore->signals.items[index];
    memmove(signal + 1, signal, (semaphore->signals.count++ - index) * sizeof *signal);
    *signal = (Signal){value, ++device->signal_count};
    // Values only rise, so reaching one proves that the signals of lower ones have happened.
    const Signal *previous = index ? signal - 1 : &semaphore->past;
    clock_merge(&signal->clock, clock->items, clock->count);
    clock_merge(&signal->clock, previous->clock.items, previous->clock.count);
    if (semaphore->is_shared) {
        clock_merge(&device->exported, clock->items, clock->count);
        device_doubt(device, device->engine.position + 1, DOUBT_SHARED);
    }
    notice.signal = signal->id;
    notice.previous_signal = previous->id;
    device_notify(device, &notice);
}
