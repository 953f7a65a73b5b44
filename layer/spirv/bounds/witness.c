#include "spirv/bounds/witness.h"

#include "base/alloc.h"
#include "base/macros.h"

// Steps to evaluate, for one candidate and for a whole search: a few milliseconds.
enum { CANDIDATE_BUDGET = 1 << 17, SEARCH_BUDGET = 1 << 19 };
enum { MAX_COUNTER = 1 << 20, MAX_UNDECIDED = 32 };

typedef struct {
    const Witnesses *witnesses;
    const WitnessQuery *query;
    const Candidate *candidate;
    const Operand *roots;
    Range *registers;
    uint16_t *needed; // The steps that the candidate depends on.
    uint32_t needed_count;
    int32_t budget;
    uint32_t undecided; // Single invocations about which nothing could be said.
    Range box[WITNESS_VARIABLES];
    double weight[WITNESS_VARIABLES]; // How far one unit of each moves the access.
    PlanWitness found;
} Search;

static Range root(const Search *s, uint32_t index) {
    return s->registers[s->roots[index]];
}

static bool surely(Range truth, bool value) {
    return !truth.span && truth.low == value;
}

static bool extent_of(const Search *s, uint32_t set, uint32_t binding, Range element,
                      uint64_t extent[3]) {
    const PlanSizes *sizes = s->query->sizes;
    return sizes && !element.span && element.low <= INT32_MAX &&
           sizes->extent(sizes->context, set, binding, (uint32_t)element.low, extent);
}

static Range size_result(const Search *s, const Step *step) {
    uint64_t query = s->registers[step->b].low, extent[3] = {};
    bool known =
        extent_of(s, (uint32_t)query >> 2, (uint32_t)(query >> 32), s->registers[step->a], extent);
    return known ? (Range){extent[query & 3]} : (Range){0, INT64_MAX};
}

static void evaluate(Search *s) {
    const Program *program = &s->witnesses->program;
    s->budget -= (int32_t)s->needed_count + 8;
    for (uint32_t i = 0; i < s->needed_count; i++) {
        const Step *step = &program->steps.items[s->needed[i]];
        if (step->op == OP_VARIABLE)
            s->registers[step->out] = s->box[step->detail];
        else if (step->op == OP_SIZE)
            s->registers[step->out] = size_result(s, step);
        else
            s->registers[step->out] = step_result(step, s->registers, s->query->inputs);
    }
}

static void mark(Search *s, Operand operand) {
    uint32_t constants = s->witnesses->program.constants.count;
    if (operand >= constants)
        s->needed[operand - constants] = true;
}

// Lists the candidate's steps, and opens the variables that they read.
static void select_steps(Search *s) {
    const Program *program = &s->witnesses->program;
    const PlanInputs *inputs = s->query->inputs;
    memset(s->needed, 0, program->steps.count * sizeof *s->needed);
    memset(s->box, 0, sizeof s->box);
    for (uint32_t axis = 0; axis < 3; axis++)
        s->box[VARIABLE_GROUP_X + axis].low = inputs->base[axis];
    for (uint32_t i = 0; i < ROOT_COUNT; i++)
        mark(s, s->roots[i]);
    for (uint32_t i = program->steps.count; i-- > 0;) {
        const Step *step = &program->steps.items[i];
        if (!s->needed[i])
            continue;
        mark(s, step->a);
        mark(s, step->b);
        mark(s, step->c);
        if (step->op == OP_VARIABLE && step->detail < VARIABLE_LOCAL_X)
            s->box[step->detail].span = inputs->groups[step->detail] - 1;
        else if (step->op == OP_VARIABLE && step->detail < VARIABLE_COUNT)
            s->box[step->detail] = s->registers[step->a];
        else if (step->op == OP_VARIABLE)
            s->box[step->detail].span = MAX_COUNTER;
    }
    s->needed_count = 0;
    for (uint32_t i = 0; i < program->steps.count; i++)
        if (s->needed[i])
            s->needed[s->needed_count++] = (uint16_t)i;
}

