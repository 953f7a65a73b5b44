// Puts the stages together: walk/ finds the accesses, and bounds/ compiles them for evaluation.
#include "spirv/plan.h"

#include "base/alloc.h"
#include "spirv/bounds/linear.h"
#include "spirv/bounds/runs.h"
#include "spirv/bounds/witness.h"

// The second limit leaves too few steps to run out of registers.
static const uint32_t STEP_LIMITS[] = {16384, PROGRAM_MAX_REGISTERS / 4};
enum { MAX_COUNTED_GUARDS = 64, NS_PER_SLOT = 5, NS_PER_PROGRAM_SLOT = 20, NS_PER_STEP = 5 };

struct Plan {
    PlanInfo info;
    bool all_linear; // And under one limit.
    Linear *linear;  // For each slot.
    Slots slots;
    PlanRegion *fixed; // For each slot, what does not depend on the dispatch.
    Program bounds;
    Program active; // Its one slot is the box of the invocations that make any access.
    Witnesses witnesses;
    char *source_name;
};

typedef VEC(Bound) Roots;

static bool is_number(const Lowering *l, Bound bound, uint64_t value) {
    Range range;
    return bound_is_constant(l, bound, &range) && !range.span && range.low == value;
}

static bool add_touches(Plan *plan, Lowering *l, const Access *access, uint32_t slot,
                        Roots *roots) {
    lowering_renew(l);
    Bound feasible = lower_feasible(l, access->guard);
    lowering_renew(l);
    for (Axis axis = 0; axis < AXIS_COUNT && !is_number(l, feasible, false); axis++) {
        Bound at = lower(l, access->at[axis], access->guard);
        unsigned bits = lowered_bits(&l->shader->graph, access->at[axis]);
        Range range;
        // Only x decides whether a slot is touched at all.
        if (bound_is_constant(l, at, &range) && (axis != AXIS_X || is_number(l, feasible, true)))
            region_add(&plan->fixed[slot], axis, range, bits, access->width);
        else if (!VEC_PUSH(*roots, lower_touch(l, slot, axis, feasible, at, bits, access->width)))
            return false;
    }
    return true;
}

static bool compile_bounds(Plan *plan, Lowering *l, const uint16_t *slot_of) {
    Roots roots = {};
    bool done = true;
    for (uint32_t slot = 0; slot < plan->slots.count; slot++)
        plan->fixed[slot] = region_empty();
    for (uint32_t i = 0; i < l->shader->accesses.count && done; i++)
        if (slot_of[i] != NO_SLOT)
            done = add_touches(plan, l, &l->shader->accesses.items[i], slot_of[i], &roots);
    for (uint32_t slot = 0; slot < plan->slots.count && done; slot++) {
        Bound stride = plan->linear[slot].valid ? NONE : lower_stride(l, slot_of, slot);
        done = !stride || VEC_PUSH(roots, stride);
    }
    done = done && program_compile(&plan->bounds, l, roots.items, roots.count, nullptr);
    VEC_FREE(roots);
    return done;
}

// Leaves the program empty, which counts every invocation, if there is nothing to learn.
static void compile_active(Plan *plan, Lowering *l) {
    Shader *shader = l->shader;
    Expr guards[MAX_COUNTED_GUARDS];
    Bound roots[MAX_COUNTED_GUARDS * 3];
    uint32_t count = 0;
    VEC_EACH (access, shader->accesses) {
        uint32_t at = 0;
        while (at < count && guards[at] != access->guard)
            at++;
        if (access->guard == EXPR_TRUE || at == MAX_COUNTED_GUARDS || !shader->invocation[0])
            return;
        if (at == count && access->guard != EXPR_FALSE)
            guards[count++] = access->guard;
    }
    for (uint32_t i = 0; i < count * 3; i++) {
        lowering_renew(l);
        Bound feasible = lower_feasible(l, guards[i / 3]);
        Bound id = lower(l, shader->invocation[i % 3], guards[i / 3]);
        roots[i] = lower_touch(l, 0, i % 3, feasible, id, 32, 1);
    }
    program_compile(&plan->active, l, roots, count * 3, nullptr);
}

