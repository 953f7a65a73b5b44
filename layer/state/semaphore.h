// Semaphores, fences and events. Binary semaphores and fences count their signals, so that all
// three kinds of signal can be treated as those of a timeline.
#pragma once

#include "state/log.h"

typedef struct {
    uint64_t value;
    uint64_t id; // As in Notice.signal.
    Clock clock;
} Signal;

// All under the device's lock. Also a fence.
typedef struct {
    Object object;
    Device *device;
    bool is_timeline;
    bool is_shared;      // With another API or process.
    bool has_signal;     // Binary: a signal has been submitted, and no wait for it.
    uint64_t submitted;  // Binary: the number of signals.
    Signal past;         // Stands for all signals up to its value.
    VEC(Signal) signals; // By value.
} Semaphore;

struct Event {
    Object object;
    Device *device;
    EventState state;
};

void semaphores_init(Device *device);
void semaphores_free(Device *device);

// `info` is null for a fence.
void semaphore_create(Device *device, HandleTable *table, uint64_t handle,
                      const VkSemaphoreCreateInfo *info);
void semaphore_clear(Semaphore *semaphore);
void event_create(Device *device, VkEvent handle);

// The signal that satisfies a wait for `value`; null if none has been analysed.
const Signal *semaphore_find(const Semaphore *semaphore, uint64_t value);
// `notice` is the NOTICE_SIGNAL to send, less its numbers.
void semaphore_signal(Semaphore *semaphore, uint64_t value, const Clock *clock, Notice notice);
// Lets `signal`, and those before it, be stood for by `past`.
void semaphore_pass(Semaphore *semaphore, const Signal *signal);
