#include "common/gpu.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MAX_DEVICES = 16, MAX_FAMILIES = 16, MAX_SETS = 4096 };

const VkMemoryBarrier shader_write_to_access = {
    .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
    .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
    .dstAccessMask = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT,
};

void die(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(2);
}

void check_result(VkResult result, const char *call) {
    if (result < 0)
        die("%s failed with VkResult %d", call, result);
}

bool parse_flag(int argc, char **argv, const char *flag) {
    if (argc > 2 || (argc == 2 && strcmp(argv[1], flag) != 0))
        die("usage: %s [%s]", argv[0], flag);
    return argc == 2;
}

double now_microseconds() {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

uint32_t find_memory_type(VkPhysicalDevice physical, uint32_t allowed,
                          VkMemoryPropertyFlags required) {
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(physical, &memory);
    const VkMemoryPropertyFlags choices[] = {required | VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
                                             required};
    for (int choice = 0; choice < 2; choice++)
        for (uint32_t type = 0; type < memory.memoryTypeCount; type++)
            if (allowed >> type & 1 && !(choices[choice] & ~memory.memoryTypes[type].propertyFlags))
                return type;
    die("The device has no memory with the properties 0x%x", required);
}

bool gpu_is_software(const Gpu *gpu) {
    return gpu->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
}

static void choose_device(Gpu *gpu) {
    VkPhysicalDevice devices[MAX_DEVICES];
    uint32_t count = MAX_DEVICES;
    CHECK(vkEnumeratePhysicalDevices(gpu->instance, &count, devices));
    for (uint32_t i = 0; i < count && (!gpu->physical || gpu_is_software(gpu)); i++) {
        gpu->physical = devices[i];
        vkGetPhysicalDeviceProperties(gpu->physical, &gpu->properties);
    }
    if (!gpu->physical)
        die("No Vulkan device found");
}

static uint32_t compute_family(VkPhysicalDevice physical) {
    VkQueueFamilyProperties families[MAX_FAMILIES];
    uint32_t count = MAX_FAMILIES;
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    for (uint32_t family = 0; family < count; family++)
        if (families[family].queueFlags & VK_QUEUE_COMPUTE_BIT)
            return family;
    die("The device has no compute queue");
}

static void create_device(Gpu *gpu) {
    gpu->queue_family = compute_family(gpu->physical);
    VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = gpu->queue_family, .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    VkPhysicalDeviceFeatures supported;
    vkGetPhysicalDeviceFeatures(gpu->physical, &supported);
    VkPhysicalDeviceFeatures features = {.shaderInt64 = supported.shaderInt64};
    VkDeviceCreateInfo device = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1,
                                 .pQueueCreateInfos = &queue, .pEnabledFeatures = &features};
    CHECK(vkCreateDevice(gpu->physical, &device, nullptr, &gpu->device));
    vkGetDeviceQueue(gpu->device, gpu->queue_family, 0, &gpu->queue);
}

static void create_pools(Gpu *gpu) {
    VkCommandPoolCreateInfo commands = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                        .queueFamilyIndex = gpu->queue_family};
    CHECK(vkCreateCommandPool(gpu->device, &commands, nullptr, &gpu->command_pool));
    const VkDescriptorPoolSize sizes[] = {
        {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, MAX_SETS * KERNEL_MAX_BUFFERS},
        {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, MAX_SETS},
    };
    VkDescriptorPoolCreateInfo descriptors = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                              .maxSets = MAX_SETS, .poolSizeCount = 2,
                                              .pPoolSizes = sizes};
    CHECK(vkCreateDescriptorPool(gpu->device, &descriptors, nullptr, &gpu->descriptor_pool));
}

Gpu gpu_open() {
    Gpu gpu = {};
    const char *extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .apiVersion = VK_API_VERSION_1_1};
    VkInstanceCreateInfo instance = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pApplicationInfo = &application, .enabledExtensionCount = 1,
                                     .ppEnabledExtensionNames = &extension};
    CHECK(vkCreateInstance(&instance, nullptr, &gpu.instance));
    choose_device(&gpu);
    create_device(&gpu);
    create_pools(&gpu);
    VkFenceCreateInfo fence = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    CHECK(vkCreateFence(gpu.device, &fence, nullptr, &gpu.fence));
    return gpu;
}

void gpu_close(Gpu *gpu) {
    vkDestroyFence(gpu->device, gpu->fence, nullptr);
    vkDestroyDescriptorPool(gpu->device, gpu->descriptor_pool, nullptr);
    vkDestroyCommandPool(gpu->device, gpu->command_pool, nullptr);
    vkDestroyDevice(gpu->device, nullptr);
    vkDestroyInstance(gpu->instance, nullptr);
}

VkCommandBuffer commands_begin(const Gpu *gpu) {
    VkCommandBufferAllocateInfo allocate = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                            .commandPool = gpu->command_pool,
                                            .commandBufferCount = 1};
    VkCommandBuffer commands;
    CHECK(vkAllocateCommandBuffers(gpu->device, &allocate, &commands));
    VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    CHECK(vkBeginCommandBuffer(commands, &begin));
    return commands;
}

void commands_end(VkCommandBuffer commands) {
    VkMemoryBarrier to_host = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_HOST_READ_BIT,
    };
    vkCmdPipelineBarrier(commands,
                         VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
                         VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, nullptr, 0, nullptr);
    CHECK(vkEndCommandBuffer(commands));
}

double commands_run(const Gpu *gpu, VkCommandBuffer commands) {
    VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                           .pCommandBuffers = &commands};
    CHECK(vkResetFences(gpu->device, 1, &gpu->fence));
    double start = now_microseconds();
    CHECK(vkQueueSubmit(gpu->queue, 1, &submit, gpu->fence));
    CHECK(vkWaitForFences(gpu->device, 1, &gpu->fence, VK_TRUE, UINT64_MAX));
    return now_microseconds() - start;
}
