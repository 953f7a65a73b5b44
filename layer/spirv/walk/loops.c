// A loop is walked once. Whatever it may change starts as a placeholder, which is defined in terms
// of the loop's counter once the back edge shows how it changes.
#include "base/alloc.h"
#include "base/macros.h"
#include "spirv/symbolic/induction.h"
#include "spirv/walk/walk.h"

enum { MAX_RESOLVE_DEPTH = 320, MAX_CHAIN_LENGTH = 32, MAX_LOOP_TESTS = 2 };

// One round of substitution. Expressions older than `floor` stay as they are.
typedef struct {
    Walk *w;
    uint32_t round, depth;
    Expr floor;
    Expr counter, count; // To replace too, unless NONE.
} Resolution;

static Resolution begin_resolution(Walk *w, Expr floor) {
    return (Resolution){w, ++w->resolutions, .floor = floor};
}

static Expr resolve(Resolution *r, Expr expr);

static Expr rebuild_sum(Resolution *r, Expr expr, Node node) {
    Graph *g = r->w->g;
    Sum sum = {.bits = node.bits, .constant = node.value};
    for (uint32_t i = 0; i < node.count; i++) {
        Term term = graph_term(g, expr, i);
        sum_add(g, &sum, resolve(r, term.expr), term.factor);
    }
    return sum_finish(g, &sum);
}

static Expr rebuild_structure(Resolution *r, Expr expr, Node node) {
    Expr parts[COMPOSITE_MAX_PARTS];
    for (uint32_t i = 0; i < node.count; i++)
        parts[i] = resolve(r, graph_operand(r->w->g, expr, i));
    return expr_structure(r->w->g, node.op, node.value, parts, node.count);
}

static Expr rebuild(Resolution *r, Expr expr) {
    Graph *g = r->w->g;
    Node node = *graph_node(g, expr);
    if (node.op == OP_PLACEHOLDER) {
        Expr defined = r->w->carried.items[node.value].definition;
        return defined ? resolve(r, defined) : expr;
    }
    if (!node.count)
        return expr == r->counter ? r->count : expr;
    if (node.op == OP_SUM)
        return rebuild_sum(r, expr, node);
    if (!node.bits && node.op != OP_SELECT)
        return rebuild_structure(r, expr, node);
    Expr a = resolve(r, graph_operand(g, expr, 0)), b = resolve(r, graph_operand(g, expr, 1));
    switch (node.op) {
    case OP_GUARD:
        return guard_and(g, a, b);
    case OP_SELECT:
        return expr_select(g, a, b, resolve(r, graph_operand(g, expr, 2)));
    case OP_RESIZE:
        return expr_resize(g, a, node.bits);
    case OP_SIZE:
        return expr_size(g, node.value, a);
    default:
        return expr_apply(g, node.op, a, b);
    }
}

static Expr resolve(Resolution *r, Expr expr) {
    Walk *w = r->w;
    const Node *node = graph_node(w->g, expr);
    if (node->newest < r->floor || (!node->has_placeholder && !r->counter))
        return expr;
    uint64_t key = (uint64_t)r->round << 32 | expr;
    uint32_t known = id_map_get(&w->resolved, key);
    if (known)
        return known - 1;
    if (r->depth == MAX_RESOLVE_DEPTH)
        graph_fail(w->g, GRAPH_TOO_COMPLEX);
    if (!graph_spend(w->g, 4))
        return NONE;
    r->depth++;
    Expr result = rebuild(r, expr);
    r->depth--;
    id_map_put(&w->resolved, key, result + 1);
    return result;
}

// The tracked variable that a pointer leads into, or UINT32_MAX.
static uint32_t local_behind(const Walk *w, uint32_t id) {
    for (uint32_t step = 0; step < MAX_CHAIN_LENGTH; step++) {
        Inst inst = definition(w, id);
        if (inst.opcode != SpvOpAccessChain && inst.opcode != SpvOpInBoundsAccessChain &&
            inst.opcode != SpvOpCopyObject)
            break;
        id = inst_word(inst, 3);
    }
    Expr pointer = value_of(w, id);
    return expr_is(w->g, pointer, OP_LOCAL) ? (uint32_t)expr_value(w->g, pointer) : UINT32_MAX;
}

