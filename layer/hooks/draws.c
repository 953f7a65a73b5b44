// Render passes, vertex input, draws and conditional rendering.
#include "hooks/hooks.h"
#include "state/render_pass.h"
#include "state/rendering.h"
#include "state/transfers.h"

#define SPREAD(...) __VA_ARGS__

// Defines a hook that runs `record` if the command buffer is tracked. It may use `buffer` and
// `call`.
#define COMMAND_HOOK(name, parameters, arguments, record)      \
    VOID_HOOK name(VkCommandBuffer handle SPREAD parameters) { \
        RECORDING(handle);                                     \
        if (buffer) {                                          \
            Call call = THIS_CALL(name);                       \
            record;                                            \
        }                                                      \
        FORWARD(name, handle SPREAD arguments);                \
    }

// clang-format off
COMMAND_HOOK(CmdBeginRenderPass, (, const VkRenderPassBeginInfo *info, VkSubpassContents contents),
             (, info, contents), record_begin_render_pass(buffer, call, info))
COMMAND_HOOK(CmdBeginRenderPass2,
             (, const VkRenderPassBeginInfo *info, const VkSubpassBeginInfo *begin),
             (, info, begin), record_begin_render_pass(buffer, call, info))
COMMAND_HOOK(CmdNextSubpass, (, VkSubpassContents contents), (, contents),
             record_next_subpass(buffer, call))
COMMAND_HOOK(CmdNextSubpass2, (, const VkSubpassBeginInfo *begin, const VkSubpassEndInfo *end),
             (, begin, end), record_next_subpass(buffer, call))
COMMAND_HOOK(CmdEndRenderPass, (), (), record_end_render_pass(buffer, call))
COMMAND_HOOK(CmdEndRenderPass2, (, const VkSubpassEndInfo *end), (, end),
             record_end_render_pass(buffer, call))
COMMAND_HOOK(CmdBeginRendering, (, const VkRenderingInfo *info), (, info),
             record_begin_rendering(buffer, call, info))
COMMAND_HOOK(CmdEndRendering, (), (), record_end_rendering(buffer, call))
COMMAND_HOOK(CmdEndRendering2KHR, (, const VkRenderingEndInfoKHR *info), (, info),
             record_end_rendering(buffer, call))
COMMAND_HOOK(CmdEndRendering2EXT, (, const VkRenderingEndInfoKHR *info), (, info),
             record_end_rendering(buffer, call))

#define DRAW(...) record_draw(buffer, call, &(Draw){__VA_ARGS__})

COMMAND_HOOK(CmdDraw, (, uint32_t count, uint32_t instances, uint32_t first, uint32_t instance),
             (, count, instances, first, instance),
             DRAW(false, false, first, count, instance, instances))
COMMAND_HOOK(CmdDrawIndexed,
             (, uint32_t count, uint32_t instances, uint32_t first, int32_t bias, uint32_t instance),
             (, count, instances, first, bias, instance),
             DRAW(false, true, first, count, instance, instances))
COMMAND_HOOK(CmdDrawMeshTasksEXT, (, uint32_t x, uint32_t y, uint32_t z), (, x, y, z),
             DRAW(.is_mesh = true, .count = x && y && z, .instances = 1))

#define NTH(list, i) ((typeof(list))((const char *)(list) + (size_t)(i) * stride))

COMMAND_HOOK(CmdDrawMultiEXT, (, uint32_t count, const VkMultiDrawInfoEXT *draws,
                               uint32_t instances, uint32_t instance, uint32_t stride),
             (, count, draws, instances, instance, stride),
             for (uint32_t i = 0; i < count; i++)
                 DRAW(false, false, NTH(draws, i)->firstVertex, NTH(draws, i)->vertexCount,
                      instance, instances))
COMMAND_HOOK(CmdDrawMultiIndexedEXT, (, uint32_t count, const VkMultiDrawIndexedInfoEXT *draws,
                                      uint32_t instances, uint32_t instance, uint32_t stride,
                                      const int32_t *bias),
             (, count, draws, instances, instance, stride, bias),
             for (uint32_t i = 0; i < count; i++)
                 DRAW(false, true, NTH(draws, i)->firstIndex, NTH(draws, i)->indexCount,
                      instance, instances))

#define INDIRECT_HOOKS(name, count_name, mesh, indexed)                                            \
    COMMAND_HOOK(name, (, VkBuffer source, VkDeviceSize offset, uint32_t draws, uint32_t stride),  \
                 (, source, offset, draws, stride),                                                \
                 DRAW(mesh, indexed, .arguments = source, .arguments_offset = offset,              \
                      .draws = draws, .stride = stride))                                           \
    COMMAND_HOOK(count_name, (, VkBuffer source, VkDeviceSize offset, VkBuffer counter,            \
                              VkDeviceSize counter_offset, uint32_t draws, uint32_t stride),       \
                 (, source, offset, counter, counter_offset, draws, stride),                       \
                 DRAW(mesh, indexed, .arguments = source, .counter = counter,                      \
                      .arguments_offset = offset, .counter_offset = counter_offset,                \
                      .draws = draws, .stride = stride))

