// A probe stands for the instructions of one source line that use one binding in one way.
#pragma once

#include "spirv/plan.h"

enum { MAX_PROBES = 4096, NO_WINDOW = UINT16_MAX };

typedef enum {
    PRECISION_EXACT,   // It marks what is touched.
    PRECISION_LOOSE,   // It marks that and more.
    PRECISION_ELEMENT, // Its marks tell only which descriptor, or which pointer's buffer.
    PRECISION_NONE,    // It makes no marks.
} Precision;

// A sample has two probes for texels, and one for its descriptor. The two hold only for a view of
// one level and a sampler that reads no more than the four texels around normalized coordinates.
typedef enum { SAMPLE_NONE, SAMPLE_NEAREST, SAMPLE_AROUND } SamplePart;

typedef struct {
    PlanSlot slot; // `unknown` says why it is not exact.
    uint32_t instruction_count;
    uint8_t precision, sample_part;
    uint16_t window; // Its number in the block, or NO_WINDOW for a sparse probe.
} Probe;

typedef struct ProbeTable {
    uint32_t count, window_count;
    bool has_sparse;
    uint32_t unit_shift; // A mark in a buffer stands for 1 << unit_shift bytes.
    Probe probes[];
} ProbeTable;

// Whether the two use one binding, or both a pointer, in the same way.
static inline bool slots_alike(const PlanSlot *a, const PlanSlot *b) {
    return a->effect == b->effect && a->target == b->target &&
           (a->target == TARGET_ADDRESS || (a->set == b->set && a->binding == b->binding));
}
