// Gives each conflict the barrier that orders it. One that stays anyway is preferred, and then the
// latest, as that is the likeliest to serve later conflicts too.
#pragma once

#include "audit/study.h"

// With `only_kept`, barriers that are removable so far stay so.
void supports_assign(Study *study, bool only_kept);

// Ranges of steps in which every barrier has to stay.
typedef struct {
    uint32_t *until; // By step: the furthest end of a range that starts there.
} Stretches;

Stretches stretches_create(Study *study); // `until` is null if memory ran out.

static inline void stretches_add(Stretches stretches, uint32_t from, uint32_t to) {
    stretches.until[from] = MAX(stretches.until[from], to);
}

// Keeps the barriers and frees the stretches.
void stretches_keep(Study *study, Stretches stretches, uint8_t reason);
