// Finds the gaps inside a slot's bounds: between the rows of a tile, or the fields of structs.
#pragma once

#include "spirv/bounds/program.h"

// The step that gives the slot its stride, or NONE if it would never have one.
// `slot_of` says which accesses are the slot's.
Bound lower_stride(Lowering *l, const uint16_t *slot_of, uint32_t slot);
