// An entry point may use only one block of push constants, and that block's type may serve other
// variables. So the slot goes into a new block, and the uses of the old one are moved over.
#include "spirv/layout.h"
#include "spirv/rewrite/parts.h"

#include "base/macros.h"

static const char UNUSUAL_USE[] =
    "the shader uses its push constants in a way that is not rewritten";

typedef void Visit(Rewriter *rewriter, Inst inst);

static bool is_push_variable(const Module *module, uint32_t id) {
    Inst inst = module_definition(module, id);
    return (inst.opcode == SpvOpVariable || inst.opcode == SpvOpUntypedVariableKHR) &&
           inst_word(inst, 3) == SpvStorageClassPushConstant;
}

static Inst block_type(const Rewriter *rewriter) {
    const Module *module = rewriter->module;
    return module_definition(module, inst_word(module_type_of(module, rewriter->old_push), 3));
}

static uint32_t member_count(Inst structure) {
    return structure.opcode == SpvOpTypeStruct && structure.length > 2 ? structure.length - 2U : 0;
}

static bool is_plain_use(Inst inst) {
    return inst.opcode == SpvOpLoad || inst.opcode == SpvOpAccessChain ||
           inst.opcode == SpvOpInBoundsAccessChain;
}

static bool hands_on_variable(const Module *module, Inst inst) {
    uint32_t first = 3, end = inst.length;
    switch (inst.opcode) {
    case SpvOpStore:
    case SpvOpCopyMemory:
    case SpvOpCopyMemorySized:
        first = 1;
        end = 3;
        break;
    case SpvOpFunctionCall:
    case SpvOpCopyObject:
    case SpvOpSelect:
    case SpvOpPhi:
    case SpvOpBitcast:
    case SpvOpPtrAccessChain:
    case SpvOpUntypedAccessChainKHR:
    case SpvOpUntypedInBoundsAccessChainKHR:
    case SpvOpUntypedPtrAccessChainKHR:
        break;
    default:
        return false;
    }
    while (first < end && !is_push_variable(module, inst_word(inst, first)))
        first++;
    return first < end;
}

static void each_reachable(Rewriter *rewriter, Visit *visit) {
    const Module *module = rewriter->module;
    VEC_EACH (function, module->functions)
        if (rewriter->is_reachable[function - module->functions.items])
            EACH_INST (inst, module, function->begin, function->end)
                visit(rewriter, inst);
}

// Members after the last one in use are left out, which may make room.
static void note_use(Rewriter *rewriter, Inst inst) {
    const Module *module = rewriter->module;
    uint32_t variable = inst_word(inst, 3);
    if (hands_on_variable(module, inst))
        rewrite_fail(rewriter, UNUSUAL_USE);
    if (!is_plain_use(inst) || !is_push_variable(module, variable))
        return;
    bool is_another = rewriter->old_push && rewriter->old_push != variable;
    rewriter->old_push = variable;
    uint32_t count = member_count(block_type(rewriter));
    uint64_t last = count - 1;
    if (is_another ||
        (inst.opcode != SpvOpLoad && !module_constant(module, inst_word(inst, 4), &last)) ||
        last >= count)
        rewrite_fail(rewriter, UNUSUAL_USE);
    else
        rewriter->slot_member = MAX(rewriter->slot_member, (uint32_t)last + 1);
}

static void copy_member_layout(Rewriter *rewriter, uint32_t old_type, uint32_t new_type,
                               uint32_t member) {
    static const struct {
        SpvDecoration kind;
        bool has_value;
    } KINDS[] = {{SpvDecorationOffset, true},
                 {SpvDecorationMatrixStride, true},
                 {SpvDecorationRowMajor, false},
                 {SpvDecorationColMajor, false}};
    uint32_t value, offset, stride;
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (module_decoration(rewriter->module, old_type, member, KINDS[i].kind, &value))
            rewrite_decorate(rewriter, SpvOpMemberDecorate,
                             (uint32_t[]){new_type, member, KINDS[i].kind, value},
                             3 + KINDS[i].has_value);
    Layout layout = {old_type};
    if (!layout_step(rewriter->module, &layout, member, &offset, &stride) ||
        add_saturating(offset, layout_extent(rewriter->module, layout, nullptr).bytes) >
            rewriter->slot_offset)
        rewrite_fail(rewriter, "the shader's push constants leave no 8 bytes free at their end");
}

static void declare_block(Rewriter *rewriter) {
    Inst old = block_type(rewriter);
    Words members = {};
    if (rewriter->slot_member && old.words)
        words_append(rewriter, &members, old.words + 2, rewriter->slot_member);
    words_append(rewriter, &members, OPERANDS(rewrite_uint_type(rewriter, 64)));
    uint32_t type = rewrite_type(rewriter, SpvOpTypeStruct, members.items, members.count);
    VEC_FREE(members);
    rewrite_decorate(rewriter, SpvOpDecorate, OPERANDS(type, SpvDecorationBlock));
    for (uint32_t i = 0; i < rewriter->slot_member && !rewriter->error; i++)
        copy_member_layout(rewriter, inst_result(old), type, i);
    rewrite_decorate(
        rewriter, SpvOpMemberDecorate,
        OPERANDS(type, rewriter->slot_member, SpvDecorationOffset, rewriter->slot_offset));
    rewriter->new_push = rewrite_variable(rewriter, SpvStorageClassPushConstant, type);
}

static uint32_t load_member(Rewriter *rewriter, uint32_t member, uint32_t type) {
    uint32_t pointer = VALUE(rewriter, AccessChain,
                             rewrite_pointer_type(rewriter, SpvStorageClassPushConstant, type),
                             rewriter->new_push, rewrite_uint(rewriter, member));
    return VALUE(rewriter, Load, type, pointer);
}

static void move_use(Rewriter *rewriter, Inst inst) {
    if (rewriter->error || !is_plain_use(inst) || inst_word(inst, 3) != rewriter->old_push)
        return;
    Words operands = {};
    rewrite_instead_of(rewriter, inst);
    words_append(rewriter, &operands, inst.words + 1, 2);
    if (inst.opcode == SpvOpLoad) {
        Inst old = block_type(rewriter);
        for (uint32_t i = 0; old.words && i < rewriter->slot_member; i++)
            words_append(rewriter, &operands, OPERANDS(load_member(rewriter, i, old.words[2 + i])));
    } else {
        words_append(rewriter, &operands, &rewriter->new_push, 1);
        words_append(rewriter, &operands, inst.words + 4, inst.length - 4U);
    }
    rewrite_emit(rewriter, inst.opcode == SpvOpLoad ? SpvOpCompositeConstruct : inst.opcode,
                 operands.items, operands.count);
    VEC_FREE(operands);
}

void push_block_extend(Rewriter *rewriter) {
    each_reachable(rewriter, note_use);
    if (!rewriter->error)
        declare_block(rewriter);
    if (rewriter->old_push)
        each_reachable(rewriter, move_use);
}

uint32_t rewrite_load_block_address(Rewriter *rewriter) {
    return load_member(rewriter, rewriter->slot_member, rewrite_uint_type(rewriter, 64));
}
