#include "spirv/bounds/lower.h"

#include "base/macros.h"
#include "spirv/symbolic/guard.h"
#include "spirv/symbolic/induction.h"

// A sum is narrowed by this many facts, and choices nested this deep add theirs.
enum { MAX_MATCHES = 3, MAX_SELECT_DEPTH = 2, MAX_DEPTH = 128 };
// One access may take this much work, so that a hard one leaves some for the rest.
enum { ACCESS_WORK = 1 << 14, TOTAL_WORK = 1 << 19, MAX_TANGLE = 16 };

// Kinds of entries in Lowering.done.
typedef enum { DONE_RANGE, DONE_FEASIBLE, DONE_TEST, DONE_PASSED_TEST, DONE_VARYING_PART } Done;

static const Range TRUE_RANGE = {1, 0};

static uint64_t key_of(Done kind, Expr expr, uint32_t where) {
    return (uint64_t)kind << 60 | (uint64_t)where << 30 | expr;
}

bool lowering_init(Lowering *l, Shader *shader, bool for_witness, uint32_t max_steps) {
    *l = (Lowering){shader, for_witness, max_steps};
    shader->graph.work = 0;
    lowering_renew(l);
    return graph_init(&l->steps);
}

void lowering_renew(Lowering *l) {
    l->work_limit = MIN(l->shader->graph.work + l->steps.work + ACCESS_WORK, TOTAL_WORK);
}

void lowering_free(Lowering *l) {
    graph_free(&l->steps);
    free(l->done.entries);
}

bool lowering_exhausted(const Lowering *l) {
    const Graph *g = &l->shader->graph;
    return l->steps.nodes.count > l->max_steps || l->depth > MAX_DEPTH ||
           g->work + l->steps.work > l->work_limit ||
           g->nodes.count > GRAPH_MAX_NODES - GRAPH_MAX_NODES / 16;
}

// Decoders compute at length on what they load. Facts cost much there, and tell little.
static bool is_tangled(const Graph *g, Expr expr) {
    const Node *node = graph_node(g, expr);
    return node->cause && node->depth > MAX_TANGLE && node->op != OP_SUM;
}

Bound bound_range(Lowering *l, Range range) {
    return graph_intern(&l->steps, (Node){.op = OP_CONSTANT, .value = range.low, .range = range},
                        nullptr);
}

static bool is_range(const Lowering *l, Bound bound, Range wanted) {
    Range range;
    return bound_is_constant(l, bound, &range) && range.low == wanted.low &&
           range.span == wanted.span;
}

// The answer, if the operation adds nothing to what its operands say; else NONE.
static Bound shortcut(Lowering *l, Op op, unsigned bits, Bound a, Bound b, Bound c) {
    bool a_full = is_range(l, a, range_full(bits)), b_full = is_range(l, b, range_full(bits));
    switch (op) {
    case OP_ADD:
        if (a_full || b_full)
            return a_full ? a : b;
        return is_range(l, b, (Range){}) ? a : is_range(l, a, (Range){}) ? b : NONE;
    case OP_MULTIPLY:
        return is_range(l, c, range_full(bits)) ? c : NONE;
    case OP_LESS:
    case OP_EQUAL:
        return !l->for_witness && (a_full || b_full) ? bound_range(l, range_full(1)) : NONE;
    case OP_AND:
        return bits > 1                     ? NONE
               : is_range(l, a, TRUE_RANGE) ? b
               : is_range(l, b, TRUE_RANGE) ? a
                                            : NONE;
    case OP_SELECT:
        return b == c ? b : NONE;
    case OP_IF_EQUAL:
        return a == b || b_full ? a : a_full ? b : NONE;
    default:
        return NONE;
    }
}

