#include "active/steer/model.h"

#include "active/filter.h"

// Waits for further events order nothing, as far as the model knows.
enum { MAX_EVENTS = 256, CROWDED_CELLS = 256 };

static void note_hazard(void *context, const Hazard *hazard) {
    Model *model = context;
    Conflict *conflict = &model->conflict;
    if (hazard->earlier.position > model->watched_through)
        return;
    conflict->is_unordered = true;
    if (hazard->kind == HAZARD_UNNAMED_WRITE && !model->is_overtaking)
        return;
    Reason reason = is_guess(hazard->later.flags)     ? model->guess_reason
                    : is_guess(hazard->earlier.flags) ? (Reason)hazard->earlier.origin
                                                      : REASON_RACE;
    if (!conflict->races || reason < conflict->reason) {
        conflict->reason = reason;
        conflict->command = model->command;
        conflict->has_overtaken = model->is_overtaking;
    }
    conflict->races = true;
    conflict->classes |= BIT(hazard->earlier.access_class) | BIT(hazard->later.access_class);
}

static void drop_events(Model *model) {
    VEC_EACH (event, model->events)
        VEC_FREE(event->state.rows);
    model->events.count = 0;
}

void model_free(Model *model) {
    drop_events(model);
    VEC_FREE(model->events);
    VEC_FREE(model->scratch);
    engine_free(&model->engine);
}

void model_restart(Model *model) {
    if (model->timeline && !engine_failed(&model->engine)) {
        drop_events(model);
        engine_clear(&model->engine);
        model->played_commands = model->played_edits = 0;
        return;
    }
    model_free(model);
    *model = (Model){.engine = {.on_hazard = note_hazard, .context = model}};
    model->timeline = timeline_create(&model->engine.timelines);
}

bool model_lost_history(Model *model) {
    bool lost = model->forgotten != model->engine.forgotten || engine_failed(&model->engine);
    model->forgotten = model->engine.forgotten;
    return lost;
}

bool model_is_crowded(const Model *model) {
    return model->engine.cells.map.count > CROWDED_CELLS;
}

static inline const Access *accesses_of(Model *model, const Log *log, uint32_t index,
                                        bool ordered_atomics, uint32_t *count) {
    const Command *command = &log->commands.items[index];
    if (LIKELY(!needs_guess(command) && !ordered_atomics)) {
        *count = command->count;
        return *count ? log->accesses.items + command->first : nullptr;
    }
    model->guess_reason = guess_reason(command);
    return guess_accesses(log, command, guess_unresolved(command) | guess_late(log, index),
                          ordered_atomics, &model->scratch, count);
}

Conflict model_probe(Model *model, const Log *log, uint32_t index, bool ordered_atomics) {
    uint32_t count;
    const Access *accesses = accesses_of(model, log, index, ordered_atomics, &count);
    model->conflict = (Conflict){};
    model->watched_through = UINT64_MAX;
    model->command = index;
    engine_probe(&model->engine, model->timeline, accesses, count);
    if (model->conflict.races)
        model->conflict.classes |= classes_of(accesses, count);
    return model->conflict;
}

static EventState *find_event(Model *model, const Event *event, bool adds) {
    VEC_EACH (known, model->events)
        if (known->event == event)
            return &known->state;
    return adds && model->events.count < MAX_EVENTS && VEC_PUSH(model->events, (ModelEvent){event})
               ? &model->events.items[model->events.count - 1].state
               : nullptr;
}

static void play_synchronization(Model *model, const Log *log, const Command *command) {
    const EventState *states[MAX_EVENTS];
    uint32_t count = 0;
    const EventData *data = command->kind == COMMAND_BARRIER ? nullptr : log_payload(log, command);
    for (uint32_t i = 0; data && i < data->count && count < MAX_EVENTS; i++) {
        EventState *state = find_event(model, data->events[i], command->kind == COMMAND_SET_EVENT);
        if (state && command->kind == COMMAND_SET_EVENT)
            engine_set_event(&model->engine, model->timeline, state, data->stages);
        else if (state && command->kind == COMMAND_RESET_EVENT)
            state->timeline = nullptr;
        else if (state)
            states[count++] = state;
    }
    if (command->count)
        engine_barrier(&model->engine, model->timeline, log->dependencies.items + command->first,
                       command->count, data ? states : nullptr, count, 0);
}

