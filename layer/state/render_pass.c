#include "state/render_pass.h"

#include "state/accesses.h"
#include "state/barriers.h"
#include "state/chain.h"
#include "state/rendering.h"

#define EXTERNAL VK_SUBPASS_EXTERNAL

static const VkImageAspectFlagBits ASPECTS[] = {
    VK_IMAGE_ASPECT_COLOR_BIT, VK_IMAGE_ASPECT_DEPTH_BIT, VK_IMAGE_ASPECT_STENCIL_BIT};

typedef struct {
    VkAttachmentLoadOp load, stencil_load;
    VkAttachmentStoreOp store, stencil_store;
    VkImageLayout initial, final;
    VkImageLayout first_layout, last_layout;
    uint32_t first_subpass, last_subpass;
    VkImageAspectFlags written_aspects;
    bool is_used, is_resolve_target;
} PassAttachment;

typedef struct {
    uint32_t from, to;
    Masks masks;
} PassDependency;

typedef struct RenderPass {
    Object object;
    VEC(PassAttachment) attachments;
    VEC(PassDependency) dependencies;
    uint32_t view_mask;
} RenderPass;

typedef struct {
    Object object;
    uint32_t layers;
    VEC(Descriptor) views;
} Framebuffer;

static void release_pass(void *object) {
    RenderPass *pass = object;
    VEC_FREE(pass->attachments);
    VEC_FREE(pass->dependencies);
}

static void release_framebuffer(void *object) {
    VEC_FREE(((Framebuffer *)object)->views);
}

void render_passes_init(Device *device) {
    handles_init(&device->render_passes, (ObjectType){sizeof(RenderPass), 0, release_pass});
    handles_init(&device->framebuffers, (ObjectType){sizeof(Framebuffer), 0, release_framebuffer});
}

void render_passes_free(Device *device) {
    handles_free(&device->render_passes);
    handles_free(&device->framebuffers);
}

static void use(RenderPass *pass, uint32_t subpass, uint32_t index, VkImageLayout layout,
                bool is_resolve_target) {
    if (index >= pass->attachments.count)
        return;
    PassAttachment *attachment = &pass->attachments.items[index];
    if (!attachment->is_used) {
        attachment->first_subpass = subpass;
        attachment->first_layout = layout;
    }
    attachment->is_used = true;
    attachment->last_subpass = subpass;
    attachment->last_layout = layout;
    attachment->is_resolve_target = is_resolve_target;
    for (size_t i = 0; i < COUNT_OF(ASPECTS); i++)
        attachment->written_aspects |= layout_is_read_only(layout, ASPECTS[i]) ? 0 : ASPECTS[i];
}

// Both versions of the create info name their members alike.
#define USE_EACH(pass, subpass, references, count, resolves)  \
    for (uint32_t at = 0; (references) && at < (count); at++) \
    use(pass, subpass, (references)[at].attachment, (references)[at].layout, resolves)
#define READ_ATTACHMENT(from)                                                                     \
    ((PassAttachment){(from).loadOp, (from).stencilLoadOp, (from).storeOp, (from).stencilStoreOp, \
                      (from).initialLayout, (from).finalLayout})
#define READ_DEPENDENCY(from, scopes)                                                        \
    ((PassDependency){(from).srcSubpass,                                                     \
                      (from).dstSubpass,                                                     \
                      {(scopes).srcStageMask, (scopes).dstStageMask, (scopes).srcAccessMask, \
                       (scopes).dstAccessMask}})
#define READ_SUBPASS(pass, i, from)                                                       \
    do {                                                                                  \
        USE_EACH(pass, i, (from).pInputAttachments, (from).inputAttachmentCount, false);  \
        USE_EACH(pass, i, (from).pColorAttachments, (from).colorAttachmentCount, false);  \
        USE_EACH(pass, i, (from).pResolveAttachments, (from).colorAttachmentCount, true); \
        USE_EACH(pass, i, (from).pDepthStencilAttachment, 1, false);                      \
    } while (0)

