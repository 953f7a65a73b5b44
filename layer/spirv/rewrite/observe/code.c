#include "spirv/rewrite/observe/code.h"

uint32_t private_variable(const Marker *marker, uint32_t type) {
    return rewrite_variable(marker->rewriter, SpvStorageClassPrivate, type);
}

void begin_function(const Marker *marker, uint32_t id, uint32_t *signature, uint32_t count) {
    Rewriter *rewriter = marker->rewriter;
    uint32_t type = rewrite_type(rewriter, SpvOpTypeFunction, signature, count);
    EMIT(rewriter, Function, signature[0], id, SpvFunctionControlMaskNone, type);
    for (uint32_t i = 1; i < count; i++)
        signature[i] = rewrite_value(rewriter, SpvOpFunctionParameter, signature[i], nullptr, 0);
    EMIT(rewriter, Label, rewrite_id(rewriter));
}

uint32_t local_variable(const Marker *marker, uint32_t type) {
    return VALUE(marker->rewriter, Variable,
                 rewrite_pointer_type(marker->rewriter, SpvStorageClassFunction, type),
                 SpvStorageClassFunction);
}

void store(const Marker *marker, uint32_t variable, uint32_t value) {
    EMIT(marker->rewriter, Store, variable, value);
}

Loop begin_loop(const Marker *marker) {
    Rewriter *rewriter = marker->rewriter;
    Loop loop = {rewrite_id(rewriter)};
    loop.next = rewrite_id(rewriter);
    loop.merge = rewrite_id(rewriter);
    uint32_t body = rewrite_id(rewriter);
    EMIT(rewriter, Branch, loop.header);
    EMIT(rewriter, Label, loop.header);
    EMIT(rewriter, LoopMerge, loop.merge, loop.next, SpvLoopControlDontUnrollMask);
    EMIT(rewriter, Branch, body);
    EMIT(rewriter, Label, body);
    return loop;
}

void end_loop(const Marker *marker, Loop loop, uint32_t goes_on) {
    EMIT(marker->rewriter, Branch, loop.next);
    EMIT(marker->rewriter, Label, loop.next);
    EMIT(marker->rewriter, BranchConditional, goes_on, loop.header, loop.merge);
    EMIT(marker->rewriter, Label, loop.merge);
}

uint32_t item_address(const Marker *marker, uint32_t base, uint32_t index, uint32_t bytes) {
    return WIDE(IAdd, base, WIDE(IMul, WIDE(UConvert, index), WIDE_CONSTANT(bytes)));
}

uint32_t member_address(const Marker *marker, uint32_t base, size_t offset) {
    return WIDE(IAdd, base, WIDE_CONSTANT(offset));
}

uint32_t pointer_to(const Marker *marker, uint32_t type, uint32_t address) {
    return VALUE(marker->rewriter, ConvertUToPtr,
                 rewrite_pointer_type(marker->rewriter, SpvStorageClassPhysicalStorageBuffer, type),
                 address);
}

uint32_t load_at(const Marker *marker, uint32_t type, uint32_t address, uint32_t bytes) {
    return VALUE(marker->rewriter, Load, type, pointer_to(marker, type, address),
                 SpvMemoryAccessAlignedMask, bytes);
}

void set_bits(const Marker *marker, uint32_t address, uint32_t bits) {
    UINT(AtomicOr, pointer_to(marker, marker->uint32, address),
         CONSTANT(marker->rewriter->atomic_scope), CONSTANT(SpvMemorySemanticsMaskNone), bits);
}

uint32_t smaller(const Marker *marker, uint32_t a, uint32_t b) {
    return UINT(Select, BOOL(ULessThan, a, b), a, b);
}

WordBits bits_in_word(const Marker *marker, uint32_t first, uint32_t count) {
    uint32_t shift = UINT(BitwiseAnd, first, CONSTANT(WORD_BITS - 1));
    uint32_t taken = smaller(marker, count, UINT(ISub, CONSTANT(WORD_BITS), shift));
    uint32_t spare = UINT(ISub, CONSTANT(WORD_BITS), taken);
    uint32_t low = UINT(ShiftRightLogical, CONSTANT(UINT32_MAX), spare);
    return (WordBits){UINT(ShiftLeftLogical, low, shift), taken};
}

// Atomics on a word that every workgroup touches would queue up, so this looks first.
void ensure_bits(const Marker *marker, uint32_t bitmap, uint32_t bit, uint32_t bits) {
    uint32_t word = UINT(ShiftRightLogical, bit, CONSTANT(WORD_SHIFT));
    uint32_t address = item_address(marker, bitmap, word, 4);
    uint32_t present = UINT(BitwiseAnd, load_at(marker, marker->uint32, address, 4), bits);
    uint32_t merge = rewrite_if(marker->rewriter, BOOL(INotEqual, present, bits));
    set_bits(marker, address, bits);
    rewrite_end_if(marker->rewriter, merge);
}
