#include "spirv/symbolic/induction.h"

#include "spirv/symbolic/guard.h"

static bool split_linear(Graph *g, Expr counter, Expr value, CounterTest *test) {
    Sum all;
    sum_of(g, &all, value);
    Sum start = {.bits = all.bits, .constant = all.constant}, step = {.bits = all.bits};
    Expr count = expr_resize(g, counter, all.bits);
    for (unsigned i = 0; i < all.count; i++) {
        Term term = all.terms[i];
        Expr a = graph_operand(g, term.expr, 0), b = graph_operand(g, term.expr, 1);
        Expr other = a == count ? b : a;
        if (term.expr == count)
            step.constant = term.factor;
        else if (expr_is_invariant(g, term.expr, counter))
            sum_add(g, &start, term.expr, term.factor);
        else if (expr_is(g, term.expr, OP_MULTIPLY) && (a == count || b == count) &&
                 expr_is_invariant(g, other, counter))
            sum_add(g, &step, other, term.factor);
        else
            return false;
    }
    test->start = sum_finish(g, &start);
    test->step = sum_finish(g, &step);
    return test->start && test->step;
}

static bool unequal_test(Graph *g, Expr counter, Comparison fact, CounterTest *test) {
    unsigned bits = expr_bits(g, fact.sides[0]);
    if (!split_linear(g, counter, expr_subtract(g, fact.sides[0], fact.sides[1]), test) ||
        !expr_is(g, test->step, OP_CONSTANT))
        return false;
    uint64_t step = expr_value(g, test->step);
    *test = (CounterTest){expr_constant(g, bits, 0), expr_constant(g, bits, 1),
                          expr_affine(g, test->start, -step, 0)};
    return step == 1 || step == bit_mask(bits);
}

bool counter_test(Graph *g, Expr counter, Expr fact, CounterTest *test) {
    Comparison comparison = fact_comparison(g, fact);
    if (comparison.op == OP_EQUAL && !comparison.holds)
        return unequal_test(g, counter, comparison, test);
    Expr low = comparison.sides[!comparison.holds], high = comparison.sides[comparison.holds];
    bool ascending = expr_is_invariant(g, high, counter);
    if (comparison.op != OP_LESS || ascending == expr_is_invariant(g, low, counter))
        return false;
    test->inclusive = !comparison.holds;
    test->limit = ascending ? high : expr_complement(g, low);
    return split_linear(g, counter, ascending ? low : expr_complement(g, high), test);
}