Bound bound_apply(Lowering *l, Op op, unsigned bits, uint64_t detail, Bound a, Bound b, Bound c) {
    Term operands[] = {{a}, {b}, {c}};
    Range ranges[3];
    bool known = op < OP_PUSH;
    for (int i = 0; i < 3; i++)
        known &= bound_is_constant(l, operands[i].expr, &ranges[i]) || !operands[i].expr;
    if (known)
        return bound_range(
            l, range_apply(op, bits, (unsigned)detail, ranges[0], ranges[1], ranges[2]));
    Bound simple = shortcut(l, op, bits, a, b, c);
    return simple ? simple
                  : graph_intern(&l->steps,
                                 (Node){.op = op, .bits = bits, .count = 3, .value = detail},
                                 operands);
}

Bound bound_add_scaled(Lowering *l, unsigned bits, Bound total, Bound term, uint64_t factor) {
    factor &= bit_mask(bits);
    if (factor == 1)
        return bound_apply(l, OP_ADD, bits, 0, total, term, NONE);
    return bound_apply(l, OP_MULTIPLY, bits, 0, term, bound_number(l, factor), total);
}

// The terms of a sum that differ within a dispatch.
static Expr varying_part(Lowering *l, Expr expr) {
    Graph *g = &l->shader->graph;
    if (!expr_is(g, expr, OP_SUM))
        return expr;
    Expr known = id_map_get(&l->done, key_of(DONE_VARYING_PART, expr, 0));
    if (known)
        return known;
    Sum part = {.bits = expr_bits(g, expr)};
    for (uint32_t i = 0; i < graph_node(g, expr)->count; i++) {
        Term term = graph_term(g, expr, i);
        if (graph_node(g, term.expr)->varying)
            part.terms[part.count++] = term;
    }
    known = sum_finish(g, &part);
    id_map_put(&l->done, key_of(DONE_VARYING_PART, expr, 0), known);
    return known;
}

static Bound lower_sum(Lowering *l, Expr expr, uint32_t where) {
    Graph *g = &l->shader->graph;
    Node node = *graph_node(g, expr);
    Bound fixed = bound_number(l, node.value), total = bound_number(l, 0);
    for (uint32_t i = 0; i < node.count; i++) {
        Term term = graph_term(g, expr, i);
        Bound part = lower(l, term.expr, where);
        Range unused;
        Bound *into = bound_is_constant(l, part, &unused) ? &fixed : &total;
        *into = bound_add_scaled(l, node.bits, *into, part, term.factor);
    }
    return bound_apply(l, OP_ADD, node.bits, 0, total, fixed, NONE);
}

static Bound lower_select(Lowering *l, Expr expr, uint32_t where) {
    Graph *g = &l->shader->graph;
    Expr condition = graph_operand(g, expr, 0);
    Bound test = lower(l, condition, where), ways[2];
    Range decided;
    if (bound_is_constant(l, test, &decided) && !decided.span)
        return lower(l, graph_operand(g, expr, decided.low ? 1 : 2), where);
    bool narrows = !l->for_witness && !is_tangled(g, expr) && l->select_depth < MAX_SELECT_DEPTH &&
                   graph_node(g, condition)->varying;
    l->select_depth += narrows;
    for (uint32_t i = 0; i < 2; i++) {
        Expr way = graph_operand(g, expr, 1 + i), guard = where;
        if (narrows && graph_node(g, way)->varying & graph_node(g, condition)->varying)
            guard = guard_and(g, where, i ? expr_not(g, condition) : condition);
        ways[i] = lower(l, way, narrows && guard == EXPR_FALSE ? where : guard);
    }
    l->select_depth -= narrows;
    return bound_apply(l, OP_SELECT, expr_bits(g, expr), 0, test, ways[0], ways[1]);
}

