#include "state/shader.h"

#include <spirv/unified1/spirv.h>

#include "state/chain.h"
#include "state/format.h"

static const char NO_SPIRV[] = "the shader was created without SPIR-V";
static const char USES_HEAP[] = "the shader uses a descriptor heap";

static const struct {
    VkShaderStageFlagBits bit;
    SpvExecutionModel model;
} STAGE_KINDS[SHADER_STAGE_COUNT] = {
    [STAGE_COMPUTE] = {VK_SHADER_STAGE_COMPUTE_BIT, SpvExecutionModelGLCompute},
    [STAGE_VERTEX] = {VK_SHADER_STAGE_VERTEX_BIT, SpvExecutionModelVertex},
    [STAGE_TESS_CONTROL] = {VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT,
                            SpvExecutionModelTessellationControl},
    [STAGE_TESS_EVALUATION] = {VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT,
                               SpvExecutionModelTessellationEvaluation},
    [STAGE_GEOMETRY] = {VK_SHADER_STAGE_GEOMETRY_BIT, SpvExecutionModelGeometry},
    [STAGE_TASK] = {VK_SHADER_STAGE_TASK_BIT_EXT, SpvExecutionModelTaskEXT},
    [STAGE_MESH] = {VK_SHADER_STAGE_MESH_BIT_EXT, SpvExecutionModelMeshEXT},
    [STAGE_FRAGMENT] = {VK_SHADER_STAGE_FRAGMENT_BIT, SpvExecutionModelFragment},
};

typedef struct {
    Object object;
    ShaderCode *code;
} ShaderModule;

// What pipelines and shader objects say about one stage.
typedef struct {
    VkShaderStageFlagBits bit;
    ShaderCode *code; // A reference that add_shader() takes over.
    const char *entry_point;
    const VkSpecializationInfo *specialization;
    const void *chain;
    bool uses_heap;
    char *name; // Taken over too.
    SiteId site;
} StageSource;

Stage shader_stage(VkShaderStageFlagBits bit) {
    Stage stage = 0;
    while (stage < SHADER_STAGE_COUNT && STAGE_KINDS[stage].bit != bit)
        stage++;
    return stage;
}

static ShaderCode *code_create(const void *bytes, size_t size) {
    size -= size % sizeof(uint32_t);
    ShaderCode *code = bytes ? mem_resize(nullptr, sizeof *code + size) : nullptr;
    if (code) {
        atomic_init(&code->references, 1);
        code->hash = hash_bytes(0, bytes, size);
        code->word_count = size / sizeof(uint32_t);
        memcpy(code->words, bytes, size);
    }
    return code;
}

static ShaderCode *code_share(ShaderCode *code) {
    if (code)
        code->references++;
    return code;
}

static void code_release(ShaderCode *code) {
    if (code && !--code->references)
        free(code);
}

static void analysis_free(Analysis *analysis) {
    if (analysis->plan)
        plan_free(analysis->plan);
    code_release(analysis->code);
    free(analysis->probes);
    free(analysis);
}

static void shader_release(Device *device, Shader *shader) {
    if (!shader || --shader->references)
        return;
    Analysis *analysis = (Analysis *)shader->analysis;
    if (analysis && !--analysis->references) {
        HASH_DELETE(hh, device->analyses, analysis);
        analysis_free(analysis);
    }
    free(shader->name);
    *shader = (Shader){.unresolved = "the shader has been destroyed"};
    (void)VEC_PUSH(device->spare_shaders, shader);
}

static void release_pipeline(void *object) {
    Pipeline *pipeline = object;
    lock_acquire(&pipeline->device->lock);
    for (Stage stage = 0; stage < SHADER_STAGE_COUNT; stage++)
        shader_release(pipeline->device, pipeline->shaders[stage]);
    lock_release(&pipeline->device->lock);
    free(pipeline->vertex_input);
}

static void release_module(void *object) {
    code_release(((ShaderModule *)object)->code);
}

void shaders_init(Device *device) {
    handles_init(&device->modules, (ObjectType){sizeof(ShaderModule), 0, release_module});
    handles_init(&device->pipelines, (ObjectType){sizeof(Pipeline), 0, release_pipeline});
    handles_init(&device->shader_objects, (ObjectType){sizeof(Pipeline), 0, release_pipeline});
}

