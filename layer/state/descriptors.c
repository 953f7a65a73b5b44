#include "state/descriptors.h"

#include <utlist.h>

#include "state/chain.h"
#include "state/wildcard.h"

typedef struct {
    Object object;
    const SetLayout *layout;
} SetLayoutHandle;

typedef struct DescriptorPool {
    Object object;
    Device *device;
    DescriptorSet *sets;
} DescriptorPool;

static void free_set(Device *device, DescriptorSet *set) {
    if (set->object.creations == 1) {
        if (UNLIKELY(set->has_wildcards))
            wildcards_drop(device, set);
        if (set->pool)
            DL_DELETE(set->pool->sets, set);
    }
    handles_destroy(set->shard, set->object.handle);
}

static void empty_pool(void *object) {
    DescriptorPool *pool = object;
    while (pool->sets)
        free_set(pool->device, pool->sets);
}

static void free_descriptors(void *object) {
    VEC_FREE(((DescriptorSet *)object)->descriptors);
}

static void release_template(void *object) {
    UpdateTemplate *update = object;
    free(update->entries);
}

void descriptors_init(Device *device) {
    handles_init(&device->set_layouts, (ObjectType){sizeof(SetLayoutHandle)});
    handles_init(&device->pipeline_layouts, (ObjectType){sizeof(PipelineLayout)});
    handles_init(&device->templates, (ObjectType){sizeof(UpdateTemplate), 0, release_template});
    handles_init(&device->descriptor_pools, (ObjectType){sizeof(DescriptorPool), 0, empty_pool});
    shards_init(&device->descriptor_sets, (ObjectType){sizeof(DescriptorSet), sizeof(Descriptors),
                                                       nullptr, free_descriptors});
}

void descriptors_free(Device *device) {
    handles_free(&device->descriptor_pools);
    shards_free(&device->descriptor_sets);
    handles_free(&device->templates);
    handles_free(&device->pipeline_layouts);
    handles_free(&device->set_layouts);
    HASH_FREE(device->known_layouts, free);
}

static int compare_bindings(const void *a, const void *b) {
    uint32_t first = ((const LayoutBinding *)a)->number,
             second = ((const LayoutBinding *)b)->number;
    return (first > second) - (first < second);
}

const LayoutBinding *layout_search(const SetLayout *layout, uint32_t number) {
    return bsearch(&(LayoutBinding){number}, layout->bindings, layout->binding_count,
                   sizeof(LayoutBinding), compare_bindings);
}

// Takes `layout` over.
static const SetLayout *share_layout(Device *device, SetLayout *layout) {
    size_t key_bytes = offsetof(SetLayout, bindings) - offsetof(SetLayout, descriptor_count) +
                       layout->binding_count * sizeof(LayoutBinding);
    SetLayout *found;
    lock_acquire(&device->lock);
    HASH_FIND(hh, device->known_layouts, &layout->descriptor_count, key_bytes, found);
    if (!found) {
        HASH_ADD(hh, device->known_layouts, descriptor_count, key_bytes, layout);
        found = layout->hh.tbl ? layout : nullptr;
    }
    lock_release(&device->lock);
    if (found != layout)
        free(layout);
    return found;
}

static void number_descriptors(SetLayout *layout) {
    qsort(layout->bindings, layout->binding_count, sizeof(LayoutBinding), compare_bindings);
    for (uint32_t i = 0; i < layout->binding_count; i++) {
        LayoutBinding *binding = &layout->bindings[i];
        bool dynamic = binding->type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC ||
                       binding->type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
        binding->count = MIN(binding->count, UINT32_MAX - layout->descriptor_count);
        binding->first = layout->descriptor_count;
        binding->first_dynamic = dynamic ? layout->dynamic_count : UINT32_MAX;
        layout->descriptor_count += binding->count;
        layout->dynamic_count += dynamic ? binding->count : 0;
    }
}

