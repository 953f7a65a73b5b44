// Writes SPIR-V word by word, for modules that no compiler would make.
#pragma once

#include "spirv/module.h"
#include "spirv/plan.h"

// The ids that begin_module defines. The buffer is a runtime array of words at binding 0.
enum {
    ID_MAIN = 1,
    ID_VOID,
    ID_FUNCTION_TYPE,
    ID_BOOL,
    ID_UINT,
    ID_ARRAY,
    ID_BLOCK,
    ID_BLOCK_POINTER,
    ID_WORD_POINTER,
    ID_BUFFER,
    ID_ZERO,
    ID_ONE,
    ID_FIRST_FREE,
};

// There is one module at a time. It has a workgroup of 64.
void begin_module();
uint32_t new_id();
void emit(SpvOp opcode, const uint32_t *operands, size_t count);
#define EMIT(opcode, ...)                                \
    emit(SpvOp##opcode, (const uint32_t[]){__VA_ARGS__}, \
         sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))

void begin_function(uint32_t id);
void end_function();
uint32_t emit_load(uint32_t index); // Returns the id of the value.
void emit_store(uint32_t index);

// Lasts until the next module begins.
PlanSource finish_module();
