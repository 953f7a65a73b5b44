// Submissions. A batch is analysed as soon as the signals that it waits for have been. Until then
// it is *parked*; the driver gets it at once all the same.
#pragma once

#include "state/semaphore.h"

enum { MAX_PARKED_BATCHES = 4096 };

struct Queue {
    Object object;
    Device *device;
    VkQueue handle;
    uint32_t number; // In the device, from 0.
    uint32_t family;
    bool is_internally_synchronized;
    Lock submit_lock; // Keeps such a queue's submissions in the order of their analysis.
    // Under the device's lock.
    Timeline *timeline;
    Batch *parked, *spare;
    Clock signalled; // What its signals so far stand for.
    uint64_t host_version;
    Semaphore idle;
    bool is_being_forced;
};

typedef struct {
    Semaphore *semaphore;
    uint64_t value;
    const Scope *scope;
} SemaphoreUse;

typedef enum { BATCH_WORK, BATCH_PRESENT, BATCH_ACQUIRE } BatchKind;

struct Batch {
    Queue *queue;
    BatchKind kind;
    Call call;
    uint64_t order;      // Counts the device's batches.
    uint64_t submission; // As in Execution; the latest one's if this has no command buffers.
    uint64_t frame;      // The presents before it.
    uint64_t submit_ns;
    VEC(SemaphoreUse) waits, signals;
    VEC(Log *) logs;
    VEC(Descriptor) images; // Presented or acquired.
    Clock host;             // What the host had seen when it submitted.
    uint64_t host_version;
    Batch *prev, *next;
};

void queues_init(Device *device);
void queues_free(Device *device);
void queue_create(Device *device, VkQueue handle, uint32_t family, VkDeviceQueueCreateFlags flags);

// All that follows needs the device's lock.

// Null if memory ran out. The batch_add functions accept that, and unknown objects.
Batch *batch_begin(Queue *queue, BatchKind kind, Call call);
void batch_add_wait(Batch *batch, Semaphore *semaphore, uint64_t value,
                    VkPipelineStageFlags2 stages);
void batch_add_signal(Batch *batch, Semaphore *semaphore, uint64_t value,
                      VkPipelineStageFlags2 stages);
void batch_add_commands(Batch *batch, VkCommandBuffer handle);
void batch_add_image(Batch *batch, VkSwapchainKHR handle, uint32_t index);
void batch_submit(Batch *batch);

// Analyses the parked batches that have become ready.
void queues_advance(Device *device);
// The same on a device that holds its batches, though they may not have finished.
void queues_release_held(Device *device);
// Analyses what must have run for the semaphore to reach `value`. Null if nothing signals it.
const Signal *queues_force_signal(Semaphore *semaphore, uint64_t value);
void queues_force_all(Device *device);
// Lets the engine drop what every future batch is known to follow.
void queues_retire(Device *device);
