#include "sync/backlog.h"

#include "base/hash.h"

enum { SEEN_SLOTS = 1 << 14, MAX_MISSES_PER_DEPENDENCY = 8 };

static void keep_from(Backlog *backlog, uint32_t first) {
    backlog->entries.count -= first;
    if (first)
        memmove(backlog->entries.items, backlog->entries.items + first,
                backlog->entries.count * sizeof(Backlogged));
    backlog->first = 0;
}

void backlog_retire(Backlog *backlog, const Timelines *all, const Clock *retired) {
    while (backlog->first < backlog->entries.count &&
           use_covered(nullptr, &backlog->entries.items[backlog->first].use, all, retired->items,
                       retired->count))
        backlog->first++;
    if (backlog->first > backlog->entries.count / 2)
        keep_from(backlog, backlog->first);
}

bool backlog_window_within(const Backlog *backlog, const Dependency *dependencies, uint32_t count) {
    // The two tend to be in the same order, so each search goes on where the last one ended.
    uint32_t at = 0, budget = MAX_MISSES_PER_DEPENDENCY * count;
    for (uint32_t i = backlog->window; i < backlog->entries.count; i++) {
        Range range = backlog->entries.items[i].range;
        while (dependencies[at].flags & DEPENDENCY_RANGED &&
               (range.begin < dependencies[at].range.begin ||
                range.end > dependencies[at].range.end)) {
            if (!--budget)
                return false;
            at = at + 1 < count ? at + 1 : 0;
        }
    }
    return true;
}

static bool repeats(const Backlogged *a, const Backlogged *b) {
    const size_t kind = offsetof(Use, pattern);
    return a->range.begin == b->range.begin && a->range.end == b->range.end &&
           !memcmp((const char *)&a->use + kind, (const char *)&b->use + kind, sizeof(Use) - kind);
}

void backlog_drop_repeats(Backlog *backlog) {
    uint32_t *seen =
        NEW_ARRAY(uint32_t, SEEN_SLOTS); // Where a later entry with this hash was kept.
    if (!seen)
        return;
    Backlogged *entries = backlog->entries.items;
    uint32_t kept = backlog->entries.count;
    for (uint32_t i = kept; i-- > backlog->first;) {
        uint32_t *slot =
            &seen[hash_mix(entries[i].range.begin << 20, entries[i].range.end) % SEEN_SLOTS];
        if (!*slot || !repeats(&entries[*slot], &entries[i]))
            entries[ *slot = --kept] = entries[i];
    }
    keep_from(backlog, kept);
    free(seen);
}
