// Work with unknown accesses may conflict with anything. Walking away from it, a barrier has to
// stay unless it does not reach that work, or one that stays already orders all that it would.
#include "audit/guards.h"

enum { MAX_SHIELDS = 8 };

typedef struct {
    StageMask stages;
    ClassMask classes;
} Side;

// One barrier entry, seen from the unknown work.
typedef struct {
    Side near, far;
} Entry;

// The state of one queue.
typedef struct {
    Side unknown; // No stages if there is none.
    // Forwards, the unknown work lies before this position. Backwards, it follows all before it.
    uint64_t position;
    StageMask harmless; // For semaphores: the stages that they order without help.
    Entry chained;      // All the entries that stay, taken together.
    Entry shields[MAX_SHIELDS];
    uint32_t shield_count;
} Guard;

typedef enum { UNKNOWN_HOLES, UNKNOWN_WORK, UNKNOWN_SEMAPHORES, UNKNOWN_GATEWAYS } UnknownKind;

typedef struct {
    Study *study;
    Guard *guards; // By queue.
    bool forwards;
    Verdict verdict;
    uint32_t last_graphics; // The last step whose accesses are not compared with other draws'.
    Span completed;         // Of the submission at hand.
} Walk;

static const Side EVERYTHING = {UINT32_MAX, UINT64_MAX};

static Side joined(Side a, Side b) {
    return (Side){a.stages | b.stages, a.classes | b.classes};
}

static bool contains(Side outer, Side inner) {
    return !(inner.stages & ~outer.stages) && !(inner.classes & ~outer.classes);
}

static Entry entry_of(const Walk *walk, const Scope *scope) {
    Side source = {scope->src_stages, scope->src_classes};
    Side target = {scope->dst_stages, scope->dst_classes};
    return walk->forwards ? (Entry){source, target} : (Entry){target, source};
}

static bool is_needless(const Guard *guard, Entry entry) {
    Side reach = entry.near.stages & guard->chained.far.stages
                     ? joined(entry.near, guard->chained.near)
                     : entry.near;
    reach = (Side){reach.stages & guard->unknown.stages, reach.classes & guard->unknown.classes};
    if (!reach.stages || !(entry.far.stages & ~guard->harmless))
        return true;
    for (uint32_t i = 0; i < guard->shield_count; i++)
        if (contains(guard->shields[i].near, reach) && contains(guard->shields[i].far, entry.far))
            return true;
    return false;
}

static void pass_barrier(const Walk *walk, uint32_t index) {
    const Step *step = step_at(walk->study, index);
    const Dependency *dependencies = walk->study->trace->dependencies.items;
    Guard *guard = &walk->guards[step->queue];
    bool is_needed = false;
    if (!walk->forwards && step->position < guard->position)
        *guard = (Guard){};
    EACH_IN(i, step->dependencies)
    is_needed |= !is_needless(guard, entry_of(walk, dependencies[i].scope));
    if (!is_needed)
        return;
    recorded_of(walk->study, index)->kept_for |= BIT(walk->verdict);
    EACH_IN(i, step->dependencies) {
        Entry entry = entry_of(walk, dependencies[i].scope);
        guard->chained =
            (Entry){joined(guard->chained.near, entry.near), joined(guard->chained.far, entry.far)};
        if (step->kind == COMMAND_BARRIER && !(step->flags & COMMAND_IN_RENDER_PASS) &&
            !(dependencies[i].flags & DEPENDENCY_RANGED) && guard->shield_count < MAX_SHIELDS)
            guard->shields[guard->shield_count++] = entry;
    }
}

static uint64_t completed_on(const Walk *walk, Span completed, uint32_t queue) {
    return queue < completed.count ? walk->study->trace->numbers.items[completed.first + queue] : 0;
}

static void meet_unknown(const Walk *walk, uint32_t queue, Side side, uint64_t position,
                         StageMask harmless) {
    Guard *guard = &walk->guards[queue];
    bool is_first = !guard->unknown.stages;
    guard->position = is_first || walk->forwards ? position : MIN(guard->position, position);
    guard->harmless = is_first ? harmless : guard->harmless & harmless;
    guard->unknown = joined(guard->unknown, side);
    guard->shield_count = 0;
}

static void meet_here(const Walk *walk, const Step *step, Side side, StageMask harmless) {
    meet_unknown(walk, step->queue, side,
                 walk->forwards ? step->position + 1
                                : completed_on(walk, walk->completed, step->queue),
                 harmless);
}

static void meet_hole(const Walk *walk, uint64_t resumes_at, Span completed) {
    for (uint32_t queue = 0; queue < walk->study->trace->queues.count; queue++)
        meet_unknown(walk, queue, EVERYTHING,
                     walk->forwards ? resumes_at : completed_on(walk, completed, queue), 0);
}

