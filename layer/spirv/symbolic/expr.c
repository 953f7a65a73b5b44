#include "spirv/symbolic/expr.h"

#include <string.h>

#include "base/macros.h"
#include "spirv/symbolic/rounding.h"

Expr expr_constant(Graph *g, unsigned bits, uint64_t value) {
    value &= bit_mask(bits);
    if (bits <= 1)
        return bits ? EXPR_FALSE + (Expr)value : NONE;
    return graph_intern(
        g, (Node){.op = OP_CONSTANT, .bits = bits, .value = value, .range = {value}}, nullptr);
}

Expr expr_unknown(Graph *g, unsigned bits, uint32_t cause) {
    Node node = {.op = OP_UNKNOWN, .bits = bits, .cause = cause, .range = range_full(bits)};
    return bits ? graph_fresh(g, node, nullptr) : NONE;
}

Expr expr_unknown_up_to(Graph *g, Expr most, uint32_t cause) {
    return expr_apply(g, OP_MIN, expr_unknown(g, expr_bits(g, most), cause), most);
}

Expr expr_push(Graph *g, unsigned bits, uint32_t offset) {
    Node node = {.op = OP_PUSH, .bits = bits, .value = offset, .range = range_full(bits)};
    node.push_words = BIT(offset / 4) | BIT((offset + bits / 8 - 1) / 4);
    return graph_intern(g, node, nullptr);
}

Expr expr_variable(Graph *g, Variable variable, uint32_t count) {
    if (count == 1)
        return expr_constant(g, 32, 0);
    Node node = {.op = variable < VARIABLE_LOCAL_X ? OP_GROUP_ID : OP_VARIABLE, .bits = 32};
    node.value = variable;
    node.varying = 1U << variable;
    node.range.span = count - 1;
    return graph_intern(g, node, nullptr);
}

Expr expr_size(Graph *g, uint64_t query, Expr element) {
    Node node = {.op = OP_SIZE, .bits = 64, .count = 1, .cause = CAUSE_SIZE, .value = query};
    node.varying = 1U << VARIABLE_COUNT;
    node.range.span = INT64_MAX;
    return expr_bits(g, element) ? graph_intern(g, node, &(Term){element}) : NONE;
}

// Folds what its range decides, and cuts off what is too deep to follow by recursion.
static Expr number(Graph *g, Node node, const Term *operands) {
    if (!node.range.span)
        return expr_constant(g, node.bits, node.range.low);
    Expr expr = graph_intern(g, node, operands);
    if (graph_node(g, expr)->depth <= GRAPH_MAX_DEPTH)
        return expr;
    return expr_unknown(g, node.bits, CAUSE_OPERATION);
}

static Expr operation(Graph *g, Op op, unsigned bits, Expr a, Expr b, Expr c) {
    Node node = {.op = op, .bits = bits, .count = 1 + (b != NONE) + (c != NONE)};
    node.range =
        range_apply(op, op == OP_SELECT ? bits : expr_bits(g, a), bits, graph_node(g, a)->range,
                    graph_node(g, b)->range, graph_node(g, c)->range);
    return number(g, node, (Term[]){{a}, {b}, {c}});
}

static Expr sum_intern(Graph *g, const Sum *sum) {
    if (!sum->bits)
        return NONE;
    if (sum->count == 1 && sum->terms[0].factor == 1 && !sum->constant)
        return sum->terms[0].expr;
    Node node = {.op = OP_SUM, .bits = sum->bits, .count = sum->count, .value = sum->constant};
    node.range.low = sum->constant;
    for (unsigned i = 0; i < sum->count; i++)
        node.range =
            range_apply(OP_MULTIPLY, sum->bits, 0, graph_node(g, sum->terms[i].expr)->range,
                        (Range){sum->terms[i].factor}, node.range);
    return number(g, node, sum->terms);
}

