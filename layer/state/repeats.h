// Recognizes executions whose hazards have been found before, as finding them is slow.
//
// An *epoch* starts when all earlier work has finished. Until something is waited for, its hazards
// depend only on the commands that it has had, so a hash of those names each of its executions.
// All of this is under the device's lock.
#pragma once

#include "base/hash.h"
#include "state/listener.h"

typedef VEC(uint64_t *) Counters;

// Listeners note here what the hazards led to, and do the same again at NOTICE_REPEAT.
struct RepeatNote {
    uint64_t key, count;
    uint64_t last_found; // The count at which its hazards were last due to be found.
    uint32_t racy_commands;
    bool is_known;
    Counters counters; // Each is raised by one.
    uint64_t steering_key;
    uint32_t steering_cause;
    UT_hash_handle hh;
};

typedef struct {
    RepeatNote *all;
    RepeatNote *current; // Of the execution that is being replayed, if any.
    uint64_t counter_count;
    uint64_t credit; // The commands that may be hashed for the hazards so far.
    // Of the epoch.
    const Queue *queue; // Null if its executions have no names.
    uint64_t key, start, end, wait_count;
} Repeats;

// Around an execution. `current` is set in between if it has been seen before.
void repeats_begin(Device *device, const Queue *queue, const Log *log);
// After NOTICE_EXECUTION. False if its hazards have to be found.
bool repeats_skip(Repeats *repeats);
void repeats_end(Device *device, uint32_t racy_commands);
void repeats_free(Repeats *repeats);

// For a listener that needs the hazards themselves: of this execution if it is called at
// NOTICE_EXECUTION, and else of the next repeat.
static inline void repeats_decline(Repeats *repeats) {
    if (repeats->current)
        repeats->current->is_known = false;
}
