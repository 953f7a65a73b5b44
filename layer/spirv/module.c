#define SPV_ENABLE_UTILITY_CODE
#include "spirv/module.h"

#include <string.h>

#include "base/alloc.h"

// The headers only give inline definitions.
extern inline void SpvHasResultAndType(SpvOp opcode, bool *hasResult, bool *hasResultType);
extern inline const char *SpvOpToString(SpvOp value);

static const char MALFORMED[] = "the SPIR-V is malformed";
static const char NO_MEMORY[] = "memory ran out";

uint32_t inst_result(Inst inst) {
    bool has_result, has_type;
    SpvHasResultAndType(inst.opcode, &has_result, &has_type);
    return has_result ? inst_word(inst, has_type ? 2 : 1) : 0;
}

uint32_t inst_result_type(Inst inst) {
    bool has_result, has_type;
    SpvHasResultAndType(inst.opcode, &has_result, &has_type);
    return has_type ? inst_word(inst, 1) : 0;
}

bool opcode_is_known(uint32_t opcode) {
    return strcmp(SpvOpToString(opcode), "Unknown") != 0;
}

// What follows a string is an id, so the last byte is zero in either case. No search is needed.
const char *inst_string(Inst inst, uint32_t index) {
    bool terminated = index < inst.length && inst.words[inst.length - 1] >> 24 == 0;
    return terminated ? (const char *)(inst.words + index) : "";
}

static int compare_decorations(const void *left, const void *right) {
    const Decoration *a = left, *b = right;
    if (a->target != b->target)
        return a->target < b->target ? -1 : 1;
    if (a->member != b->member)
        return a->member < b->member ? -1 : 1;
    return (a->kind > b->kind) - (a->kind < b->kind);
}

static const char *add_decoration(Module *module, Decoration decoration) {
    if (decoration.target >= module->bound || module->decorations.count >= MODULE_MAX_WORDS)
        return MALFORMED;
    return VEC_PUSH(module->decorations, decoration) ? nullptr : NO_MEMORY;
}

// A group's own decorations all precede its first use, and are indexed by then.
static const char *apply_group(Module *module, Inst inst) {
    bool members = inst.opcode == SpvOpGroupMemberDecorate;
    uint32_t group = inst_word(inst, 1);
    if (group >= module->bound)
        return MALFORMED;
    const ModuleId *source = &module->ids[group];
    for (uint32_t i = 2; i < inst.length && source->decoration_count; i += 1 + members) {
        for (uint32_t k = 0; k < source->decoration_count; k++) {
            // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the group's are in there.
            Decoration copy = module->decorations.items[source->first_decoration + k];
            copy.target = inst.words[i];
            copy.member = members ? inst_word(inst, i + 1) : NO_MEMBER;
            const char *error = add_decoration(module, copy);
            if (error)
                return error;
        }
    }
    return nullptr;
}

static void index_decorations(Module *module) {
    if (!module->decorations.count)
        return;
    qsort(module->decorations.items, module->decorations.count, sizeof(Decoration),
          compare_decorations);
    for (uint32_t i = 0; i < module->decorations.count; i++) {
        const Decoration *decoration = &module->decorations.items[i];
        ModuleId *id = &module->ids[decoration->target];
        if (i == 0 || decoration[-1].target != decoration->target)
            id->first_decoration = i;
        id->decoration_count = i + 1 - id->first_decoration;
    }
}

static const char *apply_groups(Module *module) {
    uint32_t count = module->decorations.count;
    EACH_GLOBAL (inst, module) {
        bool uses_group =
            inst.opcode == SpvOpGroupDecorate || inst.opcode == SpvOpGroupMemberDecorate;
        const char *error = uses_group ? apply_group(module, inst) : nullptr;
        if (error)
            return error;
    }
    if (module->decorations.count != count)
        index_decorations(module);
    return nullptr;
}

static const char *index_instruction(Module *module, Inst inst) {
    uint32_t result = inst_result(inst), first = inst_word(inst, 1);
    if (result >= module->bound || module->ids[result].definition)
        return MALFORMED;
    if (result)
        module->ids[result].definition = inst.offset;
    switch (inst.opcode) {
    case SpvOpName:
        if (first < module->bound)
            module->ids[first].name = inst.offset;
        return nullptr;
    case SpvOpDecorate:
    case SpvOpDecorateId:
        return add_decoration(
            module, (Decoration){first, NO_MEMBER, inst_word(inst, 2), inst_word(inst, 3)});
    case SpvOpMemberDecorate:
        return add_decoration(module, (Decoration){first, inst_word(inst, 2), inst_word(inst, 3),
                                                   inst_word(inst, 4)});
    case SpvOpFunction:
        if (!module->functions.count)
            module->first_function = inst.offset;
        else if (!module->functions.items[module->functions.count - 1].end)
            return MALFORMED;
        return VEC_PUSH(module->functions, (ModuleFunction){result, inst.offset}) ? nullptr
                                                                                  : NO_MEMORY;
    case SpvOpFunctionEnd:
        if (!module->functions.count || module->functions.items[module->functions.count - 1].end)
            return MALFORMED;
        module->functions.items[module->functions.count - 1].end = inst.offset + inst.length;
        return nullptr;
    default:
        return nullptr;
    }
}