static void sum_add_term(Graph *g, Sum *sum, Expr expr, uint64_t factor) {
    factor &= bit_mask(sum->bits);
    unsigned at = 0;
    while (at < sum->count && sum->terms[at].expr < expr)
        at++;
    Term *term = sum->terms + at;
    if (at < sum->count && term->expr == expr) {
        term->factor = (term->factor + factor) & bit_mask(sum->bits);
        if (!term->factor)
            memmove(term, term + 1, (--sum->count - at) * sizeof *term);
    } else if (factor && sum->count == SUM_MAX_TERMS) {
        sum->terms[0] = (Term){sum_intern(g, sum), 1};
        sum->count = 1;
        sum->constant = 0;
        sum_add_term(g, sum, expr, factor);
    } else if (factor) {
        memmove(term + 1, term, (sum->count++ - at) * sizeof *term);
        *term = (Term){expr, factor};
    }
}

void sum_add(Graph *g, Sum *sum, Expr expr, uint64_t factor) {
    if (expr_bits(g, expr) != sum->bits)
        expr = expr_unknown(g, sum->bits, CAUSE_OPERATION);
    if (!expr_is(g, expr, OP_SUM) && !expr_is(g, expr, OP_CONSTANT)) {
        sum_add_term(g, sum, expr, factor);
        return;
    }
    sum->constant = (sum->constant + expr_value(g, expr) * factor) & bit_mask(sum->bits);
    for (uint32_t i = 0; i < graph_node(g, expr)->count; i++) {
        Term term = graph_term(g, expr, i);
        sum_add_term(g, sum, term.expr, term.factor * factor);
    }
}

void sum_of(Graph *g, Sum *sum, Expr expr) {
    sum->bits = expr_bits(g, expr);
    sum->count = 0;
    sum->constant = 0;
    sum_add(g, sum, expr, 1);
}

// Intervals cannot see that x - (x / d) * d is small, so it becomes x % d.
Expr sum_finish(Graph *g, const Sum *sum) {
    for (unsigned i = 0; i < sum->count && sum->count > 1; i++) {
        Term term = sum->terms[i];
        Rounding rounding;
        if (!(term.factor & sign_bit(sum->bits)) || !match_rounding(g, term, &rounding))
            continue;
        Sum shorter = *sum;
        sum_add_term(g, &shorter, term.expr, -term.factor);
        sum_add(g, &shorter, rounding.value, rounding.times);
        if (shorter.count + 1 >= sum->count)
            continue;
        sum_add(g, &shorter, rounding_remainder(g, &rounding), -rounding.times);
        return sum_intern(g, &shorter);
    }
    return sum_intern(g, sum);
}

Expr expr_add_scaled(Graph *g, Expr a, Expr b, uint64_t factor) {
    Sum sum;
    sum_of(g, &sum, a);
    sum_add(g, &sum, b, factor);
    return sum_finish(g, &sum);
}

Expr expr_affine(Graph *g, Expr a, uint64_t factor, uint64_t constant) {
    return expr_add_scaled(g, expr_constant(g, expr_bits(g, a), constant), a, factor);
}

Expr expr_multiply(Graph *g, Expr a, Expr b) {
    unsigned bits = expr_bits(g, a);
    if (!bits || bits != expr_bits(g, b))
        return expr_unknown(g, bits, CAUSE_OPERATION);
    if (expr_is(g, a, OP_CONSTANT))
        return expr_affine(g, b, expr_value(g, a), 0);
    if (expr_is(g, b, OP_CONSTANT))
        return expr_affine(g, a, expr_value(g, b), 0);
    bool a_varies = graph_node(g, a)->varying, b_varies = graph_node(g, b)->varying;
    if (a_varies == b_varies)
        return operation(g, OP_MULTIPLY, bits, MIN(a, b), MAX(a, b), NONE);
    // The factors that are the same for the whole dispatch are kept together, and last.
    Expr varying = a_varies ? a : b, fixed = a_varies ? b : a;
    Expr inner = graph_operand(g, varying, 1);
    if (expr_is(g, varying, OP_MULTIPLY) && !graph_node(g, inner)->varying) {
        fixed = expr_multiply(g, inner, fixed);
        varying = graph_operand(g, varying, 0);
    }
    return fixed ? operation(g, OP_MULTIPLY, bits, varying, fixed, NONE) : NONE;
}

