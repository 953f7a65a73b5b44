#include "base/vec.h"

#include <string.h>

#include "base/alloc.h"
#include "base/macros.h"

bool vec_grow(void *items_pointer, uint32_t *capacity, uint64_t wanted, size_t item_bytes) {
    if (wanted > UINT32_MAX)
        return false;
    uint64_t grown = MIN(MAX(MAX(wanted, 4), *capacity * UINT64_C(2)), UINT32_MAX);
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    items = mem_resize(items, grown * item_bytes);
    if (!items)
        return false;
    memcpy(items_pointer, &items, sizeof items);
    *capacity = (uint32_t)grown;
    return true;
}
