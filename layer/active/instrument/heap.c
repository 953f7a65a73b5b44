#include "active/instrument/heap.h"

#include <string.h>

enum { ALIGNMENT = 256, MIN_SLAB_BYTES = 1 << 18, MAX_SLAB_BYTES = 1 << 25 };

typedef struct {
    uint64_t begin, end;
} Gap;

typedef struct Slab {
    Span all;
    VkDeviceMemory memory;
    uint32_t span_count;
    VEC(Gap) gaps; // In order. There is always room for one more than `span_count`.
} Slab;

constexpr VkMemoryPropertyFlags MAPPABLE =
    VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;

static uint32_t memory_type(const Heap *heap, uint32_t allowed, VkMemoryPropertyFlags needed) {
    const VkPhysicalDeviceMemoryProperties *all = &heap->device->memory_properties;
    VkMemoryPropertyFlags liked = heap->is_for_host ? VK_MEMORY_PROPERTY_HOST_CACHED_BIT
                                                    : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    uint32_t best = UINT32_MAX;
    EACH_BIT (type, allowed) {
        VkMemoryPropertyFlags flags = all->memoryTypes[type].propertyFlags;
        if ((flags & needed) != needed || flags & VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD)
            continue;
        if (flags & liked)
            return (uint32_t)type;
        best = MIN(best, (uint32_t)type);
    }
    return best;
}

static bool create_buffer(const Heap *heap, Slab *slab) {
    const Device *device = heap->device;
    uint32_t families[MAX_QUEUE_FAMILIES], count = 0;
    for (uint32_t i = 0; i < MAX_QUEUE_FAMILIES; i++)
        if (device->families[i].queueFlags & VK_QUEUE_COMPUTE_BIT)
            families[count++] = i;
    VkBufferCreateInfo info = {
        VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = slab->all.bytes,
        .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                 VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                 (heap->has_addresses ? VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT : 0),
        .sharingMode = count > 1 ? VK_SHARING_MODE_CONCURRENT : VK_SHARING_MODE_EXCLUSIVE,
        .queueFamilyIndexCount = count,
        .pQueueFamilyIndices = families};
    VkBuffer buffer;
    if (heap->functions->CreateBuffer(device->handle, &info, nullptr, &buffer) != VK_SUCCESS)
        return false;
    slab->all.buffer = buffer;
    return true;
}

static bool allocate(const Heap *heap, Slab *slab, VkMemoryPropertyFlags needed) {
    VkDevice device = heap->device->handle;
    VkMemoryRequirements needs;
    heap->functions->GetBufferMemoryRequirements(device, slab->all.buffer, &needs);
    VkMemoryAllocateFlagsInfo flags = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                       .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                 heap->has_addresses ? &flags : nullptr, needs.size,
                                 memory_type(heap, needs.memoryTypeBits, needed)};
    VkDeviceMemory memory;
    if (info.memoryTypeIndex == UINT32_MAX ||
        heap->functions->AllocateMemory(device, &info, nullptr, &memory) != VK_SUCCESS)
        return false;
    slab->memory = memory;
    return true;
}