static void probe_draws(Model *model, const Log *log) {
    static const Command DRAW = {.kind = COMMAND_DRAW};
    uint32_t count;
    const Access *accesses =
        guess_accesses(log, &DRAW, guess_draws(), false, &model->scratch, &count);
    model->guess_reason = REASON_RENDER_PASS;
    engine_probe(&model->engine, model->timeline, accesses, count);
}

static void play_work(Model *model, const Log *log, uint32_t index, bool guesses_draws) {
    const Command *command = &log->commands.items[index];
    if (guesses_draws && command->kind == COMMAND_ATTACHMENTS &&
        !(command->flags & COMMAND_IN_RENDER_PASS))
        probe_draws(model, log);
    uint32_t count;
    const Access *accesses = accesses_of(model, log, index, model->is_overtaking, &count);
    if (model->is_overtaking) {
        engine_probe(&model->engine, model->timeline, accesses, count);
        accesses = accesses_of(model, log, index, false, &count);
    }
    engine_work(&model->engine, model->timeline, accesses, count, model->guess_reason);
}

// Conflicts count only with work up to the position `watched`.
static void play(Model *model, const Log *log, uint32_t first, uint32_t end, EditCursor edits,
                 uint64_t watched, bool guesses_draws) {
    model->conflict = (Conflict){};
    for (uint32_t i = first; i <= end; i++) {
        bool is_held = false;
        for (const Edit *edit; (edit = edit_next(&edits, i));) {
            is_held |= edit->kind == EDIT_HELD;
            model->is_overtaking = watched && edit_overtakes(edit, model->is_overtaking);
            // A full barrier of the layer's orders even what no mask names.
            if (edit->scope == insert_scope(WIDTH_FULL) && !model->conflict.races)
                engine_clear(&model->engine);
            else if (edit->scope)
                engine_barrier(&model->engine, model->timeline, &(Dependency){edit->scope}, 1,
                               nullptr, 0, 0);
        }
        if (is_held || i == end)
            continue;
        const Command *command = &log->commands.items[i];
        model->command = i;
        model->watched_through = filter_selects(command) ? watched : 0;
        if (command_is_work(command))
            play_work(model, log, i, guesses_draws);
        else
            play_synchronization(model, log, command);
    }
    model->watched_through = watched;
    model->played_commands = end;
    model->is_overtaking = false;
}

void model_catch_up(Model *model, const Log *log, uint32_t end, const Edits *edits) {
    EditCursor unseen = {};
    if (edits->count)
        unseen = (EditCursor){edits->items + model->played_edits, edits->items + edits->count};
    model->played_edits = edits->count;
    play(model, log, model->played_commands, end, unseen, 0, false);
}

Conflict model_play(Model *model, const Log *log, uint32_t first, EditCursor edits,
                    bool guesses_draws) {
    play(model, log, first, log->commands.count, edits, model->engine.position, guesses_draws);
    return model->conflict;
}

void model_undo_and_order_all(Model *model) {
    VEC_EACH (event, model->events)
        if (event->state.position > model->watched_through)
            event->state.timeline = nullptr;
    engine_clear(&model->engine);
}

void model_add_unknown(Model *model, Reason reason) {
    const Access anything = {
        .range = {0, UINT64_MAX}, .access_class = CLASS_OUTSIDE_WRITE, .flags = ACCESS_WILDCARD};
    model->watched_through = 0;
    engine_work(&model->engine, model->timeline, &anything, 1, reason);
}