static bool is_graphics(const Trace *trace, const Step *step) {
    return step->kind == COMMAND_DRAW || step->kind == COMMAND_ATTACHMENTS ||
           (step->accesses.count &&
            trace->accesses.items[step->accesses.first].flags & ACCESS_GRAPHICS);
}

static Side graphics_side(const Trace *trace, const Step *step) {
    const Masks all_graphics = {VK_PIPELINE_STAGE_2_ALL_GRAPHICS_BIT};
    // A compute barrier includes the indirect stage, which matters only to indirect draws.
    Side side = {scope_of(all_graphics)->src_stages & ~(BIT(STAGE_INDIRECT) | BIT(STAGE_ANY)),
                 UINT64_MAX};
    EACH_IN(i, step->accesses)
    side.stages |= BIT(class_info[trace->accesses.items[i].access_class].stage);
    return side;
}

static void meet_work(const Walk *walk, uint32_t index) {
    const Side compute = {BIT(STAGE_COMPUTE), BIT(CLASS_COMPUTE_WRITE + 1) - 1};
    const Trace *trace = walk->study->trace;
    const Step *step = step_at(walk->study, index);
    bool graphics = is_graphics(trace, step);
    if (graphics && (step->unresolved || (walk->forwards && index < walk->last_graphics)))
        meet_here(walk, step, graphics_side(trace, step), 0);
    else if (step->unresolved || step->flags & COMMAND_UNSEEN_SYNC)
        meet_here(walk, step, step->kind == COMMAND_DISPATCH ? compute : EVERYTHING, 0);
}

// Barriers can widen a wait or a signal, for work at its other end that the trace does not show.
static void meet_semaphore(const Walk *walk, const Step *step) {
    const Trace *trace = walk->study->trace;
    StageMask stages = 0;
    if (walk->forwards && step->kind == STEP_SEMAPHORE_WAIT && !step->scope->to_all_stages)
        stages = step->scope->dst_stages;
    else if (!walk->forwards && step->kind == STEP_NARROW_SIGNAL)
        stages = step->scope->src_stages;
    else if (!walk->forwards && step->kind == COMMAND_SET_EVENT && trace->has_polled_events)
        stages = step->stages;
    if (stages)
        meet_here(walk, step, (Side){stages, 0}, stages);
}

// The same for an entry by which writes enter or leave the queue, or reach the host.
static void meet_gateways(const Walk *walk, const Step *step) {
    const Trace *trace = walk->study->trace;
    EACH_IN(i, step->dependencies) {
        const Dependency *entry = &trace->dependencies.items[i];
        const Scope *scope = entry->scope;
        if (walk->forwards) {
            if (dependency_lets_in(step->kind, entry) && !scope->to_all_classes)
                meet_here(walk, step, (Side){scope->dst_stages, 0}, scope->dst_stages);
        } else if (scope->dst_classes & BIT(CLASS_HOST_READ) &&
                   !(scope->src_classes & trace->queues.items[step->queue].classes)) {
            // It names no write that there is, so it can only be the end of a chain.
            meet_here(walk, step, (Side){scope->src_stages, 0}, 0);
        } else if (entry->flags & DEPENDENCY_OWNERSHIP && !scope->masks.dst_access) {
            meet_here(walk, step, (Side){scope->src_stages, 0}, scope->src_stages);
        }
    }
}

static void pass_step(Walk *walk, UnknownKind kind, uint32_t index) {
    const Study *study = walk->study;
    const Step *step = step_at(study, index);
    Guard *guard = &walk->guards[step->queue];
    if (step->submission != NO_INDEX) {
        walk->completed = submission_at(study, step->submission)->completed;
        if (walk->forwards && guard->unknown.stages &&
            completed_on(walk, walk->completed, step->queue) >= guard->position)
            *guard = (Guard){};
    } else if (!walk->forwards && step->kind == STEP_HOST_WAIT) {
        walk->completed = (Span){}; // That of the earlier submission is not known yet.
    }
    if (step_is_barrier(step) && guard->unknown.stages)
        pass_barrier(walk, index);
    if (kind == UNKNOWN_WORK)
        meet_work(walk, index);
    else if (kind == UNKNOWN_SEMAPHORES)
        meet_semaphore(walk, step);
    else if (kind == UNKNOWN_GATEWAYS)
        meet_gateways(walk, step);
    else if (step->kind == STEP_HOLE && index + 1 < study->step_count)
        meet_hole(walk, step[1].position, step->numbers);
    else if (step->kind == STEP_HOLE)
        meet_hole(walk, UINT64_MAX, step->numbers);
}

static void start(Walk *walk, bool forwards, Verdict verdict) {
    memset(walk->guards, 0, walk->study->trace->queues.count * sizeof(Guard));
    walk->forwards = forwards;
    walk->verdict = verdict;
    walk->completed = (Span){};
}

