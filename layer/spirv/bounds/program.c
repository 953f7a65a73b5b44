#include "spirv/bounds/program.h"

#include "base/alloc.h"
#include "base/macros.h"
#include "spirv/bounds/region.h"
#include "spirv/symbolic/range_ops.h"

typedef struct {
    uint32_t last_use; // 0 if it is not needed.
    Operand operand;
} Placement;

typedef struct {
    Program *program;
    const Graph *steps;
    Placement *places;
    bool reuses;
    uint32_t free_count, register_count;
    Operand free[PROGRAM_MAX_REGISTERS];
} Compiler;

Bound lower_touch(Lowering *l, uint32_t slot, Axis axis, Bound feasible, Bound at, unsigned bits,
                  uint32_t width) {
    Node node = {.op = OP_TOUCH, .bits = bits, .count = 2};
    node.value = (uint64_t)slot << 40 | (uint64_t)axis << 32 | width;
    return graph_intern(&l->steps, node, (Term[]){{feasible}, {at}});
}

Bound lower_touch_runs(Lowering *l, uint32_t slot, Bound run, Bound pitch) {
    Node node = {.op = OP_TOUCH_RUNS, .count = 2, .value = (uint64_t)slot << 40};
    return graph_intern(&l->steps, node, (Term[]){{run}, {pitch}});
}

static void mark_needed(Compiler *c, const Bound *roots, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        c->places[roots[i]].last_use = UINT32_MAX;
    for (Bound bound = c->steps->nodes.count; --bound;) {
        for (uint32_t i = 0; i < 3 && c->places[bound].last_use; i++) {
            Placement *place = &c->places[graph_operand(c->steps, bound, i)];
            place->last_use = MAX(place->last_use, bound);
        }
    }
}

static bool add_step(Compiler *c, Bound bound) {
    const Node *node = graph_node(c->steps, bound);
    Program *program = c->program;
    Operand operands[3];
    for (uint32_t i = 0; i < 3; i++) {
        Placement *place = &c->places[graph_operand(c->steps, bound, i)];
        operands[i] = place->operand;
        if (c->reuses && place->last_use == bound && place->operand >= program->constants.count) {
            c->free[c->free_count++] = place->operand;
            place->last_use = 0;
        }
    }
    Step step = {node->op,          node->bits,           (uint8_t)(node->value >> 32),
                 node->value >> 40, operands[0],          operands[1],
                 operands[2],       (uint32_t)node->value};
    if (node->op < OP_TOUCH)
        step.out = c->free_count ? c->free[--c->free_count] : c->register_count++;
    if (node->op == OP_PUSH)
        program->push_bytes = MAX(program->push_bytes, step.detail + step.bits / 8U);
    c->places[bound].operand = step.out;
    return c->register_count <= (c->reuses ? PROGRAM_MAX_REGISTERS : UINT16_MAX) &&
           VEC_PUSH(program->steps, step);
}

// A missing operand is register 0, the range of only zero.
static bool add_all(Compiler *c) {
    Program *program = c->program;
    for (Bound bound = 0; bound < c->steps->nodes.count; bound++) {
        const Node *node = graph_node(c->steps, bound);
        if (bound && (!c->places[bound].last_use || node->op != OP_CONSTANT))
            continue;
        c->places[bound].operand = c->register_count++;
        if (!VEC_PUSH(program->constants, node->range))
            return false;
    }
    for (Bound bound = 1; bound < c->steps->nodes.count; bound++)
        if (c->places[bound].last_use && graph_node(c->steps, bound)->op != OP_CONSTANT &&
            !add_step(c, bound))
            return false;
    return c->register_count <= (c->reuses ? PROGRAM_MAX_REGISTERS : UINT16_MAX);
}

bool program_compile(Program *program, const Lowering *l, const Bound *roots, uint32_t count,
                     Operand *operands) {
    *program = (Program){};
    Compiler c = {program, &l->steps, NEW_ARRAY(Placement, l->steps.nodes.count), !operands};
    bool done = c.places && !l->steps.error && !l->shader->graph.error;
    if (done) {
        mark_needed(&c, roots, count);
        done = add_all(&c);
    }
    for (uint32_t i = 0; done && operands && i < count; i++)
        operands[i] = c.places[roots[i]].operand;
    free(c.places);
    if (!done)
        program_free(program);
    return done;
}

void program_free(Program *program) {
    VEC_FREE(program->steps);
    VEC_FREE(program->constants);
}

static Range input_range(const Step *step, const PlanInputs *inputs) {
    uint32_t at = step->detail;
    if (step->op == OP_PUSH)
        return (Range){push_read(inputs->push, at, step->bits)};
    if (step->op == OP_GROUP_COUNT)
        return inputs->groups_known ? (Range){inputs->groups[at]} : (Range){1, UINT32_MAX - 1};
    return inputs->groups_known ? (Range){inputs->base[at], inputs->groups[at] - 1}
                                : range_full(32);
}

Range step_result(const Step *step, const Range *registers, const PlanInputs *inputs) {
    if (step->op >= OP_PUSH)
        return input_range(step, inputs);
    return range_apply(step->op, step->bits, step->detail, registers[step->a], registers[step->b],
                       registers[step->c]);
}

void program_run(const Program *program, const PlanInputs *inputs, PlanTouch *touches) {
    Range registers[PROGRAM_MAX_REGISTERS];
    if (!program->steps.count)
        return;
    memcpy(registers, program->constants.items, program->constants.count * sizeof *registers);
    const Step *end = program->steps.items + program->steps.count;
    for (const Step *step = program->steps.items; step != end; step++) {
        const Range *a = &registers[step->a], *b = &registers[step->b];
        if (step->op < OP_PUSH)
            registers[step->out] =
                range_compute(step->op, step->bits, step->detail, a, b, &registers[step->c]);
        else if (step->op < OP_TOUCH)
            registers[step->out] = input_range(step, inputs);
        else if (step->op == OP_TOUCH_RUNS)
            touch_keep_runs(&touches[step->out], *a, b->low);
        else if (a->low || a->span)
            region_add(&touches[step->out].region, step->axis, *b, step->bits, step->detail);
    }
}
