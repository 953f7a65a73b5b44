// What a variable's descriptor is, and the record of an access to it.
#include "base/macros.h"
#include "spirv/walk/walk.h"

uint32_t variable_type(const Walk *w, Inst variable) {
    return variable.opcode == SpvOpVariable ? inst_word(definition(w, inst_word(variable, 1)), 3)
                                            : inst_word(variable, 4);
}

Inst descriptor_type(const Walk *w, uint32_t variable) {
    Inst type = definition(w, variable_type(w, definition(w, variable)));
    if (type.opcode == SpvOpTypeArray || type.opcode == SpvOpTypeRuntimeArray)
        type = definition(w, inst_word(type, 2));
    return type.opcode == SpvOpTypeSampledImage ? definition(w, inst_word(type, 2)) : type;
}

static PlanTarget image_target(Inst image) {
    bool sampled = inst_word(image, IMAGE_SAMPLED) == 1;
    if (inst_word(image, IMAGE_DIM) == SpvDimSubpassData)
        return TARGET_INPUT_ATTACHMENT;
    if (inst_word(image, IMAGE_DIM) == SpvDimBuffer)
        return sampled ? TARGET_UNIFORM_TEXELS : TARGET_STORAGE_TEXELS;
    return sampled ? TARGET_SAMPLED_IMAGE : TARGET_STORAGE_IMAGE;
}

// Returns why the variable is not a descriptor that can be tracked, or null.
static const char *describe(const Walk *w, uint32_t variable, PlanSlot *slot) {
    const Module *module = w->module;
    uint32_t storage = inst_word(definition(w, variable), 3);
    Inst type = descriptor_type(w, variable);
    if (!module_decoration(module, variable, NO_MEMBER, SpvDecorationDescriptorSet, &slot->set) ||
        !module_decoration(module, variable, NO_MEMBER, SpvDecorationBinding, &slot->binding))
        return "a resource has no set and binding";
    if (storage == SpvStorageClassUniformConstant) {
        slot->target = image_target(type);
        return type.opcode == SpvOpTypeImage ? nullptr
                                             : "it uses an acceleration structure or a tensor";
    }
    bool writable =
        storage == SpvStorageClassStorageBuffer ||
        module_decoration(module, inst_word(type, 1), NO_MEMBER, SpvDecorationBufferBlock, nullptr);
    slot->target = writable ? TARGET_STORAGE_BUFFER : TARGET_UNIFORM_BUFFER;
    return nullptr;
}

Access access_to(Walk *w, Inst inst, Expr resource, PlanEffect effect) {
    Graph *g = w->g;
    Access access = {.slot = {.effect = effect, .instruction = inst.offset}, .width = 1};
    access.guard = w->guard;
    access.loop = w->open_count ? w->open[w->open_count - 1].index : 0;
    access.at[AXIS_Y] = access.at[AXIS_Z] = access.at[AXIS_LEVEL] = expr_constant(g, 32, 0);
    if (expr_bits(g, resource) == 64) {
        access.slot.target = TARGET_ADDRESS;
        access.at[AXIS_ELEMENT] = expr_constant(g, 32, 0);
    } else if (expr_is(g, resource, OP_RESOURCE)) {
        access.variable = (uint32_t)expr_value(g, resource);
        access.at[AXIS_ELEMENT] = graph_operand(g, resource, 0);
        access.unplaced = describe(w, access.variable, &access.slot);
    } else {
        access.unplaced = "a pointer or an image could not be traced to its binding";
    }
    return access;
}

void record_access(Walk *w, Access access) {
    PlanTarget target = access.slot.target;
    bool read_only = target == TARGET_UNIFORM_BUFFER || target == TARGET_UNIFORM_TEXELS ||
                     target == TARGET_SAMPLED_IMAGE || target == TARGET_INPUT_ATTACHMENT;
    if (access.guard == EXPR_FALSE ||
        (read_only && !access.unplaced && access.slot.effect != EFFECT_READ))
        return;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        if (expr_bits(w->g, access.at[axis]) < 8)
            access.at[axis] = NONE;
    if (w->shader->accesses.count == MAX_ACCESSES)
        graph_fail(w->g, GRAPH_TOO_COMPLEX);
    else if (graph_spend(w->g, 8) && !VEC_PUSH(w->shader->accesses, access))
        graph_fail(w->g, GRAPH_NO_MEMORY);
}

Expr descriptor_size(Walk *w, Expr resource, uint32_t axis) {
    PlanSlot slot;
    if (!expr_is(w->g, resource, OP_RESOURCE) ||
        describe(w, (uint32_t)expr_value(w->g, resource), &slot))
        return NONE;
    return expr_size(w->g, size_query(slot.set, slot.binding, axis),
                     graph_operand(w->g, resource, 0));
}

Expr each_choice(Walk *w, Expr value, ChoiceVisitor visit, const void *context) {
    Graph *g = w->g;
    if (!graph_spend(g, 1))
        return NONE;
    if (!expr_is(g, value, OP_SELECT) || expr_bits(g, value))
        return visit(w, value, context);
    Expr condition = graph_operand(g, value, 0), guard = w->guard, results[2];
    for (uint32_t i = 0; i < 2; i++) {
        w->guard = guard_and(g, guard, i ? expr_not(g, condition) : condition);
        results[i] = each_choice(w, graph_operand(g, value, 1 + i), visit, context);
    }
    w->guard = guard;
    return expr_select(g, condition, results[0], results[1]);
}
