// Findings and verdicts, printed like a compiler's diagnostics.
#pragma once

#include "cli/report_file.h"

// "file:line: error: title [fingerprint]"
void print_finding_line(const json_t *finding);
// The same with the line of source, if the file is at hand, and the whole explanation.
void print_finding(const json_t *finding);
// What ran, and under which settings.
void print_run(const char *path, const json_t *report);
// The races that were found and whatever qualifies that, in one line.
void print_verdict(const json_t *report);
void print_not_checked(const json_t *report, size_t limit);
// Says how many items of a list were left out, if any.
void print_remainder(size_t count, size_t limit);