// A guess that errs on the wide side. close_loop checks it.
static void mark_stored(Walk *w, const Block *block, bool *stored) {
    EACH_INST (inst, w->module, block->begin, block->end) {
        if (!graph_spend(w->g, inst.length))
            return;
        if (takes_no_pointer(inst.opcode) || inst.opcode == SpvOpLoad ||
            inst.opcode == SpvOpAccessChain || inst.opcode == SpvOpInBoundsAccessChain)
            continue;
        for (uint32_t i = 1; i < inst.length; i++) {
            uint32_t local = local_behind(w, inst.words[i]);
            if (local < w->locals.count)
                stored[local] = true;
        }
        bool calls = inst.opcode == SpvOpFunctionCall ||
                     inst.opcode == SpvOpCooperativeMatrixLoadTensorNV ||
                     inst.opcode == SpvOpCooperativeMatrixReduceNV ||
                     inst.opcode == SpvOpCooperativeMatrixPerElementOpNV;
        for (uint32_t i = 0; calls && i < w->private_count; i++)
            stored[i] = true;
        graph_spend(w->g, calls ? w->private_count / 16 : 0);
    }
}

static Expr carry(Walk *w, Expr value) {
    Graph *g = w->g;
    Node node = *graph_node(g, value);
    if (node.bits) {
        Node placeholder = {.op = OP_PLACEHOLDER, .bits = node.bits, .has_placeholder = true};
        placeholder.value = w->carried.count;
        placeholder.range = range_full(node.bits);
        if (!VEC_PUSH(w->carried, (Carried){.initial = value}))
            graph_fail(g, GRAPH_NO_MEMORY);
        Expr made = graph_fresh(g, placeholder, nullptr);
        if (made)
            w->carried.items[placeholder.value].placeholder = made;
        return made;
    }
    if ((node.op != OP_COMPOSITE && node.op != OP_RESOURCE) || !graph_spend(g, 1))
        return NONE;
    Expr parts[COMPOSITE_MAX_PARTS];
    for (uint32_t i = 0; i < node.count; i++)
        parts[i] = carry(w, graph_operand(g, value, i));
    return expr_structure(g, node.op, node.value, parts, node.count);
}

void open_loop(Walk *w, const BlockOrder *order, uint32_t header, Edge *state) {
    Graph *g = w->g;
    Shader *shader = w->shader;
    uint32_t end = MIN(order->items[header].loop_end, order->count);
    Node counter = {.op = OP_COUNTER, .bits = 32, .value = shader->loops.count};
    counter.range = range_full(32);
    Loop loop = {.depth = w->open_count + 1, .entry = state->guard, .repeat = EXPR_FALSE};
    loop.parent = w->open_count ? w->open[w->open_count - 1].index : 0;
    loop.counter = graph_fresh(g, counter, nullptr);
    bool *stored = NEW_ARRAY(bool, w->locals.count + 1);
    if (!stored || !VEC_PUSH(shader->loops, loop))
        graph_fail(g, GRAPH_NO_MEMORY);
    OpenLoop *open = &w->open[w->open_count++];
    *open = (OpenLoop){shader->loops.count - 1, header, end, w->carried.count, .state = state};
    for (uint32_t i = header; i < end && w->locals.count && graph_spend(g, 1); i++)
        mark_stored(w, &order->items[i], stored);
    for (uint32_t i = 0; i < state->count && stored && !g->error; i++)
        if (i >= w->locals.count || stored[i])
            state->values[i] = carry(w, state->values[i]);
    open->end_carried = w->carried.count;
    free(stored);
}

// Matches what the header assumed with what the back edge brings.
static void pair(Walk *w, const OpenLoop *loop, Expr assumed, Expr next) {
    Graph *g = w->g;
    Node node = *graph_node(g, assumed);
    if (node.op == OP_PLACEHOLDER && node.value >= loop->first_carried &&
        node.value < loop->end_carried) {
        w->carried.items[node.value].next = expr_bits(g, next) == node.bits ? next : NONE;
        return;
    }
    if (!assumed || (assumed == next && !node.has_placeholder) || !graph_spend(g, 1))
        return;
    bool alike = expr_is(g, next, node.op) && expr_value(g, next) == node.value;
    if (node.op == OP_COMPOSITE || (node.op == OP_RESOURCE && alike)) {
        for (uint32_t i = 0; i < node.count; i++)
            pair(w, loop, graph_operand(g, assumed, i), alike ? graph_operand(g, next, i) : NONE);
    } else if (assumed != next) {
        graph_fail(g, "a loop changes which variable a pointer leads to");
    }
}

