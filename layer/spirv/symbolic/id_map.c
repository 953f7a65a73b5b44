#include "spirv/symbolic/id_map.h"

#include <stdlib.h>

#include "base/hash.h"

// Keys that were made to collide are forgotten rather than searched for at length.
enum { FIRST_CAPACITY = 256, MAX_PROBES = 64 };

static IdMapEntry *find(const IdMap *map, uint64_t key) {
    uint64_t at = hash_mix(0, key);
    for (uint32_t probe = 0; map->entries && probe < MAX_PROBES; probe++) {
        IdMapEntry *entry = &map->entries[(at + probe) & (map->capacity - 1)];
        if (!entry->id || entry->key == key)
            return entry;
    }
    return nullptr;
}

static void insert(IdMap *map, IdMapEntry added) {
    IdMapEntry *entry = added.id ? find(map, added.key) : nullptr;
    if (entry) {
        map->count += !entry->id;
        *entry = added;
    }
}

uint32_t id_map_get(const IdMap *map, uint64_t key) {
    const IdMapEntry *entry = find(map, key);
    return entry ? entry->id : 0;
}

void id_map_put(IdMap *map, uint64_t key, uint32_t id) {
    if (map->count >= map->capacity / 2) {
        IdMap grown = {.capacity = map->capacity ? map->capacity * 4 : FIRST_CAPACITY};
        grown.entries = NEW_ARRAY(IdMapEntry, grown.capacity);
        if (!grown.entries)
            return;
        for (uint32_t i = 0; i < map->capacity; i++)
            insert(&grown, map->entries[i]);
        free(map->entries);
        *map = grown;
    }
    insert(map, (IdMapEntry){key, id});
}