void render_pass_create(Device *device, VkRenderPass handle, const VkRenderPassCreateInfo *info) {
    RenderPass *pass = CREATE(device->render_passes, handle);
    if (!pass)
        return;
    const VkRenderPassMultiviewCreateInfo *views = CHAINED(info, RENDER_PASS_MULTIVIEW_CREATE_INFO);
    for (uint32_t i = 0; views && i < views->subpassCount; i++)
        pass->view_mask |= views->pViewMasks[i];
    for (uint32_t i = 0; i < info->attachmentCount; i++)
        (void)VEC_PUSH(pass->attachments, READ_ATTACHMENT(info->pAttachments[i]));
    for (uint32_t i = 0; i < info->subpassCount; i++)
        READ_SUBPASS(pass, i, info->pSubpasses[i]);
    for (uint32_t i = 0; i < info->dependencyCount; i++)
        (void)VEC_PUSH(pass->dependencies,
                       READ_DEPENDENCY(info->pDependencies[i], info->pDependencies[i]));
}

void render_pass_create2(Device *device, VkRenderPass handle, const VkRenderPassCreateInfo2 *info) {
    RenderPass *pass = CREATE(device->render_passes, handle);
    if (!pass)
        return;
    for (uint32_t i = 0; i < info->attachmentCount; i++)
        (void)VEC_PUSH(pass->attachments, READ_ATTACHMENT(info->pAttachments[i]));
    for (uint32_t i = 0; i < info->subpassCount; i++) {
        const VkSubpassDescriptionDepthStencilResolve *resolve =
            CHAINED(&info->pSubpasses[i], SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE);
        READ_SUBPASS(pass, i, info->pSubpasses[i]);
        if (resolve)
            USE_EACH(pass, i, resolve->pDepthStencilResolveAttachment, 1, true);
        pass->view_mask |= info->pSubpasses[i].viewMask;
    }
    for (uint32_t i = 0; i < info->dependencyCount; i++) {
        const VkSubpassDependency2 *given = &info->pDependencies[i];
        const VkMemoryBarrier2 *scopes = CHAINED(given, MEMORY_BARRIER_2);
        (void)VEC_PUSH(pass->dependencies,
                       scopes ? READ_DEPENDENCY(*given, *scopes) : READ_DEPENDENCY(*given, *given));
    }
}

void framebuffer_create(Device *device, VkFramebuffer handle, const VkFramebufferCreateInfo *info) {
    Framebuffer *framebuffer = CREATE(device->framebuffers, handle);
    if (!framebuffer)
        return;
    framebuffer->layers = info->layers;
    for (uint32_t i = 0;
         !(info->flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT) && i < info->attachmentCount; i++)
        (void)VEC_PUSH(framebuffer->views,
                       view_descriptor(&device->image_views, HANDLE_VALUE(info->pAttachments[i])));
}

// The scopes of a transition into, or out of, a pass. [renderpass-implicit-dependencies]
static Masks transition_masks(const RenderPass *pass, uint32_t from, uint32_t to) {
    const VkAccessFlags2 writes =
        VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT | VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT;
    const VkAccessFlags2 reads = VK_ACCESS_INPUT_ATTACHMENT_READ_BIT |
                                 VK_ACCESS_COLOR_ATTACHMENT_READ_BIT |
                                 VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_READ_BIT;
    Masks masks = {};
    bool found = false;
    VEC_EACH (dependency, pass->dependencies) {
        if (dependency->from == from && dependency->to == to) {
            masks.src_stages |= dependency->masks.src_stages;
            masks.dst_stages |= dependency->masks.dst_stages;
            masks.src_access |= dependency->masks.src_access;
            masks.dst_access |= dependency->masks.dst_access;
            found = true;
        }
    }
    if (found)
        return masks;
    return from == EXTERNAL ? (Masks){0, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, reads | writes}
                            : (Masks){VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, writes, 0};
}

static uint32_t attachment_count(const Graphics *graphics) {
    return MIN(graphics->views.count, graphics->pass->attachments.count);
}

// The dependencies that lead to the current subpass, or from all of them out of the pass.
static void record_dependencies(CommandBuffer *buffer, Call call, bool leaving) {
    const Graphics *graphics = buffer->graphics;
    const RenderPass *pass = graphics->pass;
    Log *log = buffer->log;
    Command *command = command_buffer_add(buffer, COMMAND_BARRIER, call);
    if (!command)
        return;
    command->flags |= COMMAND_OF_RENDER_PASS;
    VEC_EACH (dependency, pass->dependencies)
        if (dependency->to == (leaving ? EXTERNAL : graphics->subpass) &&
            dependency->from != dependency->to)
            log_add_global(log, dependency->masks);
    for (uint32_t i = 0; i < attachment_count(graphics); i++) {
        const PassAttachment *attachment = &pass->attachments.items[i];
        Descriptor view = graphics->views.items[i];
        if (descriptor_alive(&view))
            view.subresources.plane_mask = BIT(view.resource->shape.planes) - 1;
        bool changes = leaving ? attachment->last_layout != attachment->final
                               : attachment->first_subpass == graphics->subpass &&
                                     attachment->first_layout != attachment->initial;
        if (attachment->is_used && changes)
            log_add_ranged(log,
                           leaving ? transition_masks(pass, attachment->last_subpass, EXTERNAL)
                                   : transition_masks(pass, EXTERNAL, graphics->subpass),
                           &view, DEPENDENCY_TRANSITION | DEPENDENCY_GRAPHICS);
    }
    log_end_barrier(log, command);
    log->commands.count -= !command->count;
}

