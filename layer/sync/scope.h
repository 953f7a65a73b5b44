// Pipeline stages and access classes as small numbers, and barrier masks expanded into them.
#pragma once

#include <stdint.h>
#include <vulkan/vulkan_core.h>

// X(name, the name inside VK_PIPELINE_STAGE_2_..._BIT)
#define SHADER_STAGES(X)                                   \
    X(COMPUTE, COMPUTE_SHADER_BIT)                         \
    X(VERTEX, VERTEX_SHADER_BIT)                           \
    X(TESS_CONTROL, TESSELLATION_CONTROL_SHADER_BIT)       \
    X(TESS_EVALUATION, TESSELLATION_EVALUATION_SHADER_BIT) \
    X(GEOMETRY, GEOMETRY_SHADER_BIT)                       \
    X(TASK, TASK_SHADER_BIT_EXT)                           \
    X(MESH, MESH_SHADER_BIT_EXT)                           \
    X(FRAGMENT, FRAGMENT_SHADER_BIT)

#define STAGES(X)                                                       \
    SHADER_STAGES(X)                                                    \
    X(INDIRECT, DRAW_INDIRECT_BIT)                                      \
    X(INDEX_INPUT, INDEX_INPUT_BIT)                                     \
    X(ATTRIBUTE_INPUT, VERTEX_ATTRIBUTE_INPUT_BIT)                      \
    X(FEEDBACK, TRANSFORM_FEEDBACK_BIT_EXT)                             \
    X(SHADING_RATE, FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR)           \
    X(EARLY_TESTS, EARLY_FRAGMENT_TESTS_BIT)                            \
    X(LATE_TESTS, LATE_FRAGMENT_TESTS_BIT)                              \
    X(COLOR_OUTPUT, COLOR_ATTACHMENT_OUTPUT_BIT)                        \
    X(CONDITION, CONDITIONAL_RENDERING_BIT_EXT)                         \
    X(COPY, COPY_BIT)                                                   \
    X(BLIT, BLIT_BIT)                                                   \
    X(RESOLVE, RESOLVE_BIT)                                             \
    X(CLEAR, CLEAR_BIT)                                                 \
    X(HOST, HOST_BIT)                                                   \
    /* Only ALL_COMMANDS names layout transitions. */                   \
    X(TRANSITION, ALL_COMMANDS_BIT)                                     \
    /* Ray tracing, video and the like: barriers chain through them. */ \
    X(OTHER, NONE)                                                      \
    /* Part of every source scope that is not empty. */                 \
    X(ANY, NONE)

typedef enum {
#define X(name, vk_name) STAGE_##name,
    STAGES(X)
#undef X
        STAGE_COUNT,
    SHADER_STAGE_COUNT = STAGE_FRAGMENT + 1
} Stage;

