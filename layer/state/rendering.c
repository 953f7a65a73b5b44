#include "state/rendering.h"

#include "state/accesses.h"
#include "state/format.h"

void set_render_area(Graphics *graphics, VkRect2D area, uint32_t layers, uint32_t view_mask) {
    graphics->area = area;
    graphics->layers = view_mask ? 32 - (uint32_t)__builtin_clz(view_mask) : layers;
    graphics->skips_layers = view_mask & (view_mask + 1);
}

Descriptor attachment_aspect(Descriptor view, VkImageAspectFlagBits aspect) {
    if (!descriptor_alive(&view) || !(format_aspects(view.resource->shape.format) & aspect))
        return (Descriptor){};
    if (aspect != VK_IMAGE_ASPECT_COLOR_BIT) // The view's own aspects are then ignored.
        view.subresources.plane_mask = plane_mask(view.resource->shape.planes, aspect);
    return view;
}

bool layout_is_read_only(VkImageLayout layout, VkImageAspectFlagBits aspect) {
    switch (layout) {
    case VK_IMAGE_LAYOUT_DEPTH_READ_ONLY_STENCIL_ATTACHMENT_OPTIMAL:
        return aspect == VK_IMAGE_ASPECT_DEPTH_BIT;
    case VK_IMAGE_LAYOUT_DEPTH_ATTACHMENT_STENCIL_READ_ONLY_OPTIMAL:
        return aspect == VK_IMAGE_ASPECT_STENCIL_BIT;
    case VK_IMAGE_LAYOUT_DEPTH_STENCIL_READ_ONLY_OPTIMAL:
    case VK_IMAGE_LAYOUT_DEPTH_READ_ONLY_OPTIMAL:
    case VK_IMAGE_LAYOUT_STENCIL_READ_ONLY_OPTIMAL:
    case VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL:
    case VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL:
        return true;
    default:
        return false;
    }
}

static void add_area(Log *log, const Graphics *graphics, const Descriptor *view,
                     AccessClass access_class, bool surely) {
    uint32_t x = MAX(graphics->area.offset.x, 0), y = MAX(graphics->area.offset.y, 0);
    AccessKind kind = exactly(access_class);
    kind.flags = surely && !graphics->skips_layers ? kind.flags : 0;
    log_add_texels(log, view,
                   &(Box){x, x + graphics->area.extent.width, y, y + graphics->area.extent.height,
                          0, graphics->layers, 0, 1},
                   &kind);
}

// [renderpass-load-operations]
void attachment_load(Log *log, const Graphics *graphics, const Attachment *attachment,
                     VkAttachmentLoadOp load) {
    bool is_color = attachment->is_color;
    if (load == VK_ATTACHMENT_LOAD_OP_LOAD)
        add_area(log, graphics, &attachment->view,
                 is_color ? CLASS_COLOR_READ : CLASS_EARLY_DEPTH_READ, true);
    else if (load != VK_ATTACHMENT_LOAD_OP_NONE)
        add_area(log, graphics, &attachment->view,
                 is_color ? CLASS_COLOR_WRITE : CLASS_EARLY_DEPTH_WRITE, true);
}

// [renderpass-store-operations] With NONE, only draws that write the attachment access it.
void attachment_store(Log *log, const Graphics *graphics, const Attachment *attachment) {
    bool stores = attachment->store != VK_ATTACHMENT_STORE_OP_NONE;
    if (stores || !attachment->read_only)
        add_area(log, graphics, &attachment->view,
                 attachment->is_color ? CLASS_COLOR_WRITE : CLASS_LATE_DEPTH_WRITE,
                 stores && !attachment->read_only);
    add_area(log, graphics, &attachment->resolve, CLASS_COLOR_WRITE, true);
}

static void add_attachment(CommandBuffer *buffer, const VkRenderingAttachmentInfo *info,
                           VkImageAspectFlagBits aspect, bool resumes) {
    if (!info || !info->imageView)
        return;
    HandleTable *views = &buffer->device->image_views;
    uint64_t resolve = info->resolveMode ? HANDLE_VALUE(info->resolveImageView) : 0;
    Attachment attachment = {
        attachment_aspect(view_descriptor(views, HANDLE_VALUE(info->imageView)), aspect),
        attachment_aspect(view_descriptor(views, resolve), aspect), info->storeOp,
        aspect == VK_IMAGE_ASPECT_COLOR_BIT, layout_is_read_only(info->imageLayout, aspect)};
    if (!resumes)
        attachment_load(buffer->log, buffer->graphics, &attachment, info->loadOp);
    (void)VEC_PUSH(buffer->graphics->attachments, attachment);
}

void record_begin_rendering(CommandBuffer *buffer, Call call, const VkRenderingInfo *info) {
    bool resumes = info->flags & VK_RENDERING_RESUMING_BIT;
    buffer->command_flags |= resumes ? COMMAND_IN_RENDER_PASS : 0;
    Graphics *graphics = graphics_of(buffer);
    Command *command = graphics ? command_buffer_add(buffer, COMMAND_ATTACHMENTS, call) : nullptr;
    buffer->command_flags |= COMMAND_IN_RENDER_PASS;
    if (!command)
        return;
    set_render_area(graphics, info->renderArea, info->layerCount, info->viewMask);
    graphics->suspends = info->flags & VK_RENDERING_SUSPENDING_BIT;
    graphics->attachments.count = 0;
    for (uint32_t i = 0; i < info->colorAttachmentCount; i++)
        add_attachment(buffer, &info->pColorAttachments[i], VK_IMAGE_ASPECT_COLOR_BIT, resumes);
    add_attachment(buffer, info->pDepthAttachment, VK_IMAGE_ASPECT_DEPTH_BIT, resumes);
    add_attachment(buffer, info->pStencilAttachment, VK_IMAGE_ASPECT_STENCIL_BIT, resumes);
    log_end_work(buffer->log, command);
}

void record_end_rendering(CommandBuffer *buffer, Call call) {
    Graphics *graphics = buffer->graphics;
    if (graphics && graphics->suspends)
        return; // Until it is resumed, the pass still forbids other commands.
    Command *command = graphics ? command_buffer_add(buffer, COMMAND_ATTACHMENTS, call) : nullptr;
    buffer->command_flags &= ~COMMAND_IN_RENDER_PASS;
    if (!command)
        return;
    VEC_EACH (attachment, graphics->attachments)
        attachment_store(buffer->log, graphics, attachment);
    log_end_work(buffer->log, command);
}
