#include "state/draw.h"

#include "state/accesses.h"
#include "state/shader_accesses.h"

Graphics *graphics_of(CommandBuffer *buffer) {
    return buffer->graphics ? buffer->graphics : (buffer->graphics = NEW(Graphics));
}

void graphics_unbind(Graphics *graphics) {
    for (uint32_t i = 0; i < MAX_VERTEX_BINDINGS; i++)
        graphics->vertex_buffers[i].resource = nullptr;
    graphics->index_buffer.resource = nullptr;
    graphics->input.mask = graphics->attachments.count = 0;
    graphics->pass = nullptr;
}

void graphics_free(Graphics *graphics) {
    if (!graphics)
        return;
    VEC_FREE(graphics->attachments);
    VEC_FREE(graphics->views);
    free(graphics);
}

void bind_vertex_input(CommandBuffer *buffer, const VertexInput *input, bool keep_strides) {
    Graphics *graphics = graphics_of(buffer);
    if (!graphics)
        return;
    graphics->input.mask = input->mask;
    EACH_BIT (i, input->mask) {
        uint32_t stride = (keep_strides ? &graphics->input : input)->bindings[i].stride;
        graphics->input.bindings[i] = input->bindings[i];
        graphics->input.bindings[i].stride = stride;
    }
}

void set_vertex_input(CommandBuffer *buffer, uint32_t binding_count,
                      const VkVertexInputBindingDescription2EXT *bindings, uint32_t attribute_count,
                      const VkVertexInputAttributeDescription2EXT *attributes) {
    VertexInput input = {};
    for (uint32_t i = 0; i < binding_count; i++) {
        bool per_instance = bindings[i].inputRate == VK_VERTEX_INPUT_RATE_INSTANCE;
        if (bindings[i].binding < MAX_VERTEX_BINDINGS)
            input.bindings[bindings[i].binding] =
                (VertexBinding){.stride = bindings[i].stride,
                                .per_instance = per_instance,
                                .uneven = per_instance && bindings[i].divisor != 1};
    }
    for (uint32_t i = 0; i < attribute_count; i++)
        vertex_input_add_attribute(&input, attributes[i].binding, attributes[i].format,
                                   attributes[i].offset);
    bind_vertex_input(buffer, &input, false);
}

void bind_vertex_buffers(CommandBuffer *buffer, uint32_t first, uint32_t count,
                         const VkBuffer *buffers, const VkDeviceSize *offsets,
                         const VkDeviceSize *sizes, const VkDeviceSize *strides) {
    Graphics *graphics = graphics_of(buffer);
    for (uint32_t i = 0; graphics && i < count && (uint64_t)first + i < MAX_VERTEX_BINDINGS; i++) {
        graphics->vertex_buffers[first + i] =
            buffer_descriptor(FIND(buffer->device->buffers, buffers[i]), offsets[i],
                              sizes ? sizes[i] : VK_WHOLE_SIZE);
        if (strides)
            graphics->input.bindings[first + i].stride = (uint32_t)strides[i];
    }
}

void bind_index_buffer(CommandBuffer *buffer, VkBuffer handle, uint64_t offset, uint64_t size,
                       VkIndexType type) {
    Graphics *graphics = graphics_of(buffer);
    if (!graphics)
        return;
    graphics->index_buffer = buffer_descriptor(FIND(buffer->device->buffers, handle), offset, size);
    graphics->index_bytes = type == VK_INDEX_TYPE_UINT32 ? 4 : type == VK_INDEX_TYPE_UINT16 ? 2 : 1;
}

// Elements `first` to `first + count` of an array; any if the draw does not say which.
static void add_elements(Log *log, const Descriptor *buffer, VertexBinding element, bool known,
                         uint64_t first, uint64_t count, AccessClass access_class) {
    AccessKind kind = exactly(access_class);
    kind.flags = known && !element.uneven ? kind.flags : 0;
    Range part = {element.begin, UINT64_MAX};
    if (known)
        part = (Range){first * element.stride + element.begin,
                       (first + count - 1) * element.stride + element.end};
    log_add_bytes(log, buffer, part, element.stride, element.end - element.begin, kind);
}

static void add_vertex_input(Log *log, const Graphics *graphics, const Draw *draw) {
    bool is_direct = !draw->arguments;
    if (draw->is_indexed)
        add_elements(log, &graphics->index_buffer,
                     (VertexBinding){graphics->index_bytes, 0, graphics->index_bytes}, is_direct,
                     draw->first, draw->count, CLASS_INDEX);
    EACH_BIT (i, graphics->input.mask) {
        VertexBinding binding = graphics->input.bindings[i];
        add_elements(log, &graphics->vertex_buffers[i], binding,
                     is_direct && (binding.per_instance || !draw->is_indexed),
                     binding.per_instance ? draw->first_instance : draw->first,
                     binding.per_instance ? draw->instances : draw->count, CLASS_ATTRIBUTE);
    }
}

static void add_arguments(Device *device, Log *log, const Draw *draw) {
    uint32_t bytes = draw->is_mesh      ? sizeof(VkDrawMeshTasksIndirectCommandEXT)
                     : draw->is_indexed ? sizeof(VkDrawIndexedIndirectCommand)
                                        : sizeof(VkDrawIndirectCommand);
    Descriptor arguments = buffer_descriptor(FIND(device->buffers, draw->arguments),
                                             draw->arguments_offset, VK_WHOLE_SIZE);
    add_elements(log, &arguments,
                 (VertexBinding){draw->draws > 1 ? draw->stride : 0, 0, bytes,
                                 .uneven = draw->counter != VK_NULL_HANDLE},
                 true, 0, draw->draws, CLASS_INDIRECT);
    Descriptor counter = buffer_descriptor(FIND(device->buffers, draw->counter),
                                           draw->counter_offset, sizeof(uint32_t));
    log_add_bytes(log, &counter, WHOLE_RANGE, 0, 0, exactly(CLASS_INDIRECT));
}

void record_draw(CommandBuffer *buffer, Call call, const Draw *draw) {
    if (draw->arguments ? !draw->draws : !draw->count || !draw->instances)
        return;
    Command *command = command_buffer_add(buffer, COMMAND_DRAW, call);
    if (!command)
        return;
    if (draw->arguments)
        add_arguments(buffer->device, buffer->log, draw);
    if (buffer->graphics && !draw->is_mesh)
        add_vertex_input(buffer->log, buffer->graphics, draw);
    PlanInputs inputs = {buffer->bindings[POINT_GRAPHICS].push};
    for (Stage stage = STAGE_VERTEX; stage < SHADER_STAGE_COUNT; stage++) {
        if (buffer->shaders[stage]) {
            command->shader = buffer->shaders[stage];
            record_shader(buffer, command, command->shader, &inputs);
        }
    }
    if (command->shader)
        command->shader_serial = command->shader->serial;
    else
        record_shader(buffer, command, nullptr, &inputs);
    record_shaders_end(buffer->log, command);
}
