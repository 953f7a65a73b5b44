// Whether a dispatch starts far more workgroups than its data need, or runs past its data.
#include <inttypes.h>

#include "audit/advice/adviser.h"
#include "base/settings.h"
#include "state/bound_extent.h"
#include "state/shader_accesses.h"

enum {
    SURPLUS_FACTOR = 8,     // Group counts this many times too high are no matter of rounding,
    MIN_SURPLUS_GROUPS = 8, // unless they are this few.
    MAX_FAILED_SEARCHES = 4,
    TRIALS_AT_FIRST = 16,
    MAX_NEEDS = 16,
    ELEMENT_BYTES = 16, // Taken for what one invocation touches.
};

// What a smaller dispatch must still do: run this many invocations, and reach this far.
typedef struct {
    uint64_t active;
    uint32_t touch_count;
    PlanTouch touches[MAX_NEEDS];
} Needs;

static bool reaches(const PlanRegion *region, const PlanRegion *needed) {
    return region->end >= needed->end && region->y_end >= needed->y_end &&
           region->z_end >= needed->z_end;
}

static bool meets(const Plan *plan, const PlanInputs *inputs, const Needs *needs) {
    for (const PlanTouch *need = needs->touches; need < needs->touches + needs->touch_count;
         need++) {
        PlanRegion region = slot_region(plan, inputs, need->slot);
        if (!reaches(&region, &need->region))
            return false;
    }
    return plan_active_invocations(plan, inputs) >= needs->active;
}

static bool is_surplus(uint64_t groups, uint64_t needed) {
    return groups / SURPLUS_FACTOR >= needed && groups - needed >= MIN_SURPLUS_GROUPS;
}

// Lowers each group count as far as the needs allow. False unless nearly all groups go.
static bool shrink(const Examined *dispatch, const Needs *needs, uint32_t enough[3]) {
    PlanInputs inputs = dispatch_inputs(dispatch->data);
    for (int axis = 0; axis < 3; axis++) {
        uint32_t low = 1, high = inputs.groups[axis];
        while (low < high) {
            inputs.groups[axis] = low + (high - low) / 2;
            if (meets(dispatch->analysis->plan, &inputs, needs))
                high = inputs.groups[axis];
            else
                low = inputs.groups[axis] + 1;
        }
        enough[axis] = inputs.groups[axis] = high;
    }
    return is_surplus(volume_of(dispatch->data->groups), volume_of(enough));
}

// `active` is 0 where the shader's check could not be evaluated.
static void add_surplus(const Examined *dispatch, const uint32_t enough[3], uint64_t active) {
    Advice *advice = advice_count_dispatch(dispatch, ADVICE_IDLE_INVOCATIONS);
    if (!advice)
        return;
    const uint32_t *groups = advice->groups;
    uint64_t size = dispatch->use->needs.invocations;
    char reason[128] =
        "far more than the bound data have room for (the shader's check of its index "
        "depends on memory)";
    if (active)
        snprintf(reason, sizeof reason, "and at most %" PRIu64 " pass its bounds check", active);
    memcpy(advice->suggested, enough, sizeof advice->suggested);
    advice->is_doubtful = !active;
    advice->wasted_share = 1 - (double)volume_of(enough) / (double)volume_of(groups);
    advice->title =
        mem_format("%u%% of the workgroups of %s %s nothing to do", percent(advice->wasted_share),
                   shader_title(dispatch->use).text, active ? "have" : "seem to have");
    advice->evidence =
        mem_format("%ux%ux%u groups of %" PRIu64 " start %" PRIu64 " invocations, %s", groups[0],
                   groups[1], groups[2], size, volume_of(groups) * size, reason);
    advice->cure = mem_format("a dispatch counts workgroups, not invocations: %ux%ux%u will do",
                              enough[0], enough[1], enough[2]);
}

// For a bounds check against constants.
static bool check_active(const Examined *dispatch) {
    PlanInputs inputs = dispatch_inputs(dispatch->data);
    uint64_t groups = volume_of(inputs.groups), size = dispatch->use->needs.invocations;
    if (!size || !is_surplus(groups, 1) || !dispatch->command->count)
        return false;
    uint64_t active = plan_active_invocations(dispatch->analysis->plan, &inputs);
    uint32_t enough[3];
    // Few active invocations are fine if they are spread over all groups, as in a reduction.
    if (!active || !is_surplus(groups, active / size) ||
        !shrink(dispatch, &(Needs){active}, enough))
        return false;
    add_surplus(dispatch, enough, active);
    return true;
}

static bool extent_of(const Examined *dispatch, const PlanSlot *slot, uint64_t extent[3]) {
    return slot->target != TARGET_ADDRESS &&
           bound_extent(&(BoundCommand){dispatch->device, dispatch->ref.log, dispatch->command},
                        slot->set, slot->binding, 0, extent);
}

