// Gives constants, after specialization, and variables their values.
#include <string.h>

#include "base/macros.h"
#include "spirv/walk/walk.h"

enum { MAX_SPEC_OP_WORDS = 32, MAX_PUSH_NESTING = 8, MAX_WORKGROUP_INVOCATIONS = 1 << 20 };

static uint64_t specialized(Walk *w, uint32_t id, uint64_t fallback) {
    uint32_t spec_id;
    if (!module_decoration(w->module, id, NO_MEMBER, SpvDecorationSpecId, &spec_id) ||
        !graph_spend(w->g, w->source->constant_count / 16))
        return fallback;
    for (uint32_t i = 0; i < w->source->constant_count; i++)
        if (w->source->constants[i].id == spec_id)
            return w->source->constants[i].value;
    return fallback;
}

static Expr zero_value(Walk *w, uint32_t type_id, uint32_t nesting) {
    Inst type = definition(w, type_id);
    if (!id_state(w, type_id)->tracked || !nesting || !graph_spend(w->g, 1))
        return NONE;
    Expr parts[COMPOSITE_MAX_PARTS];
    uint32_t count = MIN(type_part_count(w, type), COMPOSITE_MAX_PARTS);
    for (uint32_t i = 0; i < count; i++)
        parts[i] = zero_value(w, type_part(type, i), nesting - 1);
    return count ? expr_composite(w->g, parts, count) : expr_constant(w->g, type_bits(type), 0);
}

// Runs the instruction that an OpSpecConstantOp wraps.
static void declare_operation(Walk *w, Inst inst) {
    uint32_t words[MAX_SPEC_OP_WORDS] = {0, inst_word(inst, 1), inst_word(inst, 2)};
    Inst wrapped = {words, inst.offset, (uint16_t)inst_word(inst, 3), inst.length - 1};
    if (inst.length < 4 || inst.length > MAX_SPEC_OP_WORDS || !takes_no_pointer(wrapped.opcode))
        return;
    memcpy(words + 3, inst.words + 4, (inst.length - 4) * sizeof *words);
    execute(w, wrapped);
}

static void declare_constant(Walk *w, Inst inst) {
    uint32_t type = inst_word(inst, 1), id = inst_word(inst, 2);
    uint64_t value = inst_word(inst, 3) | (uint64_t)inst_word(inst, 4) << 32;
    Expr *result = &id_state(w, id)->value;
    switch (inst.opcode) {
    case SpvOpConstant:
    case SpvOpSpecConstant:
        *result = expr_constant(w->g, type_bits(definition(w, type)), specialized(w, id, value));
        break;
    case SpvOpConstantTrue:
    case SpvOpSpecConstantTrue:
        *result = expr_constant(w->g, 1, specialized(w, id, 1) != 0);
        break;
    case SpvOpConstantFalse:
    case SpvOpSpecConstantFalse:
        *result = expr_constant(w->g, 1, specialized(w, id, 0) != 0);
        break;
    case SpvOpConstantNull:
        *result = zero_value(w, type, id_state(w, type)->nesting + 1);
        break;
    case SpvOpSpecConstantOp:
        declare_operation(w, inst);
        break;
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite:
    case SpvOpUndef:
        execute(w, inst);
        break;
    default:
        if (inst_result(inst) && !inst_result_type(inst))
            declare_type(w, inst);
    }
}

static uint32_t built_in_of(const Walk *w, uint32_t id) {
    uint32_t built_in = SpvBuiltInMax;
    module_decoration(w->module, id, NO_MEMBER, SpvDecorationBuiltIn, &built_in);
    return built_in;
}

