// Sends each instruction to the code that knows it. One that nobody knows gives an unknown value,
// and may touch all that its operands lead to.
#include <spirv/unified1/GLSL.std.450.h>

#include "base/macros.h"
#include "spirv/walk/walk.h"

static bool among(uint32_t opcode, SpvOp first, SpvOp last) {
    return opcode >= first && opcode <= last;
}

// At least not to touch what it leads to.
bool takes_no_pointer(uint32_t opcode) {
    return among(opcode, SpvOpVectorExtractDynamic, SpvOpTranspose) ||
           among(opcode, SpvOpImageQueryFormat, SpvOpMemoryBarrier) ||
           among(opcode, SpvOpPhi, SpvOpUnreachable) ||
           among(opcode, SpvOpGroupAll, SpvOpGroupSMax) ||
           among(opcode, SpvOpGroupNonUniformElect, SpvOpGroupNonUniformQuadSwap) ||
           among(opcode, SpvOpCopyLogical, SpvOpPtrDiff) ||
           among(opcode, SpvOpSubgroupBallotKHR, SpvOpSubgroupFirstInvocationKHR) ||
           among(opcode, SpvOpSubgroupAllKHR, SpvOpSubgroupReadInvocationKHR) ||
           among(opcode, SpvOpSDot, SpvOpSUDotAccSat) ||
           among(opcode, SpvOpCooperativeMatrixMulAddKHR, SpvOpCooperativeMatrixLengthKHR) ||
           among(opcode, SpvOpGroupIAddNonUniformAMD, SpvOpGroupSMaxNonUniformAMD) ||
           opcode == SpvOpLine || opcode == SpvOpUndef || opcode == SpvOpUntypedPrefetchKHR ||
           opcode == SpvOpLifetimeStart || opcode == SpvOpLifetimeStop;
}

static bool only_reads(uint32_t opcode) {
    return opcode == SpvOpCooperativeVectorLoadNV || opcode == SpvOpCooperativeVectorMatrixMulNV ||
           opcode == SpvOpCooperativeVectorMatrixMulAddNV || opcode == SpvOpSubgroupBlockReadINTEL;
}

static void use_operands(Walk *w, Inst inst, uint32_t first) {
    for (uint32_t i = first; i < inst.length; i++)
        use_anywhere(w, inst, inst.words[i], !only_reads(inst.opcode));
}

static Expr construct(Walk *w, Inst inst) {
    Graph *g = w->g;
    Inst type = definition(w, inst_word(inst, 1));
    Expr parts[COMPOSITE_MAX_PARTS];
    uint32_t count = 0;
    for (uint32_t i = 3; i < inst.length && count < COMPOSITE_MAX_PARTS; i++) {
        Inst part_type = module_type_of(w->module, inst.words[i]);
        if (type.opcode != SpvOpTypeVector || part_type.opcode != SpvOpTypeVector) {
            parts[count++] = operand(w, inst, i);
            continue;
        }
        for (uint32_t k = 0; k < inst_word(part_type, 3) && count < COMPOSITE_MAX_PARTS; k++)
            parts[count++] = expr_part(g, operand(w, inst, i), k);
    }
    return expr_composite(g, parts, count);
}

static Expr shuffle(Walk *w, Inst inst) {
    Expr parts[COMPOSITE_MAX_PARTS];
    uint32_t left = inst_word(module_type_of(w->module, inst_word(inst, 3)), 3), count = 0;
    for (uint32_t i = 5; i < inst.length && count < COMPOSITE_MAX_PARTS; i++) {
        uint32_t index = inst.words[i];
        parts[count++] = index < left ? expr_part(w->g, operand(w, inst, 3), index)
                                      : expr_part(w->g, operand(w, inst, 4), index - left);
    }
    return expr_composite(w->g, parts, count);
}

static Expr extract(Walk *w, Inst inst) {
    Expr value = operand(w, inst, 3);
    for (uint32_t i = 4; i < inst.length; i++)
        value = expr_part(w->g, value, inst.words[i]);
    return value;
}

static Expr insert(Walk *w, Inst inst) {
    Expr path[MAX_PATH_LENGTH];
    uint32_t length = 0;
    for (uint32_t i = 5; i < inst.length; i++) {
        if (length == MAX_PATH_LENGTH)
            return NONE;
        path[length++] = expr_constant(w->g, 32, inst.words[i]);
    }
    return insert_part(w, operand(w, inst, 4), inst_word(inst, 1), path, length,
                       operand(w, inst, 3));
}

