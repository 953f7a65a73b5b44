// Call sites: where in the application a Vulkan command was called.
#pragma once

#include <stdint.h>

#include "base/json.h"

// Stands for a short call stack for the life of the process. 0 is an unknown site.
typedef uint32_t SiteId;
enum { MAX_SITES = 1 << 14 };

typedef struct {
    const char *function, *file; // Null without symbols or debug information.
    const char *module;
    uint64_t offset;
    uint32_t line;
} SiteFrame;

// A few nanoseconds once a site is known, from any thread. Use SITE_HERE() in the hook itself.
SiteId site_capture(void *return_address, void *caller_stack);
#define SITE_HERE() site_capture(__builtin_return_address(0), __builtin_dwarf_cfa())

// Innermost first, without the loader, other layers and wrappers such as vulkan.hpp. Slow on the
// first call for a site. The frames live as long as the process.
uint32_t site_frames(SiteId site, const SiteFrame **frames);

// "file:line (function)" or "module+0x1234" for the innermost frame. Never null.
const char *site_text(SiteId site);
// Equal after a rerun and, where there are symbols, after a rebuild that moves lines.
uint64_t site_fingerprint(SiteId site);
// Whether a pattern fits a frame's function, or its FILE or FILE:LINE from any folder on.
bool site_matches(SiteId site, const char *patterns);
// An array of {function, file, line, module, offset}.
void site_write_json(Json *json, const char *key, SiteId site);
