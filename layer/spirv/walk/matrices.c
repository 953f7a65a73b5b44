// Loads and stores of cooperative matrices, by stride or through a tensor layout.
#include "base/macros.h"
#include "spirv/walk/walk.h"

enum { MATRIX_COMPONENT = 2, MATRIX_ROWS = 4, MATRIX_COLUMNS };
enum { MAX_MATRIX_SIDE = 1 << 16, MAX_TENSOR_AXES = 5 };

// A tensor layout is a composite of these, each a composite with one part for each axis.
enum { TENSOR_DIMENSION, TENSOR_OFFSET, TENSOR_SPAN, TENSOR_STRIDE, TENSOR_BLOCK, TENSOR_FIELDS };

typedef struct {
    uint32_t axes;
    Expr field[TENSOR_FIELDS][MAX_TENSOR_AXES];
} Tensor;

static uint32_t component_bytes(const Walk *w, Inst matrix) {
    return layout_scalar_bytes(definition(w, inst_word(matrix, MATRIX_COMPONENT)));
}

// `order` and `stride` are ids. Each row or column is one run of bytes.
static void use_lines(Walk *w, Use use, Inst matrix, uint32_t order, uint32_t stride) {
    Graph *g = w->g;
    uint64_t rows, columns, by_column;
    // The stride counts what the pointer points at, not components.
    LayoutExtent unit = extent_of(w, pointee_of(w, use.pointer));
    if (constant_of(w, inst_word(matrix, MATRIX_ROWS), &rows) && rows - 1 < MAX_MATRIX_SIDE &&
        constant_of(w, inst_word(matrix, MATRIX_COLUMNS), &columns) &&
        columns - 1 < MAX_MATRIX_SIDE && constant_of(w, order, &by_column) && by_column <= 1 &&
        unit.bytes != UINT64_MAX && component_bytes(w, matrix)) {
        Expr line = expr_variable(g, VARIABLE_MATRIX_LINE, (uint32_t)(by_column ? columns : rows));
        Expr units =
            expr_multiply(g, expr_resize(g, line, 64), expr_resize(g, value_of(w, stride), 64));
        use.offset = expr_affine(g, units, unit.bytes, 0);
        use.extent =
            (LayoutExtent){(by_column ? rows : columns) * component_bytes(w, matrix), true};
    }
    use_memory(w, &use);
}

static Tensor tensor_of(const Walk *w, uint32_t type, Expr value) {
    Tensor tensor = {};
    uint64_t axes;
    if (constant_of(w, inst_word(definition(w, type), 2), &axes) && axes <= MAX_TENSOR_AXES)
        tensor.axes = (uint32_t)axes;
    for (uint32_t field = 0; field < TENSOR_FIELDS; field++)
        for (uint32_t axis = 0; axis < tensor.axes; axis++)
            tensor.field[field][axis] = expr_part(w->g, expr_part(w->g, value, field), axis);
    return tensor;
}

static Expr packed_stride(Graph *g, const Tensor *tensor, uint32_t axis) {
    if (axis + 1 == tensor->axes)
        return expr_constant(g, 32, 1);
    Expr block = tensor->field[TENSOR_BLOCK][axis + 1];
    Expr padded = expr_add(g, tensor->field[TENSOR_DIMENSION][axis + 1], block);
    Expr blocks = expr_apply(g, OP_DIVIDE, expr_affine(g, padded, 1, UINT64_MAX), block);
    return expr_multiply(g, tensor->field[TENSOR_STRIDE][axis + 1], blocks);
}

