// A map from 64-bit keys to non-zero ids, in one flat array: an analysis makes tens of thousands
// of entries and frees them together.
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t key;
    uint32_t id;
} IdMapEntry;

typedef struct {
    IdMapEntry *entries; // Release with free().
    uint32_t count, capacity;
} IdMap;

uint32_t id_map_get(const IdMap *map, uint64_t key); // 0 if absent.
// Does nothing if memory runs out, so the map suits only caches.
void id_map_put(IdMap *map, uint64_t key, uint32_t id);