Expr expr_resize(Graph *g, Expr a, unsigned bits) {
    unsigned from = expr_bits(g, a);
    if (!from || !bits)
        return expr_unknown(g, bits, CAUSE_OPERATION);
    if (from == bits)
        return a;
    Expr inner = graph_operand(g, a, 0);
    if (expr_is(g, a, OP_RESIZE) && (bits < from || expr_bits(g, inner) < from))
        return expr_resize(g, inner, bits);
    if (expr_is(g, a, OP_PUSH) && bits < from && bits >= 8)
        return expr_push(g, bits, (uint32_t)expr_value(g, a));
    return operation(g, OP_RESIZE, bits, a, NONE, NONE);
}

static uint64_t expr_max(const Graph *g, Expr a) {
    return range_max(graph_node(g, a)->range, bit_mask(expr_bits(g, a)));
}

static uint64_t expr_min(const Graph *g, Expr a) {
    return range_min(graph_node(g, a)->range, bit_mask(expr_bits(g, a)));
}

Expr expr_resize_signed(Graph *g, Expr a, unsigned bits) {
    uint64_t sign = sign_bit(expr_bits(g, a));
    if (bits <= expr_bits(g, a) || expr_max(g, a) < sign)
        return expr_resize(g, a, bits);
    return expr_affine(g, expr_resize(g, expr_flip_sign(g, a), bits), 1, -sign);
}

Expr expr_not(Graph *g, Expr a) {
    if (expr_bits(g, a) != 1)
        return expr_unknown(g, 1, CAUSE_OPERATION);
    return expr_is(g, a, OP_NOT) ? graph_operand(g, a, 0) : operation(g, OP_NOT, 1, a, NONE, NONE);
}

static bool opposite(const Graph *g, Expr a, Expr b) {
    return (expr_is(g, a, OP_NOT) && graph_operand(g, a, 0) == b) ||
           (expr_is(g, b, OP_NOT) && graph_operand(g, b, 0) == a);
}

// What `b` comes to where `a` holds. Short-circuit operators leave a && !(a && x) behind.
static Expr assuming(Graph *g, Expr a, Expr b) {
    if (a == b || opposite(g, a, b))
        return a == b ? EXPR_TRUE : EXPR_FALSE;
    Expr both = graph_operand(g, b, 0);
    if (expr_is(g, b, OP_NOT) && expr_is(g, both, OP_AND))
        for (uint32_t i = 0; i < 2; i++)
            if (graph_operand(g, both, i) == a)
                return expr_not(g, graph_operand(g, both, !i));
    return b;
}

static Expr logical_and(Graph *g, Expr a, Expr b) {
    b = assuming(g, a, b);
    a = assuming(g, b, a);
    if (a == EXPR_TRUE || b == EXPR_TRUE)
        return a == EXPR_TRUE ? b : a;
    return a && b ? operation(g, OP_AND, 1, MIN(a, b), MAX(a, b), NONE) : NONE;
}

static Expr logical_or(Graph *g, Expr a, Expr b) {
    return expr_not(g, logical_and(g, expr_not(g, a), expr_not(g, b)));
}

static Expr logical_select(Graph *g, Expr condition, Expr a, Expr b) {
    Expr otherwise = expr_not(g, condition);
    return logical_or(g, logical_and(g, condition, a), logical_and(g, otherwise, b));
}

static Expr logical(Graph *g, Op op, Expr a, Expr b) {
    switch (op) {
    case OP_AND:
        return logical_and(g, a, b);
    case OP_OR:
        return logical_or(g, a, b);
    case OP_EQUAL:
        return logical_select(g, a, b, expr_not(g, b));
    default:
        return expr_unknown(g, 1, CAUSE_OPERATION);
    }
}

