// What the files of the rewriter share. Passes need only rewriter.h.
#pragma once

#include "spirv/rewrite/rewriter.h"

enum { SPIRV_1_4 = 0x10400, SPIRV_1_5 = 0x10500 };

void words_append(Rewriter *rewriter, Words *words, const uint32_t *added, uint32_t count);
void words_add_inst(Rewriter *rewriter, Words *words, SpvOp opcode, const uint32_t *operands,
                    uint32_t count);

// The index of the first word of an OpEntryPoint's interface.
uint32_t entry_interface_start(Inst entry_point);

void declarations_index(Rewriter *rewriter);
void declarations_free(Rewriter *rewriter);
// Gives the entry point a block of push constants that ends with the slot.
void push_block_extend(Rewriter *rewriter);
void assemble(Rewriter *rewriter, Words *result);
