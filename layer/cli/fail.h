// Unlike the layer, the command may simply end when it cannot go on.
#pragma once

#include <errno.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/platform.h"
#include "base/vec.h"
#include "cli/command.h"

// Keeps errno, which the message that follows may name.
static inline void flush_output() {
    int error = errno;
    fflush(stdout);
    errno = error;
}

#define fail(status, ...) (flush_output(), platform_say(__VA_ARGS__), exit(status))

static inline void *allocated(void *block) {
    if (!block)
        fail(EXIT_BAD_FILE, "out of memory");
    return block;
}

#define format_text(...) ((char *)allocated(mem_format(__VA_ARGS__)))
#define ALLOCATE(type, count) ((type *)allocated(NEW_ARRAY(type, count)))
#define APPEND(vec, ...) (VEC_PUSH(vec, __VA_ARGS__) ? (void)0 : (void)allocated(nullptr))
