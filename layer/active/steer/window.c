#include "active/steer/window.h"

#include "active/steer/cover.h"
#include "active/steer/guess.h"

static const Range NOTHING = {UINT64_MAX, 0};

static void empty(Window *window) {
    window->reads.count = window->writes.count = 0;
    window->reads.hull = window->writes.hull = NOTHING;
    window->classes = window->guessed = 0;
}

void window_restart(Window *window) {
    empty(window);
    window->earlier = 0;
    window->visible_to = UINT64_MAX;
    window->available_to = UINT32_MAX;
}

static inline bool follows_earlier(const Window *window, ClassMask classes, bool is_overtaking) {
    EACH_BIT (unnamed, classes & ~window->visible_to)
        if (is_overtaking || !class_writes(unnamed) ||
            !(window->available_to & BIT(class_info[unnamed].stage)))
            return false;
    return true;
}

static inline bool conflict_where_they_meet(const Access *earlier, const Access *later,
                                            bool is_overtaking) {
    if (LIKELY(!(earlier->family | earlier->stride | later->stride)))
        return true;
    Access copy = *later;
    copy.family = is_overtaking && copy.flags & ACCESS_ATOMIC ? 0 : copy.family;
    return accesses_conflict(earlier, &copy);
}

// Adds the classes that `access` conflicts with. False if there are too many to look at.
[[gnu::always_inline]] static inline bool scan(const WindowSide *side, const Access *all,
                                               const Access *access, bool is_overtaking,
                                               ClassMask *classes) {
    if (!ranges_overlap(side->hull, access->range))
        return true;
    if (UNLIKELY(side->count > WINDOW_ENTRIES))
        return false;
    for (uint32_t i = 0; i < side->count; i++) {
        const WindowEntry *entry = &side->entries[i];
        if (ranges_overlap(entry->range, access->range) &&
            conflict_where_they_meet(&all[entry->access], access, is_overtaking))
            *classes |= BIT(all[entry->access].access_class);
    }
    return true;
}

// Those of `earlier` that conflict with `later` on some address.
static ClassMask opposing(ClassMask earlier, ClassMask later) {
    return later & WRITE_CLASSES ? earlier : later ? earlier & WRITE_CLASSES : 0;
}

bool window_probe(const Window *window, const Work *work, bool is_overtaking, Conflict *conflict) {
    const Command *command = &work->log->commands.items[work->index];
    const Access *all = work->log->accesses.items;
    if (!follows_earlier(window, work->known | work->guessed, is_overtaking))
        return false;
    ClassMask classes = 0;
    for (uint32_t i = command->first; window->classes && i < command->first + command->count; i++)
        if (!scan(&window->writes, all, &all[i], is_overtaking, &classes) ||
            (class_writes(all[i].access_class) &&
             !scan(&window->reads, all, &all[i], is_overtaking, &classes)))
            return false;
    Reason reason = classes ? REASON_RACE : REASON_COUNT;
    if (UNLIKELY(window->guessed | work->guessed)) {
        ClassMask of_earlier = opposing(window->guessed, work->known);
        ClassMask of_own = opposing(window->classes, work->guessed);
        reason = of_earlier ? MIN(reason, window->guess_reason) : reason;
        reason = of_own ? MIN(reason, work->guess_reason) : reason;
        classes |= of_earlier | of_own;
    }
    *conflict =
        classes ? (Conflict){true, true, reason, work->index, classes | work->known | work->guessed}
                : (Conflict){};
    return true;
}

void window_add_work(Window *window, const Work *work) {
    const Command *command = &work->log->commands.items[work->index];
    for (uint32_t i = command->first; i < command->first + command->count; i++) {
        const Access *access = &work->log->accesses.items[i];
        WindowSide *side = class_writes(access->access_class) ? &window->writes : &window->reads;
        if (LIKELY(side->count < WINDOW_ENTRIES))
            side->entries[side->count] = (WindowEntry){access->range, i};
        side->count++;
        side->hull.begin = MIN(side->hull.begin, access->range.begin);
        side->hull.end = MAX(side->hull.end, access->range.end);
    }
    if (UNLIKELY(work->guessed) && (!window->guessed || work->guess_reason < window->guess_reason))
        window->guess_reason = work->guess_reason;
    window->guessed |= work->guessed;
    window->classes |= work->known | work->guessed;
}

void window_add_barrier(Window *window, const Scope *scope) {
    if (scope && scope_starts_from(scope, window->earlier)) {
        window->visible_to |= scope->dst_classes;
        window->available_to |= scope->dst_stages;
    }
    if (!window->classes)
        return;
    bool covers = scope && scope_starts_from(scope, window->classes);
    window->visible_to &= covers ? scope->dst_classes : 0;
    window->available_to &= covers ? scope->dst_stages : 0;
    window->earlier |= window->classes;
    empty(window);
}

void window_add_unknown(Window *window) {
    empty(window);
    window->earlier = ALL_CLASSES;
    window->visible_to = window->available_to = 0;
}
