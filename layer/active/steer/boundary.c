#include "active/steer/boundary.h"

#include "active/filter.h"
#include "active/steer/lookback.h"
#include "active/steer/tally.h"
#include "base/settings.h"
#include "state/describe.h"
#include "state/replay.h"

constexpr uint32_t NO_CAUSE = UINT32_MAX;

static const Recording *recording_of(Device *device, const Log *log) {
    const CommandBuffer *buffer = command_buffer_find(device, log->handle);
    return buffer ? buffer->recording : nullptr;
}

bool boundaries_begin(Boundaries *boundaries, const Batch *batch) {
    while (boundaries->queues.count <= batch->queue->number)
        if (!VEC_PUSH(boundaries->queues, (QueueHistory){}))
            return false;
    QueueHistory *history = &boundaries->queues.items[batch->queue->number];
    boundaries->each.count = boundaries->started = 0;
    VEC_EACH (log, batch->logs) {
        const Recording *recording = recording_of(batch->queue->device, *log);
        history->classes |= recording ? recording->classes : ALL_CLASSES;
        if (!VEC_PUSH(boundaries->each, (Boundary){*log, recording}))
            return false;
    }
    VEC_EACH (wait, batch->waits)
        history->has_narrow_wait |= !wait->scope->to_all_classes;
    boundaries->batch = batch;
    return true;
}

void boundaries_free(Boundaries *boundaries) {
    VEC_FREE(boundaries->queues);
    VEC_FREE(boundaries->scratch);
    VEC_FREE(boundaries->each);
}

static QueueHistory *history_of(const Boundaries *boundaries) {
    return &boundaries->queues.items[boundaries->batch->queue->number];
}

// Nothing may come between the parts of a suspended render pass.
static uint32_t open_place(const Boundaries *boundaries, uint32_t execution) {
    for (bool resumes = false; execution; execution--) {
        const Log *log = boundaries->each.items[execution].log;
        if (log->commands.count)
            resumes = log->commands.items[0].flags & COMMAND_IN_RENDER_PASS;
        if (!resumes)
            break;
    }
    return execution;
}

static void require(Boundaries *boundaries, uint32_t execution, uint32_t command, Reason reason,
                    bool restores) {
    Boundary *place = &boundaries->each.items[open_place(boundaries, execution)];
    QueueHistory *history = history_of(boundaries);
    const Queue *queue = boundaries->batch->queue;
    BarrierWidth width = history->has_narrow_wait || reason == REASON_LIMIT
                             ? WIDTH_FULL
                             : insert_width(queue->device, queue->family, history->classes);
    place->width = MAX(place->width, width);
    cover_add(&history->cover, insert_scope(place->width), place->first_position);
    history->has_narrow_wait = false;
    if (place->needs_barrier && (reason || restores || !place->reason))
        return;
    place->needs_barrier = true;
    place->restores = restores;
    place->reason = reason;
    place->cause_execution = execution;
    place->cause = command;
}

// For a command buffer whose conflicts cannot be known.
static void require_blindly(Boundaries *boundaries, uint32_t execution, Reason reason) {
    const Boundary *boundary = &boundaries->each.items[execution];
    const QueueHistory *history = history_of(boundaries);
    const Log *log = boundary->log;
    uint32_t cause = 0;
    while (cause + 1 < log->commands.count && !command_is_work(&log->commands.items[cause]))
        cause++;
    if ((history->has_work || history->has_narrow_wait) && log->commands.count &&
        (!boundary->recording || boundary->recording->has_selected_work))
        require(boundaries, execution, cause, reason, false);
}

static bool is_blind(const Boundaries *boundaries) {
    const Engine *engine = &boundaries->batch->queue->device->engine;
    return engine_failed(engine) || mem_failure_count() ||
           engine->forgotten != history_of(boundaries)->forgotten;
}

// Lets the barriers that stand ahead of the command, in the current command buffer, take effect.
static void pass_edits(Boundaries *boundaries, uint32_t index) {
    uint64_t first_position = boundaries->each.items[boundaries->started - 1].first_position;
    for (const Edit *edit; (edit = edit_next(&boundaries->edits, index));) {
        if (edit->scope) {
            boundaries->last_barrier = first_position + edit->command;
            cover_add(&history_of(boundaries)->cover, edit->scope, boundaries->last_barrier);
        }
    }
}

static void pass_execution(QueueHistory *history, const Boundary *boundary) {
    history->has_work |= boundary->log->commands.count > 0;
    history->has_narrow_wait |= boundary->recording && boundary->recording->arrival.stages;
}

static void finish_execution(Boundaries *boundaries) {
    if (!boundaries->started)
        return;
    pass_edits(boundaries, UINT32_MAX);
    if (UNLIKELY(is_blind(boundaries)))
        require_blindly(boundaries, boundaries->started - 1, REASON_LIMIT);
    pass_execution(history_of(boundaries), &boundaries->each.items[boundaries->started - 1]);
}

// All that the decision for this command buffer depends on, apart from its hazards.
static uint64_t hash_situation(const Boundaries *boundaries, const Boundary *boundary) {
    const Queue *queue = boundaries->batch->queue;
    const QueueHistory *history = history_of(boundaries);
    uint64_t hash = hash_mix(cover_hash(&history->cover, queue->device->repeats.start),
                             history->has_narrow_wait);
    VEC_EACH (edit, boundary->recording->edits)
        hash = hash_mix(hash + edit->command, (uintptr_t)edit->scope);
    return hash | 1;
}

// For an execution whose hazards lead to more than a RepeatNote can hold.
static void decline_repeat(Device *device) {
    repeats_decline(&device->repeats);
    if (device->repeats.current)
        device->repeats.current->steering_key = 0;
}

