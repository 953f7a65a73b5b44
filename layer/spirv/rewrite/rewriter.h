// Edits one compute entry point of a module. A pass reads the original, whose ids and offsets stay
// valid, and adds to it; the result has that entry point alone, and can use physical pointers.
// Failure is sticky, so a pass need check nothing.
#pragma once

#include "spirv/module.h"

typedef VEC(uint32_t) Words;

typedef struct {
    uint32_t offset;     // Of the original instruction that the code goes in front of.
    uint32_t begin, end; // In the rewriter's code.
    bool replaces;
} Insertion;

typedef struct {
    // For passes to read.
    const Module *module;
    uint32_t entry_function;
    bool *is_reachable;    // From the entry point; one for each of module->functions.
    uint32_t atomic_scope; // The widest SpvScope that needs no further feature.
    const char *error;     // Static text. Set it with rewrite_fail().

    Inst entry_point;
    uint32_t bound, wrapper, slot_offset;
    uint32_t old_push, new_push, slot_member;
    Words capabilities, extensions, imports, interface, decorations, globals, code;
    VEC(Insertion) insertions;
    struct Declaration *declarations;
} Rewriter;

typedef struct {
    const uint32_t *words;
    size_t word_count;
    const char *entry_point;
    uint32_t slot_offset; // Of the 8 bytes of push constants that hold the block's address.
} RewriteSource;

// Runs `pass` and fills `result`, which the caller frees. Returns null, or why it failed.
const char *rewrite_module(const RewriteSource *source, void (*pass)(Rewriter *, void *context),
                           void *context, Words *result);
void rewrite_fail(Rewriter *rewriter, const char *reason);

// Passes a list of words as a pointer and a count.
#define OPERANDS(...) \
    (const uint32_t[]){__VA_ARGS__}, (uint32_t)(sizeof((uint32_t[]){__VA_ARGS__}) / 4)

// Declarations. Asking twice, or for what the module has, gives the same id.

uint32_t rewrite_id(Rewriter *rewriter); // A fresh one.
void rewrite_capability(Rewriter *rewriter, SpvCapability capability);
void rewrite_extension(Rewriter *rewriter, const char *name);
uint32_t rewrite_import(Rewriter *rewriter, const char *name); // Such as "GLSL.std.450".
// `operands` follow the result id. Structures and arrays are always new, as they get decorations.
uint32_t rewrite_type(Rewriter *rewriter, SpvOp opcode, const uint32_t *operands, uint32_t count);
uint32_t rewrite_uint_type(Rewriter *rewriter, uint32_t bits); // With its capability.
uint32_t rewrite_vector_type(Rewriter *rewriter, uint32_t component, uint32_t count);
uint32_t rewrite_pointer_type(Rewriter *rewriter, SpvStorageClass storage, uint32_t pointee);
uint32_t rewrite_uint(Rewriter *rewriter, uint32_t value);
uint32_t rewrite_uint64(Rewriter *rewriter, uint64_t value);
// A new global variable, which joins the entry point's interface where it must.
uint32_t rewrite_variable(Rewriter *rewriter, SpvStorageClass storage, uint32_t pointee);
// OpDecorate or OpMemberDecorate.
void rewrite_decorate(Rewriter *rewriter, SpvOp opcode, const uint32_t *operands, uint32_t count);

// Where the code that follows goes. Several pieces at one place keep their order. Code inside a
// function of the original must not branch: call a new function for that.

void rewrite_before(Rewriter *rewriter, Inst inst);
void rewrite_instead_of(Rewriter *rewriter, Inst inst);
void rewrite_at_end(Rewriter *rewriter); // For new functions.

// Code.

void rewrite_emit(Rewriter *rewriter, SpvOp opcode, const uint32_t *operands, uint32_t count);
// An instruction with a result type and a fresh result, which is returned.
uint32_t rewrite_value(Rewriter *rewriter, SpvOp opcode, uint32_t type, const uint32_t *operands,
                       uint32_t count);
#define EMIT(rewriter, op, ...) rewrite_emit(rewriter, SpvOp##op, OPERANDS(__VA_ARGS__))
#define VALUE(rewriter, op, type, ...) \
    rewrite_value(rewriter, SpvOp##op, type, OPERANDS(__VA_ARGS__))

// Opens a block that runs if `condition` holds. Give the result to rewrite_end_if().
uint32_t rewrite_if(Rewriter *rewriter, uint32_t condition);
void rewrite_end_if(Rewriter *rewriter, uint32_t merge);
// Loads a built-in input as unsigned: a scalar if `components` is 1, else a vector.
uint32_t rewrite_load_builtin(Rewriter *rewriter, SpvBuiltIn builtin, uint32_t components);
// Loads the address of this dispatch's block, as a 64-bit unsigned integer.
uint32_t rewrite_load_block_address(Rewriter *rewriter);

// Opens a new function that becomes the entry point, and should call `entry_function`.
void rewrite_begin_wrapper(Rewriter *rewriter);
void rewrite_end_function(Rewriter *rewriter); // OpReturn and OpFunctionEnd.
