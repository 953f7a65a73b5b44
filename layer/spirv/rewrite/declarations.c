// Capabilities, types, constants and variables, each declared once.
#include "spirv/rewrite/parts.h"

#include "base/hash.h"

enum { MAX_KEY_OPERANDS = 32 };

typedef struct Declaration {
    UT_hash_handle hh;
    uint32_t id;
    uint32_t key[]; // The opcode, and the operands other than the result.
} Declaration;

// The id that stands for this declaration. It is 0 if the caller has yet to make one.
static uint32_t *declared(Rewriter *rewriter, uint32_t opcode, const uint32_t *operands,
                          uint32_t count) {
    uint32_t key[1 + MAX_KEY_OPERANDS] = {opcode};
    size_t bytes = (1 + count) * sizeof *key;
    Declaration *found = nullptr;
    if (count > MAX_KEY_OPERANDS)
        rewrite_fail(rewriter, "a declaration would be too long");
    if (rewriter->error)
        return &rewriter->bound; // Any id will do now.
    if (count)
        memcpy(key + 1, operands, count * sizeof *key);
    HASH_FIND(hh, rewriter->declarations, key, bytes, found);
    if (found)
        return &found->id;
    found = mem_new(1, sizeof *found + bytes);
    if (found) {
        memcpy(found->key, key, bytes);
        HASH_ADD_KEYPTR(hh, rewriter->declarations, found->key, bytes, found);
        if (found->hh.tbl)
            return &found->id;
    }
    free(found);
    rewrite_fail(rewriter, "memory ran out");
    return &rewriter->bound;
}

static void remember(Rewriter *rewriter, Inst inst, uint32_t first_operand, uint32_t id) {
    if (inst.length < first_operand || inst.length - first_operand > MAX_KEY_OPERANDS)
        return;
    uint32_t *known =
        declared(rewriter, inst.opcode, inst.words + first_operand, inst.length - first_operand);
    *known = *known ? *known : id;
}

static bool is_aggregate(SpvOp opcode) {
    return opcode == SpvOpTypeStruct || opcode == SpvOpTypeArray || opcode == SpvOpTypeRuntimeArray;
}

static void index_builtins(Rewriter *rewriter) {
    Inst entry = rewriter->entry_point;
    uint32_t builtin;
    for (uint32_t i = entry_interface_start(entry); i < entry.length; i++)
        if (module_decoration(rewriter->module, entry.words[i], NO_MEMBER, SpvDecorationBuiltIn,
                              &builtin))
            *declared(rewriter, SpvOpVariable, &builtin, 1) = entry.words[i];
}

void declarations_index(Rewriter *rewriter) {
    const Module *module = rewriter->module;
    EACH_GLOBAL (inst, module) {
        uint32_t result = inst_word(inst, 1);
        bool is_type = inst.opcode >= SpvOpTypeVoid && inst.opcode <= SpvOpTypeFunction;
        if (inst.opcode == SpvOpCapability || inst.opcode == SpvOpExtension)
            remember(rewriter, inst, 1, true);
        else if (inst.opcode == SpvOpExtInstImport ||
                 (is_type && !is_aggregate(inst.opcode) &&
                  !module_decoration(module, result, NO_MEMBER, SpvDecorationArrayStride, nullptr)))
            remember(rewriter, inst, 2, result);
    }
    index_builtins(rewriter);
}

void declarations_free(Rewriter *rewriter) {
    Declaration *item = rewriter->declarations;
    HASH_CLEAR(hh, rewriter->declarations);
    for (Declaration *next; item; item = next) {
        next = item->hh.next;
        free(item);
    }
}

uint32_t rewrite_id(Rewriter *rewriter) {
    if (rewriter->bound >= MODULE_MAX_IDS - 1)
        rewrite_fail(rewriter, "the rewritten SPIR-V would have too many ids");
    return rewriter->error ? 1 : rewriter->bound++;
}

static void declare_once(Rewriter *rewriter, Words *section, SpvOp opcode, const uint32_t *operands,
                         uint32_t count) {
    uint32_t *known = declared(rewriter, opcode, operands, count);
    if (*known)
        return;
    *known = true;
    words_add_inst(rewriter, section, opcode, operands, count);
}

static uint32_t add_with_result(Rewriter *rewriter, Words *section, SpvOp opcode,
                                const uint32_t *operands, uint32_t count) {
    uint32_t id = rewrite_id(rewriter);
    words_append(rewriter, section, OPERANDS((count + 2) << 16 | opcode, id));
    words_append(rewriter, section, operands, count);
    return id;
}

static uint32_t result_once(Rewriter *rewriter, Words *section, SpvOp opcode,
                            const uint32_t *operands, uint32_t count) {
    uint32_t *known = declared(rewriter, opcode, operands, count);
    if (!*known)
        *known = add_with_result(rewriter, section, opcode, operands, count);
    return *known;
}

