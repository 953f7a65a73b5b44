// A handle table for objects that several threads make and drop all the time. Each thread adds to
// a shard of its own, so they share no lock and no cache line. Any thread finds any object.
#pragma once

#include "base/handles.h"

enum { HANDLE_SHARDS = 8 };

typedef struct {
    _Atomic uintptr_t threads[HANDLE_SHARDS]; // Taken from the first on. Further threads share.
    HandleTable shards[HANDLE_SHARDS];
} ShardedTable;

void shards_init(ShardedTable *table, ObjectType type);
void shards_free(ShardedTable *table);

// Where this thread creates objects. Each is destroyed through the shard that it came from.
HandleTable *shards_own(ShardedTable *table);

void *shards_search(ShardedTable *table, uint64_t handle);

static inline void *shards_find(ShardedTable *table, uint64_t handle) {
    return LIKELY(!atomic_load_explicit(&table->threads[1], memory_order_relaxed))
               ? handles_find(&table->shards[0], handle)
               : shards_search(table, handle);
}
