// A guard is the exact condition under which a point of the shader is reached: EXPR_TRUE,
// EXPR_FALSE, or a chain of OP_GUARD nodes, each of which adds one fact to its parent.
#pragma once

#include "spirv/symbolic/expr.h"

static inline Expr guard_parent(const Graph *g, Expr guard) {
    return graph_operand(g, guard, 0);
}

static inline Expr guard_fact(const Graph *g, Expr guard) {
    return graph_operand(g, guard, 1);
}

// Visits the links of a guard, the latest first.
#define EACH_LINK(link, g, guard) \
    for (Expr link = (guard); expr_is(g, link, OP_GUARD); (link) = guard_parent(g, link))

// A fact with its negation taken off.
typedef struct {
    Op op;
    bool holds;
    Expr sides[2];
} Comparison;

Comparison fact_comparison(const Graph *g, Expr fact);

Expr guard_and(Graph *g, Expr guard, Expr condition);
// EXPR_TRUE or EXPR_FALSE if the guard states the condition or its opposite, else the condition.
Expr guard_decide(Graph *g, Expr guard, Expr condition);

// Whether the two are the two ways out of one branch.
bool guards_are_twins(const Graph *g, Expr a, Expr b);
// Where two paths that exclude each other meet. `*came_from_a` tells them apart.
Expr guard_join(Graph *g, Expr a, Expr b, Expr *came_from_a);
