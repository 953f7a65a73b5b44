// The specification's ordering rules by brute force: it searches for a chain of dependencies
// between two accesses. It shares no logic with the engine, and knows a few stages only.
#pragma once

#include "sync/access.h"

enum { MODEL_MAX_DEPENDENCIES = 1024, MODEL_MAX_ACCESSES = 1024 };

typedef struct {
    uint32_t src_queue, dst_queue;
    uint64_t src_position, dst_position; // They differ for events and semaphores.
    Masks masks;
    VkPipelineStageFlags2 event_stages; // Of the set, for a wait on an event.
    bool is_event, is_ranged;
    Range range;
} ModelDependency;

typedef struct {
    uint32_t queue;
    uint64_t position;
    Access access;
    int transition_of; // The index of a transition's dependency, else -1.
} ModelAccess;

typedef struct {
    ModelDependency dependencies[MODEL_MAX_DEPENDENCIES];
    ModelAccess accesses[MODEL_MAX_ACCESSES];
    int dependency_count, access_count;
} Model;

bool model_touches(const ModelAccess *access, uint64_t address);
bool model_pair_races(const Model *model, const ModelAccess *earlier, const ModelAccess *later,
                      uint64_t address);
// Whether a new access races with any earlier one, back to the last transition of each address.
bool model_races(const Model *model, const ModelAccess *later);
