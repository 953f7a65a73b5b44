// Every allocation of the layer goes through here. A failure is counted, so that the report can
// admit the lost coverage, and is never fatal.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Zeroed memory for `count` items, or null. Release all of these with free().
void *mem_new(size_t count, size_t item_bytes);
void *mem_resize(void *block, size_t bytes);
void *mem_copy(const void *source, size_t bytes);
char *mem_copy_text(const char *text);
[[gnu::format(printf, 1, 2)]] char *mem_format(const char *format, ...);

// For what libc allocates itself: returns `block`, and counts a failure if it is null.
void *mem_counted(void *block);
uint64_t mem_failure_count();

#define NEW(type) ((type *)mem_new(1, sizeof(type)))
#define NEW_ARRAY(type, count) ((type *)mem_new(count, sizeof(type)))
