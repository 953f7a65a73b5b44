#include "audit/supports.h"

// Searches stop here. A conflict that is left with no support keeps every barrier that it spans.
enum { MAX_GROUPS = 64, MAX_RANGED_TRIED = 64 };

// The barrier entries of one queue that have one scope.
typedef struct {
    const Scope *scope;
    uint32_t latest, latest_kept; // Steps; 0 for none, as a submission starts with a wait.
    uint8_t queue, kind;
    bool is_ranged;
} Group;

typedef struct {
    Study *study;
    bool only_kept;
    Group groups[MAX_GROUPS];
    uint32_t group_count, oldest_group;
    uint32_t last_barriers[2]; // The latest first.
    Stretches chains, races;
} Sweep;

typedef struct {
    uint32_t step;
    unsigned merit; // 0 if there is none.
} Choice;

Stretches stretches_create(Study *study) {
    Stretches stretches = {NEW_ARRAY(uint32_t, study->step_count + 1)};
    study->failed |= !stretches.until;
    return stretches;
}

void stretches_keep(Study *study, Stretches stretches, uint8_t reason) {
    for (uint32_t i = 0, until = 0; stretches.until && i < study->step_count; i++) {
        if (i < until && step_is_barrier(step_at(study, i)))
            recorded_of(study, i)->kept_for |= reason;
        until = MAX(until, stretches.until[i]);
    }
    free(stretches.until);
}

static bool source_covers(const Scope *scope, const Conflict *conflict) {
    return conflict->kind == HAZARD_WAR
               ? scope->src_stages >> class_info[conflict->from_class].stage & 1
               : scope->src_classes >> conflict->from_class & 1;
}

static bool comes_after_source(const Study *study, uint32_t index, const Conflict *conflict) {
    const Step *barrier = step_at(study, index);
    if (barrier->kind == COMMAND_BARRIER)
        return index > conflict->from;
    EACH_IN(i, barrier->numbers) {
        uint32_t setter = (uint32_t)study->trace->numbers.items[i];
        if (setter > conflict->from && step_at(study, setter)->queue == barrier->queue &&
            step_at(study, setter)->stages >> class_info[conflict->from_class].stage & 1)
            return true;
    }
    return false;
}

static void consider(const Sweep *sweep, const Conflict *conflict, uint32_t index,
                     const Scope *scope, Choice *best) {
    const Study *study = sweep->study;
    bool is_own = index == conflict->from; // A transition comes before its barrier's second scope.
    if (index < conflict->from ||
        !(scope->dst_stages >> class_info[conflict->to_class].stage & 1) ||
        !(is_own ? conflict->from_class == CLASS_TRANSITION
                 : source_covers(scope, conflict) && comes_after_source(study, index, conflict)))
        return;
    bool names_access = scope->dst_classes >> conflict->to_class & 1;
    bool is_kept = recorded_of(study, index)->kept_for;
    if ((conflict->kind == HAZARD_RAW && !names_access) || (sweep->only_kept && !is_kept))
        return;
    // Without the second write's access bit there is no race, but there would be new advice.
    bool is_complete = names_access || conflict->kind == HAZARD_WAR;
    unsigned merit = 1 + is_own + is_kept + 3 * is_complete;
    if (merit > best->merit || (merit == best->merit && index > best->step))
        *best = (Choice){index, merit};
}

static bool own_barrier_covers(const Study *study, const Conflict *conflict) {
    EACH_IN(i, step_at(study, conflict->to)->dependencies) {
        const Dependency *entry = &study->trace->dependencies.items[i];
        if (entry->flags & DEPENDENCY_TRANSITION && ranges_overlap(entry->range, conflict->range) &&
            (conflict->from_class == CLASS_TRANSITION ||
             (source_covers(entry->scope, conflict) &&
              comes_after_source(study, conflict->to, conflict))))
            return true;
    }
    return false;
}

// The single barrier that orders the conflict, or NO_INDEX.
static uint32_t find_support(const Sweep *sweep, const Conflict *conflict) {
    const Study *study = sweep->study;
    uint32_t queue = step_at(study, conflict->to)->queue;
    if (step_at(study, conflict->from)->queue != queue)
        return NO_INDEX;
    if (conflict->to_class == CLASS_TRANSITION)
        return own_barrier_covers(study, conflict) ? conflict->to : NO_INDEX;
    Choice best = {NO_INDEX};
    for (const Group *group = sweep->groups; group < sweep->groups + sweep->group_count; group++) {
        // Any barrier orders execution, whatever its range.
        if (group->queue != queue || (group->is_ranged && conflict->kind != HAZARD_WAR) ||
            group->latest <= conflict->from)
            continue;
        consider(sweep, conflict, group->latest, group->scope, &best);
        if (group->latest_kept > conflict->from && group->latest_kept != group->latest)
            consider(sweep, conflict, group->latest_kept, group->scope, &best);
    }
    const Link *link = &study->links.items[conflict->ranged];
    for (int tried = 0; tried < MAX_RANGED_TRIED && link->step >= conflict->from;
         tried++, link = &study->links.items[link->next])
        if (step_at(study, link->step)->queue == queue)
            consider(sweep, conflict, link->step,
                     study->trace->dependencies.items[link->item].scope, &best);
    return best.step;
}

