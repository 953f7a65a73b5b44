// The text of `vkdeps show` and `vkdeps diff`.
#pragma once

#include "cli/report_file.h"

// No list is longer than `limit`.
void show_report(const char *path, const json_t *report, size_t limit);
// Returns whether `after` has a race that `before` lacks.
bool show_difference(const json_t *before, const json_t *after, size_t limit);

#define LIST_LIMIT(arguments) ((arguments)->all ? SIZE_MAX : 10)
