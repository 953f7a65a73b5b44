// The device's side of observation. Each queue has a table that its shaders mark, and a ring in
// host memory. After each run a small dispatch, the collector, empties the one into the other.
// Under the device's lock.
#pragma once

#include "active/instrument/instrument.h"
#include "spirv/rewrite/observe/format.h"

extern const char OVER_BUDGET[]; // As a reason why a dispatch was not observed.

typedef struct {
    uint32_t words[4];
} Quad;

typedef struct {
    const Queue *queue;
    Span memory, ring;
    uint32_t slot_count, ring_mask;
    uint32_t ring_read; // Counts quads, and wraps round.
    bool is_clear;      // By the time that the next run starts.
    bool has_cursor, is_broken;
    uint32_t intruders;  // Runs on other queues that may mark it,
    uint64_t intrusions; // and how often one has begun or ended.
} Table;

typedef struct {
    Device *device;
    VkPipelineLayout layout;
    VkPipeline collector;
    VEC(Table *) each;
} Tables;

// One run's use of its queue's table.
typedef struct {
    Table *table;
    Span cursor;    // Gets the ring's cursor after the run.
    uint32_t limit; // Of the ring.
    bool clears;
    uint32_t window_slots; // The first of the table's. Sparse probes get the rest.
    bool has_sparse;
} Visit;

// The records of one run. Positions wrap round.
typedef struct {
    const Quad *ring;
    uint32_t mask, begin, end;
} Records;

// False if the budget or the driver does not allow it.
bool visit_begin(Tables *tables, const Queue *queue, Visit *visit);
// Gives the window an address for its `count`, and tells its first slot. False if there is no room.
bool visit_place_window(Visit *visit, Window *window, uint32_t *slot);
// After all windows.
void visit_place_sparse(const Visit *visit, ObserveBlock *block);
void visit_record(const Tables *tables, const Visit *visit, VkCommandBuffer commands, bool is_end);
// False if there are no records. They are valid until the queue's next submission.
bool visit_end(const Tables *tables, Visit *visit, bool has_run, Records *records);

void tables_free(Tables *tables); // After the instrument has gone, and their memory with it.
