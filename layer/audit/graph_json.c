// Writes graphs as docs/graph-format.md describes them.
#include "audit/line.h"
#include "audit/tables.h"
#include "audit/times.h"
#include "base/memory_file.h"

enum { MAX_LISTED_ACCESSES = 16 };

typedef struct {
    Tables *tables;
    Json *json;
    const Study *study;
    const StudiedGraph *graph;
    uint64_t origin; // The graph's first measured time.
} Writer;

#define LINE_INDEX(line, key, index)     \
    do {                                 \
        uint32_t value = (index);        \
        if (value != NO_INDEX)           \
            LINE_UINT(line, key, value); \
    } while (0)

static Interval hull_of(const Study *study, uint32_t submission) {
    Interval hull = {UINT64_MAX, 0};
    EACH_IN(i, study->submissions[submission].commands) {
        Interval time = step_at(study, i)->time;
        if (time.end)
            hull = (Interval){MIN(hull.start, time.start), MAX(hull.end, time.end)};
    }
    return hull;
}

static void write_times(const Writer *writer, Line *line, Interval time, Spread spread) {
    if (time.end) {
        LINE_UINT(line, "start_ns", time.start - writer->origin);
        LINE_UINT(line, "end_ns", time.end - writer->origin);
    }
    if (!spread.samples)
        return;
    LINE_PUT(line, ",\"duration\":{\"samples\":");
    line_number(line, spread.samples);
    LINE_UINT(line, "median_ns", spread.median);
    LINE_UINT(line, "min_ns", spread.min);
    LINE_UINT(line, "max_ns", spread.max);
    LINE_PUT(line, "}");
}

static void write_submission(const Writer *writer, uint32_t index) {
    const Study *study = writer->study;
    const Submission *submission = submission_at(study, index);
    const SubmissionFact *fact = &study->submissions[index];
    uint64_t position = submission->run.first_position;
    uint32_t first_node = graph_node_at(study, writer->graph, position);
    Line line;
    line_begin(&line, writer->json);
    LINE_PUT(&line, "\"number\":");
    line_number(&line, submission->run.submission);
    LINE_UINT(&line, "queue", submission->queue);
    LINE_UINT(&line, "frame", submission->frame);
    LINE_INDEX(&line, "site", tables_site(writer->tables, submission->site));
    LINE_UINT(&line, "first_node", first_node);
    LINE_UINT(&line, "node_count",
              graph_node_at(study, writer->graph, position + fact->commands.count) - first_node);
    write_times(writer, &line, submission->time,
                times_spread(shape_of(study, index), WHOLE_SUBMISSION));
    json_open_array(line_flush(&line), "follows");
    EACH_IN(i, fact->follows)
    json_uint(writer->json, nullptr, graph_node_at(study, writer->graph, study->follows.items[i]));
    json_close_array(writer->json);
    line_end(&line);
}

static void begin_command(const Writer *writer, Line *line, uint32_t id, const Step *step) {
    Tables *tables = writer->tables;
    line_begin(line, writer->json);
    LINE_PUT(line, "\"id\":");
    line_number(line, id);
    LINE_INDEX(line, "command", tables_text(tables, step->name));
    if (step->label != NO_INDEX)
        LINE_INDEX(line, "label",
                   tables_text(tables, writer->study->trace->labels.items[step->label]));
    LINE_INDEX(line, "site", tables_site(tables, step->site));
    LINE_UINT(line, "submission", step->submission - writer->graph->submissions.first);
    LINE_UINT(line, "index", step->index);
}

// With no keys inside an array.
static void write_part(const Writer *writer, Line *line, uint32_t index, Range range,
                       bool has_keys) {
    const ResourceInfo *resource = &writer->study->trace->resources.items[index];
    Range bytes = resource_relative(resource, range);
    if (!bytes.end || resource->is_image) {
        MemoryFile part;
        if (memory_file_open(&part))
            resource_print_part(part.file, resource, range);
        json_text(line_flush(line), has_keys ? "part" : nullptr, memory_file_close(&part));
        free(part.text);
    } else if (has_keys) {
        LINE_UINT(line, "begin", bytes.begin);
        LINE_UINT(line, "end", bytes.end);
    } else {
        LINE_PUT(line, ",");
        line_number(line, bytes.begin);
        LINE_PUT(line, ",");
        line_number(line, bytes.end);
    }
}

