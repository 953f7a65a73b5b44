// One hazard, with both of its commands found again. Under the device's lock.
#pragma once

#include "spirv/rewrite/observe/probe.h"
#include "state/describe.h"

typedef struct {
    CommandRef ref;
    Access access; // Mirrors are moved back to the real addresses.
    bool has_witness;
    PlanWitness witness;
} RaceSide;

typedef struct {
    Device *device;
    HazardKind kind;
    RaceSide earlier, later;
    Range overlap;
    // Set by race_judge().
    bool is_certain;
    uint64_t shared_address; // If certain.
    bool is_about_bytes;     // If not certain: observing the shaders would settle it.
    char doubt[384];         // If not: why.
} Race;

Race race_of(Device *device, const CommandRef *later, const Hazard *hazard);

// Looks for an address that both commands surely touch. Takes up to milliseconds.
void race_judge(Race *race);

const char *hazard_kind_name(HazardKind kind);
// The plan's slot for a side, or null if no known shader made the access.
const PlanSlot *race_side_slot(const RaceSide *side);
// Null unless the access was observed. The slot is then the probe's.
const Probe *race_side_probe(const RaceSide *side);
