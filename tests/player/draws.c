// Draws of one triangle that covers the target.
#include <stdio.h>

#include "player.h"

static const VkVertexInputBindingDescription vertex_binding = {0, sizeof(float)};
static const VkVertexInputAttributeDescription vertex_attribute = {.format = VK_FORMAT_R32_SFLOAT};
static const VkColorComponentFlags all_components = 0xf;

typedef struct {
    const char *vertex, *fragment;
    bool attributes, depth_write;
    Layout layout;
} Draw;

static VkViewport viewport_of(const Target *target) {
    return (VkViewport){0, 0, (float)target->extent.width, (float)target->extent.height, 0, 1};
}

// Builds the pipeline from its four parts, each a library of its own.
static void link_libraries(Player *p, VkGraphicsPipelineCreateInfo whole, VkPipeline *linked) {
    VkPipeline parts[4];
    for (uint32_t i = 0; i < COUNT_OF(parts); i++) {
        VkGraphicsPipelineLibraryCreateInfoEXT subset = {
            VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT, whole.pNext, 1U << i};
        bool vertex =
            subset.flags == VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT;
        bool fragment = subset.flags == VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT;
        VkGraphicsPipelineCreateInfo info = whole;
        info.pNext = &subset;
        info.flags |= VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
        info.stageCount = vertex || fragment;
        info.pStages = info.stageCount ? whole.pStages + fragment : nullptr;
        Object *part = keep(p, VK_OBJECT_TYPE_PIPELINE, nullptr);
        CHECK(vkCreateGraphicsPipelines(device(p), nullptr, 1, &info, nullptr, &part->pipeline));
        parts[i] = part->pipeline;
    }
    VkPipelineLibraryCreateInfoKHR libraries = {VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR,
                                                nullptr, COUNT_OF(parts), parts};
    VkGraphicsPipelineCreateInfo info = {VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                         &libraries,
                                         whole.flags,
                                         .layout = whole.layout,
                                         .renderPass = whole.renderPass,
                                         .subpass = whole.subpass};
    CHECK(vkCreateGraphicsPipelines(device(p), nullptr, 1, &info, nullptr, linked));
}

