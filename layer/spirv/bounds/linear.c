#include "spirv/bounds/linear.h"

#include "spirv/symbolic/guard.h"

// Small enough that no product of these overflows.
enum { MAX_ACCESSES = 32, MAX_UNIT = 1 << 16, MAX_MULTIPLE = 1 << 12, MAX_START = 1 << 28 };

enum { NEIGHBOURHOOD = 16 };

static bool match_scalar(Graph *g, Expr expr, Scalar *scalar) {
    bool pushed = expr_is(g, expr, OP_PUSH);
    uint32_t value = (uint32_t)expr_value(g, expr);
    *scalar = pushed ? (Scalar){UINT32_MAX, 0, value} : (Scalar){0, value, 0};
    return expr_bits(g, expr) == 32 && (pushed || expr_is(g, expr, OP_CONSTANT));
}

static bool match_guard(Graph *g, Expr x, Expr guard, Linear *linear) {
    linear->limit = (Limit){{0, UINT32_MAX, 0}, UINT32_MAX};
    if (guard == EXPR_TRUE)
        return true;
    Comparison fact = fact_comparison(g, guard_fact(g, guard));
    if (!x || guard_parent(g, guard) != EXPR_TRUE || fact.op != OP_LESS || !fact.holds)
        return false;
    if (fact.sides[0] == x)
        return match_scalar(g, fact.sides[1], &linear->limit.value);
    linear->limit.most = INT32_MAX;
    return fact.sides[0] == expr_flip_sign(g, x) &&
           match_scalar(g, expr_flip_sign(g, fact.sides[1]), &linear->limit.value);
}

static bool match_index(Shader *shader, Term term, uint64_t *start, Linear *linear) {
    Graph *g = &shader->graph;
    Sum index;
    sum_of(g, &index, graph_operand(g, term.expr, 0));
    if (!expr_is(g, term.expr, OP_RESIZE) || index.bits != 32 || term.factor > MAX_UNIT)
        return false;
    uint64_t multiple = 0;
    for (unsigned i = 0; i < index.count && shader->invocation[0]; i++)
        if (expr_is(g, index.terms[i].expr, OP_GROUP_ID))
            multiple = index.terms[i].factor / shader->workgroup_size[0];
    if (multiple)
        sum_add(g, &index, shader->invocation[0], -multiple);
    // The top bit of the constant is how an index is extended with its sign. `start` undoes it.
    uint64_t added = index.constant & INT32_MAX;
    *start += index.constant * term.factor;
    index.constant = 0;
    linear->unit = term.factor;
    linear->step = multiple * term.factor;
    return multiple <= MAX_MULTIPLE && *start >= added * term.factor &&
           match_scalar(g, sum_finish(g, &index), &linear->first);
}

bool linear_match_access(Shader *shader, const Access *access, Linear *linear) {
    Graph *g = &shader->graph;
    Sum offset;
    sum_of(g, &offset, access->at[AXIS_X]);
    uint64_t start = offset.constant;
    *linear = (Linear){.width = access->width};
    bool matches = access->slot.target <= TARGET_ADDRESS && offset.bits == 64 &&
                   offset.count <= 1 &&
                   (!offset.count || match_index(shader, offset.terms[0], &start, linear));
    linear->start = start;
    return matches && start < MAX_START && access->width < MAX_START &&
           match_guard(g, shader->invocation[0], access->guard, linear) &&
           match_scalar(g, access->at[AXIS_ELEMENT], &linear->element);
}

static bool same_scalar(Scalar a, Scalar b) {
    return a.mask == b.mask && a.constant == b.constant && a.offset == b.offset;
}

bool linear_same_limit(const Linear *a, const Linear *b) {
    return a->limit.most == b->limit.most && same_scalar(a->limit.value, b->limit.value);
}

static bool same_shape(const Linear *a, const Linear *b) {
    return a->unit == b->unit && a->step == b->step && linear_same_limit(a, b) &&
           same_scalar(a->first, b->first) && same_scalar(a->element, b->element);
}

bool linear_are_neighbours(const Linear *a, const Linear *b) {
    uint64_t gap = MAX(a->start, b->start) - MIN(a->start, b->start);
    return same_shape(a, b) && gap <= MAX(MAX(a->step, a->width), NEIGHBOURHOOD);
}

// Whether the pieces leave no gap in [begin, end).
static bool covers(const Range *pieces, uint32_t count, uint64_t begin, uint64_t end) {
    for (uint32_t round = 0; round < count; round++)
        for (uint32_t i = 0; i < count; i++)
            if (pieces[i].low <= begin)
                begin = MAX(begin, pieces[i].low + pieces[i].span);
    return begin >= end;
}

void linear_match(Linear *linear, Shader *shader, const uint16_t *slot_of, uint32_t slot) {
    Range sure[MAX_ACCESSES];
    uint32_t count = 0;
    uint64_t begin = UINT64_MAX, end = 0;
    const Access *access = nullptr;
    *linear = (Linear){};
    for (uint32_t i = 0; i < shader->accesses.count; i++) {
        Linear own;
        if (slot_of[i] != slot)
            continue;
        access = &shader->accesses.items[i];
        if (count == MAX_ACCESSES || !linear_match_access(shader, access, &own) ||
            (count && !same_shape(linear, &own)))
            return;
        *linear = own;
        sure[count++] = (Range){own.start, access->sure ? own.width : 0};
        begin = MIN(begin, own.start);
        end = MAX(end, own.start + own.width);
    }
    if (!access)
        return;
    linear->start = begin;
    linear->width = end - begin;
    linear->is_address = access->slot.target == TARGET_ADDRESS;
    linear->pointer_offset = (uint8_t)access->slot.pointer_offset;
    linear->touch = (PlanTouch){{.y_end = 1, .z_end = 1, .level_end = 1}, .slot = (uint16_t)slot};
    linear->touch.exact = shader->invocation[0] && covers(sure, count, begin, end);
    if (linear->step > linear->width) {
        linear->touch.stride = (uint32_t)linear->step;
        linear->touch.width = (uint32_t)linear->width;
    }
    linear->valid = true;
}
