#include "state/queue.h"

#include <utlist.h>

#include "state/command_buffer.h"
#include "state/outside.h"
#include "state/replay.h"
#include "state/shader_accesses.h"

static void free_batches(Batch *list) {
    for (Batch *next; list; list = next) {
        next = list->next;
        VEC_FREE(list->waits);
        VEC_FREE(list->signals);
        VEC_FREE(list->logs);
        VEC_FREE(list->images);
        VEC_FREE(list->host);
        free(list);
    }
}

static void release_queue(void *object) {
    Queue *queue = object;
    free_batches(queue->parked);
    free_batches(queue->spare);
    VEC_FREE(queue->signalled);
    semaphore_clear(&queue->idle);
}

void queues_init(Device *device) {
    handles_init(&device->queues, (ObjectType){sizeof(Queue), 0, release_queue});
}

void queues_free(Device *device) {
    handles_free(&device->queues);
    VEC_FREE(device->queue_list);
}

void queue_create(Device *device, VkQueue handle, uint32_t family, VkDeviceQueueCreateFlags flags) {
    lock_acquire(&device->lock);
    Queue *queue = FIND(device->queues, handle) ? nullptr : CREATE(device->queues, handle);
    if (queue) {
        queue->device = queue->idle.device = device;
        queue->idle.object.handle = HANDLE_VALUE(handle);
        queue->handle = handle;
        queue->number = device->queue_list.count;
        queue->family = family;
        queue->is_internally_synchronized =
            flags & VK_DEVICE_QUEUE_CREATE_INTERNALLY_SYNCHRONIZED_BIT_KHR;
        lock_init(&queue->submit_lock);
        if (VEC_PUSH(device->queue_list, queue))
            queue->timeline = timeline_create(&device->engine.timelines);
    }
    lock_release(&device->lock);
}

Batch *batch_begin(Queue *queue, BatchKind kind, Call call) {
    if (!queue || !queue->timeline)
        return nullptr;
    Device *device = queue->device;
    Batch *batch = queue->spare;
    if (batch)
        queue->spare = batch->next;
    else if (!(batch = NEW(Batch)))
        return nullptr;
    batch->queue = queue;
    batch->kind = kind;
    batch->call = call;
    batch->submission = device->submission_count;
    batch->frame = device->frame_count;
    batch->submit_ns = platform_now_ns();
    batch->waits.count = batch->signals.count = batch->logs.count = batch->images.count = 0;
    batch->host.count = 0;
    clock_merge(&batch->host, device->host.items, device->host.count);
    batch->host_version = device->host_version;
    return batch;
}

static void note_unseen_signal(Device *device) {
    device_lose_coverage(device, "unseen_signal",
                         "waits for a signal that the layer did not see; they are taken to follow "
                         "all work that was shared with other APIs or processes");
}

void batch_add_wait(Batch *batch, Semaphore *semaphore, uint64_t value,
                    VkPipelineStageFlags2 stages) {
    if (!batch || !semaphore)
        return;
    Device *device = semaphore->device;
    if (!semaphore->is_timeline) {
        if (!semaphore->has_signal) {
            note_unseen_signal(device);
            semaphore_signal(semaphore, ++semaphore->submitted, &device->exported,
                             (Notice){NOTICE_SIGNAL, .scope = scope_full()});
        }
        semaphore->has_signal = false;
        value = semaphore->submitted;
    }
    (void)VEC_PUSH(batch->waits, (SemaphoreUse){semaphore, value, scope_of_semaphore(stages)});
}

void batch_add_signal(Batch *batch, Semaphore *semaphore, uint64_t value,
                      VkPipelineStageFlags2 stages) {
    if (!batch || !semaphore)
        return;
    semaphore->has_signal = true;
    (void)VEC_PUSH(batch->signals,
                   (SemaphoreUse){semaphore,
                                  semaphore->is_timeline ? value : ++semaphore->submitted,
                                  scope_of_semaphore(stages)});
}

