#include "active/steer/recording.h"

#include "active/filter.h"
#include "active/steer/steering.h"

void recording_free(Recording *recording) {
    VEC_FREE(recording->edits);
    VEC_FREE(recording->numberings);
    model_free(&recording->model);
    free(recording);
}

uint64_t recording_dispatch_number(const Recording *recording, const Log *log, uint32_t index) {
    Numbering last = {};
    VEC_EACH (each, recording->numberings)
        last = each->command <= index ? *each : last;
    for (; last.command < index; last.command++)
        last.number += log->commands.items[last.command].kind == COMMAND_DISPATCH;
    return last.number;
}

void steer_begin(CommandBuffer *buffer) {
    if (!buffer->recording && buffer->device->steering)
        buffer->recording = NEW(Recording);
    Recording *recording = buffer->recording;
    if (!recording)
        return;
    recording->edits.count = recording->numberings.count = recording->serializing_count = 0;
    recording->has_selected_work = recording->has_held = recording->has_guesses = false;
    recording->owes_barrier = recording->holds = false;
    recording->was_in_pass = buffer->command_flags & COMMAND_IN_RENDER_PASS;
    recording->classes = recording->raced_classes = 0;
    recording->arrival = (Arrival){};
    recording->next_number = UINT64_MAX;
    window_restart(&recording->window);
    if (settings.mode != MODE_SERIALIZE)
        model_restart(&recording->model);
}

static bool is_in_pass(const CommandBuffer *buffer) {
    return buffer->command_flags & COMMAND_IN_RENDER_PASS;
}

static bool is_open_ahead_of(const Log *log, uint32_t index) {
    return !(log->commands.items[index].flags & COMMAND_IN_RENDER_PASS);
}

// Without memory no conflict can be ruled out, so all is kept apart.
static bool serializes() {
    return settings.mode == MODE_SERIALIZE || UNLIKELY(mem_failure_count());
}

static void restore(CommandBuffer *buffer, uint32_t index) {
    Recording *recording = buffer->recording;
    if (!recording->holds)
        return;
    const Scope *scope = scope_of(recording->held);
    insert_masks(buffer->device, buffer->handle, recording->held, recording->holds_only_legacy);
    window_add_barrier(&recording->window, scope);
    (void)VEC_PUSH(recording->edits, (Edit){scope, index, .kind = EDIT_RESTORED});
    recording->holds = false;
}

static void restore_in_full(CommandBuffer *buffer, uint32_t index) {
    Recording *recording = buffer->recording;
    recording->held = insert_scope(WIDTH_FULL)->masks;
    recording->holds = recording->holds_only_legacy = true;
    recording->arrival = (Arrival){};
    restore(buffer, index);
}

static bool hold(CommandBuffer *buffer, uint32_t index) {
    Recording *recording = buffer->recording;
    const Command *barrier = &buffer->log->commands.items[index];
    if (settings.mode != MODE_RELAX || buffer->device->steering->has_blind_spots ||
        !relax_may_hold(buffer->log, barrier, &recording->arrival) ||
        !VEC_PUSH(recording->edits, (Edit){.command = index, .kind = EDIT_HELD}))
        return false;
    if (!recording->holds) {
        recording->held = (Masks){};
        recording->holds = recording->holds_only_legacy = recording->has_held = true;
    }
    recording->holds_only_legacy &= !!(barrier->flags & COMMAND_LEGACY);
    relax_merge(&recording->held, buffer->log, barrier);
    return true;
}

// Inlined and logged first: a copy of the edit would stall on all that the driver has just stored.
[[gnu::always_inline]] static inline void insert(CommandBuffer *buffer, Edit edit,
                                                 const Conflict *conflict) {
    edit.scope = insert_scope(edit.width);
    edit.cause = conflict->command;
    edit.reason = conflict->reason;
    (void)VEC_PUSH(buffer->recording->edits, edit);
    insert_barrier(buffer->device, buffer->handle, edit.width);
    if (edit.width == WIDTH_FULL)
        window_restart(&buffer->recording->window);
    else
        window_add_barrier(&buffer->recording->window, edit.scope);
}

static void insert_for_work(CommandBuffer *buffer, const Conflict *conflict) {
    Recording *recording = buffer->recording;
    Model *model = &recording->model;
    // Indirect arguments that raced once are likely to be what the next barrier is for.
    recording->raced_classes |= conflict->classes & BIT(CLASS_INDIRECT);
    BarrierWidth width =
        conflict->reason == REASON_LIMIT || (conflict->reason && model_is_crowded(model))
            ? WIDTH_FULL
            : insert_width(buffer->device, buffer->pool->family,
                           conflict->classes | recording->raced_classes);
    insert(buffer, (Edit){.command = conflict->command, .width = width}, conflict);
}

static void consider_lost_history(Model *model, Conflict *conflict, uint32_t index) {
    if (UNLIKELY(model_lost_history(model)))
        *conflict = (Conflict){true, true, REASON_LIMIT, index};
}

