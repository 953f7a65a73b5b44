#include "active/timing/results.h"

#include "audit/audit.h"
#include "spirv/rewrite/clock.h"

enum { CALIBRATION_PERIOD_NS = 1000000000 };

static const char SHARED[] = "another execution of its command buffer used the same results";
static const char NO_INVOCATION[] = "none of its invocations ran";
static const char NOT_ALONE[] = "other work lies between the same two barriers";
static const char NO_STAMP[] = "it could not be given timestamps";
static const char LOST[] = "its results were lost";

typedef struct {
    Timer *timer;
    Figures *figures;
    const Run *run;
    const Notes *notes;
} Reading;

// An index into the notes' commands, or their count.
static uint32_t note_index(const Reading *reading, uint32_t execution, uint32_t command) {
    const uint32_t *starts =
        reading->notes->starts.items + (execution - reading->run->first_execution);
    return MIN(starts[0] + command, starts[1]);
}

static uint64_t submission_key(const Reading *reading) {
    return timer_submission_key(reading->timer, reading->run->submission);
}

static uint64_t stamp_ns(const Reading *reading, uint64_t ticks) {
    return timebase_ns(&reading->timer->timebase, ticks);
}

static void tell_audit(const Reading *reading, uint32_t index, uint64_t start_ns, uint64_t end_ns) {
    uint64_t position = reading->notes->commands.items[index].position;
    if (position)
        (void)VEC_PUSH(reading->timer->for_audit, (CommandTime){position, start_ns, end_ns});
}

static void count_dispatch(const Reading *reading, uint32_t index, uint64_t ns) {
    ShaderFigures *shader = reading->notes->commands.items[index].shader;
    reading->figures->timed_dispatches++;
    if (shader)
        samples_add(&shader->duration, submission_key(reading), ns);
}

static void time_dispatch(const Reading *reading, uint32_t index, TickRange stamps) {
    uint64_t start_ns = stamp_ns(reading, stamps.first);
    uint64_t end_ns = MAX(stamp_ns(reading, stamps.last), start_ns);
    count_dispatch(reading, index, end_ns - start_ns);
    tell_audit(reading, index, start_ns, end_ns);
}

static void leave_untimed(const Reading *reading, uint32_t begin, uint32_t end,
                          const char *reason) {
    for (uint32_t i = begin; i < end; i++)
        if (reading->notes->commands.items[i].kind == COMMAND_DISPATCH)
            figures_add_untimed(reading->figures, reason);
}

// Returns why the block holds no times, or null.
static const char *read_block(const Reading *reading, const Block *block, TickRange *ticks) {
    ClockBlock written;
    if (!block->data)
        return block->reason ? block->reason : LOST;
    memcpy(&written, block->data, sizeof written);
    if (block->is_shared || !written.inverted_start)
        return block->is_shared ? SHARED : NO_INVOCATION;
    *ticks = (TickRange){~written.inverted_start, written.end};
    if (!shader_clock_widen(&reading->timer->shader_clock,
                            (TickRange){reading->run->begin_ticks, reading->run->end_ticks}, ticks))
        return "the driver's 32-bit shader clock wrapped";
    ticks->last = MAX(ticks->last, ticks->first);
    return nullptr;
}

// A dispatch overlaps no other if nothing is in flight when it starts, and it ends next.
static void count_overlap(Timer *timer) {
    Figures *figures = timer->figures;
    const uint64_t *starts = timer->starts.items, *ends = timer->ends.items;
    uint32_t count = timer->starts.count, ended = 0;
    sort_numbers(timer->starts.items, count);
    sort_numbers(timer->ends.items, count);
    for (uint32_t i = 0; i < count; i++) {
        while (ended < i && ends[ended] <= starts[i])
            ended++;
        figures->most_in_flight = MAX(figures->most_in_flight, i + 1U - ended);
        figures->overlapping_dispatches += ended < i || (i + 1 < count && starts[i + 1] < ends[i]);
    }
}

// Ends before it begins if no dispatch has times.
static TickRange all_readings(const Reading *reading) {
    TickRange all = {UINT64_MAX, 0}, ticks;
    VEC_EACH (block, reading->run->blocks)
        if (!read_block(reading, block, &ticks))
            all = (TickRange){MIN(all.first, ticks.first), MAX(all.last, ticks.last)};
    return all;
}

