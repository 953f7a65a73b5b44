// Integer and boolean instructions, in terms of the few unsigned operations of expressions.
#include <spirv/unified1/GLSL.std.450.h>

#include "base/macros.h"
#include "spirv/walk/walk.h"

// GLSL.std.450 instructions are numbered after the core ones.
#define GLSL(name) (0x10000 + GLSLstd450##name)

static Expr like(Graph *g, Expr a, uint64_t value) {
    return expr_constant(g, expr_bits(g, a), value);
}

static Expr negate(Graph *g, Expr a) {
    return expr_affine(g, a, UINT64_MAX, 0);
}

static Expr less_signed(Graph *g, Expr a, Expr b) {
    return expr_apply(g, OP_LESS, expr_flip_sign(g, a), expr_flip_sign(g, b));
}

static Expr is_negative(Graph *g, Expr a) {
    return less_signed(g, a, like(g, a, 0));
}

static Expr negate_if(Graph *g, Expr condition, Expr a) {
    return expr_select(g, condition, negate(g, a), a);
}

static Expr magnitude(Graph *g, Expr a) {
    return negate_if(g, is_negative(g, a), a);
}

static Expr extreme_signed(Graph *g, Op op, Expr a, Expr b) {
    return expr_flip_sign(g, expr_apply(g, op, expr_flip_sign(g, a), expr_flip_sign(g, b)));
}

static Expr power_of_two(Graph *g, Expr a, Expr exponent) {
    return expr_apply(g, OP_POWER_OF_TWO, expr_resize(g, exponent, expr_bits(g, a)), NONE);
}

static Expr shift_right(Graph *g, Expr a, Expr amount) {
    return expr_apply(g, OP_DIVIDE, a, power_of_two(g, a, amount));
}

static Expr shift_right_signed(Graph *g, Expr a, Expr amount) {
    if (is_negative(g, a) == EXPR_FALSE)
        return shift_right(g, a, amount);
    return expr_select(g, is_negative(g, a),
                       expr_complement(g, shift_right(g, expr_complement(g, a), amount)),
                       shift_right(g, a, amount));
}

static Expr divide_signed(Graph *g, uint32_t opcode, Expr a, Expr b) {
    Expr a_negative = is_negative(g, a), b_negative = is_negative(g, b);
    Op op = opcode == SpvOpSDiv ? OP_DIVIDE : OP_REMAINDER;
    Expr result = negate_if(g, a_negative, expr_apply(g, op, magnitude(g, a), magnitude(g, b)));
    if (opcode != SpvOpSMod)
        return opcode == SpvOpSDiv ? negate_if(g, b_negative, result) : result;
    Expr wrong_sign =
        expr_select(g, b_negative, less_signed(g, like(g, a, 0), result), is_negative(g, result));
    return expr_select(g, wrong_sign, expr_add(g, result, b), result);
}

static Expr bit_field(Graph *g, bool is_signed, Expr a, Expr offset, Expr count) {
    Expr all = expr_apply(g, OP_EQUAL, count, like(g, count, expr_bits(g, a)));
    Expr size = power_of_two(g, a, count);
    Expr field = expr_apply(g, OP_REMAINDER, shift_right(g, a, offset), size);
    if (is_signed) {
        Expr half = expr_apply(g, OP_DIVIDE, size, like(g, a, 2));
        field = expr_subtract(g, expr_apply(g, OP_REMAINDER, expr_add(g, field, half), size), half);
    }
    return expr_select(g, all, a, field);
}

static Expr highest_bit(Graph *g, Expr a) {
    return expr_affine(g, expr_apply(g, OP_BIT_LENGTH, a, NONE), 1, UINT64_MAX);
}

static Expr compare(Graph *g, uint32_t opcode, Expr a, Expr b) {
    switch (opcode) {
    case SpvOpIEqual:
    case SpvOpLogicalEqual:
        return expr_apply(g, OP_EQUAL, a, b);
    case SpvOpINotEqual:
    case SpvOpLogicalNotEqual:
        return expr_not(g, expr_apply(g, OP_EQUAL, a, b));
    case SpvOpULessThan:
        return expr_apply(g, OP_LESS, a, b);
    case SpvOpUGreaterThan:
        return expr_apply(g, OP_LESS, b, a);
    case SpvOpULessThanEqual:
        return expr_not(g, expr_apply(g, OP_LESS, b, a));
    case SpvOpUGreaterThanEqual:
        return expr_not(g, expr_apply(g, OP_LESS, a, b));
    case SpvOpSLessThan:
        return less_signed(g, a, b);
    case SpvOpSGreaterThan:
        return less_signed(g, b, a);
    case SpvOpSLessThanEqual:
        return expr_not(g, less_signed(g, b, a));
    case SpvOpSGreaterThanEqual:
        return expr_not(g, less_signed(g, a, b));
    default:
        return NONE;
    }
}