// next - placeholder, if every path only adds to the placeholder; else NONE.
static Expr increment(Graph *g, Expr next, Expr placeholder) {
    Sum sum;
    sum_of(g, &sum, next);
    for (unsigned i = 0; i < sum.count; i++)
        if (sum.terms[i].expr == placeholder && sum.terms[i].factor == 1)
            return expr_subtract(g, next, placeholder);
    for (unsigned i = 0; i < sum.count; i++) {
        Expr choice = sum.terms[i].expr;
        const Node *node = graph_node(g, choice);
        // The depth keeps the search small: choices share their operands.
        if (sum.terms[i].factor != 1 || node->op != OP_SELECT || !node->has_placeholder ||
            node->depth > 24 || !graph_spend(g, 4))
            continue;
        Expr a = increment(g, graph_operand(g, choice, 1), placeholder);
        Expr b = a ? increment(g, graph_operand(g, choice, 2), placeholder) : NONE;
        if (b)
            return expr_add(g, expr_subtract(g, next, choice),
                            expr_select(g, graph_operand(g, choice, 0), a, b));
    }
    return NONE;
}

// It changes with the placeholder's loop, and not with the loops inside that one.
static Expr unknown_carried(Graph *g, const Carried *carried, Range range) {
    Node node = {.op = OP_UNKNOWN, .cause = CAUSE_LOOP, .newest = carried->placeholder};
    uint32_t cause = graph_node(g, carried->next)->cause;
    node.cause = cause ? MIN(cause, node.cause) : node.cause;
    node.bits = expr_bits(g, carried->placeholder);
    node.range = range;
    return graph_fresh(g, node, nullptr);
}

static Expr closed_form(Graph *g, const Carried *carried, Expr counter) {
    unsigned bits = expr_bits(g, carried->placeholder);
    Expr next = carried->next;
    Expr step = next && bits > 1 ? increment(g, next, carried->placeholder) : NONE;
    if (step && expr_is_invariant(g, step, counter))
        return expr_add(g, carried->initial, expr_multiply(g, expr_resize(g, counter, bits), step));
    if (step) {
        // The sum of n uneven steps lies within n times their range, so n must not be cut short.
        unsigned wide = MAX(bits, 32);
        step = expr_resize_signed(g, unknown_carried(g, carried, graph_node(g, step)->range), wide);
        Expr drift = expr_multiply(g, expr_resize(g, counter, wide), step);
        return expr_add(g, carried->initial, expr_resize(g, drift, bits));
    }
    Expr later = next;
    if (!next || !expr_is_invariant(g, next, counter))
        later = unknown_carried(g, carried, next ? graph_node(g, next)->range : range_full(bits));
    if (expr_is(g, next, OP_DIVIDE) && graph_operand(g, next, 0) == carried->placeholder &&
        graph_node(g, next)->range.span < bit_mask(bits))
        later = expr_apply(g, OP_MIN, later, carried->initial);
    Expr first = expr_apply(g, OP_EQUAL, counter, expr_constant(g, 32, 0));
    return expr_select(g, first, carried->initial, later);
}

static void define_carried(Walk *w, const OpenLoop *open, Expr counter, bool repeats) {
    // What does not change is settled first, since steps may be made of it.
    for (int round = 0; round < 2; round++) {
        Resolution r = begin_resolution(w, counter);
        for (uint32_t i = open->first_carried; i < open->end_carried; i++)
            w->carried.items[i].next = resolve(&r, w->carried.items[i].next);
        for (uint32_t i = open->first_carried; i < open->end_carried; i++) {
            Carried *carried = &w->carried.items[i];
            if (!repeats || carried->next == carried->placeholder)
                carried->definition = carried->initial;
            else if (round == 1 && !carried->definition)
                carried->definition = closed_form(w->g, carried, counter);
        }
    }
}

