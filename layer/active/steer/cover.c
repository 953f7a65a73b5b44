#include "active/steer/cover.h"

void cover_add(Cover *cover, const Scope *scope, uint64_t position) {
    const ClassMask device_writes = WRITE_CLASSES & (BIT(CLASS_HOST_READ) - 1);
    if (scope->to_all_classes && scope->src_stages & BIT(STAGE_TRANSITION) &&
        !(device_writes & ~scope->src_classes)) {
        cover->all_before = MAX(cover->all_before, position);
        return;
    }
    uint32_t at = 0, oldest = 0;
    for (; at < cover->count && cover->barriers[at].scope != scope; at++)
        oldest = cover->barriers[at].position < cover->barriers[oldest].position ? at : oldest;
    at = at < MAX_COVER_SCOPES ? at : oldest;
    cover->count = MAX(cover->count, at + 1);
    cover->barriers[at].scope = scope;
    cover->barriers[at].position = position;
}

uint64_t cover_hash(const Cover *cover, uint64_t start) {
    uint64_t hash = MAX(cover->all_before, start) - start;
    for (uint32_t i = 0; i < cover->count; i++)
        if (cover->barriers[i].position > start)
            hash +=
                hash_mix(cover->barriers[i].position - start, (uintptr_t)cover->barriers[i].scope);
    return hash;
}

static bool scope_orders(const Scope *scope, unsigned earlier, unsigned later) {
    return scope_starts_from(scope, BIT(earlier)) &&
           (class_writes(earlier) ? scope->dst_classes & BIT(later)
                                  : scope->dst_stages & BIT(class_info[later].stage));
}

bool cover_orders(const Cover *cover, uint64_t position, unsigned earlier, unsigned later) {
    bool orders = position < cover->all_before;
    for (uint32_t i = 0; i < cover->count && !orders; i++)
        orders = position < cover->barriers[i].position &&
                 scope_orders(cover->barriers[i].scope, earlier, later);
    return orders;
}
