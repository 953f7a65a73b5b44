// Finds the layer's instance or device from the loader's dispatch pointer, with which every
// dispatchable handle starts.
#pragma once

#include "state/device.h"

enum { MAX_DEVICES = 1024, MAX_INSTANCES = 1024 };

// The commands whose hooks also run for a device that is not tracked: the loader may take those of
// debug utils from the instance.
#define ALWAYS_HOOKED(X)          \
    X(SetDebugUtilsObjectNameEXT) \
    X(CmdBeginDebugUtilsLabelEXT) X(CmdEndDebugUtilsLabelEXT) X(DestroyDevice)

// Static, so that a lack of memory cannot break the chain of layers.
typedef struct {
    void *_Atomic key;
    Device *device; // Null if memory ran out: no other command is hooked then.
    // Looked up in vkCreateDevice. Later the loader's lookup races with vkDestroyDevice.
    struct {
        PFN_vkGetDeviceProcAddr GetDeviceProcAddr;
#define X(name) PFN_vk##name name;
        ALWAYS_HOOKED(X)
#undef X
    } next;
    uint32_t process; // A forked child leaves its parent's devices alone.
} DeviceEntry;

extern DeviceEntry device_entries[MAX_DEVICES];

static inline void *dispatch_key(const void *handle) {
    return *(void *const *)handle;
}

static inline DeviceEntry *device_entry(const void *handle) {
    void *key = dispatch_key(handle);
    for (DeviceEntry *entry = device_entries; entry < device_entries + MAX_DEVICES; entry++)
        if (LIKELY(atomic_load_explicit(&entry->key, memory_order_acquire) == key))
            return entry;
    return nullptr;
}

// For hooks, which are handed out only for devices that have an entry.
static inline Device *device_of(const void *handle) {
    void *key = dispatch_key(handle);
    DeviceEntry *entry = device_entries;
    while (UNLIKELY(atomic_load_explicit(&entry->key, memory_order_acquire) != key))
        entry++;
    return entry->device;
}

// False, or null, if the table is full.
bool registry_add_device(VkDevice handle, const DeviceEntry *given);
void registry_remove_device(DeviceEntry *entry);
void registry_each_device(void (*visit)(Device *device));

Instance *registry_add_instance(VkInstance handle);
Instance *instance_of(const void *handle); // Also of a physical device. Null if unknown.
// True if it was the last.
bool registry_remove_instance(Instance *instance);
