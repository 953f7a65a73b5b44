#include "base/memory_file.h"

#include <stdlib.h>

#include "base/alloc.h"

bool memory_file_open(MemoryFile *memory) {
    *memory = (MemoryFile){};
    memory->file = open_memstream(&memory->text, &memory->bytes);
    return mem_counted(memory->file);
}

char *memory_file_close(MemoryFile *memory) {
    if (memory->file && (ferror(memory->file) | fclose(memory->file))) {
        free(memory->text);
        memory->text = mem_counted(nullptr);
    }
    memory->file = nullptr;
    return memory->text;
}