static void fit_shader_clock(const Reading *reading, TickRange all) {
    Timer *timer = reading->timer;
    shader_clock_fit(&timer->shader_clock, timer->timebase.mask,
                     (TickRange){reading->run->begin_ticks, reading->run->end_ticks}, all);
    if (timer->shader_clock.is_narrow)
        reading->figures->valid_bits = 32;
    if (!timer->shader_clock.is_separate)
        return;
    double period = timer->timebase.ns_per_tick;
    reading->figures->has_separate_clock = true;
    reading->figures->ns_per_tick = period * timer->shader_clock.stamps_per_tick;
    reading->figures->shader_clock_error_ns =
        MAX(reading->figures->shader_clock_error_ns,
            (uint64_t)MIN((double)timer->shader_clock.error_stamps * period, 0x1p62));
}

static void read_clocks(const Reading *reading) {
    Timer *timer = reading->timer;
    timer->starts.count = timer->ends.count = 0;
    VEC_EACH (block, reading->run->blocks) {
        TickRange ticks;
        const char *reason = read_block(reading, block, &ticks);
        uint32_t index = note_index(reading, block->execution, block->command);
        if (reason || index == reading->notes->commands.count) {
            figures_add_untimed(reading->figures, reason ? reason : LOST);
            continue;
        }
        step_add(&reading->figures->step, ticks.first);
        step_add(&reading->figures->step, ticks.last);
        time_dispatch(reading, index,
                      (TickRange){shader_clock_stamp(&timer->shader_clock, ticks.first),
                                  shader_clock_stamp(&timer->shader_clock, ticks.last)});
        if (VEC_RESERVE(timer->ends, 1) && VEC_PUSH(timer->starts, ticks.first))
            (void)VEC_PUSH(timer->ends, ticks.last);
    }
    count_overlap(timer);
}

// Stamps come in pairs, before and after a dispatch.
static void read_isolated(const Reading *reading) {
    const Run *run = reading->run;
    uint32_t done = 0;
    for (uint32_t i = 0; i + 1 < run->stamps.count; i++) {
        const Stamp *before = &run->stamps.items[i], *after = before + 1;
        uint32_t index = note_index(reading, before->execution, before->command);
        if (index < done || note_index(reading, after->execution, after->command) != index + 1 ||
            after->execution != before->execution)
            continue;
        leave_untimed(reading, done, index, NO_STAMP);
        if (before->is_shared || after->is_shared)
            figures_add_untimed(reading->figures, SHARED);
        else
            time_dispatch(reading, index, (TickRange){before->ticks, after->ticks});
        done = index + 1;
        i++;
    }
    leave_untimed(reading, done, reading->notes->commands.count, NO_STAMP);
}

// The commands between two stamps: first the barriers that the first stamp stands for.
static void read_segment(const Reading *reading, uint32_t begin, uint32_t end, TickRange stamps) {
    const CommandNote *commands = reading->notes->commands.items;
    uint64_t start_ns = stamp_ns(reading, stamps.first);
    uint64_t ns = MAX(stamp_ns(reading, stamps.last), start_ns) - start_ns;
    uint32_t work_count = 0, work = 0;
    for (uint32_t i = begin; i < end; i++) {
        if (commands[i].kind == COMMAND_BARRIER && !work_count)
            tell_audit(reading, i, start_ns, start_ns);
        work = commands[i].kind < COMMAND_BARRIER ? i : work;
        work_count += commands[i].kind < COMMAND_BARRIER;
    }
    if (work_count)
        samples_add(&reading->figures->segments, submission_key(reading), ns);
    if (work_count == 1 && commands[work].kind == COMMAND_DISPATCH)
        count_dispatch(reading, work, ns);
    else
        leave_untimed(reading, begin, end, NOT_ALONE);
}

static void read_barriers(const Reading *reading) {
    const Run *run = reading->run;
    uint32_t begin = 0;
    uint64_t ticks = run->begin_ticks;
    VEC_EACH (stamp, run->stamps) {
        uint32_t end = note_index(reading, stamp->execution, stamp->command);
        if (stamp->is_shared || end < begin)
            continue;
        read_segment(reading, begin, end, (TickRange){ticks, stamp->ticks});
        begin = end;
        ticks = stamp->ticks;
    }
    read_segment(reading, begin, reading->notes->commands.count,
                 (TickRange){ticks, run->end_ticks});
}

static void ask_driver_for_time(Timer *timer) {
    const Device *device = timer->device;
    PFN_vkGetCalibratedTimestampsKHR get = device->next.GetCalibratedTimestampsKHR
                                               ? device->next.GetCalibratedTimestampsKHR
                                               : device->next.GetCalibratedTimestampsEXT;
    VkCalibratedTimestampInfoKHR info = {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_KHR, nullptr,
                                         VK_TIME_DOMAIN_DEVICE_KHR};
    uint64_t ticks, deviation_ns, before_ns = platform_now_ns();
    if (!get || get(device->handle, 1, &info, &ticks, &deviation_ns) != VK_SUCCESS)
        return;
    timer->calibrated_ns = platform_now_ns();
    timebase_bracket(&timer->timebase, ticks, before_ns, timer->calibrated_ns);
    timer->figures->has_driver_calibration = true;
}

