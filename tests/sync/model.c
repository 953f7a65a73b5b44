#include "model.h"

#include "base/macros.h"

#define STAGE(name) VK_PIPELINE_STAGE_2_##name##_BIT
#define ACCESS(name) VK_ACCESS_2_##name##_BIT

// Stands for layout transitions, which only ALL_COMMANDS names.
#define TRANSITIONS STAGE(ALL_COMMANDS)
#define GRAPHICS (STAGE(VERTEX_SHADER) | STAGE(FRAGMENT_SHADER))
#define EVERY_STAGE                                                                         \
    (STAGE(DRAW_INDIRECT) | STAGE(COMPUTE_SHADER) | GRAPHICS | STAGE(COPY) | STAGE(CLEAR) | \
     TRANSITIONS)

static uint64_t named(uint64_t stages) {
    if (stages & STAGE(ALL_COMMANDS))
        return EVERY_STAGE;
    if (stages & STAGE(ALL_TRANSFER))
        stages |= STAGE(COPY) | STAGE(CLEAR);
    return stages & EVERY_STAGE;
}

static uint64_t with_earlier(uint64_t mask) {
    uint64_t stages = mask & STAGE(BOTTOM_OF_PIPE) ? EVERY_STAGE : named(mask);
    stages |= stages & STAGE(FRAGMENT_SHADER) ? STAGE(VERTEX_SHADER) : 0;
    return stages | (stages & (GRAPHICS | STAGE(COMPUTE_SHADER)) ? STAGE(DRAW_INDIRECT) : 0);
}

static uint64_t with_later(uint64_t mask) {
    uint64_t stages = mask & STAGE(TOP_OF_PIPE) ? EVERY_STAGE : named(mask);
    stages |= stages & STAGE(DRAW_INDIRECT) ? GRAPHICS | STAGE(COMPUTE_SHADER) : 0;
    return stages | (stages & STAGE(VERTEX_SHADER) ? STAGE(FRAGMENT_SHADER) : 0);
}

static uint64_t first_scope(const ModelDependency *dependency) {
    return with_earlier(dependency->masks.src_stages) &
           (dependency->is_event ? with_earlier(dependency->event_stages) : EVERY_STAGE);
}

static uint64_t second_scope(const ModelDependency *dependency) {
    return with_later(dependency->masks.dst_stages);
}

static const ClassInfo *info_of(const ModelAccess *access) {
    return &class_info[access->access.access_class];
}

static bool writes(const ModelAccess *access) {
    return class_writes(access->access.access_class);
}

static bool names_access(VkAccessFlags2 mask, const ModelAccess *access) {
    VkAccessFlags2 own = info_of(access)->vk_access;
    own |= writes(access) ? ACCESS(MEMORY_WRITE) : ACCESS(MEMORY_READ);
    own |= own & ACCESS(SHADER_STORAGE_WRITE) ? ACCESS(SHADER_WRITE) : 0;
    own |=
        own & (ACCESS(SHADER_STORAGE_READ) | ACCESS(SHADER_SAMPLED_READ)) ? ACCESS(SHADER_READ) : 0;
    return mask & own;
}

static bool covers(const ModelDependency *dependency, uint64_t address) {
    return !dependency->is_ranged ||
           (address >= dependency->range.begin && address < dependency->range.end);
}

// Whether the dependency orders a read, or makes a write available, without any other.
static bool starts_chain(const ModelDependency *dependency, const ModelAccess *access,
                         uint64_t address) {
    uint64_t stage = info_of(access)->vk_stage;
    if (dependency->src_queue != access->queue || dependency->src_position <= access->position ||
        !(first_scope(dependency) & stage))
        return false;
    if (!writes(access))
        return true;
    return covers(dependency, address) &&
           (access->transition_of >= 0 ||
            (names_access(dependency->masks.src_access, access) &&
             (dependency->masks.is_semaphore || named(dependency->masks.src_stages) & stage)));
}

static bool chains(const ModelDependency *first, const ModelDependency *second,
                   bool is_transition) {
    if (first->dst_queue != second->src_queue)
        return false;
    // What precedes all later commands precedes any barrier's work, and needs no event.
    if (second_scope(first) == EVERY_STAGE &&
        (is_transition || with_earlier(second->masks.src_stages)) &&
        first->dst_position < (second->is_event ? second->dst_position : second->src_position))
        return true;
    return first->dst_position < second->src_position && second_scope(first) & first_scope(second);
}

static bool ends_chain(const ModelDependency *dependency, const ModelAccess *earlier,
                       const ModelAccess *later, uint64_t address) {
    uint64_t stage = info_of(later)->vk_stage;
    if (dependency->dst_queue != later->queue || dependency->dst_position >= later->position ||
        !(second_scope(dependency) & stage))
        return false;
    if (writes(later) || !writes(earlier))
        return true;
    return covers(dependency, address) && names_access(dependency->masks.dst_access, later) &&
           (dependency->masks.is_semaphore || named(dependency->masks.dst_stages) & stage);
}

static bool ordered(const Model *model, const ModelAccess *earlier, const ModelAccess *later,
                    uint64_t address) {
    if (earlier->transition_of >= 0 && later->transition_of >= 0 && earlier->queue == later->queue)
        return true;
    bool reached[MODEL_MAX_DEPENDENCIES];
    for (int i = 0; i < model->dependency_count; i++) {
        const ModelDependency *dependency = &model->dependencies[i];
        bool is_own = i == later->transition_of;
        reached[i] = i == earlier->transition_of || starts_chain(dependency, earlier, address);
        for (int before = 0; before < i && !reached[i]; before++)
            reached[i] =
                reached[before] && chains(&model->dependencies[before], dependency, is_own);
        if (reached[i] &&
            (later->transition_of >= 0 ? is_own : ends_chain(dependency, earlier, later, address)))
            return true;
    }
    return false;
}

bool model_touches(const ModelAccess *access, uint64_t address) {
    const Access *own = &access->access;
    return address >= own->range.begin && address < own->range.end &&
           (!own->stride || (address - own->range.begin) % own->stride < own->width);
}

bool model_pair_races(const Model *model, const ModelAccess *earlier, const ModelAccess *later,
                      uint64_t address) {
    return earlier->position != later->position && model_touches(earlier, address) &&
           model_touches(later, address) && (writes(earlier) || writes(later)) &&
           !(earlier->access.family && earlier->access.family == later->access.family) &&
           !ordered(model, earlier, later, address);
}

bool model_races(const Model *model, const ModelAccess *later) {
    for (uint64_t address = later->access.range.begin; address < later->access.range.end;
         address++) {
        for (int i = model->access_count; i--;) {
            const ModelAccess *earlier = &model->accesses[i];
            if (model_pair_races(model, earlier, later, address))
                return true;
            if (earlier->transition_of >= 0 && model_touches(earlier, address))
                break;
        }
    }
    return false;
}
