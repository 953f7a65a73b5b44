#include "audit/trace.h"

#include "state/queue.h"
#include "state/wildcard.h"

// The limits on a trace are multiples of the graph_nodes setting, with some room for small values.
enum { STEPS_PER_NODE = 6, ENTRIES_PER_NODE = 32, SPARE = 256, MAX_HAZARDS_PER_STEP = 32 };

// An observed dispatch may touch thousands of separate ranges.
uint64_t trace_size_in_nodes() {
    enum { MIN_IF_OBSERVED = 16000 };
    return MAX(settings.graph_nodes, settings.access == ACCESS_OBSERVED ? MIN_IF_OBSERVED : 0);
}

bool trace_is_full(const Trace *trace) {
    uint64_t entries = (uint64_t)trace->accesses.count + trace->dependencies.count +
                       trace->numbers.count / 4 + trace->hazards.count / 4;
    return trace->failed || trace->node_count >= settings.graph_nodes ||
           trace->steps.count >= settings.graph_nodes * STEPS_PER_NODE + SPARE ||
           entries >= trace_size_in_nodes() * ENTRIES_PER_NODE + SPARE;
}

Step *trace_add_step(Trace *trace, uint8_t kind, uint32_t queue, uint64_t position) {
    Step step = {.position = position,
                 .label = NO_INDEX,
                 .shader = NO_INDEX,
                 .submission = NO_INDEX,
                 .kind = kind,
                 .queue = (uint8_t)queue};
    return TRACE_PUSH(trace, steps, step) ? &trace->steps.items[trace->steps.count - 1] : nullptr;
}

Span trace_add_numbers(Trace *trace, const uint64_t *numbers, uint32_t count) {
    Span span = {trace->numbers.count};
    while (span.count < count && TRACE_PUSH(trace, numbers, numbers[span.count]))
        span.count++;
    return span;
}

static uint32_t resource_index(Trace *trace, Device *device, uint32_t id, uint64_t address) {
    const Resource *live = resource_by_id(device, id);
    uint64_t key = hash_mix(id, live ? hash_mix(live->range.begin, live->object.generation) : 0);
    uint32_t index = index_find(&trace->resource_index, key);
    if (index != NO_INDEX)
        return index;
    trace->failed |= !VEC_RESERVE(trace->resources, 1) ||
                     !index_set(&trace->resource_index, key, trace->resources.count);
    if (trace->failed)
        return 0;
    trace->resources.items[trace->resources.count] = resource_describe(device, id, address);
    return trace->resources.count++;
}

static uint32_t shader_index(Trace *trace, const Shader *shader) {
    uint32_t index = shader ? index_find(&trace->shader_index, shader->serial) : NO_INDEX;
    if (!shader || index != NO_INDEX)
        return index;
    GraphShader *copy = VEC_RESERVE(trace->shaders, 1) ? NEW(GraphShader) : nullptr;
    if (!copy || !index_set(&trace->shader_index, shader->serial, trace->shaders.count)) {
        free(copy);
        return NO_INDEX;
    }
    trace->shaders.items[trace->shaders.count] = copy;
    *copy =
        (GraphShader){.name = shader_name(shader) ? mem_copy_text(shader_name(shader)) : nullptr};
    if (shader->analysis) {
        copy->hash = shader->analysis->hash;
        memcpy(copy->workgroup_size, shader->analysis->info->workgroup_size,
               sizeof copy->workgroup_size);
    }
    return trace->shaders.count++;
}

static uint32_t label_index(Trace *trace, const Log *log, uint32_t label) {
    char *text = log_label_text(log, label);
    uint64_t key = hash_text(0, text);
    uint32_t index = text ? index_find(&trace->label_index, key) : NO_INDEX;
    if (text && index == NO_INDEX && VEC_RESERVE(trace->labels, 1) &&
        index_set(&trace->label_index, key, trace->labels.count)) {
        trace->labels.items[trace->labels.count] = text;
        return trace->labels.count++;
    }
    free(text);
    return index;
}

static void add_access(Trace *trace, Device *device, Step *step, Access access) {
    access.resource = resource_index(trace, device, access.resource, access.range.begin);
    trace->queues.items[step->queue].classes |= BIT(access.access_class);
    step->accesses.count += TRACE_PUSH(trace, accesses, access);
}

static void copy_work(Trace *trace, Device *device, Step *step, const Log *log,
                      const Command *command) {
    uint32_t count = command->count;
    const Access *accesses = count ? log->accesses.items + command->first : nullptr;
    if (device->wildcard_mask)
        accesses = wildcards_mirror_accesses(device, accesses, &count);
    for (uint32_t i = 0; i < count; i++) {
        add_access(trace, device, step, accesses[i]);
        // The array's elements can change between submissions, which a trace does not record.
        if (accesses[i].flags & ACCESS_WILDCARD && !step->unresolved)
            step->unresolved = "it may use any element of a large descriptor array";
    }
    step->shader = shader_index(trace, command_shader(command));
    const DispatchData *data =
        command->kind == COMMAND_DISPATCH ? log_payload(log, command) : nullptr;
    if (data && !data->is_indirect)
        memcpy(step->groups, data->groups, sizeof step->groups);
}

static void copy_barrier(Trace *trace, Device *device, Step *step, const Log *log,
                         const Command *command) {
    uint32_t count = command->count;
    const Dependency *entries = count ? log->dependencies.items + command->first : nullptr;
    if (device->wildcard_mask)
        entries = wildcards_mirror_dependencies(device, entries, &count);
    step->dependencies.first = trace->dependencies.count;
    for (uint32_t i = 0; i < count; i++) {
        step->dependencies.count += TRACE_PUSH(trace, dependencies, entries[i]);
        if (entries[i].flags & DEPENDENCY_TRANSITION && entries[i].range.end)
            add_access(trace, device, step, transition_access(&entries[i]));
    }
}

