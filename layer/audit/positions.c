// Counts barrier positions: as recorded, and the fewest that the same conflicts need.
#include "audit/study.h"

// The state of one queue.
typedef struct {
    uint32_t last_position; // The step before which the fewest positions have their latest.
    uint32_t last_work;
    uint32_t floor, top; // The lowest wave that new work may join, and the highest so far.
    bool has_work_in_floor;
} Lane;

static bool needs_barrier(const Study *study, const Conflict *conflict) {
    return conflict->by < BY_SEMAPHORE &&
           step_at(study, conflict->from)->queue == step_at(study, conflict->to)->queue;
}

// It stays for a reason that the conflicts do not show.
static bool is_fixed(const Study *study, uint32_t index) {
    return step_is_barrier(step_at(study, index)) &&
           recorded_of(study, index)->kept_for &
               (BIT(VERDICT_PINNED) | BIT(VERDICT_UNRESOLVED) | BIT(VERDICT_UNSEEN));
}

// Placing each position as late as it can be gives the fewest.
static bool place_position(const Study *study, Lane *lane, uint32_t index) {
    bool is_needed = is_fixed(study, index) && lane->last_work >= lane->last_position;
    EACH_IN(i, study->facts[index].conflicts) {
        const Conflict *conflict = &study->conflicts.items[i];
        is_needed |= needs_barrier(study, conflict) && conflict->from >= lane->last_position &&
                     step_is_work(step_at(study, conflict->from));
    }
    if (is_needed)
        lane->last_position = index;
    if (step_is_work(step_at(study, index)))
        lane->last_work = index;
    return is_needed;
}

// A wave is the work between two positions. A transition belongs to the position before its wave.
static void place_in_wave(Study *study, Lane *lane, uint32_t index) {
    const Step *step = step_at(study, index);
    uint32_t wave = lane->floor;
    if (!step_is_node(step)) {
        if (is_fixed(study, index) && (lane->has_work_in_floor || !lane->top)) {
            lane->floor = ++lane->top;
            lane->has_work_in_floor = false;
        }
        return;
    }
    wave += !step_is_work(step) && (lane->has_work_in_floor || !wave);
    EACH_IN(i, study->facts[index].conflicts) {
        const Conflict *conflict = &study->conflicts.items[i];
        if (needs_barrier(study, conflict))
            wave = MAX(wave, study->facts[conflict->from].wave +
                                 step_is_work(step_at(study, conflict->from)));
    }
    study->facts[index].wave = wave;
    lane->top = MAX(lane->top, wave);
    lane->has_work_in_floor |= step_is_work(step);
}

static Positions count_positions(Study *study, Lane *lane, Span commands) {
    Positions positions = {};
    bool is_in_position = false, stays = false;
    uint32_t first_wave = lane->floor = lane->top;
    lane->has_work_in_floor = true; // A position cannot be shared with an earlier submission.
    lane->last_work = MAX(lane->last_work, commands.first - 1);
    EACH_IN(i, commands) {
        const Step *step = step_at(study, i);
        if (step_is_work(step)) {
            is_in_position = stays = false;
        } else if (step_is_barrier(step)) {
            positions.now += !is_in_position;
            positions.without_removable += !stays && recorded_of(study, i)->kept_for;
            is_in_position = true;
            stays |= recorded_of(study, i)->kept_for != 0;
        }
        positions.fewest += place_position(study, lane, i);
        place_in_wave(study, lane, i);
    }
    positions.reordered = lane->top - first_wave;
    return positions;
}

void study_count_positions(Study *study) {
    Lane lanes[UINT8_MAX + 1] = {};
    for (uint32_t i = 0; i < study->submission_count; i++)
        study->submissions[i].positions = count_positions(
            study, &lanes[submission_at(study, i)->queue], study->submissions[i].commands);
}
