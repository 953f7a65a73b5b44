// Checks of one dispatch: its workgroup size, and its group counts against what the shader does.
#include <inttypes.h>

#include "audit/advice/adviser.h"
#include "base/settings.h"
#include "state/bound_extent.h"
#include "state/shader_accesses.h"

enum {
    TOLERATED_IDLE_LANES = 16, // One in this many.
    GOOD_SIZE = 64,
    SURPLUS_FACTOR = 8,     // Group counts this many times too high are no matter of rounding,
    MIN_SURPLUS_GROUPS = 8, // unless they are this few.
    MAX_WITNESS_SEARCHES = 4,
    TRIALS_AT_FIRST = 16,
};

static Advice *count(const Examined *dispatch, AdviceKind kind) {
    Advice *advice = advice_count(dispatch->adviser, kind, dispatch->use, &dispatch->ref,
                                  dispatch->command->site);
    if (advice)
        memcpy(advice->groups, dispatch->data->groups, sizeof advice->groups);
    return advice;
}

static unsigned percent(double share) {
    return (unsigned)MIN(share * 100 + 0.5, 99);
}

// A power of two near the present size, as flat or as square as that is.
static void suggest_size(const uint32_t size[3], GroupNeeds needs, uint32_t better[3]) {
    uint32_t wanted = MAX(GOOD_SIZE, needs.lanes);
    while (wanted * 2 <= needs.invocations)
        wanted *= 2;
    uint32_t axes = size[2] > 1 ? 3 : size[1] > 1 ? 2 : 1;
    better[0] = better[1] = better[2] = 1;
    for (uint32_t axis = 0; volume_of(better) < wanted; axis++)
        better[axis % axes] *= 2;
}

void shape_check_size(const Examined *dispatch) {
    ShaderUse *use = dispatch->use;
    // A lone workgroup has no other to be merged with.
    if (use->has_size_checked ||
        (!dispatch->data->is_indirect && volume_of(dispatch->data->groups) < 2))
        return;
    use->has_size_checked = true;
    GroupNeeds needs = use->needs;
    uint32_t taken = needs.lanes ? round_up(needs.invocations, needs.lanes) : 0;
    if (!taken || (taken - needs.invocations) * TOLERATED_IDLE_LANES <= taken)
        return;
    Advice *advice = count(dispatch, ADVICE_PARTIAL_SUBGROUP);
    if (!advice)
        return;
    uint32_t shape[3], *better = advice->suggested;
    for (int axis = 0; axis < 3; axis++) // A size of 1x1 says nothing, but its group counts do.
        shape[axis] =
            needs.invocations > 1 ? use->shader.workgroup_size[axis] : advice->groups[axis];
    suggest_size(shape, needs, better);
    const uint32_t *size = use->shader.workgroup_size;
    advice->wasted_share = 1 - (double)needs.invocations / taken;
    advice->title = mem_format("the workgroup size of %s leaves %u%% of the lanes idle",
                               shader_title(use).text, percent(advice->wasted_share));
    advice->evidence =
        mem_format("a workgroup of %ux%ux%u uses %u of the %u lanes that it takes, as subgroups "
                   "have %u",
                   size[0], size[1], size[2], needs.invocations, taken, needs.lanes);
    advice->cure = mem_format("use a multiple of %u, such as %ux%ux%u, and scale the group counts",
                              needs.lanes, better[0], better[1], better[2]);
}

// Lowers each group count as far as it goes without losing an invocation that passes the checks.
static void shrink(const Plan *plan, PlanInputs *inputs, uint64_t active) {
    for (int axis = 0; axis < 3; axis++) {
        uint32_t low = 1, high = inputs->groups[axis];
        while (low < high) {
            inputs->groups[axis] = low + (high - low) / 2;
            if (plan_active_invocations(plan, inputs) >= active)
                high = inputs->groups[axis];
            else
                low = inputs->groups[axis] + 1;
        }
        inputs->groups[axis] = high;
    }
}

static bool is_surplus(uint64_t groups, uint64_t needed) {
    return groups / SURPLUS_FACTOR >= needed && groups - needed >= MIN_SURPLUS_GROUPS;
}

