// The report's "observation" section: how many dispatches were watched, and why others were not.
#pragma once

#include "state/describe.h"

typedef enum {
    TALLY_WATCHED,
    TALLY_PREDICTED, // Static tracking was exact already.
    TALLY_FILTERED,
    TALLY_FALLBACK,
    TALLY_CHECKED, // Against the prediction,
    TALLY_WRONG,   // and found to differ.
    TALLY_COUNT
} Tally;

void summary_start();
// May be called under a device's lock, as the second must be. `reason` is static.
void summary_count(Tally tally, uint64_t count);
void summary_add_fallback(const Shader *shader, const char *reason);
