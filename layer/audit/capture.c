#include "audit/capture.h"

#include "audit/audit.h"
#include "state/queue.h"

// A shape is new until it has been captured this often: the second time shows what one repeat
// needs of the one before. Repeats may then fill this share of the trace before they are folded.
enum { NEW_CAPTURES = 2, REPEAT_SHARE = 8 };

void capture_init(Capture *capture, const Device *device, Capacity capacity) {
    capture->last_recording = capture->last_shape = NO_INDEX;
    capture->trace.device = device->number;
    capture->trace.method = settings.timing;
    capture->trace.capacity = capacity;
    capture->trace.subgroup_size = device->subgroup_size;
    capture->trace.is_software = device->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
}

static bool in_range(NumberRange range, uint64_t number) {
    return number >= range.first && number <= range.last;
}

bool audit_in_window(const Batch *batch) {
    return in_range(settings.capture_submissions, batch->submission) &&
           in_range(settings.capture_frames, batch->frame);
}

// Runs for every command that is submitted, so it has one multiplication for each.
static uint64_t hash_shape(const Log *log) {
    uint64_t hash = log->commands.count;
    const Command *end = log->commands.items + log->commands.count;
    for (const Command *command = log->commands.items; command < end; command++) {
        uint64_t word = (uint64_t)command->shader_serial << 32 ^ command->site << 4 ^ command->kind;
        if (command->kind == COMMAND_DISPATCH) {
            const uint32_t *groups = ((const DispatchData *)log_payload(log, command))->groups;
            word += ((uint64_t)groups[0] << 16) + ((uint64_t)groups[1] << 40) +
                    ((uint64_t)groups[2] << 52);
        }
        hash = hash_mix(hash, word);
    }
    return hash;
}

// Only these can differ between executions of one recording.
static uint64_t hash_varying_accesses(const Log *log) {
    uint64_t hash = 0;
    if (!log->late.count && settings.access != ACCESS_OBSERVED)
        return hash;
    VEC_EACH (command, log->commands) {
        for (uint32_t i = 0; command_is_work(command) && i < command->count; i++) {
            const Access *access = &log->accesses.items[command->first + i];
            hash =
                hash_mix(hash + access->range.begin, access->range.end << 8 | access->access_class);
        }
    }
    return hash;
}

// `position` is where the log is about to run. Null if memory ran out.
static const LogNote *note_log(Capture *capture, const Log *log, uint64_t position) {
    while (capture->notes.count <= log->id)
        if (!VEC_PUSH(capture->notes, (LogNote){}))
            return nullptr;
    LogNote *note = &capture->notes.items[log->id];
    uint64_t first = log->first_position ? log->first_position : position;
    if (note->first_position != first)
        *note = (LogNote){first, log->commands.count ? hash_shape(log) : 0, NO_INDEX};
    return note;
}

// The position before which the host had seen all of the queue's work finish.
static uint64_t completed_on(const Capture *capture, const Batch *batch, const Queue *queue) {
    const Timeline *timeline = queue->timeline;
    uint64_t least = UINT64_MAX, most = 0;
    for (int writes = 0; timeline && writes < 2; writes++) {
        EACH_BIT (index, writes ? timeline->used_classes & WRITE_CLASSES : timeline->used_stages) {
            unsigned lane = writes ? timeline->class_lanes[index] : timeline->stage_lanes[index];
            uint64_t seen = lane < batch->host.count ? batch->host.items[lane] : 0;
            least = MIN(least, seen);
            most = MAX(most, seen);
        }
    }
    // A signal of all stages raises every lane that existed at the time.
    uint64_t completed = capture->has_narrow_signals ? MIN(least, most) : most;
    uint64_t last = capture->trace.queues.items[queue->number].last_position;
    return !last || completed > last ? queue->device->engine.position + 1 : completed;
}

static bool is_idle(const Capture *capture, const Batch *batch) {
    const Device *device = batch->queue->device;
    VEC_EACH (queue, device->queue_list)
        if (completed_on(capture, batch, *queue) <= device->engine.position)
            return false;
    return true;
}

static Span add_completed(Capture *capture, const Batch *batch) {
    Span span = {capture->trace.numbers.count};
    VEC_EACH (queue, batch->queue->device->queue_list)
        span.count += TRACE_PUSH(&capture->trace, numbers, completed_on(capture, batch, *queue));
    return span;
}

static void open_hole(Capture *capture, const Batch *batch, Span completed) {
    Device *device = batch->queue->device;
    Step *hole = trace_add_step(&capture->trace, STEP_HOLE, 0, device->engine.position + 1);
    // Batches that are still parked may have been submitted when the host had seen less.
    if (hole && device->parked_count <= 1)
        hole->numbers = completed;
    capture->is_in_hole = true;
}

static void add_wait(Capture *capture, const Batch *batch, uint8_t kind, const Scope *scope,
                     const Clock *clock) {
    Trace *trace = &capture->trace;
    Step *step = trace_add_step(trace, kind, batch->queue->number,
                                batch->queue->device->engine.position + 1);
    if (!step)
        return;
    step->scope = scope;
    step->site = kind == STEP_HOST_WAIT ? capture->host_wait_site : batch->call.site;
    step->numbers =
        trace_add_numbers(trace, clock ? clock->items : nullptr, clock ? clock->count : 0);
}

