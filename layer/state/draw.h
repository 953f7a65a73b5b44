// Vertex input, and the draws that use it.
#pragma once

#include "state/command_buffer.h"

// One aspect group of an attachment of the current render pass.
typedef struct {
    Descriptor view;
    Descriptor resolve;
    VkAttachmentStoreOp store;
    bool is_color, read_only;
} Attachment;

typedef struct Graphics {
    VertexInput input;
    Descriptor vertex_buffers[MAX_VERTEX_BINDINGS];
    Descriptor index_buffer;
    uint32_t index_bytes;

    // The current render pass.
    VkRect2D area;
    uint32_t layers;
    bool skips_layers;
    bool suspends;
    VEC(Attachment) attachments;   // Dynamic rendering.
    const struct RenderPass *pass; // Render pass objects.
    VEC(Descriptor) views;
    uint32_t subpass;
} Graphics;

Graphics *graphics_of(CommandBuffer *buffer); // Null if memory ran out.
void graphics_unbind(Graphics *graphics);
void graphics_free(Graphics *graphics);

void bind_vertex_input(CommandBuffer *buffer, const VertexInput *input, bool keep_strides);
void set_vertex_input(CommandBuffer *buffer, uint32_t binding_count,
                      const VkVertexInputBindingDescription2EXT *bindings, uint32_t attribute_count,
                      const VkVertexInputAttributeDescription2EXT *attributes);
// `sizes` and `strides` may be null.
void bind_vertex_buffers(CommandBuffer *buffer, uint32_t first, uint32_t count,
                         const VkBuffer *buffers, const VkDeviceSize *offsets,
                         const VkDeviceSize *sizes, const VkDeviceSize *strides);
void bind_index_buffer(CommandBuffer *buffer, VkBuffer handle, uint64_t offset, uint64_t size,
                       VkIndexType type);

typedef struct {
    bool is_mesh, is_indexed;
    uint32_t first, count, first_instance, instances; // Of a direct draw.
    // An indirect draw has `arguments`; with `counter`, `draws` is an upper limit.
    VkBuffer arguments, counter;
    uint64_t arguments_offset, counter_offset;
    uint32_t draws, stride;
} Draw;

void record_draw(CommandBuffer *buffer, Call call, const Draw *draw);
