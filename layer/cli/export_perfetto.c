// Trace Event JSON, which Perfetto reads. Each view of a graph is a process, so that measured,
// estimated and schematic times never share a track.
#include "cli/export.h"

#include <inttypes.h>

#include "base/macros.h"
#include "cli/fail.h"
#include "cli/graph_file.h"

enum { SCHEMATIC_STEP_NS = 1000, SCHEMATIC_GAP_NS = 200 };

typedef enum { SUBMISSIONS, WORK, BARRIERS } TrackKind;

typedef struct {
    uint64_t start_ns, end_ns;
    uint32_t track; // 0 if the view lacks this item.
} Slice;

// Slices that overlap need a track each.
typedef struct {
    uint64_t queue, free_from_ns;
    TrackKind kind;
} Track;

typedef struct {
    Json json;
    const json_t *report, *graph;
    uint32_t process;
    uint64_t arrows;
    VEC(Track) tracks;
    Slice previous;
} Trace;

// Leaves the event open.
static void open_event(Trace *trace, const char *phase, const char *name, uint32_t track,
                       uint64_t ns) {
    json_open_object(&trace->json, nullptr);
    json_text(&trace->json, "ph", phase);
    json_text(&trace->json, "cat", *phase == 'M' ? "__metadata" : "vkdeps");
    json_text(&trace->json, "name", name);
    json_uint(&trace->json, "pid", trace->process);
    // Perfetto takes a thread id for one thread, whatever its process.
    json_uint(&trace->json, "tid", trace->process + track);
    json_double(&trace->json, "ts", (double)ns / 1000);
}

static void close_with_arguments(Trace *trace) {
    json_close_object(&trace->json);
    json_close_object(&trace->json);
}

static void write_name(Trace *trace, const char *what, uint32_t track, Name name) {
    open_event(trace, "M", what, track, 0);
    json_open_object(&trace->json, "args");
    json_text(&trace->json, "name", name.text);
    close_with_arguments(trace);
}

static void begin_view(Trace *trace, Name name) {
    trace->process += trace->tracks.count + 1;
    trace->tracks.count = 0;
    trace->previous = (Slice){};
    write_name(trace, "process_name", 0, name);
}

static Slice place(Trace *trace, TrackKind kind, uint64_t queue, uint64_t start, uint64_t end) {
    static const char *const suffixes[] = {" submissions", "", " barriers"};
    // Of many slices that start together, each goes on from where the last one's search ended.
    uint32_t index = start == trace->previous.start_ns && kind == WORK ? trace->previous.track : 0;
    for (; index < trace->tracks.count; index++) {
        const Track *track = &trace->tracks.items[index];
        if (track->kind == kind && track->queue == queue && track->free_from_ns <= start)
            break;
    }
    if (index == trace->tracks.count) {
        APPEND(trace->tracks, (Track){queue, 0, kind});
        write_name(trace, "thread_name", index + 1,
                   make_name("queue %" PRIu64 "%s", queue, suffixes[kind]));
    }
    trace->tracks.items[index].free_from_ns = kind == BARRIERS ? 0 : MAX(end, start + 1);
    return trace->previous = (Slice){start, MAX(start, end), index + 1};
}

// Leaves the event and its arguments open.
static void open_slice(Trace *trace, const char *name, Slice slice) {
    open_event(trace, "X", name, slice.track, slice.start_ns);
    json_double(&trace->json, "dur", (double)(slice.end_ns - slice.start_ns) / 1000);
    json_open_object(&trace->json, "args");
}

static void write_argument(Trace *trace, const char *key, const char *text) {
    json_text(&trace->json, key, *text ? text : nullptr);
}

static void write_origin(Trace *trace, const json_t *item) {
    write_argument(trace, "label", audit_text(trace->report, item, "label"));
    write_argument(trace, "site", site_name(trace->report, item).text);
}

static void write_submissions(Trace *trace) {
    EACH_ITEM (submission, member(trace->graph, "submissions")) {
        if (!member(submission, "end_ns"))
            continue;
        open_slice(trace, make_name("submission %" PRIu64, whole_of(submission, "number")).text,
                   place(trace, SUBMISSIONS, whole_of(submission, "queue"),
                         whole_of(submission, "start_ns"), whole_of(submission, "end_ns")));
        write_origin(trace, submission);
        close_with_arguments(trace);
    }
}

static void write_node(Trace *trace, const json_t *node, Slice slice) {
    const json_t *groups = member(node, "groups");
    open_slice(trace, node_name(trace->report, node).text, slice);
    json_uint(&trace->json, "node", whole_of(node, "id"));
    json_uint(&trace->json, "level", whole_of(node, "level"));
    write_argument(trace, "kind", text_of(node, "kind"));
    write_argument(trace, "unresolved", audit_text(trace->report, node, "unresolved"));
    if (groups)
        write_argument(trace, "groups", groups_name(groups).text);
    write_origin(trace, node);
    close_with_arguments(trace);
}