static void begin_submission(Capture *capture, const Batch *batch, Run run) {
    Trace *trace = &capture->trace;
    Submission submission = {.run = run,
                             .frame = batch->frame,
                             .site = batch->call.site,
                             .host_wait = trace->steps.count,
                             .commands = {trace->steps.count},
                             .completed = add_completed(capture, batch),
                             .queue = (uint8_t)batch->queue->number,
                             .follows_hole = capture->is_in_hole,
                             .starts_afresh =
                                 is_idle(capture, batch) || batch->frame != capture->frame};
    add_wait(capture, batch, STEP_HOST_WAIT, scope_full(), &batch->host);
    trace->failed |= !index_set(&trace->submission_index, run.submission, trace->submissions.count);
    if (trace->failed || !TRACE_PUSH(trace, submissions, submission))
        return;
    trace->last_captured = MAX(trace->last_captured, run.submission);
    trace->shapes.items[run.shape].captured++;
    capture->is_in_hole = false;
    capture->fate = BATCH_CAPTURED;
}

// Counts a submission in the window. `run->shape` stays NO_INDEX if it is new and has no room.
static void count_run(Capture *capture, uint64_t hash, Run *run) {
    Trace *trace = &capture->trace;
    run->shape =
        hash == capture->last_hash ? capture->last_shape : index_find(&capture->shape_index, hash);
    if (run->shape == NO_INDEX && !trace_is_full(trace) && TRACE_PUSH(trace, shapes, (Shape){}) &&
        index_set(&capture->shape_index, hash, trace->shapes.count - 1))
        run->shape = trace->shapes.count - 1;
    capture->last_hash = hash;
    capture->last_shape = run->shape;
    if (run->shape == NO_INDEX)
        return;
    run->ordinal = ++trace->shapes.items[run->shape].count;
    trace->recent[run->submission % RECENT_RUNS] = *run;
    if (trace->shapes.items[run->shape].captured < NEW_CAPTURES)
        capture->repeated_nodes = 0;
}

static void begin_work(Capture *capture, const Batch *batch) {
    Trace *trace = &capture->trace;
    Run run = {batch->submission, batch->queue->device->engine.position + 1, .shape = NO_INDEX};
    uint64_t hash = batch->queue->number, position = run.first_position;
    bool needs_watching = trace->secondary_barriers.entries;
    VEC_EACH (log, batch->logs) {
        const LogNote *note = note_log(capture, *log, position);
        trace->failed |= !note;
        hash = hash_mix(hash, note ? note->shape_hash : 0);
        needs_watching |= note && note->recording != NO_INDEX;
        position += (*log)->commands.count;
    }
    if (trace->failed)
        return;
    if (needs_watching || capture->last_recording != NO_INDEX)
        capture->is_idle = is_idle(capture, batch);
    if (capture->last_recording != NO_INDEX && !capture->is_idle)
        trace->recordings.items[capture->last_recording].precedes_unknown = true;
    capture->last_recording = NO_INDEX;
    if (audit_in_window(batch))
        count_run(capture, hash, &run);
    if (run.shape != NO_INDEX && capture->repeated_nodes <= settings.graph_nodes / REPEAT_SHARE &&
        !trace_is_full(trace)) {
        begin_submission(capture, batch, run);
    } else {
        (*(run.shape == NO_INDEX ? &trace->left_out_submissions : &trace->folded_submissions))++;
        capture->fate = needs_watching ? BATCH_WATCHED : BATCH_IGNORED;
        if (!capture->is_in_hole)
            open_hole(capture, batch, add_completed(capture, batch));
    }
    capture->frame = batch->frame;
    if (position > run.first_position)
        trace->queues.items[batch->queue->number].last_position = position - 1;
}

static void begin_batch(Capture *capture, const Batch *batch) {
    Trace *trace = &capture->trace;
    capture->fate = BATCH_IGNORED;
    while (trace->queues.count < batch->queue->device->queue_list.count)
        if (!TRACE_PUSH(trace, queues, (TraceQueue){}))
            return;
    if (batch->logs.count)
        begin_work(capture, batch);
    else if (capture->is_in_hole)
        return;
    else if (!trace_is_full(trace))
        capture->fate = BATCH_CAPTURED;
    else if (batch->waits.count)
        open_hole(capture, batch, add_completed(capture, batch));
}

static void watch_execution(Capture *capture, const Batch *batch, const Log *log) {
    Trace *trace = &capture->trace;
    if (capture->last_recording != NO_INDEX)
        trace->recordings.items[capture->last_recording].precedes_unknown = true;
    capture->last_recording = capture->notes.items[log->id].recording;
    if (capture->last_recording != NO_INDEX) {
        Recording *recording = &trace->recordings.items[capture->last_recording];
        recording->follows_unknown |= !capture->is_idle || batch->waits.count;
        recording->has_other_accesses |= hash_varying_accesses(log) != recording->access_hash;
    } else if (trace->secondary_barriers.entries) {
        VEC_EACH (command, log->commands) {
            uint32_t recorded = command->kind == COMMAND_BARRIER && command->copy_of
                                    ? index_find(&trace->secondary_barriers, command->copy_of)
                                    : NO_INDEX;
            if (recorded != NO_INDEX)
                trace->ran_unseen.items[recorded] = true;
        }
    }
    capture->is_idle = false;
}

