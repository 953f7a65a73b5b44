// The dependency graph and the barrier audit. A listener captures a bounded part of the run, which
// is analysed when the report is written.
#pragma once

#include "audit/graph.h"
#include "base/settings.h"

typedef struct SiteCost SiteCost;

// For work, its own start and end. For a barrier, twice the time at which all before it was done.
typedef struct {
    uint64_t position, start_ns, end_ns;
} CommandTime;

void audit_attach(Device *device, Capacity capacity);
void audit_restart(); // In a forked child.

// Whether the settings' capture window holds the batch.
bool audit_in_window(const Batch *batch);

// If it is not the one that the settings name.
void audit_method_used(const Device *device, TimingMethod method);
// Measurements, from any thread and at any time after the batch has been analysed. All times of a
// device are on one clock. `submission` and `position` are as in Execution. Repeats of captured
// submissions add to the statistics; anything else is ignored.
void audit_time_submission(const Device *device, uint64_t submission, uint64_t start_ns,
                           uint64_t end_ns);
void audit_time_commands(const Device *device, uint64_t submission, const CommandTime *times,
                         uint32_t count);

// Analyses what has been captured. Comes before all that follows.
void audit_prepare();
// The graphs are valid during the call, which must not call this header's functions.
void audit_each_graph(void (*visit)(void *context, const Graph *graph), void *context);
// The call sites of barriers, the most wasteful first.
void audit_each_site(void (*visit)(void *context, uint32_t device, const SiteCost *cost),
                     void *context);
void audit_write_totals(Json *json);
void audit_write_sections(Json *json);
void audit_summarize(FILE *file);
