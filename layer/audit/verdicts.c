// Finds the barriers that can be dropped together. Quick rules propose a set, and the engine then
// plays the trace without it: any hazard that this adds brings barriers back.
#include "audit/guards.h"
#include "audit/rerun.h"
#include "audit/supports.h"

// Trying barriers one by one takes a run each, so it stops after this many steps in all.
enum { MAX_REPAIRS = 3, TRIAL_STEPS = 16000, MAX_WAITS_TRIED = 1024 };

const char *verdict_name(Verdict verdict) {
    static const char *const NAMES[] = {"removable", "needed",     "pinned",
                                        "race",      "unresolved", "unseen"};
    return NAMES[verdict];
}

static bool had_race(const Study *study, const Conflict *conflict) {
    const Step *from = step_at(study, conflict->from), *to = step_at(study, conflict->to);
    // The engine lets a later access of the same kind stand for an earlier one.
    EACH_IN(i, to->hazards) {
        const SeenHazard *hazard = &study->trace->hazards.items[i];
        if (hazard->kind == conflict->kind && hazard->resource == conflict->resource &&
            hazard->queue == from->queue && hazard->access_class == conflict->from_class &&
            hazard->earlier >= from->position)
            return true;
    }
    return to->has_more_hazards;
}

static void note_order(Rerun *rerun) {
    Study *study = rerun->study;
    Fact *fact = &study->facts[rerun->step];
    fact->follows[AS_RECORDED] = fact->follows[AS_RELAXED] =
        rerun_dispatch_reach(rerun, step_at(study, rerun->step)->queue);
    EACH_IN(i, fact->conflicts) {
        Conflict *conflict = &study->conflicts.items[i];
        conflict->is_ordered = !had_race(study, conflict) || rerun_orders(rerun, conflict);
    }
}

static const Step *host_wait_of(const Study *study, uint32_t submission) {
    return step_at(study, submission_at(study, submission)->host_wait);
}

static void name_wait(const Study *study, Conflict *conflict) {
    const Step *to = step_at(study, conflict->to);
    uint32_t low = step_at(study, conflict->from)->submission, high = to->submission;
    if (wait_covers(study, host_wait_of(study, high), conflict)) {
        while (low < high) {
            uint32_t middle = low + (high - low) / 2;
            if (wait_covers(study, host_wait_of(study, middle), conflict))
                high = middle;
            else
                low = middle + 1;
        }
        conflict->by = BY_HOST_WAIT;
        conflict->support = submission_at(study, high)->host_wait;
        return;
    }
    conflict->by = BY_SEMAPHORE;
    conflict->support = NO_INDEX;
    uint32_t at = submission_at(study, high)->commands.first;
    for (int tried = 0; --at > conflict->from && tried < MAX_WAITS_TRIED; tried++) {
        const Step *step = step_at(study, at);
        if (step->submission != NO_INDEX) {
            at = submission_at(study, step->submission)->commands.first;
        } else if (step->kind == STEP_SEMAPHORE_WAIT && step->queue == to->queue &&
                   wait_covers(study, step, conflict)) {
            conflict->support = at;
            return;
        }
    }
}

static void note_waits(Rerun *rerun) {
    Study *study = rerun->study;
    Span *follows = &study->submissions[step_at(study, rerun->step)->submission].follows;
    if (!follows->count) {
        follows->first = study->follows.count;
        while (follows->count < study->trace->queues.count &&
               STUDY_PUSH(study, study->follows, rerun_dispatch_reach(rerun, follows->count)))
            follows->count++;
    }
    EACH_IN(i, study->facts[rerun->step].conflicts) {
        Conflict *conflict = &study->conflicts.items[i];
        if (rerun_orders(rerun, conflict)) {
            conflict->is_ordered = true;
            name_wait(study, conflict);
        }
    }
}

typedef struct {
    Stretches broken; // Optional.
    bool has_new_hazard;
} Trial;

