// A return address alone would blame a wrapper for all its callers, and unwinding costs
// microseconds. So the stack is unwound on first sight only, noting where each return address lay.
// A later call from the same place at the same stack address just compares those slots. Because
// the stack address is part of the key, the slots are on the stack even if frames vary in size.
#include "base/site_stack.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/macros.h"
#include "base/platform.h"
#include "base/text.h"

enum { MAX_FRAMES = 16, PATH_TABLE_BITS = 16 };
enum { PATH_TABLE_SIZE = 1 << PATH_TABLE_BITS, MAX_PATHS = PATH_TABLE_SIZE / 2 };

// One way to reach a site. Paths that begin alike form a trie: the key of the next one to try
// takes in the first slot that differed.
typedef struct {
    uint64_t key;
    const void *stack;
    SiteId site;
    uint32_t caller_count;
    StackFrame callers[];
} CallPath;

typedef struct {
    Site site;
    SiteId id;
    UT_hash_handle hh;
} SiteEntry;

static const CallPath *_Atomic paths[PATH_TABLE_SIZE];
static SiteEntry *_Atomic sites[MAX_SITES];
static Lock lock = LOCK_INITIALIZER; // Guards what follows, and all writes to the tables above.
static SiteEntry *sites_by_stack;
static uint32_t path_count;

static inline uint64_t next_key(uint64_t key, uintptr_t value) {
    return (key + value) * UINT64_C(0x9e3779b97f4a7c15);
}

typedef struct {
    const CallPath *path; // If null, a new path belongs at `index` under `key`.
    uint64_t key;
    uint32_t index;
} PathSearch;

[[gnu::no_sanitize("address", "thread")]] static inline PathSearch find_path(void *return_address,
                                                                             void *stack) {
    uint64_t key = next_key((uintptr_t)return_address, (uintptr_t)stack << 17);
    for (uint32_t index = key >> (64 - PATH_TABLE_BITS);;) {
        const CallPath *path = atomic_load_explicit(&paths[index], memory_order_acquire);
        if (UNLIKELY(!path))
            return (PathSearch){nullptr, key, index};
        if (UNLIKELY(path->key != key || path->stack != stack)) {
            index = (index + 1) % PATH_TABLE_SIZE;
            continue;
        }
        const StackFrame *caller = path->callers, *end = caller + path->caller_count;
        while (caller < end && *caller->slot == caller->return_address)
            caller++;
        if (LIKELY(caller == end))
            return (PathSearch){path};
        key = next_key(key | 1, *caller->slot);
        index = key >> (64 - PATH_TABLE_BITS);
    }
}

static bool module_is(const Module *module, const char *pattern) {
    return module && text_glob_matches(text_span(pattern), text_base_name(module->path));
}

static bool is_vulkan_plumbing(const Module *module) {
    return module_is(module, "libvulkan.so*") || module_is(module, "*VkLayer*");
}

// Returns how many of the frames tell this site from others.
static uint32_t describe_stack(const StackFrame *frames, uint32_t count, SiteStack *stack) {
    uint32_t used = 0;
    for (; used < count && stack->count < SITE_DEPTH; used++) {
        uintptr_t inside_call = frames[used].return_address - 1;
        Module *module = module_containing(inside_call);
        if (module_is(module, "libc.so*")) // It only starts the program and its threads.
            return used + 1;
        if (is_vulkan_plumbing(module))
            continue;
        stack->calls[stack->count].module = module;
        stack->calls[stack->count++].offset = inside_call - (module ? module->base : 0);
    }
    return used;
}

static SiteId intern_site(const SiteStack *stack) {
    SiteEntry *entry;
    HASH_FIND(hh, sites_by_stack, stack, sizeof *stack, entry);
    if (entry)
        return entry->id;
    SiteId id = HASH_COUNT(sites_by_stack) + 1;
    entry = stack->count && id < MAX_SITES ? NEW(SiteEntry) : nullptr;
    if (!entry)
        return 0;
    entry->site.stack = *stack;
    entry->id = id;
    HASH_ADD(hh, sites_by_stack, site.stack, sizeof *stack, entry);
    if (!entry->hh.tbl) {
        free(entry);
        return 0;
    }
    sites[id] = entry;
    return id;
}

static void add_path(PathSearch place, void *stack, SiteId site, const StackFrame *callers,
                     uint32_t count) {
    CallPath *path =
        path_count < MAX_PATHS ? mem_new(1, sizeof *path + count * sizeof *callers) : nullptr;
    if (!path)
        return; // Such a call is unwound each time.
    *path = (CallPath){place.key, stack, site, count};
    memcpy(path->callers, callers, count * sizeof *callers);
    paths[place.index] = path;
    path_count++;
}

[[gnu::noinline, gnu::cold]] static SiteId learn_site(void *return_address, void *stack) {
    StackFrame frames[MAX_FRAMES];
    uint32_t count = stack_unwind(return_address, frames, MAX_FRAMES);
    SiteStack described = {};
    lock_acquire(&lock);
    count = describe_stack(frames, count, &described);
    SiteId site = intern_site(&described);
    PathSearch search = find_path(return_address, stack);
    if (!search.path)
        add_path(search, stack, site, frames + 1, count - 1);
    lock_release(&lock);
    return site;
}

[[gnu::no_sanitize("address", "thread")]] SiteId site_capture(void *return_address,
                                                              void *caller_stack) {
    const CallPath *path = find_path(return_address, caller_stack).path;
    return LIKELY(path) ? path->site : learn_site(return_address, caller_stack);
}

Site *site_from_id(SiteId id) {
    SiteEntry *entry = id < MAX_SITES ? sites[id] : nullptr;
    return entry ? &entry->site : nullptr;
}

// The thread that held the lock does not exist in a forked child.
static void reset_lock() {
    lock_init(&lock);
}

[[gnu::constructor]] static void survive_fork() {
    platform_on_fork(nullptr, nullptr, reset_lock);
}
