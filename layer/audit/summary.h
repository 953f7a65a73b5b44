// What the studies of all devices add up to: the report's `audit` member, and the summary's lines.
#pragma once

#include "audit/study.h"

typedef struct {
    const Study *items;
    uint32_t count;
} Studies;

uint64_t summary_removable(Studies studies);
void summary_write_sections(Json *json, Studies studies);
void summary_print(FILE *file, Studies studies);
// The members that `costs` and the finding of a site have in common.
void site_cost_write_json(Json *json, const SiteCost *cost);
void gain_print(FILE *file, const Gain *gain);
