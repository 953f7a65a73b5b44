// Recognizes the test of a counted loop.
#pragma once

#include "spirv/symbolic/expr.h"

// start + counter * step < limit, unsigned. None of the three changes while the loop runs.
typedef struct {
    Expr start, step, limit;
    bool inclusive; // <= rather than <
} CounterTest;

static inline bool expr_is_invariant(const Graph *g, Expr expr, Expr counter) {
    return graph_node(g, expr)->newest < counter;
}

// Brings signed and descending tests, and != with a step of one, to that form.
bool counter_test(Graph *g, Expr counter, Expr fact, CounterTest *test);
