#include "spirv/symbolic/guard.h"

enum { MAX_LINKS = 64 };

Comparison fact_comparison(const Graph *g, Expr fact) {
    bool holds = !expr_is(g, fact, OP_NOT);
    Expr test = holds ? fact : graph_operand(g, fact, 0);
    return (Comparison){
        graph_node(g, test)->op, holds, {graph_operand(g, test, 0), graph_operand(g, test, 1)}};
}

static Expr positive(const Graph *g, Expr fact) {
    return expr_is(g, fact, OP_NOT) ? graph_operand(g, fact, 0) : fact;
}

Expr guard_decide(Graph *g, Expr guard, Expr condition) {
    Expr test = positive(g, condition);
    graph_spend(g, graph_node(g, guard)->depth / 8);
    EACH_LINK (link, g, guard) {
        if (positive(g, guard_fact(g, link)) == test)
            return guard_fact(g, link) == condition ? EXPR_TRUE : EXPR_FALSE;
    }
    return condition;
}

static Expr add_link(Graph *g, Expr guard, Expr fact) {
    // A chain that is full folds its last facts into one.
    if (graph_node(g, guard)->depth >= MAX_LINKS) {
        fact = expr_apply(g, OP_AND, guard_fact(g, guard), fact);
        guard = guard_parent(g, guard);
    }
    if (fact == EXPR_FALSE)
        return EXPR_FALSE;
    Node node = {.op = OP_GUARD, .bits = 1, .count = 2, .range = range_full(1)};
    Expr link = graph_intern(g, node, (Term[]){{guard}, {fact}});
    return link ? link : EXPR_FALSE;
}

Expr guard_and(Graph *g, Expr guard, Expr condition) {
    if (guard == EXPR_FALSE || !graph_spend(g, 1))
        return EXPR_FALSE;
    if (expr_bits(g, condition) != 1)
        condition = expr_unknown(g, 1, CAUSE_OPERATION);
    condition = guard_decide(g, guard, condition);
    if (condition == EXPR_TRUE || condition == EXPR_FALSE)
        return condition == EXPR_TRUE ? guard : EXPR_FALSE;
    Comparison parts = fact_comparison(g, condition);
    if (parts.op == OP_AND && parts.holds)
        return guard_and(g, guard_and(g, guard, parts.sides[0]), parts.sides[1]);
    for (int i = 0; parts.op == OP_AND && i < 2; i++) {
        Expr known = guard_decide(g, guard, parts.sides[i]);
        if (known == EXPR_FALSE)
            return guard;
        if (known == EXPR_TRUE)
            return guard_and(g, guard, expr_not(g, parts.sides[!i]));
    }
    return add_link(g, guard, condition);
}

// The last link that the two chains share.
static Expr common_part(const Graph *g, Expr a, Expr b) {
    while (a != b) {
        Expr *later = a > b ? &a : &b;
        if (!expr_is(g, *later, OP_GUARD))
            return EXPR_TRUE;
        *later = guard_parent(g, *later);
    }
    return a;
}

static Expr facts_since(Graph *g, Expr guard, Expr start) {
    if (guard == start || !expr_is(g, guard, OP_GUARD))
        return EXPR_TRUE;
    return expr_apply(g, OP_AND, facts_since(g, guard_parent(g, guard), start),
                      guard_fact(g, guard));
}

bool guards_are_twins(const Graph *g, Expr a, Expr b) {
    return a != b && guard_parent(g, a) == guard_parent(g, b) &&
           positive(g, guard_fact(g, a)) == positive(g, guard_fact(g, b));
}

// `whole` adds one fact to `start`. If `split` adds just the opposite, in several links, the two
// cover everything.
static bool covers_rest(Graph *g, Expr start, Expr whole, Expr split) {
    return guard_parent(g, whole) == start &&
           guard_and(g, start, expr_not(g, guard_fact(g, whole))) == split;
}

Expr guard_join(Graph *g, Expr a, Expr b, Expr *came_from_a) {
    Expr start = common_part(g, a, b);
    bool a_is_whole = covers_rest(g, start, a, b);
    if (a_is_whole || covers_rest(g, start, b, a)) {
        *came_from_a = a_is_whole ? guard_fact(g, a) : expr_not(g, guard_fact(g, b));
        return start;
    }
    Expr only_a = facts_since(g, a, start), only_b = facts_since(g, b, start);
    *came_from_a = only_a;
    return guard_and(g, start, expr_apply(g, OP_OR, only_a, only_b));
}
