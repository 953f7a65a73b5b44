#include "spirv/bounds/program.h"

#include "base/alloc.h"
#include "base/macros.h"
#include "spirv/bounds/region.h"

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
        if (c->reuses && place->last_use == bound && !(place->operand & OPERAND_CONSTANT)) {
            c->free[c->free_count++] = place->operand;
            place->last_use = 0;
        }
    }
    Step step = {node->op,          node->bits,           (uint8_t)(node->value >> 32),
                 node->value >> 40, operands[0],          operands[1],
                 operands[2],       (uint32_t)node->value};
    if (node->op != OP_TOUCH)
        step.out = c->free_count ? c->free[--c->free_count] : c->register_count++;
    if (node->op == OP_PUSH)
        program->push_bytes = MAX(program->push_bytes, step.detail + step.bits / 8U);
    c->places[bound].operand = step.out;
    return c->register_count <= (c->reuses ? PROGRAM_MAX_REGISTERS : PROGRAM_MAX_STEPS) &&
           VEC_PUSH(program->steps, step);
}

// A missing operand is constant 0, the range of only zero.
static bool add_all(Compiler *c) {
    Program *program = c->program;
    for (Bound bound = 0; bound < c->steps->nodes.count; bound++) {
        const Node *node = graph_node(c->steps, bound);
        if (bound && !c->places[bound].last_use)
            continue;
        if (bound && node->op != OP_CONSTANT) {
            if (!add_step(c, bound))
                return false;
            continue;
        }
        c->places[bound].operand = OPERAND_CONSTANT | program->constants.count;
        if (program->constants.count == OPERAND_CONSTANT ||
            !VEC_PUSH(program->constants, node->range))
            return false;
    }
    return true;
}

bool program_compile(Program *program, const Lowering *l, const Bound *roots, uint32_t count,
                     Operand *operands) {
    *program = (Program){0};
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

Range step_result(const Program *program, const Step *step, const Range *registers,
                  const PlanInputs *inputs) {
    switch (step->op) {
    case OP_PUSH:
        return (Range){push_read(inputs->push, step->detail, step->bits)};
    case OP_GROUP_COUNT:
        return inputs->groups_known ? (Range){inputs->groups[step->detail]}
                                    : (Range){1, UINT32_MAX - 1};
    case OP_GROUP_ID:
        return inputs->groups_known
                   ? (Range){inputs->base[step->detail], inputs->groups[step->detail] - 1}
                   : range_full(32);
    default:
        return range_apply(
            step->op, step->bits, step->detail, operand_range(program, registers, step->a),
            operand_range(program, registers, step->b), operand_range(program, registers, step->c));
    }
}

void program_run(const Program *program, const PlanInputs *inputs, PlanTouch *touches) {
    Range registers[PROGRAM_MAX_REGISTERS];
    VEC_EACH (step, program->steps) {
        if (step->op != OP_TOUCH) {
            registers[step->out] = step_result(program, step, registers, inputs);
            continue;
        }
        Range feasible = operand_range(program, registers, step->a);
        if (feasible.low || feasible.span)
            region_add(&touches[step->out].region, step->axis,
                       operand_range(program, registers, step->b), step->bits, step->detail);
    }
}
