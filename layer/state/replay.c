#include "state/replay.h"

#include "state/wildcard.h"

enum { MAX_EVENTS_PER_WAIT = 256, MAX_COMMANDS_BETWEEN = 1 << 14 };

void replay_collect_hazard(void *context, const Hazard *hazard) {
    Device *device = context;
    if (device->hazards.count < MAX_HAZARDS_PER_COMMAND)
        (void)VEC_PUSH(device->hazards, *hazard);
}

void replay_report_hazards(Device *device, const CommandRef *command) {
    if (device->hazards.count)
        device_notify(device, &(Notice){NOTICE_HAZARDS, .command = command,
                                        .hazards = device->hazards.items,
                                        .hazard_count = device->hazards.count});
    device->hazards.count = 0;
}

static inline void replay_work(Device *device, Timeline *timeline, const Log *log,
                               const Command *command, uint64_t origin) {
    uint32_t count = command->count;
    const Access *accesses = count ? log->accesses.items + command->first : nullptr;
    if (UNLIKELY(device->wildcard_mask))
        accesses = wildcards_mirror_accesses(device, accesses, &count);
    engine_work(&device->engine, timeline, accesses, count, origin);
}

static inline void replay_barrier(Device *device, Timeline *timeline, const Log *log,
                                  const Command *command, const EventState *const *events,
                                  uint32_t event_count, uint64_t origin) {
    uint32_t count = command->count;
    const Dependency *dependencies = count ? log->dependencies.items + command->first : nullptr;
    if (UNLIKELY(device->wildcard_mask))
        dependencies = wildcards_mirror_dependencies(device, dependencies, &count);
    engine_barrier(&device->engine, timeline, dependencies, count, events, event_count, origin);
    if (UNLIKELY(command->flags & COMMAND_UNSEEN_SYNC)) {
        device_lose_coverage(device, "unknown_barrier",
                             "barriers with a structure that this build cannot read");
        device_doubt(device, device->engine.position,
                     "a barrier between them has a structure that this build cannot read");
    }
}

static void replay_event(Device *device, Timeline *timeline, const Log *log, const Command *command,
                         uint64_t origin) {
    const EventData *data = log_payload(log, command);
    const EventState *states[MAX_EVENTS_PER_WAIT];
    uint32_t count = 0;
    for (uint32_t i = 0; i < MIN(data->count, MAX_EVENTS_PER_WAIT); i++)
        if (data->events[i]->object.handle)
            states[count++] = &data->events[i]->state;
    if (command->kind == COMMAND_WAIT_EVENTS) {
        replay_barrier(device, timeline, log, command, states, count, origin);
    } else if (count && command->kind == COMMAND_SET_EVENT) {
        engine_set_event(&device->engine, timeline, &data->events[0]->state, data->stages);
    } else {
        device->engine.position++;
        if (count)
            data->events[0]->state.timeline = nullptr;
    }
}

void replay_log(const Batch *batch, Log *log) {
    Device *device = batch->queue->device;
    Timeline *timeline = batch->queue->timeline;
    Execution *execution = &device->recent[device->execution_count++ % RECENT_EXECUTIONS];
    *execution = (Execution){log, batch->queue, device->engine.position + 1, batch->submission,
                             log->commands.count};
    if (!log->first_position)
        log->first_position = execution->first_position;
    repeats_begin(device, batch->queue, log);
    device_notify(device, &(Notice){NOTICE_EXECUTION, batch, execution});
    bool is_repeat = repeats_skip(&device->repeats);
    if (UNLIKELY(is_repeat))
        device_notify(device, &(Notice){NOTICE_REPEAT, batch, execution});
    uint32_t racy_commands = 0;
    uint64_t forgotten = device->engine.forgotten;
    for (uint32_t i = 0; i < log->commands.count; i++) {
        const Command *command = &log->commands.items[i];
        if (UNLIKELY(is_repeat) && command_is_work(command))
            engine_work_unchecked(&device->engine, timeline,
                                  command->count ? log->accesses.items + command->first : nullptr,
                                  command->count, log_origin(log, i));
        else if (command_is_work(command))
            replay_work(device, timeline, log, command, log_origin(log, i));
        else if (LIKELY(command->kind == COMMAND_BARRIER))
            replay_barrier(device, timeline, log, command, nullptr, 0, log_origin(log, i));
        else
            replay_event(device, timeline, log, command, log_origin(log, i));
        if (LIKELY(!device->hazards.count && !command->unresolved))
            continue;
        CommandRef ref = {log, i, device->engine.position, batch->submission, batch->queue};
        device->hazards.count *= !is_repeat; // Those of layout transitions.
        racy_commands += device->hazards.count > 0;
        replay_report_hazards(device, &ref);
        if (command->unresolved)
            device_notify(device, &(Notice){NOTICE_UNRESOLVED, .command = &ref});
    }
    repeats_end(device, racy_commands);
    if (UNLIKELY(device->engine.forgotten != forgotten))
        device_lose_coverage(device, "history_limit",
                             "times that past accesses were dropped, as too many separate "
                             "ranges were in flight");
    if (UNLIKELY(engine_failed(&device->engine)))
        device_lose_coverage(device, "engine_failed",
                             "command buffers were not checked, for lack of memory or as the "
                             "device has too many queues");
}

static const Execution *execution_back(const Device *device, uint64_t age) {
    return age < MIN(device->execution_count, RECENT_EXECUTIONS)
               ? &device->recent[(device->execution_count - 1 - age) % RECENT_EXECUTIONS]
               : nullptr;
}

static bool is_current(const Log *log, uint64_t position) {
    return log->first_position && log->first_position <= position;
}

CommandRef replay_find_command(const Device *device, const Use *use) {
    const Log *log = device->logs.items[use->origin >> 32];
    CommandRef ref = {is_current(log, use->position) ? log : nullptr, (uint32_t)use->origin,
                      use->position};
    if (ref.index >= log->commands.count)
        ref.log = nullptr;
    VEC_EACH (queue, device->queue_list)
        if ((*queue)->timeline && (*queue)->timeline->index == use->timeline)
            ref.queue = *queue;
    const Execution *execution;
    for (uint64_t age = 0;
         ref.queue && !ref.submission && (execution = execution_back(device, age)); age++)
        if (execution->first_position <= use->position)
            ref.submission = execution->submission;
    return ref;
}

bool replay_each_between(const Device *device, const Queue *queue, uint64_t after, uint64_t before,
                         void (*visit)(void *context, const CommandRef *command), void *context) {
    bool complete = true;
    uint32_t budget = MAX_COMMANDS_BETWEEN;
    const Execution *execution;
    for (uint64_t age = 0; (execution = execution_back(device, age)); age++) {
        uint64_t first = execution->first_position;
        bool readable = is_current(execution->log, first) &&
                        execution->command_count == execution->log->commands.count;
        complete &= readable || execution->queue != queue;
        for (uint64_t at = MIN(first + execution->command_count, before);
             readable && execution->queue == queue && at-- > MAX(first, after + 1);) {
            if (!budget--)
                return false;
            visit(context, &(CommandRef){execution->log, (uint32_t)(at - first), at,
                                         execution->submission, queue});
        }
        if (first <= after)
            return complete;
    }
    return complete && device->execution_count <= RECENT_EXECUTIONS;
}
