// What a search for a witness needs to know about a recorded dispatch. Under the device's lock.
#pragma once

#include "state/shader.h"

typedef struct {
    Device *device;
    const Log *log;
    const Command *command; // Its shader must have an analysis.
} BoundCommand;

// For PlanSizes, with a BoundCommand as the context.
bool bound_extent(void *context, uint32_t set, uint32_t binding, uint32_t element,
                  uint64_t extent[3]);

// All 0 if the dispatch does not touch the slot.
PlanRegion slot_region(const Plan *plan, const PlanInputs *inputs, uint32_t slot);
// The same for the slot of an access, narrowed to the access's element.
PlanRegion access_region(const Plan *plan, const PlanInputs *inputs, const Access *access);
