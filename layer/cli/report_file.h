// Reads a report. Beyond what report_read checks, a member that is missing or of the wrong type
// reads as empty, so that no file can crash the command.
#pragma once

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

// How much of the graphs a reader needs. The rest reads as empty.
typedef enum { READ_FINDINGS, READ_SUMMARIES, READ_GRAPHS } ReportDepth;

// Null, with the cause in `problem` for the caller to free, if the file is not a usable report.
json_t *report_read(FILE *file, ReportDepth depth, char **problem);
json_t *report_load(const char *path, ReportDepth depth); // Ends the process if it is not.

static inline json_t *member(const json_t *object, const char *key) {
    return json_object_get(object, key);
}
const char *text_of(const json_t *object, const char *key); // Never null.
double number_of(const json_t *object, const char *key);
uint64_t whole(const json_t *value); // Clamped to what the type holds.
uint64_t whole_of(const json_t *object, const char *key);
bool text_is(const json_t *object, const char *key, const char *expected);

// Runs the statement that follows with `item` set to each item of an array.
#define EACH_ITEM(item, array)                                                   \
    for (size_t item##_index = 0, item##_once = 1; item##_once; item##_once = 0) \
        for (json_t * item; (item = json_array_get(array, item##_index)); item##_index++)

// Jansson's objects serve as tables of counts. Returns the new count.
double tally(json_t *table, const char *key, double amount);

typedef enum { ADVICE, POSSIBLE_RACE, CERTAIN_RACE } Severity;

Severity finding_severity(const json_t *finding);
const char *finding_title(const json_t *finding);
// The call stack that a finding is about: for a race, that of the later command. May be null.
const json_t *finding_site(const json_t *finding);
// The innermost frame that has a file, else the innermost. Null for an unknown site.
const json_t *site_main_frame(const json_t *site);
// Relative to the working folder if it lies within that.
const char *short_path(const char *path);
size_t report_count_findings(const json_t *report, Severity severity);
bool report_is_complete(const json_t *report);
double report_total(const json_t *report, const char *key);