static Expr extended(Graph *g, uint32_t opcode, Expr a, Expr b, Expr c) {
    switch (opcode) {
    case GLSL(UMin):
        return expr_apply(g, OP_MIN, a, b);
    case GLSL(UMax):
        return expr_apply(g, OP_MAX, a, b);
    case GLSL(UClamp):
        return expr_apply(g, OP_MIN, expr_apply(g, OP_MAX, a, b), c);
    case GLSL(SMin):
        return extreme_signed(g, OP_MIN, a, b);
    case GLSL(SMax):
        return extreme_signed(g, OP_MAX, a, b);
    case GLSL(SClamp):
        return extreme_signed(g, OP_MIN, extreme_signed(g, OP_MAX, a, b), c);
    case GLSL(SAbs):
        return magnitude(g, a);
    case GLSL(FindUMsb):
        return highest_bit(g, a);
    case GLSL(FindSMsb):
        return highest_bit(g, expr_select(g, is_negative(g, a), expr_complement(g, a), a));
    case GLSL(FindILsb):
        return highest_bit(g, expr_apply(g, OP_AND, a, negate(g, a)));
    default:
        return compare(g, opcode, a, b);
    }
}

static Expr scalar(Graph *g, uint32_t opcode, unsigned bits, Expr a, Expr b, Expr c) {
    switch (opcode) {
    case SpvOpIAdd:
        return expr_add(g, a, b);
    case SpvOpISub:
        return expr_subtract(g, a, b);
    case SpvOpIMul:
        return expr_multiply(g, a, b);
    case SpvOpSNegate:
        return negate(g, a);
    case SpvOpUDiv:
        return expr_apply(g, OP_DIVIDE, a, b);
    case SpvOpUMod:
        return expr_apply(g, OP_REMAINDER, a, b);
    case SpvOpSDiv:
    case SpvOpSRem:
    case SpvOpSMod:
        return divide_signed(g, opcode, a, b);
    case SpvOpShiftLeftLogical:
        return expr_multiply(g, a, power_of_two(g, a, b));
    case SpvOpShiftRightLogical:
        return shift_right(g, a, b);
    case SpvOpShiftRightArithmetic:
        return shift_right_signed(g, a, b);
    case SpvOpBitwiseAnd:
    case SpvOpLogicalAnd:
        return expr_apply(g, OP_AND, a, b);
    case SpvOpBitwiseOr:
    case SpvOpLogicalOr:
        return expr_apply(g, OP_OR, a, b);
    case SpvOpBitwiseXor:
        return expr_apply(g, OP_XOR, a, b);
    case SpvOpNot:
        return expr_complement(g, a);
    case SpvOpLogicalNot:
        return expr_not(g, a);
    case SpvOpBitFieldUExtract:
    case SpvOpBitFieldSExtract:
        return bit_field(g, opcode == SpvOpBitFieldSExtract, a, b, c);
    case SpvOpBitCount:
        return expr_resize(g, expr_apply(g, OP_BIT_COUNT, a, NONE), bits);
    case SpvOpUConvert:
    case SpvOpConvertPtrToU:
    case SpvOpConvertUToPtr:
        return expr_resize(g, a, bits);
    case SpvOpSConvert:
        return expr_resize_signed(g, a, bits);
    case SpvOpSelect:
        return expr_select(g, a, b, c);
    default:
        return extended(g, opcode, a, b, c);
    }
}

// The second result of an instruction that has two.
static Expr overflow(Graph *g, uint32_t opcode, Expr a, Expr b) {
    unsigned bits = expr_bits(g, a);
    if (opcode == SpvOpUMulExtended && bits <= 32) {
        Expr product = expr_multiply(g, expr_resize(g, a, 64), expr_resize(g, b, 64));
        return expr_resize(g, shift_right(g, product, expr_constant(g, 32, bits)), bits);
    }
    if (opcode == SpvOpUMulExtended)
        return NONE;
    Expr wrapped = opcode == SpvOpIAddCarry ? expr_apply(g, OP_LESS, expr_add(g, a, b), a)
                                            : expr_apply(g, OP_LESS, a, b);
    return expr_select(g, wrapped, like(g, a, 1), like(g, a, 0));
}

static Expr component(const Graph *g, Expr value, uint32_t index) {
    return expr_is(g, value, OP_COMPOSITE) ? expr_part(g, value, index) : value;
}

// Returns how many components the type has, and sets `bits` to their width.
static uint32_t shape_of(const Walk *w, Inst type, unsigned *bits) {
    bool vector = type.opcode == SpvOpTypeVector;
    *bits = type_bits(vector ? definition(w, inst_word(type, 2)) : type);
    return vector ? MIN(inst_word(type, 3), COMPOSITE_MAX_PARTS) : 1;
}

static Expr from_components(Graph *g, const Expr *parts, uint32_t count) {
    return count == 1 ? parts[0] : expr_composite(g, parts, count);
}

static Expr componentwise(Walk *w, Inst inst, uint32_t type, uint32_t opcode, uint32_t first) {
    Graph *g = w->g;
    Expr parts[COMPOSITE_MAX_PARTS];
    unsigned bits;
    uint32_t count = shape_of(w, definition(w, type), &bits);
    for (uint32_t i = 0; i < count; i++) {
        Expr a = component(g, operand(w, inst, first), i);
        Expr b = component(g, operand(w, inst, first + 1), i);
        Expr c = component(g, operand(w, inst, first + 2), i);
        bool second = opcode >= SpvOpIAddCarry && opcode <= SpvOpUMulExtended;
        parts[i] = second ? overflow(g, opcode, a, b)
                   : bits ? scalar(g, opcode, bits, a, b, c)
                          : NONE;
    }
    return from_components(g, parts, count);
}

