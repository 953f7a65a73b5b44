#include "active/observe/mapped.h"

#include <string.h>

enum {
    MAX_ALLOWANCE_NS = 50000000,
    ELAPSED_PER_ALLOWED = 20,
    // Guesses, to refuse a long read beforehand. What a read really takes is what counts.
    UNCACHED_NS_PER_BYTE = 4,
    REMOTE_NS_PER_BYTE = 64,
};

const Memory *host_memory_of(Device *device, const Access *access) {
    const Resource *buffer =
        access->resource & 1 ? nullptr : resource_by_id(device, access->resource);
    if (!buffer)
        return nullptr;
    lock_acquire(&device->memory_lock);
    const Memory *memory = buffer->memory;
    if (memory && (!(memory->properties & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) ||
                   !ranges_overlap(memory->range, access->range)))
        memory = nullptr;
    lock_release(&device->memory_lock);
    return memory;
}

static bool is_cached(const Memory *memory) {
    return memory->properties & VK_MEMORY_PROPERTY_HOST_CACHED_BIT ||
           memory->device->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
}

bool allowance_covers(Allowance *allowance, const Memory *memory, uint64_t bytes) {
    if (is_cached(memory))
        return true;
    uint64_t now = platform_now_ns();
    uint64_t earned = allowance->refilled_ns ? (now - allowance->refilled_ns) / ELAPSED_PER_ALLOWED
                                             : MAX_ALLOWANCE_NS;
    allowance->left_ns = MIN(allowance->left_ns + (int64_t)earned, MAX_ALLOWANCE_NS);
    allowance->refilled_ns = now;
    bool is_remote = memory->properties & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    // Half is kept back, for the second read and for the small ranges of the next submission.
    return (int64_t)bytes * (is_remote ? REMOTE_NS_PER_BYTE : UNCACHED_NS_PER_BYTE) <=
           allowance->left_ns / 2;
}

bool mapped_copy(Allowance *allowance, const Memory *memory, Range range, void *bytes) {
    uint64_t begin_ns = is_cached(memory) ? 0 : platform_now_ns();
    lock_acquire(&memory->device->memory_lock);
    bool is_mapped = memory->host_pointer && range.begin >= memory->mapped.begin &&
                     range.end <= memory->mapped.end;
    if (is_mapped)
        memcpy(bytes, memory->host_pointer + (range.begin - memory->mapped.begin),
               range.end - range.begin);
    lock_release(&memory->device->memory_lock);
    if (begin_ns)
        allowance->left_ns -= (int64_t)(platform_now_ns() - begin_ns);
    return is_mapped;
}