static Group *group_of(Sweep *sweep, const Step *step, const Dependency *entry) {
    Group wanted = {entry->scope, .queue = step->queue, .kind = step->kind,
                    .is_ranged = entry->flags & DEPENDENCY_RANGED};
    for (Group *group = sweep->groups; group < sweep->groups + sweep->group_count; group++)
        if (group->scope == wanted.scope && group->queue == wanted.queue &&
            group->kind == wanted.kind && group->is_ranged == wanted.is_ranged)
            return group;
    uint32_t slot =
        sweep->group_count < MAX_GROUPS ? sweep->group_count++ : sweep->oldest_group++ % MAX_GROUPS;
    sweep->groups[slot] = wanted;
    return &sweep->groups[slot];
}

static void enter_barrier(Sweep *sweep, uint32_t index) {
    const Step *step = step_at(sweep->study, index);
    bool is_kept = recorded_of(sweep->study, index)->kept_for;
    EACH_IN(i, step->dependencies) {
        Group *group = group_of(sweep, step, &sweep->study->trace->dependencies.items[i]);
        group->latest = MAX(group->latest, index);
        if (is_kept)
            group->latest_kept = MAX(group->latest_kept, index);
    }
}

// An engine lets a later access stand for an earlier one, so beside a race a trial proves nothing.
static bool may_be_masked(const Study *study, const Conflict *conflict) {
    return step_at(study, conflict->to)->hazards.count;
}

static void lean_on(Sweep *sweep, Conflict *conflict, uint32_t support) {
    Recorded *recorded = recorded_of(sweep->study, support);
    bool was_kept = recorded->kept_for;
    recorded->kept_for |= BIT(VERDICT_NEEDED);
    recorded->stands_alone |= sweep->last_barriers[1] <= conflict->from;
    recorded->kept_for |= may_be_masked(sweep->study, conflict) ? BIT(VERDICT_RACE) : 0;
    recorded->need.earlier |= BIT(conflict->from_class);
    recorded->need.later |= BIT(conflict->to_class);
    recorded->need.needs_memory |= conflict->kind != HAZARD_WAR;
    if (!was_kept)
        enter_barrier(sweep, support);
    conflict->support = support;
    conflict->by = step_at(sweep->study, support)->kind == COMMAND_BARRIER ? BY_BARRIER : BY_EVENT;
    conflict->is_ordered = true;
}

static void assign(Sweep *sweep, Conflict *conflict) {
    if (conflict->by >= BY_SEMAPHORE)
        return;
    uint32_t support = find_support(sweep, conflict);
    if (support != NO_INDEX) {
        lean_on(sweep, conflict, support);
        return;
    }
    conflict->support = NO_INDEX;
    conflict->by = conflict->is_ordered ? BY_CHAIN : BY_NOTHING;
    if (conflict->is_ordered)
        stretches_add(sweep->chains, conflict->from, conflict->to);
    if (!conflict->is_ordered || may_be_masked(sweep->study, conflict))
        stretches_add(sweep->races, conflict->from, conflict->to);
}

void supports_assign(Study *study, bool only_kept) {
    Sweep sweep = {study, only_kept, .chains = stretches_create(study),
                   .races = stretches_create(study)};
    for (uint32_t i = 0; i < study->recorded_count; i++)
        study->recorded[i].need = (Need){};
    for (uint32_t i = 0; i < study->step_count && !study->failed; i++) {
        EACH_IN(conflict, study->facts[i].conflicts)
        assign(&sweep, &study->conflicts.items[conflict]);
        if (step_is_barrier(step_at(study, i))) {
            enter_barrier(&sweep, i);
            sweep.last_barriers[1] = sweep.last_barriers[0];
            sweep.last_barriers[0] = i;
        }
    }
    stretches_keep(study, sweep.chains, only_kept ? 0 : KEPT_FOR_CHAIN);
    stretches_keep(study, sweep.races, only_kept ? 0 : BIT(VERDICT_RACE));
}
