#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "bench.h"

static const struct {
    const char *name;
    void (*run)(Stream *stream);
} WORKLOADS[] = {{"chain", run_chain},
                 {"slices", run_slices},
                 {"buffer_barriers", run_buffer_barriers},
                 {"resubmit", run_resubmit},
                 {"never_wait", run_never_wait},
                 {"small_submissions", run_small_submissions},
                 {"threads", run_threads},
                 {"racy", run_racy},
                 {"racy_slices", run_racy_slices},
                 {"pointers", run_pointers},
                 {"array", run_array},
                 {"images", run_images},
                 {"fitted_images", run_fitted_images},
                 {"draws", run_draws},
                 {"churn", run_churn},
                 {"pipelines", run_pipelines},
                 {}};

static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static double start_ns;

static double cpu_ns() {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

void start_clock() {
    if (!start_ns)
        start_ns = cpu_ns();
}

static Gpu open_gpu() {
    Gpu gpu = {};
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .apiVersion = VK_API_VERSION_1_3};
    CHECK(vkCreateInstance(
        &(VkInstanceCreateInfo){VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                .pApplicationInfo = &application, .enabledExtensionCount = 1,
                                .ppEnabledExtensionNames =
                                    &(const char *){VK_EXT_DEBUG_UTILS_EXTENSION_NAME}},
        nullptr, &gpu.instance));
    CHECK(vkEnumeratePhysicalDevices(gpu.instance, &(uint32_t){1}, &gpu.physical));
    VkPhysicalDeviceVulkan13Features v13 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                            .dynamicRendering = VK_TRUE};
    VkPhysicalDeviceVulkan12Features v12 = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &v13,
        .shaderStorageBufferArrayNonUniformIndexing = VK_TRUE, .runtimeDescriptorArray = VK_TRUE,
        .bufferDeviceAddress = VK_TRUE};
    VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    CHECK(vkCreateDevice(
        gpu.physical,
        &(VkDeviceCreateInfo){VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &v12, 0, 1, &queue}, nullptr,
        &gpu.device));
    vkGetDeviceQueue(gpu.device, 0, 0, &gpu.queue);
    return gpu;
}

Buffer plain_buffer(const Gpu *gpu, VkDeviceSize bytes) {
    Buffer buffer = {};
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = bytes,
                               .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                        VK_BUFFER_USAGE_VERTEX_BUFFER_BIT |
                                        VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateFlagsInfo flags = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                       .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    CHECK(vkCreateBuffer(gpu->device, &info, nullptr, &buffer.handle));
    CHECK(vkAllocateMemory(
        gpu->device, &(VkMemoryAllocateInfo){VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, bytes},
        nullptr, &buffer.memory));
    CHECK(vkBindBufferMemory(gpu->device, buffer.handle, buffer.memory, 0));
    return buffer;
}

void plain_buffer_destroy(const Gpu *gpu, const Buffer *buffer) {
    vkDestroyBuffer(gpu->device, buffer->handle, nullptr);
    vkFreeMemory(gpu->device, buffer->memory, nullptr);
}

VkDescriptorPool descriptor_pool(const Gpu *gpu, uint32_t sets, uint32_t descriptors) {
    VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, descriptors},
                                    {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, descriptors}};
    VkDescriptorPoolCreateInfo info = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, sets, 2, sizes};
    VkDescriptorPool pool;
    CHECK(vkCreateDescriptorPool(gpu->device, &info, nullptr, &pool));
    return pool;
}

VkDescriptorSet allocate_set(const Gpu *gpu, VkDescriptorPool pool, VkDescriptorSetLayout layout) {
    VkDescriptorSetAllocateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
                                        pool, 1, &layout};
    VkDescriptorSet set;
    CHECK(vkAllocateDescriptorSets(gpu->device, &info, &set));
    return set;
}

void write_buffers(const Gpu *gpu, VkDescriptorSet set, uint32_t binding, uint32_t element,
                   uint32_t count, const VkDescriptorBufferInfo *ranges) {
    VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                  nullptr,
                                  set,
                                  binding,
                                  element,
                                  count,
                                  VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                  .pBufferInfo = ranges};
    vkUpdateDescriptorSets(gpu->device, 1, &write, 0, nullptr);
}

