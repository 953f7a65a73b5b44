// Workloads of one kernel on buffers.
#include <pthread.h>
#include <stdlib.h>

#include "bench.h"

static const uint32_t ADD[] = {
#include "add.comp.inc"
};

Kernel add_kernel(const Gpu *gpu, uint32_t bias) {
    return kernel_create(gpu,
                         &(KernelInfo){"add", ADD, sizeof ADD, .buffer_count = 3, .push_bytes = 16,
                                       .constant_count = 1, .constants = {bias}});
}

// `size` slices of one buffer. Each step writes the next, from the last one and a random one.
typedef struct {
    Kernel kernel;
    Buffer buffer;
    VkDescriptorSet whole;
    VkDescriptorSet *sets; // For buffer_barriers: one a slice.
} Ring;

static Ring ring_create(const Stream *stream) {
    const Gpu *gpu = stream->gpu;
    Ring ring = {add_kernel(gpu, 0), plain_buffer(gpu, (VkDeviceSize)stream->size * SLICE_BYTES)};
    VkDescriptorBufferInfo whole = {ring.buffer.handle, 0, VK_WHOLE_SIZE};
    ring.whole = allocate_set(gpu, descriptor_pool(gpu, 1, 3), ring.kernel.set_layout);
    write_buffers(gpu, ring.whole, 0, 0, 3, (VkDescriptorBufferInfo[]){whole, whole, whole});
    return ring;
}

static VkDescriptorBufferInfo slice(const Stream *stream, const Ring *ring, uint64_t index) {
    return (VkDescriptorBufferInfo){ring->buffer.handle, index % stream->size * SLICE_BYTES,
                                    SLICE_BYTES};
}

static VkDescriptorSet slice_set(Stream *stream, const Ring *ring, VkDescriptorPool pool,
                                 uint64_t i, uint64_t other) {
    VkDescriptorSet set = allocate_set(stream->gpu, pool, ring->kernel.set_layout);
    write_buffers(stream->gpu, set, 0, 0, 3,
                  (VkDescriptorBufferInfo[]){slice(stream, ring, i + 1), slice(stream, ring, i),
                                             slice(stream, ring, other)});
    return set;
}

static void dispatch_in_slices(Stream *stream, const Ring *ring, VkDescriptorSet set) {
    kernel_bind(stream->commands, &ring->kernel, set,
                (uint32_t[]){WORDS - stream_pick(stream, 8), stream_pick(stream, 8),
                             stream_pick(stream, 8), 0});
    vkCmdDispatch(stream->commands, 1, 1, 1);
}

static void racy_step(Stream *stream, uint64_t i, void *context) {
    const Ring *ring = context;
    uint32_t from = i % 2 * WORDS, to = WORDS - from;
    kernel_bind(stream->commands, &ring->kernel, ring->whole,
                (uint32_t[]){WORDS, to, from, 2 * WORDS});
    vkCmdDispatch(stream->commands, 1, 1, 1);
}

static void chain_step(Stream *stream, uint64_t i, void *context) {
    racy_step(stream, i, context);
    COMPUTE_BARRIER(stream->commands);
}

static void racy_slice_step(Stream *stream, uint64_t i, void *context) {
    uint64_t other = i + 2 + stream_pick(stream, stream->size - 2);
    dispatch_in_slices(stream, context, slice_set(stream, context, stream->sets, i, other));
}

static void slice_step(Stream *stream, uint64_t i, void *context) {
    racy_slice_step(stream, i, context);
    COMPUTE_BARRIER(stream->commands);
}

static void buffer_barrier_step(Stream *stream, uint64_t i, void *context) {
    const Ring *ring = context;
    VkDescriptorBufferInfo written = slice(stream, ring, i + 1);
    VkBufferMemoryBarrier barrier = {VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
                                     nullptr,
                                     shader_write_to_access.srcAccessMask,
                                     shader_write_to_access.dstAccessMask,
                                     VK_QUEUE_FAMILY_IGNORED,
                                     VK_QUEUE_FAMILY_IGNORED,
                                     written.buffer,
                                     written.offset,
                                     written.range};
    dispatch_in_slices(stream, ring, ring->sets[i % stream->size]);
    vkCmdPipelineBarrier(stream->commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                         VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 0, nullptr, 1, &barrier, 0,
                         nullptr);
}

static void run_steps(Stream *stream, Step *step) {
    Ring ring = ring_create(stream);
    stream_run(stream, step, &ring);
}

void run_chain(Stream *stream) {
    run_steps(stream, chain_step);
}

