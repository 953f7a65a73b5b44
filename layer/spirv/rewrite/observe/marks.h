// The functions that a rewritten shader calls to set bits in the table.
#pragma once

#include "spirv/rewrite/observe/format.h"
#include "spirv/rewrite/rewriter.h"

enum { PAGE_CACHES = 8, KEPT_WINDOWS = 8 };

// Functions and private variables are 0 until they are used.
typedef struct {
    Rewriter *rewriter;
    uint32_t nothing, boolean, uint32, uint64, quad; // Types.

    uint32_t put, put_rows;
    uint32_t windows[KEPT_WINDOWS]; // The others are loaded at each access.

    uint32_t find, mark, mark_rows;
    uint32_t keys, pages, watched, home_count, dispatch;
    // Each invocation remembers the last page of a few probes, which saves most searches.
    uint32_t caches[PAGE_CACHES];
} Marker;

typedef struct {
    // Ids of values. `rows` is 0 for a single run of bits.
    uint32_t probe;
    uint32_t place; // Further bits of PageKey.source, or 0.
    uint32_t index; // 64 bits.
    uint32_t count, rows, stride;
    // Plain numbers, 0 where nothing is known: the count, and a power of 2 that divides the index.
    uint32_t known_count, alignment;
} Mark;

Marker marker_begin(Rewriter *rewriter);
// Emits the functions, and the entry point that sets up their variables.
void marker_end(Marker *marker);

static inline bool marker_has_loops(const Marker *marker) {
    return marker->mark || marker->put_rows;
}

// These emit calls. Marks with the same `cache` number share a cache.
void dense_mark(Marker *marker, Mark mark, uint32_t window);
void sparse_mark(Marker *marker, Mark mark, uint32_t cache);

// For marker_end().
void dense_emit_functions(const Marker *marker);
void sparse_emit_functions(const Marker *marker);
void dense_set_up(const Marker *marker);
void sparse_set_up(const Marker *marker);

// Shorthands for code that has a `marker`.
#define CONSTANT(value) rewrite_uint(marker->rewriter, value)
#define WIDE_CONSTANT(value) rewrite_uint64(marker->rewriter, value)
#define UINT(op, ...) VALUE(marker->rewriter, op, marker->uint32, __VA_ARGS__)
#define WIDE(op, ...) VALUE(marker->rewriter, op, marker->uint64, __VA_ARGS__)
#define BOOL(op, ...) VALUE(marker->rewriter, op, marker->boolean, __VA_ARGS__)