// The values of the counter, if all earlier iterations passed `fact`, and perhaps this one.
static Bound lower_test(Lowering *l, const Loop *loop, Expr fact, bool passed) {
    Graph *g = &l->shader->graph;
    uint64_t key = key_of(passed ? DONE_PASSED_TEST : DONE_TEST, fact, loop->counter);
    Bound counts = id_map_get(&l->done, key);
    CounterTest test;
    if (counts)
        return counts;
    counts = bound_range(l, range_full(32));
    if (counter_test(g, loop->counter, fact, &test)) {
        unsigned bits = expr_bits(g, test.limit);
        Bound start = lower(l, test.start, loop->entry), limit = lower(l, test.limit, loop->entry);
        Bound gap = lower(l, expr_subtract(g, test.limit, test.start), loop->entry);
        Bound distance = bound_apply(l, OP_DISTANCE, bits, 0, start, limit, gap);
        counts = bound_apply(l, OP_ITERATIONS, bits,
                             (test.inclusive ? ITERATIONS_INCLUSIVE : 0) |
                                 (passed ? ITERATIONS_PASSED : 0),
                             distance, limit, lower(l, test.step, loop->entry));
    }
    id_map_put(&l->done, key, counts);
    return counts;
}

static Bound chosen_counter(Lowering *l, uint32_t index, uint32_t running) {
    const Loop *loops = l->shader->loops.items;
    while (running && running != index)
        running = loops[running].parent;
    if (!running || loops[index].depth > WITNESS_MAX_LOOPS)
        return bound_range(l, range_full(32));
    return bound_apply(l, OP_VARIABLE, 32, VARIABLE_COUNT + loops[index].depth - 1, NONE, NONE,
                       NONE);
}

static Bound lower_counter(Lowering *l, uint32_t index, uint32_t where) {
    Graph *g = &l->shader->graph;
    const Loop *loop = &l->shader->loops.items[index];
    if (loop->repeat == EXPR_FALSE)
        return bound_number(l, 0);
    if (l->for_witness)
        return chosen_counter(l, index, where);
    Bound counts = bound_range(l, range_full(32));
    EACH_LINK (link, g, loop->repeat) {
        Expr fact = guard_fact(g, link);
        if (expr_is_invariant(g, fact, loop->counter))
            continue;
        Bound allowed = lower_test(l, loop, fact, guard_decide(g, where, fact) == EXPR_TRUE);
        counts = bound_apply(l, OP_IF_EQUAL, 32, 0, counts, allowed, NONE);
    }
    return counts;
}

// From the ranges of its operands alone.
static Bound lower_operation(Lowering *l, Expr expr, uint32_t where) {
    Graph *g = &l->shader->graph;
    Node node = *graph_node(g, expr);
    Expr a = graph_operand(g, expr, 0), b = graph_operand(g, expr, 1);
    switch (node.op) {
    case OP_SUM:
        return lower_sum(l, expr, where);
    case OP_SELECT:
        return lower_select(l, expr, where);
    case OP_COUNTER:
        return lower_counter(l, (uint32_t)node.value, where);
    case OP_PUSH:
    case OP_GROUP_COUNT:
        return bound_apply(l, node.op, node.bits, node.value, NONE, NONE, NONE);
    case OP_GROUP_ID:
        return bound_apply(l, l->for_witness ? OP_VARIABLE : OP_GROUP_ID, 32, node.value, NONE,
                           NONE, NONE);
    case OP_VARIABLE:
        if (!l->for_witness)
            return bound_range(l, node.range);
        return bound_apply(l, OP_VARIABLE, 32, node.value, bound_range(l, node.range), NONE, NONE);
    case OP_SIZE:
        if (!l->for_witness)
            return bound_range(l, node.range);
        return bound_apply(l, OP_SIZE, 64, 0, lower(l, a, where), bound_number(l, node.value),
                           NONE);
    case OP_UNKNOWN:
    case OP_PLACEHOLDER:
        return bound_range(l, node.range);
    default:
        break;
    }
    Bound first = lower(l, a, where), second = b ? lower(l, b, where) : NONE;
    return bound_apply(l, node.op == OP_GUARD ? OP_AND : node.op, expr_bits(g, a),
                       node.op == OP_RESIZE ? node.bits : 0, first, second, NONE);
}