void shaders_free(Device *device) {
    handles_free(&device->modules);
    handles_free(&device->pipelines);
    handles_free(&device->shader_objects);
    VEC_EACH (shader, device->shaders)
        free(*shader);
    VEC_FREE(device->shaders);
    VEC_FREE(device->spare_shaders);
}

void module_create(Device *device, VkShaderModule handle, const VkShaderModuleCreateInfo *info) {
    ShaderModule *module = CREATE(device->modules, handle);
    if (module)
        module->code = code_create(info->pCode, info->codeSize);
}

static PlanConstant *read_constants(const VkSpecializationInfo *info, uint32_t *count) {
    PlanConstant *constants = NEW_ARRAY(PlanConstant, info ? info->mapEntryCount : 0);
    for (uint32_t i = 0; constants && info && i < info->mapEntryCount; i++) {
        const VkSpecializationMapEntry *entry = &info->pMapEntries[i];
        if (entry->size > sizeof(uint64_t) || entry->offset + entry->size > info->dataSize)
            continue;
        PlanConstant *constant = &constants[(*count)++];
        constant->id = entry->constantID;
        memcpy(&constant->value, (const char *)info->pData + entry->offset, entry->size);
    }
    return constants;
}

static uint64_t source_hash(const ShaderCode *code, const PlanSource *source,
                            uint32_t subgroup_size) {
    uint64_t hash = hash_mix(hash_text(code->hash, source->entry_point),
                             (uint64_t)source->execution_model << 32 | subgroup_size);
    for (uint32_t i = 0; i < source->constant_count; i++)
        hash = hash_mix(hash_mix(hash, source->constants[i].id), source->constants[i].value);
    return hash;
}

// Takes a reference to the known analysis with this hash, after adding `fresh` if there is none.
static Analysis *share_analysis(Device *device, uint64_t hash, Analysis *fresh) {
    Analysis *found;
    lock_acquire(&device->lock);
    HASH_FIND(hh, device->analyses, &hash, sizeof hash, found);
    if (!found && fresh) {
        HASH_ADD(hh, device->analyses, hash, sizeof hash, fresh);
        found = fresh->hh.tbl ? fresh : nullptr;
    }
    if (found)
        found->references++;
    lock_release(&device->lock);
    return found;
}

static Analysis *analyse(Device *device, const StageSource *stage, uint32_t subgroup_size) {
    PlanSource source = {
        .words = stage->code->words,
        .word_count = stage->code->word_count,
        .entry_point = stage->entry_point ? stage->entry_point : "main",
        .execution_model = STAGE_KINDS[shader_stage(stage->bit)].model,
        .min_subgroup_size = subgroup_size ? subgroup_size : device->min_subgroup_size,
        .max_subgroup_size = subgroup_size ? subgroup_size : device->max_subgroup_size};
    PlanConstant *constants = read_constants(stage->specialization, &source.constant_count);
    if (!constants)
        return nullptr;
    source.constants = constants;
    uint64_t hash = source_hash(stage->code, &source, subgroup_size);
    Analysis *shared = share_analysis(device, hash, nullptr), *fresh;
    if (!shared && (fresh = NEW(Analysis))) {
        *fresh = (Analysis){hash, plan_build(&source), .code = code_share(stage->code)};
        if (fresh->plan) {
            fresh->info = plan_info(fresh->plan);
            shared = share_analysis(device, hash, fresh);
        }
        if (shared != fresh)
            analysis_free(fresh);
    }
    free(constants);
    return shared;
}

static Shader *take_shader(Device *device) {
    if (device->spare_shaders.count)
        return device->spare_shaders.items[--device->spare_shaders.count];
    Shader *shader = VEC_RESERVE(device->shaders, 1) ? NEW(Shader) : nullptr;
    if (shader)
        device->shaders.items[device->shaders.count++] = shader;
    return shader;
}

