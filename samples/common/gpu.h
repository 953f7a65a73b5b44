// The Vulkan set-up that the samples share. Any failure prints its cause and exits.
// The samples record their dispatches and barriers themselves, so that findings point into them.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <vulkan/vulkan.h>

#define CHECK(call) check_result(call, #call)
void check_result(VkResult result, const char *call);
[[noreturn, gnu::format(printf, 1, 2)]] void die(const char *format, ...);

// The first type among `allowed` that has the `required` properties, device-local if possible.
uint32_t find_memory_type(VkPhysicalDevice physical, uint32_t allowed,
                          VkMemoryPropertyFlags required);

typedef struct {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkPhysicalDeviceProperties properties;
    VkDevice device;
    uint32_t queue_family;
    VkQueue queue;
    VkCommandPool command_pool;
    VkDescriptorPool descriptor_pool;
    VkFence fence;
} Gpu;

// Vulkan 1.1 on a real GPU if there is one, otherwise on a software driver.
Gpu gpu_open();
void gpu_close(Gpu *gpu);
bool gpu_is_software(const Gpu *gpu);

// Zeroed and mapped, for any use in compute and transfer work.
typedef struct {
    VkBuffer handle;
    VkDeviceMemory memory;
    void *mapped;
} Buffer;

Buffer buffer_create(const Gpu *gpu, const char *name, VkDeviceSize bytes);
void buffer_destroy(const Gpu *gpu, Buffer *buffer);

enum { KERNEL_MAX_BUFFERS = 8, KERNEL_MAX_CONSTANTS = 8 };

typedef struct {
    const char *name;
    const uint32_t *code;
    size_t code_bytes;
    uint32_t buffer_count;   // Bindings 0 and up of set 0.
    uint32_t uniform_mask;   // Bit N makes binding N a uniform buffer, not a storage buffer.
    uint32_t push_bytes;     // Size of the push constants.
    uint32_t constant_count; // Specialization constants 0 and up.
    uint32_t constants[KERNEL_MAX_CONSTANTS];
} KernelInfo;

typedef struct {
    KernelInfo info;
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    VkPipeline pipeline;
} Kernel;

Kernel kernel_create(const Gpu *gpu, const KernelInfo *info);
void kernel_destroy(const Gpu *gpu, Kernel *kernel);
// A set that binds each of the kernel's `buffers` whole. It lasts until gpu_close.
VkDescriptorSet kernel_set(const Gpu *gpu, const Kernel *kernel, const Buffer *buffers);
// Binds the pipeline, the set and, unless null, the push constants.
void kernel_bind(VkCommandBuffer commands, const Kernel *kernel, VkDescriptorSet set,
                 const void *push);

// A command buffer that can be run any number of times. It lasts until gpu_close.
VkCommandBuffer commands_begin(const Gpu *gpu);
// Ends with the barrier that lets the host read what shaders and transfers wrote.
void commands_end(VkCommandBuffer commands);
// Submits, waits, and returns the microseconds that this took on the host's clock.
double commands_run(const Gpu *gpu, VkCommandBuffer commands);

// Orders later dispatches after earlier ones. A macro, so that the call site is the sample's line.
#define COMPUTE_BARRIER(commands)                                                                \
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,                         \
                         VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 1, &shader_write_to_access, 0, \
                         nullptr, 0, nullptr)
extern const VkMemoryBarrier shader_write_to_access;

// Whether the program was started with `flag`, its only option. Other arguments get the usage.
bool parse_flag(int argc, char **argv, const char *flag);
double now_microseconds();
