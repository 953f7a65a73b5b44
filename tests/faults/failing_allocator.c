// Linked into a copy of the layer with --wrap, so that only the layer's own allocations fail.
//   FAULT_ALLOCATION=N      The Nth fails.
//   FAULT_ALLOCATION=N-     The Nth and all after it fail.
//   FAULT_ALLOCATION=count  None fails, and each prints its callers.
#include <errno.h>
#include <execinfo.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Only the offsets in their pages, which are the same in every run.
static void print_callers() {
    void *frames[6];
    int count = backtrace(frames, 6);
    printf("allocation ");
    for (int i = 1; i < count; i++)
        printf("%03x", (unsigned)((uintptr_t)frames[i] & 0xfff));
    putchar('\n');
}

static bool fails() {
    static atomic_long made;
    const char *which = getenv("FAULT_ALLOCATION");
    long number = ++made, chosen = which ? strtol(which, nullptr, 10) : 0;
    bool failing = chosen && (number == chosen || (number > chosen && strchr(which, '-')));
    if (!chosen)
        print_callers();
    if (failing) {
        puts("failed");
        errno = ENOMEM;
    }
    return failing;
}

#define WRAP(result, name, parameters, arguments, failure)    \
    result __real_##name parameters;                          \
    result __wrap_##name parameters {                         \
        return fails() ? (failure) : __real_##name arguments; \
    }

WRAP(void *, malloc, (size_t bytes), (bytes), nullptr)
WRAP(void *, calloc, (size_t count, size_t bytes), (count, bytes), nullptr)
WRAP(void *, realloc, (void *block, size_t bytes), (block, bytes), nullptr)
WRAP(int, vasprintf, (char **text, const char *format, va_list rest), (text, format, rest), -1)
WRAP(FILE *, open_memstream, (char **text, size_t *bytes), (text, bytes), nullptr)
