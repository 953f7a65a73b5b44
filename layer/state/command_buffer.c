#include "state/command_buffer.h"

#include <utlist.h>

#include "state/draw.h"

static void release_command_buffer(void *object) {
    CommandBuffer *buffer = object;
    DL_DELETE(buffer->pool->buffers, buffer);
    if (buffer->log)
        log_release(buffer->device, buffer->log);
    buffer->log = nullptr;
    for (Point point = 0; point < POINT_COUNT; point++) {
        VEC_EACH (set, buffer->bindings[point].sets) {
            VEC_FREE(set->pushed);
            VEC_FREE(set->dynamic_offsets);
        }
        VEC_FREE(buffer->bindings[point].sets);
    }
    graphics_free(buffer->graphics);
    if (buffer->recording)
        buffer->device->release_recording(buffer->recording);
    if (buffer->breakpoint)
        buffer->device->release_breakpoint(buffer->breakpoint);
}

static void release_pool(void *object) {
    CommandPool *pool = object;
    while (pool->buffers)
        DESTROY(pool->device->command_buffers, pool->buffers->handle);
    plan_cache_free(&pool->plans);
    free(pool->pointers);
}

void command_buffers_init(Device *device) {
    handles_init(&device->command_pools, (ObjectType){sizeof(CommandPool), 0, release_pool});
    handles_init(&device->command_buffers,
                 (ObjectType){sizeof(CommandBuffer), 0, release_command_buffer});
}

void command_buffers_free(Device *device) {
    handles_free(&device->command_pools);
    handles_free(&device->command_buffers);
}

void command_pool_create(Device *device, VkCommandPool handle,
                         const VkCommandPoolCreateInfo *info) {
    CommandPool *pool = CREATE(device->command_pools, handle);
    if (!pool)
        return;
    pool->device = device;
    pool->family = info->queueFamilyIndex;
    pool->flags = info->flags;
}

void command_buffers_allocate(Device *device, const VkCommandBufferAllocateInfo *info,
                              const VkCommandBuffer *handles) {
    CommandPool *pool = FIND(device->command_pools, info->commandPool);
    for (uint32_t i = 0; pool && i < info->commandBufferCount; i++) {
        CommandBuffer *buffer = CREATE(device->command_buffers, handles[i]);
        if (!buffer)
            continue;
        buffer->device = device;
        buffer->log = log_create(device, handles[i]);
        buffer->pool = pool;
        buffer->handle = handles[i];
        buffer->is_secondary = info->level == VK_COMMAND_BUFFER_LEVEL_SECONDARY;
        DL_PREPEND(pool->buffers, buffer);
    }
}

static void unbind_all(CommandBuffer *buffer) {
    memset(buffer->shaders, 0, sizeof buffer->shaders);
    for (Point point = 0; point < POINT_COUNT; point++)
        VEC_EACH (set, buffer->bindings[point].sets)
            set->layout = nullptr;
    if (buffer->graphics)
        graphics_unbind(buffer->graphics);
}

void command_buffer_begin(CommandBuffer *buffer, const VkCommandBufferBeginInfo *info) {
    bool continues =
        buffer->is_secondary && info->flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
    buffer->log = log_restart(buffer->device, buffer->log);
    buffer->usage = info->flags;
    buffer->command_flags = continues ? COMMAND_IN_RENDER_PASS : 0;
    buffer->label = buffer->forwarded = 0;
    unbind_all(buffer);
}

void command_buffer_execute(CommandBuffer *buffer, const CommandBuffer *secondary) {
    if (!secondary)
        return;
    uint8_t inherited = buffer->command_flags & ~COMMAND_IN_RENDER_PASS;
    log_append(buffer->log, secondary->log, buffer->label, inherited);
    buffer->forwarded = buffer->log->commands.count;
    // A secondary may suspend a render pass, or resume and end one.
    if (secondary->log->commands.count)
        buffer->command_flags = inherited | (secondary->command_flags & COMMAND_IN_RENDER_PASS);
}

void command_buffer_end_label(CommandBuffer *buffer) {
    if (buffer->label)
        buffer->label = buffer->log->labels.items[buffer->label - 1].parent;
}

void record_unresolved(CommandBuffer *buffer, CommandKind kind, Call call, const char *reason) {
    Command *command = command_buffer_add(buffer, kind, call);
    if (command)
        command->unresolved = reason;
}

