// The graphs of a report, whose nodes refer to the tables of its "audit" member.
#pragma once

#include "cli/command.h"
#include "cli/report_file.h"

// The item of `array` whose index is the member `key` of `holder`, or null.
json_t *referenced(const json_t *array, const json_t *holder, const char *key);
// The same, in one of the audit's tables.
json_t *audit_entry(const json_t *report, const char *table, const json_t *holder, const char *key);
const char *audit_text(const json_t *report, const json_t *holder,
                       const char *key); // Never null.

// A new array of the report's graphs. With --graph, all others are null.
json_t *select_graphs(const json_t *report, const Arguments *arguments);
// For a node or a barrier.
uint64_t queue_of(const json_t *graph, const json_t *item);

typedef struct {
    char text[256];
} Name;

[[gnu::format(printf, 1, 2)]] Name make_name(const char *format, ...);
// Its shader's name, or else its command.
Name node_name(const json_t *report, const json_t *node);
Name shader_name(const json_t *shader);
// "file:line", "module+0x12" or "", for a call stack and for an item that refers to one.
Name stack_name(const json_t *site);
Name site_name(const json_t *report, const json_t *item);
// Longer forms: "file:line (function)", and that with ", from file:line".
Name frame_with_function(const json_t *frame);
Name site_with_caller(const json_t *report, const json_t *item);
// What an edge is about: `"A", bytes 0-64`.
Name edge_subject(const json_t *report, const json_t *edge);
Name groups_name(const json_t *groups); // "4 x 2 x 1"
