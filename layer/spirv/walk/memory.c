// Pointers, and the loads, stores and atomics that go through them.
#include "base/macros.h"
#include "spirv/walk/walk.h"

typedef struct {
    Inst inst;
    uint32_t base, first_index; // The id of the pointer; the word where the indices start.
    bool steps_over;            // The first index moves the pointer itself.
    Layout layout;              // Of what the base points at.
    Layout *result;
} Chain;

static bool is_untyped(const Walk *w, uint32_t pointer) {
    return module_type_of(w->module, pointer).opcode == SpvOpTypeUntypedPointerKHR;
}

Layout pointee_of(const Walk *w, uint32_t pointer) {
    Layout layout = id_state(w, pointer)->layout;
    layout.type = inst_word(module_type_of(w->module, pointer), 3);
    return layout;
}

// Untyped pointers can look at a value as another type, which its parts do not survive.
static Expr viewed_as(const Walk *w, uint32_t pointer, uint32_t type, Expr view) {
    bool same = !is_untyped(w, pointer) || id_state(w, pointer)->layout.type == type;
    return same ? graph_operand(w->g, view, 0) : NONE;
}

void note_use(Walk *w, uint32_t id) {
    IdState *state = id_state(w, id);
    Inst variable = definition(w, id);
    if (variable.opcode != SpvOpVariable || state->counted ||
        inst_word(variable, 3) != SpvStorageClassWorkgroup)
        return;
    state->counted = true;
    uint64_t bytes = id_state(w, state->layout.type)->packed_bytes, total = w->shader->shared_bytes;
    bool aliased =
        module_decoration(w->module, state->layout.type, NO_MEMBER, SpvDecorationBlock, nullptr);
    w->shader->shared_bytes = MIN(aliased ? MAX(total, bytes) : total + bytes, UINT32_MAX);
}

static Expr add_index(Graph *g, Expr offset, Expr index, uint64_t stride) {
    return expr_add_scaled(g, offset, expr_resize_signed(g, index, 64), stride);
}

// How far the indices from `first` on lead into `layout`; NONE if that is not known.
static Expr chain_offset(Walk *w, const Chain *chain, Layout layout, uint32_t first) {
    Graph *g = w->g;
    Expr offset = expr_constant(g, 64, 0);
    for (uint32_t i = first; i < chain->inst.length && offset; i++) {
        Expr index = operand(w, chain->inst, i);
        uint32_t member =
            expr_is(g, index, OP_CONSTANT) ? MIN(expr_value(g, index), NO_MEMBER) : NO_MEMBER;
        uint32_t start, stride;
        offset = layout_step(w->module, &layout, member, &start, &stride)
                     ? add_index(g, expr_affine(g, offset, 1, start), index, stride)
                     : NONE;
    }
    *chain->result = layout;
    return offset;
}

static Expr moved_offset(Walk *w, const Chain *chain) {
    Graph *g = w->g;
    Inst inst = chain->inst;
    if (inst.opcode == SpvOpRawAccessChainNV) {
        Expr product = expr_multiply(g, expr_resize(g, operand(w, inst, 4), 64),
                                     expr_resize(g, operand(w, inst, 5), 64));
        return expr_add(g, product, expr_resize(g, operand(w, inst, 6), 64));
    }
    Expr offset = chain_offset(w, chain, chain->layout, chain->first_index + chain->steps_over);
    uint32_t stride;
    uint64_t steps;
    if (!chain->steps_over ||
        (constant_of(w, inst_word(inst, chain->first_index), &steps) && !steps))
        return offset;
    return module_decoration(w->module, type_id_of(w, chain->base), NO_MEMBER,
                             SpvDecorationArrayStride, &stride)
               ? add_index(g, offset, operand(w, inst, chain->first_index), stride)
               : NONE;
}

