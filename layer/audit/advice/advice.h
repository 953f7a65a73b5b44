// Advice on the shape of dispatches and on host waits, with the report's `pipelines` and
// `timeline`. Every dispatch is counted; the costlier checks look at a sample of a long run.
#pragma once

#include "audit/advice/occupancy.h"
#include "state/shader.h"

void advice_attach(Device *device);
void advice_restart(); // In a forked child.
// With no lock held. Takes over the list in `compiled`.
void advice_add_compiled(Device *device, const Shader *shader, Compiled *compiled);

// Comes after audit_prepare(), and before all that follows.
void advice_prepare();
void advice_write_findings(Json *json);
void advice_write_sections(Json *json);
void advice_summarize(FILE *file);