// For one against a size or a loaded value: the groups that index past all that is bound are idle.
// That holds only if each write moves on with the groups.
static bool check_bound_data(const Examined *dispatch) {
    const Plan *plan = dispatch->analysis->plan;
    const PlanInfo *info = dispatch->analysis->info;
    PlanInputs inputs = dispatch_inputs(dispatch->data), lone = inputs;
    lone.groups[0] = lone.groups[1] = lone.groups[2] = 1;
    if (info->slot_count > MAX_NEEDS || info->unresolved)
        return false;
    Needs needs = {};
    needs.touch_count = plan_evaluate(plan, &inputs, needs.touches);
    bool writes = false;
    for (PlanTouch *need = needs.touches; need < needs.touches + needs.touch_count; need++) {
        const PlanSlot *slot = &info->slots[need->slot];
        PlanRegion first = slot_region(plan, &lone, need->slot);
        if (slot->effect == EFFECT_ATOMIC ||
            (slot->effect == EFFECT_WRITE && reaches(&first, &need->region)))
            return false;
        writes |= slot->effect == EFFECT_WRITE;
        uint64_t extent[3] = {0, UINT32_MAX, UINT32_MAX};
        if (need->region.element_end == 1 && extent_of(dispatch, slot, extent)) {
            need->region.end = MIN(need->region.end, extent[0]);
            need->region.y_end = (uint32_t)MIN(need->region.y_end, MAX(extent[1], extent[2]));
        }
    }
    uint32_t enough[3];
    if (!writes || !shrink(dispatch, &needs, enough))
        return false;
    add_surplus(dispatch, enough, 0);
    return true;
}

// Narrows `region` to the part that is too far outside `extent`. False if there is none.
// Stores outside an image are dropped, and outside a robust buffer harmless, so that rounding up
// the group counts is no fault there. Reads get the same allowance.
static bool narrow_to_excess(const Examined *dispatch, const PlanSlot *slot,
                             const uint64_t extent[3], PlanRegion *region) {
    bool is_image = slot->target == TARGET_STORAGE_IMAGE;
    bool is_strict = slot->target == TARGET_STORAGE_BUFFER && slot->effect != EFFECT_READ &&
                     !dispatch->device->may_be_robust;
    uint64_t slack = dispatch->use->needs.invocations * (is_image ? UINT64_C(1) : ELEMENT_BYTES);
    uint64_t limit = is_strict ? extent[0] : extent[0] * 2 + slack;
    if (region->end <= limit || region->end >= UINT32_MAX)
        return false;
    region->begin = MAX(region->begin, limit);
    return true;
}

static void describe_overrun(const Examined *dispatch, const Access *access, const PlanSlot *slot,
                             const uint64_t extent[3], uint64_t reach, const PlanWitness *witness) {
    Advice *advice = advice_count_dispatch(dispatch, ADVICE_OUT_OF_BOUNDS);
    if (!advice)
        return;
    ResourceInfo resource =
        resource_describe(dispatch->device, access->resource, access->range.begin);
    const char *unit = slot->target == TARGET_STORAGE_IMAGE   ? "columns"
                       : slot->target > TARGET_STORAGE_BUFFER ? "texels"
                                                              : "bytes";
    const char *verb = slot->effect == EFFECT_READ ? "reads" : "writes";
    advice->is_suppressed |= patterns_match(settings.suppress, resource.name);
    advice->title = mem_format("%s %s past the end of set %u, binding %u%s%s%s",
                               shader_title(dispatch->use).text, verb, slot->set, slot->binding,
                               resource.name ? " (\"" : "", resource.name ? resource.name : "",
                               resource.name ? "\")" : "");
    advice->evidence =
        mem_format("%" PRIu64 " %s are bound, but %ux%ux%u groups of %u reach up to %" PRIu64
                   ": invocation (%u, %u, %u) %s at %" PRIu64,
                   extent[0], unit, advice->groups[0], advice->groups[1], advice->groups[2],
                   dispatch->use->needs.invocations, reach, witness->invocation[0],
                   witness->invocation[1], witness->invocation[2], verb, witness->region.begin);
    advice->cure = mem_copy_text("a dispatch counts workgroups, not invocations: divide by the "
                                 "workgroup size, and check the index in the shader");
    free(resource.name);
}

static bool check_overrun(const Examined *dispatch, const Access *access) {
    const PlanInfo *info = dispatch->analysis->info;
    const PlanSlot *slot = access->slot < info->slot_count ? &info->slots[access->slot] : nullptr;
    if (!slot || access->flags & (ACCESS_UNSURE | ACCESS_ALIAS) ||
        !(access->flags & ACCESS_PAST_END || slot->target == TARGET_STORAGE_IMAGE))
        return false;
    PlanInputs inputs = dispatch_inputs(dispatch->data);
    PlanRegion region = slot_region(dispatch->analysis->plan, &inputs, access->slot);
    uint64_t extent[3];
    if (region.element_end != 1 || !extent_of(dispatch, slot, extent) ||
        !narrow_to_excess(dispatch, slot, extent, &region))
        return false;
    // Bounds may be loose, so it takes an invocation that goes too far whatever the sizes are.
    PlanWitness witness;
    if (plan_witness(dispatch->analysis->plan, &inputs, nullptr, access->slot, &region, &witness))
        describe_overrun(dispatch, access, slot, extent, region.end, &witness);
    else if (!check_bound_data(dispatch))
        dispatch->use->failed_searches++;
    return true;
}

// These checks evaluate the plan, so they come ever more rarely unless the dispatch is the largest.
void check_group_counts(const Examined *dispatch) {
    ShaderUse *use = dispatch->use;
    uint64_t groups = volume_of(dispatch->data->groups);
    if (dispatch->data->is_indirect ||
        (use->examined < use->next_trial && groups / 2 < use->most_groups_tried))
        return;
    use->trials++;
    use->next_trial = use->examined + 1 + use->examined / TRIALS_AT_FIRST;
    use->most_groups_tried = MAX(use->most_groups_tried, groups);
    if (check_active(dispatch))
        return;
    const Command *command = dispatch->command;
    // Backwards, as writes come last and matter most.
    for (uint32_t i = command->count; i-- && use->failed_searches < MAX_FAILED_SEARCHES;)
        if (check_overrun(dispatch, &dispatch->ref.log->accesses.items[command->first + i]))
            return;
}