static bool stops_at(Search *s, uint32_t loop, uint64_t iteration) {
    s->box[VARIABLE_COUNT + loop] = (Range){iteration};
    evaluate(s);
    return surely(root(s, ROOT_REPEAT + loop), false);
}

// No invocation gets past an iteration at which all of them stop.
static void limit_counter(Search *s, uint32_t loop) {
    uint64_t low = 0, high = 0;
    if (!s->box[VARIABLE_COUNT + loop].span)
        return;
    while (high < MAX_COUNTER && !stops_at(s, loop, high)) {
        low = high + 1;
        high = high * 2 + 1;
    }
    while (low < high && high < MAX_COUNTER) {
        uint64_t middle = (low + high) / 2;
        if (stops_at(s, loop, middle))
            high = middle;
        else
            low = middle + 1;
    }
    s->box[VARIABLE_COUNT + loop] = (Range){0, high};
}

static void weigh_variables(Search *s) {
    Range whole[WITNESS_VARIABLES];
    memcpy(whole, s->box, sizeof whole);
    for (uint32_t i = 0; i < WITNESS_VARIABLES; i++)
        s->box[i].span = 0;
    for (uint32_t i = 0; i < WITNESS_VARIABLES; i++) {
        if (!whole[i].span)
            continue;
        s->box[i] = whole[i];
        evaluate(s);
        double moved = 0;
        for (Axis axis = AXIS_COUNT; axis-- > 0;)
            moved = moved * 65536 + (double)root(s, axis).span;
        s->weight[i] = (moved + 0.5) / (double)whole[i].span;
        s->box[i].span = 0;
    }
    memcpy(s->box, whole, sizeof whole);
}

static bool overlaps(const PlanRegion *a, const PlanRegion *b) {
    return a->begin < b->end && b->begin < a->end && a->y_begin < b->y_end &&
           b->y_begin < a->y_end && a->z_begin < b->z_end && b->z_begin < a->z_end &&
           a->level_begin < b->level_end && b->level_begin < a->level_end &&
           a->element_begin < b->element_end && b->element_begin < a->element_end;
}

static bool may_touch(Search *s) {
    PlanRegion *region = &s->found.region;
    *region = region_empty();
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        region_add(region, axis, root(s, axis), s->candidate->bits[axis], s->candidate->width);
    RegionState state = region_finish(region, s->query->base, s->query->inputs->push);
    return state == REGION_UNRESOLVED ||
           (state == REGION_PLACED && overlaps(region, &s->query->wanted));
}

// Whether the loop went round again after each of these iterations.
static bool repeats_through(Search *s, uint32_t loop, Range iterations) {
    s->box[VARIABLE_COUNT + loop] = iterations;
    evaluate(s);
    Range repeats = root(s, ROOT_REPEAT + loop);
    if (!repeats.span || !iterations.span || s->budget < 0)
        return surely(repeats, true);
    uint64_t half = iterations.span / 2;
    return repeats_through(s, loop, (Range){iterations.low, half}) &&
           repeats_through(s, loop, (Range){iterations.low + half + 1, iterations.span - half - 1});
}

// Nothing is touched outside a resource.
static bool lies_inside(const Search *s) {
    const PlanSlot *slot = s->query->description;
    const PlanRegion *region = &s->found.region;
    uint64_t extent[3] = {};
    if (slot->target == TARGET_ADDRESS ||
        !extent_of(s, slot->set, slot->binding, root(s, AXIS_ELEMENT), extent))
        return true;
    uint32_t level = MIN(region->level_begin, 63), layer_axis = slot->layer_axis;
    return region->end <= MAX(extent[0] >> level, 1) &&
           region->y_end <= MAX(layer_axis == AXIS_Y ? extent[2] : extent[1] >> level, 1) &&
           region->z_end <= MAX(extent[2], 1);
}

