// The methods that measure on the device, as a client of the instrument.
#include <utlist.h>

#include "active/timing/results.h"
#include "audit/audit.h"
#include "spirv/rewrite/clock.h"

enum {
    BUDGET_BYTES = 64 << 20,
    SAMPLED_GROUPS = 64,
    LONG_SUBGROUP_NS = 32000,
    SMALL_COPY_SIZE = 1 << 20, // Bytes or texels, read and written.
    FIRST_SMALL_COPIES = 64,
    SMALL_COPIES_PER_SAMPLE = 8,
};

static void notes_free(Notes *notes) {
    VEC_FREE(notes->commands);
    VEC_FREE(notes->starts);
    free(notes);
}

static bool note_log(Timer *timer, Notes *notes, const Log *log) {
    if (!VEC_RESERVE(notes->commands, log->commands.count))
        return false;
    VEC_EACH (command, log->commands)
        notes->commands.items[notes->commands.count++] =
            (CommandNote){command->kind == COMMAND_DISPATCH
                              ? figures_of_shader(timer->figures, command_shader(command))
                              : nullptr,
                          .kind = command->kind};
    return VEC_PUSH(notes->starts, notes->commands.count);
}

static bool is_all_clocked(const Timer *timer, const Run *run, const Notes *notes) {
    if (timer->method != TIMING_CLOCK || !shader_clock_is_timestamps(&timer->shader_clock))
        return false;
    uint32_t work_count = 0;
    VEC_EACH (command, notes->commands)
        work_count += command->kind < COMMAND_BARRIER;
    VEC_EACH (block, run->blocks)
        if (!block->data || block->is_shared)
            return false;
    return work_count && work_count == run->blocks.count;
}

static bool is_small_copy(const Batch *batch) {
    uint64_t size = 0;
    VEC_EACH (log, batch->logs) {
        VEC_EACH (command, (*log)->commands)
            if (command_is_work(command) &&
                (command->kind != COMMAND_TRANSFER || command->unresolved))
                return false;
        VEC_EACH (access, (*log)->accesses)
            size = add_saturating(size, access->range.end - access->range.begin);
    }
    return size <= SMALL_COPY_SIZE;
}

// Timestamps take longer than a small copy, and the host often waits for it at once. The sample is
// drawn at random, as every n-th could always be the same submission of a frame.
static bool is_left_out(Timer *timer, const Batch *batch) {
    return timer->method == TIMING_CLOCK && is_small_copy(batch) &&
           ++timer->small_copy_count > FIRST_SMALL_COPIES &&
           hash_mix(hash_mix(0, timer->small_copy_count), 0) % SMALL_COPIES_PER_SAMPLE;
}

static void take_notes(void *context, Device *, const Batch *batch, Run *run) {
    Timer *timer = context;
    run->has_stamps = timer->figures && audit_in_window(batch) && !is_left_out(timer, batch);
    Notes *notes = run->has_stamps ? NEW(Notes) : nullptr;
    if (!notes)
        return;
    uint32_t end = run->first_execution + run->execution_count;
    *notes =
        (Notes){batch->submission, run->first_execution, .ends_batch = end == batch->logs.count};
    bool is_whole = VEC_PUSH(notes->starts, 0);
    figures_lock();
    for (uint32_t i = run->first_execution; i < end && is_whole; i++)
        is_whole = note_log(timer, notes, batch->logs.items[i]);
    figures_unlock();
    if (!is_whole) {
        notes_free(notes);
        return;
    }
    DL_PREPEND(timer->notes, notes);
    run->user = notes;
    // Timestamps are the dearest part of a run.
    notes->is_all_clocked = is_all_clocked(timer, run, notes);
    run->has_stamps = !notes->is_all_clocked;
}

// The newest come first, and a batch is nearly always analysed at once.
static void note_positions(Timer *timer, const Execution *execution) {
    for (Notes *notes = timer->notes; notes && notes->submission >= execution->submission;
         notes = notes->next) {
        if (notes->submission != execution->submission)
            continue;
        uint32_t index = notes->analysed++ - notes->first_execution;
        if (index >= notes->starts.count - 1)
            continue;
        for (uint32_t at = notes->starts.items[index]; at < notes->starts.items[index + 1]; at++)
            notes->commands.items[at].position =
                execution->first_position + (at - notes->starts.items[index]);
    }
}

void device_timer_notify(Timer *timer, const Notice *notice) {
    if (notice->type == NOTICE_EXECUTION) {
        note_positions(timer, notice->execution);
    } else if (notice->type == NOTICE_SUBMIT && notice->batch->logs.count &&
               audit_in_window(notice->batch)) {
        figures_lock();
        timer->figures->submission_count++;
        figures_unlock();
    }
}

static void collect(void *context, Device *, const Run *run) {
    Timer *timer = context;
    Notes *notes = run->user;
    QueueTimer *queue = timer_queue(timer, run->queue->number);
    if (queue && !notes)
        queue->start_ns = 0;
    if (!notes)
        return;
    results_read(timer, run, notes);
    DL_DELETE(timer->notes, notes);
    notes_free(notes);
}

static void rewrite(void *context, Rewriter *rewriter, const Shader *shader, void **) {
    const Device *device = ((const Timer *)context)->device;
    const VkPhysicalDeviceProperties *properties = &device->properties;
    // A software driver gives each thread a range of workgroups, so any may be the first or last.
    bool is_software = properties->deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    uint32_t subgroup_size = shader->required_subgroup_size  ? shader->required_subgroup_size
                             : device->min_subgroup_size > 1 ? device->min_subgroup_size
                                                             : MAX(device->subgroup_size, 1);
    clock_pass(rewriter, &(ClockOptions){subgroup_size, is_software ? INT32_MAX : SAMPLED_GROUPS,
                                         (uint32_t)(LONG_SUBGROUP_NS /
                                                    MAX(properties->limits.timestampPeriod, 1))});
}

static uint64_t prepare_dispatch(void *, CommandBuffer *, const Command *, void *,
                                 uint64_t *cookie) {
    *cookie = 0;
    return sizeof(ClockBlock);
}

bool device_timer_attach(Timer *timer) {
    static const StampPolicy STAMPS[] = {[TIMING_CLOCK] = STAMPS_AT_ENDS,
                                         [TIMING_BARRIERS] = STAMPS_AT_BARRIERS,
                                         [TIMING_ISOLATED] = STAMPS_ISOLATED};
    timer->timebase.ns_per_tick = timer->device->properties.limits.timestampPeriod;
    return instrument_attach(
        timer->device, &(InstrumentClient){timer, BUDGET_BYTES, STAMPS[timer->method],
                                           timer->method == TIMING_CLOCK ? rewrite : nullptr,
                                           .prepare_dispatch = prepare_dispatch, .fill = take_notes,
                                           .fills_nothing = true, .collect = collect});
}

void device_timer_free(Timer *timer) {
    for (Notes *notes = timer->notes, *next; notes; notes = next) {
        next = notes->next;
        notes_free(notes);
    }
    VEC_FREE(timer->starts);
    VEC_FREE(timer->ends);
    VEC_FREE(timer->for_audit);
}
