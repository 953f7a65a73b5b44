// Sums up barriers by call site, and ranks the sites.
#include "audit/study.h"

static SiteCost *site_cost(Study *study, Index *index, SiteId site) {
    uint32_t at = index_find(index, site);
    if (at == NO_INDEX) {
        at = study->sites.count;
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a vector with room has items.
        study->failed |= !index_set(index, site, at) || !VEC_PUSH(study->sites, (SiteCost){site});
    }
    return study->failed ? nullptr : &study->sites.items[at];
}

// The transfer stages count as one, as the first version of Vulkan has one name for them.
static VkPipelineStageFlags2 stages_for(ClassMask classes) {
    const VkPipelineStageFlags2 transfer =
        VK_PIPELINE_STAGE_2_COPY_BIT | VK_PIPELINE_STAGE_2_BLIT_BIT |
        VK_PIPELINE_STAGE_2_RESOLVE_BIT | VK_PIPELINE_STAGE_2_CLEAR_BIT;
    const VkPipelineStageFlags2 vertex_input =
        VK_PIPELINE_STAGE_2_INDEX_INPUT_BIT | VK_PIPELINE_STAGE_2_VERTEX_ATTRIBUTE_INPUT_BIT;
    VkPipelineStageFlags2 stages = 0;
    EACH_BIT (access_class, classes)
        stages |= class_info[access_class].vk_stage;
    return stages | (stages & transfer ? transfer : 0) | (stages & vertex_input ? vertex_input : 0);
}

static bool is_broader(const Study *study, const Recorded *recorded, Need need) {
    const Scope *enough = scope_of((Masks){stages_for(need.earlier), stages_for(need.later)});
    EACH_IN(i, step_at(study, recorded->step)->dependencies) {
        const Scope *scope = study->trace->dependencies.items[i].scope;
        if (scope->src_stages & ~enough->src_stages || scope->dst_stages & ~enough->dst_stages)
            return true;
    }
    return false;
}

static void count_barriers(Study *study, Index *index) {
    const unsigned narrowable = BIT(VERDICT_NEEDED) | BIT(VERDICT_UNSEEN);
    const Recorded *end = study->recorded + study->recorded_count;
    // A site has one set of masks, so it must serve all of its barriers.
    for (int pass = 0; pass < 2; pass++) {
        for (const Recorded *recorded = study->recorded; recorded < end; recorded++) {
            SiteCost *cost = recorded->step == NO_INDEX
                                 ? nullptr
                                 : site_cost(study, index, step_at(study, recorded->step)->site);
            if (cost && pass) {
                cost->broad += !cost->must_stay_broad && recorded->need.earlier &&
                               recorded->kept_for == BIT(VERDICT_NEEDED) &&
                               is_broader(study, recorded, cost->need);
            } else if (cost) {
                cost->barriers++;
                cost->removable += !recorded->kept_for;
                cost->must_stay_broad |= (recorded->kept_for & ~narrowable) != 0;
                cost->need = (Need){cost->need.earlier | recorded->need.earlier,
                                    cost->need.later | recorded->need.later,
                                    cost->need.needs_memory || recorded->need.needs_memory};
            }
        }
    }
}

static void add_position(Study *study, Index *index, uint32_t step, double weight) {
    SiteCost *cost = site_cost(study, index, step_at(study, step)->site);
    if (!cost)
        return;
    cost->positions += weight;
    if (!study->costs)
        return;
    const StepCost *own = &study->costs[step];
    cost->idle += weight * own->idle;
    cost->has_idle |= own->has_idle;
    cost->has_gain |= own->has_gain;
    gain_add(&cost->gain, &own->gain, weight);
}

static void add_positions(Study *study, Index *index, uint32_t submission) {
    Span commands = study->submissions[submission].commands;
    uint32_t first = NO_INDEX, end = commands.first + commands.count;
    bool stays = false;
    for (uint32_t i = commands.first; i <= end; i++) {
        if (i == end || step_is_work(step_at(study, i))) {
            if (first != NO_INDEX && !stays)
                add_position(study, index, first, submission_weight(study, submission));
            first = NO_INDEX;
            stays = false;
        } else if (step_is_barrier(step_at(study, i))) {
            first = MIN(first, i);
            stays |= recorded_of(study, i)->kept_for != 0;
        }
    }
}

int site_cost_compare(const void *left, const void *right) {
    const SiteCost *a = left, *b = right;
    const double keys[][2] = {{a->gain.ns[GAIN_LIKELY], b->gain.ns[GAIN_LIKELY]},
                              {a->positions, b->positions},
                              {a->removable, b->removable},
                              {b->site, a->site}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] > keys[i][1] ? -1 : 1;
    return 0;
}

void study_rank_sites(Study *study) {
    Index index = {};
    count_barriers(study, &index);
    for (uint32_t i = 0; i < study->submission_count; i++)
        add_positions(study, &index, i);
    index_free(&index);
    if (study->sites.count)
        qsort(study->sites.items, study->sites.count, sizeof(SiteCost), site_cost_compare);
}
