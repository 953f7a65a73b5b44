#include "audit/index.h"

#include "base/hash.h"

typedef struct IndexEntry {
    uint64_t key;
    uint32_t value;
    UT_hash_handle hh;
} IndexEntry;

static IndexEntry *find(const Index *index, uint64_t key) {
    IndexEntry *entry;
    HASH_FIND_BYHASHVALUE(hh, index->entries, &key, sizeof key, (unsigned)hash_mix(0, key), entry);
    return entry;
}

uint32_t index_find(const Index *index, uint64_t key) {
    const IndexEntry *entry = find(index, key);
    return entry ? entry->value : NO_INDEX;
}

bool index_set(Index *index, uint64_t key, uint32_t value) {
    IndexEntry *entry = find(index, key);
    if (!entry && (entry = NEW(IndexEntry))) {
        entry->key = key;
        HASH_ADD_BYHASHVALUE(hh, index->entries, key, sizeof key, (unsigned)hash_mix(0, key),
                             entry);
        if (!entry->hh.tbl) {
            free(entry);
            return false;
        }
    }
    if (entry)
        entry->value = value;
    return entry;
}

void index_free(Index *index) {
    IndexEntry *entry = index->entries;
    HASH_CLEAR(hh, index->entries);
    for (IndexEntry *next; entry; entry = next) {
        next = entry->hh.next;
        free(entry);
    }
}
