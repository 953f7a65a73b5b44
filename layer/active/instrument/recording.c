// What goes into the application's command buffers: twins, and stamps.
#include <utlist.h>

#include "active/insert.h"
#include "active/instrument/parts.h"

typedef struct RecordingPool {
    Object object;
    Recording *recordings;
} RecordingPool;

bool family_can_run(const Instrument *instrument, uint32_t index) {
    const VkQueueFamilyProperties *family =
        index < MAX_QUEUE_FAMILIES ? &instrument->device->families[index] : nullptr;
    return family && family->queueFlags & VK_QUEUE_COMPUTE_BIT &&
           (family->timestampValidBits || instrument->client.stamps == STAMPS_NONE);
}

static void release_recording(void *object) {
    Recording *recording = object;
    DL_DELETE(recording->pool->recordings, recording);
    chunks_give_back(recording);
    VEC_FREE(recording->own);
    VEC_FREE(recording->borrowed);
    VEC_FREE(recording->items);
}

static Recording *create_recording(Instrument *instrument, const CommandBuffer *buffer) {
    // Protected work may write no other memory. [vkCmdDispatch 02712]
    if (!buffer || !family_can_run(instrument, buffer->pool->family) ||
        buffer->pool->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT)
        return nullptr;
    uint64_t pool_handle = buffer->pool->object.handle;
    RecordingPool *pool = handles_find(&instrument->pools, pool_handle);
    pool = pool ? pool : handles_create(&instrument->pools, pool_handle);
    Recording *recording = pool ? CREATE(instrument->recordings, buffer->handle) : nullptr;
    if (recording) {
        recording->instrument = instrument;
        recording->pool = pool;
        DL_APPEND(pool->recordings, recording);
    }
    return recording;
}

static void forget_bindings(Recording *recording) {
    recording->twin = nullptr;
    recording->bound = BOUND_OWN;
    recording->pushed = (PushShadow){};
}

BENEATH_RESULT BeginCommandBuffer(VkCommandBuffer handle, const VkCommandBufferBeginInfo *info) {
    Instrument *instrument = instrument_of(handle);
    Recording *recording = FIND(instrument->recordings, handle);
    if (recording) {
        chunks_give_back(recording);
        forget_bindings(recording);
        recording->items.count = recording->forwarded = recording->stamped = 0;
    } else {
        create_recording(instrument, command_buffer_find(instrument->device, handle));
    }
    return instrument->next.BeginCommandBuffer(handle, info);
}

BENEATH_VOID FreeCommandBuffers(VkDevice device, VkCommandPool pool, uint32_t count,
                                const VkCommandBuffer *handles) {
    Instrument *instrument = instrument_of(device);
    for (uint32_t i = 0; i < count; i++)
        DESTROY(instrument->recordings, handles[i]);
    instrument->next.FreeCommandBuffers(device, pool, count, handles);
}

BENEATH_VOID DestroyCommandPool(VkDevice device, VkCommandPool handle,
                                const VkAllocationCallbacks *allocator) {
    Instrument *instrument = instrument_of(device);
    const RecordingPool *pool = FIND(instrument->pools, handle);
    while (pool && pool->recordings)
        handles_destroy(&instrument->recordings, pool->recordings->object.handle);
    DESTROY(instrument->pools, handle);
    instrument->next.DestroyCommandPool(device, handle, allocator);
}

// The command buffer that a command is on its way into. `buffer` is null if nothing may be added.
typedef struct {
    Instrument *instrument;
    Recording *recording;
    CommandBuffer *buffer;
    bool has_twin, is_isolated; // What a dispatch has to undo or end.
} Target;

static Target target_of(VkCommandBuffer handle) {
    Instrument *instrument = instrument_of(handle);
    Recording *recording = FIND(instrument->recordings, handle);
    return (Target){instrument, recording,
                    recording ? command_buffer_find(instrument->device, handle) : nullptr};
}

