// What a rewritten shader and the host agree on. shaders/observe/collect.comp reads it too.
//
// Each probe of each dispatch has a bitmap, whose pages lie in a table that a queue's dispatches
// share. A *dense* probe gets a window: consecutive pages for all that it is predicted to touch. A
// *sparse* one has 64-bit indices and finds its pages by hashing, so only what it touches takes
// any.
#pragma once

#include <stdint.h>

enum {
    PAGE_SHIFT = 12,
    PAGE_BITS = 1 << PAGE_SHIFT,
    PAGE_BYTES = PAGE_BITS / 8,
    // A search takes at most this many steps, and may run that far past the last home slot. One
    // that fails gets the slot after those, which is never read.
    MAX_SEARCH_STEPS = 96,
    TABLE_HEADER_BYTES = 256, // The collector's cursor. Then come all keys, and then all pages.
};

// An index is a device address or an offset, in units, or a texel. A descriptor's array element
// lies above these. A page of an image is a square tile.
enum { ELEMENT_SHIFT = 43, ELEMENT_BITS = 21, TILE_SHIFT = 6, TILE_COLUMN_BITS = 15 };

// No word of a key is 0, so that each can be claimed with a 32-bit atomic.
constexpr uint32_t KEY_FLAG = UINT32_C(1) << 31;
enum { KEY_LEVEL_SHIFT = 12, KEY_SLICE_SHIFT = 16, KEY_LEVELS = 16, KEY_SLICES = 1 << 15 };

typedef struct {
    uint32_t dispatch;
    uint32_t source;  // The probe, an image's level and slice, and KEY_FLAG.
    uint32_t element; // The index from ELEMENT_SHIFT up, and KEY_FLAG.
    uint32_t page;    // The index from PAGE_SHIFT up, and KEY_FLAG.
} PageKey;

typedef struct {
    uint64_t address;
    uint32_t first, count; // Of indices, in whole pages. Marks outside these are dropped.
} Window;

// One dispatch's parameters. With zeros nothing is recorded.
typedef struct {
    uint64_t keys, pages; // Of the slots that sparse probes may take.
    uint64_t watched;     // A bit for each of the first 63 probes, and one for all others.
    uint32_t home_count;  // Of slots that a search may start at.
    uint32_t dispatch;
    uint32_t is_lost; // Set by the shader if the table had no room.
    alignas(sizeof(Window)) Window windows[];
} ObserveBlock;
