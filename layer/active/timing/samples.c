#include "active/timing/samples.h"

#include "base/hash.h"
#include "base/macros.h"

void samples_add(Samples *samples, uint64_t submission, uint64_t ns) {
    if (!samples->count) {
        samples->first_submission = submission;
    } else if (!samples->warm_up_count && submission != samples->first_submission) {
        samples->warm_up_count = samples->count;
        samples->count = samples->kept.count = 0;
        samples->max_ns = samples->total_ns = 0;
    }
    samples->min_ns = samples->count ? MIN(samples->min_ns, ns) : ns;
    samples->max_ns = MAX(samples->max_ns, ns);
    samples->total_ns += ns;
    samples->count++;
    if (samples->kept.count < MAX_KEPT_SAMPLES) {
        (void)VEC_PUSH(samples->kept, ns);
        return;
    }
    // At random, as every n-th could always be the same dispatch of a frame.
    uint64_t place = hash_mix(hash_mix(0, samples->count), 0) % samples->count;
    if (place < MAX_KEPT_SAMPLES)
        samples->kept.items[place] = ns;
}

static int compare_numbers(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

void sort_numbers(uint64_t *numbers, uint32_t count) {
    uint32_t sorted = 1;
    while (sorted < count && numbers[sorted - 1] <= numbers[sorted])
        sorted++;
    if (sorted < count)
        qsort(numbers, count, sizeof *numbers, compare_numbers);
}

// The order of the kept samples means nothing, so they are sorted in place.
static uint64_t quartile(const Samples *samples, uint32_t quarters) {
    if (!samples->kept.count)
        return 0;
    sort_numbers(samples->kept.items, samples->kept.count);
    return samples->kept.items[((samples->kept.count - 1) * quarters + 2) / 4];
}

uint64_t samples_median(const Samples *samples) {
    return quartile(samples, 2);
}

void samples_write_json(Json *json, const char *key, const Samples *samples) {
    if (!samples->kept.count)
        return;
    json_open_object(json, key);
    json_uint(json, "samples", samples->count);
    json_uint(json, "warm_up_samples", samples->warm_up_count);
    json_uint(json, "median_ns", samples_median(samples));
    json_uint(json, "lower_quartile_ns", quartile(samples, 1));
    json_uint(json, "upper_quartile_ns", quartile(samples, 3));
    json_uint(json, "min_ns", samples->min_ns);
    json_uint(json, "max_ns", samples->max_ns);
    json_uint(json, "total_ns", samples->total_ns);
    json_close_object(json);
}
