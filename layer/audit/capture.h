// Decides which submissions go into the trace, and keeps count of the others.
//
// Submissions are captured until the trace is full. Once nothing new has come for a while, repeats
// are only counted, so that a long start-up leaves room for the work that follows it.
#pragma once

#include "audit/trace.h"

// What is remembered of a log, so that resubmitting it costs next to nothing.
typedef struct {
    uint64_t first_position; // Tells one recording from the next.
    uint64_t shape_hash;
    uint32_t recording; // NO_INDEX unless barriers of it were captured.
} LogNote;

typedef enum { BATCH_IGNORED, BATCH_CAPTURED, BATCH_WATCHED } BatchFate;

typedef struct {
    Trace trace;
    VEC(LogNote) notes; // By Log.id.
    Index shape_index;
    uint64_t last_hash;
    uint32_t last_shape;
    uint64_t repeated_nodes; // Captured since the last submission that was new.
    uint64_t frame;
    SiteId host_wait_site;
    BatchFate fate;          // Of the batch that is being analysed.
    uint32_t last_recording; // If the last execution was an uncaptured one of a known recording.
    bool is_in_hole, is_idle, has_narrow_signals;
} Capture;

void capture_init(Capture *capture, const Device *device, Capacity capacity);
// Handles the notices that leave the trace as it is, and returns false for the others.
bool capture_skips(Capture *capture, const Notice *notice);
void capture_notice(Capture *capture, Device *device, const Notice *notice);
// Keeps the trace.
void capture_end(Capture *capture);
