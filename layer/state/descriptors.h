// Layouts, and a shadow of each descriptor set with its resources resolved.
#pragma once

#include "base/hash.h"
#include "state/log.h"

enum { MAX_SETS = 32 };

struct LayoutBinding {
    uint32_t number;
    VkDescriptorType type;
    uint32_t count;
    uint32_t first;         // Index of its first descriptor in a set.
    uint32_t first_dynamic; // Index of its first dynamic offset, or UINT32_MAX.
    uint16_t is_late;       // It may change after the set is bound.
    uint16_t is_plain;      // One buffer, neither late nor dynamic nor in a descriptor buffer.
    uint64_t buffer_offset; // In a descriptor buffer.
};

// Equal definitions share one of these, which lasts as long as the device.
typedef struct SetLayout {
    UT_hash_handle hh;
    uint32_t descriptor_count, dynamic_count;
    uint32_t has_variable_count; // In the last binding.
    uint32_t binding_count;
    LayoutBinding bindings[]; // By number.
} SetLayout;

typedef struct {
    Object object;
    const SetLayout *sets[MAX_SETS];
} PipelineLayout;

typedef VEC(Descriptor) Descriptors;

struct DescriptorSet {
    Object object;
    Descriptors descriptors;
    const SetLayout *layout;
    HandleTable *shard;
    struct DescriptorPool *pool;
    DescriptorSet *prev, *next;
    _Atomic bool has_wildcards;
    // Of the set that its pool gave out next. Only hints: it may be gone.
    _Atomic uint64_t follower;
    const Descriptor *_Atomic follower_descriptors;
};

static inline DescriptorSet *descriptor_set_find(Device *device, VkDescriptorSet handle) {
    return shards_find(&device->descriptor_sets, HANDLE_VALUE(handle));
}

// Sets tend to be written and bound in the order of their allocation, each once a frame, by when
// they have left the cache.
static inline void prefetch_follower(const DescriptorSet *set) {
    const Descriptor *items =
        atomic_load_explicit(&set->follower_descriptors, memory_order_relaxed);
    if (!items)
        return;
    handles_prefetch(set->shard, atomic_load_explicit(&set->follower, memory_order_relaxed));
    uintptr_t next = (uintptr_t)(set + 1); // May lie past the slab, where no pointer may point.
    __builtin_prefetch((const void *)next);
    __builtin_prefetch((const void *)(next + offsetof(DescriptorSet, follower)));
    __builtin_prefetch(items);
    __builtin_prefetch((const char *)items + 64);
}

typedef struct {
    Object object;
    VkPipelineBindPoint bind_point;
    uint32_t entry_count;
    VkDescriptorUpdateTemplateEntry *entries;
} UpdateTemplate;

void descriptors_init(Device *device);
void descriptors_free(Device *device);

void set_layout_create(Device *device, VkDescriptorSetLayout handle,
                       const VkDescriptorSetLayoutCreateInfo *info);
void pipeline_layout_create(Device *device, VkPipelineLayout handle,
                            const VkPipelineLayoutCreateInfo *info);
void template_create(Device *device, VkDescriptorUpdateTemplate handle,
                     const VkDescriptorUpdateTemplateCreateInfo *info);
void descriptor_pool_create(Device *device, VkDescriptorPool handle);
void descriptor_pool_reset(Device *device, VkDescriptorPool handle);
void descriptor_sets_allocate(Device *device, const VkDescriptorSetAllocateInfo *info,
                              const VkDescriptorSet *handles);
void descriptor_set_free(Device *device, VkDescriptorSet handle);

// Makes `descriptors` hold `count` unwritten ones, or none if memory ran out.
void descriptors_restart(Descriptors *descriptors, uint32_t count);

// Where writes go: a set, or the push descriptors of a command buffer.
typedef struct {
    const SetLayout *layout; // Null to drop the writes.
    Descriptors *descriptors;
    DescriptorSet *set;
} WriteTarget;

static inline WriteTarget set_target(Device *device, VkDescriptorSet handle) {
    DescriptorSet *set = descriptor_set_find(device, handle);
    if (set)
        prefetch_follower(set);
    return set ? (WriteTarget){set->layout, &set->descriptors, set} : (WriteTarget){};
}

void descriptors_write(Device *device, const WriteTarget *target,
                       const VkWriteDescriptorSet *write);
void descriptors_write_template(Device *device, const WriteTarget *target,
                                const UpdateTemplate *update, const void *data);
void descriptors_copy(Device *device, const VkCopyDescriptorSet *copy);

const LayoutBinding *layout_search(const SetLayout *layout, uint32_t number);

// Null if the layout has no such binding.
static inline const LayoutBinding *layout_binding(const SetLayout *layout, uint32_t number) {
    if (LIKELY(number < layout->binding_count && layout->bindings[number].number == number))
        return &layout->bindings[number];
    return layout_search(layout, number);
}
