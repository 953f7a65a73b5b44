// Remembers what costly plans gave, as programs repeat their dispatches frame after frame.
#pragma once

#include "state/shader.h"

typedef struct {
    struct CachedPlan **entries;
} PlanCache;

// As plan_evaluate(). `scratch` has room for PLAN_MAX_SLOTS; the result lasts until the next call.
const PlanTouch *plan_cache_evaluate(PlanCache *cache, const Analysis *analysis,
                                     const PlanInputs *inputs, PlanTouch *scratch, uint32_t *count);
void plan_cache_free(PlanCache *cache);
