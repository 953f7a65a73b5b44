// Where the parts of a type lie in a buffer, from its Offset and stride decorations.
#pragma once

#include "spirv/module.h"

// A type together with the decorations that it inherits from the member that holds it.
typedef struct {
    uint32_t type;
    uint32_t matrix_stride;
    bool row_major; // Of a vector: it is a column of such a matrix, so its components lie apart.
} Layout;

// Gives the value of a constant or specialization constant; false if it is not known.
typedef struct {
    bool (*value)(void *context, uint32_t id, uint64_t *value);
    void *context;
} ArrayLengths;

typedef struct {
    uint64_t bytes; // From its start to the end of its last byte; UINT64_MAX if unbounded.
    bool dense;     // It has no padding.
    uint32_t work;  // How many parts were looked at.
} LayoutExtent;

// One step of an access chain. A struct's `member` lies at `*offset`, and `*stride` is 0. Element k
// of anything else lies at k * `*stride`. False if the type has no such part or no stated layout.
bool layout_step(const Module *module, Layout *layout, uint32_t member, uint32_t *offset,
                 uint32_t *stride);

// Without `lengths`, an array sized by a specialization constant is unbounded.
LayoutExtent layout_extent(const Module *module, Layout layout, const ArrayLengths *lengths);

// The size of a number or of a physical pointer; 0 for any other type.
uint32_t layout_scalar_bytes(Inst type);
