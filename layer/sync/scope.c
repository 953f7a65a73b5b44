#include "sync/scope.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/macros.h"
#include "base/platform.h"

#define S(name) ((StageMask)1 << STAGE_##name)
#define VK_STAGE(name) VK_PIPELINE_STAGE_2_##name##_BIT

enum { RECENT_BITS = 10 };

#define X(name, vk_name)                                                          \
    [[maybe_unused]] static const char STAGE_NAME_##name[] = "VK_PIPELINE_STAGE_" \
                                                             "2_" #vk_name;
STAGES(X)
#undef X

ClassInfo class_info[CLASS_COUNT];
static VkPipelineStageFlags2 vk_stages[STAGE_COUNT];

static const StageMask DEVICE_STAGES = (S(ANY) * 2 - 1) & ~S(HOST);
static const StageMask PRE_RASTER_STAGES =
    S(VERTEX) | S(TESS_CONTROL) | S(TESS_EVALUATION) | S(GEOMETRY) | S(TASK) | S(MESH);
static const ClassMask DEVICE_CLASSES = BIT(CLASS_HOST_READ) - 1;

// [synchronization-pipeline-stages-types]
static const Stage PIPELINES[][14] = {
    {STAGE_INDIRECT, STAGE_INDEX_INPUT, STAGE_ATTRIBUTE_INPUT, STAGE_VERTEX, STAGE_TESS_CONTROL,
     STAGE_TESS_EVALUATION, STAGE_GEOMETRY, STAGE_FEEDBACK, STAGE_SHADING_RATE, STAGE_EARLY_TESTS,
     STAGE_FRAGMENT, STAGE_LATE_TESTS, STAGE_COLOR_OUTPUT, STAGE_COUNT},
    {STAGE_INDIRECT, STAGE_TASK, STAGE_MESH, STAGE_SHADING_RATE, STAGE_EARLY_TESTS, STAGE_FRAGMENT,
     STAGE_LATE_TESTS, STAGE_COLOR_OUTPUT, STAGE_COUNT},
    {STAGE_INDIRECT, STAGE_COMPUTE, STAGE_COUNT},
    {STAGE_INDIRECT, STAGE_OTHER, STAGE_COUNT},
};
static StageMask earlier_stages[STAGE_COUNT], later_stages[STAGE_COUNT], graphics_stages;
static Scope full;

typedef struct {
    Scope scope;
    UT_hash_handle hh;
} KnownScope;

static KnownScope *known;
static Lock known_lock = LOCK_INITIALIZER;
static const Scope *_Atomic recent[1 << RECENT_BITS];

static StageMask named_stages(VkPipelineStageFlags2 mask) {
    const struct {
        VkPipelineStageFlags2 bit;
        StageMask stages;
    } groups[] = {
        {VK_STAGE(ALL_COMMANDS), DEVICE_STAGES},
        {VK_STAGE(ALL_GRAPHICS), graphics_stages},
        {VK_STAGE(ALL_TRANSFER), S(COPY) | S(BLIT) | S(RESOLVE) | S(CLEAR)},
        {VK_STAGE(VERTEX_INPUT), S(INDEX_INPUT) | S(ATTRIBUTE_INPUT)},
        {VK_STAGE(PRE_RASTERIZATION_SHADERS), PRE_RASTER_STAGES},
        {VK_STAGE(TOP_OF_PIPE) | VK_STAGE(BOTTOM_OF_PIPE), 0},
    };
    StageMask stages = 0;
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        stages |= mask & groups[i].bit ? groups[i].stages : 0;
        mask &= ~groups[i].bit;
    }
    for (unsigned stage = 0; stage < STAGE_COUNT; stage++) {
        stages |= mask & vk_stages[stage] ? BIT(stage) : 0;
        mask &= ~vk_stages[stage];
    }
    return stages | (mask ? S(OTHER) : 0);
}

static StageMask reachable(StageMask stages, const StageMask *order) {
    StageMask reached = 0;
    EACH_BIT (stage, stages)
        reached |= order[stage];
    return reached;
}

static ClassMask named_classes(StageMask stages, VkAccessFlags2 access) {
    if (access & VK_ACCESS_2_SHADER_READ_BIT)
        access |= VK_ACCESS_2_SHADER_SAMPLED_READ_BIT | VK_ACCESS_2_SHADER_STORAGE_READ_BIT;
    if (access & VK_ACCESS_2_SHADER_WRITE_BIT)
        access |= VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT;
    ClassMask classes = 0;
    for (unsigned c = 0; c <= CLASS_HOST_WRITE; c++) {
        VkAccessFlags2 group =
            class_writes(c) ? VK_ACCESS_2_MEMORY_WRITE_BIT : VK_ACCESS_2_MEMORY_READ_BIT;
        if (stages >> class_info[c].stage & 1 && access & (class_info[c].vk_access | group))
            classes |= BIT(c);
    }
    return classes;
}

