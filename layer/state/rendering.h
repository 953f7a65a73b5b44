// Dynamic rendering, and the attachment operations that render pass objects share with it.
#pragma once

#include "state/draw.h"

void set_render_area(Graphics *graphics, VkRect2D area, uint32_t layers, uint32_t view_mask);
// `aspect` is one of colour, depth and stencil. The result has no resource if the view lacks it.
Descriptor attachment_aspect(Descriptor view, VkImageAspectFlagBits aspect);
bool layout_is_read_only(VkImageLayout layout, VkImageAspectFlagBits aspect);

// These add to the log's last command.
void attachment_load(Log *log, const Graphics *graphics, const Attachment *attachment,
                     VkAttachmentLoadOp load);
void attachment_store(Log *log, const Graphics *graphics, const Attachment *attachment);

void record_begin_rendering(CommandBuffer *buffer, Call call, const VkRenderingInfo *info);
void record_end_rendering(CommandBuffer *buffer, Call call);
