// The layer's two command buffers around a run.
//
// Results reach the host by a copy, as memory that the host reads quickly is slow for atomics.
#include "active/instrument/parts.h"

static bool create_pool(Instrument *instrument, QueueRuns *queue, uint32_t family) {
    VkCommandPoolCreateInfo info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                    VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, family};
    VkCommandPool pool;
    if (!queue->pool && instrument->next.CreateCommandPool(instrument->device->handle, &info,
                                                           nullptr, &pool) == VK_SUCCESS)
        queue->pool = pool;
    return queue->pool != VK_NULL_HANDLE;
}

static bool allocate(Instrument *instrument, const QueueRuns *queue, VkCommandBuffer *buffer) {
    const Device *device = instrument->device;
    VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                        queue->pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    return *buffer ||
           (instrument->next.AllocateCommandBuffers(device->handle, &info, buffer) == VK_SUCCESS &&
            device->set_loader_data(device->handle, *buffer) == VK_SUCCESS);
}

static bool reset_event(Instrument *instrument, Wrapper *wrapper) {
    VkDevice device = instrument->device->handle;
    VkEvent event;
    if (wrapper->copied)
        return instrument->next.ResetEvent(device, wrapper->copied) == VK_SUCCESS;
    if (instrument->next.CreateEvent(device,
                                     &(VkEventCreateInfo){VK_STRUCTURE_TYPE_EVENT_CREATE_INFO},
                                     nullptr, &event) == VK_SUCCESS)
        wrapper->copied = event;
    return wrapper->copied != VK_NULL_HANDLE;
}

static bool make_ready(Instrument *instrument, QueueRuns *queue, RunState *state) {
    Wrapper *wrapper = &state->wrapper;
    bool has_stamps = state->run.has_stamps;
    if (has_stamps && !wrapper->stamps)
        wrapper->stamps = stamp_pool_create(instrument, WRAPPER_STAMPS);
    return (!has_stamps || wrapper->stamps) &&
           create_pool(instrument, queue, state->run.queue->family) &&
           allocate(instrument, queue, &wrapper->before) &&
           allocate(instrument, queue, &wrapper->after) && reset_event(instrument, wrapper);
}

typedef struct {
    const Instrument *instrument;
    const DeviceFunctions *vk;
    RunState *state;
    const RunState *first; // Of the runs whose blocks it copies.
    VkCommandBuffer handle;
    bool has_blocks, is_filled;
} Recorder;

static void barrier(const Recorder *recorder, VkPipelineStageFlags src, VkAccessFlags src_access,
                    VkPipelineStageFlags dst, VkAccessFlags dst_access) {
    VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, src_access, dst_access};
    recorder->vk->CmdPipelineBarrier(recorder->handle, src, dst, 0, 1, &memory, 0, nullptr, 0,
                                     nullptr);
}

static bool takes_stamp(const RunState *state, uint32_t stamp) {
    return state->run.has_stamps &&
           (state->measures_overhead || stamp == STAMP_BEGIN || stamp == STAMP_END);
}

static void stamp(const Recorder *recorder, uint32_t which) {
    if (takes_stamp(recorder->state, which))
        recorder->vk->CmdWriteTimestamp(recorder->handle, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                        recorder->state->wrapper.stamps, which);
}

static void let_client_record(const Recorder *recorder, bool is_end) {
    const Instrument *instrument = recorder->instrument;
    if (instrument->client.record && !recorder->state->run.is_lost)
        instrument->client.record(instrument->client.context, instrument->device,
                                  &recorder->state->run, recorder->handle, is_end);
}

static uint32_t query_count(const Transfer *transfer) {
    return (uint32_t)(transfer->bytes / sizeof(uint64_t));
}

static void record_before(const Recorder *recorder) {
    const DeviceFunctions *vk = recorder->vk;
    const RunState *state = recorder->state;
    const Span *staging = &state->staging;
    if (state->run.has_stamps)
        vk->CmdResetQueryPool(recorder->handle, state->wrapper.stamps, 0, WRAPPER_STAMPS);
    stamp(recorder, STAMP_ARRIVAL);
    VEC_EACH (transfer, state->transfers) {
        if (transfer->is_zeroed)
            continue;
        const Span *span = &transfer->span;
        VkBufferCopy copy = {staging->offset + transfer->staging_offset, span->offset,
                             transfer->bytes};
        if (!transfer->queries && recorder->is_filled)
            vk->CmdCopyBuffer(recorder->handle, staging->buffer, span->buffer, 1, &copy);
        else if (!transfer->queries)
            vk->CmdFillBuffer(recorder->handle, span->buffer, span->offset, transfer->bytes, 0);
        else if (!transfer->chunk->resets_itself)
            vk->CmdResetQueryPool(recorder->handle, transfer->queries, 0, query_count(transfer));
    }
    let_client_record(recorder, false);
    if (recorder->has_blocks)
        barrier(recorder, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT,
                VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT);
    stamp(recorder, STAMP_BEGIN);
}

