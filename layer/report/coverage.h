// What was not checked, so that silence never looks like a clean run. The caller holds the
// report's lock.
#pragma once

#include "state/describe.h"

typedef struct {
    struct Omission *all;
    uint64_t unresolved_dispatches, unresolved_others;
} Coverage;

// `kind` and `message` are static.
void coverage_add(Coverage *coverage, const char *kind, const char *message);
void coverage_add_unresolved(Coverage *coverage, Device *device, const CommandRef *ref);

void coverage_write_json(Json *json, const char *key, const Coverage *coverage);
void coverage_print(FILE *file, const Coverage *coverage);
