// The distribution of one duration, in bounded memory.
#pragma once

#include "base/json.h"
#include "base/vec.h"

enum { MAX_KEPT_SAMPLES = 255 };

// The first submission that has samples pays for cold caches and lazy compilation. It is left out
// as soon as there is another.
typedef struct {
    VEC(uint64_t) kept; // All of them, or an even draw.
    uint64_t count, warm_up_count;
    uint64_t min_ns, max_ns, total_ns;
    uint64_t first_submission;
} Samples;

// `submission` is any number that tells submissions apart.
void samples_add(Samples *samples, uint64_t submission, uint64_t ns);
// Writes nothing if there are none.
void samples_write_json(Json *json, const char *key, const Samples *samples);
uint64_t samples_median(const Samples *samples);

void sort_numbers(uint64_t *numbers, uint32_t count);