void set_layout_create(Device *device, VkDescriptorSetLayout handle,
                       const VkDescriptorSetLayoutCreateInfo *info) {
    const VkDescriptorSetLayoutBindingFlagsCreateInfo *all_flags =
        CHAINED(info, DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO);
    SetLayoutHandle *object = CREATE(device->set_layouts, handle);
    SetLayout *layout =
        object ? mem_new(1, sizeof *layout + info->bindingCount * sizeof(LayoutBinding)) : nullptr;
    if (!layout)
        return;
    layout->binding_count = info->bindingCount;
    for (uint32_t i = 0; i < info->bindingCount; i++) {
        const VkDescriptorSetLayoutBinding *given = &info->pBindings[i];
        VkDescriptorBindingFlags flags =
            all_flags && i < all_flags->bindingCount ? all_flags->pBindingFlags[i] : 0;
        bool is_inline = given->descriptorType == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
        LayoutBinding *binding = &layout->bindings[i];
        *binding = (LayoutBinding){
            given->binding, given->descriptorType, is_inline ? 0 : given->descriptorCount,
            .is_late = !!(flags & (VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT |
                                   VK_DESCRIPTOR_BINDING_UPDATE_UNUSED_WHILE_PENDING_BIT))};
        bool in_buffer = info->flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT;
        binding->is_plain = binding->count == 1 && !binding->is_late && !in_buffer &&
                            (binding->type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER ||
                             binding->type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER);
        if (flags & VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT)
            layout->has_variable_count = true;
        if (in_buffer && binding->count && device->next.GetDescriptorSetLayoutBindingOffsetEXT)
            device->next.GetDescriptorSetLayoutBindingOffsetEXT(
                device->handle, handle, given->binding, &binding->buffer_offset);
    }
    number_descriptors(layout);
    object->layout = share_layout(device, layout);
}

static const SetLayout *find_layout(Device *device, VkDescriptorSetLayout handle) {
    const SetLayoutHandle *object = FIND(device->set_layouts, handle);
    return object ? object->layout : nullptr;
}

void pipeline_layout_create(Device *device, VkPipelineLayout handle,
                            const VkPipelineLayoutCreateInfo *info) {
    PipelineLayout *layout = CREATE(device->pipeline_layouts, handle);
    for (uint32_t i = 0; layout && i < MIN(info->setLayoutCount, MAX_SETS); i++)
        layout->sets[i] = find_layout(device, info->pSetLayouts[i]);
}

void template_create(Device *device, VkDescriptorUpdateTemplate handle,
                     const VkDescriptorUpdateTemplateCreateInfo *info) {
    UpdateTemplate *update = CREATE(device->templates, handle);
    if (!update)
        return;
    update->bind_point = info->pipelineBindPoint;
    update->entries = mem_copy(info->pDescriptorUpdateEntries,
                               info->descriptorUpdateEntryCount * sizeof *update->entries);
    update->entry_count = update->entries ? info->descriptorUpdateEntryCount : 0;
}

void descriptor_pool_create(Device *device, VkDescriptorPool handle) {
    DescriptorPool *pool = CREATE(device->descriptor_pools, handle);
    if (pool)
        pool->device = device;
}

void descriptor_pool_reset(Device *device, VkDescriptorPool handle) {
    DescriptorPool *pool = FIND(device->descriptor_pools, handle);
    if (pool)
        empty_pool(pool);
}

void descriptors_restart(Descriptors *descriptors, uint32_t count) {
    enum { LARGE = 4096 };
    descriptors->count = 0;
    if (UNLIKELY(count >= LARGE || descriptors->capacity >= LARGE)) {
        // Fresh zero pages cost nothing until they are written.
        free(descriptors->items);
        descriptors->items = NEW_ARRAY(Descriptor, count);
        descriptors->count = descriptors->capacity = descriptors->items ? count : 0;
    } else if (VEC_RESERVE(*descriptors, count)) {
        descriptors->count = count;
        for (uint32_t i = 0; i < count; i++)
            descriptors->items[i].resource = nullptr;
    }
}

void descriptor_sets_allocate(Device *device, const VkDescriptorSetAllocateInfo *info,
                              const VkDescriptorSet *handles) {
    const VkDescriptorSetVariableDescriptorCountAllocateInfo *variable =
        CHAINED(info, DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO);
    DescriptorPool *pool = FIND(device->descriptor_pools, info->descriptorPool);
    HandleTable *shard = shards_own(&device->descriptor_sets);
    for (uint32_t i = 0; pool && i < info->descriptorSetCount; i++) {
        const SetLayout *layout = find_layout(device, info->pSetLayouts[i]);
        DescriptorSet *set = layout ? CREATE(*shard, handles[i]) : nullptr;
        if (!set)
            continue;
        uint32_t count = layout->descriptor_count;
        if (layout->has_variable_count) {
            const LayoutBinding *last = &layout->bindings[layout->binding_count - 1];
            uint32_t wanted =
                variable && i < variable->descriptorSetCount ? variable->pDescriptorCounts[i] : 0;
            count = last->first + MIN(wanted, last->count);
        }
        descriptors_restart(&set->descriptors, count);
        set->layout = layout;
        set->pool = pool;
        set->shard = shard;
        if (pool->sets) {
            atomic_store_explicit(&pool->sets->follower, set->object.handle, memory_order_relaxed);
            atomic_store_explicit(&pool->sets->follower_descriptors, set->descriptors.items,
                                  memory_order_relaxed);
        }
        DL_PREPEND(pool->sets, set);
    }
}

