// Text that is put together with stdio.
#pragma once

#include <stdio.h>

typedef struct {
    FILE *file;
    char *text; // Set on closing; the caller frees it.
    size_t bytes;
} MemoryFile;

bool memory_file_open(MemoryFile *memory);
// The text, or null if memory ran out at any point.
char *memory_file_close(MemoryFile *memory);