static bool bind_memory(const Heap *heap, Slab *slab) {
    const DeviceFunctions *vk = heap->functions;
    VkDevice device = heap->device->handle;
    void *mapped = nullptr;
    bool is_mapped = heap->is_for_host
                         ? allocate(heap, slab, MAPPABLE)
                         : heap->reserved_bytes <= heap->mapped_bytes &&
                               allocate(heap, slab, MAPPABLE | VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    if (!is_mapped && (heap->is_for_host || !allocate(heap, slab, 0)))
        return false;
    if (vk->BindBufferMemory(device, slab->all.buffer, slab->memory, 0) != VK_SUCCESS ||
        (is_mapped &&
         vk->MapMemory(device, slab->memory, 0, VK_WHOLE_SIZE, 0, &mapped) != VK_SUCCESS))
        return false;
    slab->all.mapped = mapped;
    if (heap->has_addresses)
        slab->all.address = vk->GetBufferDeviceAddress(
            device, &(VkBufferDeviceAddressInfo){VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                                 .buffer = slab->all.buffer});
    return true;
}

static void slab_free(Heap *heap, Slab *slab) {
    heap->functions->DestroyBuffer(heap->device->handle, slab->all.buffer, nullptr);
    heap->functions->FreeMemory(heap->device->handle, slab->memory, nullptr);
    heap->reserved_bytes -= slab->all.bytes;
    VEC_FREE(slab->gaps);
}

static void free_unused_slabs(Heap *heap) {
    for (uint32_t i = heap->slabs.count; i--;) {
        if (heap->slabs.items[i].span_count)
            continue;
        slab_free(heap, &heap->slabs.items[i]);
        heap->slabs.items[i] = heap->slabs.items[--heap->slabs.count];
    }
}

static Slab *add_slab(Heap *heap, uint64_t bytes) {
    if (bytes > heap->budget_bytes - heap->reserved_bytes)
        free_unused_slabs(heap);
    uint64_t left = heap->budget_bytes - heap->reserved_bytes;
    if (bytes > left || !VEC_RESERVE(heap->slabs, 1))
        return nullptr;
    uint64_t liked = MIN(MAX(heap->reserved_bytes, MIN_SLAB_BYTES), MAX_SLAB_BYTES);
    Slab *slab = &heap->slabs.items[heap->slabs.count];
    *slab = (Slab){{.bytes = MAX(bytes, MIN(liked, left))}};
    heap->reserved_bytes += slab->all.bytes;
    if (VEC_PUSH(slab->gaps, (Gap){0, slab->all.bytes}) && create_buffer(heap, slab) &&
        bind_memory(heap, slab))
        return &heap->slabs.items[heap->slabs.count++];
    slab_free(heap, slab);
    return nullptr;
}

static void remove_gap(Slab *slab, Gap *gap) {
    Gap *end = slab->gaps.items + slab->gaps.count--;
    memmove(gap, gap + 1, (size_t)(end - gap - 1) * sizeof *gap);
}

static bool take_from(Slab *slab, uint64_t bytes, Span *span) {
    if (!slab || !VEC_RESERVE(slab->gaps, slab->span_count + 2 - slab->gaps.count))
        return false;
    VEC_EACH (gap, slab->gaps) {
        if (gap->end - gap->begin < bytes)
            continue;
        const Span *all = &slab->all;
        *span = (Span){all->buffer, gap->begin, bytes, all->address ? all->address + gap->begin : 0,
                       all->mapped ? all->mapped + gap->begin : nullptr};
        gap->begin += bytes;
        if (gap->begin == gap->end)
            remove_gap(slab, gap);
        slab->span_count++;
        return true;
    }
    return false;
}

bool heap_take(Heap *heap, uint64_t bytes, Span *span) {
    bool found = false;
    if (bytes > heap->budget_bytes)
        return false;
    bytes = roundup(MAX(bytes, 1), ALIGNMENT);
    lock_acquire(&heap->lock);
    for (uint32_t i = 0; i < heap->slabs.count && !found; i++)
        found = take_from(&heap->slabs.items[i], bytes, span);
    found = found || take_from(add_slab(heap, bytes), bytes, span);
    lock_release(&heap->lock);
    return found;
}

static void add_gap(Slab *slab, Gap added) {
    Gap *gaps = slab->gaps.items;
    uint32_t at = 0;
    while (at < slab->gaps.count && gaps[at].end < added.begin)
        at++;
    while (at < slab->gaps.count && gaps[at].begin <= added.end) {
        added = (Gap){MIN(added.begin, gaps[at].begin), MAX(added.end, gaps[at].end)};
        remove_gap(slab, &gaps[at]);
    }
    memmove(gaps + at + 1, gaps + at, (slab->gaps.count++ - at) * sizeof *gaps);
    gaps[at] = added;
}

void heap_give_back(Heap *heap, Span *span) {
    if (!span->bytes)
        return;
    lock_acquire(&heap->lock);
    VEC_EACH (slab, heap->slabs) {
        if (slab->all.buffer == span->buffer) {
            add_gap(slab, (Gap){span->offset, span->offset + span->bytes});
            slab->span_count--;
        }
    }
    lock_release(&heap->lock);
    *span = (Span){};
}

void heap_free(Heap *heap) {
    VEC_EACH (slab, heap->slabs)
        slab_free(heap, slab);
    VEC_FREE(heap->slabs);
}
