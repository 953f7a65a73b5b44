// Packs rising runs of addresses into as few accesses as it can: neighbours join, and equal runs at
// equal distances become one strided access.
#pragma once

#include "state/log.h"

// Start from zero, and set the first five members.
typedef struct {
    Log *log;         // Gets the accesses.
    Access models[2]; // All but the range of each; an atomic has two.
    uint32_t model_count;
    uint32_t limit; // With this many accesses in the log, all the rest becomes one inexact one,
    bool *has_lost_detail; // and this is set.

    Range run;    // Still growing.
    Range series; // From the first of the equal runs to the end of the last.
    uint64_t stride, width, count;
    bool is_coarse;
} Packer;

void packer_add(Packer *packer, Range run);
void packer_flush(Packer *packer); // Runs may then start low again.