static Expr pure_result(Walk *w, Inst inst) {
    Expr second = operand(w, inst, 4), third = operand(w, inst, 5);
    switch (inst.opcode) {
    case SpvOpCompositeConstruct:
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite:
        return construct(w, inst);
    case SpvOpCompositeExtract:
        return extract(w, inst);
    case SpvOpCompositeInsert:
        return insert(w, inst);
    case SpvOpVectorShuffle:
        return shuffle(w, inst);
    case SpvOpVectorExtractDynamic:
        return extract_part(w, operand(w, inst, 3), second);
    case SpvOpVectorInsertDynamic:
        return insert_part(w, operand(w, inst, 3), inst_word(inst, 1), &third, 1, second);
    case SpvOpCopyObject:
    case SpvOpCopyLogical:
    case SpvOpExpectKHR:
        id_state(w, inst_word(inst, 2))->layout = id_state(w, inst_word(inst, 3))->layout;
        return operand(w, inst, 3);
    case SpvOpSelect:
        if (expr_bits(w->g, operand(w, inst, 3)))
            return expr_select(w->g, operand(w, inst, 3), second, third);
        return arithmetic_result(w, inst);
    default:
        if (among(inst.opcode, SpvOpGroupNonUniformElect, SpvOpGroupNonUniformQuadSwap))
            return subgroup_result(w, inst);
        return arithmetic_result(w, inst);
    }
}

static Expr extended_result(Walk *w, Inst inst) {
    uint32_t number = inst_word(inst, 4);
    if (module_ext_inst_in(w->module, inst, "NonSemantic."))
        return NONE;
    if (!module_ext_inst_in(w->module, inst, "GLSL.std.450"))
        use_operands(w, inst, 5);
    else if (number == GLSLstd450Modf || number == GLSLstd450Frexp)
        store_through(w, inst, inst_word(inst, 6), pointee_of(w, inst_word(inst, 6)).type, NONE);
    else if (id_state(w, inst_word(inst, 1))->tracked)
        return arithmetic_result(w, inst);
    return NONE;
}

static Expr call(Walk *w, Inst inst) {
    Expr arguments[COMPOSITE_MAX_PARTS];
    uint32_t count = 0;
    for (uint32_t i = 4; i < inst.length && count < COMPOSITE_MAX_PARTS; i++) {
        note_use(w, inst.words[i]);
        arguments[count++] = operand(w, inst, i);
    }
    return walk_call(w, inst_word(inst, 3), arguments, count);
}

static void copy_memory(Walk *w, Inst inst) {
    uint32_t target = inst_word(inst, 1), source = inst_word(inst, 2);
    uint32_t read = pointee_of(w, source).type, written = pointee_of(w, target).type;
    Expr value = load_through(w, inst, source, read ? read : written);
    store_through(w, inst, target, written ? written : read, value);
}

static bool is_atomic(uint32_t opcode) {
    return among(opcode, SpvOpAtomicLoad, SpvOpAtomicXor) || opcode == SpvOpAtomicFAddEXT ||
           opcode == SpvOpAtomicFMinEXT || opcode == SpvOpAtomicFMaxEXT;
}

static Expr result_of(Walk *w, Inst inst, uint32_t *cause) {
    Expr result = NONE;
    switch (inst.opcode) {
    case SpvOpLoad:
        return load_through(w, inst, inst_word(inst, 3), inst_word(inst, 1));
    case SpvOpStore:
        store_through(w, inst, inst_word(inst, 1), type_id_of(w, inst_word(inst, 2)),
                      operand(w, inst, 2));
        return NONE;
    case SpvOpCopyMemory:
        copy_memory(w, inst);
        return NONE;
    case SpvOpCopyMemorySized:
        use_anywhere(w, inst, inst_word(inst, 2), false);
        use_anywhere(w, inst, inst_word(inst, 1), true);
        return NONE;
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
    case SpvOpPtrAccessChain:
    case SpvOpInBoundsPtrAccessChain:
    case SpvOpUntypedAccessChainKHR:
    case SpvOpUntypedInBoundsAccessChainKHR:
    case SpvOpUntypedPtrAccessChainKHR:
    case SpvOpUntypedInBoundsPtrAccessChainKHR:
    case SpvOpRawAccessChainNV:
        return access_chain(w, inst);
    case SpvOpArrayLength:
    case SpvOpUntypedArrayLengthKHR:
        *cause = CAUSE_SIZE;
        return array_length(w, inst);
    case SpvOpFunctionCall:
        return call(w, inst);
    case SpvOpExtInst:
    case SpvOpExtInstWithForwardRefsKHR:
        return extended_result(w, inst);
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite:
    case SpvOpExpectKHR:
        return pure_result(w, inst);
    default:
        break;
    }
    if (is_atomic(inst.opcode))
        *cause = use_atomically(w, inst);
    else if (execute_image(w, inst, &result, cause) || execute_matrix(w, inst, &result))
        return result;
    else if (!takes_no_pointer(inst.opcode))
        use_operands(w, inst, 1 + (inst_result(inst) != 0) + (inst_result_type(inst) != 0));
    else if (id_state(w, inst_result_type(inst))->tracked)
        return pure_result(w, inst);
    return NONE;
}

void execute(Walk *w, Inst inst) {
    if (inst.opcode == SpvOpPhi)
        return;
    uint32_t cause = CAUSE_OPERATION, type = inst_result_type(inst);
    Expr result = result_of(w, inst, &cause);
    if (type)
        id_state(w, inst_word(inst, 2))->value = complete_value(w, result, type, cause);
}
