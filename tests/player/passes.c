// Render passes, classic and dynamic.
#include <string.h>

#include "player.h"

enum { COLOR, DEPTH, RESOLVE, ROLES, MAX_SUBPASSES = 2 };

typedef struct {
    Range images[ROLES];
    VkImageView views[ROLES]; // Null where the role is not filled.
    VkAttachmentLoadOp load;
    VkAttachmentStoreOp store;
    bool secondaries;
} Attachments;

static const VkClearValue clear_values[ROLES];

static void begin_rendering(Player *p, Statement *s, const Attachments *a) {
    VkRenderingAttachmentInfo color = {
        VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO, .imageView = a->views[COLOR],
        .imageLayout = VK_IMAGE_LAYOUT_GENERAL, .loadOp = a->load, .storeOp = a->store};
    VkRenderingAttachmentInfo depth = color;
    depth.imageView = a->views[DEPTH];
    if (a->views[RESOLVE]) {
        color.resolveMode = VK_RESOLVE_MODE_AVERAGE_BIT;
        color.resolveImageView = a->views[RESOLVE];
        color.resolveImageLayout = VK_IMAGE_LAYOUT_GENERAL;
    }
    VkRenderingInfo info = {VK_STRUCTURE_TYPE_RENDERING_INFO,
                            .renderArea.extent = p->target.extent,
                            .layerCount = 1,
                            .colorAttachmentCount = color.imageView != nullptr,
                            .pColorAttachments = &color,
                            .pDepthAttachment = depth.imageView ? &depth : nullptr};
    info.flags = (number_option(s, "suspend", 0) ? VK_RENDERING_SUSPENDING_BIT : 0) |
                 (number_option(s, "resume", 0) ? VK_RENDERING_RESUMING_BIT : 0) |
                 (a->secondaries ? VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT : 0);
    VK(CmdBeginRendering)(commands(p), &info);
}

// A classic pass in the structures of version 2, from which those of version 1 are derived.
typedef struct {
    VkRenderPassCreateInfo2 info;
    VkAttachmentDescription2 attachments[ROLES];
    VkAttachmentReference2 references[ROLES];
    VkSubpassDescription2 subpasses[MAX_SUBPASSES];
    VkSubpassDependency2 dependencies[3];
    VkImageView views[ROLES];
    VkFramebufferAttachmentImageInfo images[ROLES];
} Pass;

// `SOURCE>DESTINATION`
static void add_dependency(Pass *pass, const Statement *s, const char *text, uint32_t from_subpass,
                           uint32_t to_subpass) {
    if (!text)
        return;
    if (!strchr(text, '>'))
        reject(s, "a dependency is SOURCE>DESTINATION");
    Scope from = scope(s, text), to = scope(s, strchr(text, '>') + 1);
    pass->dependencies[pass->info.dependencyCount++] =
        (VkSubpassDependency2){VK_STRUCTURE_TYPE_SUBPASS_DEPENDENCY_2,
                               nullptr,
                               from_subpass,
                               to_subpass,
                               from.stages,
                               to.stages,
                               from.accesses,
                               to.accesses};
}

static void add_attachment(Pass *pass, Statement *s, const Attachments *a, int role) {
    uint32_t i = pass->info.attachmentCount++;
    const VkImageCreateInfo *image = &a->images[role].object->image_info;
    VkExtent3D extent = extent_of(a->images[role]);
    pass->views[i] = a->views[role];
    pass->attachments[i] =
        (VkAttachmentDescription2){VK_STRUCTURE_TYPE_ATTACHMENT_DESCRIPTION_2,
                                   nullptr,
                                   0,
                                   image->format,
                                   image->samples,
                                   role == RESOLVE ? VK_ATTACHMENT_LOAD_OP_DONT_CARE : a->load,
                                   a->store,
                                   VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                   VK_ATTACHMENT_STORE_OP_DONT_CARE,
                                   image_layout(s, "from"),
                                   image_layout(s, "to")};
    pass->references[role] = (VkAttachmentReference2){VK_STRUCTURE_TYPE_ATTACHMENT_REFERENCE_2,
                                                      nullptr, i, image_layout(s, "layout")};
    pass->images[i] =
        (VkFramebufferAttachmentImageInfo){VK_STRUCTURE_TYPE_FRAMEBUFFER_ATTACHMENT_IMAGE_INFO,
                                           nullptr,
                                           image->flags,
                                           image->usage,
                                           extent.width,
                                           extent.height,
                                           1,
                                           1,
                                           &image->format};
}

