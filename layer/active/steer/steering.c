#include "active/steer/steering.h"

#include "active/steer/breakpoint.h"
#include "active/steer/recording.h"
#include "active/steer/tally.h"

void steer_start() {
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
        device->steering = nullptr;
    }
}

void steer_attach(Device *device) {
    breakpoint_attach(device);
    Steering *steering = steer_is_on() ? NEW(Steering) : nullptr;
    if (!steering || !VEC_PUSH(device->listeners, (Listener){notify, steering})) {
        free(steering);
        return;
    }
    steering->has_blind_spots = device->has_unknown_extension;
    device->steering = steering;
    device->release_recording = recording_free;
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
        tally_not_cured(OBSTACLE_SUBMISSION, nullptr, nullptr);
    return added;
}

static void add_barriers(const Outgoing *outgoing, Boundaries *all, uint32_t count) {
    const Batch *batch = outgoing->batch;
    const Boundary *boundaries = all->each.items;
    ClassMask *hidden = &all->queues.items[batch->queue->number].hidden_from_host;
    for (uint32_t i = 0; i < batch->logs.count; i++) {
        const Boundary *boundary = &boundaries[i];
        const Recording *recording = boundary->recording;
        if (recording) {
            *hidden = (*hidden & ~recording->host_reads.shown) | recording->host_reads.hidden;
            tally_execution(batch, batch->logs.items[i], recording);
        }
        // If some command buffers are not tracked, only the ends of the batch can be found.
        bool has_place = batch->logs.count == count || i == 0;
        if (boundary->needs_barrier && has_place && add(outgoing, i, boundary->width))
            tally_boundary(batch, boundary, &boundaries[boundary->cause_execution]);
    }
    // Until the host has something to wait for, later work may overlap this.
    bool is_due = *hidden && (batch->signals.count || outgoing->additions->may_be_awaited);
    if ((is_due || mem_failure_count()) && add(outgoing, count, WIDTH_HOST)) {
        tally_host_barrier();
        *hidden = 0;
    }
}

static VkCommandBuffer take_host_barrier(Device *device, const Queue *queue) {
    Steering *steering = device->steering;
    VkCommandBuffer spacer = nullptr;
    lock_acquire(&device->lock);
    QueueHistory *history = queue->number < steering->boundaries.queues.count
                                ? &steering->boundaries.queues.items[queue->number]
                                : nullptr;
    if (history && history->hidden_from_host) {
        history->hidden_from_host = 0;
        if (!(spacer = spacers_get(&steering->spacers, queue, false, WIDTH_HOST)))
            tally_not_cured(OBSTACLE_SUBMISSION, nullptr, nullptr);
    }
    lock_release(&device->lock);
    return spacer;
}

static void show_results(Device *device, Queue *queue) {
    if (queue->is_internally_synchronized)
        lock_acquire(&queue->submit_lock);
    VkCommandBuffer spacer = take_host_barrier(device, queue);
    VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                         .pCommandBuffers = &spacer};
    if (spacer && device->next.QueueSubmit(queue->handle, 1, &info, VK_NULL_HANDLE) == VK_SUCCESS)
        tally_host_barrier();
    else if (spacer)
        tally_not_cured(OBSTACLE_SUBMISSION, nullptr, nullptr);
    if (queue->is_internally_synchronized)
        lock_release(&queue->submit_lock);
}

static Queue *queue_by_number(Device *device, uint32_t number) {
    lock_acquire(&device->lock);
    Queue *queue = number < device->queue_list.count ? device->queue_list.items[number] : nullptr;
    lock_release(&device->lock);
    return queue;
}

void steer_show_results(Device *device, VkQueue handle) {
    Queue *queue;
    for (uint32_t i = 0; device->steering && (queue = queue_by_number(device, i)); i++)
        if (!handle || queue->handle == handle)
            show_results(device, queue);
}

void steer_batch(Batch *batch, uint32_t index, uint32_t count, Additions *additions) {
    Device *device = batch ? batch->queue->device : nullptr;
    Boundaries *boundaries = device && device->steering ? &device->steering->boundaries : nullptr;
    if (!boundaries || !boundaries_begin(boundaries, batch)) {
        if (count)
            tally_not_cured(OBSTACLE_SUBMISSION, nullptr, nullptr);
        batch_submit(batch);
        return;
    }
    batch_submit(batch);
    boundaries_end(boundaries);
    if (batch->logs.count)
        add_barriers(&(Outgoing){batch, index, additions}, boundaries, count);
}
