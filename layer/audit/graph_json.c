// Writes graphs as docs/graph-format.md describes them.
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

static void write_index(Json *json, const char *key, uint32_t index) {
    if (index != NO_INDEX)
        json_uint(json, key, index);
}

static Interval hull_of(const Study *study, uint32_t submission) {
    Interval hull = {UINT64_MAX, 0};
    EACH_IN(i, study->submissions[submission].commands) {
        Interval time = step_at(study, i)->time;
        if (time.end)
            hull = (Interval){MIN(hull.start, time.start), MAX(hull.end, time.end)};
    }
    return hull;
}

static void write_times(const Writer *writer, Interval time, Spread spread) {
    Json *json = writer->json;
    if (time.end) {
        json_uint(json, "start_ns", time.start - writer->origin);
        json_uint(json, "end_ns", time.end - writer->origin);
    }
    if (!spread.samples)
        return;
    json_open_object(json, "duration");
    json_uint(json, "samples", spread.samples);
    json_uint(json, "median_ns", spread.median);
    json_uint(json, "min_ns", spread.min);
    json_uint(json, "max_ns", spread.max);
    json_close_object(json);
}

static void write_submission(const Writer *writer, uint32_t index) {
    Json *json = writer->json;
    const Study *study = writer->study;
    const Submission *submission = submission_at(study, index);
    const SubmissionFact *fact = &study->submissions[index];
    uint64_t position = submission->run.first_position;
    uint32_t first_node = graph_node_at(study, writer->graph, position);
    json_open_object(json, NULL);
    json_uint(json, "number", submission->run.submission);
    json_uint(json, "queue", submission->queue);
    json_uint(json, "frame", submission->frame);
    tables_refer_to_site(writer->tables, "site", submission->site);
    json_uint(json, "first_node", first_node);
    json_uint(json, "node_count",
              graph_node_at(study, writer->graph, position + fact->commands.count) - first_node);
    json_open_array(json, "follows");
    EACH_IN(i, fact->follows)
    json_uint(json, NULL, graph_node_at(study, writer->graph, study->follows.items[i]));
    json_close_array(json);
    write_times(writer, submission->time, times_spread(shape_of(study, index), WHOLE_SUBMISSION));
    json_close_object(json);
}

static void write_command(const Writer *writer, const Step *step) {
    Tables *tables = writer->tables;
    tables_refer_to_text(tables, "command", step->name);
    if (step->label != NO_INDEX)
        tables_refer_to_text(tables, "label", writer->study->trace->labels.items[step->label]);
    tables_refer_to_site(tables, "site", step->site);
    json_uint(writer->json, "submission", step->submission - writer->graph->submissions.first);
    json_uint(writer->json, "index", step->index);
}

// With no keys inside an array.
static void write_part(const Writer *writer, uint32_t index, Range range, bool has_keys) {
    const ResourceInfo *resource = &writer->study->trace->resources.items[index];
    Range bytes = resource_relative(resource, range);
    MemoryFile part;
    if (bytes.end && !resource->is_image) {
        json_uint(writer->json, has_keys ? "begin" : NULL, bytes.begin);
        json_uint(writer->json, has_keys ? "end" : NULL, bytes.end);
    } else if (memory_file_open(&part)) {
        resource_print_part(part.file, resource, range);
        json_text(writer->json, has_keys ? "part" : NULL, memory_file_close(&part));
        free(part.text);
    }
}

static void write_accesses(const Writer *writer, const Step *step) {
    Json *json = writer->json;
    uint32_t count = 0;
    json_open_array(json, "accesses");
    EACH_IN(i, step->accesses) {
        const Access *access = &writer->study->trace->accesses.items[i];
        bool writes = class_writes(access->access_class), is_atomic = access->flags & ACCESS_ATOMIC;
        if (access->flags & (ACCESS_MIRROR | ACCESS_ALIAS) || (is_atomic && !writes) ||
            count++ >= MAX_LISTED_ACCESSES)
            continue;
        char effect[] = {is_atomic ? 'a'
                         : writes  ? 'w'
                                   : 'r',
                         access->flags & ACCESS_EXACT && !access->stride ? '\0' : '?', '\0'};
        json_open_array(json, NULL);
        json_uint(json, NULL, writer->tables->first_resource + access->resource);
        json_text(json, NULL, effect);
        write_part(writer, access->resource, access->range, false);
        json_close_array(json);
    }
    json_close_array(json);
    if (count > MAX_LISTED_ACCESSES)
        json_uint(json, "access_count", count);
}

static void write_span(Json *json, const char *key, const double span[2], double offset) {
    json_open_array(json, key);
    json_rounded(json, NULL, span[0] + offset);
    json_rounded(json, NULL, span[1] + offset);
    json_close_array(json);
}

