// The pieces that the marking functions are written with. Numbers are ids unless they count bytes.
#pragma once

#include "spirv/rewrite/observe/marks.h"

enum { WORD_BITS = 32, WORD_SHIFT = 5 };

// `signature` is the result's type and then the parameters'. Their ids replace the latter.
void begin_function(const Marker *marker, uint32_t id, uint32_t *signature, uint32_t count);
uint32_t private_variable(const Marker *marker, uint32_t type);
uint32_t local_variable(const Marker *marker, uint32_t type);
void store(const Marker *marker, uint32_t variable, uint32_t value);
uint32_t smaller(const Marker *marker, uint32_t a, uint32_t b);

// A do-while loop.
typedef struct {
    uint32_t header, next, merge;
} Loop;

Loop begin_loop(const Marker *marker);
void end_loop(const Marker *marker, Loop loop, uint32_t goes_on);

uint32_t item_address(const Marker *marker, uint32_t base, uint32_t index, uint32_t bytes);
uint32_t member_address(const Marker *marker, uint32_t base, size_t offset);
uint32_t pointer_to(const Marker *marker, uint32_t type, uint32_t address);
uint32_t load_at(const Marker *marker, uint32_t type, uint32_t address, uint32_t bytes);
void set_bits(const Marker *marker, uint32_t address, uint32_t bits);

typedef struct {
    uint32_t bits, count;
} WordBits;

// Of a run of at least one bit, those in the word of the first.
WordBits bits_in_word(const Marker *marker, uint32_t first, uint32_t count);
// Sets `bits` in the word of the bitmap that holds bit number `bit`.
void ensure_bits(const Marker *marker, uint32_t bitmap, uint32_t bit, uint32_t bits);
