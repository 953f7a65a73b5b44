// The life of a run: prepared when its batch is submitted, collected once its event is set, and
// reused once a fence says that the driver is done with it. All under the device's lock.
#include <utlist.h>

#include "active/instrument/parts.h"

enum { STAGING_ALIGNMENT = 16, MAX_PENDING_WAIT_NS = 1000000000 };
enum { EARLY_RUNS = 256, EARLY_RUNS_PER_SAMPLE = 8, RUNS_PER_SAMPLE = 64 };

static const char NOT_COPIED[] = "the layer's budget of host memory ran out";

static RunState *run_begin(Instrument *instrument, QueueRuns *queue, const Batch *batch,
                           uint32_t first) {
    RunState *state = queue->spare;
    if (state)
        DL_DELETE(queue->spare, state);
    else if (!(state = NEW(RunState)))
        return nullptr;
    state->run = (Run){batch->queue,
                       batch->submission,
                       first,
                       .blocks = state->run.blocks,
                       .stamps = state->run.stamps,
                       .submit_ns = batch->submit_ns,
                       .has_stamps = instrument->client.stamps != STAMPS_NONE};
    state->run.blocks.count = state->run.stamps.count = 0;
    state->transfers.count = state->block_sources.count = state->stamp_sources.count = 0;
    state->serial = ++instrument->run_count;
    state->staging_bytes = WRAPPER_STAMPS * sizeof(uint64_t);
    state->first_buffer = queue->noticed_buffers + first;
    state->has_recording = state->is_recorded = state->has_fence = false;
    return state;
}

static void add_chunk(RunState *state, Chunk *chunk) {
    bool repeats = chunk->latest_run == state->serial;
    if (repeats || (chunk->pending_runs && chunk->queue != state->run.queue))
        chunk->shared_through = state->serial;
    if (repeats || !chunk->used_bytes ||
        !VEC_PUSH(state->transfers, (Transfer){chunk, chunk->span, chunk->queries,
                                               chunk->used_bytes, state->staging_bytes}))
        return;
    chunk->latest_run = state->serial;
    chunk->queue = state->run.queue;
    chunk->pending_runs++;
    chunk->staging_offset = state->staging_bytes;
    state->staging_bytes += roundup(chunk->used_bytes, STAGING_ALIGNMENT);
}

static void add_item(RunState *state, uint32_t execution, const Item *item) {
    const Chunk *chunk = item->chunk;
    Run *run = &state->run;
    // An invalid application may have recorded the secondary again.
    bool is_there = chunk && chunk->latest_run == state->serial &&
                    item->offset + item->bytes <= chunk->used_bytes;
    Source source = is_there ? (Source){chunk, chunk->staging_offset + item->offset} : (Source){};
    if (item->is_stamp) {
        if (is_there && VEC_RESERVE(run->stamps, 1) && VEC_PUSH(state->stamp_sources, source))
            (void)VEC_PUSH(run->stamps, (Stamp){execution, item->command});
    } else if (VEC_RESERVE(run->blocks, 1) && VEC_PUSH(state->block_sources, source)) {
        (void)VEC_PUSH(run->blocks, (Block){execution, item->command, item->cookie, nullptr,
                                            chunk && !is_there ? "memory ran out" : item->reason,
                                            is_there ? item->bytes : 0,
                                            is_there ? chunk->span.address + item->offset : 0});
    }
}

static void add_execution(RunState *state, const Recording *recording) {
    uint32_t execution = state->run.first_execution + state->run.execution_count++;
    if (!recording)
        return;
    state->has_recording = true;
    VEC_EACH (chunk, recording->own)
        add_chunk(state, *chunk);
    VEC_EACH (chunk, recording->borrowed)
        add_chunk(state, *chunk);
    VEC_EACH (item, recording->items)
        add_item(state, execution, item);
}

static bool has_chunk_of(const RunState *state, const Chunks *chunks) {
    VEC_EACH (chunk, *chunks)
        if ((*chunk)->latest_run == state->serial)
            return true;
    return false;
}

// Nothing may come between the parts of a render pass. [VkSubmitInfo 06015]
static bool starts_new_run(const RunState *state, const Recording *recording, const Log *log) {
    return recording && log->commands.count &&
           !(log->commands.items[0].flags & COMMAND_IN_RENDER_PASS) &&
           (has_chunk_of(state, &recording->own) || has_chunk_of(state, &recording->borrowed));
}

