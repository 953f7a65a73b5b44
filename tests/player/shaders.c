// Shaders, and dispatches of them.
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "player.h"

const char *shader_way(const Player *p, Statement *s) {
    static const Named ways[] = {{"module"}, {"inline"}, {"object"}, {"library"}, {}};
    const char *way = option(s, "shader", p->shader_way ? p->shader_way : "module");
    look_up(s, ways, way);
    return way;
}

VERB(shaders) {
    p->shader_way = word(s, 0);
}

// NAME.comp.spv from the working folder, else from the player's own.
static void read_code(const Statement *s, Shader *shader, VkShaderStageFlagBits stage) {
    const char *suffix = stage == VK_SHADER_STAGE_COMPUTE_BIT  ? "comp"
                         : stage == VK_SHADER_STAGE_VERTEX_BIT ? "vert"
                                                               : "frag";
    const char *folders[] = {".", PLAYER_SHADERS};
    FILE *file = nullptr;
    for (size_t i = 0; i < COUNT_OF(folders) && !file; i++) {
        char path[sizeof(PLAYER_SHADERS) + MAX_NAME];
        snprintf(path, sizeof(path), "%s/%s.%s.spv", folders[i], shader->name, suffix);
        file = fopen(path, "rb");
    }
    struct stat status;
    if (!file || fstat(fileno(file), &status) != 0)
        reject(s, "no shader %s.%s", shader->name, suffix);
    size_t bytes = status.st_size;
    uint32_t *code = malloc(bytes);
    shader->code =
        (VkShaderModuleCreateInfo){VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                   .codeSize = fread(code, 1, bytes, file), .pCode = code};
    fclose(file);
}

void shader_load(Player *p, Statement *s, Shader *shader, const char *name,
                 VkShaderStageFlagBits stage) {
    *shader = (Shader){name};
    read_code(s, shader, stage);
    uint32_t count = 0;
    for (const char *text = option(s, "spec", ""); *text && count < COUNT_OF(shader->entries);
         count++) {
        shader->constants[count] = read_number(s, &text);
        shader->entries[count] =
            (VkSpecializationMapEntry){count, count * sizeof(uint32_t), sizeof(uint32_t)};
    }
    shader->specialization = (VkSpecializationInfo){count, shader->entries,
                                                    sizeof(shader->constants), shader->constants};
    shader->stage = (VkPipelineShaderStageCreateInfo){
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = stage, .pName = "main",
        .pSpecializationInfo = count ? &shader->specialization : nullptr};
    const char *way = shader_way(p, s);
    if (is(way, "inline") && p->device->api < VK_API_VERSION_1_4)
        unsupported("inline SPIR-V");
    if (is(way, "inline"))
        shader->stage.pNext = &shader->code;
    else if (!is(way, "object"))
        CHECK(vkCreateShaderModule(device(p), &shader->code, nullptr, &shader->stage.module));
}

void shader_unload(Player *p, Shader *shader) {
    vkDestroyShaderModule(device(p), shader->stage.module, nullptr);
    free((void *)shader->code.pCode);
}

static void make_key(Player *p, Statement *s, const char *name, VkShaderStageFlagBits stage,
                     const Layout *layout, char *key) {
    snprintf(key, MAX_NAME, "%s %s %u %p %s", shader_way(p, s), name, stage, (void *)layout->layout,
             option(s, "spec", ""));
}

