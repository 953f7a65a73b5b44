// Subgroup operations whose results can be bounded.
#include "spirv/walk/walk.h"

enum { MAX_SUBGROUP_SIZE = 128 };

uint32_t largest_subgroup(const Walk *w) {
    uint32_t most = w->source->max_subgroup_size;
    return most && most >= w->source->min_subgroup_size ? most : MAX_SUBGROUP_SIZE;
}

static bool same_in_workgroup(const Graph *g, Expr value) {
    return graph_node(g, value)->varying < 1U << VARIABLE_LOCAL_X;
}

// Each term that differs within a workgroup keeps only its range.
static Expr from_other_invocation(Graph *g, Expr value) {
    if (same_in_workgroup(g, value))
        return value;
    if (expr_bits(g, value) <= 1)
        return NONE;
    Sum own;
    sum_of(g, &own, value);
    Sum other = {.bits = own.bits, .constant = own.constant};
    for (unsigned i = 0; i < own.count; i++) {
        Expr term = own.terms[i].expr;
        Node any = {.op = OP_UNKNOWN, .bits = own.bits, .cause = CAUSE_OPERATION};
        any.range = graph_node(g, term)->range;
        sum_add(g, &other, same_in_workgroup(g, term) ? term : graph_fresh(g, any, nullptr),
                own.terms[i].factor);
    }
    return sum_finish(g, &other);
}

// The lowest active invocation is elected: surely the first, and perhaps another.
static Expr elected(Walk *w) {
    Graph *g = w->g;
    Expr lane = expr_variable(g, VARIABLE_LANE, largest_subgroup(w));
    return expr_apply(g, OP_OR, expr_apply(g, OP_EQUAL, lane, expr_constant(g, 32, 0)),
                      expr_unknown(g, 1, CAUSE_OPERATION));
}

Expr subgroup_result(Walk *w, Inst inst) {
    Graph *g = w->g;
    switch (inst.opcode) {
    case SpvOpGroupNonUniformElect:
        return elected(w);
    case SpvOpGroupNonUniformBroadcast:
    case SpvOpGroupNonUniformBroadcastFirst:
    case SpvOpGroupNonUniformShuffle:
    case SpvOpGroupNonUniformShuffleXor:
        return from_other_invocation(g, operand(w, inst, 4));
    case SpvOpGroupNonUniformUMin:
    case SpvOpGroupNonUniformSMin:
    case SpvOpGroupNonUniformUMax:
    case SpvOpGroupNonUniformSMax:
        return inst_word(inst, 4) == SpvGroupOperationReduce
                   ? from_other_invocation(g, operand(w, inst, 5))
                   : NONE;
    case SpvOpGroupNonUniformBallotBitCount:
        return expr_unknown_up_to(g, expr_constant(g, 32, largest_subgroup(w)), CAUSE_OPERATION);
    default:
        return NONE;
    }
}
