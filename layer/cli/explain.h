// A graph's commands, and why two of them are or are not ordered.
#pragma once

#include "cli/report_file.h"

// Lists nodes and barriers in the order of submission.
void print_graph_listing(const json_t *report, const json_t *graph);
// `pair` is "A,B". Uses the first of `graphs` that has both; false if none has.
bool explain_pair(const json_t *report, const json_t *graphs, const char *pair);
