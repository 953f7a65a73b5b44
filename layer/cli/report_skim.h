// Graphs are nearly all of a large report, and parsing them is what takes the time and memory.
#pragma once

#include <stdio.h>

#include "base/text.h"

// Copies JSON text, but empties each array that is a member with one of the names, up to a null.
// The text must be followed by a NUL.
void report_skim(FILE *to, TextSpan json, const char *const *names);
