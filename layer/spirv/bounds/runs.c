#include "spirv/bounds/runs.h"

#include "base/macros.h"
#include "spirv/symbolic/expr.h"

enum { MAX_ACCESSES = 16, MAX_NESTING = 4, MAX_REACH = 1 << 20 };

// Unless `all` is everything, each value is all.low + k * pitch + [0, run.span] for some k >= 0.
typedef struct {
    Bound all, run, pitch;
} Runs;

static Runs runs_of(Lowering *l, Expr expr, Expr guard, uint64_t reach, uint32_t nesting);

static bool is_zero(const Lowering *l, Bound bound) {
    Range range;
    return bound_is_constant(l, bound, &range) && !range.low && !range.span;
}

static Runs single_run(Lowering *l, Expr expr, Expr guard) {
    Bound all = lower(l, expr, guard);
    return (Runs){all, all, bound_number(l, 0)};
}

static Bound common_pitch(Lowering *l, Bound a, Bound b) {
    if (a == b || is_zero(l, a) || is_zero(l, b))
        return is_zero(l, a) ? b : a;
    return bound_apply(l, OP_PITCH, 64, 0, a, b, bound_range(l, range_full(1)));
}

// A product of something that varies and something that only the dispatch knows.
static bool is_row_term(const Graph *g, Expr term) {
    return expr_is(g, term, OP_MULTIPLY) && !graph_node(g, graph_operand(g, term, 1))->varying;
}

// A bit for each term that moves a value by no more than the others already `reach`.
static uint32_t terms_within_a_run(const Graph *g, const Sum *sum, uint64_t reach) {
    uint32_t within = 0, before;
    do {
        before = within;
        for (unsigned i = 0; i < sum->count; i++) {
            const Node *node = graph_node(g, sum->terms[i].expr);
            uint64_t factor = sum->terms[i].factor;
            uint64_t size = MIN(factor, -factor & bit_mask(sum->bits));
            if (within >> i & 1 ||
                (node->varying && (size > reach || is_row_term(g, sum->terms[i].expr))))
                continue;
            within |= 1U << i;
            if (node->varying && node->range.span < MAX_REACH)
                reach = MIN(reach + size * node->range.span, MAX_REACH);
        }
    } while (within != before);
    return within;
}

static void add_between_runs(Lowering *l, Runs *runs, Term term, Expr guard) {
    Graph *g = &l->shader->graph;
    unsigned bits = expr_bits(g, term.expr);
    bool row = is_row_term(g, term.expr);
    Expr unit = row ? graph_operand(g, term.expr, 1) : expr_constant(g, bits, 1);
    Bound multiples = lower(l, row ? graph_operand(g, term.expr, 0) : term.expr, guard);
    Bound factor = lower(l, expr_affine(g, unit, term.factor, 0), guard);
    runs->all = bound_apply(l, OP_MULTIPLY, bits, 0, multiples, factor, runs->all);
    // A constant pitch stays one, and so costs a dispatch nothing.
    runs->pitch = bound_apply(l, OP_PITCH, bits, 0, runs->pitch, factor,
                              row ? multiples : bound_range(l, range_full(1)));
}

// Looks into the extension of an index, and the division of a byte offset.
static bool find_nested_runs(Lowering *l, Term term, Expr guard, uint64_t reach, uint32_t nesting,
                             Runs *runs) {
    Graph *g = &l->shader->graph;
    Node node = *graph_node(g, term.expr);
    Expr inner = graph_operand(g, term.expr, 0), divisor = graph_operand(g, term.expr, 1);
    unsigned bits = expr_bits(g, inner);
    uint64_t by = expr_is(g, divisor, OP_CONSTANT) ? expr_value(g, divisor) : 0;
    bool extends = node.op == OP_RESIZE && bits < node.bits;
    if (!(extends || (node.op == OP_DIVIDE && by - 1 < MAX_REACH)) || !node.varying ||
        node.bits < 32 || term.factor > reach || nesting == MAX_NESTING)
        return false;
    reach = MIN(reach / term.factor * (extends ? 1 : by), MAX_REACH);
    *runs = runs_of(l, inner, guard, reach, nesting + 1);
    if (is_zero(l, runs->pitch))
        return false;
    Bound second = extends ? NONE : bound_number(l, by);
    unsigned detail = extends ? node.bits : 0;
    runs->run = bound_apply(l, OP_FIRST_RUN, bits, false, runs->all, runs->run, NONE);
    runs->run = bound_apply(l, node.op, bits, detail, runs->run, second, NONE);
    runs->all = bound_apply(l, node.op, bits, detail, runs->all, second, NONE);
    if (!extends)
        runs->pitch = bound_apply(
            l, OP_SELECT, 64, 0, bound_apply(l, OP_REMAINDER, 64, 0, runs->pitch, second, NONE),
            bound_number(l, 1), bound_apply(l, OP_DIVIDE, 64, 0, runs->pitch, second, NONE));
    return true;
}

