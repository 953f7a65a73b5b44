// Observed tracking. Each batch is held until the host has seen it finish; its dispatches then get
// the accesses that their twins recorded, and the analysis goes on as it always does.
#pragma once

#include "active/instrument/features.h"
#include "state/log.h"

// These do nothing under static tracking.
void observe_start();
void observe_request(Device *device, DeviceRequest *request);
void observe_attach(Device *device); // Ahead of all other listeners.
void observe_forget(Device *device); // For a device that could not be created.
// The process is ending, and mapped memory may be gone with the driver. Under the device's lock.
void observe_exit(Device *device);

// What the host does, on a device that has an `observer`. These take the device's lock.
void observe_sampler(Device *device, const VkSamplerCreateInfo *info);
void observe_mapped(Device *device, Call call, VkDeviceMemory handle); // Once the state knows.
void observe_unmapping(Device *device, VkDeviceMemory handle);         // Before it does.
void observe_invalidated(Device *device, Call call, const VkMappedMemoryRange *range);
// The host is about to signal a semaphore or set an event, which may release waiting work.
void observe_release(Device *device);
