#include "common/stopwatch.h"

#include <stdlib.h>

uint32_t measuring_rounds(const Gpu *gpu) {
    return gpu_is_software(gpu) ? 1 : MAX_ROUNDS;
}

static int compare(const void *a, const void *b) {
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

double median(double *values, uint32_t count) {
    qsort(values, count, sizeof *values, compare);
    return values[count / 2];
}

Stopwatch stopwatch_start(const Gpu *gpu, VkCommandBuffer commands, uint32_t variants) {
    if (!gpu->properties.limits.timestampComputeAndGraphics)
        die("The device has no timestamps");
    Stopwatch watch = {.variants = variants, .rounds = measuring_rounds(gpu)};
    VkQueryPoolCreateInfo info = {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                  .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                  .queryCount = variants * watch.rounds + 1};
    CHECK(vkCreateQueryPool(gpu->device, &info, nullptr, &watch.pool));
    vkCmdResetQueryPool(commands, watch.pool, 0, info.queryCount);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, watch.pool, 0);
    return watch;
}

void stopwatch_lap(Stopwatch *watch, VkCommandBuffer commands) {
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, watch->pool, ++watch->laps);
    if (watch->laps < watch->variants * watch->rounds)
        COMPUTE_BARRIER(commands);
}

double stopwatch_microseconds(const Gpu *gpu, const Stopwatch *watch, uint32_t variant) {
    double times[MAX_ROUNDS];
    for (uint32_t round = 0; round < watch->rounds; round++) {
        uint64_t ticks[2];
        CHECK(vkGetQueryPoolResults(gpu->device, watch->pool, round * watch->variants + variant, 2,
                                    sizeof ticks, ticks, sizeof *ticks,
                                    VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
        times[round] = (double)(ticks[1] - ticks[0]) * gpu->properties.limits.timestampPeriod / 1e3;
    }
    return median(times, watch->rounds);
}

void stopwatch_destroy(const Gpu *gpu, Stopwatch *watch) {
    vkDestroyQueryPool(gpu->device, watch->pool, nullptr);
}
