// Turns expressions into steps that compute their ranges once a dispatch's inputs are known.
// Whatever does not depend on those inputs is computed here.
#pragma once

#include "spirv/walk/shader.h"

// A witness can choose the iteration of this many nested loops.
enum { WITNESS_MAX_LOOPS = 8, WITNESS_VARIABLES = VARIABLE_COUNT + WITNESS_MAX_LOOPS };

// A node of Lowering.steps. Its `value` is the Op's detail, and `bits` its operands' width.
typedef uint32_t Bound;

typedef struct {
    Shader *shader;
    // Ids and loop counters become inputs, and guards narrow nothing.
    bool for_witness;
    uint32_t max_steps; // Past this, a range is the one that holds in every dispatch.
    Graph steps;
    IdMap done;
    uint32_t depth, select_depth, work_limit;
} Lowering;

bool lowering_init(Lowering *l, Shader *shader, bool for_witness, uint32_t max_steps);
void lowering_free(Lowering *l);
void lowering_renew(Lowering *l); // Grants the work for one more access.
bool lowering_exhausted(const Lowering *l);

Bound bound_range(Lowering *l, Range range);
Bound bound_apply(Lowering *l, Op op, unsigned bits, uint64_t detail, Bound a, Bound b, Bound c);
Bound bound_add_scaled(Lowering *l, unsigned bits, Bound total, Bound term, uint64_t factor);

static inline Bound bound_number(Lowering *l, uint64_t value) {
    return bound_range(l, (Range){value});
}

// `where` is a guard that holds; for a witness, the index of the innermost loop that is running.
// NONE gives all 64-bit values.
Bound lower(Lowering *l, Expr expr, uint32_t where);
// False only if no invocation can satisfy the guard.
Bound lower_feasible(Lowering *l, Expr guard);

static inline bool bound_is_constant(const Lowering *l, Bound bound, Range *range) {
    *range = graph_node(&l->steps, bound)->range;
    return graph_node(&l->steps, bound)->op == OP_CONSTANT;
}

static inline unsigned lowered_bits(const Graph *g, Expr expr) {
    return expr ? graph_node(g, expr)->bits : 64;
}