// A power of two that divides every value of `a`.
static uint64_t alignment(Graph *g, Expr a) {
    Sum sum;
    sum_of(g, &sum, a);
    uint64_t used = sum.constant;
    for (unsigned i = 0; i < sum.count; i++)
        used |= sum.terms[i].factor;
    return used ? used & -used : UINT64_MAX;
}

// One run of set bits is a division and a remainder, which intervals follow closely.
static Expr apply_mask(Graph *g, Expr a, Expr mask) {
    unsigned bits = expr_bits(g, a);
    uint64_t value = expr_value(g, mask), low = value & -value;
    if (!value || (value + low) & value)
        return operation(g, OP_AND, bits, a, mask, NONE);
    Expr field = expr_apply(g, OP_DIVIDE, a, expr_constant(g, bits, low));
    if (!(value & sign_bit(bits)))
        field = expr_apply(g, OP_REMAINDER, field, expr_constant(g, bits, value / low + 1));
    return expr_affine(g, field, low, 0);
}

static Expr division(Graph *g, Op op, Expr a, Expr b) {
    if (op == OP_REMAINDER && expr_max(g, a) < expr_min(g, b))
        return a;
    if (expr_is_number(g, b, 1))
        return op == OP_DIVIDE ? a : expr_constant(g, expr_bits(g, a), 0);
    return operation(g, op, expr_bits(g, a), a, b, NONE);
}

static Expr commutative(Graph *g, Op op, Expr a, Expr b) {
    if (op == OP_AND && (expr_is(g, a, OP_CONSTANT) != expr_is(g, b, OP_CONSTANT)))
        return expr_is(g, b, OP_CONSTANT) ? apply_mask(g, a, b) : apply_mask(g, b, a);
    if ((op == OP_OR || op == OP_XOR) &&
        (expr_max(g, a) < alignment(g, b) || expr_max(g, b) < alignment(g, a)))
        return expr_add(g, a, b);
    if ((op == OP_MIN || op == OP_MAX) && (a == b || expr_max(g, a) <= expr_min(g, b)))
        return op == OP_MIN ? a : b;
    if ((op == OP_MIN || op == OP_MAX) && expr_max(g, b) <= expr_min(g, a))
        return op == OP_MIN ? b : a;
    if (op == OP_EQUAL && a == b)
        return EXPR_TRUE;
    return operation(g, op, op == OP_EQUAL ? 1 : expr_bits(g, a), MIN(a, b), MAX(a, b), NONE);
}

Expr expr_apply(Graph *g, Op op, Expr a, Expr b) {
    unsigned bits = expr_bits(g, a);
    bool unary = (op >= OP_POWER_OF_TWO && op <= OP_BIT_COUNT) || op == OP_NOT;
    if (!bits || (!unary && bits != expr_bits(g, b)))
        return expr_unknown(g, op == OP_LESS || op == OP_EQUAL ? 1 : bits, CAUSE_OPERATION);
    if (op == OP_NOT)
        return expr_not(g, a);
    if (bits == 1)
        return logical(g, op, a, b);
    switch (op) {
    case OP_ADD:
        return expr_add(g, a, b);
    case OP_MULTIPLY:
        return expr_multiply(g, a, b);
    case OP_POWER_OF_TWO:
    case OP_BIT_LENGTH:
    case OP_BIT_COUNT:
        return operation(g, op, bits, a, NONE, NONE);
    case OP_DIVIDE:
    case OP_REMAINDER:
        return division(g, op, a, b);
    case OP_LESS:
        return a == b ? EXPR_FALSE : operation(g, op, 1, a, b, NONE);
    default:
        return commutative(g, op, a, b);
    }
}

Expr expr_structure(Graph *g, Op op, uint64_t value, const Expr *parts, uint32_t count) {
    Term terms[COMPOSITE_MAX_PARTS];
    count = MIN(count, COMPOSITE_MAX_PARTS);
    for (uint32_t i = 0; i < count; i++)
        terms[i] = (Term){parts[i]};
    Expr expr = graph_intern(g, (Node){.op = op, .count = count, .value = value}, terms);
    // The slack is for wrapping the deepest number.
    return graph_node(g, expr)->depth <= GRAPH_MAX_DEPTH + 16 ? expr : NONE;
}

