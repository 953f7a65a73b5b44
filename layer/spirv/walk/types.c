// Types, and composite values of them.
#include "base/macros.h"
#include "spirv/walk/walk.h"

// Larger aggregates are not followed, nor are indices that choose among more parts.
enum { MAX_TRACKED = 64, MAX_NESTING = 8, MAX_CHOICES = 16 };

unsigned type_bits(Inst type) {
    if (type.opcode == SpvOpTypeBool)
        return 1;
    unsigned bits = type.opcode == SpvOpTypeFloat ? 0 : layout_scalar_bytes(type) * 8;
    return bits & (bits - 1) ? 0 : bits;
}

bool constant_of(const Walk *w, uint32_t id, uint64_t *value) {
    *value = expr_value(w->g, value_of(w, id));
    return expr_is(w->g, value_of(w, id), OP_CONSTANT);
}

uint32_t type_part_count(const Walk *w, Inst type) {
    uint64_t length;
    switch (type.opcode) {
    case SpvOpTypeStruct:
        return type.length - 2;
    case SpvOpTypeVector:
    case SpvOpTypeMatrix:
        return inst_word(type, 3);
    case SpvOpTypeArray:
        return constant_of(w, inst_word(type, 3), &length) ? MIN(length, UINT32_MAX) : 0;
    default:
        return 0;
    }
}

uint32_t type_part(Inst type, uint32_t index) {
    return inst_word(type, type.opcode == SpvOpTypeStruct ? 2 + MIN(index, UINT16_MAX) : 2);
}

static bool is_handle(Inst type) {
    return type.opcode == SpvOpTypePointer || type.opcode == SpvOpTypeUntypedPointerKHR ||
           type.opcode == SpvOpTypeImage || type.opcode == SpvOpTypeSampledImage ||
           type.opcode == SpvOpTypeTensorLayoutNV;
}

void declare_type(Walk *w, Inst type) {
    uint32_t count = type_part_count(w, type), nesting = 0;
    uint32_t kinds = type.opcode == SpvOpTypeStruct ? count : count > 0;
    uint64_t bytes = type.opcode == SpvOpTypeBool ? 4 : layout_scalar_bytes(type);
    uint64_t tracked = type_bits(type) || is_handle(type);
    for (uint32_t i = 0; i < kinds; i++) {
        const IdState *part = id_state(w, type_part(type, i));
        // A struct may hold a physical pointer whose type is declared after it.
        bool pointer = type_bits(definition(w, type_part(type, i))) == 64;
        bytes += (uint64_t)(pointer ? 8 : part->packed_bytes) * (count / kinds);
        tracked += (uint64_t)(pointer ? 1 : part->tracked) * (count / kinds);
        nesting = MAX(nesting, part->nesting + 1U);
    }
    IdState *state = id_state(w, inst_word(type, 1));
    bool small = tracked <= MAX_TRACKED && nesting <= MAX_NESTING && count <= COMPOSITE_MAX_PARTS;
    state->packed_bytes = MIN(bytes, UINT32_MAX);
    state->tracked = small ? tracked : 0;
    state->nesting = MIN(nesting, UINT8_MAX);
}

static bool array_length_of(void *walk, uint32_t id, uint64_t *value) {
    return constant_of(walk, id, value);
}

LayoutExtent extent_of(Walk *w, Layout layout) {
    LayoutExtent extent = layout_extent(w->module, layout, &(ArrayLengths){array_length_of, w});
    graph_spend(w->g, extent.work);
    return extent;
}

static Expr complete(Walk *w, Expr value, uint32_t type_id, uint32_t cause, uint32_t nesting) {
    if (!id_state(w, type_id)->tracked || nesting > MAX_NESTING || !graph_spend(w->g, 1))
        return value;
    Inst type = definition(w, type_id);
    unsigned bits = type_bits(type);
    if (bits) {
        // A decode function gets a place in a descriptor as a physical pointer.
        bool fits = expr_bits(w->g, value) == bits ||
                    (is_handle(type) && expr_is(w->g, value, OP_RESOURCE));
        return fits ? value : expr_unknown(w->g, bits, cause);
    }
    Expr parts[COMPOSITE_MAX_PARTS];
    uint32_t count = MIN(type_part_count(w, type), COMPOSITE_MAX_PARTS);
    for (uint32_t i = 0; i < count; i++)
        parts[i] = complete(w, expr_part(w->g, value, i), type_part(type, i), cause, nesting + 1);
    return count ? expr_composite(w->g, parts, count) : value;
}

Expr complete_value(Walk *w, Expr value, uint32_t type, uint32_t cause) {
    return complete(w, value, type, cause, 0);
}

Expr unknown_value(Walk *w, uint32_t type, uint32_t cause) {
    return complete(w, NONE, type, cause, 0);
}

static Expr index_is(Graph *g, Expr index, uint32_t value) {
    return expr_apply(g, OP_EQUAL, index, expr_constant(g, expr_bits(g, index), value));
}

Expr extract_part(Walk *w, Expr composite, Expr index) {
    Graph *g = w->g;
    if (expr_is(g, index, OP_CONSTANT))
        return expr_part(g, composite, expr_value(g, index));
    uint32_t count = graph_node(g, composite)->count;
    if (!expr_is(g, composite, OP_COMPOSITE) || count > MAX_CHOICES)
        return NONE;
    Expr chosen = expr_part(g, composite, count - 1);
    for (uint32_t i = count - 1; i-- > 0;)
        chosen = expr_select(g, index_is(g, index, i), expr_part(g, composite, i), chosen);
    return chosen;
}

Expr insert_part(Walk *w, Expr composite, uint32_t type_id, const Expr *path, uint32_t length,
                 Expr part) {
    Graph *g = w->g;
    if (!length)
        return part;
    Inst type = definition(w, type_id);
    uint32_t count = type_part_count(w, type);
    bool fixed = expr_is(g, path[0], OP_CONSTANT);
    if (!id_state(w, type_id)->tracked || count > (fixed ? COMPOSITE_MAX_PARTS : MAX_CHOICES) ||
        !graph_spend(g, count))
        return NONE;
    Expr parts[COMPOSITE_MAX_PARTS];
    for (uint32_t i = 0; i < count; i++) {
        parts[i] = expr_part(g, composite, i);
        if (fixed && expr_value(g, path[0]) != i)
            continue;
        Expr changed = insert_part(w, parts[i], type_part(type, i), path + 1, length - 1, part);
        parts[i] = fixed ? changed : expr_select(g, index_is(g, path[0], i), changed, parts[i]);
    }
    return expr_composite(g, parts, count);
}