static Model *caught_up(const CommandBuffer *buffer, uint32_t end) {
    Recording *recording = buffer->recording;
    model_catch_up(&recording->model, buffer->log, end, &recording->edits);
    return &recording->model;
}

static inline Conflict probe(const CommandBuffer *buffer, const Work *work) {
    Recording *recording = buffer->recording;
    Conflict conflict;
    if (LIKELY(window_probe(&recording->window, work, recording->holds, &conflict)))
        return conflict;
    Model *model = caught_up(buffer, work->index);
    conflict = model_probe(model, work->log, work->index, recording->holds);
    consider_lost_history(model, &conflict, work->index);
    return conflict;
}

static inline Work work_at(const Log *log, uint32_t index) {
    const Command *command = &log->commands.items[index];
    Work work = {log, index};
    if (LIKELY(command->count))
        work.known = classes_of(log->accesses.items + command->first, command->count);
    if (UNLIKELY(needs_guess(command))) {
        work.guessed = guess_unresolved(command) | guess_late(log, index);
        work.guess_reason = guess_reason(command);
    }
    return work;
}

// A dispatch, a transfer or another action outside render passes.
static void steer_work(CommandBuffer *buffer, uint32_t index) {
    Recording *recording = buffer->recording;
    const Command *command = &buffer->log->commands.items[index];
    Work work = work_at(buffer->log, index);
    if (recording->holds && !relax_may_overtake(command))
        restore(buffer, index);
    Conflict conflict = probe(buffer, &work);
    if (recording->holds && conflict.is_unordered) {
        restore(buffer, index);
        if (conflict.reason != REASON_LIMIT)
            conflict = probe(buffer, &work);
    }
    if (conflict.races && filter_selects(command))
        insert_for_work(buffer, &conflict);
    recording->classes |= work.known | work.guessed;
    window_add_work(&recording->window, &work);
}

// A barrier without a layout transition, or an event's command.
static void steer_synchronization(CommandBuffer *buffer, const Command *command) {
    for (uint32_t i = 0; i < command->count; i++) {
        const Dependency *entry = &buffer->log->dependencies.items[command->first + i];
        bool is_global = command->kind == COMMAND_BARRIER && !(entry->flags & DEPENDENCY_RANGED);
        window_add_barrier(&buffer->recording->window, is_global ? entry->scope : nullptr);
    }
}

// Commands that nothing can be put between, and that may hold barriers: the start of a render
// pass, a layout transition, or a secondary with its `edits`.
static void steer_group(CommandBuffer *buffer, uint32_t first, const EditCursor *edits) {
    Recording *recording = buffer->recording;
    Model *model = caught_up(buffer, first);
    EditCursor inner = edits ? *edits : (EditCursor){};
    Conflict conflict = model_play(model, buffer->log, first, inner, is_in_pass(buffer));
    if (is_open_ahead_of(buffer->log, first)) {
        consider_lost_history(model, &conflict, first);
        if (conflict.races) {
            insert(buffer,
                   (Edit){.command = first,
                          .kind = conflict.has_overtaken ? EDIT_RESTORED : EDIT_INSERTED,
                          .width = WIDTH_FULL,
                          .is_ahead_of_secondary = edits},
                   &conflict);
            model_undo_and_order_all(model);
            model_play(model, buffer->log, first, inner, false);
        }
    }
    model->played_edits = recording->edits.count;
    recording->classes |= edits ? 0 : ALL_CLASSES;
    window_add_unknown(&recording->window);
}

static bool touches_memory(const Log *log, const Command *command) {
    bool touches = command_is_work(command);
    for (uint32_t i = 0; !touches && i < command->count; i++)
        touches = log->dependencies.items[command->first + i].flags & DEPENDENCY_TRANSITION;
    return touches;
}

// Whether the commands from `first` on have any that touch memory, and any that are selected too.
typedef struct {
    bool any, selected;
} Touches;

static Touches note_touches(Recording *recording, const Log *log, uint32_t first) {
    Touches work = {};
    for (uint32_t i = first; i < log->commands.count; i++) {
        const Command *command = &log->commands.items[i];
        bool touches = touches_memory(log, command);
        work.any |= touches;
        work.selected |= touches && filter_selects(command);
        recording->has_guesses |= needs_guess(command);
    }
    recording->has_selected_work |= work.selected;
    return work;
}

static void add_serializing_barrier(CommandBuffer *buffer) {
    insert_barrier(buffer->device, buffer->handle, WIDTH_FULL);
    buffer->recording->serializing_count++;
    buffer->recording->owes_barrier = false;
}

static void serialize(CommandBuffer *buffer, bool is_open, Touches work) {
    if (is_open && (work.selected || (work.any && buffer->recording->owes_barrier)))
        add_serializing_barrier(buffer);
    buffer->recording->owes_barrier |= work.selected;
}

