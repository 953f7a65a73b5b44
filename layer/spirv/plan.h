// An access plan: what one entry point can touch, after specialization, as a function of push
// constants and group counts. Its answers may be too wide and are never too narrow.
// A plan is immutable, so any thread may evaluate it.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { PLAN_MAX_PUSH_BYTES = 256, PLAN_MAX_SLOTS = 256 };

typedef struct Plan Plan;

typedef struct {
    uint32_t id;
    uint64_t value; // The application's bytes, zero-extended.
} PlanConstant;

typedef struct {
    const uint32_t *words;
    size_t word_count;
    const char *entry_point;
    uint32_t execution_model; // SpvExecutionModel. Outside compute, invocation ids are unknown.
    const PlanConstant *constants;
    uint32_t constant_count;
    uint32_t min_subgroup_size, max_subgroup_size;
} PlanSource;

typedef enum {
    TARGET_UNIFORM_BUFFER,
    TARGET_STORAGE_BUFFER,
    TARGET_ADDRESS, // Through a pointer from push constants: begin and end are device addresses.
    TARGET_UNIFORM_TEXELS,
    TARGET_STORAGE_TEXELS,
    TARGET_SAMPLED_IMAGE,
    TARGET_STORAGE_IMAGE,
    TARGET_INPUT_ATTACHMENT,
} PlanTarget;

typedef enum { EFFECT_READ, EFFECT_ATOMIC, EFFECT_WRITE } PlanEffect;

// One way in which the shader uses one binding or pointer. A binding may have several slots.
// Slots are sorted by effect, so reads come first.
typedef struct {
    uint32_t set, binding;
    uint32_t pointer_offset; // TARGET_ADDRESS: where the pointer lies in the push constants.
    uint8_t target, effect;
    uint8_t atomic_bytes; // EFFECT_ATOMIC: the width, or 0 if mixed or of less than device scope.
    uint8_t layer_axis;   // Images: the axis that picks the layer or slice, 0 if none does.
    const char *name;     // The variable's, or null.
    const char *unknown;  // Why its bounds may be loose ("the index is loaded from binding 0").
    uint32_t instruction; // Word offset of one instruction that makes the access.
} PlanSlot;

typedef struct {
    const PlanSlot *slots;
    uint32_t slot_count;
    uint32_t push_bytes;        // Only this prefix of the push constants affects any answer.
    uint32_t cost;              // Rough nanoseconds per evaluation, to decide on caching.
    uint32_t workgroup_size[3]; // 0 if unknown.
    uint32_t shared_bytes;
    const char *unresolved;  // Why some accesses cannot be placed at all, or null.
    const char *source_name; // File name from the debug information, or null.
} PlanInfo;

typedef struct {
    const uint8_t *push; // At least push_bytes.
    uint32_t groups[3], base[3];
    bool groups_known; // False for indirect dispatches and draws: any count is assumed.
} PlanInputs;

// Half-open. Axis 0 is bytes from the start of the descriptor's range, texels of a texel buffer,
// or x. An end of UINT64_MAX or UINT32_MAX means "to the end of what is bound". For TARGET_ADDRESS,
// `begin` 0 or `end` UINT64_MAX means "to that end of the buffer that holds the pointer".
typedef struct {
    uint64_t begin, end;
    uint32_t y_begin, y_end, z_begin, z_end, level_begin, level_end; // Images only.
    uint32_t element_begin, element_end;                             // Of a descriptor array.
} PlanRegion;

typedef struct {
    PlanRegion region;
    uint32_t stride, width; // Buffers, if stride > 0: only begin + k * stride + [0, width).
    uint16_t slot;
    bool exact;      // All of the region (or of its strided part) is surely touched.
    bool unresolved; // TARGET_ADDRESS that could not be placed for these inputs.
} PlanTouch;

typedef struct {
    PlanRegion region;      // What this one access touches.
    uint32_t invocation[3]; // Global invocation id.
    uint32_t instruction;   // Word offset in the module.
} PlanWitness;

// Answers .length() and size queries: bytes or texels in extent[0], then height and layers or
// depth.
typedef struct {
    bool (*extent)(void *context, uint32_t set, uint32_t binding, uint32_t element,
                   uint64_t extent[3]);
    void *context;
} PlanSizes;

typedef struct {
    char file[256], text[160]; // Empty where the module does not say.
    uint32_t line;
} SourceLine;

// Null only if memory ran out. A malformed or oversized module gives an unresolved plan.
// The plan keeps nothing of `source`.
Plan *plan_build(const PlanSource *source);
void plan_free(Plan *plan);
const PlanInfo *plan_info(const Plan *plan);

// Writes at most one touch a slot, in slot order, and returns how many. `touches` has room for
// slot_count of them. Does not allocate.
uint32_t plan_evaluate(const Plan *plan, const PlanInputs *inputs, PlanTouch *touches);

// Looks, in bounded time, for an invocation that surely touches part of `wanted` through `slot`,
// as low in it as it can find. False proves nothing. `sizes` may be null.
bool plan_witness(const Plan *plan, const PlanInputs *inputs, const PlanSizes *sizes, uint32_t slot,
                  const PlanRegion *wanted, PlanWitness *witness);

// At most this many invocations pass the bounds checks in front of the shader's accesses.
uint64_t plan_active_invocations(const Plan *plan, const PlanInputs *inputs);

// From OpLine or NonSemantic.Shader.DebugInfo. False if the module has no line for the instruction.
bool spirv_source_line(const uint32_t *words, size_t word_count, uint32_t instruction,
                       SourceLine *line);