void bind_pipeline(CommandBuffer *buffer, VkPipelineBindPoint point, VkPipeline handle) {
    static const Pipeline unknown;
    const Pipeline *pipeline = FIND(buffer->device->pipelines, handle);
    pipeline = pipeline ? pipeline : &unknown;
    if (LIKELY(point == VK_PIPELINE_BIND_POINT_COMPUTE)) {
        buffer->shaders[STAGE_COMPUTE] = pipeline->shaders[STAGE_COMPUTE];
    } else if (point == VK_PIPELINE_BIND_POINT_GRAPHICS) {
        for (Stage stage = STAGE_VERTEX; stage < SHADER_STAGE_COUNT; stage++)
            buffer->shaders[stage] = pipeline->shaders[stage];
        if (pipeline->vertex_input)
            bind_vertex_input(buffer, pipeline->vertex_input, pipeline->dynamic_strides);
    }
}

void bind_shader_object(CommandBuffer *buffer, VkShaderStageFlagBits bit, VkShaderEXT handle) {
    const Pipeline *object = FIND(buffer->device->shader_objects, handle);
    Stage stage = shader_stage(bit);
    if (stage < SHADER_STAGE_COUNT)
        buffer->shaders[stage] = object ? object->shaders[stage] : nullptr;
}

static inline BoundSet *bound_set(CommandBuffer *buffer, Point point, uint32_t index) {
    Bindings *bindings = &buffer->bindings[point];
    while (UNLIKELY(index >= bindings->sets.count))
        if (index >= MAX_SETS || !VEC_PUSH(bindings->sets, (BoundSet){}))
            return nullptr;
    return &bindings->sets.items[index];
}

static void take_dynamic_offsets(BoundSet *bound, const uint32_t *offsets, uint32_t available) {
    uint32_t count = bound->layout->dynamic_count;
    bound->dynamic_offsets.count = 0;
    if (count > available || !VEC_RESERVE(bound->dynamic_offsets, count)) {
        bound->layout = nullptr;
        return;
    }
    memcpy(bound->dynamic_offsets.items, offsets, count * sizeof *offsets);
    bound->dynamic_offsets.count = count;
}

void bind_sets(CommandBuffer *buffer, PointMask points, uint32_t first, uint32_t count,
               const VkDescriptorSet *sets, uint32_t offset_count, const uint32_t *offsets) {
    uint32_t used = 0;
    for (uint32_t i = 0; i < count; i++) {
        DescriptorSet *set = descriptor_set_find(buffer->device, sets[i]);
        uint32_t dynamic = set && set->layout ? set->layout->dynamic_count : 0;
        EACH_BIT (point, points) {
            BoundSet *bound = bound_set(buffer, point, first + i);
            if (!bound)
                continue;
            bound->layout = set ? set->layout : nullptr;
            bound->set = set;
            bound->address = 0;
            if (dynamic)
                take_dynamic_offsets(bound, offsets ? offsets + used : nullptr,
                                     offsets ? offset_count - used : 0);
        }
        used += MIN(dynamic, offset_count - used);
    }
}

static const SetLayout *set_layout(CommandBuffer *buffer, VkPipelineLayout handle, uint32_t set) {
    const PipelineLayout *layout = FIND(buffer->device->pipeline_layouts, handle);
    return layout && set < MAX_SETS ? layout->sets[set] : nullptr;
}

void bind_descriptor_offsets(CommandBuffer *buffer, PointMask points, VkPipelineLayout layout,
                             uint32_t first, uint32_t count, const uint32_t *indices,
                             const VkDeviceSize *offsets) {
    EACH_BIT (point, points) {
        BoundSet *bound;
        for (uint32_t i = 0; i < count && (bound = bound_set(buffer, point, first + i)); i++) {
            VkDeviceAddress start =
                indices[i] < MAX_DESCRIPTOR_BUFFERS ? buffer->descriptor_buffers[indices[i]] : 0;
            bound->layout = start ? set_layout(buffer, layout, first + i) : nullptr;
            bound->set = nullptr;
            bound->address = start + offsets[i];
        }
    }
}

WriteTarget push_target(CommandBuffer *buffer, Point point, VkPipelineLayout handle, uint32_t set) {
    const SetLayout *layout = set_layout(buffer, handle, set);
    BoundSet *bound = bound_set(buffer, point, set);
    if (!bound)
        return (WriteTarget){};
    if (bound->layout != layout || bound->set || bound->address) {
        descriptors_restart(&bound->pushed, layout ? layout->descriptor_count : 0);
        bound->layout = layout;
        bound->set = nullptr;
        bound->address = 0;
    }
    return (WriteTarget){layout, &bound->pushed, nullptr};
}
