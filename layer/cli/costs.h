// What barriers cost, and where the time goes.
#pragma once

#include "cli/report_file.h"

// No list is longer than `limit`.
void print_costs(const json_t *report, size_t limit);
void print_graph_summary(const json_t *graph, size_t number);

// A new object: for each shader's name, the nanoseconds that its captured dispatches took.
json_t *time_by_shader(const json_t *report);
// The same sum for the captured submissions.
double submitted_time_ns(const json_t *report);

typedef struct {
    const char *name;
    double value;
} Ranked;

// The members of a table of numbers, the largest magnitude first, to free().
Ranked *rank(json_t *table);
