// What the `suppress` setting matches.
#pragma once

#include "state/listener.h"

bool finding_is_suppressed(const char *kind, uint64_t fingerprint);
bool site_is_suppressed(SiteId site);
// By its shader, labels or call site. Under the device's lock.
bool command_is_suppressed(const CommandRef *ref);
