// What one entry point does to memory: each access that it can reach, with the condition under
// which it does and the place, as expressions.
#pragma once

#include "spirv/module.h"
#include "spirv/plan.h"
#include "spirv/symbolic/graph.h"

typedef enum { AXIS_X, AXIS_Y, AXIS_Z, AXIS_LEVEL, AXIS_ELEMENT, AXIS_COUNT } Axis;

typedef struct {
    PlanSlot slot;     // Without its texts.
    uint32_t variable; // 0 for an address.
    uint32_t loop;     // The innermost one around it, or 0.
    uint32_t cause;    // Why an axis is NONE.
    Expr guard;
    // Signed; NONE for anywhere. For an address, x is relative to the pointer.
    Expr at[AXIS_COUNT];
    uint32_t width;       // Along x.
    bool sure;            // It touches all of its width whenever its guard holds.
    bool stays_in_buffer; // An address: the pointer is known to be its base.
    const char *unplaced; // Why it could touch anything, or null.
} Access;

typedef struct {
    uint32_t parent, depth;
    Expr counter;
    Expr entry, repeat; // The guards of its header and of its back edge.
} Loop;

typedef struct {
    Graph graph;
    VEC(Access) accesses;
    VEC(Loop) loops; // The first is no loop.
    uint32_t workgroup_size[3], shared_bytes;
    Expr invocation[3]; // The global id, in compute shaders.
} Shader;

// The value of an OP_SIZE.
static inline uint64_t size_query(uint32_t set, uint32_t binding, uint32_t axis) {
    return (uint64_t)binding << 32 | (uint32_t)(set << 2) | axis;
}

// Sets graph.error on failure. The shader must be freed either way.
void shader_walk(Shader *shader, const Module *module, const PlanSource *source);
void shader_free(Shader *shader);
