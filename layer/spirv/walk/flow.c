// Branches, the joins where they meet, and calls.
#include <string.h>

#include "base/alloc.h"
#include "base/macros.h"
#include "spirv/walk/walk.h"

typedef struct {
    const BlockOrder *order;
    Edge **pending;       // For each block, and then for the return, the edges that lead there.
    uint32_t position;    // The block being walked.
    uint32_t outer_loops; // How many of the open loops, and of the variables, are the callers'.
    uint32_t outer_locals;
} Frame;

static bool is_debug_marker(const Walk *w, Inst inst) {
    return inst.opcode == SpvOpLine || inst.opcode == SpvOpNoLine ||
           (inst.opcode == SpvOpExtInst && module_ext_inst_in(w->module, inst, "NonSemantic."));
}

// The first phi from `inst` on, or no instruction.
static Inst phi_from(const Walk *w, Inst inst) {
    while (is_debug_marker(w, inst) && graph_spend(w->g, 1))
        inst = module_next(w->module, inst);
    return inst.opcode == SpvOpPhi ? inst : (Inst){};
}

#define EACH_PHI(phi, w, block)                                                        \
    for (Inst phi = phi_from(w, module_at((w)->module, (block)->begin)); (phi).length; \
         (phi) = phi_from(w, module_next((w)->module, phi)))

static Edge *new_edge(Walk *w, Expr guard, uint32_t locals, uint32_t extra) {
    if (!graph_spend(w->g, 1 + locals / 4 + extra))
        return nullptr;
    Edge *edge = mem_new(1, sizeof(Edge) + (locals + extra) * sizeof(Expr));
    if (!edge) {
        graph_fail(w->g, GRAPH_NO_MEMORY);
        return nullptr;
    }
    edge->guard = guard;
    edge->count = locals + extra;
    if (locals)
        memcpy(edge->values, w->locals.items, locals * sizeof(Expr));
    return edge;
}

// Folds `other` into `edge`.
static void join(Walk *w, Edge *edge, Edge *other) {
    Expr came_from_other;
    edge->guard = guard_join(w->g, other->guard, edge->guard, &came_from_other);
    if (edge->count != other->count)
        graph_fail(w->g, WALK_MALFORMED);
    for (uint32_t i = 0; i < edge->count && !w->g->error; i++)
        edge->values[i] = expr_select(w->g, came_from_other, other->values[i], edge->values[i]);
    free(other);
}

// The two ways out of one branch join first, because their facts cancel.
static void add_edge(Walk *w, Edge **list, Edge *edge) {
    for (Edge **link = list; *link && graph_spend(w->g, 1);) {
        Edge *other = *link;
        if (guards_are_twins(w->g, other->guard, edge->guard)) {
            *link = other->next;
            join(w, edge, other);
            link = list;
        } else {
            link = &other->next;
        }
    }
    // Longer guards go first, so that the rest joins from the inside out.
    while (*list && graph_node(w->g, (*list)->guard)->depth > graph_node(w->g, edge->guard)->depth)
        list = &(*list)->next;
    edge->next = *list;
    *list = edge;
}

// Leaves at most one edge in the list, and returns it.
static Edge *join_all(Walk *w, Edge **list) {
    while (*list && (*list)->next) {
        Edge *edge = *list, *other = edge->next;
        *list = other->next;
        join(w, edge, other);
        add_edge(w, list, edge);
    }
    return *list;
}

static Edge *take_joined(Walk *w, Edge **list) {
    Edge *edge = join_all(w, list);
    *list = nullptr;
    return edge;
}

static void leave_loops(Walk *w, uint32_t first, uint32_t target) {
    for (uint32_t i = first; i < w->open_count; i++)
        w->open[i].leaks |= target > w->open[i].end || target < w->open[i].header;
}

static Expr phi_operand(Walk *w, Inst phi, uint32_t from) {
    graph_spend(w->g, phi.length / 16);
    for (uint32_t i = 3; i + 1 < phi.length; i += 2)
        if (phi.words[i + 1] == from)
            return operand(w, phi, i);
    return NONE;
}

