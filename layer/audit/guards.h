// Keeps the barriers that something other than a known conflict may need.
#pragma once

#include "audit/study.h"

void guards_keep_barriers(Study *study);
