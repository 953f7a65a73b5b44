// From buffer device addresses to buffers.
#pragma once

#include "state/resource.h"

// All under the device's memory_lock.
void pointers_add(Resource *buffer, VkDeviceAddress address);
void pointers_remove(Resource *buffer);
const Resource *pointers_find(Device *device, VkDeviceAddress address);
// Copies from the buffer's mapping. False if those bytes are not mapped.
bool buffer_read_mapped(const Resource *buffer, uint64_t offset, void *bytes, size_t count);

void pointers_free(Device *device);