static void branch_to(Walk *w, Frame *frame, uint32_t label, Expr guard) {
    uint32_t target = id_state(w, label)->position - 1;
    bool repeats =
        w->open_count > frame->outer_loops && w->open[w->open_count - 1].header == target;
    if (guard == EXPR_FALSE)
        return;
    if (target >= frame->order->count || (target <= frame->position && !repeats)) {
        graph_fail(w->g, "the control flow is not structured");
        return;
    }
    leave_loops(w, frame->outer_loops, target);
    const Block *block = &frame->order->items[target];
    uint32_t phis = 0, at = w->locals.count;
    EACH_PHI (phi, w, block) {
        phis++;
    }
    Edge *edge = new_edge(w, guard, w->locals.count, phis);
    if (!edge)
        return;
    EACH_PHI (phi, w, block) {
        edge->values[at++] = phi_operand(w, phi, frame->order->items[frame->position].label);
    }
    add_edge(w, &frame->pending[target], edge);
}

// Every branch is a chain of tests, so that the guards of its ways exclude each other.
static void branch(Walk *w, Frame *frame, Inst inst) {
    Graph *g = w->g;
    Expr remaining = w->guard, selector = operand(w, inst, 1);
    uint64_t value = 0, unused;
    if (inst.opcode != SpvOpBranch && !expr_bits(g, selector))
        selector = expr_unknown(g, inst.opcode == SpvOpSwitch ? 64 : 1, CAUSE_OPERATION);
    for (uint32_t i = 0, label; (label = branch_target(w, inst, i, &value)) && !g->error; i++) {
        Expr taken = selector;
        if (!branch_target(w, inst, i + 1, &unused))
            taken = EXPR_TRUE;
        else if (inst.opcode == SpvOpSwitch)
            taken =
                expr_apply(g, OP_EQUAL, selector, expr_constant(g, expr_bits(g, selector), value));
        branch_to(w, frame, label, guard_and(g, remaining, taken));
        remaining = guard_and(g, remaining, expr_not(g, taken));
    }
}

static void terminate(Walk *w, Frame *frame, Inst inst) {
    if (inst.opcode >= SpvOpBranch && inst.opcode <= SpvOpSwitch) {
        branch(w, frame, inst);
    } else if (inst.opcode == SpvOpReturn || inst.opcode == SpvOpReturnValue) {
        leave_loops(w, frame->outer_loops, UINT32_MAX);
        Edge *edge = w->call_depth > 1 ? new_edge(w, w->guard, frame->outer_locals, 1) : nullptr;
        if (edge) {
            edge->values[frame->outer_locals] = operand(w, inst, 1);
            add_edge(w, &frame->pending[frame->order->count], edge);
        }
    } else if (inst.opcode != SpvOpUnreachable) {
        leave_loops(w, 0, UINT32_MAX);
        w->terminations++;
    }
}

static void adopt_locals(Walk *w, const Edge *edge) {
    w->guard = edge->guard;
    if (w->locals.count)
        memcpy(w->locals.items, edge->values, MIN(w->locals.count, edge->count) * sizeof(Expr));
}

static void adopt_phis(Walk *w, const Block *block, const Edge *edge) {
    uint32_t at = w->locals.count;
    EACH_PHI (phi, w, block) {
        Expr value = at < edge->count ? edge->values[at++] : NONE;
        *id_state(w, inst_word(phi, 2)) =
            (IdState){complete_value(w, value, inst_word(phi, 1), CAUSE_OPERATION)};
    }
}

static bool enter_block(Walk *w, Frame *frame) {
    const Block *block = &frame->order->items[frame->position];
    Edge *edge = take_joined(w, &frame->pending[frame->position]);
    if (!edge)
        return false;
    if (block->loop_end && (w->open_count == MAX_LOOP_DEPTH || block->loop_end <= frame->position))
        graph_fail(w->g, w->open_count == MAX_LOOP_DEPTH ? GRAPH_TOO_COMPLEX : WALK_MALFORMED);
    bool opens = block->loop_end && !w->g->error;
    if (opens)
        open_loop(w, frame->order, frame->position, edge);
    adopt_locals(w, edge);
    adopt_phis(w, block, edge);
    if (!opens)
        free(edge);
    return true;
}

