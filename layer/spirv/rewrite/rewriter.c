// The course of a rewrite, and the code that passes add.
#include "spirv/rewrite/parts.h"

#include <string.h>

#include "base/alloc.h"

static const char NO_MEMORY[] = "memory ran out";

void rewrite_fail(Rewriter *rewriter, const char *reason) {
    if (!rewriter->error)
        rewriter->error = reason;
}

void words_append(Rewriter *rewriter, Words *words, const uint32_t *added, uint32_t count) {
    if (rewriter->error || !count)
        return;
    if (!VEC_RESERVE(*words, count)) {
        rewrite_fail(rewriter, NO_MEMORY);
        return;
    }
    memcpy(words->items + words->count, added, count * sizeof *added);
    words->count += count;
}

void words_add_inst(Rewriter *rewriter, Words *words, SpvOp opcode, const uint32_t *operands,
                    uint32_t count) {
    if (count >= UINT16_MAX)
        rewrite_fail(rewriter, "an instruction would be too long");
    words_append(rewriter, words, OPERANDS((count + 1) << 16 | opcode));
    words_append(rewriter, words, operands, count);
}

uint32_t entry_interface_start(Inst entry_point) {
    return 4 + (uint32_t)(strlen(inst_string(entry_point, 3)) / sizeof(uint32_t));
}

static void begin_insertion(Rewriter *rewriter, uint32_t offset, bool replaces) {
    uint32_t at = rewriter->code.count;
    if (!VEC_PUSH(rewriter->insertions, (Insertion){offset, at, at, replaces}))
        rewrite_fail(rewriter, NO_MEMORY);
}

void rewrite_before(Rewriter *rewriter, Inst inst) {
    begin_insertion(rewriter, inst.offset, false);
}

void rewrite_instead_of(Rewriter *rewriter, Inst inst) {
    begin_insertion(rewriter, inst.offset, true);
}

void rewrite_at_end(Rewriter *rewriter) {
    begin_insertion(rewriter, rewriter->module->word_count, false);
}

void rewrite_emit(Rewriter *rewriter, SpvOp opcode, const uint32_t *operands, uint32_t count) {
    words_add_inst(rewriter, &rewriter->code, opcode, operands, count);
}

uint32_t rewrite_value(Rewriter *rewriter, SpvOp opcode, uint32_t type, const uint32_t *operands,
                       uint32_t count) {
    uint32_t result = rewrite_id(rewriter);
    words_append(rewriter, &rewriter->code, OPERANDS((count + 3) << 16 | opcode, type, result));
    words_append(rewriter, &rewriter->code, operands, count);
    return result;
}

uint32_t rewrite_if(Rewriter *rewriter, uint32_t condition) {
    uint32_t then = rewrite_id(rewriter), merge = rewrite_id(rewriter);
    EMIT(rewriter, SelectionMerge, merge, SpvSelectionControlMaskNone);
    EMIT(rewriter, BranchConditional, condition, then, merge);
    EMIT(rewriter, Label, then);
    return merge;
}

void rewrite_end_if(Rewriter *rewriter, uint32_t merge) {
    EMIT(rewriter, Branch, merge);
    EMIT(rewriter, Label, merge);
}

void rewrite_begin_wrapper(Rewriter *rewriter) {
    Inst function = module_definition(rewriter->module, rewriter->entry_function);
    rewrite_at_end(rewriter);
    rewriter->wrapper = VALUE(rewriter, Function, inst_result_type(function),
                              SpvFunctionControlMaskNone, inst_word(function, 4));
    EMIT(rewriter, Label, rewrite_id(rewriter));
}

void rewrite_end_function(Rewriter *rewriter) {
    rewrite_emit(rewriter, SpvOpReturn, nullptr, 0);
    rewrite_emit(rewriter, SpvOpFunctionEnd, nullptr, 0);
}

