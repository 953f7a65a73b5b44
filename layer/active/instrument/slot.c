// The push constants that carry a block's address. Every layout is widened to hold them, in a way
// that depends only on its ranges, so layouts that were compatible still are. The application may
// use the same bytes, as long as the shader at hand does not: they are put back after a dispatch.
#include "active/instrument/parts.h"

// The most that common drivers keep in registers or inline.
enum { MAX_SLOT_END = 256 };

typedef struct {
    Object object;
    const SlotLayout *slot;
} WidenedLayout;

static bool overlaps(const VkPushConstantRange *range, uint32_t begin, uint32_t end) {
    return begin < end && range->offset < end && begin < range->offset + range->size;
}

// A stage has only one range, and a push must name the stages of all ranges that it touches. So the
// compute range may grow only over bytes that no other has. [vkCmdPushConstants 01796]
static bool widen(SlotLayout *layout, uint32_t slot) {
    VkPushConstantRange *compute = layout->ranges, *end = compute + layout->range_count;
    while (compute < end && !(compute->stageFlags & VK_SHADER_STAGE_COMPUTE_BIT))
        compute++;
    if (compute == end)
        layout->ranges[layout->range_count++] =
            (VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, slot, 0};
    uint32_t old_begin = compute->offset, old_end = old_begin + compute->size;
    uint32_t new_begin = MIN(old_begin, slot), new_end = MAX(old_end, slot + SLOT_BYTES);
    *compute = (VkPushConstantRange){compute->stageFlags, new_begin, new_end - new_begin};
    layout->stages = compute->stageFlags;
    for (const VkPushConstantRange *other = layout->ranges; other < end; other++) {
        if (other == compute)
            continue;
        bool has_first = overlaps(other, slot, slot + 1);
        if (overlaps(other, new_begin, old_begin) || overlaps(other, old_end, new_end) ||
            has_first != overlaps(other, slot + SLOT_BYTES - 1, slot + SLOT_BYTES))
            return false;
        layout->stages |= has_first ? other->stageFlags : 0;
    }
    return true;
}

static void create_handle(Instrument *instrument, SlotLayout *layout) {
    VkPipelineLayoutCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                       .pushConstantRangeCount = layout->range_count,
                                       .pPushConstantRanges = layout->ranges};
    VkPipelineLayout handle;
    if (instrument->next.CreatePipelineLayout(instrument->device->handle, &info, nullptr,
                                              &handle) == VK_SUCCESS)
        layout->handle = handle;
}

bool slot_widen(const Instrument *instrument, SlotLayout *widened, uint32_t *count,
                const VkPushConstantRange **ranges) {
    if (*count >= MAX_PUSH_RANGES)
        return false;
    *widened = (SlotLayout){.range_count = *count};
    for (uint32_t i = 0; i < *count; i++)
        widened->ranges[i] = (*ranges)[i];
    if (!widen(widened, instrument->slot_offset))
        return false;
    *count = widened->range_count;
    *ranges = widened->ranges;
    return true;
}

const SlotLayout *slot_share(Instrument *instrument, const SlotLayout *widened) {
    size_t bytes = widened->range_count * sizeof *widened->ranges;
    SlotLayout *layout;
    lock_acquire(&instrument->lock);
    HASH_FIND(hh, instrument->slot_layouts, widened->ranges, bytes, layout);
    if (!layout && (layout = mem_copy(widened, sizeof *widened))) {
        HASH_ADD_KEYPTR(hh, instrument->slot_layouts, layout->ranges, bytes, layout);
        if (!layout->hh.tbl) {
            free(layout);
            layout = nullptr;
        }
    }
    if (layout && !layout->handle)
        create_handle(instrument, layout);
    const SlotLayout *shared = layout && layout->handle ? layout : nullptr;
    lock_release(&instrument->lock);
    return shared;
}

const SlotLayout *slot_layout_of(Instrument *instrument, VkPipelineLayout layout) {
    const WidenedLayout *widened = FIND(instrument->layouts, layout);
    return widened ? widened->slot : nullptr;
}

BENEATH_RESULT CreatePipelineLayout(VkDevice device, const VkPipelineLayoutCreateInfo *given,
                                    const VkAllocationCallbacks *allocator,
                                    VkPipelineLayout *handle) {
    Instrument *instrument = instrument_of(device);
    VkPipelineLayoutCreateInfo info = *given;
    SlotLayout widened;
    bool has_slot =
        slot_widen(instrument, &widened, &info.pushConstantRangeCount, &info.pPushConstantRanges);
    VkResult result = instrument->next.CreatePipelineLayout(device, &info, allocator, handle);
    WidenedLayout *layout = result == VK_SUCCESS ? CREATE(instrument->layouts, *handle) : nullptr;
    if (layout && has_slot)
        layout->slot = slot_share(instrument, &widened);
    return result;
}

BENEATH_VOID DestroyPipelineLayout(VkDevice device, VkPipelineLayout handle,
                                   const VkAllocationCallbacks *allocator) {
    Instrument *instrument = instrument_of(device);
    DESTROY(instrument->layouts, handle);
    instrument->next.DestroyPipelineLayout(device, handle, allocator);
}

