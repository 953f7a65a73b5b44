// Render passes of both kinds, as attachment accesses, layout transitions and barriers.
//
// Load operations count where an attachment is first used and store operations where it is last,
// and the two stand for the draws' own attachment accesses.
#pragma once

#include "state/draw.h"

void render_passes_init(Device *device);
void render_passes_free(Device *device);

void render_pass_create(Device *device, VkRenderPass handle, const VkRenderPassCreateInfo *info);
void render_pass_create2(Device *device, VkRenderPass handle, const VkRenderPassCreateInfo2 *info);
void framebuffer_create(Device *device, VkFramebuffer handle, const VkFramebufferCreateInfo *info);

void record_begin_render_pass(CommandBuffer *buffer, Call call, const VkRenderPassBeginInfo *info);
void record_next_subpass(CommandBuffer *buffer, Call call);
void record_end_render_pass(CommandBuffer *buffer, Call call);
