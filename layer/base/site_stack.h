// What site.c, which captures sites, shares with site_source.c, which names them.
#pragma once

#include "base/platform_stack.h"
#include "base/site.h"

// Return addresses kept for a site, not counting those in the loader and in other layers.
#define SITE_DEPTH 4

typedef struct {
    struct {
        Module *module; // Null for generated code.
        uintptr_t offset;
    } calls[SITE_DEPTH];
    uint64_t count;
} SiteStack;

typedef struct SiteSource SiteSource;

typedef struct {
    SiteStack stack;
    SiteSource *_Atomic source;
} Site;

Site *site_from_id(SiteId id); // Null for an unknown site.