// Where a submission starts in each of the two estimated timelines.
typedef struct {
    double relaxed, reordered;
} Offsets;

static void write_node(const Writer *writer, uint32_t id, Offsets offsets) {
    Json *json = writer->json;
    const Study *study = writer->study;
    const GraphNode *node = &writer->graph->nodes[id];
    const NodeDetail *detail = &writer->graph->details[id];
    const Step *step = step_at(study, detail->step);
    json_open_object(json, NULL);
    json_uint(json, "id", id);
    json_text(json, "kind", command_kind_name(node->kind));
    json_uint(json, "level", node->level);
    write_command(writer, step);
    tables_refer_to_text(writer->tables, "unresolved", step->unresolved);
    if (step->shader != NO_INDEX)
        json_uint(json, "shader", writer->tables->first_shader + step->shader);
    if (node->groups[0] | node->groups[1] | node->groups[2])
        json_triple(json, "groups", node->groups);
    write_accesses(writer, step);
    if (node->kind == COMMAND_DISPATCH) {
        json_uint(json, "free_from", node->free_from);
        if (detail->relaxed_from != node->free_from)
            json_uint(json, "relaxed_from", detail->relaxed_from);
    }
    if (node->kind == COMMAND_DISPATCH && !node->is_unresolved) {
        json_open_array(json, "overlap");
        for (int which = 0; which < OVERLAP_COUNT; which++)
            json_uint(json, NULL, detail->overlap[which]);
        json_close_array(json);
    }
    if (step_is_work(step))
        write_times(
            writer, step->time,
            times_spread(shape_of(study, step->submission),
                         detail->step - study->submissions[step->submission].commands.first));
    if (study->costs && study->costs[detail->step].is_placed) {
        write_span(json, "relaxed", study->costs[detail->step].relaxed, offsets.relaxed);
        write_span(json, "reordered", study->costs[detail->step].reordered, offsets.reordered);
    }
    json_close_object(json);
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
    static const char *const ORDERS[] = {NULL,    "barrier",   "event",
                                         "chain", "semaphore", "host_wait"};
    Json *json = writer->json;
    const Study *study = writer->study;
    const Conflict *conflict = &edge->conflict;
    json_open_object(json, NULL);
    if (edge->is_incoming) {
        const Step *from = step_at(study, conflict->from);
        json_uint(json, "from_submission", submission_at(study, from->submission)->run.submission);
        json_uint(json, "from_index", from->index);
    }
    write_index(json, "from",
                edge->is_incoming ? node_in_last_repeat(writer, conflict->from)
                                  : study->facts[conflict->from].id);
    json_uint(json, "to", study->facts[conflict->to].id);
    json_text(json, "kind", KINDS[conflict->kind]);
    json_bool(json, "ordered", conflict->is_ordered);
    json_uint(json, "resource", writer->tables->first_resource + conflict->resource);
    write_part(writer, conflict->resource, conflict->range, true);
    json_text(json, "by", ORDERS[conflict->by]);
    if (conflict->by < BY_CHAIN && conflict->support != NO_INDEX &&
        conflict->support >= writer->graph->steps.first)
        json_uint(json, "barrier", study->facts[conflict->support].barrier_id);
    else if (conflict->support != NO_INDEX)
        tables_refer_to_site(writer->tables, "site", step_at(study, conflict->support)->site);
    json_close_object(json);
}

static void write_barrier(const Writer *writer, uint32_t index, uint32_t next_node) {
    Json *json = writer->json;
    const Study *study = writer->study;
    const Step *step = step_at(study, index);
    json_open_object(json, NULL);
    json_uint(json, "id", study->facts[index].barrier_id);
    write_command(writer, step);
    json_uint(json, "before", next_node);
    tables_refer_to_masks(writer->tables, "masks", step);
    json_text(json, "verdict", verdict_name(verdict_of(recorded_of(study, index))));
    if (step->time.end)
        json_uint(json, "end_ns", step->time.end - writer->origin);
    if (study->costs && study->costs[index].has_idle)
        json_rounded(json, "measured_idle_ns", study->costs[index].idle);
    if (study->costs && study->costs[index].has_gain)
        gain_write_json(json, "gain", &study->costs[index].gain);
    json_close_object(json);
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
    SubmissionFact sum = {0};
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
    json_rounded(json, "measured_ns", sum.measured);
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
    json_open_object(json, NULL);
    json_uint(json, "device", graph->graph.device);
    json_uint(json, "count", graph->graph.count);
    json_uint(json, "levels", graph->levels);
    write_sums(writer);
    json_open_array(json, "critical_path");
    for (uint32_t i = graph->critical_path.count; i--;)
        json_uint(json, NULL, graph->critical_path.items[i]);
    json_close_array(json);
    if (graph->critical_path_ns > 0)
        json_rounded(json, "critical_path_ns", graph->critical_path_ns);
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
