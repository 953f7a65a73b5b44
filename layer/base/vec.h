// Growable arrays whose growth may fail. (utarray exits the process when it does.)
#pragma once

#include <stdint.h>
#include <stdlib.h>

#define VEC(type)                 \
    struct {                      \
        type *items;              \
        uint32_t count, capacity; \
    }

bool vec_grow(void *items_pointer, uint32_t *capacity, uint64_t wanted, size_t item_bytes);

// Makes room for `extra` more items. False if memory ran out; the vector is then unchanged.
#define VEC_RESERVE(vec, extra)                                                \
    (__builtin_expect((uint64_t)(vec).count + (extra) <= (vec).capacity, 1) || \
     vec_grow(&(vec).items, &(vec).capacity, (uint64_t)(vec).count + (extra),  \
              sizeof *(vec).items))

// Appends the value and yields true, or yields false if memory ran out.
#define VEC_PUSH(vec, ...) \
    (VEC_RESERVE(vec, 1) ? ((vec).items[(vec).count] = (__VA_ARGS__), (vec).count++, true) : false)

#define VEC_EACH(item, vec) \
    for (typeof(&*(vec).items) item = (vec).items; item && item < (vec).items + (vec).count; item++)

#define VEC_FREE(vec) (free((vec).items), (vec).items = nullptr, (vec).count = (vec).capacity = 0)
