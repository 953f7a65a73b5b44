// Command pools and buffers, and the state that binding commands leave in them.
#pragma once

#include "state/descriptors.h"
#include "state/plan_cache.h"
#include "state/pointers.h"
#include "state/shader.h"

enum { MAX_DESCRIPTOR_BUFFERS = 32 };

typedef enum { POINT_COMPUTE, POINT_GRAPHICS, POINT_COUNT } Point;
typedef uint32_t PointMask;

static inline PointMask points_of_bind_point(VkPipelineBindPoint point) {
    return (point == VK_PIPELINE_BIND_POINT_COMPUTE) << POINT_COMPUTE |
           (point == VK_PIPELINE_BIND_POINT_GRAPHICS) << POINT_GRAPHICS;
}

static inline PointMask points_of_stages(VkShaderStageFlags stages) {
    const VkShaderStageFlags graphics =
        VK_SHADER_STAGE_ALL_GRAPHICS | VK_SHADER_STAGE_TASK_BIT_EXT | VK_SHADER_STAGE_MESH_BIT_EXT;
    return !!(stages & VK_SHADER_STAGE_COMPUTE_BIT) << POINT_COMPUTE | !!(stages & graphics)
                                                                           << POINT_GRAPHICS;
}

typedef struct {
    const SetLayout *layout; // Null if nothing is bound.
    DescriptorSet *set;      // Null for push descriptors and descriptor buffers.
    VkDeviceAddress address; // In a descriptor buffer, or 0.
    Descriptors pushed;
    VEC(uint32_t) dynamic_offsets;
} BoundSet;

typedef struct {
    VEC(BoundSet) sets;
    alignas(8) uint8_t push[PLAN_MAX_PUSH_BYTES];
} Bindings;

typedef struct CommandBuffer CommandBuffer;

typedef struct {
    Object object;
    Device *device;
    uint32_t family;
    VkCommandPoolCreateFlags flags;
    CommandBuffer *buffers;
    // The application serializes each pool, so these need no lock.
    PlanCache plans;
    PointerCache pointers;
} CommandPool;

struct CommandBuffer {
    Object object;
    Device *device;
    Log *log; // Null if memory ran out: the command buffer is then not tracked.
    CommandPool *pool;
    VkCommandBuffer handle;
    bool is_secondary;
    VkCommandBufferUsageFlags usage;
    uint8_t command_flags; // For the commands recorded now.
    uint32_t label;
    uint32_t forwarded; // The commands of the log that active/ has seen.
    Shader *shaders[SHADER_STAGE_COUNT];
    Bindings bindings[POINT_COUNT];
    VkDeviceAddress descriptor_buffers[MAX_DESCRIPTOR_BUFFERS];
    struct Graphics *graphics;     // Null until it records some.
    struct Recording *recording;   // Of active/steer/,
    struct Breakpoint *breakpoint; // as is this.
    CommandBuffer *prev, *next;
};

void command_buffers_init(Device *device);
void command_buffers_free(Device *device);

void command_pool_create(Device *device, VkCommandPool handle, const VkCommandPoolCreateInfo *info);
void command_buffers_allocate(Device *device, const VkCommandBufferAllocateInfo *info,
                              const VkCommandBuffer *handles);

// Null if it is not tracked.
static inline CommandBuffer *command_buffer_find(Device *device, VkCommandBuffer handle) {
    CommandBuffer *buffer = FIND(device->command_buffers, handle);
    return LIKELY(buffer && buffer->log) ? buffer : nullptr;
}

void command_buffer_begin(CommandBuffer *buffer, const VkCommandBufferBeginInfo *info);
void command_buffer_execute(CommandBuffer *buffer, const CommandBuffer *secondary);
void command_buffer_end_label(CommandBuffer *buffer);

static inline Command *command_buffer_add(CommandBuffer *buffer, CommandKind kind, Call call) {
    return log_add(buffer->log, kind, call, buffer->label, buffer->command_flags);
}

void record_unresolved(CommandBuffer *buffer, CommandKind kind, Call call, const char *reason);

void bind_pipeline(CommandBuffer *buffer, VkPipelineBindPoint point, VkPipeline handle);
void bind_shader_object(CommandBuffer *buffer, VkShaderStageFlagBits bit, VkShaderEXT handle);
void bind_sets(CommandBuffer *buffer, PointMask points, uint32_t first, uint32_t count,
               const VkDescriptorSet *sets, uint32_t offset_count, const uint32_t *offsets);
void bind_descriptor_offsets(CommandBuffer *buffer, PointMask points, VkPipelineLayout layout,
                             uint32_t first, uint32_t count, const uint32_t *indices,
                             const VkDeviceSize *offsets);
WriteTarget push_target(CommandBuffer *buffer, Point point, VkPipelineLayout handle, uint32_t set);

static inline void push_constants(CommandBuffer *buffer, VkShaderStageFlags stages, uint32_t offset,
                                  uint32_t size, const void *values) {
    if (offset >= PLAN_MAX_PUSH_BYTES)
        return;
    size = MIN(size, PLAN_MAX_PUSH_BYTES - offset);
    __asm__("" : "+r"(size)); // Knowing a bound, GCC copies with `rep movs`, which starts slowly.
    EACH_BIT (point, points_of_stages(stages))
        memcpy(buffer->bindings[point].push + offset, values, size);
}