// A WorkgroupSize constant overrides the execution modes, and follows them in the module.
static void find_workgroup_size(Walk *w, uint32_t entry_function) {
    Graph *g = w->g;
    uint64_t size[3] = {};
    EACH_GLOBAL (inst, w->module) {
        bool mode = (inst.opcode == SpvOpExecutionMode || inst.opcode == SpvOpExecutionModeId) &&
                    inst_word(inst, 1) == entry_function;
        bool constant =
            (inst.opcode == SpvOpConstantComposite || inst.opcode == SpvOpSpecConstantComposite) &&
            built_in_of(w, inst_word(inst, 2)) == SpvBuiltInWorkgroupSize;
        for (uint32_t axis = 0; axis < 3; axis++) {
            Expr part = operand(w, inst, 3 + axis);
            if (mode && inst_word(inst, 2) == SpvExecutionModeLocalSize)
                size[axis] = inst_word(inst, 3 + axis);
            else if (constant || (mode && inst_word(inst, 2) == SpvExecutionModeLocalSizeId))
                size[axis] = expr_is(g, part, OP_CONSTANT) ? (uint32_t)expr_value(g, part) : 0;
        }
    }
    uint64_t total = MIN(size[0] * size[1], UINT32_MAX) * size[2];
    for (uint32_t axis = 0; axis < 3 && total && total <= MAX_WORKGROUP_INVOCATIONS; axis++)
        w->shader->workgroup_size[axis] = (uint32_t)size[axis];
}

static Expr local_id(Walk *w, uint32_t axis) {
    return expr_variable(w->g, VARIABLE_LOCAL_X + axis, w->shader->workgroup_size[axis]);
}

static Expr axis_built_in(Walk *w, uint32_t built_in, uint32_t axis) {
    Graph *g = w->g;
    Expr group = expr_variable(g, VARIABLE_GROUP_X + axis, 0);
    switch (built_in) {
    case SpvBuiltInGlobalInvocationId:
        return expr_add_scaled(g, local_id(w, axis), group, w->shader->workgroup_size[axis]);
    case SpvBuiltInLocalInvocationId:
        return local_id(w, axis);
    case SpvBuiltInWorkgroupId:
        return group;
    case SpvBuiltInWorkgroupSize:
        return expr_constant(g, 32, w->shader->workgroup_size[axis]);
    case SpvBuiltInNumWorkgroups:
        return graph_intern(
            g,
            (Node){.op = OP_GROUP_COUNT, .bits = 32, .value = axis, .range = {1, UINT32_MAX - 1}},
            nullptr);
    default:
        return NONE;
    }
}

static Expr somewhere_between(Graph *g, uint32_t least, uint32_t most) {
    Expr extra = expr_unknown_up_to(g, expr_constant(g, 32, most - least), CAUSE_INPUT);
    return expr_affine(g, extra, 1, least);
}

static Expr compute_built_in(Walk *w, uint32_t built_in) {
    Graph *g = w->g;
    const uint32_t *size = w->shader->workgroup_size;
    uint32_t total = size[0] * size[1] * size[2];
    uint32_t least = MAX(w->source->min_subgroup_size, 1);
    uint32_t most = largest_subgroup(w);
    uint32_t most_subgroups = (total - 1) / least + 1;
    switch (built_in) {
    case SpvBuiltInLocalInvocationIndex:
        return expr_add_scaled(g, expr_add_scaled(g, local_id(w, 0), local_id(w, 1), size[0]),
                               local_id(w, 2), size[0] * size[1]);
    case SpvBuiltInSubgroupSize:
        return somewhere_between(g, least, most);
    case SpvBuiltInNumSubgroups:
        return somewhere_between(g, (total - 1) / most + 1, most_subgroups);
    case SpvBuiltInSubgroupId:
        return expr_variable(g, VARIABLE_SUBGROUP, most_subgroups);
    case SpvBuiltInSubgroupLocalInvocationId:
        return expr_variable(g, VARIABLE_LANE, most);
    default:
        break;
    }
    Expr parts[3];
    for (uint32_t axis = 0; axis < 3; axis++)
        parts[axis] = axis_built_in(w, built_in, axis);
    return expr_composite(g, parts, 3);
}

static bool has_invocation_ids(const Walk *w) {
    return w->source->execution_model == SpvExecutionModelGLCompute && w->shader->workgroup_size[0];
}