static bool is_cut_short(const Study *study) {
    return study->step_count < study->trace->steps.count;
}

static void walk_all(Walk *walk, UnknownKind kind, bool forwards) {
    const Study *study = walk->study;
    start(walk, forwards, kind == UNKNOWN_HOLES ? VERDICT_UNSEEN : VERDICT_UNRESOLVED);
    if (kind == UNKNOWN_HOLES && !forwards && is_cut_short(study))
        meet_hole(walk, 0, (Span){});
    for (uint32_t i = 0; i < study->step_count; i++)
        pass_step(walk, kind, forwards ? i : study->step_count - 1 - i);
}

// An execution that was not captured has the same conflicts inside it, and unknown neighbours.
static void walk_recording(Walk *walk, Span commands, bool forwards) {
    start(walk, forwards, VERDICT_UNSEEN);
    meet_hole(walk, UINT64_MAX, (Span){});
    for (uint32_t i = 0; i < commands.count; i++) {
        uint32_t index = commands.first + (forwards ? i : commands.count - 1 - i);
        if (index < walk->study->step_count && step_is_barrier(step_at(walk->study, index)))
            pass_barrier(walk, index);
    }
}

static bool has_untracked_access(VkAccessFlags2 access) {
    access &= ~(VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_MEMORY_WRITE_BIT |
                VK_ACCESS_2_SHADER_READ_BIT | VK_ACCESS_2_SHADER_WRITE_BIT);
    for (unsigned i = 0; access && i < CLASS_COUNT; i++)
        access &= ~class_info[i].vk_access;
    return access;
}

static bool is_pinned(const Trace *trace, const Step *step) {
    EACH_IN(i, step->dependencies) {
        const Dependency *entry = &trace->dependencies.items[i];
        const Scope *scope = entry->scope;
        if (entry->flags & (DEPENDENCY_TRANSITION | DEPENDENCY_OWNERSHIP) ||
            (scope->src_stages | scope->dst_stages) & BIT(STAGE_HOST) ||
            has_untracked_access(scope->masks.src_access | scope->masks.dst_access))
            return true;
    }
    return step->kind == COMMAND_WAIT_EVENTS ||
           step->flags & (COMMAND_IN_RENDER_PASS | COMMAND_OF_RENDER_PASS | COMMAND_UNSEEN_SYNC);
}

static void keep_for_uncaptured_executions(Walk *walk) {
    Study *study = walk->study;
    for (uint32_t i = 0; i < study->recorded_count; i++)
        study->recorded[i].kept_for |= study->trace->ran_unseen.items[i] ? BIT(VERDICT_UNSEEN) : 0;
    VEC_EACH (recording, study->trace->recordings) {
        if (recording->follows_unknown)
            walk_recording(walk, recording->commands, true);
        if (recording->precedes_unknown)
            walk_recording(walk, recording->commands, false);
        EACH_IN(i, recording->commands)
        if (recording->has_other_accesses && step_is_barrier(step_at(study, i)))
            recorded_of(study, i)->kept_for |= BIT(VERDICT_UNSEEN);
    }
}

void guards_keep_barriers(Study *study) {
    const Trace *trace = study->trace;
    Walk walk = {study, NEW_ARRAY(Guard, trace->queues.count + 1)};
    if (!walk.guards) {
        study->failed = true;
        return;
    }
    bool has_holes = is_cut_short(study), has_unknown_work = false, has_semaphores = false,
         has_pinned = false;
    for (uint32_t i = 0; i < study->step_count; i++) {
        const Step *step = step_at(study, i);
        if (step_is_barrier(step) && is_pinned(trace, step)) {
            recorded_of(study, i)->kept_for |= BIT(VERDICT_PINNED);
            has_pinned = true;
        }
        if (is_graphics(trace, step))
            walk.last_graphics = i;
        has_holes |= step->kind == STEP_HOLE;
        has_unknown_work |=
            step->unresolved || step->flags & COMMAND_UNSEEN_SYNC || walk.last_graphics;
        has_semaphores |= step->kind == STEP_SEMAPHORE_WAIT || step->kind == STEP_NARROW_SIGNAL ||
                          step->kind == COMMAND_SET_EVENT;
    }
    for (int forwards = 0; forwards < 2; forwards++) {
        if (has_holes)
            walk_all(&walk, UNKNOWN_HOLES, forwards);
        if (has_unknown_work)
            walk_all(&walk, UNKNOWN_WORK, forwards);
        if (has_pinned)
            walk_all(&walk, UNKNOWN_GATEWAYS, forwards);
        // The conflicts show what a wait needs, if all work and all signals are known.
        if (has_semaphores &&
            (!forwards || has_holes || has_unknown_work || trace->has_outside_signals))
            walk_all(&walk, UNKNOWN_SEMAPHORES, forwards);
    }
    keep_for_uncaptured_executions(&walk);
    free(walk.guards);
}