static bool has_barrier(const Trace *trace, Span steps) {
    EACH_IN(i, steps)
    if (step_is_barrier(&trace->steps.items[i]))
        return true;
    return false;
}

static void capture_execution(Capture *capture, const Batch *batch, const Execution *execution) {
    Trace *trace = &capture->trace;
    LogNote *note = &capture->notes.items[execution->log->id];
    uint32_t nodes_before = trace->node_count;
    repeats_decline(&batch->queue->device->repeats);
    Span span = trace_add_execution(
        trace, batch->queue->device, execution,
        note->recording == NO_INDEX ? (Span){} : trace->recordings.items[note->recording].commands);
    Submission *submission = &trace->submissions.items[trace->submissions.count - 1];
    if (!submission->commands.count)
        submission->commands.first = span.first;
    submission->commands.count += span.count;
    Shape *shape = &trace->shapes.items[submission->run.shape];
    if (shape->captured == 1 && !shape->times)
        shape->command_count = submission->commands.count;
    if (shape->captured > NEW_CAPTURES)
        capture->repeated_nodes += MAX(trace->node_count - nodes_before, 1);
    if (note->recording == NO_INDEX && has_barrier(trace, span) &&
        TRACE_PUSH(trace, recordings, (Recording){span, hash_varying_accesses(execution->log)}))
        note->recording = trace->recordings.count - 1;
    if (span.count < execution->command_count)
        open_hole(capture, batch, submission->completed);
    trace->left_out_commands += execution->command_count - span.count;
    capture->is_idle = false;
}

static void add_execution(Capture *capture, const Batch *batch, const Execution *execution) {
    bool is_first =
        !capture->is_in_hole && capture->notes.items[execution->log->id].recording == NO_INDEX;
    if (!capture->is_in_hole)
        capture_execution(capture, batch, execution);
    else if (capture->fate == BATCH_CAPTURED)
        capture->trace.left_out_commands += execution->command_count;
    // If it was cut short, the barriers that an earlier capture has of its rest ran unseen.
    if (capture->is_in_hole && !is_first && !capture->trace.failed)
        watch_execution(capture, batch, execution->log);
}

static bool is_narrow(const Scope *scope) {
    return !(scope->src_stages & BIT(STAGE_TRANSITION));
}

bool capture_skips(Capture *capture, const Notice *notice) {
    switch (notice->type) {
    case NOTICE_BATCH_BEGIN:
        return false;
    case NOTICE_EXECUTION:
        return capture->fate == BATCH_IGNORED;
    case NOTICE_HOST_WAITED:
        capture->host_wait_site = notice->host_call->site;
        return true;
    case NOTICE_HOST_SAW:
        return notice->signal || capture->trace.has_polled_events;
    case NOTICE_SIGNAL:
        if (!notice->batch)
            return capture->trace.has_outside_signals;
        capture->has_narrow_signals |= is_narrow(notice->scope);
        return capture->fate != BATCH_CAPTURED || !is_narrow(notice->scope);
    case NOTICE_WAIT:
    case NOTICE_HAZARDS:
    case NOTICE_BATCH_END:
        return capture->fate != BATCH_CAPTURED;
    default:
        return true;
    }
}

void capture_notice(Capture *capture, Device *device, const Notice *notice) {
    Trace *trace = &capture->trace;
    const Batch *batch = notice->batch;
    if (notice->type == NOTICE_BATCH_BEGIN) {
        begin_batch(capture, batch);
    } else if (notice->type == NOTICE_EXECUTION) {
        add_execution(capture, batch, notice->execution);
    } else if (notice->type == NOTICE_HAZARDS) {
        if (trace->submissions.count)
            trace_add_hazards(trace, device, notice);
    } else if (notice->type == NOTICE_WAIT) {
        trace->has_outside_signals |= !notice->signal;
        add_wait(capture, batch, STEP_SEMAPHORE_WAIT, notice->scope, notice->clock);
    } else if (notice->type == NOTICE_HOST_SAW) {
        trace->has_polled_events = capture->has_narrow_signals = true;
    } else if (notice->type == NOTICE_BATCH_END) {
        trace->queues.items[batch->queue->number].lanes = *batch->queue->timeline;
        trace->failed |= engine_failed(&device->engine);
        capture->fate = BATCH_IGNORED;
    } else if (!batch) {
        trace->has_outside_signals = true;
    } else if (!capture->is_in_hole) {
        add_wait(capture, batch, STEP_NARROW_SIGNAL, notice->scope, nullptr);
    }
}

void capture_end(Capture *capture) {
    VEC_FREE(capture->notes);
    index_free(&capture->shape_index);
}