static Expr push_value(Walk *w, Layout layout, uint64_t offset, uint32_t nesting) {
    Inst type = definition(w, layout.type);
    unsigned bits = type_bits(type);
    if (offset + bits / 8 > PLAN_MAX_PUSH_BYTES || offset >= PLAN_MAX_PUSH_BYTES ||
        nesting > MAX_PUSH_NESTING || !graph_spend(w->g, 1))
        return NONE;
    if (bits == 64 && type.opcode != SpvOpTypeInt)
        w->pointer_words |= BIT(offset / 4);
    if (bits >= 8)
        return expr_push(w->g, bits, (uint32_t)offset);
    Expr parts[COMPOSITE_MAX_PARTS];
    uint32_t count = MIN(type_part_count(w, type), COMPOSITE_MAX_PARTS);
    for (uint32_t i = 0; i < count; i++) {
        Layout part = layout;
        uint32_t start, stride;
        parts[i] = layout_step(w->module, &part, i, &start, &stride)
                       ? push_value(w, part, offset + start + (uint64_t)i * stride, nesting + 1)
                       : NONE;
    }
    return expr_composite(w->g, parts, count);
}

static Expr view_of(Walk *w, Expr value, uint32_t cause) {
    return expr_structure(w->g, OP_VIEW, cause, &value, 1);
}

static Expr tracked_variable(Walk *w, Inst variable, uint32_t type) {
    if (variable.opcode != SpvOpVariable || !id_state(w, type)->tracked)
        return view_of(w, NONE, CAUSE_OPERATION);
    if (!VEC_RESERVE(w->local_types, 1) || !VEC_PUSH(w->locals, operand(w, variable, 4))) {
        graph_fail(w->g, GRAPH_NO_MEMORY);
        return NONE;
    }
    w->local_types.items[w->local_types.count++] = type;
    return expr_structure(w->g, OP_LOCAL, w->locals.count - 1, nullptr, 0);
}

static Expr variable_pointer(Walk *w, Inst variable, uint32_t type) {
    uint32_t id = inst_word(variable, 2), opcode = definition(w, type).opcode;
    bool array = opcode == SpvOpTypeArray || opcode == SpvOpTypeRuntimeArray;
    bool buffer = inst_word(variable, 3) != SpvStorageClassUniformConstant;
    switch (inst_word(variable, 3)) {
    case SpvStorageClassFunction:
    case SpvStorageClassPrivate:
        return tracked_variable(w, variable, type);
    case SpvStorageClassPushConstant:
        return view_of(w, push_value(w, (Layout){type}, 0, 0), CAUSE_OPERATION);
    case SpvStorageClassInput:
        return view_of(w, has_invocation_ids(w) ? compute_built_in(w, built_in_of(w, id)) : NONE,
                       CAUSE_INPUT);
    case SpvStorageClassUniformConstant:
    case SpvStorageClassUniform:
    case SpvStorageClassStorageBuffer:
        return expr_structure(w->g, OP_RESOURCE, id,
                              (Expr[]){array ? NONE : expr_constant(w->g, 32, 0),
                                       buffer ? expr_constant(w->g, 64, 0) : NONE},
                              2);
    case SpvStorageClassWorkgroup:
        return view_of(w, NONE, CAUSE_SHARED_MEMORY);
    default:
        return view_of(w, NONE, CAUSE_INPUT);
    }
}

void declare_variable(Walk *w, Inst variable) {
    IdState *state = id_state(w, inst_word(variable, 2));
    state->layout = (Layout){variable_type(w, variable)};
    state->value = variable_pointer(w, variable, state->layout.type);
}

void declare_globals(Walk *w, uint32_t entry_function) {
    EACH_GLOBAL (inst, w->module) {
        declare_constant(w, inst);
    }
    find_workgroup_size(w, entry_function);
    for (uint32_t axis = 0; axis < 3 && has_invocation_ids(w); axis++)
        w->shader->invocation[axis] = axis_built_in(w, SpvBuiltInGlobalInvocationId, axis);
    EACH_GLOBAL (inst, w->module) {
        if (inst.opcode == SpvOpVariable || inst.opcode == SpvOpUntypedVariableKHR)
            declare_variable(w, inst);
    }
    w->private_count = w->locals.count;
}