static void point_at_staging(RunState *state) {
    for (uint32_t i = 0; i < state->run.blocks.count; i++) {
        const Source *source = &state->block_sources.items[i];
        Block *block = &state->run.blocks.items[i];
        if (!source->chunk)
            continue;
        block->data = state->run.is_lost ? nullptr : state->staging.mapped + source->staging_offset;
        block->reason = state->run.is_lost ? NOT_COPIED : nullptr;
        block->is_shared = source->chunk->shared_through >= state->serial;
    }
}

// A submission then needs nothing ahead of it, which saves more than the bytes cost.
static void zero_idle_chunks(RunState *state) {
    VEC_EACH (transfer, state->transfers) {
        transfer->is_zeroed = transfer->span.mapped && transfer->chunk->pending_runs == 1;
        if (transfer->is_zeroed)
            memset(transfer->span.mapped, 0, transfer->bytes);
    }
}

static bool is_empty(const RunState *state) {
    const Run *run = &state->run;
    return !state->has_recording ||
           (!run->has_stamps && !run->blocks.count && !state->transfers.count);
}

// Dropped runs do not count, or they could take all the turns.
static bool is_overhead_sample(Instrument *instrument) {
    uint64_t number = instrument->wrapped_runs++;
    return number % (number < EARLY_RUNS ? EARLY_RUNS_PER_SAMPLE : RUNS_PER_SAMPLE) == 0;
}

static void run_end(Instrument *instrument, QueueRuns *queue, const Batch *batch, RunState *state) {
    const InstrumentClient *client = &instrument->client;
    Run *run = &state->run;
    if (!is_empty(state)) {
        run->is_lost = !heap_take(&instrument->host_heap, state->staging_bytes, &state->staging);
        point_at_staging(state);
        if (client->fill && !run->is_lost) {
            memset(state->staging.mapped, 0, client->fills_nothing ? 0 : state->staging_bytes);
            client->fill(client->context, instrument->device, batch, run);
        }
    }
    if (is_empty(state)) {
        heap_give_back(&instrument->host_heap, &state->staging);
        DL_PREPEND(queue->spare, state);
        return;
    }
    if (!instrument->has_lost_track)
        zero_idle_chunks(state);
    state->measures_overhead = is_overhead_sample(instrument);
    run->has_stamps |= state->measures_overhead && client->stamps != STAMPS_NONE;
    state->has_before = wrapper_needs_before(instrument, state);
    state->is_deferred = run_may_be_deferred(state);
    if (!state->is_deferred)
        wrapper_record(instrument, queue, state, state);
    DL_APPEND(queue->prepared, state);
}

void runs_prepare(Instrument *instrument, const Batch *batch) {
    runs_collect(instrument);
    uint64_t begin_ns = platform_now_ns();
    QueueRuns *queue = FIND(instrument->queues, batch->queue->handle);
    queue = queue ? queue : CREATE(instrument->queues, batch->queue->handle);
    RunState *state = queue ? run_begin(instrument, queue, batch, 0) : nullptr;
    for (uint32_t i = 0; state && i < batch->logs.count; i++) {
        const Log *log = batch->logs.items[i];
        const Recording *recording = FIND(instrument->recordings, log->handle);
        if (starts_new_run(state, recording, log)) {
            run_end(instrument, queue, batch, state);
            state = run_begin(instrument, queue, batch, i);
        }
        if (state)
            add_execution(state, recording);
    }
    if (state)
        run_end(instrument, queue, batch, state);
    if (queue)
        queue->noticed_buffers += batch->logs.count;
    instrument->submit_ns += platform_now_ns() - begin_ns;
}

static uint64_t staged_ticks(const RunState *state, uint64_t offset) {
    uint64_t ticks;
    memcpy(&ticks, state->staging.mapped + offset, sizeof ticks);
    return ticks;
}

