#include "state/barriers.h"

#include "state/accesses.h"

// Most entries repeat one of the last two, which are at hand.
[[gnu::always_inline]] static inline const Scope *next_scope(const Log *log, Masks masks) {
    for (uint32_t back = 1; back <= 2 && back <= log->dependencies.count; back++) {
        const Scope *recent = log->dependencies.items[log->dependencies.count - back].scope;
        if (masks_equal(&recent->masks, &masks))
            return recent;
    }
    return scope_of(masks);
}

[[gnu::always_inline]] static inline void add_global(Log *log, Masks masks) {
    (void)VEC_PUSH(log->dependencies, (Dependency){next_scope(log, masks)});
}

void log_add_global(Log *log, Masks masks) {
    add_global(log, masks);
}

typedef struct {
    Log *log;
    Dependency dependency;
} RangedEntry;

static void add_piece(void *context, Range range) {
    const RangedEntry *entry = context;
    const Dependency *model = &entry->dependency;
    (void)VEC_PUSH(entry->log->dependencies,
                   (Dependency){model->scope, range, model->resource, model->flags});
}

static void add_ranged(Log *log, const Scope *scope, const Descriptor *target, uint8_t flags) {
    uint32_t first = log->dependencies.count;
    RangedEntry entry = {log, {scope, .flags = flags | DEPENDENCY_RANGED}};
    if (descriptor_alive(target)) {
        const Resource *resource = target->resource;
        entry.dependency.resource = resource->id;
        descriptor_each_range(target, add_piece, &entry);
        if (UNLIKELY(resource->is_image && resource->is_aliased)) {
            entry.dependency.flags |= DEPENDENCY_ALIAS;
            add_piece(&entry, resource->in_memory);
        }
    }
    if (log->dependencies.count == first) // It still orders execution.
        add_piece(&entry, (Range){});
}

void log_add_ranged(Log *log, Masks masks, const Descriptor *target, uint8_t flags) {
    add_ranged(log, scope_of(masks), target, flags);
}

static bool is_foreign(uint32_t family) {
    return family == VK_QUEUE_FAMILY_EXTERNAL || family == VK_QUEUE_FAMILY_FOREIGN_EXT;
}

// [synchronization-queue-transfers]
[[gnu::always_inline]] static inline void add_entry(CommandBuffer *buffer, Masks masks,
                                                    const Descriptor *target, uint32_t from,
                                                    uint32_t to, bool transition) {
    bool transfers =
        from != to && (is_foreign(from) || is_foreign(to) ||
                       (from != VK_QUEUE_FAMILY_IGNORED && to != VK_QUEUE_FAMILY_IGNORED &&
                        target->resource && !target->resource->is_concurrent));
    if (UNLIKELY(transfers)) {
        bool acquires = is_foreign(from) || to == buffer->pool->family;
        masks.src_access = acquires ? 0 : masks.src_access;
        masks.dst_access = acquires ? masks.dst_access : 0;
        // Both halves name a layout transition, and it happens once.
        transition &= !acquires || is_foreign(from);
    }
    add_ranged(buffer->log, next_scope(buffer->log, masks), target,
               (transfers ? DEPENDENCY_OWNERSHIP : 0) | (transition ? DEPENDENCY_TRANSITION : 0));
}

// Entries of both versions have the same members, but for the stages.
#define ADD_BUFFER_ENTRY(buffer, masks, entry)                                           \
    do {                                                                                 \
        Descriptor target;                                                               \
        set_buffer_descriptor(&target, FIND((buffer)->device->buffers, (entry)->buffer), \
                              (entry)->offset, (entry)->size);                           \
        add_entry(buffer, masks, &target, (entry)->srcQueueFamilyIndex,                  \
                  (entry)->dstQueueFamilyIndex, false);                                  \
    } while (0)
#define ADD_IMAGE_ENTRY(buffer, masks, entry)                                              \
    do {                                                                                   \
        Descriptor target;                                                                 \
        set_image_descriptor(&target, FIND((buffer)->device->images, (entry)->image),      \
                             &(entry)->subresourceRange);                                  \
        add_entry(buffer, masks, &target, (entry)->srcQueueFamilyIndex,                    \
                  (entry)->dstQueueFamilyIndex, (entry)->oldLayout != (entry)->newLayout); \
    } while (0)
#define MASKS(stages_from, src, dst, entry)                                  \
    ((Masks){(stages_from)->src, (stages_from)->dst, (entry)->srcAccessMask, \
             (entry)->dstAccessMask})