static void calibrate(Timer *timer, const Run *run) {
    Timebase *timebase = &timer->timebase;
    Figures *figures = timer->figures;
    // The first call is the slowest, so it comes twice.
    if (timer->can_calibrate && !timer->calibrated_ns)
        ask_driver_for_time(timer);
    if (timer->can_calibrate &&
        (!figures->run_count || run->seen_ns > timer->calibrated_ns + CALIBRATION_PERIOD_NS))
        ask_driver_for_time(timer);
    uint64_t ns = timebase_ns(timebase, run->end_ticks) - timebase_ns(timebase, run->begin_ticks);
    if (!timer->calibrated_ns)
        timebase_bracket(timebase, run->begin_ticks, run->submit_ns,
                         run->seen_ns - MIN(ns, run->seen_ns));
    figures->calibration_error_ns = MAX(figures->calibration_error_ns, timebase->error_ns);
    figures->valid_bits =
        MIN(figures->valid_bits, timer->device->families[run->queue->family].timestampValidBits);
}

static void count_costs(Timer *timer, const Run *run) {
    Figures *figures = timer->figures;
    InstrumentCosts costs = instrument_costs(timer->device);
    figures->twin_count += costs.twin_count - timer->counted.twin_count;
    figures->compile_ns += costs.compile_ns - timer->counted.compile_ns;
    figures->host_overhead_ns += costs.submit_ns - timer->counted.submit_ns;
    figures->run_count++;
    timer->counted = costs;
    if (run->overhead_ticks)
        samples_add(&figures->device_overhead, timer_submission_key(timer, run->submission),
                    timebase_ns(&timer->timebase, run->overhead_ticks + run->begin_ticks) -
                        timebase_ns(&timer->timebase, run->begin_ticks));
}

static void read_run(const Reading *reading) {
    Timer *timer = reading->timer;
    const Run *run = reading->run;
    calibrate(timer, run);
    count_costs(timer, run);
    if (timer->method == TIMING_CLOCK) {
        read_clocks(reading);
        return;
    }
    step_add(&reading->figures->step, run->begin_ticks);
    VEC_EACH (stamp, run->stamps)
        step_add(&reading->figures->step, stamp->ticks);
    step_add(&reading->figures->step, run->end_ticks);
    if (timer->method == TIMING_ISOLATED)
        read_isolated(reading);
    else
        read_barriers(reading);
}

// A run that is all clocked lasts from its first reading to its last, with stamps or without.
// False if it has no times.
static bool find_ends(const Reading *reading, Run *run) {
    const Timer *timer = reading->timer;
    if (timer->method != TIMING_CLOCK)
        return true;
    TickRange all = all_readings(reading);
    bool has_readings = all.first <= all.last;
    if (has_readings && run->has_stamps)
        fit_shader_clock(reading, all);
    if (!reading->notes->is_all_clocked)
        return true;
    if (!has_readings || !shader_clock_is_timestamps(&timer->shader_clock))
        return run->has_stamps;
    run->begin_ticks = all.first;
    run->end_ticks = all.last;
    return true;
}

static void time_submission(const Reading *reading, QueueTimer *queue) {
    const Run *run = reading->run;
    if (!run->first_execution)
        queue->start_ns = stamp_ns(reading, run->begin_ticks);
    if (reading->notes->ends_batch && queue->start_ns)
        timer_add_submission(reading->timer, run->submission, queue->start_ns,
                             MAX(stamp_ns(reading, run->end_ticks), queue->start_ns));
}

void results_read(Timer *timer, const Run *run, const Notes *notes) {
    QueueTimer *queue = timer_queue(timer, run->queue->number);
    Run timed = *run;
    const Reading reading = {timer, timer->figures, &timed, notes};
    figures_lock();
    timer->timebase.mask = stamp_mask(timer->device, run->queue->family);
    if (run->is_lost || !find_ends(&reading, &timed)) {
        leave_untimed(&reading, 0, notes->commands.count, run->is_lost ? LOST : NO_INVOCATION);
        if (queue)
            queue->start_ns = 0;
    } else {
        timer->for_audit.count = 0;
        read_run(&reading);
        audit_time_commands(timer->device, run->submission, timer->for_audit.items,
                            timer->for_audit.count);
        if (queue)
            time_submission(&reading, queue);
    }
    figures_unlock();
}