// Shader objects must have the ranges of the layouts that they are used with.
BENEATH_RESULT CreateShadersEXT(VkDevice device, uint32_t count, const VkShaderCreateInfoEXT *given,
                                const VkAllocationCallbacks *allocator, VkShaderEXT *handles) {
    Instrument *instrument = instrument_of(device);
    VkShaderCreateInfoEXT *infos = mem_copy(given, count * sizeof *given);
    SlotLayout *widened = infos ? NEW_ARRAY(SlotLayout, count) : nullptr;
    for (uint32_t i = 0; widened && i < count; i++)
        if (!(infos[i].flags & VK_SHADER_CREATE_DESCRIPTOR_HEAP_BIT_EXT))
            slot_widen(instrument, &widened[i], &infos[i].pushConstantRangeCount,
                       &infos[i].pPushConstantRanges);
    VkResult result = instrument->next.CreateShadersEXT(device, count, widened ? infos : given,
                                                        allocator, handles);
    free(widened);
    free(infos);
    return result;
}

// Inlined: reading `info` back from memory would wait for the driver's slow stores before it.
[[gnu::always_inline]] static inline void shadow(Instrument *instrument, VkCommandBuffer handle,
                                                 const VkPushConstantsInfo *info) {
    Recording *recording = FIND(instrument->recordings, handle);
    if (!recording || info->size < sizeof(uint32_t))
        return;
    PushShadow *pushed = &recording->pushed;
    pushed->latest = (PushedWord){info->layout, info->stageFlags, info->offset};
    memcpy(&pushed->latest.value, info->pValues, sizeof(uint32_t));
    for (uint32_t i = 0; i < COUNT_OF(pushed->in_slot); i++) {
        uint32_t at = instrument->slot_offset + i * (uint32_t)sizeof(uint32_t);
        if (at < info->offset || at >= info->offset + info->size)
            continue;
        pushed->in_slot[i] = (PushedWord){info->layout, info->stageFlags, at};
        memcpy(&pushed->in_slot[i].value, (const char *)info->pValues + (at - info->offset),
               sizeof(uint32_t));
    }
}

BENEATH_VOID CmdPushConstants(VkCommandBuffer handle, VkPipelineLayout layout,
                              VkShaderStageFlags stages, uint32_t offset, uint32_t size,
                              const void *values) {
    Instrument *instrument = instrument_of(handle);
    shadow(instrument, handle,
           &(VkPushConstantsInfo){0, nullptr, layout, stages, offset, size, values});
    instrument->next.CmdPushConstants(handle, layout, stages, offset, size, values);
}

BENEATH_VOID CmdPushConstants2(VkCommandBuffer handle, const VkPushConstantsInfo *info) {
    Instrument *instrument = instrument_of(handle);
    shadow(instrument, handle, info);
    instrument->next.CmdPushConstants2(handle, info);
}

void slot_fill(const Recording *recording, VkCommandBuffer handle, VkDeviceAddress address) {
    const Instrument *instrument = recording->instrument;
    const SlotLayout *slot = recording->twin->slot;
    instrument->next.CmdPushConstants(handle, slot->handle, slot->stages, instrument->slot_offset,
                                      SLOT_BYTES, &address);
}

static bool push_again(const Instrument *instrument, VkCommandBuffer handle,
                       const PushedWord *word) {
    if (word->layout)
        instrument->next.CmdPushConstants(handle, word->layout, word->stages, word->offset,
                                          sizeof word->value, &word->value);
    return word->layout != VK_NULL_HANDLE;
}

void slot_restore(const Recording *recording, VkCommandBuffer handle) {
    Instrument *instrument = recording->instrument;
    const PushShadow *pushed = &recording->pushed;
    bool restored = false;
    for (uint32_t i = 0; i < COUNT_OF(pushed->in_slot); i++)
        restored |= push_again(instrument, handle, &pushed->in_slot[i]);
    // The layout of the latest push must stay the application's too.
    if (restored || slot_layout_of(instrument, pushed->latest.layout) != recording->twin->slot)
        push_again(instrument, handle, &pushed->latest);
}

void slots_attach(Instrument *instrument) {
    uint32_t end = MIN(instrument->device->properties.limits.maxPushConstantsSize, MAX_SLOT_END);
    instrument->slot_offset = (end / SLOT_BYTES - 1) * SLOT_BYTES;
    handles_init(&instrument->layouts, (ObjectType){sizeof(WidenedLayout)});
    if (!instrument->client.rewrite)
        return;
    INTERPOSE(instrument, CreatePipelineLayout);
    INTERPOSE(instrument, DestroyPipelineLayout);
    INTERPOSE(instrument, CreateShadersEXT);
    INTERPOSE(instrument, CmdPushConstants);
    INTERPOSE(instrument, CmdPushConstants2);
}

void slots_detach(Instrument *instrument) {
    SlotLayout *layout = instrument->slot_layouts;
    HASH_CLEAR(hh, instrument->slot_layouts);
    for (SlotLayout *next; layout; layout = next) {
        next = layout->hh.next;
        instrument->next.DestroyPipelineLayout(instrument->device->handle, layout->handle, nullptr);
        free(layout);
    }
    handles_free(&instrument->layouts);
}