static void write_accesses(const Writer *writer, Line *line, const Step *step) {
    uint32_t count = 0;
    LINE_PUT(line, ",\"accesses\":[");
    EACH_IN(i, step->accesses) {
        const Access *access = &writer->study->trace->accesses.items[i];
        bool writes = class_writes(access->access_class), is_atomic = access->flags & ACCESS_ATOMIC;
        if (access->flags & (ACCESS_MIRROR | ACCESS_ALIAS) || (is_atomic && !writes) ||
            count++ >= MAX_LISTED_ACCESSES)
            continue;
        const char *effect = writes ? "w?" : "r?";
        if (count > 1)
            LINE_PUT(line, ",");
        LINE_PUT(line, "[");
        line_number(line, writer->tables->first_resource + access->resource);
        LINE_PUT(line, ",\"");
        line_bytes(line, is_atomic ? "a?" : effect, 2);
        line->at -= access->flags & ACCESS_EXACT && !access->stride;
        LINE_PUT(line, "\"");
        write_part(writer, line, access->resource, access->range, false);
        LINE_PUT(line, "]");
    }
    LINE_PUT(line, "]");
    if (count > MAX_LISTED_ACCESSES)
        LINE_UINT(line, "access_count", count);
}

// Where a submission starts in each of the two estimated timelines.
typedef struct {
    double relaxed, reordered;
} Offsets;

static void write_dispatch(Line *line, const GraphNode *node, const NodeDetail *detail) {
    const uint8_t *overlap = detail->overlap;
    if (node->groups[0] | node->groups[1] | node->groups[2])
        LINE_LIST(line, "groups", node->groups[0], node->groups[1], node->groups[2]);
    LINE_UINT(line, "free_from", node->free_from);
    if (detail->relaxed_from != node->free_from)
        LINE_UINT(line, "relaxed_from", detail->relaxed_from);
    if (!node->is_unresolved)
        LINE_LIST(line, "overlap", overlap[OVERLAP_FREE], overlap[OVERLAP_BARRIER],
                  overlap[OVERLAP_REORDER], overlap[OVERLAP_REUSE], overlap[OVERLAP_TRUE]);
}

static void write_node(const Writer *writer, uint32_t id, Offsets offsets) {
    const Study *study = writer->study;
    const GraphNode *node = &writer->graph->nodes[id];
    uint32_t index = writer->graph->details[id].step;
    const Step *step = step_at(study, index);
    Line line;
    begin_command(writer, &line, id, step);
    LINE_WORD(&line, "kind", command_kind_name(node->kind));
    LINE_UINT(&line, "level", node->level);
    LINE_INDEX(&line, "unresolved", tables_text(writer->tables, step->unresolved));
    if (step->shader != NO_INDEX)
        LINE_UINT(&line, "shader", writer->tables->first_shader + step->shader);
    write_accesses(writer, &line, step);
    if (node->kind == COMMAND_DISPATCH)
        write_dispatch(&line, node, &writer->graph->details[id]);
    if (step_is_work(step))
        write_times(writer, &line, step->time,
                    times_spread(shape_of(study, step->submission),
                                 index - study->submissions[step->submission].commands.first));
    if (study->costs && study->costs[index].is_placed) {
        const StepCost *cost = &study->costs[index];
        LINE_LIST(&line, "relaxed", rounded(offsets.relaxed + cost->relaxed[0]),
                  rounded(offsets.relaxed + cost->relaxed[1]));
        LINE_LIST(&line, "reordered", rounded(offsets.reordered + cost->reordered[0]),
                  rounded(offsets.reordered + cost->reordered[1]));
    }
    line_end(&line);
}

