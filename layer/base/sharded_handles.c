#include "base/sharded_handles.h"

void shards_init(ShardedTable *table, ObjectType type) {
    for (uint32_t i = 0; i < HANDLE_SHARDS; i++)
        handles_init(&table->shards[i], type);
}

void shards_free(ShardedTable *table) {
    for (uint32_t i = 0; i < HANDLE_SHARDS; i++)
        handles_free(&table->shards[i]);
}

// The thread's shard, else the first that no thread has, else the one that it shares.
static inline uint32_t home_of(ShardedTable *table, uintptr_t thread, uintptr_t *owner) {
    for (uint32_t i = 0; i < HANDLE_SHARDS; i++) {
        *owner = atomic_load_explicit(&table->threads[i], memory_order_relaxed);
        if (*owner == thread || !*owner)
            return i;
    }
    return (uint32_t)handle_home(thread, HANDLE_SHARDS - 1);
}

HandleTable *shards_own(ShardedTable *table) {
    uintptr_t thread = platform_thread_id(), owner;
    uint32_t home = home_of(table, thread, &owner);
    while (!owner && !atomic_compare_exchange_strong(&table->threads[home], &owner, thread))
        home = home_of(table, thread, &owner);
    return &table->shards[home];
}

void *shards_search(ShardedTable *table, uint64_t handle) {
    uintptr_t owner;
    uint32_t home = home_of(table, platform_thread_id(), &owner);
    home = owner ? home : 0;
    Object *object = nullptr;
    for (uint32_t i = 0; !object && i < HANDLE_SHARDS; i++)
        object = handles_probe(&table->shards[(home + i) % HANDLE_SHARDS], handle);
    for (uint32_t i = 0; !object && handle && i < HANDLE_SHARDS; i++)
        object = handles_find_locked(&table->shards[i], handle);
    return object;
}