static Expr chain_resource(Walk *w, Expr resource, const Chain *chain) {
    Graph *g = w->g;
    uint32_t variable = (uint32_t)expr_value(g, resource);
    Expr element = graph_operand(g, resource, 0), moved;
    bool whole_array = chain->layout.type == variable_type(w, definition(w, variable));
    if (!element && whole_array && !chain->steps_over && chain->first_index < chain->inst.length) {
        element = operand(w, chain->inst, chain->first_index);
        Layout block = {inst_word(definition(w, chain->layout.type), 2)};
        moved = chain_offset(w, chain, block, chain->first_index + 1);
    } else {
        moved = moved_offset(w, chain);
        // Stepping over a block, which has no stride, reaches another descriptor.
        if (chain->steps_over && !moved)
            element = expr_unknown(g, 32, CAUSE_OPERATION);
    }
    Expr offset = element ? expr_add(g, graph_operand(g, resource, 1), moved) : NONE;
    return expr_structure(g, OP_RESOURCE, variable, (Expr[]){element, offset}, 2);
}

static Expr chain_local(Walk *w, Expr local, const Chain *chain) {
    Expr path[MAX_PATH_LENGTH];
    uint32_t length = graph_node(w->g, local)->count;
    if (chain->steps_over || length + chain->inst.length > MAX_PATH_LENGTH + chain->first_index)
        return NONE;
    for (uint32_t i = 0; i < length; i++)
        path[i] = graph_operand(w->g, local, i);
    for (uint32_t i = chain->first_index; i < chain->inst.length; i++)
        path[length++] = operand(w, chain->inst, i);
    return expr_structure(w->g, OP_LOCAL, expr_value(w->g, local), path, length);
}

static Expr chain_view(Walk *w, Expr view, const Chain *chain) {
    Expr value = chain->steps_over ? NONE : viewed_as(w, chain->base, chain->layout.type, view);
    uint32_t type = chain->layout.type;
    for (uint32_t i = chain->first_index; i < chain->inst.length && value; i++) {
        Expr index = operand(w, chain->inst, i);
        value = extract_part(w, value, index);
        type = type_part(definition(w, type), (uint32_t)expr_value(w->g, index));
    }
    *chain->result = (Layout){type};
    return expr_structure(w->g, OP_VIEW, expr_value(w->g, view), &value, 1);
}

static Expr chain_from(Walk *w, Expr pointer, const void *chain) {
    switch (graph_node(w->g, pointer)->op) {
    case OP_RESOURCE:
        return chain_resource(w, pointer, chain);
    case OP_LOCAL:
        return chain_local(w, pointer, chain);
    case OP_VIEW:
        return chain_view(w, pointer, chain);
    default:
        return expr_add(w->g, pointer, moved_offset(w, chain));
    }
}

Expr access_chain(Walk *w, Inst inst) {
    bool untyped = inst.opcode >= SpvOpUntypedAccessChainKHR &&
                   inst.opcode <= SpvOpUntypedInBoundsPtrAccessChainKHR;
    Chain chain = {inst, inst_word(inst, 3 + untyped), 4 + untyped};
    chain.steps_over = inst.opcode != SpvOpAccessChain && inst.opcode != SpvOpInBoundsAccessChain &&
                       inst.opcode != SpvOpUntypedAccessChainKHR &&
                       inst.opcode != SpvOpUntypedInBoundsAccessChainKHR;
    chain.layout = untyped ? (Layout){inst_word(inst, 3)} : pointee_of(w, chain.base);
    chain.result = &id_state(w, inst_word(inst, 2))->layout;
    note_use(w, chain.base);
    return each_choice(w, value_of(w, chain.base), chain_from, &chain);
}

// Whether a pointer that could not be traced may lead to something that is tracked.
static bool may_matter(const Walk *w, const Use *use) {
    switch (inst_word(module_type_of(w->module, use->pointer), 2)) {
    case SpvStorageClassFunction:
    case SpvStorageClassPrivate:
        return use->effect != EFFECT_READ;
    case SpvStorageClassWorkgroup:
    case SpvStorageClassInput:
    case SpvStorageClassOutput:
    case SpvStorageClassPushConstant:
        return false;
    default:
        return true;
    }
}