// X(name, stage, the name inside VK_ACCESS_2_..., whether it writes)
#define SHADER_CLASSES(X, stage)                              \
    X(stage##_UNIFORM, stage, UNIFORM_READ_BIT, false)        \
    X(stage##_SAMPLED, stage, SHADER_SAMPLED_READ_BIT, false) \
    X(stage##_READ, stage, SHADER_STORAGE_READ_BIT, false)    \
    X(stage##_WRITE, stage, SHADER_STORAGE_WRITE_BIT, true)

// A class is an access type in one stage. Shader classes are in the order of their stages.
#define CLASSES(X)                                                              \
    SHADER_CLASSES(X, COMPUTE)                                                  \
    SHADER_CLASSES(X, VERTEX)                                                   \
    SHADER_CLASSES(X, TESS_CONTROL)                                             \
    SHADER_CLASSES(X, TESS_EVALUATION)                                          \
    SHADER_CLASSES(X, GEOMETRY)                                                 \
    SHADER_CLASSES(X, TASK)                                                     \
    SHADER_CLASSES(X, MESH)                                                     \
    SHADER_CLASSES(X, FRAGMENT)                                                 \
    X(INPUT_ATTACHMENT, FRAGMENT, INPUT_ATTACHMENT_READ_BIT, false)             \
    X(INDIRECT, INDIRECT, INDIRECT_COMMAND_READ_BIT, false)                     \
    X(INDEX, INDEX_INPUT, INDEX_READ_BIT, false)                                \
    X(ATTRIBUTE, ATTRIBUTE_INPUT, VERTEX_ATTRIBUTE_READ_BIT, false)             \
    X(EARLY_DEPTH_READ, EARLY_TESTS, DEPTH_STENCIL_ATTACHMENT_READ_BIT, false)  \
    X(EARLY_DEPTH_WRITE, EARLY_TESTS, DEPTH_STENCIL_ATTACHMENT_WRITE_BIT, true) \
    X(LATE_DEPTH_WRITE, LATE_TESTS, DEPTH_STENCIL_ATTACHMENT_WRITE_BIT, true)   \
    X(COLOR_READ, COLOR_OUTPUT, COLOR_ATTACHMENT_READ_BIT, false)               \
    X(COLOR_WRITE, COLOR_OUTPUT, COLOR_ATTACHMENT_WRITE_BIT, true)              \
    X(CONDITION, CONDITION, CONDITIONAL_RENDERING_READ_BIT_EXT, false)          \
    X(COPY_READ, COPY, TRANSFER_READ_BIT, false)                                \
    X(COPY_WRITE, COPY, TRANSFER_WRITE_BIT, true)                               \
    X(BLIT_READ, BLIT, TRANSFER_READ_BIT, false)                                \
    X(BLIT_WRITE, BLIT, TRANSFER_WRITE_BIT, true)                               \
    X(RESOLVE_READ, RESOLVE, TRANSFER_READ_BIT, false)                          \
    X(RESOLVE_WRITE, RESOLVE, TRANSFER_WRITE_BIT, true)                         \
    X(CLEAR_WRITE, CLEAR, TRANSFER_WRITE_BIT, true)                             \
    X(HOST_READ, HOST, HOST_READ_BIT, false)                                    \
    X(HOST_WRITE, HOST, HOST_WRITE_BIT, true)                                   \
    X(TRANSITION, TRANSITION, MEMORY_WRITE_BIT, true)                           \
    /* The presentation engine and host image copies: no barrier names them. */ \
    X(OUTSIDE_READ, OTHER, NONE, false)                                         \
    X(OUTSIDE_WRITE, OTHER, NONE, true)

typedef enum {
#define X(name, stage, vk_name, writes) CLASS_##name,
    CLASSES(X)
#undef X
        CLASS_COUNT
} AccessClass;

typedef uint32_t StageMask;
typedef uint64_t ClassMask;
static_assert(STAGE_COUNT <= 32 && CLASS_COUNT <= 64, "masks have one bit each");

#define CLASS_WRITE_BIT(name, stage, vk_name, writes) | (ClassMask)(writes) << CLASS_##name
#define WRITE_CLASSES (0 CLASSES(CLASS_WRITE_BIT))

static inline bool class_writes(unsigned access_class) {
    return WRITE_CLASSES >> access_class & 1;
}

// The class in `stage` that matches `compute_class`, one of CLASS_COMPUTE_*.
static inline AccessClass shader_class(Stage stage, AccessClass compute_class) {
    return (AccessClass)(stage * (CLASS_COMPUTE_WRITE + 1) + compute_class);
}

typedef struct {
    Stage stage;
    VkPipelineStageFlags2 vk_stage;
    VkAccessFlags2 vk_access;
    const char *stage_name, *access_name; // As Vulkan spells them.
} ClassInfo;

extern ClassInfo class_info[CLASS_COUNT]; // Filled at load: C cannot use the flags as constants.

typedef struct {
    VkPipelineStageFlags2 src_stages, dst_stages;
    VkAccessFlags2 src_access, dst_access;
    uint64_t is_semaphore; // Its access scopes are all accesses of the stages that it orders.
} Masks;

static inline bool masks_equal(const Masks *a, const Masks *b) {
    return a->src_stages == b->src_stages && a->dst_stages == b->dst_stages &&
           a->src_access == b->src_access && a->dst_access == b->dst_access &&
           a->is_semaphore == b->is_semaphore;
}

// One dependency's masks, expanded. [synchronization-pipeline-stages-masks]
typedef struct {
    Masks masks;
    StageMask src_stages, dst_stages; // With the logically earlier, and later, stages.
    StageMask dst_roots;              // The fewest stages that expand to dst_stages.
    ClassMask src_classes;            // Writes only.
    ClassMask dst_classes;
    bool to_all_stages, to_all_classes; // The host aside.
} Scope;

// Scopes are shared and live as long as the process. If memory runs out the result is that of a
// full barrier, which can hide a race but not invent one.
const Scope *scope_of(Masks masks);
const Scope *scope_of_semaphore(VkPipelineStageFlags2 stages);
const Scope *scope_full();