static bool add_stamp(const Target *target, uint32_t command) {
    const DeviceFunctions *next = &target->instrument->next;
    Recording *recording = target->recording;
    Place place = VEC_RESERVE(recording->items, 1) ? chunk_place(recording, sizeof(uint64_t), true)
                                                   : (Place){};
    if (!place.chunk)
        return false;
    Item item = {place.chunk, place.offset, sizeof(uint64_t), .command = command, .is_stamp = true};
    recording->items.items[recording->items.count++] = item;
    uint32_t query = (uint32_t)(item.offset / item.bytes);
    // It may run twice with nothing of the layer's in between.
    item.chunk->resets_itself =
        target->buffer->usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
    if (item.chunk->resets_itself)
        next->CmdResetQueryPool(target->buffer->handle, item.chunk->queries, query, 1);
    next->CmdWriteTimestamp(target->buffer->handle, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                            item.chunk->queries, query);
    return true;
}

static bool follows_stamp(const Recording *recording, const Log *log, uint32_t command) {
    while (command >= recording->stamped && command &&
           !command_is_work(&log->commands.items[command - 1]))
        command--;
    return command < recording->stamped;
}

// The log ends with this barrier, or with the command that an inserted barrier protects.
static Instrument *stamp_barrier(VkCommandBuffer handle) {
    Target target = target_of(handle);
    const Log *log = target.buffer ? target.buffer->log : nullptr;
    if (!log || !log->commands.count)
        return target.instrument;
    uint32_t last = log->commands.count - 1, command = MAX(last, target.recording->forwarded);
    if (!(log->commands.items[last].flags & COMMAND_IN_RENDER_PASS) &&
        !follows_stamp(target.recording, log, command) && add_stamp(&target, command))
        target.recording->stamped = command + 1;
    return target.instrument;
}

BENEATH_VOID CmdPipelineBarrier(VkCommandBuffer handle, VkPipelineStageFlags src,
                                VkPipelineStageFlags dst, VkDependencyFlags flags,
                                uint32_t global_count, const VkMemoryBarrier *globals,
                                uint32_t buffer_count, const VkBufferMemoryBarrier *buffers,
                                uint32_t image_count, const VkImageMemoryBarrier *images) {
    stamp_barrier(handle)->next.CmdPipelineBarrier(handle, src, dst, flags, global_count, globals,
                                                   buffer_count, buffers, image_count, images);
}

BENEATH_VOID CmdPipelineBarrier2(VkCommandBuffer handle, const VkDependencyInfo *info) {
    stamp_barrier(handle)->next.CmdPipelineBarrier2(handle, info);
}

static bool switch_to_twin(const Target *target, uint32_t command) {
    const InstrumentClient *client = &target->instrument->client;
    Recording *recording = target->recording;
    const Twin *twin = recording->twin;
    if (!VEC_RESERVE(recording->items, 1))
        return false;
    const char *reason = twin ? twin->reason : "the shader is not known";
    uint64_t bytes = 0, cookie = 0;
    if (!reason && client->prepare_dispatch)
        bytes = client->prepare_dispatch(client->context, target->buffer,
                                         &target->buffer->log->commands.items[command], twin->data,
                                         &cookie);
    Place place = bytes ? chunk_place(recording, bytes, false) : (Place){};
    if (bytes && !place.chunk)
        reason = "the layer's budget of device memory ran out";
    recording->items.items[recording->items.count++] =
        (Item){place.chunk, place.offset, bytes, cookie, reason, command};
    if (!place.chunk)
        return false;
    twin_bind(recording, target->buffer->handle, BOUND_TWIN);
    slot_fill(recording, target->buffer->handle, place.chunk->span.address + place.offset);
    return true;
}

static Target begin_dispatch(VkCommandBuffer handle) {
    Target target = target_of(handle);
    const Log *log = target.buffer ? target.buffer->log : nullptr;
    if (!log || log->commands.count <= target.recording->forwarded)
        return target;
    uint32_t index = log->commands.count - 1;
    const Command *command = &log->commands.items[index];
    target.recording->forwarded = index + 1;
    if (command->kind != COMMAND_DISPATCH)
        return target;
    if (target.instrument->client.rewrite)
        target.has_twin = switch_to_twin(&target, index);
    if (target.instrument->client.stamps == STAMPS_ISOLATED &&
        !(command->flags & COMMAND_IN_RENDER_PASS)) {
        insert_barrier(target.instrument->device, handle, WIDTH_FULL);
        target.is_isolated = add_stamp(&target, index);
    }
    return target;
}

