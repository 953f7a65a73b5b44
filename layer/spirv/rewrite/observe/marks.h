// The functions that a rewritten shader calls to set bits in the table.
#pragma once

#include "spirv/rewrite/observe/format.h"
#include "spirv/rewrite/rewriter.h"

enum { PAGE_CACHES = 8 };

typedef struct {
    Rewriter *rewriter;
    uint32_t nothing, boolean, uint32, uint64, key; // Types.
    uint32_t find, mark, mark_rows;                 // Functions; the last is 0 until it is used.
    uint32_t keys, pages, home_count, dispatch, skipped; // Private variables.
    // Each invocation remembers the last page of a few probes, which saves most searches.
    uint32_t caches[PAGE_CACHES];
} Marker;

// All ids of values. `rows` is 0 for a single run of bits.
typedef struct {
    uint32_t probe;
    uint32_t place; // Further bits of PageKey.source, or 0.
    uint32_t index; // 64 bits.
    uint32_t count, rows, stride;
} Mark;

Marker marker_begin(Rewriter *rewriter);
// Emits a call. Marks with the same `cache` number share a cache.
void marker_call(Marker *marker, Mark mark, uint32_t cache);
// Emits the functions, and the entry point that sets up their variables.
void marker_end(Marker *marker);

// Shorthands for code that has a `marker`.
#define CONSTANT(value) rewrite_uint(marker->rewriter, value)
#define WIDE_CONSTANT(value) rewrite_uint64(marker->rewriter, value)
#define UINT(op, ...) VALUE(marker->rewriter, op, marker->uint32, __VA_ARGS__)
#define WIDE(op, ...) VALUE(marker->rewriter, op, marker->uint64, __VA_ARGS__)
#define BOOL(op, ...) VALUE(marker->rewriter, op, marker->boolean, __VA_ARGS__)
