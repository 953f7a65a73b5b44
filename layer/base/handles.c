#include "base/handles.h"

#include <string.h>

#include "base/alloc.h"

enum { FIRST_SLOTS = 32, SLOTS_PER_OBJECT = 4, MAX_SLAB_BYTES = 1 << 16 };

#define PUBLISH(place, value) atomic_store_explicit(place, value, memory_order_release)

void handles_init(HandleTable *table, ObjectType type) {
    table->type = type;
    lock_init(&table->lock);
}

void handles_free(HandleTable *table) {
    VEC_EACH (object, table->all) {
        if ((*object)->handle && table->type.release)
            table->type.release(*object);
    }
    VEC_EACH (object, table->all) {
        if (table->type.release_kept)
            table->type.release_kept(*object);
        free((*object)->name);
    }
    VEC_EACH (slab, table->slabs)
        free(*slab);
    VEC_FREE(table->slabs);
    VEC_FREE(table->all);
    for (HandleSlots *slots = table->slots, *smaller; slots; slots = smaller) {
        smaller = slots->smaller;
        free(slots);
    }
}

static void place(HandleSlots *slots, Object *object) {
    uint64_t at = handle_home(object->handle, slots->mask);
    while (slots->objects[at])
        at = (at + 1) & slots->mask;
    PUBLISH(&slots->objects[at], object);
}

static bool make_room(HandleTable *table) {
    HandleSlots *old = table->slots;
    if (old && (uint64_t)table->count * SLOTS_PER_OBJECT <= old->mask)
        return true;
    uint64_t count = old ? (old->mask + 1) * 2 : FIRST_SLOTS;
    HandleSlots *slots = mem_new(1, sizeof *slots + count * sizeof(Object *));
    if (!slots)
        return false;
    slots->smaller = old;
    slots->mask = count - 1;
    VEC_EACH (object, table->all)
        if ((*object)->handle)
            place(slots, *object);
    PUBLISH(&table->slots, slots);
    return true;
}

// Objects that are made together are used together, so they lie side by side, and not among the
// driver's and the application's allocations.
static Object *new_object(HandleTable *table) {
    size_t bytes = table->type.object_bytes;
    if (!table->unused_count) {
        size_t count = MIN(table->all.count, MAX_SLAB_BYTES / bytes) + 1;
        char *slab = VEC_RESERVE(table->slabs, 1) ? mem_new(count, bytes) : nullptr;
        if (!slab)
            return nullptr;
        table->unused = table->slabs.items[table->slabs.count++] = slab;
        table->unused_count = (uint32_t)count;
    }
    table->unused_count--;
    table->unused += bytes;
    return (Object *)(table->unused - bytes);
}

static Object *take_object(HandleTable *table) {
    Object *object = table->free_list;
    if (object) {
        size_t kept = sizeof *object + table->type.kept_bytes;
        table->free_list = object->next_free;
        memset((char *)object + kept, 0, table->type.object_bytes - kept);
    } else if (VEC_RESERVE(table->all, 1) && (object = new_object(table))) {
        object->index = table->all.count;
        table->all.items[table->all.count++] = object;
    }
    return object;
}

void *handles_create(HandleTable *table, uint64_t handle) {
    lock_acquire(&table->lock);
    Object *object = nullptr, *existing = handles_probe(table, handle);
    if (existing) {
        existing->creations++;
    } else if (handle && make_room(table) && (object = take_object(table))) {
        object->creations = 1;
        PUBLISH(&object->handle, handle);
        place(table->slots, object);
        table->count++;
    }
    lock_release(&table->lock);
    return object;
}

// Closes the hole by moving later entries back, so that churn leaves no tombstones.
static void unplace(HandleSlots *slots, const Object *object) {
    uint64_t mask = slots->mask, hole = handle_home(object->handle, mask);
    while (slots->objects[hole] != object)
        hole = (hole + 1) & mask;
    Object *next;
    for (uint64_t at = (hole + 1) & mask; (next = slots->objects[at]); at = (at + 1) & mask) {
        if (((at - handle_home(next->handle, mask)) & mask) >= ((at - hole) & mask)) {
            PUBLISH(&slots->objects[hole], next);
            hole = at;
        }
    }
    PUBLISH(&slots->objects[hole], nullptr);
}

void handles_destroy(HandleTable *table, uint64_t handle) {
    lock_acquire(&table->lock);
    Object *object = handles_probe(table, handle);
    if (object && !--object->creations) {
        unplace(table->slots, object);
        table->count--;
        PUBLISH(&object->handle, 0);
        PUBLISH(&object->generation, (uint16_t)(object->generation + 1));
        if (table->type.release) {
            // Unlocked, as it may take locks under which others look handles up.
            lock_release(&table->lock);
            table->type.release(object);
            lock_acquire(&table->lock);
        }
        if (object->name)
            free(object->name);
        object->name = nullptr;
        object->next_free = table->free_list;
        table->free_list = object;
    }
    lock_release(&table->lock);
}

void *handles_find_locked(HandleTable *table, uint64_t handle) {
    lock_acquire(&table->lock);
    Object *object = handles_probe(table, handle);
    lock_release(&table->lock);
    return object;
}

void *handles_at(HandleTable *table, uint32_t index) {
    lock_acquire(&table->lock);
    Object *object = index < table->all.count ? table->all.items[index] : nullptr;
    lock_release(&table->lock);
    return object && object->handle ? object : nullptr;
}

void handles_set_name(HandleTable *table, Object *object, const char *name) {
    lock_acquire(&table->lock);
    free(object->name);
    object->name = name && *name ? mem_copy_text(name) : nullptr;
    lock_release(&table->lock);
}

char *handles_copy_name(HandleTable *table, const Object *object) {
    lock_acquire(&table->lock);
    char *name = mem_copy_text(object->name);
    lock_release(&table->lock);
    return name;
}
