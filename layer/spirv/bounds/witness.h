// Finds one invocation that surely touches a given place, by halving the ranges of the ids and
// loop counters until a single one is left.
#pragma once

#include "spirv/bounds/program.h"
#include "spirv/bounds/slots.h"

// Where a candidate's values are, in Witnesses.operands.
enum { ROOT_GUARD = AXIS_COUNT, ROOT_REPEAT, ROOT_COUNT = ROOT_REPEAT + WITNESS_MAX_LOOPS };

// An access that some invocation might be shown to make.
typedef struct {
    uint32_t instruction, width;
    uint16_t slot;
    uint8_t loop_count, bits[AXIS_COUNT];
    bool by_subgroup;
} Candidate;

typedef struct {
    Program program;
    VEC(Candidate) candidates;
    Operand *operands;
    uint32_t workgroup_size[3], subgroup_size;
} Witnesses;

// Leaves no candidates if it fails.
void witnesses_build(Witnesses *witnesses, Shader *shader, const PlanSource *source,
                     const uint16_t *slot_of);
void witnesses_free(Witnesses *witnesses);

typedef struct {
    const PlanInputs *inputs;
    const PlanSizes *sizes;
    uint32_t slot;
    const PlanSlot *description;
    RegionBase base;
    PlanRegion wanted;
} WitnessQuery;

bool witnesses_find(const Witnesses *witnesses, const WitnessQuery *query, PlanWitness *witness);