static bool compile_programs(Plan *plan, Shader *shader, const uint16_t *slot_of) {
    bool done = false;
    for (size_t i = 0; i < COUNT_OF(STEP_LIMITS) && !done; i++) {
        Lowering l;
        done =
            lowering_init(&l, shader, false, STEP_LIMITS[i]) && compile_bounds(plan, &l, slot_of);
        if (done)
            compile_active(plan, &l);
        lowering_free(&l);
    }
    return done;
}

static void summarize(Plan *plan) {
    PlanInfo *info = &plan->info;
    info->slots = plan->slots.slots;
    info->slot_count = plan->slots.count;
    info->unresolved = plan->slots.unresolved;
    info->push_bytes = MAX(MAX(plan->bounds.push_bytes, plan->active.push_bytes),
                           plan->witnesses.program.push_bytes);
    plan->all_linear = info->slot_count > 0;
    for (uint32_t slot = 0; slot < info->slot_count; slot++) {
        const Linear *linear = &plan->linear[slot];
        const Scalar scalars[] = {linear->first, linear->limit.value, linear->element};
        plan->all_linear &= linear->valid && linear_same_limit(linear, plan->linear);
        for (size_t i = 0; i < COUNT_OF(scalars); i++)
            info->push_bytes = MAX(info->push_bytes, scalars[i].mask ? scalars[i].offset + 4 : 0);
        if (info->slots[slot].target == TARGET_ADDRESS)
            info->push_bytes = MAX(info->push_bytes, info->slots[slot].pointer_offset + 8);
    }
    info->cost = plan->all_linear ? info->slot_count * NS_PER_SLOT
                                  : info->slot_count * NS_PER_PROGRAM_SLOT +
                                        plan->bounds.steps.count * NS_PER_STEP;
}

// Returns why it failed, or null.
static const char *compile(Plan *plan, const Module *module, const PlanSource *source,
                           Shader *shader) {
    uint16_t *slot_of = NEW_ARRAY(uint16_t, shader->accesses.count + 1);
    bool done = slot_of && slots_assign(&plan->slots, module, shader, slot_of);
    plan->linear = NEW_ARRAY(Linear, plan->slots.count + 1);
    plan->fixed = NEW_ARRAY(PlanRegion, plan->slots.count + 1);
    done = done && plan->linear && plan->fixed;
    for (uint32_t slot = 0; done && slot < plan->slots.count; slot++)
        linear_match(&plan->linear[slot], shader, slot_of, slot);
    done = done && compile_programs(plan, shader, slot_of);
    if (done) {
        witnesses_build(&plan->witnesses, shader, source, slot_of);
        summarize(plan);
    }
    free(slot_of);
    return done ? nullptr : shader->graph.error ? shader->graph.error : GRAPH_NO_MEMORY;
}

static void analyse(Plan *plan, const Module *module, const PlanSource *source) {
    Shader shader;
    shader_walk(&shader, module, source);
    memcpy(plan->info.workgroup_size, shader.workgroup_size, sizeof shader.workgroup_size);
    plan->info.shared_bytes = shader.shared_bytes;
    const char *error =
        shader.graph.error ? shader.graph.error : compile(plan, module, source, &shader);
    if (error)
        plan->info.unresolved = error;
    shader_free(&shader);
    const char *name = module_source_name(module);
    plan->info.source_name = plan->source_name = name ? mem_format("%.255s", name) : nullptr;
}

Plan *plan_build(const PlanSource *source) {
    Plan *plan = NEW(Plan);
    Module module;
    if (!plan)
        return nullptr;
    if (module_read(&module, source->words, source->word_count)) {
        analyse(plan, &module, source);
        module_free(&module);
    } else {
        plan->info.unresolved = module.error;
    }
    return plan;
}

void plan_free(Plan *plan) {
    if (!plan)
        return;
    slots_free(&plan->slots);
    program_free(&plan->bounds);
    program_free(&plan->active);
    witnesses_free(&plan->witnesses);
    free(plan->linear);
    free(plan->fixed);
    free(plan->source_name);
    free(plan);
}

const PlanInfo *plan_info(const Plan *plan) {
    return &plan->info;
}

static bool is_empty(const PlanInputs *inputs) {
    return inputs->groups_known && !(inputs->groups[0] && inputs->groups[1] && inputs->groups[2]);
}

