// What has been captured of one device's run: copies of commands, which outlive the application's
// objects. It only grows, so an index into it stays valid.
#pragma once

#include "audit/index.h"
#include "base/settings.h"
#include "state/describe.h"

enum { MAX_SAMPLES = 15, RECENT_RUNS = 1024 };

// After the values of CommandKind.
enum {
    STEP_HOST_WAIT = COMMAND_RESET_EVENT + 1, // Starts a submission: what the host had seen.
    STEP_SEMAPHORE_WAIT,
    STEP_NARROW_SIGNAL, // One that names only some stages, so barriers can chain into it.
    STEP_HOLE,          // Work that was not captured.
};

typedef struct {
    uint32_t first, count;
} Span;

#define EACH_IN(index, span) \
    for (uint32_t index = (span).first; index < (span).first + (span).count; index++)

typedef struct {
    uint64_t start, end; // `end` is 0 if nothing was measured.
} Interval;

typedef struct {
    uint64_t position; // As in the device's engine. For other steps, that of the next command.
    Interval time;
    const char *name, *unresolved;
    const Scope *scope; // Of a wait or signal.
    Span accesses;      // Of a barrier: its layout transitions.
    Span dependencies;
    // In Trace.numbers. Waits: a clock with the lanes of the device's engine. vkCmdWaitEvents: the
    // steps that set its events. A hole: as Submission.completed.
    Span numbers;
    Span hazards; // Those that the device's engine found.
    uint32_t groups[3];
    StageMask stages; // Of an event that is set.
    SiteId site;
    uint32_t label, shader, submission; // Or NO_INDEX.
    uint32_t index;                     // In its command buffer.
    uint32_t recorded;                  // Barriers: equal for all executions of a recorded one.
    uint8_t kind, flags, queue;
    bool has_more_hazards;
} Step;

typedef struct {
    uint64_t earlier; // A position.
    uint32_t resource;
    uint8_t kind, queue, access_class; // The last two are the earlier command's.
} SeenHazard;

// Submissions with the same commands, call sites, shaders and group counts.
typedef struct {
    uint64_t count;
    uint32_t captured;
    uint32_t command_count;        // Of those that were captured.
    uint64_t samples[MAX_SAMPLES]; // Which of its runs each holds, from 1.
    Interval spans[MAX_SAMPLES];
    Interval *times; // By sample, then command. Null until a command is timed.
} Shape;

// One submission of a shape.
typedef struct {
    uint64_t submission, first_position, ordinal;
    uint32_t shape;
} Run;

typedef struct {
    Run run;
    uint64_t frame;
    Interval time;
    SiteId site;
    uint32_t host_wait; // Its first step.
    Span commands;      // Steps.
    Span completed;     // Numbers. By queue: the host had seen all before this position finish.
    uint8_t queue;
    bool follows_hole, starts_afresh; // The latter: on an idle device, or in a new frame.
} Submission;

// One recording of a primary command buffer, and what is known of its uncaptured executions.
typedef struct {
    Span commands; // Its first captured execution.
    uint64_t access_hash;
    bool follows_unknown, precedes_unknown, has_other_accesses;
} Recording;

typedef struct {
    Timeline lanes; // A copy of the queue's own, for its lane numbers.
    ClassMask classes;
    uint64_t last_position;
} TraceQueue;

typedef struct {
    uint32_t device;
    Capacity capacity;
    uint32_t subgroup_size;
    bool is_software;
    TimingMethod method;

    VEC(Step) steps;
    VEC(Access) accesses; // `resource` is an index into `resources`.
    VEC(Dependency) dependencies;
    VEC(uint64_t) numbers;
    VEC(SeenHazard) hazards;
    VEC(Submission) submissions;
    VEC(Shape) shapes;
    VEC(Recording) recordings;
    VEC(TraceQueue) queues;
    VEC(bool) ran_unseen; // By Step.recorded: a secondary's barrier that also ran uncaptured.
    VEC(char *) labels;
    VEC(GraphShader *) shaders;
    VEC(ResourceInfo) resources;
    Index label_index, shader_index, resource_index, submission_index;
    Index secondary_barriers, event_steps;
    Run recent[RECENT_RUNS]; // By submission number.

    uint32_t node_count;
    uint64_t last_captured; // The highest submission number.
    uint64_t folded_submissions, left_out_submissions, left_out_commands;
    bool has_outside_signals; // From the host, the presentation engine or another process.
    bool has_polled_events;   // The host has learnt of progress that no signal stands for.
    bool failed;              // Memory ran out.
} Trace;

static inline bool step_is_work(const Step *step) {
    return step->kind < COMMAND_BARRIER;
}

static inline bool step_is_barrier(const Step *step) {
    return step->kind == COMMAND_BARRIER || step->kind == COMMAND_WAIT_EVENTS;
}

static inline bool step_is_node(const Step *step) {
    return step_is_work(step) || step->accesses.count;
}

// Appends to a member of the trace, or marks the trace as failed.
#define TRACE_PUSH(trace, member, ...) \
    (VEC_PUSH((trace)->member, __VA_ARGS__) || !((trace)->failed = true))

// What the limits on accesses, and on the work to study them, are multiples of.
uint64_t trace_size_in_nodes();
bool trace_is_full(const Trace *trace);
// Adds a step that has no references yet. Null if memory ran out.
Step *trace_add_step(Trace *trace, uint8_t kind, uint32_t queue, uint64_t position);
Span trace_add_numbers(Trace *trace, const uint64_t *numbers, uint32_t count);
// Appends as many commands as fit to the last submission, and returns their steps. `earlier` is an
// execution of the same recording, or empty. Under the device's lock, as is the next.
Span trace_add_execution(Trace *trace, Device *device, const Execution *execution, Span earlier);
void trace_add_hazards(Trace *trace, Device *device, const Notice *notice);