static bool check_idle(const Examined *dispatch) {
    const Plan *plan = dispatch->analysis->plan;
    PlanInputs inputs = dispatch_inputs(dispatch->data);
    uint64_t groups = volume_of(inputs.groups), size = dispatch->use->needs.invocations;
    if (!size || !is_surplus(groups, 1) || !dispatch->command->count)
        return false;
    uint64_t active = plan_active_invocations(plan, &inputs);
    if (!active || !is_surplus(groups, active / size))
        return false;
    // Few active invocations are fine if they are spread over all groups, as in a reduction.
    shrink(plan, &inputs, active);
    if (!is_surplus(groups, volume_of(inputs.groups)))
        return false;
    Advice *advice = count(dispatch, ADVICE_IDLE_INVOCATIONS);
    if (!advice)
        return true;
    memcpy(advice->suggested, inputs.groups, sizeof inputs.groups);
    advice->wasted_share = 1 - (double)volume_of(inputs.groups) / (double)groups;
    advice->title = mem_format("the bounds check of %s discards %u%% of the workgroups",
                               shader_title(dispatch->use).text, percent(advice->wasted_share));
    advice->evidence = mem_format("%ux%ux%u groups of %" PRIu64 " start %" PRIu64
                                  " invocations, and at most %" PRIu64 " pass the check",
                                  advice->groups[0], advice->groups[1], advice->groups[2], size,
                                  groups * size, active);
    advice->cure = mem_format("a dispatch counts workgroups, not invocations: %ux%ux%u will do",
                              inputs.groups[0], inputs.groups[1], inputs.groups[2]);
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
    uint64_t slack = dispatch->use->needs.invocations * (is_image ? UINT64_C(1) : 64);
    uint64_t limit = is_strict ? extent[0] : extent[0] * 2 + slack;
    if (region->end <= limit || region->end >= UINT32_MAX)
        return false;
    region->begin = MAX(region->begin, limit);
    return true;
}

static void describe_overrun(const Examined *dispatch, const Access *access, const PlanSlot *slot,
                             const uint64_t extent[3], uint64_t reach, const PlanWitness *witness) {
    Advice *advice = count(dispatch, ADVICE_OUT_OF_BOUNDS);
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

// Bounds may be loose, so it takes an invocation that surely goes too far.
static bool check_overrun(const Examined *dispatch, const Access *access) {
    const PlanInfo *info = dispatch->analysis->info;
    const PlanSlot *slot = access->slot < info->slot_count ? &info->slots[access->slot] : NULL;
    if (!slot || slot->target == TARGET_ADDRESS || access->flags & (ACCESS_UNSURE | ACCESS_ALIAS) ||
        !(access->flags & ACCESS_PAST_END || slot->target == TARGET_STORAGE_IMAGE))
        return false;
    BoundCommand bound = {dispatch->device, dispatch->ref.log, dispatch->command};
    PlanInputs inputs = dispatch_inputs(dispatch->data);
    PlanRegion region = slot_region(dispatch->analysis->plan, &inputs, access->slot);
    uint64_t extent[3];
    PlanWitness witness;
    if (region.element_end != 1 || !bound_extent(&bound, slot->set, slot->binding, 0, extent) ||
        !narrow_to_excess(dispatch, slot, extent, &region))
        return false;
    if (!plan_witness(dispatch->analysis->plan, &inputs, &(PlanSizes){bound_extent, &bound},
                      access->slot, &region, &witness)) {
        dispatch->use->failed_searches++;
        return false;
    }
    describe_overrun(dispatch, access, slot, extent, region.end, &witness);
    return true;
}

// These checks evaluate the plan, so they come ever more rarely unless the dispatch is the largest.
void shape_check_extent(const Examined *dispatch) {
    ShaderUse *use = dispatch->use;
    uint64_t groups = volume_of(dispatch->data->groups);
    if (dispatch->data->is_indirect ||
        (use->examined < use->next_trial && groups / 2 < use->most_groups_tried))
        return;
    use->trials++;
    use->next_trial = use->examined + 1 + use->examined / TRIALS_AT_FIRST;
    use->most_groups_tried = MAX(use->most_groups_tried, groups);
    if (check_idle(dispatch))
        return;
    const Command *command = dispatch->command;
    // Backwards, as writes come last and matter most.
    for (uint32_t i = command->count; i-- && use->failed_searches < MAX_WITNESS_SEARCHES;)
        if (check_overrun(dispatch, &dispatch->ref.log->accesses.items[command->first + i]))
            return;
}
