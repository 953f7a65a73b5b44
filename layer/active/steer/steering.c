#include "active/steer/steering.h"

#include "active/steer/recording.h"
#include "active/steer/tally.h"

void steer_start(void) {
    tally_start();
}

static void notify(void *context, Device *device, const Notice *notice) {
    Steering *steering = context;
    if (notice->type == NOTICE_LOST_COVERAGE) {
        steering->has_blind_spots = true;
    } else if (notice->type != NOTICE_DESTROY) {
        boundaries_notify(&steering->boundaries, device, notice);
    } else {
        spacers_free(&steering->spacers, device);
        boundaries_free(&steering->boundaries);
        free(steering);
        device->steering = NULL;
    }
}

void steer_attach(Device *device) {
    Steering *steering = steer_is_on() ? NEW(Steering) : NULL;
    if (!steering || !VEC_PUSH(device->listeners, (Listener){notify, steering})) {
        free(steering);
        return;
    }
    steering->has_blind_spots = device->has_unknown_extension;
    device->steering = steering;
    device->release_recording = recording_free;
}

static const Recording *recording_of(Device *device, const Log *log) {
    const CommandBuffer *buffer = command_buffer_find(device, log->handle);
    return buffer ? buffer->recording : NULL;
}

static bool is_protected(const Batch *batch) {
    const CommandBuffer *buffer =
        command_buffer_find(batch->queue->device, batch->logs.items[0]->handle);
    return buffer && buffer->pool->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT;
}

// A batch that has been analysed or parked, and is about to go to the driver.
typedef struct {
    const Batch *batch;
    uint32_t index;
    Additions *additions;
} Outgoing;

static bool add(const Outgoing *outgoing, uint32_t position, BarrierWidth width) {
    const Queue *queue = outgoing->batch->queue;
    VkCommandBuffer spacer =
        spacers_get(&queue->device->steering->spacers, queue, is_protected(outgoing->batch), width);
    bool added = spacer &&
                 VEC_PUSH(outgoing->additions->each, (Addition){outgoing->index, position, spacer});
    if (!added)
        tally_not_cured(OBSTACLE_SUBMISSION, NULL, NULL);
    return added;
}

static void add_barriers(const Outgoing *outgoing, const Boundary *boundaries, uint32_t count) {
    const Batch *batch = outgoing->batch;
    ClassMask hidden = 0;
    for (uint32_t i = 0; i < batch->logs.count; i++) {
        const Boundary *boundary = &boundaries[i];
        const Recording *recording = boundary->recording;
        if (recording) {
            hidden = (hidden & ~recording->host_reads.shown) | recording->host_reads.hidden;
            tally_execution(batch, batch->logs.items[i], recording);
        }
        // If some command buffers are not tracked, only the ends of the batch can be found.
        bool has_place = batch->logs.count == count || i == 0;
        if (boundary->needs_barrier && has_place && add(outgoing, i, WIDTH_FULL))
            tally_boundary(batch, boundary, &boundaries[boundary->cause_execution]);
    }
    if ((hidden || mem_failure_count()) && add(outgoing, count, WIDTH_HOST))
        tally_host_barrier();
}

void steer_batch(Batch *batch, uint32_t index, uint32_t count, Additions *additions) {
    Device *device = batch ? batch->queue->device : NULL;
    Boundaries *boundaries = device && device->steering ? &device->steering->boundaries : NULL;
    if (!boundaries || !boundaries_begin(boundaries, batch)) {
        if (count)
            tally_not_cured(OBSTACLE_SUBMISSION, NULL, NULL);
        batch_submit(batch);
        return;
    }
    for (uint32_t i = 0; i < batch->logs.count; i++)
        boundaries->each.items[i].recording = recording_of(device, batch->logs.items[i]);
    batch_submit(batch);
    boundaries_end(boundaries);
    if (batch->logs.count)
        add_barriers(&(Outgoing){batch, index, additions}, boundaries->each.items, count);
}