static Expr use_choice(Walk *w, Expr pointer, const void *context) {
    const Use *use = context;
    Graph *g = w->g;
    if (expr_is(g, pointer, OP_LOCAL) && use->effect != EFFECT_READ &&
        expr_value(g, pointer) < w->locals.count)
        w->locals.items[expr_value(g, pointer)] = NONE;
    if (expr_is(g, pointer, OP_LOCAL) || expr_is(g, pointer, OP_VIEW) ||
        (!pointer && !may_matter(w, use)))
        return NONE;
    Access access = access_to(w, use->inst, pointer, use->effect);
    bool bounded = use->offset && use->extent.bytes <= UINT32_MAX;
    access.cause = use->cause ? use->cause : CAUSE_INSTRUCTION;
    access.slot.atomic_bytes = use->atomic_bytes;
    access.sure = bounded && use->extent.dense;
    if (access.slot.target > TARGET_ADDRESS) {
        place_texel(w, &access, graph_operand(g, pointer, 1));
    } else if (access.slot.target == TARGET_ADDRESS) {
        // An offset this wide means the rest of the pointer's buffer.
        Expr offset = bounded ? use->offset
                              : expr_unknown_up_to(g, expr_constant(g, 64, BIT(40)), access.cause);
        access.at[AXIS_X] = expr_add(g, pointer, offset);
    } else if (bounded) {
        access.at[AXIS_X] = expr_add(g, graph_operand(g, pointer, 1), use->offset);
    }
    if (access.slot.target <= TARGET_ADDRESS && bounded)
        access.width = (uint32_t)use->extent.bytes;
    if (access.width)
        record_access(w, access);
    return NONE;
}

void use_memory(Walk *w, const Use *use) {
    note_use(w, use->pointer);
    each_choice(w, value_of(w, use->pointer), use_choice, use);
}

static Use plain_use(Walk *w, Inst inst, uint32_t pointer, uint32_t type, PlanEffect effect) {
    Layout layout = pointee_of(w, pointer);
    Expr value = value_of(w, pointer);
    layout.type = type;
    Use use = {inst, pointer, effect};
    if (!expr_is(w->g, value, OP_LOCAL) && !expr_is(w->g, value, OP_VIEW)) {
        use.offset = expr_constant(w->g, 64, 0);
        use.extent = extent_of(w, layout);
    }
    return use;
}

static uint32_t cause_of_load(const Graph *g, Expr pointer) {
    if (expr_is(g, pointer, OP_RESOURCE) || expr_is(g, pointer, OP_VIEW))
        return (uint32_t)expr_value(g, pointer);
    return expr_bits(g, pointer) ? CAUSE_POINTER : CAUSE_OPERATION;
}

static Expr load_choice(Walk *w, Expr pointer, const void *context) {
    const Use *use = context;
    Graph *g = w->g;
    Expr value = NONE;
    if (expr_is(g, pointer, OP_VIEW)) {
        value = viewed_as(w, use->pointer, inst_word(use->inst, 1), pointer);
    } else if (expr_is(g, pointer, OP_LOCAL) && expr_value(g, pointer) < w->locals.count) {
        value = w->locals.items[expr_value(g, pointer)];
        for (uint32_t i = 0; i < graph_node(g, pointer)->count; i++)
            value = extract_part(w, value, graph_operand(g, pointer, i));
    } else {
        use_choice(w, pointer, use);
    }
    return value;
}

Expr load_through(Walk *w, Inst inst, uint32_t pointer, uint32_t type) {
    Expr value = value_of(w, pointer);
    // Loading an image or a sampler touches nothing yet.
    if (inst_word(module_type_of(w->module, pointer), 2) == SpvStorageClassUniformConstant)
        return value;
    Use use = plain_use(w, inst, pointer, type, EFFECT_READ);
    note_use(w, pointer);
    return complete_value(w, each_choice(w, value, load_choice, &use), type,
                          cause_of_load(w->g, value));
}