// A secondary's barrier is one recorded command, however many primaries it is copied into.
static uint32_t new_recorded(Trace *trace, const Command *command) {
    uint32_t index =
        command->copy_of ? index_find(&trace->secondary_barriers, command->copy_of) : NO_INDEX;
    if (index != NO_INDEX)
        return index;
    index = trace->ran_unseen.count;
    if (TRACE_PUSH(trace, ran_unseen, false) && command->copy_of)
        trace->failed |= !index_set(&trace->secondary_barriers, command->copy_of, index);
    return index;
}

// The step that left the event set, or NO_INDEX. The event itself still has the state that it had
// before step `first`.
static uint32_t setter_of(const Trace *trace, const Event *event, uint32_t first) {
    uint32_t index = index_find(&trace->event_steps, (uintptr_t)event);
    if (index == NO_INDEX || trace->steps.items[index].kind != COMMAND_SET_EVENT)
        return NO_INDEX;
    return index >= first || (event->state.timeline &&
                              event->state.position == trace->steps.items[index].position)
               ? index
               : NO_INDEX;
}

static bool is_set(const Trace *trace, const Event *event, uint32_t first) {
    uint32_t index = index_find(&trace->event_steps, (uintptr_t)event);
    return index != NO_INDEX && index >= first ? trace->steps.items[index].kind == COMMAND_SET_EVENT
                                               : event->state.timeline != nullptr;
}

static void copy_events(Trace *trace, Step *step, const EventData *data, uint32_t first) {
    step->stages = data->stages;
    step->numbers.first = trace->numbers.count;
    for (uint32_t i = 0; i < data->count; i++) {
        const Event *event = data->events[i];
        uint32_t setter = setter_of(trace, event, first);
        if (step->kind == COMMAND_WAIT_EVENTS && setter != NO_INDEX)
            step->numbers.count += TRACE_PUSH(trace, numbers, setter);
        else if (step->kind == COMMAND_RESET_EVENT ||
                 (step->kind == COMMAND_SET_EVENT && !is_set(trace, event, first)))
            trace->failed |=
                !index_set(&trace->event_steps, (uintptr_t)event, trace->steps.count - 1);
    }
}

Span trace_add_execution(Trace *trace, Device *device, const Execution *execution, Span earlier) {
    const Log *log = execution->log;
    Span span = {trace->steps.count};
    for (uint32_t i = 0; i < log->commands.count; i++) {
        const Command *command = &log->commands.items[i];
        // A submission that has just the allowed number of nodes keeps its last barrier.
        bool fits =
            !trace_is_full(trace) || (!command_is_work(command) && i &&
                                      step_is_work(&trace->steps.items[span.first + i - 1]));
        Step *step = fits && !trace->failed
                         ? trace_add_step(trace, command->kind, execution->queue->number,
                                          execution->first_position + i)
                         : nullptr;
        if (!step)
            break;
        step->name = command->name;
        step->unresolved = command->unresolved;
        step->site = command->site;
        step->flags = command->flags;
        step->index = i;
        step->submission = trace->submissions.count - 1;
        step->label = i && command->label == command[-1].label
                          ? step[-1].label
                          : label_index(trace, log, command->label);
        step->accesses.first = trace->accesses.count;
        if (command_is_work(command))
            copy_work(trace, device, step, log, command);
        if (step_is_barrier(step)) {
            copy_barrier(trace, device, step, log, command);
            step->recorded = i < earlier.count ? trace->steps.items[earlier.first + i].recorded
                                               : new_recorded(trace, command);
        }
        if (command->kind > COMMAND_BARRIER)
            copy_events(trace, step, log_payload(log, command), span.first);
        trace->node_count += step_is_node(step);
        span.count++;
    }
    return span;
}

static bool has_hazard(const Trace *trace, const Step *step, SeenHazard wanted) {
    EACH_IN(i, step->hazards) {
        const SeenHazard *seen = &trace->hazards.items[i];
        if (seen->earlier == wanted.earlier && seen->resource == wanted.resource &&
            seen->kind == wanted.kind && seen->access_class == wanted.access_class)
            return true;
    }
    return false;
}

void trace_add_hazards(Trace *trace, Device *device, const Notice *notice) {
    const Submission *last = &trace->submissions.items[trace->submissions.count - 1];
    uint64_t offset = notice->command->position - last->run.first_position;
    if (!notice->command->queue || offset >= last->commands.count)
        return;
    Step *step = &trace->steps.items[last->commands.first + offset];
    step->hazards = (Span){trace->hazards.count};
    for (uint32_t i = 0; i < notice->hazard_count && !step->has_more_hazards; i++) {
        const Hazard *hazard = &notice->hazards[i];
        SeenHazard seen = {
            hazard->earlier.position,
            resource_index(trace, device, hazard->later.resource, hazard->later.range.begin),
            (uint8_t)hazard->kind, UINT8_MAX, (uint8_t)hazard->earlier.access_class};
        VEC_EACH (queue, device->queue_list)
            if ((*queue)->timeline && (*queue)->timeline->index == hazard->earlier.timeline)
                seen.queue = (uint8_t)(*queue)->number;
        if (has_hazard(trace, step, seen))
            continue;
        step->has_more_hazards = step->hazards.count == MAX_HAZARDS_PER_STEP;
        step->hazards.count += !step->has_more_hazards && TRACE_PUSH(trace, hazards, seen);
    }
}