static bool is_witness(Search *s) {
    bool single = surely(root(s, ROOT_GUARD), true);
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        single &= !root(s, axis).span;
    s->undecided += !single;
    const PlanRegion *region = &s->found.region;
    if (!single || region->end - region->begin != s->candidate->width ||
        !overlaps(region, &s->query->wanted) || !lies_inside(s))
        return false;
    bool reached = true;
    for (uint32_t loop = 0; loop < s->candidate->loop_count && reached; loop++) {
        Range iteration = s->box[VARIABLE_COUNT + loop];
        reached = !iteration.low || repeats_through(s, loop, (Range){0, iteration.low - 1});
        s->box[VARIABLE_COUNT + loop] = iteration;
    }
    return reached;
}

// On success the box holds the witness.
static bool search(Search *s) {
    if (s->budget < 0 || s->undecided > MAX_UNDECIDED)
        return false;
    evaluate(s);
    if (surely(root(s, ROOT_GUARD), false) || !may_touch(s))
        return false;
    Range *widest = nullptr;
    double most = 0;
    for (uint32_t i = 0; i < WITNESS_VARIABLES; i++) {
        if (s->box[i].span && s->weight[i] * (double)s->box[i].span > most) {
            most = s->weight[i] * (double)s->box[i].span;
            widest = &s->box[i];
        }
    }
    if (!widest)
        return is_witness(s);
    Range whole = *widest;
    widest->span /= 2;
    if (search(s))
        return true;
    *widest = (Range){whole.low + whole.span / 2 + 1, whole.span - whole.span / 2 - 1};
    if (search(s))
        return true;
    *widest = whole;
    return false;
}

static void name_invocation(Search *s) {
    const uint32_t *size = s->witnesses->workgroup_size;
    uint64_t index =
        s->box[VARIABLE_SUBGROUP].low * s->witnesses->subgroup_size + s->box[VARIABLE_LANE].low;
    for (uint32_t axis = 0; axis < 3; index /= size[axis++]) {
        uint64_t local =
            s->candidate->by_subgroup ? index % size[axis] : s->box[VARIABLE_LOCAL_X + axis].low;
        s->found.invocation[axis] = (uint32_t)(s->box[axis].low * size[axis] + local);
    }
    s->found.instruction = s->candidate->instruction;
}

static bool search_candidate(Search *s) {
    s->undecided = 0;
    select_steps(s);
    for (uint32_t loop = 0; loop < s->candidate->loop_count; loop++)
        limit_counter(s, loop);
    weigh_variables(s);
    if (!search(s))
        return false;
    name_invocation(s);
    return true;
}

static bool is_lower(const PlanRegion *a, const PlanRegion *b) {
    const uint64_t left[] = {a->element_begin, a->level_begin, a->z_begin, a->y_begin, a->begin};
    const uint64_t right[] = {b->element_begin, b->level_begin, b->z_begin, b->y_begin, b->begin};
    for (size_t i = 0; i < COUNT_OF(left); i++)
        if (left[i] != right[i])
            return left[i] < right[i];
    return false;
}

bool witnesses_find(const Witnesses *witnesses, const WitnessQuery *query, PlanWitness *witness) {
    Search s = {witnesses, query};
    const Program *program = &witnesses->program;
    s.registers = NEW_ARRAY(Range, program->constants.count + program->steps.count + 1);
    s.needed = NEW_ARRAY(uint16_t, program->steps.count + 1);
    for (uint32_t i = 0; s.registers && i < program->constants.count; i++)
        s.registers[i] = program->constants.items[i];
    int32_t budget = s.registers && s.needed ? SEARCH_BUDGET : 0;
    bool found = false;
    for (uint32_t i = 0; i < witnesses->candidates.count && budget > 0; i++) {
        s.candidate = &witnesses->candidates.items[i];
        s.roots = witnesses->operands + (size_t)i * ROOT_COUNT;
        if (s.candidate->slot != query->slot)
            continue;
        s.budget = CANDIDATE_BUDGET;
        if (search_candidate(&s) && (!found || is_lower(&s.found.region, &witness->region))) {
            *witness = s.found;
            found = true;
        }
        budget -= CANDIDATE_BUDGET - s.budget;
        if (found && !is_lower(&query->wanted, &witness->region))
            break;
    }
    free(s.registers);
    free(s.needed);
    return found;
}
