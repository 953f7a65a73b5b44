#include "spirv/symbolic/rounding.h"

#include "base/macros.h"

// The number that `wide` extends from 32 bits, or NONE.
static Expr unextended(const Graph *g, Expr wide) {
    Expr narrow = graph_operand(g, wide, 0);
    return expr_is(g, wide, OP_RESIZE) && expr_bits(g, narrow) == 32 ? narrow : NONE;
}

// Whether `sum` is `value` plus `extra`.
static bool is_sum_of(const Graph *g, Expr sum, Expr value, Expr extra) {
    bool flat = expr_is(g, value, OP_SUM);
    uint32_t count = flat ? graph_node(g, value)->count : 1, at = 0;
    for (uint32_t i = 0; i < graph_node(g, sum)->count; i++) {
        Term term = graph_term(g, sum, i), wanted = {extra, 1};
        if (term.expr != extra)
            wanted = flat ? graph_term(g, value, at++) : (Term){at++ ? NONE : value, 1};
        if (term.expr != wanted.expr || term.factor != wanted.factor)
            return false;
    }
    return at == count && expr_value(g, sum) == (flat ? expr_value(g, value) : 0);
}

static bool match_magic(const Graph *g, Expr quotient, Rounding *rounding) {
    Expr sum = graph_operand(g, quotient, 0);
    rounding->scale = graph_operand(g, quotient, 1);
    for (uint32_t i = 0; expr_is(g, sum, OP_SUM) && i < graph_node(g, sum)->count; i++) {
        Expr high = graph_operand(g, sum, i), shifted = graph_operand(g, high, 0);
        Expr product = graph_operand(g, shifted, 0);
        rounding->value = unextended(g, graph_operand(g, product, 0));
        rounding->magic = unextended(g, graph_operand(g, product, 1));
        if (expr_is(g, high, OP_RESIZE) && expr_is(g, shifted, OP_DIVIDE) &&
            expr_is_number(g, graph_operand(g, shifted, 1), BIT(32)) &&
            expr_is(g, product, OP_MULTIPLY) && rounding->value && rounding->magic &&
            expr_bits(g, sum) == 32 && is_sum_of(g, sum, rounding->value, high))
            return true;
    }
    return false;
}

static bool match_product(const Graph *g, Expr quotient, Expr divisor, Rounding *rounding) {
    *rounding = (Rounding){graph_operand(g, quotient, 0), divisor, rounding->times};
    return expr_is(g, quotient, OP_DIVIDE) &&
           (graph_operand(g, quotient, 1) == divisor || match_magic(g, quotient, rounding));
}

bool match_rounding(const Graph *g, Term term, Rounding *rounding) {
    Expr a = graph_operand(g, term.expr, 0), b = graph_operand(g, term.expr, 1);
    rounding->times = term.factor;
    if (expr_is(g, term.expr, OP_MULTIPLY))
        return match_product(g, a, b, rounding) || match_product(g, b, a, rounding);
    // A constant divisor is part of the term's factor.
    if (!expr_is(g, term.expr, OP_DIVIDE) || !expr_is(g, b, OP_CONSTANT) || !expr_value(g, b))
        return false;
    uint64_t taken = -term.factor & bit_mask(expr_bits(g, b));
    *rounding = (Rounding){a, b, -(taken / expr_value(g, b))};
    return taken % expr_value(g, b) == 0;
}

static Expr is_below(Graph *g, Expr value, uint64_t limit) {
    return expr_apply(g, OP_LESS, value, expr_constant(g, expr_bits(g, value), limit));
}

// The quotient is floor(value * m / s), for m = magic + 2^32 and s = scale * 2^32. It equals
// value / divisor if the excess m * divisor - s is not negative, and value * excess < s.
static Expr divides_exactly(Graph *g, const Rounding *r) {
    Expr multiplier = expr_affine(g, expr_resize(g, r->magic, 64), 1, BIT(32));
    Expr scale = expr_resize(g, r->scale, 64);
    Expr product = expr_multiply(g, multiplier, expr_resize(g, r->divisor, 64));
    Expr excess = expr_add_scaled(g, product, scale, -BIT(32));
    Expr exact = expr_apply(g, OP_LESS, excess, expr_affine(g, scale, 2, 0));
    const Expr small[] = {r->divisor, r->scale, r->value};
    for (size_t i = 0; i < COUNT_OF(small); i++)
        exact = expr_apply(g, OP_AND, exact, is_below(g, small[i], BIT(31)));
    return exact;
}

Expr rounding_remainder(Graph *g, const Rounding *rounding) {
    Expr divisor = rounding->divisor;
    if (rounding->magic)
        divisor = expr_select(g, divides_exactly(g, rounding), divisor, expr_constant(g, 32, 0));
    return expr_apply(g, OP_REMAINDER, rounding->value, divisor);
}