// The time between submissions stays as it was measured.
static void write_nodes(const Writer *writer) {
    const Study *study = writer->study;
    double start = 0, relaxed_gain = 0, reordered_gain = 0;
    json_open_array(writer->json, "nodes");
    EACH_IN(submission, writer->graph->submissions) {
        const SubmissionFact *fact = &study->submissions[submission];
        Interval hull = hull_of(study, submission);
        if (hull.end && study->trace->method == TIMING_CLOCK)
            start = (double)(hull.start - writer->origin);
        EACH_IN(i, fact->commands)
        if (study->facts[i].id != NO_INDEX)
            write_node(writer, study->facts[i].id,
                       (Offsets){MAX(0, start - relaxed_gain), MAX(0, start - reordered_gain)});
        start += fact->measured;
        relaxed_gain += fact->gain.ns[GAIN_LIKELY];
        reordered_gain += fact->reordered_gain.ns[GAIN_LIKELY];
    }
    json_close_array(writer->json);
}

// The node that stands for an earlier step, if that is in the graph's previous repeat.
static uint32_t node_in_last_repeat(const Writer *writer, uint32_t from) {
    const Study *study = writer->study;
    Span submissions = writer->graph->submissions;
    uint32_t own = step_at(study, from)->submission, same = own + submissions.count;
    uint32_t offset = from - study->submissions[own].commands.first;
    return writer->graph->is_periodic && same >= submissions.first &&
                   offset < study->submissions[same].commands.count
               ? study->facts[study->submissions[same].commands.first + offset].id
               : NO_INDEX;
}

static void write_edge(const Writer *writer, const Edge *edge) {
    static const char *const KINDS[] = {
        [HAZARD_RAW] = "RAW", [HAZARD_WAW] = "WAW", [HAZARD_WAR] = "WAR"};
    static const char *const ORDERS[] = {"chain", "barrier",   "event",
                                         "chain", "semaphore", "host_wait"};
    const Study *study = writer->study;
    const Conflict *conflict = &edge->conflict;
    Line line;
    line_begin(&line, writer->json);
    if (edge->is_incoming) {
        const Step *from = step_at(study, conflict->from);
        LINE_PUT(&line, "\"from_index\":");
        line_number(&line, from->index);
        LINE_UINT(&line, "from_submission", submission_at(study, from->submission)->run.submission);
        LINE_INDEX(&line, "from", node_in_last_repeat(writer, conflict->from));
    } else {
        LINE_PUT(&line, "\"from\":");
        line_number(&line, study->facts[conflict->from].id);
    }
    LINE_UINT(&line, "to", study->facts[conflict->to].id);
    LINE_WORD(&line, "kind", KINDS[conflict->kind]);
    if (conflict->is_ordered) {
        LINE_PUT(&line, ",\"ordered\":true");
        LINE_WORD(&line, "by", ORDERS[conflict->by]);
    } else {
        LINE_PUT(&line, ",\"ordered\":false");
    }
    LINE_UINT(&line, "resource", writer->tables->first_resource + conflict->resource);
    write_part(writer, &line, conflict->resource, conflict->range, true);
    if (conflict->by < BY_CHAIN && conflict->support != NO_INDEX &&
        conflict->support >= writer->graph->steps.first)
        LINE_UINT(&line, "barrier", study->facts[conflict->support].barrier_id);
    else if (conflict->support != NO_INDEX)
        LINE_INDEX(&line, "site",
                   tables_site(writer->tables, step_at(study, conflict->support)->site));
    line_end(&line);
}

static void write_barrier(const Writer *writer, uint32_t index, uint32_t next_node) {
    const Study *study = writer->study;
    const Step *step = step_at(study, index);
    Line line;
    begin_command(writer, &line, study->facts[index].barrier_id, step);
    LINE_UINT(&line, "before", next_node);
    LINE_INDEX(&line, "masks", tables_masks(writer->tables, step));
    LINE_WORD(&line, "verdict", verdict_name(verdict_of(recorded_of(study, index))));
    if (step->time.end)
        LINE_UINT(&line, "end_ns", step->time.end - writer->origin);
    if (study->costs && study->costs[index].has_idle)
        LINE_UINT(&line, "measured_idle_ns", rounded(study->costs[index].idle));
    if (study->costs && study->costs[index].has_gain)
        gain_write_json(line_flush(&line), "gain", &study->costs[index].gain);
    line_end(&line);
}