static void describe_pass(Pass *pass, Statement *s, const Attachments *a) {
    const char *between = option(s, "between", nullptr);
    *pass = (Pass){{VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO_2, .pAttachments = pass->attachments,
                    .subpassCount = between ? 2 : 1, .pSubpasses = pass->subpasses,
                    .pDependencies = pass->dependencies}};
    const VkAttachmentReference2 *used[ROLES] = {};
    for (int role = 0; role < ROLES; role++)
        if (a->views[role]) {
            add_attachment(pass, s, a, role);
            used[role] = &pass->references[role];
        }
    pass->subpasses[0] = pass->subpasses[1] = (VkSubpassDescription2){
        VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_2, .colorAttachmentCount = used[COLOR] != nullptr,
        .pColorAttachments = used[COLOR], .pResolveAttachments = used[RESOLVE],
        .pDepthStencilAttachment = used[DEPTH]};
    add_dependency(pass, s, option(s, "enter", nullptr), VK_SUBPASS_EXTERNAL, 0);
    add_dependency(pass, s, between, 0, 1);
    add_dependency(pass, s, option(s, "leave", nullptr), pass->info.subpassCount - 1,
                   VK_SUBPASS_EXTERNAL);
}

static void create_version1(Player *p, const Pass *pass, const Attachments *a, VkRenderPass *out) {
    VkAttachmentDescription attachments[ROLES];
    VkAttachmentReference references[ROLES];
    VkSubpassDependency dependencies[COUNT_OF(pass->dependencies)];
    for (int i = 0; i < ROLES; i++) {
        memcpy(&attachments[i], &pass->attachments[i].flags, sizeof(*attachments));
        memcpy(&references[i], &pass->references[i].attachment, sizeof(*references));
    }
    for (uint32_t i = 0; i < pass->info.dependencyCount; i++)
        memcpy(&dependencies[i], &pass->dependencies[i].srcSubpass, sizeof(*dependencies));
    VkSubpassDescription subpass = {
        .colorAttachmentCount = a->views[COLOR] != nullptr,
        .pColorAttachments = &references[COLOR],
        .pResolveAttachments = a->views[RESOLVE] ? &references[RESOLVE] : nullptr,
        .pDepthStencilAttachment = a->views[DEPTH] ? &references[DEPTH] : nullptr};
    VkRenderPassCreateInfo info = {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                   .attachmentCount = pass->info.attachmentCount,
                                   .pAttachments = attachments,
                                   .subpassCount = pass->info.subpassCount,
                                   .pSubpasses = (VkSubpassDescription[]){subpass, subpass},
                                   .dependencyCount = pass->info.dependencyCount,
                                   .pDependencies = dependencies};
    CHECK(vkCreateRenderPass(device(p), &info, nullptr, out));
}

static VkFramebuffer create_framebuffer(Player *p, const Pass *pass, bool imageless) {
    VkFramebufferAttachmentsCreateInfo images = {
        VK_STRUCTURE_TYPE_FRAMEBUFFER_ATTACHMENTS_CREATE_INFO, nullptr, pass->info.attachmentCount,
        pass->images};
    VkFramebufferCreateInfo info = {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                    imageless ? &images : nullptr,
                                    imageless ? VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT : 0,
                                    p->target.pass,
                                    pass->info.attachmentCount,
                                    imageless ? nullptr : pass->views,
                                    p->target.extent.width,
                                    p->target.extent.height,
                                    1};
    Object *object = keep(p, VK_OBJECT_TYPE_FRAMEBUFFER, nullptr);
    CHECK(vkCreateFramebuffer(device(p), &info, nullptr, &object->framebuffer));
    return object->framebuffer;
}

