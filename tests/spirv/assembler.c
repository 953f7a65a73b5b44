#include "assembler.h"

#include <string.h>

enum { NAME_MAIN = 0x6e69616d, BOUND_WORD = 3 };

static uint32_t words[MODULE_MAX_WORDS];
static size_t word_count;

uint32_t new_id() {
    return words[BOUND_WORD]++;
}

void emit(SpvOp opcode, const uint32_t *operands, size_t count) {
    words[word_count++] = (uint32_t)(count + 1) << 16 | opcode;
    for (size_t i = 0; i < count; i++)
        words[word_count++] = operands[i];
}

void begin_module() {
    const uint32_t header[] = {SpvMagicNumber, 0x10300, 0, ID_FIRST_FREE, 0};
    memcpy(words, header, sizeof header);
    word_count = MODULE_HEADER_WORDS;
    EMIT(EntryPoint, SpvExecutionModelGLCompute, ID_MAIN, NAME_MAIN, 0);
    EMIT(ExecutionMode, ID_MAIN, SpvExecutionModeLocalSize, 64, 1, 1);
    EMIT(Decorate, ID_ARRAY, SpvDecorationArrayStride, 4);
    EMIT(MemberDecorate, ID_BLOCK, 0, SpvDecorationOffset, 0);
    EMIT(Decorate, ID_BUFFER, SpvDecorationDescriptorSet, 0);
    EMIT(Decorate, ID_BUFFER, SpvDecorationBinding, 0);
    EMIT(TypeVoid, ID_VOID);
    EMIT(TypeFunction, ID_FUNCTION_TYPE, ID_VOID);
    EMIT(TypeBool, ID_BOOL);
    EMIT(TypeInt, ID_UINT, 32, 0);
    EMIT(TypeRuntimeArray, ID_ARRAY, ID_UINT);
    EMIT(TypeStruct, ID_BLOCK, ID_ARRAY);
    EMIT(TypePointer, ID_BLOCK_POINTER, SpvStorageClassStorageBuffer, ID_BLOCK);
    EMIT(TypePointer, ID_WORD_POINTER, SpvStorageClassStorageBuffer, ID_UINT);
    EMIT(Variable, ID_BLOCK_POINTER, ID_BUFFER, SpvStorageClassStorageBuffer);
    EMIT(Constant, ID_UINT, ID_ZERO, 0);
    EMIT(Constant, ID_UINT, ID_ONE, 1);
}

void begin_function(uint32_t id) {
    EMIT(Function, ID_VOID, id, 0, ID_FUNCTION_TYPE);
    EMIT(Label, new_id());
}

void end_function() {
    emit(SpvOpReturn, nullptr, 0);
    emit(SpvOpFunctionEnd, nullptr, 0);
}

static uint32_t point_at(uint32_t index) {
    uint32_t pointer = new_id();
    EMIT(AccessChain, ID_WORD_POINTER, pointer, ID_BUFFER, ID_ZERO, index);
    return pointer;
}

uint32_t emit_load(uint32_t index) {
    uint32_t value = new_id();
    EMIT(Load, ID_UINT, value, point_at(index));
    return value;
}

void emit_store(uint32_t index) {
    EMIT(Store, point_at(index), ID_ONE);
}

PlanSource finish_module() {
    return (PlanSource){words, word_count, "main", SpvExecutionModelGLCompute};
}