static void write_barriers(const Writer *writer) {
    uint32_t next_node = 0;
    json_open_array(writer->json, "barriers");
    EACH_IN(i, writer->graph->steps) {
        if (step_is_barrier(step_at(writer->study, i)))
            write_barrier(writer, i, next_node);
        next_node += step_is_node(step_at(writer->study, i));
    }
    json_close_array(writer->json);
}

static void write_sums(const Writer *writer) {
    Json *json = writer->json;
    SubmissionFact sum = {};
    EACH_IN(i, writer->graph->submissions) {
        const SubmissionFact *fact = &writer->study->submissions[i];
        sum.positions.now += fact->positions.now;
        sum.positions.without_removable += fact->positions.without_removable;
        sum.positions.fewest += fact->positions.fewest;
        sum.positions.reordered += fact->positions.reordered;
        sum.is_timed |= fact->is_timed;
        sum.measured += fact->measured;
        gain_add(&sum.gain, &fact->gain, 1);
        gain_add(&sum.reordered_gain, &fact->reordered_gain, 1);
    }
    // What stays is always enough, though it may lie on the other side of a submission's start.
    if (!writer->graph->has_race)
        sum.positions.fewest = MIN(sum.positions.fewest, sum.positions.without_removable);
    json_open_object(json, "positions");
    json_uint(json, "now", sum.positions.now);
    json_uint(json, "without_removable", sum.positions.without_removable);
    if (!writer->graph->has_unknown_work) {
        json_uint(json, "fewest", sum.positions.fewest);
        json_uint(json, "reordered", MIN(sum.positions.reordered, sum.positions.fewest));
    }
    json_close_object(json);
    if (!sum.is_timed)
        return;
    json_open_object(json, "estimate");
    json_uint(json, "measured_ns", rounded(sum.measured));
    gain_write_json(json, "gain", &sum.gain);
    if (!writer->graph->has_unknown_work)
        gain_write_json(json, "reordered_gain", &sum.reordered_gain);
    json_close_object(json);
}

static void write_graph(Writer *writer) {
    Json *json = writer->json;
    const StudiedGraph *graph = writer->graph;
    writer->origin = UINT64_MAX;
    EACH_IN(i, graph->submissions) {
        Interval own = submission_at(writer->study, i)->time;
        writer->origin = MIN(writer->origin, hull_of(writer->study, i).start);
        writer->origin = own.end ? MIN(writer->origin, own.start) : writer->origin;
    }
    json_open_object(json, nullptr);
    json_uint(json, "device", graph->graph.device);
    json_uint(json, "count", graph->graph.count);
    json_uint(json, "levels", graph->levels);
    write_sums(writer);
    json_open_array(json, "critical_path");
    for (uint32_t i = graph->critical_path.count; i--;)
        json_uint(json, nullptr, graph->critical_path.items[i]);
    json_close_array(json);
    if (graph->critical_path_ns > 0)
        json_uint(json, "critical_path_ns", rounded(graph->critical_path_ns));
    json_open_array(json, "submissions");
    EACH_IN(i, graph->submissions)
    write_submission(writer, i);
    json_close_array(json);
    write_nodes(writer);
    for (int incoming = 0; incoming < 2; incoming++) {
        json_open_array(json, incoming ? "incoming" : "edges");
        VEC_EACH (edge, graph->edges)
            if (edge->is_incoming == incoming)
                write_edge(writer, edge);
        json_close_array(json);
    }
    write_barriers(writer);
    json_close_object(json);
}

void graphs_write_json(Tables *tables) {
    VEC_EACH (graph, tables->study->graphs)
        if (graph->graph.node_count || graph->steps.count)
            write_graph(&(Writer){tables, tables->json, tables->study, graph});
}