// Ids that would wrap, like those that are not known, may be anything.
static Span span_of(const Plan *plan, const PlanInputs *inputs) {
    uint64_t size = plan->info.workgroup_size[0];
    uint64_t end = ((uint64_t)inputs->base[0] + inputs->groups[0]) * size;
    if (LIKELY(inputs->groups_known && end - 1 < UINT32_MAX))
        return (Span){inputs->base[0] * size, end, true};
    return (Span){0, UINT32_MAX, false};
}

// The closed form reads four bytes whether it needs them or not.
static const uint8_t *padded_push(const Plan *plan, const PlanInputs *inputs) {
    static const uint8_t ZEROS[4];
    return plan->info.push_bytes >= sizeof ZEROS ? inputs->push : ZEROS;
}

[[gnu::noinline]] static uint32_t evaluate_program(const Plan *plan, const PlanInputs *inputs,
                                                   PlanTouch *touches) {
    uint32_t count = 0;
    for (uint32_t slot = 0; slot < plan->info.slot_count; slot++)
        touches[slot] = (PlanTouch){plan->fixed[slot], .slot = (uint16_t)slot};
    program_run(&plan->bounds, inputs, touches);
    for (uint32_t slot = 0; slot < plan->info.slot_count; slot++) {
        PlanTouch touch = touches[slot];
        uint64_t length = touch.region.end - touch.region.begin;
        RegionState state = region_finish(&touch.region, plan->slots.bases[slot], inputs->push);
        // Runs are counted from the start, and do not survive an offset that wraps.
        if (touch.region.end - touch.region.begin != length || touch.region.end == UINT64_MAX)
            touch.stride = touch.width = 0;
        touch.unresolved = state == REGION_UNRESOLVED;
        // The closed form adds the stride, and whether the touch is exact.
        PlanTouch linear;
        if (plan->linear[slot].valid &&
            linear_evaluate(&plan->linear[slot], 1, padded_push(plan, inputs),
                            span_of(plan, inputs), &linear) == 1)
            touch = linear;
        if (state != REGION_EMPTY)
            touches[count++] = touch;
    }
    return count;
}

uint32_t plan_evaluate(const Plan *plan, const PlanInputs *inputs, PlanTouch *touches) {
    if (UNLIKELY(is_empty(inputs)))
        return 0;
    uint32_t count = UINT32_MAX;
    if (plan->all_linear)
        count = linear_evaluate(plan->linear, plan->info.slot_count, padded_push(plan, inputs),
                                span_of(plan, inputs), touches);
    return LIKELY(count != UINT32_MAX) ? count : evaluate_program(plan, inputs, touches);
}

bool plan_witness(const Plan *plan, const PlanInputs *inputs, const PlanSizes *sizes, uint32_t slot,
                  const PlanRegion *wanted, PlanWitness *witness) {
    if (slot >= plan->info.slot_count || !inputs->groups_known || is_empty(inputs))
        return false;
    WitnessQuery query = {inputs, sizes, slot, &plan->info.slots[slot], plan->slots.bases[slot],
                          *wanted};
    if (query.description->target <= TARGET_STORAGE_TEXELS) {
        query.wanted.y_begin = query.wanted.z_begin = query.wanted.level_begin = 0;
        query.wanted.y_end = query.wanted.z_end = query.wanted.level_end = 1;
    }
    return witnesses_find(&plan->witnesses, &query, witness);
}

uint64_t plan_active_invocations(const Plan *plan, const PlanInputs *inputs) {
    const uint32_t *size = plan->info.workgroup_size;
    if (!inputs->groups_known || !size[0] || is_empty(inputs))
        return is_empty(inputs) ? 0 : UINT64_MAX;
    PlanTouch touch = {region_empty()};
    program_run(&plan->active, inputs, &touch);
    const PlanRegion *box = &touch.region;
    if (plan->active.steps.count && (int64_t)box->begin > (int64_t)box->end)
        return 0;
    uint64_t sides[] = {box->end - box->begin, box->y_end - box->y_begin,
                        box->z_end - box->z_begin};
    uint64_t count = 1;
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint64_t launched = (uint64_t)inputs->groups[axis] * size[axis];
        // The box is of signed ids.
        bool counted = plan->active.steps.count &&
                       launched + (uint64_t)inputs->base[axis] * size[axis] <= INT32_MAX;
        count = multiply_saturating(count, counted ? MIN(sides[axis], launched) : launched);
    }
    return count;
}
