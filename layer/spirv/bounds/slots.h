// Groups a shader's accesses into the slots of a plan.
#pragma once

#include "spirv/bounds/region.h"

enum { NO_SLOT = UINT16_MAX };

typedef struct {
    PlanSlot *slots; // They own their texts.
    RegionBase *bases;
    uint32_t count;
    const char *unresolved;
} Slots;

// Fills `slot_of` for each access; NO_SLOT for one that cannot happen or cannot be placed.
// False if memory ran out. The slots must be freed either way.
bool slots_assign(Slots *slots, const Module *module, Shader *shader, uint16_t *slot_of);
void slots_free(Slots *slots);
