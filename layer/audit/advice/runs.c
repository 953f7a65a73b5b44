// Finds runs of small dispatches of one shader, on the same resources, of which none depends on
// another. Barriers and updates of their constants may lie between them.
#include <inttypes.h>

#include "audit/advice/adviser.h"

enum { MAX_UPDATE_BYTES = 1024, MAX_LOOK_BACK = 1024, COMPARISONS_PER_CREDIT = 16 };

static const Access *accesses_of(const SmallRun *run, const Command *command) {
    return run->first.ref.log->accesses.items + command->first;
}

static bool can_start(const Examined *dispatch) {
    const Command *command = dispatch->command;
    return !dispatch->data->is_indirect && is_small(dispatch->use, dispatch->data->groups) &&
           !command->unresolved && !(command->flags & COMMAND_CONDITIONAL) && command->count &&
           command->count <= MAX_RUN_ACCESSES;
}

static bool is_alike(const SmallRun *run, const Examined *dispatch) {
    const Command *first = run->first.command, *command = dispatch->command;
    if (dispatch->analysis != run->first.analysis || command->count != first->count)
        return false;
    for (uint32_t i = 0; i < command->count; i++)
        if (accesses_of(run, command)[i].resource != accesses_of(run, first)[i].resource)
            return false;
    return true;
}

// Atomics do not race with each other, but a barrier between them may be there to order them.
static bool depends(const SmallRun *run, Access earlier, const Access *later) {
    if (run->barriers || run->pending_barriers)
        earlier.family = 0;
    return accesses_conflict(&earlier, later);
}

static bool depends_on_member(const SmallRun *run, const Command *command, uint32_t earlier_index,
                              const Access *later) {
    if (command - run->first.command > MAX_LOOK_BACK)
        return true;
    for (const Command *member = command; member-- != run->first.command;) {
        if (member->kind == COMMAND_DISPATCH &&
            depends(run, accesses_of(run, member)[earlier_index], later))
            return true;
        run->first.adviser->credit -= (command - member) % COMPARISONS_PER_CREDIT == 0;
    }
    return false;
}

// The hulls settle it at once where offsets only grow, or only shrink.
static bool is_independent(const SmallRun *run, const Command *command) {
    const Access *accesses = accesses_of(run, command);
    for (uint32_t i = 0; i < command->count; i++) {
        for (uint32_t j = 0; j < command->count; j++) {
            if (!ranges_overlap(run->hulls[j], accesses[i].range))
                continue;
            Access hull = accesses[j];
            hull.range = run->hulls[j];
            hull.stride = 0;
            if (depends(run, hull, &accesses[i]) &&
                depends_on_member(run, command, j, &accesses[i]))
                return false;
        }
    }
    return true;
}

void run_add_dispatch(SmallRun *run, const Examined *dispatch) {
    const Command *command = dispatch->command;
    bool is_candidate = can_start(dispatch);
    if (run->length && !(is_candidate && is_alike(run, dispatch) && is_independent(run, command)))
        run_end(run);
    if (!is_candidate)
        return;
    if (!run->length)
        run->first = *dispatch;
    for (uint32_t i = 0; i < command->count; i++) {
        Range range = accesses_of(run, command)[i].range, *hull = &run->hulls[i];
        *hull =
            run->length ? (Range){MIN(hull->begin, range.begin), MAX(hull->end, range.end)} : range;
    }
    run->length++;
    run->groups += volume_of(dispatch->data->groups);
    run->barriers += run->pending_barriers > 0;
    run->updates += run->pending_updates > 0;
    run->pending_barriers = run->pending_updates = 0;
}

// A transfer of a few bytes, from nothing that the run writes, to something that it only reads.
static bool updates_constants(const SmallRun *run, const Command *transfer) {
    const Command *first = run->first.command;
    for (uint32_t i = 0; i < transfer->count; i++) {
        const Access *moved = &accesses_of(run, transfer)[i];
        bool is_read = false;
        for (uint32_t j = 0; j < first->count; j++) {
            const Access *used = &accesses_of(run, first)[j];
            if (!ranges_overlap(used->bound, moved->range))
                continue;
            if (class_writes(used->access_class))
                return false;
            is_read = true;
        }
        if (class_writes(moved->access_class) &&
            (!is_read || moved->range.end - moved->range.begin > MAX_UPDATE_BYTES))
            return false;
    }
    return !transfer->unresolved;
}

void run_add_other(SmallRun *run, const Command *command) {
    if (!run->length)
        return;
    if (command->kind == COMMAND_BARRIER)
        run->pending_barriers++;
    else if (command->kind == COMMAND_TRANSFER && updates_constants(run, command))
        run->pending_updates++;
    else
        run_end(run);
}

static void describe(Advice *advice, const SmallRun *run) {
    const ShaderUse *use = run->first.use;
    const char *between = run->updates    ? ", with an update of their constants between them"
                          : run->barriers ? ", with barriers between them"
                                          : "";
    advice->run_length = run->length;
    advice->suggested[0] = (uint32_t)MIN(run->groups, UINT32_MAX);
    advice->suggested[1] = advice->suggested[2] = 1;
    advice->title =
        mem_format("%u small dispatches of %s could be one", run->length, shader_title(use).text);
    advice->evidence =
        mem_format("they run %" PRIu64 " groups of %u in all, on the same resources%s, and none "
                   "depends on another",
                   run->groups, use->needs.invocations, between);
    advice->cure = mem_format("dispatch all %" PRIu64 " groups at once, and let each %s by "
                              "gl_WorkGroupID",
                              run->groups,
                              run->updates ? "pick its constants from an array"
                                           : "work out its offsets, or read them from an array,");
}

void run_end(SmallRun *run) {
    const Examined *first = &run->first;
    Advice *advice = run->length < MIN_RUN
                         ? nullptr
                         : advice_count(first->adviser, ADVICE_SMALL_DISPATCHES, first->use,
                                        &first->ref, first->command->site);
    if (advice)
        describe(advice, run);
    run->length = run->barriers = run->updates = run->pending_barriers = run->pending_updates = 0;
    run->groups = 0;
}
