// Builds integer and boolean expressions in a normal form. Additions and multiplications by
// constants become flat sums modulo 2^bits, so that a bounds check and an index can be matched
// however the compiler grouped them. Operands of unequal widths give an unknown value.
#pragma once

#include "spirv/symbolic/graph.h"

enum { SUM_MAX_TERMS = 16, COMPOSITE_MAX_PARTS = 64 };

typedef struct {
    unsigned bits, count;
    uint64_t constant;
    Term terms[SUM_MAX_TERMS]; // Sorted by id.
} Sum;

static inline unsigned expr_bits(const Graph *g, Expr expr) {
    return graph_node(g, expr)->bits;
}

static inline bool expr_is(const Graph *g, Expr expr, Op op) {
    return graph_node(g, expr)->op == op;
}

static inline uint64_t expr_value(const Graph *g, Expr expr) {
    return graph_node(g, expr)->value;
}

static inline bool expr_is_number(const Graph *g, Expr expr, uint64_t value) {
    return expr_is(g, expr, OP_CONSTANT) && expr_value(g, expr) == value;
}

void sum_of(Graph *g, Sum *sum, Expr expr);
void sum_add(Graph *g, Sum *sum, Expr expr, uint64_t factor);
Expr sum_finish(Graph *g, const Sum *sum);

Expr expr_constant(Graph *g, unsigned bits, uint64_t value);
Expr expr_unknown(Graph *g, unsigned bits, uint32_t cause);
Expr expr_unknown_up_to(Graph *g, Expr most, uint32_t cause);
Expr expr_push(Graph *g, unsigned bits, uint32_t offset);
Expr expr_variable(Graph *g, Variable variable, uint32_t count); // 0 <= variable < count
Expr expr_size(Graph *g, uint64_t query, Expr element);

Expr expr_add_scaled(Graph *g, Expr a, Expr b, uint64_t factor); // a + b * factor
Expr expr_affine(Graph *g, Expr a, uint64_t factor, uint64_t constant);
Expr expr_multiply(Graph *g, Expr a, Expr b);
Expr expr_resize(Graph *g, Expr a, unsigned bits);
Expr expr_not(Graph *g, Expr a);
Expr expr_select(Graph *g, Expr condition, Expr a, Expr b); // Of any kind of value.
// Any arithmetic Op of one or two operands; `b` is NONE for the former.
Expr expr_apply(Graph *g, Op op, Expr a, Expr b);

static inline Expr expr_add(Graph *g, Expr a, Expr b) {
    return expr_add_scaled(g, a, b, 1);
}

static inline Expr expr_subtract(Graph *g, Expr a, Expr b) {
    return expr_add_scaled(g, a, b, UINT64_MAX);
}

static inline Expr expr_complement(Graph *g, Expr a) {
    return expr_affine(g, a, UINT64_MAX, UINT64_MAX);
}

// Maps signed order to unsigned order, and back.
static inline Expr expr_flip_sign(Graph *g, Expr a) {
    return expr_affine(g, a, 1, sign_bit(expr_bits(g, a)));
}

Expr expr_resize_signed(Graph *g, Expr a, unsigned bits);

// A node that is not a number: a composite or a pointer.
Expr expr_structure(Graph *g, Op op, uint64_t value, const Expr *parts, uint32_t count);
// NONE if every part is.
Expr expr_composite(Graph *g, const Expr *parts, uint32_t count);

static inline Expr expr_part(const Graph *g, Expr composite, uint64_t index) {
    bool present = expr_is(g, composite, OP_COMPOSITE) && index < COMPOSITE_MAX_PARTS;
    return present ? graph_operand(g, composite, (uint32_t)index) : NONE;
}