void rewrite_capability(Rewriter *rewriter, SpvCapability capability) {
    declare_once(rewriter, &rewriter->capabilities, SpvOpCapability, OPERANDS(capability));
}

// Returns the number of words. `words` must be zeroed.
static uint32_t pack_name(const char *name, uint32_t words[MAX_KEY_OPERANDS]) {
    size_t length = strnlen(name, MAX_KEY_OPERANDS * sizeof *words - 1);
    memcpy(words, name, length);
    return (uint32_t)(length / sizeof *words) + 1;
}

void rewrite_extension(Rewriter *rewriter, const char *name) {
    uint32_t words[MAX_KEY_OPERANDS] = {}, count = pack_name(name, words);
    declare_once(rewriter, &rewriter->extensions, SpvOpExtension, words, count);
}

uint32_t rewrite_import(Rewriter *rewriter, const char *name) {
    uint32_t words[MAX_KEY_OPERANDS] = {}, count = pack_name(name, words);
    return result_once(rewriter, &rewriter->imports, SpvOpExtInstImport, words, count);
}

uint32_t rewrite_type(Rewriter *rewriter, SpvOp opcode, const uint32_t *operands, uint32_t count) {
    return is_aggregate(opcode)
               ? add_with_result(rewriter, &rewriter->globals, opcode, operands, count)
               : result_once(rewriter, &rewriter->globals, opcode, operands, count);
}

uint32_t rewrite_uint_type(Rewriter *rewriter, uint32_t bits) {
    if (bits != 32)
        rewrite_capability(rewriter, bits == 64   ? SpvCapabilityInt64
                                     : bits == 16 ? SpvCapabilityInt16
                                                  : SpvCapabilityInt8);
    return rewrite_type(rewriter, SpvOpTypeInt, OPERANDS(bits, 0));
}

uint32_t rewrite_vector_type(Rewriter *rewriter, uint32_t component, uint32_t count) {
    return rewrite_type(rewriter, SpvOpTypeVector, OPERANDS(component, count));
}

uint32_t rewrite_pointer_type(Rewriter *rewriter, SpvStorageClass storage, uint32_t pointee) {
    return rewrite_type(rewriter, SpvOpTypePointer, OPERANDS(storage, pointee));
}

static uint32_t constant(Rewriter *rewriter, uint32_t bits, uint64_t value) {
    uint32_t type = rewrite_uint_type(rewriter, bits);
    uint32_t low = (uint32_t)value, high = (uint32_t)(value >> 32);
    uint32_t *known = declared(rewriter, SpvOpConstant, OPERANDS(type, low, high));
    if (!*known) {
        *known = rewrite_id(rewriter);
        words_add_inst(rewriter, &rewriter->globals, SpvOpConstant,
                       (uint32_t[]){type, *known, low, high}, 2 + bits / 32);
    }
    return *known;
}

uint32_t rewrite_uint(Rewriter *rewriter, uint32_t value) {
    return constant(rewriter, 32, value);
}

uint32_t rewrite_uint64(Rewriter *rewriter, uint64_t value) {
    return constant(rewriter, 64, value);
}

uint32_t rewrite_variable(Rewriter *rewriter, SpvStorageClass storage, uint32_t pointee) {
    uint32_t type = rewrite_pointer_type(rewriter, storage, pointee), id = rewrite_id(rewriter);
    words_add_inst(rewriter, &rewriter->globals, SpvOpVariable, OPERANDS(type, id, storage));
    if (storage == SpvStorageClassInput || rewriter->module->version >= SPIRV_1_4)
        words_append(rewriter, &rewriter->interface, &id, 1);
    return id;
}

void rewrite_decorate(Rewriter *rewriter, SpvOp opcode, const uint32_t *operands, uint32_t count) {
    declare_once(rewriter, &rewriter->decorations, opcode, operands, count);
}

uint32_t rewrite_load_builtin(Rewriter *rewriter, SpvBuiltIn builtin, uint32_t components) {
    uint32_t type = rewrite_uint_type(rewriter, 32);
    type = components > 1 ? rewrite_vector_type(rewriter, type, components) : type;
    uint32_t *variable = declared(rewriter, SpvOpVariable, OPERANDS(builtin));
    if (!*variable) {
        *variable = rewrite_variable(rewriter, SpvStorageClassInput, type);
        rewrite_decorate(rewriter, SpvOpDecorate,
                         OPERANDS(*variable, SpvDecorationBuiltIn, builtin));
    }
    // The module's own may be signed.
    uint32_t own_type = inst_word(module_type_of(rewriter->module, *variable), 3);
    uint32_t value = VALUE(rewriter, Load, own_type ? own_type : type, *variable);
    return own_type && own_type != type ? VALUE(rewriter, Bitcast, type, value) : value;
}