static void check_repeat(const Boundaries *boundaries, const Boundary *boundary) {
    Repeats *repeats = &boundaries->batch->queue->device->repeats;
    uint64_t key = hash_situation(boundaries, boundary);
    if (repeats->current->steering_key != key) {
        repeats_decline(repeats);
        repeats->current->steering_key = key;
        repeats->current->steering_cause = NO_CAUSE;
    }
}

static void start_execution(Boundaries *boundaries, const Execution *execution) {
    finish_execution(boundaries);
    QueueHistory *history = history_of(boundaries);
    uint32_t index = boundaries->started++;
    Boundary *boundary = &boundaries->each.items[index];
    boundary->first_position = execution->first_position;
    boundaries->edits =
        boundary->recording ? recording_edits(boundary->recording, 0) : (EditCursor){};
    boundaries->last_barrier = 0;
    if (UNLIKELY(is_blind(boundaries) || !boundary->recording)) {
        require_blindly(boundaries, index, REASON_LIMIT);
        decline_repeat(execution->queue->device);
        if (boundary->needs_barrier)
            history->forgotten = execution->queue->device->engine.forgotten;
        return;
    }
    Lookback found = lookback(execution->queue, history, boundary, &boundaries->scratch);
    if (found.found)
        require(boundaries, index, found.command, REASON_UNRESOLVED, found.has_overtaken);
    if (UNLIKELY(execution->queue->device->repeats.current))
        check_repeat(boundaries, boundary);
}

void boundaries_end(Boundaries *boundaries) {
    if (settings.mode != MODE_SERIALIZE) {
        finish_execution(boundaries);
        for (uint32_t i = boundaries->started; i < boundaries->each.count; i++) {
            require_blindly(boundaries, i, REASON_UNANALYSED);
            pass_execution(history_of(boundaries), &boundaries->each.items[i]);
        }
    }
    boundaries->batch = nullptr;
}

// A barrier can pass a semaphore's wait on to stages that the wait left out.
static bool has_reached(const Queue *queue, const Use *use) {
    const Timeline *timeline = queue->timeline;
    return use->timeline == timeline->index ||
           use_covered(nullptr, use, timeline->all, timeline_row(timeline, ROW_SOME_STAGE),
                       timeline->all->lane_count);
}

static void require_for_race(Boundaries *boundaries, uint32_t command) {
    RepeatNote *repeat = boundaries->batch->queue->device->repeats.current;
    if (repeat)
        repeat->steering_cause = MIN(repeat->steering_cause, command);
    require(boundaries, boundaries->started - 1, command, REASON_RACE, false);
}

// False if no barrier can be put between the two.
static bool cure(Boundaries *boundaries, const CommandRef *later, const Hazard *hazard) {
    const Use *earlier = &hazard->earlier;
    const QueueHistory *history = history_of(boundaries);
    uint32_t execution = boundaries->started - 1;
    if (earlier->timeline != later->queue->timeline->index) {
        if (history->has_narrow_wait)
            require_for_race(boundaries, later->index);
        return true;
    }
    if (earlier->position >= boundaries->each.items[execution].first_position)
        return earlier->position < boundaries->last_barrier || mem_failure_count();
    if (!cover_orders(&history->cover, earlier->position, earlier->access_class,
                      hazard->later.access_class))
        require_for_race(boundaries, later->index);
    return true;
}

static void judge_hazards(Boundaries *boundaries, Device *device, const Notice *notice) {
    const CommandRef *later = notice->command;
    const Command *command = command_of(later);
    if (later->queue && command && !filter_selects(command))
        return;
    bool is_current = boundaries->batch && boundaries->started &&
                      later->submission == boundaries->batch->submission;
    if (is_current)
        pass_edits(boundaries, later->index);
    // The list may have been cut short.
    if (is_current && notice->hazard_count >= MAX_HAZARDS_PER_COMMAND) {
        require_blindly(boundaries, boundaries->started - 1, REASON_LIMIT);
        decline_repeat(device);
    }
    uint32_t obstacles = 0;
    for (uint32_t i = 0; i < notice->hazard_count; i++) {
        const Hazard *hazard = &notice->hazards[i];
        if (hazard->kind == HAZARD_UNNAMED_WRITE)
            continue;
        if (!later->queue || !has_reached(later->queue, &hazard->earlier))
            obstacles |= BIT(OBSTACLE_QUEUES);
        else if (is_current && !cure(boundaries, later, hazard))
            obstacles |= BIT(OBSTACLE_RECORDED);
    }
    EACH_BIT (obstacle, obstacles) {
        tally_not_cured(obstacle, device, later);
        decline_repeat(device);
    }
}

void boundaries_notify(Boundaries *boundaries, Device *device, const Notice *notice) {
    const CommandRef *command = notice->command;
    if (notice->type == NOTICE_HAZARDS)
        judge_hazards(boundaries, device, notice);
    else if (settings.mode == MODE_SERIALIZE)
        return;
    else if (notice->type == NOTICE_EXECUTION && notice->batch == boundaries->batch)
        start_execution(boundaries, notice->execution);
    else if (notice->type == NOTICE_EXECUTION)
        decline_repeat(device);
    else if (notice->type == NOTICE_REPEAT && device->repeats.current->steering_cause != NO_CAUSE)
        require_for_race(boundaries, device->repeats.current->steering_cause);
    else if (notice->type == NOTICE_UNRESOLVED && command->queue &&
             command->queue->number < boundaries->queues.count)
        lookback_note_unresolved(command->queue, &boundaries->queues.items[command->queue->number],
                                 command_of(command), command->position);
}
