// Turns the marks of one dispatch into accesses. Under the device's lock.
#pragma once

#include "active/observe/bindings.h"
#include "active/observe/pages.h"

// One execution of a watched dispatch.
typedef struct {
    Device *device;
    const Log *log;
    Command command; // With its predicted accesses.
    const PlanInfo *plan;
    const ProbeTable *probes;
    const Watch *watch;
    bool has_odd_samplers; // Some sampler does not fit SamplePart.
} Watched;

static inline const Access *predicted_accesses(const Watched *watched) {
    return watched->log->accesses.items + watched->command.first;
}

// Adds them to `out`. Returns NULL, or why some accesses cannot be placed.
const char *footprint_add(const Watched *watched, Bitmap pages, Log *out);

// Whether the two use one binding, or both a pointer, in the same way.
bool slots_alike(const PlanSlot *a, const PlanSlot *b);
