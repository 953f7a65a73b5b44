#include "base/range_map.h"

#include <string.h>

#include "base/alloc.h"

// Eight ways and without branches: the loads of one step overlap, and none is mispredicted.
static inline uint32_t first_above(const uint64_t *keys, size_t count, uint64_t address) {
    size_t low = 0;
    while (count > 8) {
        size_t step = count / 8, passed = 0;
#pragma GCC unroll 7
        for (size_t way = 1; way < 8; way++)
            passed += keys[low + way * step - 1] <= address;
        low += passed * step;
        count = step + count % 8 * (passed == 7);
    }
    size_t found = low;
    for (size_t i = low; i < low + count; i++)
        found += keys[i] <= address;
    return (uint32_t)found;
}

static inline bool is_first_above(const RangeCursor *at, uint64_t address) {
    const RangeMap *map = at->map;
    const RangeLeaf *leaf = at->leaf < map->leaves.count ? map->leaves.items[at->leaf] : nullptr;
    if (!leaf || at->slot >= leaf->count || leaf->ends[at->slot] <= address)
        return false;
    return at->slot ? leaf->ends[at->slot - 1] <= address
                    : !at->leaf || map->last_ends.items[at->leaf - 1] <= address;
}

RangeCursor range_map_seek(RangeMap *map, uint64_t address) {
    uint32_t *hint = &map->hints[address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RANGE_HINT_BITS)];
    RangeCursor at = {map, *hint / RANGE_LEAF_ITEMS, *hint % RANGE_LEAF_ITEMS};
    if (is_first_above(&at, address))
        return at;
    at = (RangeCursor){map, first_above(map->last_ends.items, map->last_ends.count, address), 0};
    if (at.leaf < map->leaves.count) {
        const RangeLeaf *leaf = map->leaves.items[at.leaf];
        at.slot = first_above(leaf->ends, leaf->count, address);
    }
    *hint = at.leaf * RANGE_LEAF_ITEMS + at.slot;
    return at;
}

static void update_last_end(RangeMap *map, uint32_t index) {
    const RangeLeaf *leaf = map->leaves.items[index];
    map->last_ends.items[index] = leaf->ends[leaf->count - 1];
}

static void move_leaves(RangeMap *map, uint32_t to, uint32_t from) {
    size_t count = map->leaves.count - from;
    memmove(map->leaves.items + to, map->leaves.items + from, count * sizeof(RangeLeaf *));
    memmove(map->last_ends.items + to, map->last_ends.items + from, count * sizeof(uint64_t));
    map->leaves.count = map->last_ends.count = to + (uint32_t)count;
}

static void move_items(RangeLeaf *target, uint32_t to, RangeLeaf *source, uint32_t from) {
    size_t count = source->count - from;
    memmove(target->ends + to, source->ends + from, count * sizeof(uint64_t));
    memmove(target->items + to, source->items + from, count * sizeof(Range *));
    source->count = from;
    target->count = to + (uint32_t)count;
}

static RangeLeaf *add_leaf(RangeMap *map, uint32_t index) {
    RangeLeaf *leaf =
        VEC_RESERVE(map->leaves, 1) && VEC_RESERVE(map->last_ends, 1) ? NEW(RangeLeaf) : nullptr;
    if (leaf) {
        move_leaves(map, index + 1, index);
        map->leaves.items[index] = leaf;
    }
    return leaf;
}

static bool split_leaf(RangeCursor *at) {
    enum { HALF = RANGE_LEAF_ITEMS / 2 };
    RangeLeaf *upper = add_leaf(at->map, at->leaf + 1);
    if (!upper)
        return false;
    move_items(upper, 0, at->map->leaves.items[at->leaf], HALF);
    update_last_end(at->map, at->leaf);
    update_last_end(at->map, at->leaf + 1);
    if (at->slot >= HALF)
        *at = (RangeCursor){at->map, at->leaf + 1, at->slot - HALF};
    return true;
}

bool range_cursor_insert(RangeCursor *at, Range *item) {
    RangeMap *map = at->map;
    RangeCursor place = *at;
    if (!map->leaves.count && !add_leaf(map, 0))
        return false;
    if (place.leaf == map->leaves.count)
        place = (RangeCursor){map, place.leaf - 1, map->leaves.items[place.leaf - 1]->count};
    if (map->leaves.items[place.leaf]->count == RANGE_LEAF_ITEMS && !split_leaf(&place))
        return false;
    RangeLeaf *leaf = map->leaves.items[place.leaf];
    move_items(leaf, place.slot + 1, leaf, place.slot);
    leaf->ends[place.slot] = item->end;
    leaf->items[place.slot] = item;
    update_last_end(map, place.leaf);
    map->count++;
    *at = place;
    return true;
}

void range_cursor_remove(RangeCursor *at) {
    RangeMap *map = at->map;
    RangeLeaf *leaf = map->leaves.items[at->leaf];
    move_items(leaf, at->slot, leaf, at->slot + 1);
    map->count--;
    if (!leaf->count) {
        free(leaf);
        move_leaves(map, at->leaf, at->leaf + 1);
        return;
    }
    update_last_end(map, at->leaf);
    if (at->slot == leaf->count)
        *at = (RangeCursor){map, at->leaf + 1, 0};
}

void range_map_free(RangeMap *map, void (*release)(void *item)) {
    VEC_EACH (leaf, map->leaves) {
        for (uint32_t i = 0; i < (*leaf)->count; i++)
            release((*leaf)->items[i]);
        free(*leaf);
    }
    VEC_FREE(map->leaves);
    VEC_FREE(map->last_ends);
    map->count = 0;
}