// How often the loop would repeat if `fact` were its only test, or NONE.
static Expr count_by_test(Graph *g, const Loop *loop, Expr fact) {
    CounterTest test;
    if (!counter_test(g, loop->counter, fact, &test))
        return NONE;
    unsigned bits = expr_bits(g, test.start);
    Range start = graph_node(g, test.start)->range, limit = graph_node(g, test.limit)->range;
    Range step = graph_node(g, test.step)->range;
    if (bits == 32 && expr_is_number(g, test.step, 1) && !test.inclusive)
        return expr_subtract(g, expr_apply(g, OP_MAX, test.limit, test.start), test.start);
    if (start.span || limit.span || step.span || limit.low < start.low)
        return NONE;
    Range counts = range_apply(OP_ITERATIONS, bits, test.inclusive, (Range){limit.low - start.low},
                               limit, step);
    return counts.span < UINT32_MAX ? expr_constant(g, 32, counts.span) : NONE;
}

// Compilers for the web add a second test to every loop, which only stops an endless one.
static bool passes_other_tests(Walk *w, const Loop *loop, Expr test, Expr count) {
    Graph *g = w->g;
    uint64_t most = range_max(graph_node(g, count)->range, UINT32_MAX);
    Resolution r = begin_resolution(w, loop->counter);
    r.counter = loop->counter;
    r.count = expr_unknown_up_to(g, expr_constant(g, 32, MAX(most, 1) - 1), CAUSE_LOOP);
    Expr link = loop->repeat;
    for (; link != loop->entry && expr_is(g, link, OP_GUARD); link = guard_parent(g, link))
        if (link != test && resolve(&r, guard_fact(g, link)) != EXPR_TRUE)
            return false;
    return link == loop->entry;
}

// How often the loop repeats, if that is known on entry; else NONE.
static Expr final_count(Walk *w, const Loop *loop) {
    Graph *g = w->g;
    uint32_t tests = 0;
    if (loop->repeat == EXPR_FALSE)
        return expr_constant(g, 32, 0);
    EACH_LINK (link, g, loop->repeat) {
        if (link == loop->entry || ++tests > MAX_LOOP_TESTS)
            break;
        Expr count = count_by_test(g, loop, guard_fact(g, link));
        if (count && passes_other_tests(w, loop, link, count))
            return count;
    }
    return NONE;
}

void close_loop(Walk *w, const Edge *back, Edge *exit) {
    const OpenLoop *open = &w->open[--w->open_count];
    if (back && back->count != open->state->count)
        graph_fail(w->g, WALK_MALFORMED);
    if (w->g->error)
        return;
    Loop *loop = &w->shader->loops.items[open->index];
    for (uint32_t i = 0; back && i < back->count; i++)
        pair(w, open, open->state->values[i], back->values[i]);
    define_carried(w, open, loop->counter, back != nullptr);
    Resolution r = begin_resolution(w, loop->counter);
    loop->repeat = back ? resolve(&r, back->guard) : EXPR_FALSE;
    // Loops are taken to end, so all that enter this one come out here.
    if (exit && !open->leaks)
        exit->guard = loop->entry;
    Expr count = final_count(w, loop);
    r = begin_resolution(w, loop->counter);
    r.count = count;
    r.counter = r.count ? loop->counter : NONE;
    for (uint32_t i = 0; exit && i < exit->count; i++)
        exit->values[i] = resolve(&r, exit->values[i]);
    for (uint32_t i = w->locals.count; i < open->state->count; i++)
        open->state->values[i] = resolve(&r, open->state->values[i]);
}

void resolve_shader(Walk *w) {
    Resolution r = begin_resolution(w, NONE);
    // In this order each definition finds those that it uses done, which keeps the recursion short.
    VEC_EACH (carried, w->carried) {
        resolve(&r, carried->placeholder);
    }
    VEC_EACH (loop, w->shader->loops) {
        loop->entry = resolve(&r, loop->entry);
        loop->repeat = resolve(&r, loop->repeat);
    }
    VEC_EACH (access, w->shader->accesses) {
        access->guard = resolve(&r, access->guard);
        for (Axis axis = 0; axis < AXIS_COUNT && access->guard != EXPR_FALSE; axis++)
            access->at[axis] = resolve(&r, access->at[axis]);
    }
}