static Expr field_of(Graph *g, Expr whole, uint32_t index, unsigned bits) {
    return expr_resize(g, shift_right(g, whole, expr_constant(g, 32, index * bits)), bits);
}

// Whether `carry` is the 0 or 1 of an addition that gave `low`; if so, one of the addends.
static Expr carried_from(const Graph *g, Term carry, Expr low) {
    Expr test = graph_operand(g, carry.expr, 0), one = graph_operand(g, carry.expr, 1);
    Expr zero = graph_operand(g, carry.expr, 2);
    bool matches = carry.factor == 1 && expr_is(g, carry.expr, OP_SELECT) &&
                   expr_is_number(g, one, 1) && expr_is_number(g, zero, 0) &&
                   expr_is(g, test, OP_LESS) && graph_operand(g, test, 0) == low;
    return matches ? graph_operand(g, test, 1) : NONE;
}

// Shaders without 64-bit integers add to a pointer by halves. This makes that one addition again.
static void undo_carries(Graph *g, Expr *low, Expr *high, Sum *added) {
    for (uint32_t i = graph_node(g, *high)->count; i-- > 0 && expr_is(g, *high, OP_SUM);) {
        Term carry = graph_term(g, *high, i);
        Expr before = carried_from(g, carry, *low);
        if (!before)
            continue;
        sum_add(g, added, expr_resize(g, expr_subtract(g, *low, before), added->bits), 1);
        *low = before;
        *high = expr_subtract(g, *high, carry.expr);
    }
}

static Expr pack(Graph *g, Expr vector, uint32_t first, uint32_t count, unsigned bits) {
    Expr parts[8] = {NONE};
    Sum sum = {.bits = bits};
    for (uint32_t i = 0; i < count; i++)
        parts[i] = component(g, vector, first + i);
    if (count == 2)
        undo_carries(g, &parts[0], &parts[1], &sum);
    // Packing what was just unpacked gives it back: pointers travel this way.
    Expr original = graph_operand(g, graph_operand(g, parts[1], 0), 0);
    bool unchanged = expr_bits(g, original) == bits;
    for (uint32_t i = 0; i < count && unchanged; i++)
        unchanged = parts[i] == field_of(g, original, i, bits / count);
    if (unchanged)
        sum_add(g, &sum, original, 1);
    for (uint32_t i = 0; i < count && !unchanged; i++)
        sum_add(g, &sum, expr_resize(g, parts[i], bits), BIT(i * bits / count));
    return sum_finish(g, &sum);
}

static Expr bit_cast(Walk *w, Inst inst) {
    Graph *g = w->g;
    Expr value = operand(w, inst, 3), parts[COMPOSITE_MAX_PARTS];
    unsigned bits, old_bits;
    uint32_t count = shape_of(w, definition(w, inst_word(inst, 1)), &bits);
    shape_of(w, module_type_of(w->module, inst_word(inst, 3)), &old_bits);
    if (expr_is(g, value, OP_RESOURCE) || (bits && bits == old_bits))
        return value;
    if (bits < 8 || old_bits < 8)
        return NONE;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t ratio = MAX(bits, old_bits) / MIN(bits, old_bits);
        parts[i] = bits > old_bits ? pack(g, value, i * ratio, ratio, bits)
                                   : field_of(g, component(g, value, i / ratio), i % ratio, bits);
    }
    return from_components(g, parts, count);
}

static Expr reduce(Graph *g, Op op, Expr vector) {
    Expr result = component(g, vector, 0);
    for (uint32_t i = 1; i < graph_node(g, vector)->count; i++)
        result = expr_apply(g, op, result, component(g, vector, i));
    return result;
}

Expr arithmetic_result(Walk *w, Inst inst) {
    static const uint32_t LOW_HALVES[] = {SpvOpIAdd, SpvOpISub, SpvOpIMul};
    uint32_t type = inst_word(inst, 1);
    switch (inst.opcode) {
    case SpvOpBitcast:
        return bit_cast(w, inst);
    case SpvOpAny:
    case SpvOpAll:
        return reduce(w->g, inst.opcode == SpvOpAny ? OP_OR : OP_AND, operand(w, inst, 3));
    case SpvOpIAddCarry:
    case SpvOpISubBorrow:
    case SpvOpUMulExtended:
        type = type_part(definition(w, type), 0);
        return expr_composite(
            w->g,
            (Expr[]){componentwise(w, inst, type, LOW_HALVES[inst.opcode - SpvOpIAddCarry], 3),
                     componentwise(w, inst, type, inst.opcode, 3)},
            2);
    case SpvOpExtInst:
        return componentwise(w, inst, type, GLSL(Bad) + (inst_word(inst, 4) & 0xffff), 5);
    default:
        return componentwise(w, inst, type, inst.opcode, 3);
    }
}
