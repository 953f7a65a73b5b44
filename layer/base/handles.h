// Finds the layer's object for a Vulkan handle, without a lock when it exists.
//
// An object's memory is reused only by its own table and freed only with it. So a stale pointer,
// which invalid applications leave us, is safe to read, and `generation` tells that it is stale.
#pragma once

#include <stdatomic.h>

#include "base/macros.h"
#include "base/platform.h"
#include "base/vec.h"

// The start of every object.
typedef struct Object {
    _Atomic uint64_t handle;     // 0 once destroyed.
    _Atomic uint16_t generation; // Changes when destroyed.
    uint32_t index;              // Unique in its table.
    uint32_t creations;          // A driver may hand out one value several times.
    char *name;                  // Guarded by the table's lock.
    struct Object *next_free;
} Object;

typedef struct HandleSlots {
    struct HandleSlots *smaller; // Kept, as a reader may still be in it.
    uint64_t mask;
    Object *_Atomic objects[];
} HandleSlots;

typedef struct {
    size_t object_bytes;
    size_t kept_bytes; // After the Object, this many bytes survive reuse: buffers worth keeping.
    void (*release)(void *object);      // When destroyed. Optional.
    void (*release_kept)(void *object); // When the table is freed. Optional.
} ObjectType;

typedef struct {
    HandleSlots *_Atomic slots;
    ObjectType type;
    char gap[64]; // Keeps writers off the cache line that readers use.
    Lock lock;
    uint32_t count;
    Object *free_list;
    VEC(Object *) all;
    VEC(char *) slabs;
    char *unused; // In the last slab.
    uint32_t unused_count;
    char end_gap[64]; // And off that of the next table.
} HandleTable;

// Non-dispatchable handles are pointers or 64-bit numbers, depending on the platform.
#if UINTPTR_MAX == UINT64_MAX
#define HANDLE_VALUE(handle) ((uint64_t)(handle))
#else
#define HANDLE_VALUE(handle) _Generic(handle, uint64_t: handle, default: (uintptr_t)(handle))
#endif

void handles_init(HandleTable *table, ObjectType type);
void handles_free(HandleTable *table);

// A zeroed object, or null if memory ran out or the handle is null or already has an object.
void *handles_create(HandleTable *table, uint64_t handle);
void handles_destroy(HandleTable *table, uint64_t handle);
void *handles_at(HandleTable *table, uint32_t index); // Null if destroyed.
void handles_set_name(HandleTable *table, Object *object, const char *name);
char *handles_copy_name(HandleTable *table, const Object *object); // Null if it has none.

void *handles_find_locked(HandleTable *table, uint64_t handle);

static inline uint64_t handle_home(uint64_t handle, uint64_t mask) {
    return handle * UINT64_C(0x9e3779b97f4a7c15) >> 32 & mask;
}

static inline Object *handles_probe(HandleTable *table, uint64_t handle) {
    HandleSlots *slots = atomic_load_explicit(&table->slots, memory_order_acquire);
    if (UNLIKELY(!slots || !handle))
        return nullptr;
    for (uint64_t at = handle_home(handle, slots->mask);; at = (at + 1) & slots->mask) {
        Object *object = atomic_load_explicit(&slots->objects[at], memory_order_acquire);
        if (!object ||
            LIKELY(atomic_load_explicit(&object->handle, memory_order_acquire) == handle))
            return object;
    }
}

static inline void handles_prefetch(HandleTable *table, uint64_t handle) {
    HandleSlots *slots = atomic_load_explicit(&table->slots, memory_order_acquire);
    if (slots)
        __builtin_prefetch(&slots->objects[handle_home(handle, slots->mask)]);
}

// A miss may be due to a writer that is moving entries, so it is confirmed under the lock.
static inline void *handles_find(HandleTable *table, uint64_t handle) {
    Object *object = handles_probe(table, handle);
    return LIKELY(object || !handle) ? object : handles_find_locked(table, handle);
}

#define FIND(table, handle) handles_find(&(table), HANDLE_VALUE(handle))
#define CREATE(table, handle) handles_create(&(table), HANDLE_VALUE(handle))
#define DESTROY(table, handle) handles_destroy(&(table), HANDLE_VALUE(handle))