static void copy_queries(const Recorder *recorder, VkQueryPool pool, uint32_t first, uint32_t count,
                         uint64_t staging_offset) {
    const Span *staging = &recorder->state->staging;
    recorder->vk->CmdCopyQueryPoolResults(recorder->handle, pool, first, count, staging->buffer,
                                          staging->offset + staging_offset, sizeof(uint64_t),
                                          VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
}

// Software drivers wait for the device in vkGetQueryPoolResults. On a GPU a copy takes
// microseconds.
static bool copies_own_stamps(const Instrument *instrument) {
    return instrument->device->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
}

static uint32_t first_stamp(const RunState *state) {
    return takes_stamp(state, STAMP_ARRIVAL) ? STAMP_ARRIVAL : STAMP_BEGIN;
}

static void copy_chunks(const Recorder *recorder, const RunState *state) {
    VEC_EACH (transfer, state->transfers) {
        VkBufferCopy copy = {transfer->span.offset,
                             state->staging.offset + transfer->staging_offset, transfer->bytes};
        if (transfer->queries)
            copy_queries(recorder, transfer->queries, 0, query_count(transfer),
                         transfer->staging_offset);
        else
            recorder->vk->CmdCopyBuffer(recorder->handle, transfer->span.buffer,
                                        state->staging.buffer, 1, &copy);
    }
}

static void copy_out(const Recorder *recorder) {
    const RunState *state = recorder->state;
    for (const RunState *deferred = recorder->first; deferred != state; deferred = deferred->next)
        copy_chunks(recorder, deferred);
    copy_chunks(recorder, state);
    stamp(recorder, STAMP_COPIED);
    uint32_t first = first_stamp(state);
    if (state->run.has_stamps && copies_own_stamps(recorder->instrument))
        copy_queries(recorder, state->wrapper.stamps, first, WRAPPER_STAMPS - 2 * first,
                     first * sizeof(uint64_t));
}

static void record_after(const Recorder *recorder) {
    const VkAccessFlags transfers = VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
    stamp(recorder, STAMP_END);
    let_client_record(recorder, true);
    if (recorder->has_blocks)
        barrier(recorder, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
                VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT,
                VK_PIPELINE_STAGE_TRANSFER_BIT, transfers);
    if (recorder->state->staging.bytes)
        copy_out(recorder);
    // Also keeps the next run's copies behind these.
    if (recorder->state->transfers.count || recorder->instrument->client.record ||
        copies_own_stamps(recorder->instrument))
        barrier(recorder, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT,
                VK_PIPELINE_STAGE_HOST_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
                VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT | transfers);
    recorder->vk->CmdSetEvent(recorder->handle, recorder->state->wrapper.copied,
                              VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
}

static bool record(Recorder recorder, VkCommandBuffer handle, void (*body)(const Recorder *)) {
    VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                     .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    if (recorder.vk->BeginCommandBuffer(handle, &info) != VK_SUCCESS)
        return false;
    recorder.handle = handle;
    body(&recorder);
    return recorder.vk->EndCommandBuffer(handle) == VK_SUCCESS;
}

bool wrapper_needs_before(const Instrument *instrument, const RunState *state) {
    VEC_EACH (transfer, state->transfers)
        if (!transfer->is_zeroed)
            return true;
    return state->run.has_stamps || instrument->client.record;
}

void wrapper_record(Instrument *instrument, QueueRuns *queue, const RunState *first,
                    RunState *last) {
    Recorder recorder = {instrument, &instrument->next, last, first,
                         .is_filled = instrument->client.fill &&
                                      !instrument->client.fills_nothing && last->staging.bytes};
    VEC_EACH (transfer, last->transfers)
        recorder.has_blocks |= !transfer->queries;
    last->is_deferred = false;
    last->is_recorded =
        make_ready(instrument, queue, last) &&
        (!last->has_before || record(recorder, last->wrapper.before, record_before)) &&
        record(recorder, last->wrapper.after, record_after);
}

bool wrapper_has_results(const Instrument *instrument, const RunState *state) {
    VkDevice device = instrument->device->handle;
    if (instrument->next.GetEventStatus(device, state->wrapper.copied) != VK_EVENT_SET)
        return false;
    if (!state->run.has_stamps || !state->staging.bytes || copies_own_stamps(instrument))
        return true;
    uint32_t first = first_stamp(state), count = WRAPPER_STAMPS - 2 * first;
    return instrument->next.GetQueryPoolResults(
               device, state->wrapper.stamps, first, count, count * sizeof(uint64_t),
               state->staging.mapped + first * sizeof(uint64_t), sizeof(uint64_t),
               VK_QUERY_RESULT_64_BIT) == VK_SUCCESS;
}

void wrapper_free(Instrument *instrument, Wrapper *wrapper) {
    VkDevice device = instrument->device->handle;
    instrument->next.DestroyQueryPool(device, wrapper->stamps, nullptr);
    instrument->next.DestroyEvent(device, wrapper->copied, nullptr);
    instrument->next.DestroyFence(device, wrapper->fence, nullptr);
}