static void change_axis(Walk *w, Inst inst, Tensor *tensor, uint32_t axis) {
    Graph *g = w->g;
    Expr given = operand(w, inst, 4 + axis), *offset = &tensor->field[TENSOR_OFFSET][axis];
    switch (inst.opcode) {
    case SpvOpCreateTensorLayoutNV:
        for (uint32_t field = 0; field < TENSOR_FIELDS; field++)
            tensor->field[field][axis] = expr_constant(g, 32, field == TENSOR_BLOCK);
        break;
    case SpvOpTensorLayoutSetDimensionNV:
        tensor->field[TENSOR_DIMENSION][axis] = tensor->field[TENSOR_SPAN][axis] = given;
        tensor->field[TENSOR_STRIDE][axis] = packed_stride(g, tensor, axis);
        *offset = expr_constant(g, 32, 0);
        break;
    case SpvOpTensorLayoutSetStrideNV:
        tensor->field[TENSOR_STRIDE][axis] = given;
        break;
    case SpvOpTensorLayoutSetBlockSizeNV:
        tensor->field[TENSOR_BLOCK][axis] = given;
        break;
    case SpvOpTensorLayoutSliceNV:
        *offset = expr_add(g, *offset, operand(w, inst, 4 + 2 * axis));
        tensor->field[TENSOR_SPAN][axis] = operand(w, inst, 5 + 2 * axis);
        break;
    default:
        break;
    }
}

static Expr change_tensor(Walk *w, Inst inst) {
    Tensor tensor = tensor_of(w, inst_word(inst, 1), operand(w, inst, 3));
    Expr fields[TENSOR_FIELDS];
    for (uint32_t axis = tensor.axes; axis-- > 0;)
        change_axis(w, inst, &tensor, axis);
    for (uint32_t field = 0; field < TENSOR_FIELDS; field++)
        fields[field] = expr_composite(w->g, tensor.field[field], tensor.axes);
    return expr_composite(w->g, fields, TENSOR_FIELDS);
}

static Expr anywhere_below(Graph *g, Expr limit) {
    return expr_unknown_up_to(g, expr_affine(g, limit, 1, UINT64_MAX), CAUSE_INSTRUCTION);
}

// A view only reorders and clips, so any element of the layout's slice may be touched.
static void use_tensor(Walk *w, Use use, Inst matrix, uint32_t layout) {
    Graph *g = w->g;
    uint32_t type = type_id_of(w, layout);
    Tensor tensor = tensor_of(w, type, value_of(w, layout));
    uint64_t clamp;
    bool known = constant_of(w, inst_word(definition(w, type), 3), &clamp);
    Expr guard = w->guard, index = known && tensor.axes ? expr_constant(g, 32, 0) : NONE;
    for (uint32_t axis = 0; axis < tensor.axes && index; axis++) {
        Expr dimension = tensor.field[TENSOR_DIMENSION][axis];
        Expr at = expr_add(g, tensor.field[TENSOR_OFFSET][axis],
                           anywhere_below(g, tensor.field[TENSOR_SPAN][axis]));
        if (clamp > SpvTensorClampModeConstant && use.effect == EFFECT_READ)
            at = anywhere_below(g, dimension);
        else if (clamp != SpvTensorClampModeUndefined)
            w->guard = guard_and(g, w->guard, expr_apply(g, OP_LESS, at, dimension));
        at = expr_apply(g, OP_DIVIDE, at, tensor.field[TENSOR_BLOCK][axis]);
        index = expr_add(g, index, expr_multiply(g, at, tensor.field[TENSOR_STRIDE][axis]));
    }
    use.extent.bytes = component_bytes(w, matrix);
    use.offset =
        use.extent.bytes ? expr_affine(g, expr_resize(g, index, 64), use.extent.bytes, 0) : NONE;
    use_memory(w, &use);
    w->guard = guard;
}

// The driver calls it any number of times, with arguments that are not followed.
static void call_back(Walk *w, uint32_t function, const Expr *arguments, uint32_t count) {
    Expr guard = w->guard;
    for (uint32_t i = 0; i < w->private_count; i++)
        w->locals.items[i] = NONE;
    w->guard = guard_and(w->g, guard, expr_unknown(w->g, 1, CAUSE_INSTRUCTION));
    walk_call(w, function, arguments, count);
    for (uint32_t i = 0; i < w->private_count; i++)
        w->locals.items[i] = NONE;
    graph_spend(w->g, w->private_count / 8);
    w->guard = guard;
}

