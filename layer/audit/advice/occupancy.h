// How many workgroups of a shader one core holds at once, as far as the driver's figures tell.
// Throughout, 0 stands for a figure that is not known.
#pragma once

#include "state/device.h"

typedef struct {
    char name[VK_MAX_DESCRIPTION_SIZE];
    double value;
} Statistic;

// What the driver's compiler says about a shader.
typedef struct {
    VEC(Statistic) statistics;
    uint32_t lanes, registers;
    uint32_t spills;
    bool has_spills; // Whether `spills` is known.
} Compiled;

// Adds one of the driver's statistics, and understands it if its name is a known one.
void compiled_add(Compiled *compiled, const char *name, double value);

typedef struct {
    uint32_t invocations, lanes, shared_bytes, registers;
} GroupNeeds;

typedef struct {
    uint32_t by_subgroups, by_registers;
    uint32_t by_shared_memory; // At least.
    uint32_t groups;           // At most: the lower of the first two.
    double share;              // Of the core's subgroups.
    const char *limit;
} Occupancy;

Occupancy occupancy_of(const Cores *cores, GroupNeeds needs);
// How many times `groups` workgroups fill the device.
double occupancy_fill(const Cores *cores, GroupNeeds needs, double groups);
void occupancy_write_json(Json *json, const char *key, const Occupancy *occupancy);

static inline uint32_t round_up(uint32_t value, uint32_t step) {
    return (value + step - 1) / step * step;
}
