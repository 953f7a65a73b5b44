#pragma once

#include "spirv/plan.h"

// The compute entry point "main" of a file, for subgroups of 32. Exits if it cannot be read.
// Release `words` with free().
PlanSource source_from_file(const char *path);

extern const PlanRegion EVERYWHERE;
