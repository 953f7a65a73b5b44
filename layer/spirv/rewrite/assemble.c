// Writes the original module with the additions, each in its section.
#include "spirv/rewrite/parts.h"

typedef struct {
    Rewriter *rewriter;
    Words *out;
} Assembly;

static void copy_inst(const Assembly *assembly, Inst inst) {
    words_append(assembly->rewriter, assembly->out, inst.words, inst.length);
}

// Writes a section of additions, the first time that it is called for it.
static void flush(const Assembly *assembly, Words *section) {
    words_append(assembly->rewriter, assembly->out, section->items, section->count);
    section->count = 0;
}

static uint32_t new_entry(const Rewriter *rewriter) {
    return rewriter->wrapper ? rewriter->wrapper : rewriter->entry_function;
}

static void write_entry_point(const Assembly *assembly, Inst inst) {
    Rewriter *rewriter = assembly->rewriter;
    uint32_t start = entry_interface_start(inst);
    Words operands = {};
    words_append(rewriter, &operands, OPERANDS(inst.words[1], new_entry(rewriter)));
    words_append(rewriter, &operands, inst.words + 3, start - 3);
    for (uint32_t i = start; i < inst.length; i++)
        if (inst_word(module_definition(rewriter->module, inst.words[i]), 3) !=
            SpvStorageClassPushConstant)
            words_append(rewriter, &operands, inst.words + i, 1);
    words_append(rewriter, &operands, rewriter->interface.items, rewriter->interface.count);
    words_add_inst(rewriter, assembly->out, SpvOpEntryPoint, operands.items, operands.count);
    VEC_FREE(operands);
}

static void copy_with_first_operand(const Assembly *assembly, Inst inst, uint32_t operand) {
    if (inst.length < 2)
        return;
    words_append(assembly->rewriter, assembly->out, OPERANDS(inst.words[0], operand));
    words_append(assembly->rewriter, assembly->out, inst.words + 2, inst.length - 2U);
}

static bool precedes_annotations(SpvOp opcode) {
    return opcode == SpvOpExtension || opcode == SpvOpExtInstImport || opcode == SpvOpString ||
           opcode == SpvOpSource || opcode == SpvOpSourceContinued ||
           opcode == SpvOpSourceExtension || opcode == SpvOpName || opcode == SpvOpMemberName ||
           opcode == SpvOpModuleProcessed;
}

static void write_global(const Assembly *assembly, Inst inst) {
    Rewriter *rewriter = assembly->rewriter;
    if (inst.opcode != SpvOpCapability)
        flush(assembly, &rewriter->extensions);
    switch (inst.opcode) {
    case SpvOpMemoryModel:
        flush(assembly, &rewriter->imports);
        copy_with_first_operand(assembly, inst, SpvAddressingModelPhysicalStorageBuffer64);
        break;
    case SpvOpEntryPoint:
        if (inst.offset == rewriter->entry_point.offset)
            write_entry_point(assembly, inst);
        break;
    case SpvOpExecutionMode:
    case SpvOpExecutionModeId:
        if (inst_word(inst, 1) == rewriter->entry_function)
            copy_with_first_operand(assembly, inst, new_entry(rewriter));
        break;
    default:
        if (inst.opcode != SpvOpCapability && !precedes_annotations(inst.opcode))
            flush(assembly, &rewriter->decorations);
        copy_inst(assembly, inst);
    }
}

static int compare_insertions(const void *left, const void *right) {
    const Insertion *a = left, *b = right;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    if (a->replaces != b->replaces)
        return a->replaces ? 1 : -1;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

static void write_functions(const Assembly *assembly) {
    Rewriter *rewriter = assembly->rewriter;
    const Module *module = rewriter->module;
    Insertion *insertions = rewriter->insertions.items;
    uint32_t count = rewriter->insertions.count, copied = module->first_function;
    for (uint32_t i = 0; i < count; i++)
        insertions[i].end = i + 1 < count ? insertions[i + 1].begin : rewriter->code.count;
    if (count)
        qsort(insertions, count, sizeof *insertions, compare_insertions);
    VEC_EACH (insertion, rewriter->insertions) {
        if (insertion->offset > copied) {
            words_append(rewriter, assembly->out, module->words + copied,
                         insertion->offset - copied);
            copied = insertion->offset;
        }
        if (insertion->end > insertion->begin)
            words_append(rewriter, assembly->out, rewriter->code.items + insertion->begin,
                         insertion->end - insertion->begin);
        if (insertion->replaces && insertion->offset == copied)
            copied += module_at(module, copied).length;
    }
    words_append(rewriter, assembly->out, module->words + copied, module->word_count - copied);
}

void assemble(Rewriter *rewriter, Words *result) {
    const Module *module = rewriter->module;
    const Assembly assembly = {rewriter, result};
    words_append(rewriter, result,
                 OPERANDS(SpvMagicNumber, module->version, module->words[2], rewriter->bound, 0));
    flush(&assembly, &rewriter->capabilities);
    EACH_GLOBAL (inst, module)
        write_global(&assembly, inst);
    flush(&assembly, &rewriter->globals);
    write_functions(&assembly);
}