// The range of one side of a fact, narrowed by the other; NONE if that says nothing.
static Bound lower_side(Lowering *l, Comparison fact, int side, Expr before) {
    unsigned bits = expr_bits(&l->shader->graph, fact.sides[0]);
    Bound other = lower(l, fact.sides[!side], before);
    if (is_range(l, other, range_full(bits)))
        return NONE;
    Op op = fact.holds == (side == 0) ? OP_IF_BELOW : OP_IF_ABOVE;
    if (fact.op == OP_EQUAL)
        op = fact.holds ? OP_IF_EQUAL : OP_IF_UNEQUAL;
    return bound_apply(l, op, bits, fact.op == OP_LESS && fact.holds,
                       lower(l, fact.sides[side], before), other, NONE);
}

static uint32_t term_count(const Graph *g, Expr sum) {
    return expr_is(g, sum, OP_SUM) ? graph_node(g, sum)->count : 1;
}

static Term term_of(const Graph *g, Expr sum, uint32_t index) {
    return expr_is(g, sum, OP_SUM) ? graph_term(g, sum, index) : (Term){sum, 1};
}

// How many times `part` can be taken out of `whole` to leave fewer terms; 0 if it cannot.
static int64_t times_inside(const Graph *g, Expr whole, Expr part) {
    unsigned bits = expr_bits(g, whole);
    uint32_t whole_count = term_count(g, whole), part_count = term_count(g, part);
    int64_t times = 0;
    int saved = 0;
    for (uint32_t i = 0, k = 0; i < part_count; i++) {
        Term term = term_of(g, part, i);
        while (k < whole_count && term_of(g, whole, k).expr < term.expr)
            k++;
        if (k == whole_count || term_of(g, whole, k).expr != term.expr) {
            saved--;
            continue;
        }
        uint64_t has = term_of(g, whole, k).factor;
        int64_t each = sign_extend(term.factor, bits);
        if (!times && each)
            times = each == -1 ? (int64_t)-(uint64_t)sign_extend(has, bits)
                               : sign_extend(has, bits) / each;
        saved += ((uint64_t)times * term.factor & bit_mask(bits)) == has;
    }
    return saved > 0 ? times : 0;
}

// What a comparison puts bounds on: one side, what that side divides, or the gap from that side
// up to the other.
typedef enum { SUBJECT_SIDE, SUBJECT_DIVIDEND, SUBJECT_GAP } SubjectKind;
enum { MAX_SUBJECTS = 6 };

typedef struct {
    SubjectKind kind;
    Expr value;
    Comparison fact;
    int side;
    Expr before; // The guard ahead of the fact.
} Subject;

// A test of lane < count - first bounds first + lane.
static uint32_t list_gaps(Lowering *l, Subject gap, Subject *subjects) {
    Graph *g = &l->shader->graph;
    Expr low = gap.fact.sides[gap.side], high = gap.fact.sides[!gap.side];
    bool below_both = expr_is(g, high, OP_MIN);
    uint32_t count = 0;
    for (uint32_t i = 0; i < 1U + below_both; i++) {
        Expr limit = gap.fact.sides[!gap.side] = below_both ? graph_operand(g, high, i) : high;
        if (!graph_node(g, low)->varying || !graph_node(g, limit)->varying)
            continue;
        gap.value = expr_subtract(g, limit, low);
        if (term_count(g, varying_part(l, gap.value)) > 1)
            subjects[count++] = gap;
    }
    return count;
}

