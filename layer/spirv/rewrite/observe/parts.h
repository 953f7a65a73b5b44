// What the files of the observing pass share.
#pragma once

#include "base/hash.h"
#include "base/macros.h"
#include "spirv/layout.h"
#include "spirv/rewrite/observe/marks.h"
#include "spirv/rewrite/observe/probe.h"

// Which descriptor a pointer or an image comes from, and where in it. All are ids of values.
typedef struct {
    uint32_t ordinal; // In Observer.resources.
    uint32_t element, offset;
} Whereabouts;

// A parameter or a phi whose whereabouts are needed: in private variables, or in phis of their own.
typedef struct {
    uint32_t id;
    Whereabouts holders;
    UT_hash_handle hh;
} Relay;

typedef struct {
    Marker marker;
    Rewriter *rewriter;
    const Module *module;
    const PlanInfo *plan;
    Words resources; // The variables that have a binding.
    uint32_t unit_shift, window_count;
    bool is_unrolled;  // It has many accesses, or asks the driver for them.
    bool avoids_loops; // The twin may have only the loops of the original.
    uint32_t work;     // Left before the module counts as hostile.
    Relay *relays;
    struct Group *groups;
    VEC(Probe) probes;

    // Of the instruction at hand.
    Inst inst;
    uint64_t line; // Equal for instructions that may share a probe.
    bool has_source;
    bool is_decoder; // It runs inside a cooperative matrix's decode function.
} Observer;

typedef struct {
    uint32_t variable; // 0 for a physical pointer, or if it is known only at run time.
    bool is_physical;
    Whereabouts where; // Not for a physical pointer.
    Layout layout;     // Of what it points to.
    uint32_t steps;    // The bits of all numbers whose multiples make up the offset.
} Origin;

// origin.c

bool is_memory_pointer(const Module *module, uint32_t id); // Into a buffer.
// Emits the code that computes the whereabouts of a pointer or an image.
Origin origin_of(Observer *observer, uint32_t id);
// Emits what the parameters and phis that origin_of() has met need, and forgets them.
void origins_finish(Observer *observer);
uint32_t value_as_uint(Observer *observer, uint32_t id);
bool observer_spend(Observer *observer, uint32_t work); // False once the rewrite has failed.

// probes.c

// How the instruction at hand uses memory.
typedef struct {
    uint8_t effect, atomic_bytes, precision, sample_part;
    const char *unknown; // Unless it is exact.
} Manner;

void probes_find_resources(Observer *observer);
// Marks with the probe for this use of the origin; `mark.probe` is ignored.
void probes_mark(Observer *observer, const Origin *origin, Manner manner, Mark mark);
// The 64-bit index of the origin's descriptor.
uint32_t element_index(Observer *observer, const Origin *origin);
ProbeTable *probes_finish(Observer *observer);

// buffers.c. These do nothing for a pointer that leads elsewhere.

void watch_pointee(Observer *observer, uint32_t pointer, Manner manner);
void watch_matrix(Observer *observer, uint32_t pointer, Inst type, uint32_t layout, uint32_t stride,
                  PlanEffect effect);

// images.c

// `operands` is the word of the instruction at hand that holds its image operands, or 0.
void watch_texel(Observer *observer, uint32_t image, uint32_t coordinate, uint32_t operands,
                 Manner manner);
void watch_sample(Observer *observer);
