// What commands do to memory, and what barriers say about it.
//
// Addresses belong to one 64-bit space per device, in which each allocation has a range of bytes
// and each image a range of texels. No address is used twice.
#pragma once

#include "base/range_map.h"
#include "sync/scope.h"

enum {
    ACCESS_EXACT = 1 << 0,    // All of it is surely touched. Otherwise any part may be.
    ACCESS_ATOMIC = 1 << 1,   // Comes as a read and a write.
    ACCESS_GRAPHICS = 1 << 2, // Two of these are never compared: that is not this layer's job.
    ACCESS_MIRROR = 1 << 3,   // A copy of an access at another address. Two are never compared.
    ACCESS_WILDCARD = 1 << 4, // Any element of a large descriptor array (state/wildcard.h).
    ACCESS_ALIAS = 1 << 5,    // The memory under an image that shares it with another resource.
    ACCESS_PAST_END = 1 << 6, // The shader's bounds reach past the bound range.
    ACCESS_UNSURE = 1 << 7,   // The resource itself is a guess, so no witness proves anything.
};

enum { NO_SLOT = UINT16_MAX };

typedef struct {
    Range range;
    Range bound;            // What the descriptor covers; for an image, the view's levels.
    uint32_t stride, width; // If stride > 0, only range.begin + k * stride + [0, width).
    uint32_t family;        // Accesses of one family other than 0 never conflict.
    uint32_t resource;      // For messages.
    uint16_t slot;          // In the shader's plan.
    uint8_t access_class, flags;
    uint8_t texel_bytes; // Of a texel buffer.
    uint8_t element;     // Of a descriptor array, counted from the first that the slot may use.
} Access;

static inline ClassMask classes_of(const Access *accesses, uint32_t count) {
    ClassMask classes = 0;
    for (uint32_t i = 0; i < count; i++)
        classes |= BIT(accesses[i].access_class);
    return classes;
}

enum {
    DEPENDENCY_RANGED = 1 << 0,     // Its memory effect is limited to `range`.
    DEPENDENCY_TRANSITION = 1 << 1, // Also writes `range`.
    DEPENDENCY_GRAPHICS = ACCESS_GRAPHICS,
    DEPENDENCY_MIRROR = ACCESS_MIRROR,
    DEPENDENCY_OWNERSHIP = 1 << 4, // One half of a queue family transfer.
    DEPENDENCY_ALIAS = ACCESS_ALIAS,
};

// One entry of a barrier command, or one piece of an entry that covers several ranges.
typedef struct {
    const Scope *scope;
    Range range;
    uint32_t resource;
    uint8_t flags;
} Dependency;

// The write that an entry with DEPENDENCY_TRANSITION makes.
static inline Access transition_access(const Dependency *dependency) {
    return (Access){.range = dependency->range,
                    .bound = dependency->range,
                    .family = dependency->flags & DEPENDENCY_ALIAS ? dependency->resource : 0,
                    .resource = dependency->resource,
                    .slot = NO_SLOT,
                    .access_class = CLASS_TRANSITION,
                    .flags = ACCESS_EXACT | (dependency->flags &
                                             (ACCESS_GRAPHICS | ACCESS_MIRROR | ACCESS_ALIAS))};
}

// Runs of `width` addresses that start at `phase` modulo `stride`; everything if `stride` is 0.
typedef struct {
    uint32_t stride, width, phase;
} Pattern;

static inline Pattern access_pattern(const Access *access) {
    return access->stride ? (Pattern){access->stride, access->width,
                                      (uint32_t)(access->range.begin % access->stride)}
                          : (Pattern){};
}

// The first run of the pattern that ends after `address`, cut off at `address`.
Range pattern_next_run(Pattern pattern, uint64_t address);
// No common address inside `within` is lower; `within.end` if there is none. It looks only so far.
uint64_t patterns_first_common(Pattern a, Pattern b, Range within);
// False only if the patterns surely have no common address inside `within`.
bool patterns_meet(Pattern a, Pattern b, Range within);

// Whether the two are of kinds that can race, wherever they lie.
static inline bool kinds_conflict(unsigned class_a, unsigned flags_a, uint32_t family_a,
                                  unsigned class_b, unsigned flags_b, uint32_t family_b) {
    return (class_writes(class_a) || class_writes(class_b)) &&
           !(flags_a & flags_b & (ACCESS_GRAPHICS | ACCESS_MIRROR)) &&
           !(family_a && family_a == family_b);
}

// Whether the two race unless something orders them.
bool accesses_conflict(const Access *a, const Access *b);
