#include "state/plan_cache.h"

enum { ENTRIES = 2048, WAYS = 2, WORTHWHILE_NS = 80 };

typedef struct CachedPlan {
    uint64_t shader;
    PlanInputs inputs;
    uint32_t count, bytes;
    PlanTouch touches[]; // Followed by the push constants.
} CachedPlan;

// No product waits for another, as those of hash_bytes() do.
static inline uint64_t hash_inputs(const Analysis *analysis, const PlanInputs *inputs) {
    uint64_t sum = analysis->hash, word;
    for (int axis = 0; axis < 3; axis++)
        sum = sum * 9 + hash_mix(inputs->groups[axis], (uint64_t)inputs->base[axis] << 32);
    for (uint32_t at = 0; at + sizeof word <= analysis->info->push_bytes; at += sizeof word) {
        memcpy(&word, inputs->push + at, sizeof word);
        sum = sum * 9 + hash_mix(0, word);
    }
    uint32_t last = 0;
    if (analysis->info->push_bytes >= sizeof last)
        memcpy(&last, inputs->push + analysis->info->push_bytes - sizeof last, sizeof last);
    return hash_mix(sum, last);
}

static inline bool has_key(const CachedPlan *entry, const Analysis *analysis,
                           const PlanInputs *inputs) {
    uint64_t differs =
        (entry->shader ^ analysis->hash) | (entry->inputs.groups_known != inputs->groups_known);
    for (int axis = 0; axis < 3; axis++)
        differs |= (entry->inputs.groups[axis] ^ inputs->groups[axis]) |
                   (entry->inputs.base[axis] ^ inputs->base[axis]);
    return !differs;
}

static void remember(CachedPlan **entry, const Analysis *analysis, const PlanInputs *inputs,
                     const PlanTouch *touches, uint32_t count) {
    uint32_t push_bytes = analysis->info->push_bytes;
    size_t bytes = sizeof(CachedPlan) + count * sizeof *touches + push_bytes;
    if (!*entry || (*entry)->bytes < bytes) {
        free(*entry);
        if (!(*entry = mem_resize(nullptr, bytes)))
            return;
        (*entry)->bytes = (uint32_t)bytes;
    }
    (*entry)->shader = analysis->hash;
    (*entry)->inputs = *inputs;
    (*entry)->count = count;
    memcpy((*entry)->touches, touches, count * sizeof *touches);
    memcpy((*entry)->touches + count, inputs->push, push_bytes);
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
    CachedPlan **ways = cache->entries + hash_inputs(analysis, inputs) % (ENTRIES / WAYS) * WAYS;
    for (uint32_t way = 0; way < WAYS; way++) {
        const CachedPlan *entry = ways[way];
        if (entry && has_key(entry, analysis, inputs) &&
            !memcmp(entry->touches + entry->count, inputs->push, push_bytes)) {
            *count = entry->count;
            return entry->touches;
        }
    }
    *count = plan_evaluate(analysis->plan, inputs, scratch);
    CachedPlan *oldest = ways[WAYS - 1];
    memmove(ways + 1, ways, (WAYS - 1) * sizeof(CachedPlan *));
    ways[0] = oldest;
    remember(ways, analysis, inputs, scratch, *count);
    return scratch;
}

void plan_cache_free(PlanCache *cache) {
    for (uint32_t i = 0; cache->entries && i < ENTRIES; i++)
        free(cache->entries[i]);
    free(cache->entries);
}