void bind_shader_object(Player *p, Statement *s, const char *name, VkShaderStageFlagBits stage,
                        const Layout *layout) {
    char key[MAX_NAME];
    make_key(p, s, name, stage, layout, key);
    Object *object = find(p, key);
    if (!object) {
        Shader shader;
        shader_load(p, s, &shader, name, stage);
        VkShaderCreateInfoEXT info = {
            VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
            .flags =
                stage == VK_SHADER_STAGE_COMPUTE_BIT ? VK_SHADER_CREATE_DISPATCH_BASE_BIT_EXT : 0,
            .stage = stage,
            .nextStage = stage == VK_SHADER_STAGE_VERTEX_BIT ? VK_SHADER_STAGE_FRAGMENT_BIT : 0,
            .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
            .codeSize = shader.code.codeSize,
            .pCode = shader.code.pCode,
            .pName = "main",
            .setLayoutCount = 1,
            .pSetLayouts = &layout->set_layout,
            .pushConstantRangeCount = 1,
            .pPushConstantRanges = &layout->push_range,
            .pSpecializationInfo = shader.stage.pSpecializationInfo};
        object = keep(p, VK_OBJECT_TYPE_SHADER_EXT, key);
        CHECK(VK(CreateShadersEXT)(device(p), 1, &info, nullptr, &object->shader));
        publish_name(p, object, name);
        shader_unload(p, &shader);
    }
    VK(CmdBindShadersEXT)(commands(p), 1, &stage, &object->shader);
}

static void bind_compute_pipeline(Player *p, Statement *s, const char *name, const Layout *layout) {
    char key[MAX_NAME];
    make_key(p, s, name, VK_SHADER_STAGE_COMPUTE_BIT, layout, key);
    Object *object = find(p, key);
    if (!object) {
        Shader shader;
        shader_load(p, s, &shader, name, VK_SHADER_STAGE_COMPUTE_BIT);
        VkComputePipelineCreateInfo info = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                            p->device->unknown, layout->pipeline_flags,
                                            shader.stage, layout->layout};
        if (p->device->api >= VK_API_VERSION_1_1)
            info.flags |= VK_PIPELINE_CREATE_DISPATCH_BASE_BIT;
        object = keep(p, VK_OBJECT_TYPE_PIPELINE, key);
        CHECK(vkCreateComputePipelines(device(p), nullptr, 1, &info, nullptr, &object->pipeline));
        publish_name(p, object, name);
        shader_unload(p, &shader);
    }
    vkCmdBindPipeline(commands(p), VK_PIPELINE_BIND_POINT_COMPUTE, object->pipeline);
}

// Dispatches whatever is bound.
VERB(redispatch) {
    uint32_t groups[3] = {(number_option(s, "n", 64) + 63) / 64, 1, 1};
    const char *text = option(s, "groups", "");
    for (size_t axis = 0; *text && axis < COUNT_OF(groups); axis++)
        groups[axis] = read_number(s, &text);
    const char *indirect = option(s, "indirect", nullptr), *base = option(s, "base", nullptr);
    if (indirect) {
        Range arguments = range(p, s, indirect);
        vkCmdDispatchIndirect(commands(p), arguments.object->buffer, arguments.offset);
    } else if (base) {
        VK(CmdDispatchBase)(commands(p), number(s, base), 0, 0, groups[0], groups[1], groups[2]);
    } else {
        vkCmdDispatch(commands(p), groups[0], groups[1], groups[2]);
    }
}

VERB(dispatch) {
    Layout layout = bind_arguments(p, s, 1, VK_PIPELINE_BIND_POINT_COMPUTE);
    if (is(shader_way(p, s), "object"))
        bind_shader_object(p, s, word(s, 0), VK_SHADER_STAGE_COMPUTE_BIT, &layout);
    else
        bind_compute_pipeline(p, s, word(s, 0), &layout);
    verb_redispatch(p, s);
}

VERB(if_nonzero) {
    Range condition = range(p, s, word(s, 0));
    VkConditionalRenderingBeginInfoEXT info = {
        VK_STRUCTURE_TYPE_CONDITIONAL_RENDERING_BEGIN_INFO_EXT, nullptr, condition.object->buffer,
        condition.offset};
    VK(CmdBeginConditionalRenderingEXT)(commands(p), &info);
    play(p, s->body);
    VK(CmdEndConditionalRenderingEXT)(commands(p));
}