void run_racy(Stream *stream) {
    run_steps(stream, racy_step);
}

void run_slices(Stream *stream) {
    run_steps(stream, slice_step);
}

void run_racy_slices(Stream *stream) {
    run_steps(stream, racy_slice_step);
}

void run_buffer_barriers(Stream *stream) {
    Ring ring = ring_create(stream);
    VkDescriptorPool pool = descriptor_pool(stream->gpu, stream->size, 3 * stream->size);
    ring.sets = calloc(stream->size, sizeof(VkDescriptorSet));
    if (!ring.sets)
        die("out of memory");
    for (uint32_t i = 0; i < stream->size; i++)
        ring.sets[i] =
            slice_set(stream, &ring, pool, i, i + 2 + stream_pick(stream, stream->size - 2));
    stream_run(stream, buffer_barrier_step, &ring);
    free(ring.sets);
}

static void replay(Stream *stream, bool waits) {
    Ring ring = ring_create(stream);
    start_clock();
    stream_begin(stream, 0);
    for (uint32_t i = 0; i < PER_SUBMISSION; i++)
        slice_step(stream, i, &ring);
    CHECK(vkEndCommandBuffer(stream->commands));
    for (uint64_t i = 0; i < stream->count; i += PER_SUBMISSION)
        stream_submit(stream, (VkSubmitInfo){}, waits || i + PER_SUBMISSION >= stream->count);
}

void run_resubmit(Stream *stream) {
    replay(stream, true);
}

void run_never_wait(Stream *stream) {
    replay(stream, false);
}

// One dispatch a submission, with a semaphore between each two.
void run_small_submissions(Stream *stream) {
    Ring ring = ring_create(stream);
    VkSemaphore semaphore;
    CHECK(vkCreateSemaphore(stream->gpu->device,
                            &(VkSemaphoreCreateInfo){VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO},
                            nullptr, &semaphore));
    VkPipelineStageFlags stage = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
    start_clock();
    for (uint64_t i = 0; i < stream->count; i++) {
        stream_begin(stream, i % IN_FLIGHT);
        racy_step(stream, i, &ring);
        CHECK(vkEndCommandBuffer(stream->commands));
        stream_submit(stream,
                      (VkSubmitInfo){.waitSemaphoreCount = i > 0,
                                     .pWaitSemaphores = &semaphore,
                                     .pWaitDstStageMask = &stage,
                                     .signalSemaphoreCount = 1,
                                     .pSignalSemaphores = &semaphore},
                      i % IN_FLIGHT == IN_FLIGHT - 1 || i + 1 == stream->count);
    }
}

static void *run_thread(void *stream) {
    run_slices(stream);
    return nullptr;
}

void run_threads(Stream *stream) {
    Stream halves[2];
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        halves[i] = stream_create(stream->gpu, stream->count / 2, stream->size, stream->random + i);
    start_clock();
    for (int i = 0; i < 2; i++)
        if (pthread_create(&threads[i], nullptr, run_thread, &halves[i]))
            die("cannot start a thread");
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], nullptr);
}

typedef struct {
    Kernel kernel;
    Buffer buffers[IN_FLIGHT * PER_SUBMISSION];
} Churn;

// Each dispatch has a buffer and an allocation of its own.
static void churn_step(Stream *stream, uint64_t i, void *context) {
    Churn *churn = context;
    Buffer *buffer = &churn->buffers[i % (IN_FLIGHT * PER_SUBMISSION)];
    plain_buffer_destroy(stream->gpu, buffer);
    *buffer = plain_buffer(stream->gpu, SLICE_BYTES);
    VkDescriptorBufferInfo whole = {buffer->handle, 0, VK_WHOLE_SIZE};
    VkDescriptorSet set = allocate_set(stream->gpu, stream->sets, churn->kernel.set_layout);
    write_buffers(stream->gpu, set, 0, 0, 3, (VkDescriptorBufferInfo[]){whole, whole, whole});
    kernel_bind(stream->commands, &churn->kernel, set, (uint32_t[]){WORDS, 0, WORDS, 2 * WORDS});
    vkCmdDispatch(stream->commands, 1, 1, 1);
}

void run_churn(Stream *stream) {
    stream_run(stream, churn_step, &(Churn){add_kernel(stream->gpu, 0)});
}

// A step creates and destroys a pipeline that is specialized like no other.
void run_pipelines(Stream *stream) {
    start_clock();
    for (uint32_t i = 0; i < stream->count; i++) {
        Kernel kernel = add_kernel(stream->gpu, i);
        kernel_destroy(stream->gpu, &kernel);
    }
}