void descriptor_set_free(Device *device, VkDescriptorSet handle) {
    DescriptorSet *set = descriptor_set_find(device, handle);
    if (set)
        free_set(device, set);
}

// Descriptors lie in binding order, so an update that runs on into the following bindings is one
// run here. [descriptors-sets-updates-consecutive]
static inline uint32_t find_run(const WriteTarget *target, uint32_t number, uint32_t element,
                                uint32_t *count) {
    const LayoutBinding *binding =
        target->layout ? layout_binding(target->layout, number) : nullptr;
    if (!binding || binding->type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK)
        return *count = 0;
    uint64_t first = MIN((uint64_t)binding->first + element, target->descriptors->count);
    *count = (uint32_t)MIN(*count, target->descriptors->count - first);
    return (uint32_t)first;
}

static inline bool has_wildcards(const WriteTarget *target) {
    return target->set && target->set->has_wildcards;
}

typedef enum { SOURCE_NONE, SOURCE_BUFFER, SOURCE_BUFFER_VIEW, SOURCE_IMAGE } Source;

static inline Source source_of(VkDescriptorType type) {
    switch (type) {
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC:
        return SOURCE_BUFFER;
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
        return SOURCE_BUFFER_VIEW;
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER:
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE:
    case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT:
        return SOURCE_IMAGE;
    default:
        return SOURCE_NONE;
    }
}

// Template data need not be aligned, hence the copies.
static inline void read_descriptor(Device *device, Source source, const char *data,
                                   Descriptor *descriptor) {
    if (source == SOURCE_BUFFER) {
        VkDescriptorBufferInfo info;
        memcpy(&info, data, sizeof info);
        set_buffer_descriptor(descriptor, FIND(device->buffers, info.buffer), info.offset,
                              info.range);
        return;
    }
    uint64_t view;
    memcpy(&view, data + (source == SOURCE_IMAGE ? offsetof(VkDescriptorImageInfo, imageView) : 0),
           sizeof view);
    *descriptor = view_descriptor(
        source == SOURCE_IMAGE ? &device->image_views : &device->buffer_views, view);
}

[[gnu::always_inline]] static inline void write_entry(Device *device, const WriteTarget *target,
                                                      const VkDescriptorUpdateTemplateEntry *entry,
                                                      const char *data) {
    Source source = data ? source_of(entry->descriptorType) : SOURCE_NONE;
    uint32_t count = entry->descriptorCount;
    uint32_t first = find_run(target, entry->dstBinding, entry->dstArrayElement, &count);
    for (uint32_t i = 0; i < count; i++) {
        Descriptor mirrored;
        Descriptor *place =
            UNLIKELY(has_wildcards(target)) ? &mirrored : &target->descriptors->items[first + i];
        if (source == SOURCE_NONE)
            *place = (Descriptor){};
        else
            read_descriptor(device, source, data + entry->offset + i * entry->stride, place);
        if (UNLIKELY(place == &mirrored))
            wildcards_store(device, target->set, first + i, place);
    }
}

void descriptors_write(Device *device, const WriteTarget *target,
                       const VkWriteDescriptorSet *write) {
    const struct {
        const void *data;
        size_t stride;
    } arrays[] = {[SOURCE_BUFFER] = {write->pBufferInfo, sizeof(VkDescriptorBufferInfo)},
                  [SOURCE_BUFFER_VIEW] = {write->pTexelBufferView, sizeof(VkBufferView)},
                  [SOURCE_IMAGE] = {write->pImageInfo, sizeof(VkDescriptorImageInfo)}};
    Source source = source_of(write->descriptorType);
    write_entry(device, target,
                &(VkDescriptorUpdateTemplateEntry){write->dstBinding, write->dstArrayElement,
                                                   write->descriptorCount, write->descriptorType, 0,
                                                   arrays[source].stride},
                arrays[source].data);
}

void descriptors_write_template(Device *device, const WriteTarget *target,
                                const UpdateTemplate *update, const void *data) {
    for (uint32_t i = 0; update && i < update->entry_count; i++)
        write_entry(device, target, &update->entries[i], data);
}

void descriptors_copy(Device *device, const VkCopyDescriptorSet *copy) {
    WriteTarget from = set_target(device, copy->srcSet), to = set_target(device, copy->dstSet);
    uint32_t count = copy->descriptorCount;
    uint32_t source = find_run(&from, copy->srcBinding, copy->srcArrayElement, &count);
    uint32_t first = find_run(&to, copy->dstBinding, copy->dstArrayElement, &count);
    for (uint32_t i = 0; i < count; i++) {
        Descriptor descriptor = from.descriptors->items[source + i];
        if (UNLIKELY(has_wildcards(&to)))
            wildcards_store(device, to.set, first + i, &descriptor);
        else
            to.descriptors->items[first + i] = descriptor;
    }
}