static void end_dispatch(const Target *target) {
    if (target->is_isolated) {
        add_stamp(target, target->recording->forwarded);
        insert_barrier(target->instrument->device, target->buffer->handle, WIDTH_FULL);
    }
    if (target->has_twin) {
        if (!target->instrument->binds_lazily)
            twin_bind(target->recording, target->buffer->handle, BOUND_OWN);
        slot_restore(target->recording, target->buffer->handle);
    }
}

#define DISPATCH(name, ...)                             \
    Target target = begin_dispatch(handle);             \
    if (target.recording && !target.has_twin)           \
        twin_bind(target.recording, handle, BOUND_OWN); \
    target.instrument->next.name(handle, __VA_ARGS__);  \
    end_dispatch(&target)

BENEATH_VOID CmdDispatch(VkCommandBuffer handle, uint32_t x, uint32_t y, uint32_t z) {
    DISPATCH(CmdDispatch, x, y, z);
}

BENEATH_VOID CmdDispatchBase(VkCommandBuffer handle, uint32_t base_x, uint32_t base_y,
                             uint32_t base_z, uint32_t x, uint32_t y, uint32_t z) {
    DISPATCH(CmdDispatchBase, base_x, base_y, base_z, x, y, z);
}

BENEATH_VOID CmdDispatchIndirect(VkCommandBuffer handle, VkBuffer source, VkDeviceSize offset) {
    DISPATCH(CmdDispatchIndirect, source, offset);
}

static uint32_t command_count(Device *device, VkCommandBuffer handle) {
    const CommandBuffer *buffer = command_buffer_find(device, handle);
    return buffer ? buffer->log->commands.count : 0;
}

static void borrow(Recording *recording, const Recording *secondary, uint32_t first_command) {
    if (!secondary || secondary == recording ||
        !VEC_RESERVE(recording->borrowed, secondary->own.count + secondary->borrowed.count))
        return;
    VEC_EACH (chunk, secondary->own)
        (void)VEC_PUSH(recording->borrowed, *chunk);
    VEC_EACH (chunk, secondary->borrowed)
        (void)VEC_PUSH(recording->borrowed, *chunk);
    VEC_EACH (item, secondary->items)
        if (VEC_PUSH(recording->items, *item))
            recording->items.items[recording->items.count - 1].command += first_command;
}

// The log ends with the commands of these secondaries.
static void borrow_all(const Target *target, uint32_t count, const VkCommandBuffer *secondaries) {
    Instrument *instrument = target->instrument;
    uint64_t added = 0, end = target->buffer->log->commands.count;
    for (uint32_t i = 0; i < count; i++)
        added += command_count(instrument->device, secondaries[i]);
    if (target->recording->forwarded + added <= end) {
        uint32_t first = (uint32_t)(end - added);
        for (uint32_t i = 0; i < count; i++) {
            borrow(target->recording, FIND(instrument->recordings, secondaries[i]), first);
            first += command_count(instrument->device, secondaries[i]);
        }
    }
    target->recording->forwarded = (uint32_t)end;
    forget_bindings(target->recording);
}

BENEATH_VOID CmdExecuteCommands(VkCommandBuffer handle, uint32_t count,
                                const VkCommandBuffer *secondaries) {
    Target target = target_of(handle);
    if (target.buffer)
        borrow_all(&target, count, secondaries);
    target.instrument->next.CmdExecuteCommands(handle, count, secondaries);
}

void recordings_attach(Instrument *instrument) {
    handles_init(&instrument->pools, (ObjectType){sizeof(RecordingPool)});
    handles_init(&instrument->recordings, (ObjectType){sizeof(Recording), 0, release_recording});
    INTERPOSE(instrument, BeginCommandBuffer);
    INTERPOSE(instrument, FreeCommandBuffers);
    INTERPOSE(instrument, DestroyCommandPool);
    INTERPOSE(instrument, CmdDispatch);
    INTERPOSE(instrument, CmdDispatchBase);
    INTERPOSE(instrument, CmdDispatchIndirect);
    INTERPOSE(instrument, CmdExecuteCommands);
    if (instrument->client.stamps == STAMPS_AT_BARRIERS) {
        INTERPOSE(instrument, CmdPipelineBarrier);
        INTERPOSE(instrument, CmdPipelineBarrier2);
    }
}

void recordings_detach(Instrument *instrument) {
    handles_free(&instrument->recordings);
    handles_free(&instrument->pools);
}
