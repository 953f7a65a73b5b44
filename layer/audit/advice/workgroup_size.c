// Whether a shader's workgroups fill their subgroups.
#include "audit/advice/adviser.h"

enum { TOLERATED_IDLE_LANES = 16 }; // One in this many.
enum { GOOD_SIZE = 64 };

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

void check_workgroup_size(const Examined *dispatch) {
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
    Advice *advice = advice_count_dispatch(dispatch, ADVICE_PARTIAL_SUBGROUP);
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
