// The layer's own buffer memory, within a budget. Any thread may use it.
#pragma once

#include "state/device.h"

typedef struct {
    VkBuffer buffer;
    uint64_t offset, bytes;
    VkDeviceAddress address; // Of its first byte; 0 on a device that has no twins.
    uint8_t *mapped;         // Likewise; null if the host cannot reach it. Coherent.
} Span;

typedef struct {
    const Device *device;
    const DeviceFunctions *functions;
    bool is_for_host, has_addresses;
    uint64_t budget_bytes;
    uint64_t mapped_bytes; // So much of a device's heap is mapped, if it is local all the same.
    Lock lock;
    uint64_t reserved_bytes;
    VEC(struct Slab) slabs;
} Heap;

// Aligned to 256 bytes, and not zeroed. False if the budget or the memory ran out.
bool heap_take(Heap *heap, uint64_t bytes, Span *span);
void heap_give_back(Heap *heap, Span *span); // Empties it. It may be empty already.
void heap_free(Heap *heap);