static void play_classic(Player *p, Statement *s, const Attachments *a, const char *style) {
    bool version2 = !is(style, "classic"), imageless = is(style, "imageless");
    Pass pass;
    describe_pass(&pass, s, a);
    Object *object = keep(p, VK_OBJECT_TYPE_RENDER_PASS, nullptr);
    if (version2)
        CHECK(VK(CreateRenderPass2)(device(p), &pass.info, nullptr, &object->render_pass));
    else
        create_version1(p, &pass, a, &object->render_pass);
    p->target.pass = object->render_pass;

    VkRenderPassAttachmentBeginInfo views = {VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO,
                                             nullptr, pass.info.attachmentCount, pass.views};
    VkRenderPassBeginInfo info = {VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                  imageless ? &views : nullptr,
                                  p->target.pass,
                                  create_framebuffer(p, &pass, imageless),
                                  {.extent = p->target.extent},
                                  ROLES,
                                  clear_values};
    VkSubpassBeginInfo begin = {VK_STRUCTURE_TYPE_SUBPASS_BEGIN_INFO, nullptr,
                                a->secondaries ? VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS
                                               : VK_SUBPASS_CONTENTS_INLINE};
    if (version2)
        VK(CmdBeginRenderPass2)(commands(p), &info, &begin);
    else
        vkCmdBeginRenderPass(commands(p), &info, begin.contents);
    play(p, s->body);
    if (version2)
        VK(CmdEndRenderPass2)(commands(p), &(VkSubpassEndInfo){VK_STRUCTURE_TYPE_SUBPASS_END_INFO});
    else
        vkCmdEndRenderPass(commands(p));
}

VERB(next_subpass) {
    vkCmdNextSubpass(commands(p), VK_SUBPASS_CONTENTS_INLINE);
    p->target.subpass++;
}

static Attachments parse_attachments(Player *p, Statement *s) {
    static const Named loads[] = {{"load", VK_ATTACHMENT_LOAD_OP_LOAD},
                                  {"clear", VK_ATTACHMENT_LOAD_OP_CLEAR},
                                  {"dont_care", VK_ATTACHMENT_LOAD_OP_DONT_CARE},
                                  {}};
    static const Named stores[] = {{"store", VK_ATTACHMENT_STORE_OP_STORE},
                                   {"dont_care", VK_ATTACHMENT_STORE_OP_DONT_CARE},
                                   {"none", VK_ATTACHMENT_STORE_OP_NONE},
                                   {}};
    static const char *const keys[ROLES] = {"color", "depth", "resolve"};
    Attachments a = {.load = look_up(s, loads, option(s, "load", "load")),
                     .store = look_up(s, stores, option(s, "store", "store")),
                     .secondaries = s->body && is(s->body->verb, "secondary")};
    for (int role = 0; role < ROLES; role++)
        if (option(s, keys[role], nullptr)) {
            a.images[role] = range(p, s, option(s, keys[role], nullptr));
            a.views[role] = view_of(p, a.images[role]);
        }
    return a;
}

VERB(render) {
    static const Named styles[] = {{"dynamic"}, {"classic"}, {"classic2"}, {"imageless"}, {}};
    const char *style = option(s, "style", "dynamic");
    look_up(s, styles, style);
    Attachments a = parse_attachments(p, s);
    p->target = (Target){.active = true, .samples = VK_SAMPLE_COUNT_1_BIT, .extent = {16, 16}};
    for (int role = COLOR; role <= DEPTH; role++)
        if (a.views[role]) {
            const VkImageCreateInfo *image = &a.images[role].object->image_info;
            *(role == COLOR ? &p->target.color : &p->target.depth) = image->format;
            p->target.samples = image->samples;
            p->target.extent.width = p->target.extent.height = extent_of(a.images[role]).width;
        }
    if (is(style, "dynamic")) {
        begin_rendering(p, s, &a);
        play(p, s->body);
        VK(CmdEndRendering)(commands(p));
    } else {
        play_classic(p, s, &a, style);
    }
    p->target = (Target){.samples = VK_SAMPLE_COUNT_1_BIT};
}

VERB(clear_attachment) {
    VkClearAttachment color = {VK_IMAGE_ASPECT_COLOR_BIT};
    VkClearRect whole = {{.extent = p->target.extent}, 0, 1};
    vkCmdClearAttachments(commands(p), 1, &color, 1, &whole);
}
