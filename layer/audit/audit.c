#include "audit/audit.h"

#include "audit/capture.h"
#include "audit/summary.h"
#include "audit/times.h"

// Guards all below. Taken after a device's lock, and no other is taken under it but those of
// call sites and object names.
static Lock lock = LOCK_INITIALIZER;
static VEC(Capture *) captures; // They outlive their devices.
static VEC(Study) studies;

static void notify(void *context, Device *device, const Notice *notice) {
    Capture *capture = context;
    if (notice->type != NOTICE_DESTROY && capture_skips(capture, notice))
        return;
    lock_acquire(&lock);
    if (notice->type == NOTICE_DESTROY)
        capture_end(capture);
    else
        capture_notice(capture, device, notice);
    lock_release(&lock);
}

void audit_attach(Device *device, Capacity capacity) {
    Capture *capture = settings.graph_nodes ? NEW(Capture) : nullptr;
    if (!capture)
        return;
    capture_init(capture, device, capacity);
    lock_acquire(&lock);
    bool is_listed = VEC_PUSH(captures, capture);
    lock_release(&lock);
    if (is_listed)
        capture->trace.failed = !VEC_PUSH(device->listeners, (Listener){notify, capture});
    else
        free(capture);
}

void audit_restart() {
    [[maybe_unused]] static void *parents[2]; // Still reachable, for leak checkers.
    parents[0] = captures.items;
    parents[1] = studies.items;
    memset(&captures, 0, sizeof captures);
    memset(&studies, 0, sizeof studies);
    lock_init(&lock);
}

// Null if the device is not audited.
static Trace *trace_of(const Device *device) {
    VEC_EACH (listener, device->listeners)
        if (listener->notify == notify)
            return &((Capture *)listener->context)->trace;
    return nullptr;
}

void audit_method_used(const Device *device, TimingMethod method) {
    Trace *trace = trace_of(device);
    lock_acquire(&lock);
    if (trace)
        trace->method = method;
    lock_release(&lock);
}

void audit_time_commands(const Device *device, uint64_t submission, const CommandTime *times,
                         uint32_t count) {
    Trace *trace = trace_of(device);
    lock_acquire(&lock);
    for (uint32_t i = 0; trace && i < count; i++)
        times_add(trace, submission, times[i].position,
                  (Interval){times[i].start_ns, times[i].end_ns});
    lock_release(&lock);
}

void audit_time_submission(const Device *device, uint64_t submission, uint64_t start_ns,
                           uint64_t end_ns) {
    audit_time_commands(device, submission, &(CommandTime){0, start_ns, end_ns}, 1);
}

void audit_prepare() {
    lock_acquire(&lock);
    VEC_EACH (study, studies)
        study_free(study);
    studies.count = 0;
    if (VEC_RESERVE(studies, captures.count))
        VEC_EACH (capture, captures)
            studies.items[studies.count++] = study_trace(&(*capture)->trace);
    lock_release(&lock);
}

void audit_each_graph(void (*visit)(void *context, const Graph *graph), void *context) {
    lock_acquire(&lock);
    VEC_EACH (study, studies)
        VEC_EACH (graph, study->graphs)
            visit(context, &graph->graph);
    lock_release(&lock);
}

void audit_each_site(void (*visit)(void *context, uint32_t device, const SiteCost *cost),
                     void *context) {
    lock_acquire(&lock);
    VEC_EACH (study, studies)
        VEC_EACH (cost, study->sites)
            visit(context, study->trace->device, cost);
    lock_release(&lock);
}

void audit_write_totals(Json *json) {
    lock_acquire(&lock);
    json_uint(json, "removable_barriers",
              summary_removable((Studies){studies.items, studies.count}));
    lock_release(&lock);
}

void audit_write_sections(Json *json) {
    lock_acquire(&lock);
    summary_write_sections(json, (Studies){studies.items, studies.count});
    lock_release(&lock);
}

void audit_summarize(FILE *file) {
    lock_acquire(&lock);
    summary_print(file, (Studies){studies.items, studies.count});
    lock_release(&lock);
}
