#include "base/duration.h"

#include <stdio.h>

#include "base/macros.h"

DurationText duration_text(double nanoseconds) {
    static const char *const UNITS[] = {"ns", "us", "ms", "s"};
    double value = nanoseconds > 0 ? MIN(nanoseconds, 1e18) : 0;
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < COUNT_OF(UNITS); unit++)
        value /= 1000;
    int decimals = !unit || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    unsigned scale = decimals == 2 ? 100 : decimals == 1 ? 10 : 1;
    unsigned scaled = (unsigned)(value * scale + 0.5);
    DurationText result;
    if (decimals)
        snprintf(result.text, sizeof result.text, "%u.%0*u %s", scaled / scale, decimals,
                 scaled % scale, UNITS[unit]);
    else
        snprintf(result.text, sizeof result.text, "%u %s", scaled, UNITS[unit]);
    return result;
}
