// Turns the blocks and stamps of a run into times, for the audit and the figures.
#pragma once

#include "active/timing/timer.h"

// What the results of a run need of its logs, which may have been reset when they arrive.
typedef struct {
    ShaderFigures *shader;
    uint64_t position; // 0 until the batch is analysed.
    uint8_t kind;
} CommandNote;

typedef struct Notes {
    uint64_t submission;
    uint32_t first_execution;
    uint32_t analysed; // How many of the batch's logs have been.
    bool ends_batch;
    bool is_all_clocked; // All its work reads the shader clock, which is that of the timestamps.
    VEC(CommandNote) commands;
    VEC(uint32_t) starts; // Of each execution in `commands`, and then their end.
    struct Notes *prev, *next;
} Notes;

void results_read(Timer *timer, const Run *run, const Notes *notes);
