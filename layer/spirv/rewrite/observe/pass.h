// Makes a compute shader record what it touches, in the table of format.h.
#pragma once

#include "spirv/rewrite/observe/probe.h"
#include "spirv/rewrite/rewriter.h"

// The caller frees the result, whose names point into the module. Null if the rewrite has failed.
// If the driver `has_frail_loops`, a shader with loops gains no more.
ProbeTable *observe_pass(Rewriter *rewriter, const PlanInfo *plan, bool has_frail_loops);
