// What the host learns of the device's progress, and what it signals. These take the lock.
#pragma once

#include "state/queue.h"

// The host saw all, or `any`, of the semaphores reach their values. `values` is null for fences.
void host_saw_signals(Device *device, const HostCall *call, const void *handles,
                      const uint64_t *values, uint32_t count, bool any);
// `only` is null for all queues.
void host_saw_idle(Device *device, const HostCall *call, Queue *only);
void host_saw_event(Device *device, VkEvent handle);

void host_signal(Device *device, VkSemaphore handle, uint64_t value);
void host_reset_event(Device *device, VkEvent handle);
// The semaphore or fence was exported or imported.
void host_share(Device *device, HandleTable *table, uint64_t handle);
