// Workloads that measure what a layer adds to each dispatch. Meant for a driver that does nothing.
#pragma once

#include "common/gpu.h"

enum { WORDS = 64, SLICE_BYTES = 1024, PER_SUBMISSION = 200, IN_FLIGHT = 4 };

// What one thread records with.
typedef struct {
    const Gpu *gpu;
    uint64_t count; // How many steps to take.
    uint32_t size;  // How many ranges, buffers, images or descriptors are in use.
    uint64_t random;
    VkCommandPool pool;
    VkCommandBuffer buffers[IN_FLIGHT], commands;
    VkDescriptorPool sets; // Reset whenever the stream has waited.
    VkFence fence;
} Stream;

// Records step `i`, which usually is one dispatch.
typedef void Step(Stream *stream, uint64_t i, void *context);

Stream stream_create(const Gpu *gpu, uint64_t count, uint32_t size, uint64_t seed);
uint32_t stream_pick(Stream *stream, uint32_t below);
void stream_begin(Stream *stream, uint32_t index);
void stream_submit(Stream *stream, VkSubmitInfo info, bool wait);
// Starts the clock if need be, and takes all steps, waiting after every IN_FLIGHT submissions.
void stream_run(Stream *stream, Step *step, void *context);
void start_clock();

Kernel add_kernel(const Gpu *gpu, uint32_t bias);
// Device-local and not mapped, so that the null driver spends nothing on it.
Buffer plain_buffer(const Gpu *gpu, VkDeviceSize bytes);
void plain_buffer_destroy(const Gpu *gpu, const Buffer *buffer);
VkDescriptorSet allocate_set(const Gpu *gpu, VkDescriptorPool pool, VkDescriptorSetLayout layout);
void write_buffers(const Gpu *gpu, VkDescriptorSet set, uint32_t binding, uint32_t element,
                   uint32_t count, const VkDescriptorBufferInfo *ranges);
VkDescriptorPool descriptor_pool(const Gpu *gpu, uint32_t sets, uint32_t descriptors);

void run_chain(Stream *stream), run_racy(Stream *stream), run_racy_slices(Stream *stream),
    run_slices(Stream *stream), run_buffer_barriers(Stream *stream), run_resubmit(Stream *stream),
    run_never_wait(Stream *stream), run_small_submissions(Stream *stream),
    run_threads(Stream *stream), run_pointers(Stream *stream), run_array(Stream *stream),
    run_images(Stream *stream), run_fitted_images(Stream *stream), run_draws(Stream *stream),
    run_churn(Stream *stream), run_pipelines(Stream *stream);
