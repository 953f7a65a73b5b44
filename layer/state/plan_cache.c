#include "state/plan_cache.h"

enum { ENTRIES = 2048, WAYS = 2, WORTHWHILE_NS = 80 };

typedef struct {
    uint64_t shader;
    uint32_t groups[3], base[3];
    uint64_t groups_known;
} Key;

typedef struct CachedPlan {
    Key key;
    uint32_t count, bytes;
    PlanTouch touches[]; // Followed by the push constants.
} CachedPlan;

static void remember(CachedPlan **entry, const Key *key, const uint8_t *push, uint32_t push_bytes,
                     const PlanTouch *touches, uint32_t count) {
    size_t bytes = sizeof(CachedPlan) + count * sizeof *touches + push_bytes;
    if (!*entry || (*entry)->bytes < bytes) {
        free(*entry);
        if (!(*entry = mem_resize(NULL, bytes)))
            return;
        (*entry)->bytes = (uint32_t)bytes;
    }
    (*entry)->key = *key;
    (*entry)->count = count;
    memcpy((*entry)->touches, touches, count * sizeof *touches);
    memcpy((*entry)->touches + count, push, push_bytes);
}

const PlanTouch *plan_cache_evaluate(PlanCache *cache, const Analysis *analysis,
                                     const PlanInputs *inputs, PlanTouch *scratch,
                                     uint32_t *count) {
    if (analysis->info->cost < WORTHWHILE_NS ||
        (!cache->entries && !(cache->entries = NEW_ARRAY(CachedPlan *, ENTRIES)))) {
        *count = plan_evaluate(analysis->plan, inputs, scratch);
        return scratch;
    }
    uint32_t push_bytes = analysis->info->push_bytes;
    Key key = {.shader = analysis->hash, .groups_known = inputs->groups_known};
    memcpy(key.groups, inputs->groups, sizeof key.groups);
    memcpy(key.base, inputs->base, sizeof key.base);
    uint64_t hash = hash_bytes(hash_bytes(0, &key, sizeof key), inputs->push, push_bytes);
    CachedPlan **ways = cache->entries + hash % (ENTRIES / WAYS) * WAYS;
    for (uint32_t way = 0; way < WAYS; way++) {
        const CachedPlan *entry = ways[way];
        if (entry && !memcmp(&entry->key, &key, sizeof key) &&
            !memcmp(entry->touches + entry->count, inputs->push, push_bytes)) {
            *count = entry->count;
            return entry->touches;
        }
    }
    *count = plan_evaluate(analysis->plan, inputs, scratch);
    CachedPlan *oldest = ways[WAYS - 1];
    memmove(ways + 1, ways, (WAYS - 1) * sizeof(CachedPlan *));
    ways[0] = oldest;
    remember(ways, &key, inputs->push, push_bytes, scratch, *count);
    return scratch;
}

void plan_cache_free(PlanCache *cache) {
    for (uint32_t i = 0; cache->entries && i < ENTRIES; i++)
        free(cache->entries[i]);
    free(cache->entries);
}
