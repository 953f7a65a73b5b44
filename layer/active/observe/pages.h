// Reads the collector's records as runs of set bits.
#pragma once

#include "active/observe/table.h"

typedef struct {
    PageKey key;
    uint32_t present, mixed; // Masks of its quads, as in shaders/observe/collect.comp.
    uint32_t position;       // Of the mixed ones in the ring.
} Page;

typedef VEC(Page) Pages;

// The key that the first page of a window would have if it were sparse.
typedef struct {
    uint32_t slot;
    PageKey key;
} WindowKey;

// Whose the pages of a run are.
typedef struct {
    uint32_t first_dispatch, dispatch_count; // The key of block i has the first plus i.
    VEC(WindowKey) windows;                  // In order of slots.
} Owners;

// Fills `pages` in order of dispatch, with the number of the block in each key. Pages of other runs
// are left out. False if memory ran out.
bool pages_read(const Records *records, const Owners *owners, Pages *pages);

// The pages of one source and element, in order.
typedef struct {
    const Records *records;
    const Page *begin, *end;
} Bitmap;

// All pages of one dispatch, which this orders by source, element and page.
Bitmap pages_of(const Records *records, Pages *pages, uint32_t dispatch);

static inline uint64_t page_first_index(const Page *page) {
    return (uint64_t)(page->key.element & ~KEY_FLAG) << ELEMENT_SHIFT |
           (uint64_t)(page->key.page & ~KEY_FLAG) << PAGE_SHIFT;
}

// Both go upwards, and may cut a run in pieces. For a buffer `row` is 0 and `run` holds indices;
// for an image it holds columns.
typedef void RunVisitor(void *context, uint32_t row, Range run);
void bitmap_each_run(Bitmap bitmap, RunVisitor *visit, void *context);
void bitmap_each_texel_run(Bitmap bitmap, RunVisitor *visit, void *context);
