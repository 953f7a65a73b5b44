// Disjoint half-open ranges in address order, as a two-level sorted array. The map holds pointers
// to the caller's items, each of which starts with a Range. An item's `begin` may change in place
// as long as the ranges stay disjoint; its `end` is the key.
#pragma once

#include <stdint.h>

#include "base/macros.h"
#include "base/vec.h"

typedef struct {
    uint64_t begin, end;
} Range;

// One comparison, so that a branch on it is predictable.
static inline bool ranges_overlap(Range a, Range b) {
    return MAX(a.begin, b.begin) < MIN(a.end, b.end);
}

enum { RANGE_LEAF_ITEMS = 32, RANGE_HINT_BITS = 10 };

typedef struct {
    uint32_t count;
    uint64_t ends[RANGE_LEAF_ITEMS];
    Range *items[RANGE_LEAF_ITEMS];
} RangeLeaf;

typedef struct {
    VEC(RangeLeaf *) leaves; // None is empty.
    VEC(uint64_t) last_ends;
    uint32_t count;
    uint32_t hints[1 << RANGE_HINT_BITS]; // Where recent searches ended; they may be out of date.
} RangeMap;

// Valid until the map is changed through another cursor.
typedef struct {
    RangeMap *map;
    uint32_t leaf, slot;
} RangeCursor;

// At the first item that ends after `address`.
RangeCursor range_map_seek(RangeMap *map, uint64_t address);

// Null past the last item.
static inline void *range_cursor_item(const RangeCursor *at) {
    return at->leaf < at->map->leaves.count ? at->map->leaves.items[at->leaf]->items[at->slot]
                                            : nullptr;
}

static inline void range_cursor_next(RangeCursor *at) {
    if (++at->slot == at->map->leaves.items[at->leaf]->count)
        *at = (RangeCursor){at->map, at->leaf + 1, 0};
}

// Puts `item` before the cursor and leaves the cursor on it. False if memory ran out.
bool range_cursor_insert(RangeCursor *at, Range *item);
// Leaves the cursor on the following item.
void range_cursor_remove(RangeCursor *at);
// Calls `release` on each item and empties the map.
void range_map_free(RangeMap *map, void (*release)(void *item));
