// A dependency graph as other folders see it: consecutive submissions, with repeats shown once.
#pragma once

#include "state/log.h"

constexpr uint32_t NO_INDEX = UINT32_MAX;

// How much work a device can hold at once.
typedef struct {
    uint32_t core_count, subgroups_per_core; // 0 if the driver does not say.
} Capacity;

// A shader as it was: it may have been destroyed since.
typedef struct {
    uint64_t hash; // Of code, entry point and specialization; 0 if there was no SPIR-V.
    char *name;    // Null if it has none.
    uint32_t workgroup_size[3];
} GraphShader;

typedef struct {
    CommandKind kind;
    SiteId site;
    const char *label;         // Null outside all labels.
    const GraphShader *shader; // Null if it has none.
    uint32_t groups[3];        // All 0 unless it is a direct dispatch.
    bool is_unresolved;        // Some of its dependencies are unknown.
    uint32_t queue;
    uint64_t submission;
    uint64_t repeats; // How often the run submitted its submission's commands.
    uint32_t level;
    // The highest id that it depends on, or NO_INDEX. Consecutive nodes are independent if none
    // depends on the first or a later one.
    uint32_t last_dependency;
    uint32_t free_from;       // Nothing orders its queue's dispatches from this id on before it.
    uint32_t barriers_before; // Barrier commands since the previous node.
    // Medians over the latest repeats, in nanoseconds; `duration` is 0 if nothing was measured.
    double start; // From the start of its submission.
    double duration;
} GraphNode;

typedef struct {
    uint32_t device; // Device.number
    uint64_t count;  // How often the run submitted this work.
    const GraphNode *nodes;
    uint32_t node_count;
} Graph;