void batch_add_commands(Batch *batch, VkCommandBuffer handle) {
    CommandBuffer *buffer = batch ? command_buffer_find(batch->queue->device, handle) : nullptr;
    if (buffer && VEC_PUSH(batch->logs, buffer->log))
        log_resolve_late(buffer->device, buffer->log);
}

void batch_add_image(Batch *batch, VkSwapchainKHR handle, uint32_t index) {
    Device *device = batch ? batch->queue->device : nullptr;
    Swapchain *swapchain = device ? FIND(device->swapchains, handle) : nullptr;
    if (!swapchain || index >= swapchain->images.count)
        return;
    swapchain->queue = batch->queue;
    (void)VEC_PUSH(batch->images,
                   image_descriptor(FIND(device->images, swapchain->images.items[index]),
                                    &(VkImageSubresourceRange){VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0,
                                                               VK_REMAINING_ARRAY_LAYERS}));
}

// What a wait stands for. A batch that is analysed without its signal gets what it may stand for.
static const Clock *begin_wait(Batch *batch, const SemaphoreUse *wait, bool *in_doubt) {
    Device *device = batch->queue->device;
    const Signal *signal = semaphore_find(wait->semaphore, wait->value);
    if (batch->kind == BATCH_WORK)
        device_notify(device, &(Notice){NOTICE_WAIT, batch, .scope = wait->scope,
                                        .clock = signal ? &signal->clock : &device->exported,
                                        .signal = signal ? signal->id : 0});
    if (signal) {
        if (wait->semaphore->is_timeline)
            return &signal->clock;
        semaphore_pass(wait->semaphore, signal);
        return &wait->semaphore->past.clock;
    }
    note_unseen_signal(device);
    *in_doubt |= !wait->semaphore->is_shared;
    return &device->exported;
}

static void doubt_wait(Device *device) {
    device_doubt(device, device->engine.position + 1,
                 "a submission waits for a signal that the layer has not seen");
}

static void run_work(Batch *batch) {
    Queue *queue = batch->queue;
    Device *device = queue->device;
    Engine *engine = &device->engine;
    bool in_doubt = false;
    device_notify(device, &(Notice){NOTICE_BATCH_BEGIN, batch});
    if (queue->host_version != batch->host_version)
        engine_wait(engine, queue->timeline, scope_full(), &batch->host);
    queue->host_version = batch->host_version;
    VEC_EACH (wait, batch->waits)
        engine_wait(engine, queue->timeline, wait->scope, begin_wait(batch, wait, &in_doubt));
    if (in_doubt)
        doubt_wait(device);
    VEC_EACH (log, batch->logs)
        replay_log(batch, *log);
    if (in_doubt)
        doubt_wait(device);
    VEC_EACH (signal, batch->signals) {
        engine_signal(engine, queue->timeline, signal->scope, &queue->signalled);
        semaphore_signal(signal->semaphore, signal->value, &queue->signalled,
                         (Notice){NOTICE_SIGNAL, batch, .scope = signal->scope});
    }
    device_notify(device, &(Notice){NOTICE_BATCH_END, batch});
}

// The waits and signals of these batches do not order the queue's other work.
static void run_presentation(Batch *batch) {
    Device *device = batch->queue->device;
    bool in_doubt = false;
    VEC_EACH (wait, batch->waits) {
        const Clock *clock = begin_wait(batch, wait, &in_doubt);
        clock_merge(&batch->host, clock->items, clock->count);
    }
    VEC_EACH (image, batch->images) {
        if (batch->kind == BATCH_ACQUIRE)
            outside_acquire(image, &batch->host);
        else if (!in_doubt)
            outside_present(device, batch->call, image, &batch->host);
    }
    VEC_EACH (signal, batch->signals)
        semaphore_signal(signal->semaphore, signal->value, &batch->host,
                         (Notice){NOTICE_SIGNAL, .scope = signal->scope});
}

static void run_first(Queue *queue) {
    Batch *batch = queue->parked;
    if (batch->kind == BATCH_WORK)
        run_work(batch);
    else
        run_presentation(batch);
    DL_DELETE(queue->parked, batch);
    LL_PREPEND(queue->spare, batch);
    queue->device->parked_count--;
}

