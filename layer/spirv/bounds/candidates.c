// Keeps, of a shader's accesses, what a later search for witnesses needs.
#include "base/alloc.h"
#include "spirv/bounds/witness.h"
#include "spirv/symbolic/guard.h"

enum { MAX_CANDIDATES_PER_SLOT = 24, MAX_STEPS = 8192 };
enum {
    USES_LOCAL_ID = 7 << VARIABLE_LOCAL_X,
    USES_SUBGROUP = 1 << VARIABLE_SUBGROUP | 1 << VARIABLE_LANE,
};

typedef VEC(Bound) Roots;

static bool is_open(const Lowering *l, Bound bound) {
    Range range;
    return bound_is_constant(l, bound, &range) && range.span;
}

// False if no choice of inputs can settle the access.
static bool lower_candidate(Lowering *l, const Access *access, Bound *roots, uint32_t *varying) {
    const Graph *g = &l->shader->graph;
    const Loop *loops = l->shader->loops.items;
    lowering_renew(l);
    EACH_LINK (link, g, access->guard) {
        if (is_open(l, lower(l, guard_fact(g, link), access->loop)))
            return false;
    }
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        roots[axis] = lower(l, access->at[axis], access->loop);
        *varying |= graph_node(g, access->at[axis])->varying;
        if (is_open(l, roots[axis]))
            return false;
    }
    roots[ROOT_GUARD] = lower(l, access->guard, access->loop);
    *varying |= graph_node(g, access->guard)->varying;
    for (uint32_t loop = access->loop; loop; loop = loops[loop].parent) {
        roots[ROOT_REPEAT + loops[loop].depth - 1] = lower(l, loops[loop].repeat, loop);
        *varying |= graph_node(g, loops[loop].repeat)->varying;
    }
    return true;
}

static bool add_candidate(Witnesses *witnesses, Lowering *l, const Access *access, uint16_t slot,
                          Roots *roots) {
    Candidate candidate = {access->slot.instruction, access->width, slot,
                           l->shader->loops.items[access->loop].depth};
    Bound own[ROOT_COUNT] = {NONE};
    uint32_t varying = 0;
    if (!access->sure || candidate.loop_count > WITNESS_MAX_LOOPS ||
        !lower_candidate(l, access, own, &varying))
        return false;
    // The device decides which local ids make up a subgroup, so the two cannot be combined.
    candidate.by_subgroup = varying & USES_SUBGROUP;
    if (candidate.by_subgroup && (varying & USES_LOCAL_ID || !witnesses->subgroup_size))
        return false;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        candidate.bits[axis] = lowered_bits(&l->shader->graph, access->at[axis]);
    if (!VEC_RESERVE(*roots, ROOT_COUNT) || !VEC_PUSH(witnesses->candidates, candidate))
        return false;
    memcpy(roots->items + roots->count, own, sizeof own);
    roots->count += ROOT_COUNT;
    return true;
}

void witnesses_build(Witnesses *witnesses, Shader *shader, const PlanSource *source,
                     const uint16_t *slot_of) {
    const uint32_t *size = shader->workgroup_size;
    uint32_t subgroup = source->min_subgroup_size;
    *witnesses = (Witnesses){.workgroup_size = {size[0], size[1], size[2]}};
    if (subgroup && subgroup == source->max_subgroup_size &&
        size[0] * size[1] * size[2] % subgroup == 0)
        witnesses->subgroup_size = subgroup;
    Lowering l;
    Roots roots = {};
    uint8_t counts[PLAN_MAX_SLOTS] = {};
    bool ready = lowering_init(&l, shader, true, MAX_STEPS) && shader->invocation[0];
    for (uint32_t i = 0; ready && i < shader->accesses.count; i++)
        if (slot_of[i] != NO_SLOT && counts[slot_of[i]] < MAX_CANDIDATES_PER_SLOT)
            counts[slot_of[i]] +=
                add_candidate(witnesses, &l, &shader->accesses.items[i], slot_of[i], &roots);
    witnesses->operands = NEW_ARRAY(Operand, roots.count + 1);
    if (!ready || !witnesses->operands ||
        !program_compile(&witnesses->program, &l, roots.items, roots.count, witnesses->operands))
        witnesses->candidates.count = 0;
    VEC_FREE(roots);
    lowering_free(&l);
}

void witnesses_free(Witnesses *witnesses) {
    program_free(&witnesses->program);
    VEC_FREE(witnesses->candidates);
    free(witnesses->operands);
}
