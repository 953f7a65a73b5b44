// Counts what steering does, for the report. Barriers count each time that they are executed.
#pragma once

#include "active/steer/boundary.h"

// Why a race is left as it is.
typedef enum {
    OBSTACLE_QUEUES,
    OBSTACLE_HOST,
    OBSTACLE_RECORDED,
    OBSTACLE_SUBMISSION,
    OBSTACLE_COUNT
} Obstacle;

void tally_start();

// Under the device's lock.
void tally_execution(const Batch *batch, const Log *log, const Recording *recording);
// `cause` is the boundary ahead of the command buffer that needs the barrier.
void tally_boundary(const Batch *batch, const Boundary *place, const Boundary *cause);
void tally_host_barrier();
// `device` and `command` may both be null, and no lock is needed then.
void tally_not_cured(Obstacle obstacle, Device *device, const CommandRef *command);
