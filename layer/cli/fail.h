// Unlike the layer, the command may simply end when it cannot go on.
#pragma once

#include <stdlib.h>

#include "base/alloc.h"
#include "base/platform.h"
#include "base/vec.h"
#include "cli/command.h"

#define fail(status, ...) (fflush(stdout), platform_say(__VA_ARGS__), exit(status))

static inline void *allocated(void *block) {
    if (!block)
        fail(EXIT_BAD_FILE, "out of memory");
    return block;
}

#define format_text(...) ((char *)allocated(mem_format(__VA_ARGS__)))
#define ALLOCATE(type, count) ((type *)allocated(NEW_ARRAY(type, count)))
#define APPEND(vec, ...) (VEC_PUSH(vec, __VA_ARGS__) ? (void)0 : (void)allocated(NULL))