static void load_tensor(Walk *w, Inst inst) {
    enum {
        WITH_WORD = SpvMemoryAccessAlignedMask | SpvMemoryAccessMakePointerAvailableMask |
                    SpvMemoryAccessMakePointerVisibleMask
    };
    Graph *g = w->g;
    uint32_t at = 7 + (uint32_t)__builtin_popcount(inst_word(inst, 6) & WITH_WORD);
    uint32_t addressing = inst_word(inst, at);
    if (addressing <= SpvTensorAddressingOperandsTensorViewMask) {
        use_tensor(w, (Use){inst, inst_word(inst, 3), EFFECT_READ},
                   definition(w, inst_word(inst, 1)), inst_word(inst, 5));
        return;
    }
    // A decode function gets a pointer to some block of the buffer.
    Expr pointer = operand(w, inst, 3), block = NONE;
    if (expr_is(g, pointer, OP_RESOURCE))
        block = expr_structure(g, OP_RESOURCE, expr_value(g, pointer),
                               (Expr[]){graph_operand(g, pointer, 0), NONE}, 2);
    else if (expr_bits(g, pointer))
        block = expr_add(g, pointer, anywhere_below(g, expr_constant(g, 64, BIT(40))));
    for (at++; at < inst.length; at++)
        if (module_function(w->module, inst.words[at]))
            call_back(w, inst.words[at], &block, 1);
}

static void map_elements(Walk *w, Inst inst) {
    Inst matrix = definition(w, inst_word(inst, 1));
    Expr arguments[COMPOSITE_MAX_PARTS] = {
        anywhere_below(w->g, operand(w, matrix, MATRIX_ROWS)),
        anywhere_below(w->g, operand(w, matrix, MATRIX_COLUMNS))};
    uint32_t count = 3;
    for (uint32_t i = 5; i < inst.length && count < COMPOSITE_MAX_PARTS; i++)
        arguments[count++] = operand(w, inst, i);
    call_back(w, inst_word(inst, 4), arguments, count);
}

bool execute_matrix(Walk *w, Inst inst, Expr *result) {
    bool nv =
        inst.opcode == SpvOpCooperativeMatrixLoadNV || inst.opcode == SpvOpCooperativeMatrixStoreNV;
    Use store = {inst, inst_word(inst, 1), EFFECT_WRITE};
    switch (inst.opcode) {
    case SpvOpCooperativeMatrixLoadKHR:
    case SpvOpCooperativeMatrixLoadNV:
        use_lines(w, (Use){inst, inst_word(inst, 3), EFFECT_READ},
                  definition(w, inst_word(inst, 1)), inst_word(inst, 4 + nv),
                  inst_word(inst, 5 - nv));
        return true;
    case SpvOpCooperativeMatrixStoreKHR:
    case SpvOpCooperativeMatrixStoreNV:
        use_lines(w, store, module_type_of(w->module, inst_word(inst, 2)), inst_word(inst, 3 + nv),
                  inst_word(inst, 4 - nv));
        return true;
    case SpvOpCooperativeMatrixLoadTensorNV:
        load_tensor(w, inst);
        return true;
    case SpvOpCooperativeMatrixStoreTensorNV:
        use_tensor(w, store, module_type_of(w->module, inst_word(inst, 2)), inst_word(inst, 3));
        return true;
    case SpvOpCooperativeMatrixPerElementOpNV:
        map_elements(w, inst);
        return true;
    case SpvOpCooperativeMatrixReduceNV:
        call_back(w, inst_word(inst, 5), nullptr, 0);
        return true;
    case SpvOpCreateTensorLayoutNV:
    case SpvOpTensorLayoutSetDimensionNV:
    case SpvOpTensorLayoutSetStrideNV:
    case SpvOpTensorLayoutSetBlockSizeNV:
    case SpvOpTensorLayoutSetClampValueNV:
    case SpvOpTensorLayoutSliceNV:
        *result = change_tensor(w, inst);
        return true;
    default:
        return false;
    }
}