static void reach(Rewriter *rewriter, Words *pending, uint32_t id) {
    const ModuleFunction *function = module_function(rewriter->module, id);
    if (!function) {
        rewrite_fail(rewriter, "the SPIR-V is malformed");
        return;
    }
    uint32_t index = (uint32_t)(function - rewriter->module->functions.items);
    if (!rewriter->is_reachable[index])
        words_append(rewriter, pending, &index, 1);
    rewriter->is_reachable[index] = true;
}

static void reach_callees(Rewriter *rewriter, Words *pending, Inst inst) {
    if (inst.opcode == SpvOpFunctionCall)
        reach(rewriter, pending, inst_word(inst, 3));
    if (inst.opcode == SpvOpCooperativeMatrixLoadTensorNV ||
        inst.opcode == SpvOpCooperativeMatrixPerElementOpNV ||
        inst.opcode == SpvOpCooperativeMatrixReduceNV)
        for (uint32_t i = 3; i < inst.length; i++)
            if (module_function(rewriter->module, inst.words[i]))
                reach(rewriter, pending, inst.words[i]);
}

static void find_reachable(Rewriter *rewriter) {
    const Module *module = rewriter->module;
    Words pending = {};
    reach(rewriter, &pending, rewriter->entry_function);
    while (pending.count) {
        const ModuleFunction *function = &module->functions.items[pending.items[--pending.count]];
        EACH_INST (inst, module, function->begin, function->end)
            reach_callees(rewriter, &pending, inst);
    }
    VEC_FREE(pending);
}

static void prepare(Rewriter *rewriter) {
    const Module *module = rewriter->module;
    rewriter->atomic_scope = SpvScopeDevice;
    EACH_GLOBAL (inst, module)
        if (inst.opcode == SpvOpMemoryModel && inst_word(inst, 2) == SpvMemoryModelVulkan)
            rewriter->atomic_scope = SpvScopeQueueFamily;
    find_reachable(rewriter);
    declarations_index(rewriter);
    rewrite_capability(rewriter, SpvCapabilityPhysicalStorageBufferAddresses);
    if (module->version < SPIRV_1_5)
        rewrite_extension(rewriter, "SPV_KHR_physical_storage_buffer");
    push_block_extend(rewriter);
}

static void rewriter_free(Rewriter *rewriter) {
    declarations_free(rewriter);
    free(rewriter->is_reachable);
    VEC_FREE(rewriter->capabilities);
    VEC_FREE(rewriter->extensions);
    VEC_FREE(rewriter->imports);
    VEC_FREE(rewriter->interface);
    VEC_FREE(rewriter->decorations);
    VEC_FREE(rewriter->globals);
    VEC_FREE(rewriter->code);
    VEC_FREE(rewriter->insertions);
}

const char *rewrite_module(const RewriteSource *source, void (*pass)(Rewriter *, void *context),
                           void *context, Words *result) {
    Module module;
    *result = (Words){};
    if (!module_read(&module, source->words, source->word_count))
        return module.error;
    Inst entry = module_entry_point(&module, source->entry_point, SpvExecutionModelGLCompute);
    Rewriter rewriter = {.module = &module,
                         .entry_function = inst_word(entry, 2),
                         .is_reachable = NEW_ARRAY(bool, module.functions.count),
                         .entry_point = entry,
                         .bound = module.bound,
                         .slot_offset = source->slot_offset};
    if (!entry.length || entry_interface_start(entry) > entry.length)
        rewrite_fail(&rewriter, "the SPIR-V lacks the entry point");
    else if (!rewriter.is_reachable)
        rewrite_fail(&rewriter, NO_MEMORY);
    else
        prepare(&rewriter);
    if (!rewriter.error)
        pass(&rewriter, context);
    if (!rewriter.error)
        assemble(&rewriter, result);
    if (rewriter.error)
        VEC_FREE(*result);
    rewriter_free(&rewriter);
    module_free(&module);
    return rewriter.error;
}
