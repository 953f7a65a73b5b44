// A judged race as a message and as the members of a finding.
#pragma once

#include "report/race.h"

typedef struct {
    char *title;   // One line.
    char *message; // All of it, the title first.
    char *members; // JSON, without braces. All three are NULL if memory ran out.
} FindingText;

FindingText race_text(const Race *race, uint64_t fingerprint);
void finding_text_free(FindingText *text);

// Equal after a rerun, and after a rebuild that keeps function and shader names.
uint64_t race_fingerprint(const Race *race);
bool race_is_suppressed(const Race *race, uint64_t fingerprint);