static Scope expand(Masks masks) {
    StageMask src = named_stages(masks.src_stages), dst = named_stages(masks.dst_stages);
    Scope scope = {.masks = masks,
                   .src_stages = reachable(src, earlier_stages),
                   .dst_stages = reachable(dst, later_stages)};
    if (masks.src_stages & VK_STAGE(BOTTOM_OF_PIPE))
        scope.src_stages |= DEVICE_STAGES;
    if (masks.dst_stages & VK_STAGE(TOP_OF_PIPE))
        scope.dst_stages |= DEVICE_STAGES;
    if (scope.src_stages & DEVICE_STAGES)
        scope.src_stages |= S(ANY);
    scope.src_classes =
        named_classes(masks.is_semaphore ? scope.src_stages : src, masks.src_access) &
        WRITE_CLASSES;
    scope.dst_classes =
        named_classes(masks.is_semaphore ? scope.dst_stages : dst, masks.dst_access);
    // A transition's writes are available by themselves. [synchronization-image-layout-transitions]
    if (scope.src_stages & S(TRANSITION))
        scope.src_classes |= BIT(CLASS_TRANSITION);
    scope.to_all_stages = (scope.dst_stages & DEVICE_STAGES) == DEVICE_STAGES;
    scope.to_all_classes = (scope.dst_classes & DEVICE_CLASSES) == DEVICE_CLASSES;
    scope.dst_roots = scope.dst_stages;
    EACH_BIT (stage, scope.dst_stages)
        scope.dst_roots &= ~(later_stages[stage] & ~BIT(stage));
    if (scope.to_all_stages)
        scope.dst_roots = S(ANY);
    return scope;
}

static Masks all_accesses(VkPipelineStageFlags2 stages, bool is_semaphore) {
    VkAccessFlags2 access = VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_MEMORY_WRITE_BIT;
    return (Masks){stages, stages, access, access, is_semaphore};
}

static void order_stages(const Stage *pipeline) {
    for (const Stage *first = pipeline; *first != STAGE_COUNT; first++) {
        for (const Stage *second = first; *second != STAGE_COUNT; second++) {
            later_stages[*first] |= BIT(*second);
            earlier_stages[*second] |= BIT(*first);
        }
    }
}

[[gnu::constructor]] static void build_tables() {
#define X(name, vk_name) vk_stages[STAGE_##name] = VK_PIPELINE_STAGE_2_##vk_name;
    STAGES(X)
#undef X
#define X(name, stage, vk_name, writes)                                             \
    class_info[CLASS_##name] =                                                      \
        (ClassInfo){STAGE_##stage, vk_stages[STAGE_##stage], VK_ACCESS_2_##vk_name, \
                    STAGE_NAME_##stage, "VK_ACCESS_2_" #vk_name};
    CLASSES(X)
#undef X
    for (unsigned stage = 0; stage < STAGE_COUNT; stage++)
        earlier_stages[stage] = later_stages[stage] = BIT(stage);
    for (size_t i = 0; i < COUNT_OF(PIPELINES); i++)
        order_stages(PIPELINES[i]);
    graphics_stages = earlier_stages[STAGE_COLOR_OUTPUT] | S(CONDITION);
    full = expand(all_accesses(VK_STAGE(ALL_COMMANDS), false));
}

static const Scope *find_or_add(const Masks *masks) {
    KnownScope *found;
    lock_acquire(&known_lock);
    HASH_FIND(hh, known, masks, sizeof *masks, found);
    if (!found && (found = NEW(KnownScope))) {
        found->scope = expand(*masks);
        HASH_ADD(hh, known, scope.masks, sizeof *masks, found);
        if (!found->hh.tbl) {
            free(found);
            found = nullptr;
        }
    }
    lock_release(&known_lock);
    return found ? &found->scope : nullptr;
}

const Scope *scope_of(Masks masks) {
    uint64_t hash = masks.src_stages + masks.dst_stages * 131 + masks.src_access * 8209 +
                    masks.dst_access * 524309 + masks.is_semaphore;
    const Scope *_Atomic *slot = &recent[hash * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_BITS)];
    const Scope *scope = atomic_load_explicit(slot, memory_order_acquire);
    if (LIKELY(scope && masks_equal(&scope->masks, &masks)))
        return scope;
    scope = find_or_add(&masks);
    atomic_store_explicit(slot, scope, memory_order_release);
    return scope ? scope : &full;
}

const Scope *scope_of_semaphore(VkPipelineStageFlags2 stages) {
    return scope_of(all_accesses(stages, true));
}

const Scope *scope_full() {
    return &full;
}