static void add_shader(Pipeline *pipeline, StageSource source) {
    Device *device = pipeline->device;
    Stage stage = shader_stage(source.bit);
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo *required = chain_find(
        source.chain, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
    lock_acquire(&device->lock);
    Shader *shader =
        stage < SHADER_STAGE_COUNT && !pipeline->shaders[stage] ? take_shader(device) : nullptr;
    if (shader)
        *shader = (Shader){.serial = ++device->shader_serial,
                           .references = 1,
                           .required_subgroup_size = required ? required->requiredSubgroupSize : 0,
                           .stage = stage,
                           .site = source.site,
                           .name = source.name};
    lock_release(&device->lock);
    if (shader) {
        if (source.code && !source.uses_heap)
            shader->analysis = analyse(device, &source, shader->required_subgroup_size);
        if (!shader->analysis)
            shader->unresolved = source.uses_heap ? USES_HEAP : NO_SPIRV;
        pipeline->shaders[stage] = shader;
    } else {
        free(source.name);
    }
    code_release(source.code); // NOLINT(clang-analyzer-unix.Malloc): it is counted.
}

static void add_stage(Pipeline *pipeline, const VkPipelineShaderStageCreateInfo *info,
                      const void *pipeline_chain, SiteId site) {
    HandleTable *modules = &pipeline->device->modules;
    const ShaderModule *module = FIND(*modules, info->module);
    const VkShaderModuleCreateInfo *inline_code = CHAINED(info, SHADER_MODULE_CREATE_INFO);
    const VkDebugUtilsObjectNameInfoEXT *name = CHAINED(info, DEBUG_UTILS_OBJECT_NAME_INFO_EXT);
    const VkPipelineCreateFlags2CreateInfo *flags =
        chain_find(pipeline_chain, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO);
    StageSource source = {.bit = info->stage,
                          .entry_point = info->pName,
                          .specialization = info->pSpecializationInfo,
                          .chain = info->pNext,
                          .uses_heap =
                              flags && flags->flags & VK_PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT,
                          .site = site};
    if (module) {
        source.code = code_share(module->code);
        source.name = handles_copy_name(modules, &module->object);
    } else {
        source.code =
            inline_code ? code_create(inline_code->pCode, inline_code->codeSize) : nullptr;
        source.name = name ? mem_copy_text(name->pObjectName) : nullptr;
    }
    add_shader(pipeline, source);
}

static Pipeline *pipeline_create(Device *device, HandleTable *table, uint64_t handle) {
    Pipeline *pipeline = handles_create(table, handle);
    if (pipeline)
        pipeline->device = device;
    return pipeline;
}

void compute_pipeline_create(Device *device, VkPipeline handle,
                             const VkComputePipelineCreateInfo *info, SiteId site) {
    Pipeline *pipeline = pipeline_create(device, &device->pipelines, HANDLE_VALUE(handle));
    if (pipeline)
        add_stage(pipeline, &info->stage, info->pNext, site);
}

void shader_object_create(Device *device, VkShaderEXT handle, const VkShaderCreateInfoEXT *info,
                          SiteId site) {
    Pipeline *pipeline = pipeline_create(device, &device->shader_objects, HANDLE_VALUE(handle));
    if (pipeline)
        add_shader(pipeline, (StageSource){.bit = info->stage,
                                           .code = info->codeType == VK_SHADER_CODE_TYPE_SPIRV_EXT
                                                       ? code_create(info->pCode, info->codeSize)
                                                       : nullptr,
                                           .entry_point = info->pName,
                                           .specialization = info->pSpecializationInfo,
                                           .chain = info->pNext,
                                           .uses_heap = info->flags &
                                                        VK_SHADER_CREATE_DESCRIPTOR_HEAP_BIT_EXT,
                                           .site = site});
}

void vertex_input_add_attribute(VertexInput *input, uint32_t binding, VkFormat format,
                                uint32_t offset) {
    if (binding >= MAX_VERTEX_BINDINGS)
        return;
    VertexBinding *bytes = &input->bindings[binding];
    uint32_t end = offset + format_plane(format, 0).block_bytes;
    bool is_first = !(input->mask >> binding & 1);
    bytes->uneven |= !is_first && (offset > bytes->end || end < bytes->begin);
    bytes->begin = is_first ? offset : MIN(bytes->begin, offset);
    bytes->end = MAX(bytes->end, end);
    input->mask |= 1U << binding;
}

static VertexInput *read_vertex_input(const VkPipelineVertexInputStateCreateInfo *info) {
    VertexInput *input = info ? NEW(VertexInput) : nullptr;
    if (!input)
        return nullptr;
    bool has_divisors = CHAINED(info, PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO);
    for (uint32_t i = 0; i < info->vertexBindingDescriptionCount; i++) {
        const VkVertexInputBindingDescription *binding = &info->pVertexBindingDescriptions[i];
        bool per_instance = binding->inputRate == VK_VERTEX_INPUT_RATE_INSTANCE;
        if (binding->binding < MAX_VERTEX_BINDINGS)
            input->bindings[binding->binding] =
                (VertexBinding){.stride = binding->stride,
                                .per_instance = per_instance,
                                .uneven = per_instance && has_divisors};
    }
    for (uint32_t i = 0; i < info->vertexAttributeDescriptionCount; i++) {
        const VkVertexInputAttributeDescription *attribute = &info->pVertexAttributeDescriptions[i];
        vertex_input_add_attribute(input, attribute->binding, attribute->format, attribute->offset);
    }
    return input;
}

static bool is_dynamic(const VkGraphicsPipelineCreateInfo *info, VkDynamicState state) {
    for (uint32_t i = 0; info->pDynamicState && i < info->pDynamicState->dynamicStateCount; i++)
        if (info->pDynamicState->pDynamicStates[i] == state)
            return true;
    return false;
}

static void link_library(Pipeline *pipeline, const Pipeline *library) {
    if (!library)
        return;
    lock_acquire(&pipeline->device->lock);
    for (Stage stage = 0; stage < SHADER_STAGE_COUNT; stage++)
        if (library->shaders[stage] && !pipeline->shaders[stage])
            (pipeline->shaders[stage] = library->shaders[stage])->references++;
    lock_release(&pipeline->device->lock);
    if (library->vertex_input && !pipeline->vertex_input) {
        pipeline->vertex_input = mem_copy(library->vertex_input, sizeof(VertexInput));
        pipeline->dynamic_strides = library->dynamic_strides;
    }
}

// The create info's pointers for any other part may be garbage. [pipelines-graphics-subsets]
static VkGraphicsPipelineLibraryFlagsEXT own_parts(const VkGraphicsPipelineCreateInfo *info,
                                                   bool links_libraries) {
    const VkGraphicsPipelineLibraryCreateInfoEXT *parts =
        CHAINED(info, GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
    const VkPipelineCreateFlags2CreateInfo *flags =
        CHAINED(info, PIPELINE_CREATE_FLAGS_2_CREATE_INFO);
    if (parts)
        return parts->flags;
    bool is_library = (flags ? flags->flags : info->flags) & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
    return is_library || links_libraries ? 0 : ~0U;
}

void graphics_pipeline_create(Device *device, VkPipeline handle,
                              const VkGraphicsPipelineCreateInfo *info, SiteId site) {
    Pipeline *pipeline = pipeline_create(device, &device->pipelines, HANDLE_VALUE(handle));
    if (!pipeline)
        return;
    const VkPipelineLibraryCreateInfoKHR *linked = CHAINED(info, PIPELINE_LIBRARY_CREATE_INFO_KHR);
    for (uint32_t i = 0; linked && i < linked->libraryCount; i++)
        link_library(pipeline, FIND(device->pipelines, linked->pLibraries[i]));
    VkGraphicsPipelineLibraryFlagsEXT parts = own_parts(info, linked && linked->libraryCount);
    if (parts & (VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                 VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT))
        for (uint32_t i = 0; i < info->stageCount; i++)
            add_stage(pipeline, &info->pStages[i], info->pNext, site);
    if (parts & VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT &&
        !pipeline->shaders[STAGE_MESH] && !pipeline->vertex_input &&
        !is_dynamic(info, VK_DYNAMIC_STATE_VERTEX_INPUT_EXT)) {
        pipeline->vertex_input = read_vertex_input(info->pVertexInputState);
        pipeline->dynamic_strides = is_dynamic(info, VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE);
    }
}

void pipeline_set_name(Pipeline *pipeline, const char *name) {
    lock_acquire(&pipeline->device->lock);
    for (Stage stage = 0; stage < SHADER_STAGE_COUNT; stage++) {
        Shader *shader = pipeline->shaders[stage];
        if (shader) {
            free(shader->name);
            shader->name = name && *name ? mem_copy_text(name) : nullptr;
        }
    }
    lock_release(&pipeline->device->lock);
}

const char *shader_name(const Shader *shader) {
    if (shader->name)
        return shader->name;
    return shader->analysis ? shader->analysis->info->source_name : nullptr;
}