static void read_stamps(const Device *device, RunState *state) {
    Run *run = &state->run;
    uint64_t own[WRAPPER_STAMPS];
    memcpy(own, state->staging.mapped, sizeof own);
    run->begin_ticks = own[STAMP_BEGIN];
    run->end_ticks = own[STAMP_END];
    if (state->measures_overhead)
        run->overhead_ticks =
            (own[STAMP_BEGIN] - own[STAMP_ARRIVAL] + own[STAMP_COPIED] - own[STAMP_END]) &
            stamp_mask(device, run->queue->family);
    for (uint32_t i = 0; i < run->stamps.count; i++) {
        const Source *source = &state->stamp_sources.items[i];
        run->stamps.items[i].ticks = staged_ticks(state, source->staging_offset);
        run->stamps.items[i].is_shared = source->chunk->shared_through >= state->serial;
    }
}

static void collect(Instrument *instrument, RunState *state, bool has_run) {
    const InstrumentClient *client = &instrument->client;
    Run *run = &state->run;
    run->seen_ns = platform_now_ns();
    bool had_staging = !run->is_lost;
    run->is_lost |= !has_run;
    instrument->has_lost_track |= !has_run;
    point_at_staging(state);
    if (had_staging && !has_run)
        VEC_EACH (block, run->blocks)
            block->reason = "its submission failed, or was not seen to finish";
    if (!run->is_lost && run->has_stamps)
        read_stamps(instrument->device, state);
    if (client->collect)
        client->collect(client->context, instrument->device, run);
    VEC_EACH (transfer, state->transfers)
        transfer->chunk->pending_runs--;
    if (has_run)
        heap_give_back(&instrument->host_heap, &state->staging);
    instrument->submit_ns += platform_now_ns() - run->seen_ns;
}

static void collect_finished(Instrument *instrument, QueueRuns *queue) {
    for (const RunState *copier; (copier = run_copier(queue->uncollected));) {
        if (copier->is_recorded && !wrapper_has_results(instrument, copier))
            return;
        for (; queue->uncollected != copier->next; queue->uncollected = queue->uncollected->next)
            collect(instrument, queue->uncollected, copier->is_recorded);
    }
}

// A fence stands for all runs before it too.
static void reuse_finished(Instrument *instrument, QueueRuns *queue) {
    VkDevice device = instrument->device->handle;
    for (RunState *fenced = queue->pending, *next; fenced != queue->uncollected; fenced = next) {
        next = fenced->next;
        if (!fenced->has_fence)
            continue;
        if (instrument->next.GetFenceStatus(device, fenced->wrapper.fence) != VK_SUCCESS ||
            instrument->next.ResetFences(device, 1, &fenced->wrapper.fence) != VK_SUCCESS)
            return;
        fenced->has_fence = false;
        while (queue->pending && queue->pending != next) {
            RunState *state = queue->pending;
            heap_give_back(&instrument->host_heap, &state->staging);
            DL_DELETE(queue->pending, state);
            DL_PREPEND(queue->spare, state);
        }
    }
}

void runs_collect(Instrument *instrument) {
    VEC_EACH (each, instrument->device->queue_list) {
        QueueRuns *queue = FIND(instrument->queues, (*each)->handle);
        if (queue) {
            collect_finished(instrument, queue);
            reuse_finished(instrument, queue);
        }
    }
}

static void free_list(Instrument *instrument, RunState *state) {
    for (RunState *next; state; state = next) {
        next = state->next;
        // The application's work is done by now, but the layer's fence comes just after it.
        if (state->has_fence)
            instrument->next.WaitForFences(instrument->device->handle, 1, &state->wrapper.fence,
                                           VK_TRUE, MAX_PENDING_WAIT_NS);
        wrapper_free(instrument, &state->wrapper);
        VEC_FREE(state->run.blocks);
        VEC_FREE(state->run.stamps);
        VEC_FREE(state->transfers);
        VEC_FREE(state->block_sources);
        VEC_FREE(state->stamp_sources);
        free(state);
    }
}

void runs_free(Instrument *instrument) {
    runs_collect(instrument);
    VEC_EACH (each, instrument->device->queue_list) {
        QueueRuns *queue = FIND(instrument->queues, (*each)->handle);
        if (!queue)
            continue;
        for (RunState *state = queue->uncollected; state; state = state->next)
            collect(instrument, state, false);
        free_list(instrument, queue->pending);
        free_list(instrument, queue->prepared);
        free_list(instrument, queue->spare);
        instrument->next.DestroyCommandPool(instrument->device->handle, queue->pool, nullptr);
    }
    handles_free(&instrument->queues);
}
