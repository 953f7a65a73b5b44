// The latest global barrier of each kind on a queue, among those that the device's engine does not
// know of. It answers whether one of them lies between the two sides of a hazard.
#pragma once

#include "active/insert.h"

enum { MAX_COVER_SCOPES = 8 };

typedef struct {
    uint64_t all_before; // The position of the command after the last full barrier.
    uint32_t count;
    struct {
        const Scope *scope;
        uint64_t position;
    } barriers[MAX_COVER_SCOPES];
} Cover;

// Whether a global barrier's first scope has all accesses of the classes.
static inline bool scope_starts_from(const Scope *scope, ClassMask classes) {
    EACH_BIT (read, classes & ~WRITE_CLASSES)
        if (!(scope->src_stages & BIT(class_info[read].stage)))
            return false;
    return !(classes & WRITE_CLASSES & ~scope->src_classes);
}

// The barrier stands ahead of the command at `position`. An older one may be forgotten for it.
void cover_add(Cover *cover, const Scope *scope, uint64_t position);
// Equal for covers with the same barriers at the same distances after `start`.
uint64_t cover_hash(const Cover *cover, uint64_t start);
// Whether an access of the class `earlier` at `position` precedes future ones of the class `later`.
bool cover_orders(const Cover *cover, uint64_t position, unsigned earlier, unsigned later);
