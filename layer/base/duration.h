// A time for people to read, as in "850 ns", "12.5 us" or "3.20 s", whatever the host's locale.
#pragma once

typedef struct {
    char text[32];
} DurationText;

DurationText duration_text(double nanoseconds);
