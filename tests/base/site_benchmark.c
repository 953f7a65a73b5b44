// Prints what capturing a known call site costs, and what naming it costs.
#include <stdio.h>
#include <time.h>

#include "base/site.h"

enum { CALLS = 50000000 };
static volatile SiteId last;

[[gnu::noinline]] static void capturing_hook() {
    last = SITE_HERE();
}

[[gnu::noinline]] static void empty_hook() {
    last = 0;
}

[[gnu::noinline]] static double nanoseconds_per_call(void (*volatile hook)()) {
    clock_t start = clock();
    for (int i = 0; i < CALLS; i++)
        hook();
    return (double)(clock() - start) * 1e9 / CLOCKS_PER_SEC / CALLS;
}

int main() {
    double empty = nanoseconds_per_call(empty_hook);
    printf("capture: %.1f ns\n", nanoseconds_per_call(capturing_hook) - empty);
    clock_t start = clock();
    const char *text = site_text(last);
    printf("naming %s: %.2f ms\n", text, (double)(clock() - start) * 1e3 / CLOCKS_PER_SEC);
    return 0;
}