static bool is_ready(const Batch *batch) {
    if (!batch || (batch->queue->device->hold_batches && batch->logs.count))
        return false;
    VEC_EACH (wait, batch->waits)
        if (!semaphore_find(wait->semaphore, wait->value))
            return false;
    return true;
}

static const Batch *oldest_parked(const Device *device) {
    const Batch *oldest = nullptr;
    VEC_EACH (queue, device->queue_list) {
        const Batch *batch = (*queue)->parked;
        if (batch && (!oldest || batch->order < oldest->order))
            oldest = batch;
    }
    return oldest;
}

void queues_advance(Device *device) {
    for (uint32_t before = 0; device->parked_count && device->parked_count != before;) {
        before = device->parked_count;
        VEC_EACH (queue, device->queue_list)
            while (is_ready((*queue)->parked))
                run_first(*queue);
    }
    if (device->held_logs.count)
        logs_release_held(device, device->parked_count ? oldest_parked(device)->order : UINT64_MAX);
}

void queues_release_held(Device *device) {
    device->hold_batches = false;
    queues_advance(device);
    device->hold_batches = true;
}

static const Batch *first_signaller(const Queue *queue, const Semaphore *semaphore, uint64_t value,
                                    uint64_t *signalled) {
    for (const Batch *batch = queue->parked; batch; batch = batch->next) {
        VEC_EACH (signal, batch->signals) {
            *signalled = signal->value;
            if (signal->semaphore == semaphore && signal->value >= value)
                return batch;
        }
    }
    return nullptr;
}

// Recurses through queues_force_signal(), once for each queue at most.
static void force_through(const Batch *last) { // NOLINT(misc-no-recursion)
    Queue *queue = last->queue;
    queue->is_being_forced = true;
    for (bool done = false; !done && queue->parked; run_first(queue)) {
        done = queue->parked == last;
        VEC_EACH (wait, queue->parked->waits)
            queues_force_signal(wait->semaphore, wait->value);
    }
    queue->is_being_forced = false;
}

const Signal *queues_force_signal(Semaphore *semaphore,
                                  uint64_t value) { // NOLINT(misc-no-recursion)
    const Signal *known = semaphore_find(semaphore, value);
    const Batch *best = nullptr;
    uint64_t lowest = known ? known->value : UINT64_MAX, signalled;
    if (!semaphore->device->parked_count || lowest <= value || known == &semaphore->past)
        return known;
    VEC_EACH (queue, semaphore->device->queue_list) {
        const Batch *batch = (*queue)->is_being_forced
                                 ? nullptr
                                 : first_signaller(*queue, semaphore, value, &signalled);
        if (batch && signalled <= lowest) {
            best = batch;
            lowest = signalled;
        }
    }
    if (best)
        force_through(best);
    return semaphore_find(semaphore, value);
}

void queues_force_all(Device *device) {
    for (const Batch *oldest; (oldest = oldest_parked(device));) {
        force_through(oldest);
        queues_advance(device);
    }
}

void queues_retire(Device *device) {
    const Batch *oldest = device->parked_count ? oldest_parked(device) : nullptr;
    engine_retire(&device->engine, oldest ? &oldest->host : &device->host);
}

void batch_submit(Batch *batch) {
    if (!batch)
        return;
    Device *device = batch->queue->device;
    batch->order = ++device->batch_count;
    if (batch->logs.count)
        batch->submission = ++device->submission_count;
    device->frame_count += batch->kind == BATCH_PRESENT;
    if (UNLIKELY(device->instrument || device->observer))
        device_notify(device, &(Notice){NOTICE_SUBMIT, batch});
    DL_APPEND(batch->queue->parked, batch);
    if (++device->parked_count > MAX_PARKED_BATCHES) {
        device_lose_coverage(device, "parked_limit",
                             "submissions were analysed early, as more than 4096 were waiting");
        force_through(oldest_parked(device));
    }
    queues_advance(device);
}
