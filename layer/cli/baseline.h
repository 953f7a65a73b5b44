// Known findings. A fingerprint names functions, not lines, so several races may share one. A
// baseline therefore holds how many places each stands for, and one place more is a new race.
#pragma once

#include "base/text.h"
#include "cli/report_file.h"

// A Jansson object: for each fingerprint, an array with a description of each place.
typedef json_t Baseline;

// From a list of fingerprints, or from a report's findings of at least this severity.
Baseline *baseline_load(const char *path, Severity lowest);
// Null, with the number of the line that is at fault, if the text is not a list of fingerprints.
Baseline *baseline_parse(TextSpan text, unsigned *bad_line);
void baseline_save(const Baseline *baseline, const char *path);
void baseline_add_report(Baseline *baseline, const json_t *report, Severity lowest);
// A new array of the report's findings, of at least this severity, that the baseline lacks.
json_t *baseline_new_findings(const Baseline *baseline, const json_t *report, Severity lowest);
