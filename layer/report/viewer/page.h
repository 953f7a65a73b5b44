// Saves the report as JSON and, with the same bytes inside the viewer, as an HTML page.
// Callers serialize these calls, as for the output files of base/platform.h.
#pragma once

#include <stdio.h>

void page_save(void (*write_json)(FILE *file, bool complete), bool complete);
// Replaces the last `drop_bytes` of the JSON, in both files.
void page_replace_tail(size_t drop_bytes, const char *text);
