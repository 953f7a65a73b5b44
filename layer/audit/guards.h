// Keeps the barriers that something other than a known conflict may need.
#pragma once

#include "audit/study.h"

void guards_keep_barriers(Study *study);

// Whether the entry brings in writes that no engine sees: those of another queue family or API, or
// the host's. Later barriers can pass them on to more stages. `kind` is that of its command.
static inline bool dependency_lets_in(unsigned kind, const Dependency *entry) {
    return (entry->flags & DEPENDENCY_OWNERSHIP && !entry->scope->masks.src_access) ||
           (kind == COMMAND_WAIT_EVENTS && entry->scope->src_stages & BIT(STAGE_HOST));
}
