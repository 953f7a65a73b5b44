// Shader modules, pipelines and shader objects, and the analysis that equal shaders share.
#pragma once

#include "base/hash.h"
#include "state/log.h"

typedef struct {
    _Atomic uint32_t references;
    uint64_t hash;
    size_t word_count;
    uint32_t words[];
} ShaderCode;

typedef struct Analysis {
    uint64_t hash; // Of code, entry point and specialization. Equal from run to run.
    Plan *plan;
    const PlanInfo *info;
    ShaderCode *code;
    // Under observed tracking, once it has a twin. Access.slot is PLAN_MAX_SLOTS + a probe's index.
    struct ProbeTable *_Atomic probes;
    uint32_t references;
    UT_hash_handle hh;
} Analysis;

// One stage of a pipeline, or a shader object. Its memory lasts as long as the device.
struct Shader {
    const Analysis *analysis; // Null if there is no SPIR-V to read,
    const char *unresolved;   // and then this says why.
    uint32_t serial;          // Unique in the device; 0 once destroyed.
    uint32_t references;
    uint32_t required_subgroup_size; // 0 if none.
    Stage stage;
    SiteId site; // Where it was created.
    char *name;  // Under the device's lock. Use shader_name().
};

enum { MAX_VERTEX_BINDINGS = 32 };

typedef struct {
    uint32_t stride;
    uint32_t begin, end; // The bytes of one element that attributes cover.
    bool per_instance;
    bool uneven; // Has a divisor, or gaps between its attributes.
} VertexBinding;

typedef struct {
    uint32_t mask;
    VertexBinding bindings[MAX_VERTEX_BINDINGS];
} VertexInput;

typedef struct {
    Object object;
    Device *device;
    Shader *shaders[SHADER_STAGE_COUNT];
    VertexInput *vertex_input; // Null if it has none, or a dynamic one.
    bool dynamic_strides;
} Pipeline; // Also a shader object.

void shaders_init(Device *device);
void shaders_free(Device *device);

void module_create(Device *device, VkShaderModule handle, const VkShaderModuleCreateInfo *info);
void compute_pipeline_create(Device *device, VkPipeline handle,
                             const VkComputePipelineCreateInfo *info, SiteId site);
void graphics_pipeline_create(Device *device, VkPipeline handle,
                              const VkGraphicsPipelineCreateInfo *info, SiteId site);
void shader_object_create(Device *device, VkShaderEXT handle, const VkShaderCreateInfoEXT *info,
                          SiteId site);
void pipeline_set_name(Pipeline *pipeline, const char *name);

// SHADER_STAGE_COUNT for a stage that is neither compute nor graphics.
Stage shader_stage(VkShaderStageFlagBits bit);
void vertex_input_add_attribute(VertexInput *input, uint32_t binding, VkFormat format,
                                uint32_t offset);

// The pipeline's debug name, else the module's, else the source file's, else null.
const char *shader_name(const Shader *shader);

// Null if the command has none, or it has been destroyed. Under the device's lock.
static inline const Shader *command_shader(const Command *command) {
    return command->shader && command->shader->serial == command->shader_serial ? command->shader
                                                                                : nullptr;
}
