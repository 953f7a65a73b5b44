// A judged race as a message and as the members of a finding.
#pragma once

#include "report/race.h"

typedef struct {
    char *title;   // One line.
    char *message; // All of it, the title first.
    char *members; // JSON, without braces. All three are null if memory ran out.
} FindingText;

FindingText race_text(const Race *race, uint64_t fingerprint);
void finding_text_free(FindingText *text);

// One side, as lines of a message and as a member of a finding.
void race_side_print(FILE *file, const Race *race, const RaceSide *side);
void race_side_write_json(Json *json, const char *key, const Race *race, const RaceSide *side);

// Equal after a rerun, and after a rebuild that keeps function and shader names.
uint64_t race_fingerprint(const Race *race);
uint64_t command_fingerprint(uint64_t hash, const CommandRef *ref);
bool race_is_suppressed(const Race *race, uint64_t fingerprint);