// Those of a guard's last fact that vary with any of `varying`.
static uint32_t list_subjects(Lowering *l, Expr link, uint32_t varying, Subject *subjects) {
    Graph *g = &l->shader->graph;
    Comparison fact = fact_comparison(g, guard_fact(g, link));
    Expr before = guard_parent(g, link);
    uint32_t count = 0, related = 0;
    for (int side = 0; side < 2 && (fact.op == OP_LESS || fact.op == OP_EQUAL); side++) {
        Expr value = fact.sides[side];
        if (!(graph_node(g, value)->varying & varying))
            continue;
        related++;
        subjects[count++] = (Subject){SUBJECT_SIDE, value, fact, side, before};
        if (expr_is(g, value, OP_DIVIDE))
            subjects[count++] =
                (Subject){SUBJECT_DIVIDEND, graph_operand(g, value, 0), fact, side, before};
    }
    if (related == 2 && fact.op == OP_LESS)
        count +=
            list_gaps(l, (Subject){SUBJECT_GAP, NONE, fact, !fact.holds, before}, subjects + count);
    return count;
}

// NONE if the fact says nothing.
static Bound lower_subject(Lowering *l, Subject at) {
    Graph *g = &l->shader->graph;
    unsigned bits = expr_bits(g, at.value);
    Expr side = at.fact.sides[at.side];
    if (at.kind == SUBJECT_GAP) {
        Bound low = lower(l, side, at.before), high = lower(l, at.fact.sides[!at.side], at.before);
        Bound gap = bound_apply(l, OP_DISTANCE, bits, 0, low, high, lower(l, at.value, at.before));
        return bound_apply(l, OP_IF_ABOVE, bits, at.fact.holds, gap, bound_number(l, 0), NONE);
    }
    Bound range = lower_side(l, at.fact, at.side, at.before);
    if (!range || at.kind == SUBJECT_SIDE)
        return range;
    Bound dividend = lower(l, at.value, at.before);
    return bound_apply(l, OP_IF_QUOTIENT, bits, 0, dividend,
                       lower(l, graph_operand(g, side, 1), at.before), range);
}

// The range of `value`, which is the subject or the narrow number that the subject extends.
static Bound narrowed_value(Lowering *l, Subject at, Expr value) {
    Graph *g = &l->shader->graph;
    Expr side = at.value;
    Bound range = lower_subject(l, at);
    if (!range || value == side)
        return range;
    unsigned bits = expr_bits(g, side);
    Expr rest = expr_subtract(g, varying_part(l, side), side);
    range = bound_apply(l, OP_ADD, bits, 0, range, lower(l, rest, at.before), NONE);
    return bound_apply(l, OP_RESIZE, bits, expr_bits(g, value), range, NONE, NONE);
}

// What one subject of a fact says about `expr`, whose terms all vary; NONE if nothing.
static Bound bound_by_subject(Lowering *l, Expr expr, Expr guard, Subject at, bool *complete) {
    Graph *g = &l->shader->graph;
    unsigned bits = expr_bits(g, expr);
    Expr value = at.value, part = varying_part(l, value);
    if (expr_bits(g, value) > bits && expr_is(g, part, OP_RESIZE)) {
        value = graph_operand(g, part, 0);
        part = varying_part(l, value);
    }
    // A fact about a single term reaches a sum through that term.
    if (expr_bits(g, value) != bits || (part != expr && !expr_is(g, part, OP_SUM)))
        return NONE;
    int64_t times = times_inside(g, expr, part), scale = times ? 0 : times_inside(g, part, expr);
    if (!times && (scale < 2 || expr_affine(g, expr, (uint64_t)scale, 0) != part))
        return NONE;
    Bound known = narrowed_value(l, at, value);
    if (!known)
        return NONE;
    *complete = part == expr && at.kind != SUBJECT_GAP;
    if (times) {
        Bound rest = lower(l, expr_add_scaled(g, expr, value, -(uint64_t)times), guard);
        return bound_add_scaled(l, bits, rest, known, (uint64_t)times);
    }
    Bound unscaled = lower(l, expr, at.before);
    known = bound_apply(l, OP_ADD, bits, 0, known,
                        lower(l, expr_subtract(g, part, value), at.before), NONE);
    return bound_apply(l, OP_IF_SCALED, bits, 0, unscaled,
                       bound_add_scaled(l, bits, bound_number(l, 0), unscaled, (uint64_t)scale),
                       known);
}