Expr expr_composite(Graph *g, const Expr *parts, uint32_t count) {
    count = MIN(count, COMPOSITE_MAX_PARTS);
    for (uint32_t i = 0; i < count; i++)
        if (parts[i])
            return expr_structure(g, OP_COMPOSITE, 0, parts, count);
    return NONE;
}

static Expr select_parts(Graph *g, Expr condition, Expr a, Expr b) {
    Expr parts[COMPOSITE_MAX_PARTS];
    Node node = *graph_node(g, graph_node(g, a)->count > graph_node(g, b)->count ? a : b);
    for (uint32_t i = 0; i < node.count; i++)
        parts[i] = expr_select(g, condition, graph_operand(g, a, i), graph_operand(g, b, i));
    return expr_structure(g, node.op, node.value, parts, node.count);
}

// What two addresses share stays outside the choice, where their base pointer can be found.
static Expr select_address(Graph *g, Expr condition, Expr a, Expr b) {
    Sum left, right, shared = {.bits = 64};
    sum_of(g, &left, a);
    sum_of(g, &right, b);
    for (unsigned i = 0; i < left.count; i++)
        for (unsigned k = 0; k < right.count; k++)
            if (left.terms[i].expr == right.terms[k].expr && left.terms[i].factor == 1 &&
                right.terms[k].factor == 1)
                shared.terms[shared.count++] = left.terms[i];
    Expr common = sum_intern(g, &shared);
    a = expr_subtract(g, a, common);
    b = expr_subtract(g, b, common);
    return a && b ? expr_add(g, common, operation(g, OP_SELECT, 64, condition, a, b)) : NONE;
}

// x < d ? 0 : x / d
static bool skips_small_division(const Graph *g, Expr condition, Expr a, Expr b) {
    return expr_is(g, condition, OP_LESS) && expr_is(g, b, OP_DIVIDE) && expr_is_number(g, a, 0) &&
           graph_operand(g, condition, 0) == graph_operand(g, b, 0) &&
           graph_operand(g, condition, 1) == graph_operand(g, b, 1);
}

Expr expr_select(Graph *g, Expr condition, Expr a, Expr b) {
    if (condition == EXPR_TRUE || condition == EXPR_FALSE || a == b)
        return condition == EXPR_FALSE ? b : a;
    if (!graph_spend(g, 1))
        return NONE;
    if (expr_bits(g, condition) != 1)
        condition = expr_unknown(g, 1, CAUSE_OPERATION);
    if (expr_is(g, condition, OP_NOT))
        return expr_select(g, graph_operand(g, condition, 0), b, a);
    if (skips_small_division(g, condition, a, b))
        return b;
    Node left = *graph_node(g, a), right = *graph_node(g, b);
    unsigned bits = MAX(left.bits, right.bits);
    if (!bits) {
        bool composites = (left.op == OP_COMPOSITE || !a) && (right.op == OP_COMPOSITE || !b);
        bool one_buffer = left.op == OP_RESOURCE && right.op == OP_RESOURCE &&
                          left.value == right.value && graph_operand(g, a, 0) &&
                          graph_operand(g, a, 0) == graph_operand(g, b, 0);
        return composites || one_buffer
                   ? select_parts(g, condition, a, b)
                   : expr_structure(g, OP_SELECT, 0, (Expr[]){condition, a, b}, 3);
    }
    a = left.bits == bits ? a : expr_unknown(g, bits, CAUSE_OPERATION);
    b = right.bits == bits ? b : expr_unknown(g, bits, CAUSE_OPERATION);
    if (g->error)
        return NONE;
    if (bits == 1)
        return logical_select(g, condition, a, b);
    return bits == 64 ? select_address(g, condition, a, b)
                      : operation(g, OP_SELECT, bits, condition, a, b);
}
