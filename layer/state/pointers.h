// From buffer device addresses to buffers.
#pragma once

#include "state/resource.h"

// All under the device's memory_lock.
void pointers_add(Resource *buffer, VkDeviceAddress address);
void pointers_remove(Resource *buffer);
const Resource *pointers_find(Device *device, VkDeviceAddress address);
// Copies from the buffer's mapping. False if those bytes are not mapped.
bool buffer_read_mapped(const Resource *buffer, uint64_t offset, void *bytes, size_t count);

// What a shader can reach through a pointer.
typedef struct {
    VkDeviceAddress pointer;
    VkDeviceAddress start; // Of `whole`.
    Descriptor whole;
} PointerTarget;

// `whole` is empty if there is no buffer.
PointerTarget pointer_look_up(Device *device, VkDeviceAddress pointer);

// Recent answers, so that recording rarely needs the lock. Free it with free().
typedef PointerTarget *PointerCache;

// Null if there is no buffer. The result lies in the cache or in `scratch`, until the next call.
const PointerTarget *pointer_target(Device *device, PointerCache *cache, VkDeviceAddress pointer,
                                    PointerTarget *scratch);

void pointers_free(Device *device);