static Bound lower_varying(Lowering *l, Expr expr, Expr guard) {
    Graph *g = &l->shader->graph;
    unsigned bits = expr_bits(g, expr), matches = 0;
    uint32_t varying = graph_node(g, expr)->varying;
    Bound range = lower_operation(l, expr, is_tangled(g, expr) ? EXPR_TRUE : guard);
    bool complete = false; // A fact about all of it, whose range includes the earlier facts.
    graph_spend(g, graph_node(g, guard)->depth / 4);
    EACH_LINK (link, g, guard) {
        Subject subjects[MAX_SUBJECTS];
        for (uint32_t i = 0, count = list_subjects(l, link, varying, subjects); i < count; i++) {
            Bound known = bound_by_subject(l, expr, guard, subjects[i], &complete);
            if (!known)
                continue;
            bool includes = complete && lower(l, expr, guard_parent(g, link)) == range;
            range = includes ? known : bound_apply(l, OP_IF_EQUAL, bits, 0, range, known, NONE);
            if (complete || ++matches == MAX_MATCHES)
                return range;
        }
    }
    return range;
}

static Bound lower_uncached(Lowering *l, Expr expr, uint32_t where) {
    Graph *g = &l->shader->graph;
    unsigned bits = expr_bits(g, expr);
    if (l->for_witness || !graph_node(g, expr)->varying)
        return lower_operation(l, expr, where);
    if (bits == 1) {
        Expr decided = guard_decide(g, where, expr);
        if (decided != expr)
            return bound_number(l, decided == EXPR_TRUE);
        return is_tangled(g, expr) ? bound_range(l, range_full(1))
                                   : lower_operation(l, expr, where);
    }
    Expr part = varying_part(l, expr);
    if (part == expr)
        return lower_varying(l, expr, where);
    Bound varying = lower(l, part, where);
    return bound_apply(l, OP_ADD, bits, 0, varying, lower(l, expr_subtract(g, expr, part), where),
                       NONE);
}

Bound lower(Lowering *l, Expr expr, uint32_t where) {
    Graph *g = &l->shader->graph;
    const Node *node = graph_node(g, expr);
    if (!node->bits || !node->range.span)
        return bound_range(l, node->bits ? node->range : range_full(64));
    // Dropping what cannot matter lets more accesses share the result.
    if (l->for_witness)
        where = node->newest ? where : 0;
    else
        while (expr_is(g, where, OP_GUARD) &&
               !(graph_node(g, guard_fact(g, where))->varying & node->varying))
            where = guard_parent(g, where);
    uint64_t key = key_of(DONE_RANGE, expr, where);
    Bound range = id_map_get(&l->done, key);
    if (range || lowering_exhausted(l))
        return range ? range : bound_range(l, node->range);
    l->depth++;
    graph_spend(g, 2);
    range = lower_uncached(l, expr, where);
    l->depth--;
    id_map_put(&l->done, key, range);
    return range;
}

Bound lower_feasible(Lowering *l, Expr guard) {
    Graph *g = &l->shader->graph;
    if (!expr_is(g, guard, OP_GUARD))
        return bound_number(l, guard != EXPR_FALSE);
    uint64_t key = key_of(DONE_FEASIBLE, guard, 0);
    Bound feasible = id_map_get(&l->done, key);
    if (feasible)
        return feasible;
    feasible = lower_feasible(l, guard_parent(g, guard));
    Bound fact = lower(l, guard_fact(g, guard), guard_parent(g, guard));
    if (is_range(l, fact, (Range){}))
        feasible = fact;
    else if (!is_range(l, fact, range_full(1)) && !is_range(l, feasible, (Range){}))
        feasible = bound_apply(l, OP_AND, 1, 0, feasible, fact, NONE);
    id_map_put(&l->done, key, feasible);
    return feasible;
}
