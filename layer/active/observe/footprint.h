// Turns the marks of one dispatch into accesses. Under the device's lock.
#pragma once

#include "active/observe/bindings.h"
#include "active/observe/pages.h"
#include "base/settings.h"

// One execution of a watched dispatch.
typedef struct {
    Device *device;
    const Log *log;
    Command command; // With its predicted accesses.
    const PlanInfo *plan;
    const ProbeTable *probes;
    const Watch *watch;
    bool has_odd_samplers; // Some sampler does not fit SamplePart.
    const ObserveBlock *block;
    bool is_mixed; // The marks are those of several executions.
} Watched;

static inline const Access *predicted_accesses(const Watched *watched) {
    return watched->log->accesses.items + watched->command.first;
}

// Null for an access that is not the shader's.
static inline const PlanSlot *predicted_slot(const Watched *watched, const Access *access) {
    return access->slot < watched->plan->slot_count ? &watched->plan->slots[access->slot] : nullptr;
}

// How many separate ranges a batch may have. Each costs some 500 bytes until it has been analysed.
static inline uint32_t footprint_budget() {
    return (uint32_t)settings.observe_mib << 10;
}

// Adds them to `out`, which holds those of the batch, and fills in `seen` but for its command.
void footprint_add(const Watched *watched, Bitmap pages, Log *out, Observation *seen);
