// Decides at submission which command buffers need a barrier ahead of them.
//
// The device's engine finds the hazards of the application's own program anyway. One of them needs
// a barrier if it reaches into earlier command buffers and none of the layer's lies in between.
// What that engine cannot find is looked for ahead of its replay: conflicts of unresolved work, and
// of work that has overtaken a barrier under relax. All of this is under the device's lock.
#pragma once

#include "active/steer/cover.h"
#include "active/steer/recording.h"
#include "state/queue.h"

// The place ahead of one command buffer of a batch.
typedef struct {
    const Log *log;
    const Recording *recording; // Null if memory ran out.
    uint64_t first_position;
    bool needs_barrier;
    bool restores; // It stands for one of the application's that was held back.
    Reason reason;
    BarrierWidth width;
    uint32_t cause_execution, cause; // The command that needs it.
} Boundary;

typedef struct {
    Cover cover;
    ClassMask classes; // That any work on the queue has had, or may have.
    ClassMask hidden_from_host;
    ClassMask unresolved_classes;
    uint64_t unresolved_positions[CLASS_COUNT]; // The last of each class.
    uint64_t forgotten;                         // As in Engine, at the last command buffer's start.
    bool has_work;
    bool
        has_narrow_wait; // The application may count on a barrier to pass a wait on to more stages.
} QueueHistory;

typedef struct {
    VEC(QueueHistory) queues; // By number.
    Accesses scratch;
    // Of the batch that is being submitted, if any.
    const Batch *batch;
    VEC(Boundary) each;
    uint32_t started;      // How many of them the engine has reached.
    EditCursor edits;      // Of the last of those.
    uint64_t last_barrier; // The position that the last of its edits stands ahead of.
} Boundaries;

// Around batch_submit().
bool boundaries_begin(Boundaries *boundaries, const Batch *batch); // False if memory ran out.
void boundaries_end(Boundaries *boundaries);

void boundaries_notify(Boundaries *boundaries, Device *device, const Notice *notice);
void boundaries_free(Boundaries *boundaries);
