// A bounds-checked index of a SPIR-V module, shared by the analysis and the rewriting passes.
// It does not validate: a missing operand reads as 0, and an undefined id as OpNop.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include <spirv/unified1/spirv.h>

#include "base/vec.h"

enum {
    MODULE_HEADER_WORDS = 5,
    MODULE_MAX_WORDS = 1 << 22, // 16 MiB.
    MODULE_MAX_IDS = 1 << 22,   // The specification's own limit.
};
constexpr uint32_t NO_MEMBER = UINT32_MAX;

typedef struct {
    const uint32_t *words; // words[0] holds the opcode and the length.
    uint32_t offset;       // In words from the start of the module.
    uint16_t opcode;
    uint16_t length; // 0 for "no instruction".
} Inst;

typedef struct {
    uint32_t definition; // Word offsets, 0 if there is none.
    uint32_t name;
    uint32_t first_decoration, decoration_count;
} ModuleId;

typedef struct {
    uint32_t target, member, kind, value;
} Decoration;

typedef struct {
    uint32_t id;
    uint32_t begin, end; // From its OpFunction to just past its OpFunctionEnd.
} ModuleFunction;

typedef struct {
    const uint32_t *words; // Borrowed.
    uint32_t word_count, version, bound;
    uint32_t first_function; // Word offset, or word_count.
    ModuleId *ids;
    VEC(Decoration) decorations;
    VEC(ModuleFunction) functions;
    const char *error; // Why module_read failed; a static string.
} Module;

// On failure nothing is left to free.
bool module_read(Module *module, const uint32_t *words, size_t word_count);
void module_free(Module *module);

static inline uint32_t inst_word(Inst inst, uint32_t index) {
    return index < inst.length ? inst.words[index] : 0;
}

// `offset` is 0 (no instruction), the start of an instruction, or the end of the module.
static inline Inst module_at(const Module *module, uint32_t offset) {
    if (!offset || offset >= module->word_count)
        return (Inst){.offset = offset};
    const uint32_t *words = module->words + offset;
    return (Inst){words, offset, (uint16_t)(words[0] & 0xffff), (uint16_t)(words[0] >> 16)};
}

static inline Inst module_next(const Module *module, Inst inst) {
    return module_at(module, inst.offset + inst.length);
}

// Visits the instructions that start in [begin, end).
#define EACH_INST(inst, module, begin, end)                                            \
    for (Inst inst = module_at(module, begin); (inst).length && (inst).offset < (end); \
         (inst) = module_next(module, inst))
// Visits everything ahead of the first function.
#define EACH_GLOBAL(inst, module) \
    EACH_INST (inst, module, MODULE_HEADER_WORDS, (module)->first_function)

static inline Inst module_definition(const Module *module, uint32_t id) {
    return module_at(module, id < module->bound ? module->ids[id].definition : 0);
}

// Both are 0 if the instruction has none, or is newer than the headers.
uint32_t inst_result(Inst inst);
uint32_t inst_result_type(Inst inst);
bool opcode_is_known(uint32_t opcode);
// The string that starts at word `index`; empty if it is not terminated inside the instruction.
const char *inst_string(Inst inst, uint32_t index);

// The declaration of the type of the value `id`.
Inst module_type_of(const Module *module, uint32_t id);
const char *module_name(const Module *module, uint32_t id); // Null if it has none.

// `member` may be NO_MEMBER. `value`, which may be null, gets the first operand.
bool module_decoration(const Module *module, uint32_t id, uint32_t member, SpvDecoration kind,
                       uint32_t *value);

// An integer or boolean constant, zero-extended. Specialization constants are refused.
bool module_constant(const Module *module, uint32_t id, uint64_t *value);

// The name of the main source file, or null.
const char *module_source_name(const Module *module);

// The OpEntryPoint, or no instruction.
Inst module_entry_point(const Module *module, const char *name, uint32_t execution_model);
const ModuleFunction *module_function(const Module *module, uint32_t id); // Or null.
// Whether the OpExtInst belongs to an instruction set whose name begins with `prefix`.
bool module_ext_inst_in(const Module *module, Inst inst, const char *prefix);
