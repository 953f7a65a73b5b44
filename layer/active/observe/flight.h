// A held batch, and what has come back for its dispatches. Under the device's lock.
#pragma once

#include "active/observe/constants.h"
#include "active/observe/pages.h"

// A dispatch's cookie is the distance from its payload to its Watch, or this if it needs none.
constexpr uint64_t COOKIE_DECLINED = UINT64_MAX;

typedef struct {
    uint32_t execution;
    Observation observation; // Its accesses lie in Flight.accesses.
} Outcome;

typedef struct Flight {
    uint64_t submission;
    const Batch *batch;
    VEC(Outcome) outcomes; // In order.
    Log accesses;          // Only as a store.
    uint32_t next_execution, next_outcome;
    UT_hash_handle hh;
} Flight;

typedef struct {
    Device *device;
    const char *obstacle; // Why nothing can be watched on this device, or null.
    _Atomic bool has_odd_samplers;
    Tables tables;
    Constants constants;
    Flight *all;
    Pages pages;
    uint32_t next_dispatch;
} Flights;

// For the instrument.
void flights_fill(Flights *flights, const Batch *batch, Run *run);
void flights_record(const Flights *flights, const Run *run, VkCommandBuffer commands, bool is_end);
void flights_collect(Flights *flights, const Run *run);

// Just before a log is replayed: gives its dispatches the accesses that were observed.
void flights_apply(Flights *flights, const Batch *batch, Log *log);
void flights_end_batch(Flights *flights, const Batch *batch);
void flights_free(Flights *flights);

// Whether static tracking leaves nothing to find out.
bool dispatch_is_exact(const Log *log, const Command *command);
