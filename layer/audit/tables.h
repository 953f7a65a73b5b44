// The tables that the graphs in a report refer to by index.
#pragma once

#include "audit/study.h"

typedef struct {
    Json *json;
    const Study *study;                    // The one that is being written,
    uint32_t first_shader, first_resource; // and where its entries start.
    Index site_index, text_index, mask_index;
    VEC(SiteId) sites;
    VEC(const char *) texts;
    VEC(Masks) masks;
} Tables;

// Each gives an index, or NO_INDEX if there is no value or memory ran out.
uint32_t tables_site(Tables *tables, SiteId site);
uint32_t tables_text(Tables *tables, const char *text); // Not copied.
uint32_t tables_masks(Tables *tables, const Step *barrier);

// Writes the tables as members, and frees them.
void tables_finish(Tables *tables, const Study *studies, uint32_t count);

void gain_write_json(Json *json, const char *key, const Gain *gain);
// Writes a study's graphs as items of an array.
void graphs_write_json(Tables *tables);

static inline uint64_t rounded(double value) {
    return value > 0 ? (uint64_t)(value + 0.5) : 0;
}

static inline void json_index(Json *json, const char *key, uint32_t index) {
    if (index != NO_INDEX)
        json_uint(json, key, index);
}