void store_through(Walk *w, Inst inst, uint32_t pointer, uint32_t type, Expr value) {
    Graph *g = w->g;
    Expr target = value_of(w, pointer), path[MAX_PATH_LENGTH];
    uint64_t local = expr_value(g, target);
    if (!expr_is(g, target, OP_LOCAL) || local >= w->locals.count) {
        Use use = plain_use(w, inst, pointer, type, EFFECT_WRITE);
        use_memory(w, &use);
        return;
    }
    uint32_t length = graph_node(g, target)->count;
    for (uint32_t i = 0; i < length; i++)
        path[i] = graph_operand(g, target, i);
    w->locals.items[local] =
        insert_part(w, w->locals.items[local], w->local_types.items[local], path, length, value);
}

uint32_t use_atomically(Walk *w, Inst inst) {
    bool stores = inst.opcode == SpvOpAtomicStore;
    uint32_t at = stores ? 1 : 3, pointer = inst_word(inst, at);
    uint32_t type = stores ? type_id_of(w, inst_word(inst, 4)) : inst_word(inst, 1);
    PlanEffect effect = inst.opcode == SpvOpAtomicLoad ? EFFECT_READ : EFFECT_ATOMIC;
    Use use = plain_use(w, inst, pointer, type, stores ? EFFECT_WRITE : effect);
    uint64_t scope;
    if (use.effect == EFFECT_ATOMIC && constant_of(w, inst_word(inst, at + 1), &scope) &&
        (scope <= SpvScopeDevice || scope == SpvScopeQueueFamily))
        use.atomic_bytes = (uint8_t)use.extent.bytes;
    // A comparison that fails writes nothing.
    use.extent.dense &= inst.opcode != SpvOpAtomicCompareExchange;
    use_memory(w, &use);
    return cause_of_load(w->g, value_of(w, pointer));
}

void use_anywhere(Walk *w, Inst inst, uint32_t id, bool writes) {
    Inst type = module_type_of(w->module, id);
    Expr value = value_of(w, id);
    bool pointer = type.opcode == SpvOpTypePointer || type.opcode == SpvOpTypeUntypedPointerKHR;
    bool image = type.opcode == SpvOpTypeImage || type.opcode == SpvOpTypeSampledImage;
    bool sampler = type.opcode == SpvOpTypeSampler;
    if (sampler || !(pointer || image || expr_is(w->g, value, OP_RESOURCE) ||
                     type.opcode == SpvOpTypeAccelerationStructureKHR))
        return;
    Use use = {inst, pointer ? id : 0, EFFECT_READ};
    each_choice(w, value, use_choice, &use);
    use.effect = EFFECT_WRITE;
    if (writes)
        each_choice(w, value, use_choice, &use);
}

Expr array_length(Walk *w, Inst inst) {
    Graph *g = w->g;
    bool untyped = inst.opcode == SpvOpUntypedArrayLengthKHR;
    uint32_t pointer = inst_word(inst, 3 + untyped), start, stride, unused;
    Layout layout = untyped ? (Layout){inst_word(inst, 3)} : pointee_of(w, pointer);
    Expr size = descriptor_size(w, value_of(w, pointer), 0);
    if (!layout_step(w->module, &layout, inst_word(inst, 4 + untyped), &start, &unused) ||
        !layout_step(w->module, &layout, 0, &unused, &stride))
        return NONE;
    Expr bytes = expr_affine(g, expr_apply(g, OP_MAX, size, expr_constant(g, 64, start)), 1,
                             -(uint64_t)start);
    return expr_resize(g, expr_apply(g, OP_DIVIDE, bytes, expr_constant(g, 64, stride)),
                       type_bits(definition(w, inst_word(inst, 1))));
}