// For a call that left nothing in the log, which it may have done for lack of memory.
static void steer_unlogged(CommandBuffer *buffer, bool was_in_pass) {
    if (was_in_pass || !mem_failure_count())
        return;
    restore(buffer, buffer->log->commands.count);
    serialize(buffer, !is_in_pass(buffer), (Touches){true, true});
}

// The common start of a call and a secondary. False if nothing is left to do.
static bool admit(CommandBuffer *buffer, uint32_t first) {
    Recording *recording = buffer->recording;
    const Log *log = buffer->log;
    bool is_logged = first < log->commands.count,
         is_open = is_logged && is_open_ahead_of(log, first);
    if (UNLIKELY(!recording)) {
        if (is_open)
            insert_barrier(buffer->device, buffer->handle, WIDTH_FULL);
        return false;
    }
    bool was_in_pass = recording->was_in_pass;
    recording->was_in_pass = is_in_pass(buffer);
    if (UNLIKELY(!is_logged)) {
        steer_unlogged(buffer, was_in_pass);
        return false;
    }
    Touches work = note_touches(recording, log, first);
    if (serializes()) {
        restore(buffer, first);
        serialize(buffer, is_open, work);
        return false;
    }
    // No barrier can go between a suspended pass and this rest of it, so one must follow its end.
    if (UNLIKELY(!is_open && !was_in_pass))
        model_add_unknown(caught_up(buffer, first), REASON_RENDER_PASS);
    return true;
}

bool steer_call(CommandBuffer *buffer, uint32_t first, uint64_t dispatch_number) {
    Recording *recording = buffer->recording;
    const Log *log = buffer->log;
    if (LIKELY(recording && first < log->commands.count)) {
        if (UNLIKELY(dispatch_number != recording->next_number))
            (void)VEC_PUSH(recording->numberings, (Numbering){first, dispatch_number});
        recording->next_number =
            dispatch_number + (log->commands.items[first].kind == COMMAND_DISPATCH);
    }
    if (!admit(buffer, first))
        return true;
    const Command *command = &log->commands.items[first];
    bool is_alone = first + 1 == log->commands.count && is_open_ahead_of(log, first);
    if (is_alone && command_is_work(command) && command->kind != COMMAND_ATTACHMENTS) {
        steer_work(buffer, first);
        return true;
    }
    if (is_alone && hold(buffer, first))
        return false;
    restore(buffer, first);
    if (settings.mode == MODE_RELAX)
        relax_note_arrivals(&recording->arrival, log, first);
    if (is_alone && !touches_memory(log, command))
        steer_synchronization(buffer, command);
    else
        steer_group(buffer, first, nullptr);
    return true;
}

static bool may_overtake_held(CommandBuffer *buffer, uint32_t first, const Recording *inner) {
    const Log *log = buffer->log;
    Model *model = caught_up(buffer, first);
    for (uint32_t i = first; i < log->commands.count; i++)
        if (!relax_may_overtake(&log->commands.items[i]) ||
            model_probe(model, log, i, true).is_unordered)
            return false;
    return !inner->edits.count;
}

static void take_over(Recording *recording, const Recording *inner, uint32_t first) {
    VEC_EACH (edit, inner->edits) {
        Edit moved = *edit;
        moved.command += first;
        moved.cause += first;
        (void)VEC_PUSH(recording->edits, moved);
    }
    VEC_EACH (each, inner->numberings)
        (void)VEC_PUSH(recording->numberings, (Numbering){each->command + first, each->number});
    recording->next_number = UINT64_MAX;
    recording->model.played_edits += inner->edits.count;
    recording->serializing_count += inner->serializing_count;
    recording->classes |= inner->classes;
    recording->has_held |= inner->has_held;
}

void steer_secondary(CommandBuffer *buffer, uint32_t first, const CommandBuffer *secondary) {
    Recording *recording = buffer->recording;
    const Recording *inner = secondary ? secondary->recording : nullptr;
    if (admit(buffer, first) && inner) {
        if (recording->holds && !may_overtake_held(buffer, first, inner))
            restore(buffer, first);
        // The secondary may have held back the barrier that passes it on.
        if (inner->has_held && recording->arrival.stages && is_open_ahead_of(buffer->log, first))
            restore_in_full(buffer, first);
        EditCursor edits = recording_edits(inner, first);
        steer_group(buffer, first, &edits);
        if (settings.mode == MODE_RELAX)
            relax_note_arrivals(&recording->arrival, buffer->log, first);
    }
    if (recording && inner && inner != recording)
        take_over(recording, inner, first);
}

void steer_end(CommandBuffer *buffer) {
    Recording *recording = buffer->recording;
    if (!recording)
        return;
    // Later work, which is not known yet, may need what is held back.
    restore(buffer, buffer->log->commands.count);
    if (recording->owes_barrier && !is_in_pass(buffer))
        add_serializing_barrier(buffer);
    if (!buffer->is_secondary)
        recording->host_reads = host_reads_of(buffer->device, buffer->log,
                                              serializes() ? ALL_CLASSES : recording->classes);
}
