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

// Each writes a member that holds an index, or nothing if there is no value.
void tables_refer_to_site(Tables *tables, const char *key, SiteId site);
void tables_refer_to_text(Tables *tables, const char *key, const char *text); // Not copied.
void tables_refer_to_masks(Tables *tables, const char *key, const Step *barrier);

// Writes the tables as members, and frees them.
void tables_finish(Tables *tables, const Study *studies, uint32_t count);

void gain_write_json(Json *json, const char *key, const Gain *gain);
// Writes a study's graphs as items of an array.
void graphs_write_json(Tables *tables);

static inline void json_rounded(Json *json, const char *key, double value) {
    json_uint(json, key, value > 0 ? (uint64_t)(value + 0.5) : 0);
}

static inline void json_triple(Json *json, const char *key, const uint32_t values[3]) {
    json_open_array(json, key);
    for (int axis = 0; axis < 3; axis++)
        json_uint(json, NULL, values[axis]);
    json_close_array(json);
}