static const char *index_module(Module *module, const uint32_t *words, size_t word_count) {
    if (!words || word_count < MODULE_HEADER_WORDS || words[0] != SpvMagicNumber || !words[3])
        return MALFORMED;
    if (word_count > MODULE_MAX_WORDS || words[3] > MODULE_MAX_IDS)
        return "the SPIR-V is larger than 16 MiB or has more than 4,194,304 ids";
    module->words = words;
    module->word_count = module->first_function = (uint32_t)word_count;
    module->version = words[1];
    module->bound = words[3];
    module->ids = NEW_ARRAY(ModuleId, module->bound);
    if (!module->ids)
        return NO_MEMORY;
    for (uint32_t offset = MODULE_HEADER_WORDS; offset < word_count;) {
        Inst inst = module_at(module, offset);
        if (!inst.length || inst.length > word_count - offset)
            return MALFORMED;
        const char *error = index_instruction(module, inst);
        if (error)
            return error;
        offset += inst.length;
    }
    if (module->functions.count && !module->functions.items[module->functions.count - 1].end)
        return MALFORMED;
    index_decorations(module);
    return apply_groups(module);
}

bool module_read(Module *module, const uint32_t *words, size_t word_count) {
    *module = (Module){};
    const char *error = index_module(module, words, word_count);
    if (error)
        module_free(module);
    module->error = error;
    return !error;
}

void module_free(Module *module) {
    free(module->ids);
    VEC_FREE(module->decorations);
    VEC_FREE(module->functions);
    *module = (Module){};
}

Inst module_type_of(const Module *module, uint32_t id) {
    return module_definition(module, inst_result_type(module_definition(module, id)));
}

const char *module_name(const Module *module, uint32_t id) {
    uint32_t offset = id < module->bound ? module->ids[id].name : 0;
    const char *name = inst_string(module_at(module, offset), 2);
    return *name ? name : nullptr;
}

bool module_decoration(const Module *module, uint32_t id, uint32_t member, SpvDecoration kind,
                       uint32_t *value) {
    if (id >= module->bound || !module->ids[id].decoration_count)
        return false;
    Decoration key = {id, member, kind};
    const Decoration *found =
        bsearch(&key, module->decorations.items + module->ids[id].first_decoration,
                module->ids[id].decoration_count, sizeof key, compare_decorations);
    if (found && value)
        *value = found->value;
    return found != nullptr;
}

bool module_constant(const Module *module, uint32_t id, uint64_t *value) {
    Inst inst = module_definition(module, id), type = module_type_of(module, id);
    if (type.opcode != SpvOpTypeInt && type.opcode != SpvOpTypeBool)
        return false;
    *value = inst.opcode == SpvOpConstantTrue;
    if (inst.opcode == SpvOpConstant) {
        uint32_t bits = inst_word(type, 2);
        *value = inst_word(inst, 3) | (uint64_t)inst_word(inst, 4) << 32;
        *value &= bits < 64 ? (UINT64_C(1) << bits) - 1 : UINT64_MAX;
    }
    return inst.opcode == SpvOpConstant || inst.opcode == SpvOpConstantNull ||
           inst.opcode == SpvOpConstantTrue || inst.opcode == SpvOpConstantFalse;
}

Inst module_entry_point(const Module *module, const char *name, uint32_t execution_model) {
    EACH_GLOBAL (inst, module) {
        if (inst.opcode == SpvOpEntryPoint && inst_word(inst, 1) == execution_model &&
            strcmp(inst_string(inst, 3), name) == 0)
            return inst;
    }
    return (Inst){};
}

static int compare_function(const void *offset, const void *function) {
    uint32_t a = *(const uint32_t *)offset, b = ((const ModuleFunction *)function)->begin;
    return (a > b) - (a < b);
}

const ModuleFunction *module_function(const Module *module, uint32_t id) {
    Inst inst = module_definition(module, id);
    if (inst.opcode != SpvOpFunction)
        return nullptr;
    return bsearch(&inst.offset, module->functions.items, module->functions.count,
                   sizeof(ModuleFunction), compare_function);
}

bool module_ext_inst_in(const Module *module, Inst inst, const char *prefix) {
    Inst set = module_definition(module, inst_word(inst, 3));
    return set.opcode == SpvOpExtInstImport &&
           strncmp(inst_string(set, 2), prefix, strlen(prefix)) == 0;
}