static void check_hazard(Rerun *rerun, uint32_t earlier, const Hazard *hazard) {
    Trial *trial = rerun->context;
    const Step *step = step_at(rerun->study, rerun->step);
    EACH_IN(i, step->hazards) {
        const SeenHazard *seen = &rerun->study->trace->hazards.items[i];
        if (seen->earlier == hazard->earlier.position && seen->kind == hazard->kind &&
            seen->resource == hazard->later.resource)
            return;
    }
    // With no barrier dropped between the two, it is not the dropping that made this hazard.
    const uint32_t *dropped = rerun->study->dropped_before;
    if (dropped[rerun->step] == dropped[earlier])
        return;
    trial->has_new_hazard = true;
    if (trial->broken.until)
        stretches_add(trial->broken, earlier, rerun->step);
}

static void note_relaxed_order(Rerun *rerun) {
    rerun->study->facts[rerun->step].follows[AS_RELAXED] =
        rerun_dispatch_reach(rerun, step_at(rerun->study, rerun->step)->queue);
}

// Whether the trace has no new hazard without the removable barriers. With `repair`, the barriers
// that might have prevented one are kept.
static bool holds(Study *study, bool repair) {
    uint32_t *dropped = study->dropped_before;
    for (uint32_t i = 0; i < study->step_count; i++)
        dropped[i + 1] =
            dropped[i] + (step_is_barrier(step_at(study, i)) && !recorded_of(study, i)->kept_for);
    Trial trial = {repair ? stretches_create(study) : (Stretches){}};
    Rerun rerun = {study, WITH_KEPT_BARRIERS, note_relaxed_order,
                   dropped[study->step_count] ? check_hazard : nullptr, &trial};
    rerun_trace(&rerun);
    if (trial.broken.until && rerun.engine.forgotten)
        stretches_add(trial.broken, 0, study->step_count);
    stretches_keep(study, trial.broken, KEPT_FOR_CHAIN);
    return !trial.has_new_hazard && !rerun.engine.forgotten;
}

static void verify(Study *study) {
    for (int repairs = 0; repairs <= MAX_REPAIRS; repairs++)
        if (study->failed || holds(study, true))
            return;
    for (uint32_t i = 0; i < study->recorded_count; i++)
        if (!study->recorded[i].kept_for)
            study->recorded[i].kept_for = BIT(VERDICT_UNRESOLVED);
    holds(study, false);
}

// The quick rules keep too much where barriers chain or overlap in part.
static bool try_each_barrier(Study *study) {
    const unsigned for_conflicts = BIT(VERDICT_NEEDED) | KEPT_FOR_CHAIN;
    uint32_t candidates = 0;
    for (int is_trying = 0; is_trying < 2; is_trying++) {
        if ((uint64_t)candidates * study->step_count > TRIAL_STEPS)
            return false;
        for (uint32_t i = 0; i < study->recorded_count; i++) {
            Recorded *recorded = &study->recorded[i];
            uint8_t kept_for = recorded->kept_for;
            if (!kept_for || kept_for & ~for_conflicts || recorded->stands_alone)
                continue;
            candidates += !is_trying;
            recorded->kept_for = 0;
            if (!is_trying || !holds(study, false))
                recorded->kept_for = kept_for;
        }
    }
    return candidates;
}

void study_judge_barriers(Study *study) {
    study->dropped_before = NEW_ARRAY(uint32_t, study->step_count + 1);
    study->failed |= !study->dropped_before;
    for (uint32_t i = 0; i < study->recorded_count; i++)
        study->recorded[i].step = NO_INDEX;
    for (uint32_t i = study->step_count; i--;)
        if (step_is_barrier(step_at(study, i)))
            recorded_of(study, i)->step = i;
    rerun_trace(&(Rerun){study, WITH_ALL_BARRIERS, note_order});
    rerun_trace(&(Rerun){study, WITH_NO_BARRIERS, note_waits});
    guards_keep_barriers(study);
    supports_assign(study, false);
    verify(study);
    if (!study->failed && try_each_barrier(study)) {
        supports_assign(study, true);
        verify(study);
    }
    for (uint32_t i = 0; i < study->recorded_count; i++)
        if (study->recorded[i].step != NO_INDEX)
            study->verdicts[verdict_of(&study->recorded[i])]++;
}
