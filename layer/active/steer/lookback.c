#include "active/steer/lookback.h"

#include "active/filter.h"
#include "state/wildcard.h"

typedef struct {
    const Queue *queue;
    const QueueHistory *history;
    Accesses *scratch;
    Cover cover;       // Also with the barriers of this command buffer so far.
    ClassMask guessed; // Classes whose guesses have turned out to conflict with nothing.
    bool is_overtaking, found;
    bool has_passed_barrier, is_past_all; // The latter: the rest follows all earlier work.
} Walk;

// No barrier names the writes of commands that the layer does not model, so their stage stands in.
static bool has_write_lane(unsigned access_class) {
    return class_writes(access_class) && access_class != CLASS_OUTSIDE_WRITE;
}

static unsigned lane_of(const Timeline *timeline, unsigned access_class) {
    return has_write_lane(access_class) ? timeline->class_lanes[access_class]
                                        : timeline->stage_lanes[class_info[access_class].stage];
}

void lookback_note_unresolved(const Queue *queue, QueueHistory *history, const Command *command,
                              uint64_t position) {
    StageMask stages = 0;
    ClassMask classes = guess_unresolved(command), writes = 0;
    EACH_BIT (guess, classes) {
        history->unresolved_positions[guess] = position;
        writes |= has_write_lane(guess) ? BIT(guess) : 0;
        stages |= has_write_lane(guess) ? 0 : BIT(class_info[guess].stage);
    }
    history->unresolved_classes |= classes;
    engine_add_lanes(&queue->device->engine, queue->timeline, stages, writes);
}

static void drop_settled(const Timeline *timeline, QueueHistory *history) {
    EACH_BIT (earlier, history->unresolved_classes)
        if (history->unresolved_positions[earlier] <
            MAX(history->cover.all_before,
                timeline_row(timeline, ROW_EVERY_CLASS)[lane_of(timeline, earlier)]))
            history->unresolved_classes &= ~BIT(earlier);
}

static bool follows_unresolved(const Walk *walk, unsigned earlier, unsigned later) {
    const Timeline *timeline = walk->queue->timeline;
    uint64_t position = walk->history->unresolved_positions[earlier];
    unsigned lane = lane_of(timeline, earlier);
    uint64_t reach = class_writes(later)
                         ? timeline_stage_reach(timeline, class_info[later].stage, lane)
                         : timeline_class_reach(timeline, later, lane);
    return (position < reach && earlier != CLASS_OUTSIDE_WRITE) ||
           cover_orders(&walk->cover, position, earlier, later);
}

static void check_unresolved(Walk *walk, ClassMask classes, bool is_graphics) {
    ClassMask unresolved = walk->history->unresolved_classes & ~(is_graphics ? guess_draws() : 0);
    EACH_BIT (later, unresolved ? classes : 0)
        EACH_BIT (earlier, unresolved & (class_writes(later) ? UINT64_MAX : WRITE_CLASSES))
            walk->found |= !follows_unresolved(walk, earlier, later);
}

static void note_hazard(void *context, const Hazard *hazard) {
    Walk *walk = context;
    const Use *earlier = &hazard->earlier;
    // The engine's replay finds what two known accesses lack, and knows of more barriers.
    bool counts = walk->is_overtaking ||
                  (is_guess(hazard->later.flags) && hazard->kind != HAZARD_UNNAMED_WRITE);
    if (counts && earlier->timeline == walk->queue->timeline->index)
        walk->found |= !cover_orders(&walk->cover, earlier->position, earlier->access_class,
                                     hazard->later.access_class);
}

static void probe(Walk *walk, const Access *accesses, uint32_t count) {
    Device *device = walk->queue->device;
    Engine *engine = &device->engine;
    void (*on_hazard)(void *, const Hazard *) = engine->on_hazard;
    void *context = engine->context;
    engine->on_hazard = note_hazard;
    engine->context = walk;
    engine_probe(engine, walk->queue->timeline, accesses, count);
    engine->on_hazard = on_hazard;
    engine->context = context;
}

static void check_work(Walk *walk, const Log *log, const Command *command) {
    Device *device = walk->queue->device;
    ClassMask guesses = guess_unresolved(command) & ~walk->guessed;
    uint32_t count;
    const Access *accesses =
        guess_accesses(log, command, guesses, walk->is_overtaking, walk->scratch, &count);
    walk->guessed |= guesses;
    walk->found |= walk->is_overtaking && walk->history->has_narrow_wait;
    check_unresolved(walk, classes_of(accesses, count),
                     command->kind == COMMAND_DRAW || command->kind == COMMAND_ATTACHMENTS);
    if (walk->is_overtaking && device->wildcard_mask)
        accesses = wildcards_mirror_accesses(device, accesses, &count);
    // The usual case, and a probe that finds a conflict is slow.
    for (uint32_t i = 0; walk->is_overtaking && !walk->has_passed_barrier && i < count; i++)
        walk->found |= engine_meets_latest(&device->engine, walk->queue->timeline, &accesses[i]);
    if (!walk->found && (guesses || walk->is_overtaking))
        probe(walk, accesses, count);
}

static void pass_scope(Walk *walk, const Scope *scope, uint64_t position) {
    ClassMask classes = walk->history->classes;
    cover_add(&walk->cover, scope, position);
    walk->has_passed_barrier = true;
    walk->is_past_all |= !walk->history->has_narrow_wait && !(classes & ~scope->dst_classes) &&
                         scope_starts_from(scope, classes);
}

static void pass_barrier(Walk *walk, const Log *log, const Command *command, uint64_t position) {
    for (uint32_t i = 0; i < command->count; i++) {
        const Dependency *entry = &log->dependencies.items[command->first + i];
        if (entry->flags & DEPENDENCY_TRANSITION && filter_selects(command))
            check_unresolved(walk, BIT(CLASS_TRANSITION), entry->flags & DEPENDENCY_GRAPHICS);
    }
    for (uint32_t i = 0; command->kind == COMMAND_BARRIER && i < command->count; i++) {
        const Dependency *entry = &log->dependencies.items[command->first + i];
        if (!(entry->flags & DEPENDENCY_RANGED))
            pass_scope(walk, entry->scope, position);
    }
}

Lookback lookback(const Queue *queue, QueueHistory *history, const Boundary *boundary,
                  Accesses *scratch) {
    const Recording *recording = boundary->recording;
    const Log *log = boundary->log;
    drop_settled(queue->timeline, history);
    if (LIKELY(!history->unresolved_classes && !recording->has_guesses && !recording->has_held))
        return (Lookback){};
    Walk walk = {queue, history, scratch, history->cover};
    EditCursor edits = recording_edits(recording, 0);
    uint64_t start = boundary->first_position;
    for (uint32_t i = 0; i < log->commands.count; i++) {
        const Command *command = &log->commands.items[i];
        bool is_held = false;
        for (const Edit *edit; (edit = edit_next(&edits, i));) {
            is_held |= edit->kind == EDIT_HELD;
            walk.is_overtaking = edit_overtakes(edit, walk.is_overtaking);
            if (edit->scope)
                pass_scope(&walk, edit->scope, start);
        }
        if (walk.is_past_all || walk.cover.all_before >= start)
            break;
        if (!command_is_work(command) && !is_held)
            pass_barrier(&walk, log, command, start);
        else if (!is_held && filter_selects(command))
            check_work(&walk, log, command);
        if (walk.found)
            return (Lookback){true, walk.is_overtaking, i};
    }
    return (Lookback){};
}