static void walk_block(Walk *w, Frame *frame) {
    const Block *block = &frame->order->items[frame->position];
    EACH_INST (inst, w->module, block->begin, block->end) {
        if (w->guard == EXPR_FALSE || !graph_spend(w->g, 1 + inst.length / 8))
            return;
        if (inst.offset + inst.length == block->end)
            terminate(w, frame, inst);
        else if (inst.opcode != SpvOpVariable && inst.opcode != SpvOpUntypedVariableKHR)
            execute(w, inst);
        else if (frame->position == 0 && !block->loop_end)
            declare_variable(w, inst);
        else
            graph_fail(w->g, WALK_MALFORMED);
    }
}

static void close_finished_loops(Walk *w, Frame *frame) {
    while (w->open_count > frame->outer_loops &&
           w->open[w->open_count - 1].end <= frame->position) {
        OpenLoop loop = w->open[w->open_count - 1];
        Edge *back = take_joined(w, &frame->pending[loop.header]);
        close_loop(w, back, join_all(w, &frame->pending[MIN(loop.end, frame->order->count)]));
        adopt_phis(w, &frame->order->items[loop.header], loop.state);
        free(back);
        free(loop.state);
    }
}

static void bind_parameters(Walk *w, const ModuleFunction *function, const Block *first,
                            const Expr *arguments, uint32_t count) {
    uint32_t index = 0;
    EACH_INST (inst, w->module, function->begin, first->begin) {
        if (!graph_spend(w->g, 1) || inst.opcode != SpvOpFunctionParameter)
            continue;
        Expr value = index < count ? arguments[index++] : NONE;
        *id_state(w, inst_word(inst, 2)) =
            (IdState){complete_value(w, value, inst_word(inst, 1), CAUSE_OPERATION)};
    }
}

static Expr walk_frame(Walk *w, Frame *frame) {
    Expr entry = w->guard;
    uint32_t terminations = w->terminations;
    frame->pending[0] = new_edge(w, entry, w->locals.count, 0);
    for (; frame->position < frame->order->count; frame->position++) {
        close_finished_loops(w, frame);
        if (enter_block(w, frame))
            walk_block(w, frame);
    }
    frame->position = UINT32_MAX;
    close_finished_loops(w, frame);
    w->locals.count = w->local_types.count = frame->outer_locals;
    Edge *returned = take_joined(w, &frame->pending[frame->order->count]);
    Expr result = returned ? returned->values[returned->count - 1] : NONE;
    // Loops are taken to end, so all that enter come back, even from inside one.
    if (returned && w->terminations == terminations)
        returned->guard = entry;
    if (returned)
        adopt_locals(w, returned);
    else
        w->guard = EXPR_FALSE;
    free(returned);
    return result;
}

Expr walk_call(Walk *w, uint32_t function_id, const Expr *arguments, uint32_t count) {
    const ModuleFunction *function = module_function(w->module, function_id);
    if (!function || w->call_depth == MAX_CALL_DEPTH)
        graph_fail(w->g, function ? GRAPH_TOO_COMPLEX : WALK_MALFORMED);
    const BlockOrder *order = function && !w->g->error ? block_order(w, function) : nullptr;
    if (!order || !graph_spend(w->g, order->count))
        return NONE;
    Frame frame = {order, NEW_ARRAY(Edge *, order->count + 1), 0, w->open_count, w->locals.count};
    if (!frame.pending) {
        graph_fail(w->g, GRAPH_NO_MEMORY);
        return NONE;
    }
    bind_parameters(w, function, &order->items[0], arguments, count);
    w->call_depth++;
    Expr result = walk_frame(w, &frame);
    w->call_depth--;
    free(frame.pending);
    return result;
}
