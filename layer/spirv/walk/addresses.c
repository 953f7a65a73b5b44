// Splits each device address into a pointer from the push constants and an offset from it.
#include "base/macros.h"
#include "spirv/walk/walk.h"

enum { MAX_POINTER_CHOICES = 32 };

typedef struct {
    Expr value;
    uint32_t push_offset;
} Base;

// A 64-bit push constant, or two 32-bit ones that the shader puts together.
static Base base_in(Graph *g, const Sum *sum, Term term) {
    if (term.factor == 1 && expr_is(g, term.expr, OP_PUSH))
        return (Base){term.expr, (uint32_t)expr_value(g, term.expr)};
    Expr low = graph_operand(g, term.expr, 0);
    uint32_t offset = (uint32_t)expr_value(g, low);
    if (term.factor != 1 || !expr_is(g, term.expr, OP_RESIZE) || !expr_is(g, low, OP_PUSH) ||
        expr_bits(g, low) != 32 || offset + 8 > PLAN_MAX_PUSH_BYTES)
        return (Base){NONE};
    Expr high = expr_resize(g, expr_push(g, 32, offset + 4), 64);
    for (unsigned i = 0; i < sum->count; i++)
        if (sum->terms[i].expr == high && sum->terms[i].factor == BIT(32))
            return (Base){expr_add_scaled(g, term.expr, high, BIT(32)), offset};
    return (Base){NONE};
}

static bool declared_as_pointer(const Walk *w, Base base) {
    return base.value && w->pointer_words & BIT(base.push_offset / 4);
}

static bool place_on_base(Walk *w, Access *access, const Sum *sum) {
    Graph *g = w->g;
    Base best = {NONE};
    uint32_t pointers = 0;
    for (unsigned i = 0; i < sum->count; i++) {
        Base base = base_in(g, sum, sum->terms[i]);
        pointers += declared_as_pointer(w, base);
        if (base.value &&
            (!best.value || declared_as_pointer(w, base) > declared_as_pointer(w, best)))
            best = base;
    }
    if (!best.value)
        return false;
    Expr offset = expr_subtract(g, access->at[AXIS_X], best.value);
    access->at[AXIS_X] = offset;
    access->slot.pointer_offset = best.push_offset;
    // An offset that is as wide as an address may itself be the pointer.
    access->stays_in_buffer = pointers == 1 || graph_node(g, offset)->range.span < BIT(44);
    return true;
}

static void place(Walk *w, Access access, uint32_t *choices) {
    Graph *g = w->g;
    Sum sum;
    sum_of(g, &sum, access.at[AXIS_X]);
    if (access.guard == EXPR_FALSE)
        return;
    if (place_on_base(w, &access, &sum)) {
        record_access(w, access);
        return;
    }
    for (unsigned i = 0; i < sum.count && *choices < MAX_POINTER_CHOICES; i++) {
        Expr choice = sum.terms[i].expr, condition = graph_operand(g, choice, 0);
        if (sum.terms[i].factor != 1 || !expr_is(g, choice, OP_SELECT))
            continue;
        ++*choices;
        for (uint32_t way = 0; way < 2; way++) {
            Access chosen = access;
            chosen.guard = guard_and(g, access.guard, way ? expr_not(g, condition) : condition);
            chosen.at[AXIS_X] = expr_add(g, expr_subtract(g, access.at[AXIS_X], choice),
                                         graph_operand(g, choice, 1 + way));
            place(w, chosen, choices);
        }
        return;
    }
    access.unplaced = graph_node(g, access.at[AXIS_X])->cause
                          ? "a pointer is loaded from memory"
                          : "a pointer could not be traced to a push constant";
    record_access(w, access);
}

void place_addresses(Walk *w) {
    uint32_t count = w->shader->accesses.count;
    for (uint32_t i = 0; i < count && !w->g->error; i++) {
        Access access = w->shader->accesses.items[i];
        uint32_t choices = 0;
        if (access.slot.target != TARGET_ADDRESS)
            continue;
        w->shader->accesses.items[i].guard = EXPR_FALSE;
        place(w, access, &choices);
    }
}
