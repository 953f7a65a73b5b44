// Plays a trace through an engine of its own, with some of the barriers left out.
#pragma once

#include "audit/study.h"

typedef enum { WITH_ALL_BARRIERS, WITH_KEPT_BARRIERS, WITH_NO_BARRIERS } BarrierChoice;

typedef struct Rerun Rerun;

struct Rerun {
    Study *study;
    BarrierChoice barriers;
    void (*before_node)(Rerun *rerun); // Optional.
    // Optional. Without it, accesses are not played, which is much faster.
    void (*on_hazard)(Rerun *rerun, uint32_t earlier_step, const Hazard *hazard);
    void *context;
    uint32_t step, busy_queues;
    Engine engine;
    Clock clock;
    EventState *events; // By step.
};

void rerun_trace(Rerun *rerun);

// Whether global barriers and waits order the conflict before the current step.
bool rerun_orders(const Rerun *rerun, const Conflict *conflict);
// The position before which `queue`'s dispatches precede a dispatch at the current step.
uint64_t rerun_dispatch_reach(const Rerun *rerun, uint32_t queue);
// Whether a wait's clock covers the earlier side of a conflict.
bool wait_covers(const Study *study, const Step *wait, const Conflict *conflict);