static void write_barriers(Trace *trace, const Slice *slices, size_t count) {
    uint64_t ns = 0; // The end of the work so far.
    size_t passed = 0;
    EACH_ITEM (barrier, member(trace->graph, "barriers")) {
        for (; passed < MIN(whole_of(barrier, "before"), count); passed++)
            ns = MAX(ns, slices[passed].end_ns);
        Slice slice = place(trace, BARRIERS, queue_of(trace->graph, barrier), ns, ns);
        open_event(trace, "I", make_name("barrier (%s)", text_of(barrier, "verdict")).text,
                   slice.track, ns);
        json_text(&trace->json, "s", "t");
        json_open_object(&trace->json, "args");
        static const char *const keys[] = {"srcStageMask", "srcAccessMask", "dstStageMask",
                                           "dstAccessMask"};
        const json_t *masks = audit_entry(trace->report, "masks", barrier, "masks");
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            write_argument(trace, keys[i], text_of(masks, keys[i]));
        write_origin(trace, barrier);
        close_with_arguments(trace);
    }
}

static void write_arrows(Trace *trace, const Slice *slices, size_t count) {
    EACH_ITEM (edge, member(trace->graph, "edges")) {
        uint64_t ids[] = {whole_of(edge, "from"), whole_of(edge, "to")};
        // In a race the later command may have started first, and no arrow can point back in time.
        if (ids[0] >= count || ids[1] >= count || !slices[ids[0]].track || !slices[ids[1]].track ||
            slices[ids[0]].start_ns > slices[ids[1]].start_ns)
            continue;
        Name name = make_name("%s%s", json_is_false(member(edge, "ordered")) ? "unordered " : "",
                              text_of(edge, "kind"));
        trace->arrows++;
        for (int side = 0; side < 2; side++) {
            Slice slice = slices[ids[side]];
            open_event(trace, side ? "f" : "s", name.text, slice.track, slice.start_ns);
            json_uint(&trace->json, "id", trace->arrows);
            json_text(&trace->json, "bp", side ? "e" : nullptr);
            json_close_object(&trace->json);
        }
    }
}

typedef struct {
    const char *title;
    const char *key; // The member of a node that holds its times. Null for the schematic view.
    bool is_estimate;
} View;

static bool node_times(const View *view, const json_t *node, size_t index, uint64_t times[2]) {
    const json_t *held = view->key ? member(node, view->key) : nullptr;
    if (!view->key) {
        times[0] = index * SCHEMATIC_STEP_NS;
        times[1] = times[0] + SCHEMATIC_STEP_NS - SCHEMATIC_GAP_NS;
        return true;
    }
    times[0] = whole(view->is_estimate ? json_array_get(held, 0) : member(node, "start_ns"));
    times[1] = whole(view->is_estimate ? json_array_get(held, 1) : held);
    return held;
}

static void write_work(Trace *trace, const View *view) {
    const json_t *nodes = member(trace->graph, "nodes");
    Slice *slices = ALLOCATE(Slice, json_array_size(nodes));
    EACH_ITEM (node, nodes) {
        uint64_t times[2];
        if (!node_times(view, node, node_index, times))
            continue;
        slices[node_index] = place(trace, WORK, queue_of(trace->graph, node), times[0], times[1]);
        write_node(trace, node, slices[node_index]);
    }
    if (!view->is_estimate)
        write_barriers(trace, slices, json_array_size(nodes));
    write_arrows(trace, slices, json_array_size(nodes));
    free(slices);
}

static bool any_has(const json_t *items, const char *key) {
    EACH_ITEM (item, items)
        if (member(item, key))
            return true;
    return false;
}

static void write_graph(Trace *trace, size_t number) {
    static const View as_run = {"as run", "end_ns"};
    static const View others[] = {
        {"estimate without removable barriers", "relaxed", true},
        {"estimate if reordered", "reordered", true},
        {"in the order of submission, not to scale"},
    };
    const json_t *nodes = member(trace->graph, "nodes");
    bool has_timed_nodes = any_has(nodes, as_run.key);
    if (has_timed_nodes || any_has(member(trace->graph, "submissions"), as_run.key)) {
        begin_view(trace, make_name("graph %zu: %s (timing: %s)", number, as_run.title,
                                    text_of(member(trace->report, "timing"), "method")));
        write_submissions(trace);
        if (has_timed_nodes)
            write_work(trace, &as_run);
    }
    for (const View *view = others; view < others + COUNT_OF(others); view++) {
        if (view->key ? !any_has(nodes, view->key) : has_timed_nodes)
            continue;
        begin_view(trace, make_name("graph %zu: %s", number, view->title));
        write_work(trace, view);
    }
}

void export_perfetto(FILE *file, const json_t *report, const json_t *graphs) {
    Trace trace = {{file}, report};
    const json_t *timing = member(report, "timing");
    json_open_object(&trace.json, nullptr);
    json_text(&trace.json, "displayTimeUnit", "ns");
    json_open_array(&trace.json, "traceEvents");
    EACH_ITEM (graph, graphs) {
        trace.graph = graph;
        if (json_is_object(graph))
            write_graph(&trace, graph_index);
    }
    json_close_array(&trace.json);
    json_open_object(&trace.json, "metadata");
    json_text(&trace.json, "program", text_of(report, "program"));
    json_text(&trace.json, "timing_method", text_of(timing, "method"));
    json_double(&trace.json, "timing_resolution_ns", number_of(timing, "resolution_ns"));
    json_bool(&trace.json, "timing_changes_schedule",
              json_is_true(member(timing, "changes_schedule")));
    close_with_arguments(&trace);
    fputc('\n', file);
    VEC_FREE(trace.tracks);
}