static void create_pipeline(Player *p, Statement *s, const Draw *draw, VkPipeline *pipeline) {
    const Target *target = &p->target;
    Shader vertex, fragment;
    shader_load(p, s, &vertex, draw->vertex, VK_SHADER_STAGE_VERTEX_BIT);
    shader_load(p, s, &fragment, draw->fragment, VK_SHADER_STAGE_FRAGMENT_BIT);
    VkViewport viewport = viewport_of(target);
    VkPipelineRenderingCreateInfo rendering = {VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                               .colorAttachmentCount = target->color != 0,
                                               .pColorAttachmentFormats = &target->color,
                                               .depthAttachmentFormat = target->depth};
    VkPipelineVertexInputStateCreateInfo input = {
        VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
        nullptr,
        0,
        draw->attributes,
        &vertex_binding,
        draw->attributes,
        &vertex_attribute};
    VkPipelineInputAssemblyStateCreateInfo assembly = {
        VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    VkPipelineViewportStateCreateInfo viewports = {
        VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
        nullptr,
        0,
        1,
        &viewport,
        1,
        &(VkRect2D){.extent = target->extent}};
    VkPipelineRasterizationStateCreateInfo raster = {
        VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
    VkPipelineMultisampleStateCreateInfo samples = {
        VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        .rasterizationSamples = target->samples};
    VkPipelineDepthStencilStateCreateInfo depth = {
        VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
        .depthTestEnable = target->depth != 0, .depthWriteEnable = draw->depth_write,
        .depthCompareOp = VK_COMPARE_OP_LESS_OR_EQUAL};
    VkPipelineColorBlendStateCreateInfo blend = {
        VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
        .attachmentCount = target->color != 0,
        .pAttachments = &(VkPipelineColorBlendAttachmentState){.colorWriteMask = all_components}};
    VkGraphicsPipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        target->pass ? nullptr : &rendering,
        draw->layout.pipeline_flags,
        2,
        (VkPipelineShaderStageCreateInfo[]){vertex.stage, fragment.stage},
        &input,
        &assembly,
        nullptr,
        &viewports,
        &raster,
        &samples,
        &depth,
        &blend,
        nullptr,
        draw->layout.layout,
        target->pass,
        target->subpass};
    if (is(shader_way(p, s), "library"))
        link_libraries(p, info, pipeline);
    else
        CHECK(vkCreateGraphicsPipelines(device(p), nullptr, 1, &info, nullptr, pipeline));
    shader_unload(p, &vertex);
    shader_unload(p, &fragment);
}

static void bind_pipeline(Player *p, Statement *s, const Draw *draw) {
    const Target *t = &p->target;
    char key[MAX_NAME];
    snprintf(key, sizeof(key), "draw %s %s %s %s %d %d %p %p %u %d %d %d %u", shader_way(p, s),
             draw->vertex, draw->fragment, option(s, "spec", ""), draw->attributes,
             draw->depth_write, (void *)draw->layout.layout, (void *)t->pass, t->subpass, t->color,
             t->depth, t->samples, t->extent.width);
    Object *object = find(p, key);
    if (!object) {
        object = keep(p, VK_OBJECT_TYPE_PIPELINE, key);
        create_pipeline(p, s, draw, &object->pipeline);
    }
    vkCmdBindPipeline(commands(p), VK_PIPELINE_BIND_POINT_GRAPHICS, object->pipeline);
}

// With shader objects, all state is dynamic.
static void bind_shader_objects(Player *p, Statement *s, const Draw *draw) {
    VkCommandBuffer c = commands(p);
    bind_shader_object(p, s, draw->vertex, VK_SHADER_STAGE_VERTEX_BIT, &draw->layout);
    bind_shader_object(p, s, draw->fragment, VK_SHADER_STAGE_FRAGMENT_BIT, &draw->layout);
    const VkShaderStageFlagBits unused[] = {VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT,
                                            VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT,
                                            VK_SHADER_STAGE_GEOMETRY_BIT};
    VK(CmdBindShadersEXT)(c, COUNT_OF(unused), unused, nullptr);
    VkVertexInputBindingDescription2EXT binding = {
        VK_STRUCTURE_TYPE_VERTEX_INPUT_BINDING_DESCRIPTION_2_EXT, .stride = vertex_binding.stride,
        .divisor = 1};
    VkVertexInputAttributeDescription2EXT attribute = {
        VK_STRUCTURE_TYPE_VERTEX_INPUT_ATTRIBUTE_DESCRIPTION_2_EXT,
        .format = vertex_attribute.format};
    VkViewport viewport = viewport_of(&p->target);
    VK(CmdSetVertexInputEXT)(c, draw->attributes, &binding, draw->attributes, &attribute);
    VK(CmdSetViewportWithCount)(c, 1, &viewport);
    VK(CmdSetScissorWithCount)(c, 1, &(VkRect2D){.extent = p->target.extent});
    VK(CmdSetPrimitiveTopology)(c, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST);
    VK(CmdSetPrimitiveRestartEnable)(c, VK_FALSE);
    VK(CmdSetRasterizerDiscardEnable)(c, VK_FALSE);
    VK(CmdSetPolygonModeEXT)(c, VK_POLYGON_MODE_FILL);
    VK(CmdSetCullMode)(c, VK_CULL_MODE_NONE);
    VK(CmdSetFrontFace)(c, VK_FRONT_FACE_CLOCKWISE);
    VK(CmdSetRasterizationSamplesEXT)(c, p->target.samples);
    VK(CmdSetSampleMaskEXT)(c, p->target.samples, &(VkSampleMask){UINT32_MAX});
    VK(CmdSetAlphaToCoverageEnableEXT)(c, VK_FALSE);
    VK(CmdSetAlphaToOneEnableEXT)(c, VK_FALSE);
    VK(CmdSetDepthTestEnable)(c, p->target.depth != 0);
    VK(CmdSetDepthWriteEnable)(c, draw->depth_write);
    VK(CmdSetDepthCompareOp)(c, VK_COMPARE_OP_LESS_OR_EQUAL);
    VK(CmdSetDepthBiasEnable)(c, VK_FALSE);
    VK(CmdSetDepthClampEnableEXT)(c, VK_FALSE);
    VK(CmdSetDepthBoundsTestEnable)(c, VK_FALSE);
    VK(CmdSetStencilTestEnable)(c, VK_FALSE);
    VK(CmdSetLogicOpEnableEXT)(c, VK_FALSE);
    VK(CmdSetColorBlendEnableEXT)(c, 0, 1, &(VkBool32){VK_FALSE});
    VK(CmdSetColorWriteMaskEXT)(c, 0, 1, &all_components);
}

static void bind_geometry(Player *p, Statement *s, const char *vertices, const char *indices) {
    bool version2 = number_option(s, "v", 1) == 2;
    if (vertices) {
        Range r = range(p, s, vertices);
        if (version2)
            VK(CmdBindVertexBuffers2)(commands(p), 0, 1, &r.object->buffer, &r.offset, &r.size,
                                      nullptr);
        else
            vkCmdBindVertexBuffers(commands(p), 0, 1, &r.object->buffer, &r.offset);
    }
    if (indices) {
        Range r = range(p, s, indices);
        if (version2)
            VK(CmdBindIndexBuffer2)(commands(p), r.object->buffer, r.offset, r.size,
                                    VK_INDEX_TYPE_UINT32);
        else
            vkCmdBindIndexBuffer(commands(p), r.object->buffer, r.offset, VK_INDEX_TYPE_UINT32);
    }
}

static void draw_indirect(Player *p, Statement *s, bool indexed) {
    const uint32_t stride = sizeof(VkDrawIndexedIndirectCommand);
    Range from = range(p, s, option(s, "indirect", nullptr));
    if (option(s, "count", nullptr)) {
        Range count = range(p, s, option(s, "count", nullptr));
        (indexed ? VK(CmdDrawIndexedIndirectCount)
                 : VK(CmdDrawIndirectCount))(commands(p), from.object->buffer, from.offset,
                                             count.object->buffer, count.offset, 1, stride);
    } else {
        (indexed ? vkCmdDrawIndexedIndirect : vkCmdDrawIndirect)(commands(p), from.object->buffer,
                                                                 from.offset, 1, stride);
    }
}

// A triangle at 0 and one at `first`.
static void draw_multi(Player *p, uint32_t first, bool indexed) {
    const VkMultiDrawIndexedInfoEXT draws[] = {{0, 3}, {first, 3}};
    const VkMultiDrawInfoEXT *plain = (const void *)draws; // It begins alike.
    PFN_vkCmdDrawMultiEXT draw = VK(CmdDrawMultiEXT);
    PFN_vkCmdDrawMultiIndexedEXT draw_indexed = VK(CmdDrawMultiIndexedEXT);
    if (indexed)
        draw_indexed(commands(p), COUNT_OF(draws), draws, 1, 0, sizeof *draws, nullptr);
    else
        draw(commands(p), COUNT_OF(draws), plain, 1, 0, sizeof *draws);
}

VERB(draw) {
    const char *vertices = option(s, "vertices", nullptr), *indices = option(s, "indices", nullptr);
    Draw draw = {option(s, "vert", vertices ? "attribute" : "plain"), option(s, "frag", "plain"),
                 vertices != nullptr, number_option(s, "depth_write", p->target.depth != 0),
                 bind_arguments(p, s, 0, VK_PIPELINE_BIND_POINT_GRAPHICS)};
    (is(shader_way(p, s), "object") ? bind_shader_objects : bind_pipeline)(p, s, &draw);
    bind_geometry(p, s, vertices, indices);
    uint32_t first = number_option(s, "first", 0);
    if (option(s, "indirect", nullptr))
        draw_indirect(p, s, indices != nullptr);
    else if (number_option(s, "multi", 0))
        draw_multi(p, first, indices != nullptr);
    else if (indices)
        vkCmdDrawIndexed(commands(p), 3, 1, first, 0, 0);
    else
        vkCmdDraw(commands(p), 3, 1, first, 0);
}
