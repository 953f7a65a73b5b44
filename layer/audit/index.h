// A map from 64-bit keys to array indices.
#pragma once

#include "audit/graph.h"

typedef struct {
    struct IndexEntry *entries;
} Index;

uint32_t index_find(const Index *index, uint64_t key);      // NO_INDEX if it is not there.
bool index_set(Index *index, uint64_t key, uint32_t value); // False if memory ran out.
void index_free(Index *index);