static void add_operation(Log *log, const Graphics *graphics, uint32_t index,
                          VkImageAspectFlagBits aspect, bool storing) {
    const PassAttachment *given = &graphics->pass->attachments.items[index];
    bool is_stencil = aspect == VK_IMAGE_ASPECT_STENCIL_BIT;
    Attachment attachment = {.view = attachment_aspect(graphics->views.items[index], aspect),
                             .store = is_stencil ? given->stencil_store : given->store,
                             .is_color = aspect == VK_IMAGE_ASPECT_COLOR_BIT ||
                                         (storing && given->is_resolve_target),
                             .read_only = !(given->written_aspects & aspect)};
    if (storing)
        attachment_store(log, graphics, &attachment);
    else
        attachment_load(log, graphics, &attachment, is_stencil ? given->stencil_load : given->load);
}

static void record_operations(CommandBuffer *buffer, Call call, bool storing) {
    const Graphics *graphics = buffer->graphics;
    Command *command = command_buffer_add(buffer, COMMAND_ATTACHMENTS, call);
    if (!command)
        return;
    for (uint32_t i = 0; i < attachment_count(graphics); i++) {
        const PassAttachment *given = &graphics->pass->attachments.items[i];
        if (given->is_used &&
            (storing ? given->last_subpass : given->first_subpass) == graphics->subpass)
            for (size_t aspect = 0; aspect < COUNT_OF(ASPECTS); aspect++)
                add_operation(buffer->log, graphics, i, ASPECTS[aspect], storing);
    }
    log_end_work(buffer->log, command);
}

static bool in_known_pass(const CommandBuffer *buffer) {
    return buffer->graphics && buffer->graphics->pass;
}

void record_begin_render_pass(CommandBuffer *buffer, Call call, const VkRenderPassBeginInfo *info) {
    Device *device = buffer->device;
    Graphics *graphics = graphics_of(buffer);
    const Framebuffer *framebuffer = FIND(device->framebuffers, info->framebuffer);
    if (graphics)
        graphics->pass = framebuffer ? FIND(device->render_passes, info->renderPass) : nullptr;
    if (framebuffer && graphics && graphics->pass) {
        const VkRenderPassAttachmentBeginInfo *imageless =
            CHAINED(info, RENDER_PASS_ATTACHMENT_BEGIN_INFO);
        graphics->views.count = graphics->subpass = 0;
        VEC_EACH (view, framebuffer->views)
            (void)VEC_PUSH(graphics->views, *view);
        for (uint32_t i = 0; imageless && i < imageless->attachmentCount; i++)
            (void)VEC_PUSH(
                graphics->views,
                view_descriptor(&device->image_views, HANDLE_VALUE(imageless->pAttachments[i])));
        set_render_area(graphics, info->renderArea, framebuffer->layers, graphics->pass->view_mask);
        record_dependencies(buffer, call, false);
        record_operations(buffer, call, false);
    } else {
        record_unresolved(buffer, COMMAND_ATTACHMENTS, call, "the render pass is unknown");
    }
    buffer->command_flags |= COMMAND_IN_RENDER_PASS;
}

void record_next_subpass(CommandBuffer *buffer, Call call) {
    if (!in_known_pass(buffer))
        return;
    record_operations(buffer, call, true);
    buffer->graphics->subpass++;
    record_dependencies(buffer, call, false);
    record_operations(buffer, call, false);
}

void record_end_render_pass(CommandBuffer *buffer, Call call) {
    if (in_known_pass(buffer)) {
        record_operations(buffer, call, true);
        record_dependencies(buffer, call, true);
        buffer->graphics->pass = nullptr;
    }
    buffer->command_flags &= ~COMMAND_IN_RENDER_PASS;
}
