#include "base/alloc.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Atomic uint64_t failures;

void *mem_counted(void *block) {
    if (!block)
        failures++;
    return block;
}

void *mem_new(size_t count, size_t item_bytes) {
    return mem_counted(calloc(count ? count : 1, item_bytes ? item_bytes : 1));
}

void *mem_resize(void *block, size_t bytes) {
    return mem_counted(realloc(block, bytes ? bytes : 1));
}

void *mem_copy(const void *source, size_t bytes) {
    void *copy = mem_resize(nullptr, bytes);
    return copy && bytes ? memcpy(copy, source, bytes) : copy;
}

char *mem_copy_text(const char *text) {
    return text ? mem_copy(text, strlen(text) + 1) : nullptr;
}

char *mem_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return mem_counted(length < 0 ? nullptr : text);
}

uint64_t mem_failure_count() {
    return failures;
}