INDIRECT_HOOKS(CmdDrawIndirect, CmdDrawIndirectCount, false, false)
INDIRECT_HOOKS(CmdDrawIndexedIndirect, CmdDrawIndexedIndirectCount, false, true)
INDIRECT_HOOKS(CmdDrawMeshTasksIndirectEXT, CmdDrawMeshTasksIndirectCountEXT, true, false)
// clang-format on

VOID_HOOK CmdBindVertexBuffers(VkCommandBuffer handle, uint32_t first, uint32_t count,
                               const VkBuffer *buffers, const VkDeviceSize *offsets) {
    RECORDING(handle);
    if (buffer)
        bind_vertex_buffers(buffer, first, count, buffers, offsets, nullptr, nullptr);
    device->next.CmdBindVertexBuffers(handle, first, count, buffers, offsets);
}

VOID_HOOK CmdBindVertexBuffers2(VkCommandBuffer handle, uint32_t first, uint32_t count,
                                const VkBuffer *buffers, const VkDeviceSize *offsets,
                                const VkDeviceSize *sizes, const VkDeviceSize *strides) {
    RECORDING(handle);
    if (buffer)
        bind_vertex_buffers(buffer, first, count, buffers, offsets, sizes, strides);
    device->next.CmdBindVertexBuffers2(handle, first, count, buffers, offsets, sizes, strides);
}

VOID_HOOK CmdBindIndexBuffer(VkCommandBuffer handle, VkBuffer indices, VkDeviceSize offset,
                             VkIndexType type) {
    RECORDING(handle);
    if (buffer)
        bind_index_buffer(buffer, indices, offset, VK_WHOLE_SIZE, type);
    device->next.CmdBindIndexBuffer(handle, indices, offset, type);
}

VOID_HOOK CmdBindIndexBuffer2(VkCommandBuffer handle, VkBuffer indices, VkDeviceSize offset,
                              VkDeviceSize size, VkIndexType type) {
    RECORDING(handle);
    if (buffer)
        bind_index_buffer(buffer, indices, offset, size, type);
    device->next.CmdBindIndexBuffer2(handle, indices, offset, size, type);
}

VOID_HOOK CmdSetVertexInputEXT(VkCommandBuffer handle, uint32_t binding_count,
                               const VkVertexInputBindingDescription2EXT *bindings,
                               uint32_t attribute_count,
                               const VkVertexInputAttributeDescription2EXT *attributes) {
    RECORDING(handle);
    if (buffer)
        set_vertex_input(buffer, binding_count, bindings, attribute_count, attributes);
    device->next.CmdSetVertexInputEXT(handle, binding_count, bindings, attribute_count, attributes);
}

VOID_HOOK CmdBeginConditionalRenderingEXT(VkCommandBuffer handle,
                                          const VkConditionalRenderingBeginInfoEXT *info) {
    RECORDING(handle);
    Command *command = buffer ? command_buffer_add(buffer, COMMAND_OTHER,
                                                   THIS_CALL(CmdBeginConditionalRenderingEXT))
                              : nullptr;
    if (command) {
        transfer_bytes(buffer->log, FIND(device->buffers, info->buffer), info->offset,
                       sizeof(uint32_t), CLASS_CONDITION);
        log_end_work(buffer->log, command);
        buffer->command_flags |= COMMAND_CONDITIONAL;
    }
    FORWARD(CmdBeginConditionalRenderingEXT, handle, info);
}

VOID_HOOK CmdEndConditionalRenderingEXT(VkCommandBuffer handle) {
    RECORDING(handle);
    if (buffer)
        buffer->command_flags &= ~COMMAND_CONDITIONAL;
    device->next.CmdEndConditionalRenderingEXT(handle);
}

const Hook draw_hooks[] = {HOOK(CmdBeginRenderPass),
                           HOOK(CmdBeginRenderPass2),
                           HOOK(CmdNextSubpass),
                           HOOK(CmdNextSubpass2),
                           HOOK(CmdEndRenderPass),
                           HOOK(CmdEndRenderPass2),
                           HOOK(CmdBeginRendering),
                           HOOK(CmdEndRendering),
                           HOOK(CmdEndRendering2KHR),
                           HOOK(CmdEndRendering2EXT),
                           HOOK(CmdDraw),
                           HOOK(CmdDrawIndexed),
                           HOOK(CmdDrawMultiEXT),
                           HOOK(CmdDrawMultiIndexedEXT),
                           HOOK(CmdDrawMeshTasksEXT),
                           HOOK(CmdDrawIndirect),
                           HOOK(CmdDrawIndirectCount),
                           HOOK(CmdDrawIndexedIndirect),
                           HOOK(CmdDrawIndexedIndirectCount),
                           HOOK(CmdDrawMeshTasksIndirectEXT),
                           HOOK(CmdDrawMeshTasksIndirectCountEXT),
                           HOOK(CmdBindVertexBuffers),
                           HOOK(CmdBindVertexBuffers2),
                           HOOK(CmdBindIndexBuffer),
                           HOOK(CmdBindIndexBuffer2),
                           HOOK(CmdSetVertexInputEXT),
                           HOOK(CmdBeginConditionalRenderingEXT),
                           HOOK(CmdEndConditionalRenderingEXT),
                           {}};