// Steps of up to `reach` are taken to stay within a run. Any choice is sound.
static Runs runs_of(Lowering *l, Expr expr, Expr guard, uint64_t reach, uint32_t nesting) {
    Graph *g = &l->shader->graph;
    Sum sum;
    sum_of(g, &sum, expr);
    Sum rest = {.bits = sum.bits, .constant = sum.constant};
    Bound zero = bound_number(l, 0);
    Runs runs = {zero, zero, zero}, nested;
    uint32_t within = terms_within_a_run(g, &sum, reach);
    for (unsigned i = 0; i < sum.count && !lowering_exhausted(l); i++) {
        Term term = sum.terms[i];
        if (!(within >> i & 1)) {
            add_between_runs(l, &runs, term, guard);
        } else if (find_nested_runs(l, term, guard, reach, nesting, &nested)) {
            runs.all = bound_add_scaled(l, sum.bits, runs.all, nested.all, term.factor);
            runs.run = bound_add_scaled(l, sum.bits, runs.run, nested.run, term.factor);
            nested.pitch = bound_add_scaled(l, 64, zero, nested.pitch, term.factor);
            runs.pitch = common_pitch(l, runs.pitch, nested.pitch);
        } else {
            rest.terms[rest.count++] = term;
        }
    }
    if (is_zero(l, runs.pitch) || lowering_exhausted(l))
        return single_run(l, expr, guard);
    Bound others = lower(l, sum_finish(g, &rest), guard);
    runs.all = bound_apply(l, OP_ADD, sum.bits, 0, runs.all, others, NONE);
    if (rest.count) // A constant moves a run, and does not lengthen it.
        runs.run = bound_apply(l, OP_ADD, sum.bits, 0, runs.run, others, NONE);
    return runs;
}

// Whether it is already plain that the run fills its pitch.
static bool leaves_no_gap(const Lowering *l, Bound run, Bound pitch, uint32_t width) {
    Range length, distance;
    uint64_t least = bound_is_constant(l, run, &length) ? length.span : 0;
    least = add_saturating(least, width);
    return least > UINT32_MAX ||
           (bound_is_constant(l, pitch, &distance) && distance.low && distance.low <= least);
}

Bound lower_stride(Lowering *l, const uint16_t *slot_of, uint32_t slot) {
    Bound first_runs[MAX_ACCESSES], pitch = bound_number(l, 0);
    uint32_t count = 0;
    for (uint32_t i = 0; i < l->shader->accesses.count; i++) {
        const Access *access = &l->shader->accesses.items[i];
        if (slot_of[i] != slot)
            continue;
        lowering_renew(l);
        bool bytes =
            access->slot.target == TARGET_STORAGE_BUFFER || access->slot.target == TARGET_ADDRESS;
        if (!bytes || expr_bits(&l->shader->graph, access->at[AXIS_X]) != 64 ||
            count == MAX_ACCESSES || lowering_exhausted(l))
            return NONE;
        Runs runs = runs_of(l, access->at[AXIS_X], access->guard, MIN(access->width, MAX_REACH), 0);
        pitch = common_pitch(l, pitch, runs.pitch);
        if (leaves_no_gap(l, runs.run, pitch, access->width))
            return NONE;
        Bound last_byte = bound_range(l, (Range){0, access->width - 1});
        Bound bytes_of_run = bound_apply(l, OP_ADD, 64, 0, runs.run, last_byte, NONE);
        first_runs[count++] = bound_apply(l, OP_FIRST_RUN, 64, true, runs.all, bytes_of_run, NONE);
    }
    if (!count || is_zero(l, pitch))
        return NONE;
    for (uint32_t i = 1; i < count; i++)
        first_runs[0] = bound_apply(l, OP_JOIN_RUNS, 64, 0, first_runs[0], first_runs[i], pitch);
    return lower_touch_runs(l, slot, first_runs[0], pitch);
}
