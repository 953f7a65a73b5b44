// The process's findings, one for each cause. The caller holds the report's lock.
#pragma once

#include "report/race_text.h"

enum { MAX_FINDINGS = 1000 };

typedef struct {
    uint64_t cause;
    uint64_t count;
    uint64_t next_trial; // The count at which a possible race is judged again.
    bool is_race, is_certain, is_suppressed;
    bool is_untold, is_unsaved; // New, or newly certain.
    FindingText text;
    UT_hash_handle hh;
} Finding;

typedef struct {
    Finding *all; // In order of discovery.
    struct Symptom *symptoms;
    Counters *noted;   // If not null, gets each counter that is raised.
    uint64_t left_out; // Occurrences of causes beyond MAX_FINDINGS.
    bool has_news, has_changed_text;
} Findings;

void findings_add_hazards(Findings *findings, Device *device, const CommandRef *command,
                          const Hazard *hazards, uint32_t count);
// Counts what the hazards of an earlier execution led to once more.
void findings_repeat(const RepeatNote *repeat);
// Counts one occurrence of a cause. Null if there is no room for a new one. If `count` is then 1,
// the caller describes it with findings_set_text().
Finding *findings_count(Findings *findings, uint64_t cause);
void findings_set_text(Findings *findings, Finding *finding, FindingText text);

static inline bool finding_is_shown(const Finding *finding) {
    return finding->text.members && !finding->is_suppressed;
}

void finding_write_json(Json *json, const Finding *finding);