Stream stream_create(const Gpu *gpu, uint64_t count, uint32_t size, uint64_t seed) {
    Stream stream = {gpu, count, size, seed};
    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
    CHECK(vkCreateCommandPool(gpu->device, &pool, nullptr, &stream.pool));
    VkCommandBufferAllocateInfo buffers = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandPool = stream.pool,
                                           .commandBufferCount = IN_FLIGHT};
    CHECK(vkAllocateCommandBuffers(gpu->device, &buffers, stream.buffers));
    CHECK(vkCreateFence(gpu->device, &(VkFenceCreateInfo){VK_STRUCTURE_TYPE_FENCE_CREATE_INFO},
                        nullptr, &stream.fence));
    stream.sets = descriptor_pool(gpu, IN_FLIGHT * PER_SUBMISSION, 3 * IN_FLIGHT * PER_SUBMISSION);
    return stream;
}

uint32_t stream_pick(Stream *stream, uint32_t below) {
    stream->random = stream->random * UINT64_C(2862933555777941757) + UINT64_C(3037000493);
    return (uint32_t)((stream->random >> 32) * below >> 32);
}

void stream_begin(Stream *stream, uint32_t index) {
    VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                     .flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT};
    stream->commands = stream->buffers[index];
    CHECK(vkBeginCommandBuffer(stream->commands, &info));
}

void stream_submit(Stream *stream, VkSubmitInfo info, bool wait) {
    info.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO;
    info.commandBufferCount = 1;
    info.pCommandBuffers = &stream->commands;
    pthread_mutex_lock(&queue_lock);
    CHECK(vkQueueSubmit(stream->gpu->queue, 1, &info, wait ? stream->fence : VK_NULL_HANDLE));
    pthread_mutex_unlock(&queue_lock);
    if (wait) {
        CHECK(vkWaitForFences(stream->gpu->device, 1, &stream->fence, VK_TRUE, UINT64_MAX));
        CHECK(vkResetFences(stream->gpu->device, 1, &stream->fence));
    }
}

void stream_run(Stream *stream, Step *step, void *context) {
    start_clock();
    for (uint64_t i = 0, submission = 0; i < stream->count; submission++) {
        uint32_t index = submission % IN_FLIGHT;
        if (!index)
            CHECK(vkResetDescriptorPool(stream->gpu->device, stream->sets, 0));
        stream_begin(stream, index);
        for (uint32_t taken = 0; taken < PER_SUBMISSION && i < stream->count; taken++)
            step(stream, i++, context);
        CHECK(vkEndCommandBuffer(stream->commands));
        stream_submit(stream, (VkSubmitInfo){}, index == IN_FLIGHT - 1 || i == stream->count);
    }
}

// The peak of getrusage() survives exec, so it may be the parent's.
static long peak_kib() {
    FILE *file = fopen("/proc/self/status", "r");
    long kib = 0;
    for (char line[256]; file && fgets(line, sizeof line, file);)
        if (!strncmp(line, "VmHWM:", 6))
            kib = strtol(line + 6, nullptr, 10);
    if (file)
        fclose(file);
    return kib;
}

// The time ends after vkDestroyInstance, so that it includes a layer's report.
int main(int argc, char **argv) {
    size_t chosen = 0;
    while (argc == 5 && WORKLOADS[chosen].name && strcmp(WORKLOADS[chosen].name, argv[1]) != 0)
        chosen++;
    if (argc != 5 || !WORKLOADS[chosen].name || strtoul(argv[3], nullptr, 10) < 8)
        die("usage: bench WORKLOAD STEPS SIZE SEED, with a SIZE of 8 or more");
    Gpu gpu = open_gpu();
    Stream stream = stream_create(&gpu, strtoull(argv[2], nullptr, 10),
                                  strtoul(argv[3], nullptr, 10), strtoull(argv[4], nullptr, 10));
    WORKLOADS[chosen].run(&stream);
    vkDestroyDevice(gpu.device, nullptr);
    vkDestroyInstance(gpu.instance, nullptr);
    printf("%.1f %ld\n", (cpu_ns() - start_ns) / (double)stream.count, peak_kib());
}
