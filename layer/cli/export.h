// A report in the formats of other tools.
#pragma once

#include "cli/report_file.h"

// `graphs` is an array of the report's graphs that are wanted.
void export_perfetto(FILE *file, const json_t *report, const json_t *graphs);
void export_dot(FILE *file, const json_t *report, const json_t *graphs);
void export_sarif(FILE *file, const json_t *report);
