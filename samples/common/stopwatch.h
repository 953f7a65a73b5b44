// Times several variants of a job on the device, in rounds, inside one command buffer.
#pragma once

#include "common/gpu.h"

typedef struct {
    VkQueryPool pool;
    uint32_t variants, rounds, laps;
} Stopwatch;

Stopwatch stopwatch_start(const Gpu *gpu, VkCommandBuffer commands, uint32_t variants);
// Call after each variant of each round. What follows does not overlap it.
void stopwatch_lap(Stopwatch *watch, VkCommandBuffer commands);
// A variant's median over the rounds, once the command buffer has run.
double stopwatch_microseconds(const Gpu *gpu, const Stopwatch *watch, uint32_t variant);
void stopwatch_destroy(const Gpu *gpu, Stopwatch *watch);

// How often to repeat a measurement: once on a software driver, whose timings mean little.
uint32_t measuring_rounds(const Gpu *gpu);
enum { MAX_ROUNDS = 15 };
double median(double *values, uint32_t count);