#define OWN_MASKS(entry) MASKS(entry, srcStageMask, dstStageMask, entry)
#define LEGACY_MASKS(barrier, entry) MASKS(barrier, src_stages, dst_stages, entry)

static Command *add_event_command(CommandBuffer *buffer, CommandKind kind, Call call,
                                  const VkEvent *events, uint32_t count, StageMask stages) {
    uint32_t payload;
    EventData *data =
        log_add_payload(buffer->log, sizeof *data + count * sizeof(Event *), &payload);
    Command *command = data ? command_buffer_add(buffer, kind, call) : nullptr;
    if (!command)
        return nullptr;
    *data = (EventData){stages};
    for (uint32_t i = 0; i < count; i++)
        if ((data->events[data->count] = FIND(buffer->device->events, events[i])))
            data->count++;
    command->payload = payload;
    return command;
}

static inline Command *begin(CommandBuffer *buffer, Call call, const VkEvent *events,
                             uint32_t count) {
    return events ? add_event_command(buffer, COMMAND_WAIT_EVENTS, call, events, count, 0)
                  : command_buffer_add(buffer, COMMAND_BARRIER, call);
}

void record_barrier(CommandBuffer *buffer, Call call, const VkDependencyInfo *info,
                    const VkEvent *event) {
    Command *command = begin(buffer, call, event, 1);
    if (!command)
        return;
    command->flags |= info->pNext ? COMMAND_UNSEEN_SYNC : 0;
    for (uint32_t i = 0; i < info->memoryBarrierCount; i++)
        add_global(buffer->log, OWN_MASKS(&info->pMemoryBarriers[i]));
    for (uint32_t i = 0; i < info->bufferMemoryBarrierCount; i++) {
        const VkBufferMemoryBarrier2 *entry = &info->pBufferMemoryBarriers[i];
        ADD_BUFFER_ENTRY(buffer, OWN_MASKS(entry), entry);
    }
    for (uint32_t i = 0; i < info->imageMemoryBarrierCount; i++) {
        const VkImageMemoryBarrier2 *entry = &info->pImageMemoryBarriers[i];
        ADD_IMAGE_ENTRY(buffer, OWN_MASKS(entry), entry);
    }
    log_end_barrier(buffer->log, command);
}

void record_legacy_barrier(CommandBuffer *buffer, Call call, const LegacyBarrier *barrier,
                           const VkEvent *events, uint32_t event_count) {
    Command *command = begin(buffer, call, events, event_count);
    if (!command)
        return;
    command->flags |= COMMAND_LEGACY;
    for (uint32_t i = 0; i < barrier->global_count; i++)
        add_global(buffer->log, LEGACY_MASKS(barrier, &barrier->globals[i]));
    for (uint32_t i = 0; i < barrier->buffer_count; i++)
        ADD_BUFFER_ENTRY(buffer, LEGACY_MASKS(barrier, &barrier->buffers[i]), &barrier->buffers[i]);
    for (uint32_t i = 0; i < barrier->image_count; i++)
        ADD_IMAGE_ENTRY(buffer, LEGACY_MASKS(barrier, &barrier->images[i]), &barrier->images[i]);
    if (buffer->log->dependencies.count == command->first)
        log_add_global(buffer->log, (Masks){barrier->src_stages, barrier->dst_stages});
    log_end_barrier(buffer->log, command);
}

VkPipelineStageFlags2 dependency_source_stages(const VkDependencyInfo *info) {
    VkPipelineStageFlags2 stages = 0;
    for (uint32_t i = 0; i < info->memoryBarrierCount; i++)
        stages |= info->pMemoryBarriers[i].srcStageMask;
    for (uint32_t i = 0; i < info->bufferMemoryBarrierCount; i++)
        stages |= info->pBufferMemoryBarriers[i].srcStageMask;
    for (uint32_t i = 0; i < info->imageMemoryBarrierCount; i++)
        stages |= info->pImageMemoryBarriers[i].srcStageMask;
    return stages;
}

void record_set_event(CommandBuffer *buffer, Call call, VkEvent event,
                      VkPipelineStageFlags2 stages) {
    add_event_command(buffer, COMMAND_SET_EVENT, call, &event, 1,
                      scope_of((Masks){stages})->src_stages);
}

void record_reset_event(CommandBuffer *buffer, Call call, VkEvent event) {
    add_event_command(buffer, COMMAND_RESET_EVENT, call, &event, 1, 0);
}
