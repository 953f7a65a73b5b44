// Builds one graph: nodes, edges, levels, overlap classes and the critical path.
#include "audit/study.h"
#include "audit/times.h"

enum { EDGE_KINDS = HAZARD_WAR + 1, WINDOW = 64 };

// Bit i of a mask stands for the node i + 1 places before this one.
typedef struct {
    uint64_t depends, truly_depends;
    double finish;     // Of the longest chain that ends here.
    uint32_t previous; // In that chain.
} Chain;

uint32_t graph_node_at(const Study *study, const StudiedGraph *graph, uint64_t position) {
    uint32_t low = 0, high = graph->graph.node_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (step_at(study, graph->details[middle].step)->position < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static GraphNode describe_node(const Study *study, const Step *step, const Sample *sample) {
    const Trace *trace = study->trace;
    const Submission *submission = submission_at(study, step->submission);
    const Shape *shape = shape_of(study, step->submission);
    uint32_t offset = (uint32_t)(step->position - submission->run.first_position);
    GraphNode node = {.kind = step->kind,
                      .site = step->site,
                      .label = step->label == NO_INDEX ? nullptr : trace->labels.items[step->label],
                      .shader =
                          step->shader == NO_INDEX ? nullptr : trace->shaders.items[step->shader],
                      .groups = {step->groups[0], step->groups[1], step->groups[2]},
                      .is_unresolved = step->unresolved,
                      .queue = step->queue,
                      .submission = submission->run.submission,
                      .repeats = shape->count,
                      .last_dependency = NO_INDEX};
    if (sample->commands && offset < shape->command_count && sample->commands[offset].end) {
        node.start = (double)(sample->commands[offset].start - sample->origin);
        node.duration = (double)times_spread(shape, offset).median;
    }
    return node;
}

static void add_nodes(Study *study, StudiedGraph *graph) {
    uint32_t barriers = 0, barriers_before = 0;
    EACH_IN(submission, graph->submissions) {
        Sample sample = times_typical(shape_of(study, submission));
        EACH_IN(i, study->submissions[submission].commands) {
            const Step *step = step_at(study, i);
            if (step_is_barrier(step))
                study->facts[i].barrier_id = barriers++;
            if (!step_is_node(step))
                continue;
            uint32_t id = study->facts[i].id = graph->graph.node_count++;
            graph->details[id].step = i;
            graph->nodes[id] = describe_node(study, step, &sample);
            graph->nodes[id].barriers_before = barriers - barriers_before;
            barriers_before = barriers;
            graph->has_unknown_work |= step->unresolved || step->kind == COMMAND_DRAW;
        }
    }
}

// `known` has a place for each step and kind, and holds 1 + the index of its latest edge.
static void add_edge(Study *study, StudiedGraph *graph, const Conflict *conflict, uint32_t *known) {
    bool is_incoming = conflict->from < graph->steps.first;
    graph->has_race |= !conflict->is_ordered;
    if (is_incoming && conflict->by == BY_HOST_WAIT)
        return;
    uint32_t *slot = &known[(size_t)conflict->from * EDGE_KINDS + conflict->kind];
    Conflict *same =
        *slot - 1 < graph->edges.count ? &graph->edges.items[*slot - 1].conflict : nullptr;
    if (!same || same->from != conflict->from || same->to != conflict->to ||
        same->kind != conflict->kind) {
        (void)STUDY_PUSH(study, graph->edges, (Edge){*conflict, is_incoming});
        *slot = graph->edges.count;
    } else if (same->is_ordered && !conflict->is_ordered) {
        *same = *conflict;
    } else if (same->resource == conflict->resource && same->is_ordered == conflict->is_ordered &&
               !((same->range.begin ^ conflict->range.begin) >> ADDRESS_BITS)) {
        same->range = (Range){MIN(same->range.begin, conflict->range.begin),
                              MAX(same->range.end, conflict->range.end)};
    }
}

// A layout transition passes on what was written before it.
static bool carries_data(const Conflict *conflict) {
    return conflict->kind == HAZARD_RAW ||
           (conflict->kind == HAZARD_WAW && conflict->to_class == CLASS_TRANSITION);
}

static void follow_edge(const Study *study, StudiedGraph *graph, Chain *chains,
                        const Conflict *edge) {
    uint32_t from = study->facts[edge->from].id, to = study->facts[edge->to].id;
    GraphNode *node = &graph->nodes[to];
    Chain *chain = &chains[to];
    node->level = MAX(node->level, graph->nodes[from].level + 1);
    node->last_dependency =
        node->last_dependency == NO_INDEX ? from : MAX(node->last_dependency, from);
    if (chain->previous == NO_INDEX || chains[from].finish > chains[chain->previous].finish)
        chain->previous = from;
    uint32_t shift = to - from - 1;
    if (shift >= WINDOW)
        return;
    chain->depends |= (chains[from].depends << 1 | 1) << shift;
    if (carries_data(edge))
        chain->truly_depends |= (chains[from].truly_depends << 1 | 1) << shift;
}

static uint64_t nodes_from(uint32_t first, uint32_t id) {
    return first >= id ? 0 : id - first >= WINDOW ? UINT64_MAX : BIT(id - first) - 1;
}

// `dispatches` has a mask for each queue.
static void classify(const Study *study, StudiedGraph *graph, uint32_t id, const Chain *chain,
                     const uint64_t *dispatches) {
    GraphNode *node = &graph->nodes[id];
    NodeDetail *detail = &graph->details[id];
    const Fact *fact = &study->facts[detail->step];
    Span follows = study->submissions[step_at(study, detail->step)->submission].follows;
    node->free_from = graph_node_at(study, graph, fact->follows[AS_RECORDED]);
    detail->relaxed_from = fact->follows[AS_RELAXED] == fact->follows[AS_RECORDED]
                               ? node->free_from
                               : graph_node_at(study, graph, fact->follows[AS_RELAXED]);
    uint64_t rest = 0,
             masks[OVERLAP_COUNT] = {[OVERLAP_BARRIER] = dispatches[node->queue] &
                                                         nodes_from(detail->relaxed_from, id) &
                                                         ~nodes_from(node->free_from, id),
                                     [OVERLAP_REUSE] = chain->depends,
                                     [OVERLAP_TRUE] = chain->truly_depends};
    for (uint32_t queue = 0; queue < follows.count; queue++) {
        if (!dispatches[queue])
            continue;
        uint32_t first =
            queue == node->queue
                ? node->free_from
                : graph_node_at(study, graph, study->follows.items[follows.first + queue]);
        masks[OVERLAP_FREE] |= dispatches[queue] & nodes_from(first, id);
        rest |= dispatches[queue];
    }
    masks[OVERLAP_REORDER] = ~(masks[OVERLAP_FREE] | masks[OVERLAP_BARRIER]);
    for (int which = OVERLAP_COUNT; which--; rest &= ~masks[which])
        detail->overlap[which] = (uint8_t)__builtin_popcountll(rest & masks[which]);
}

static void trace_critical_path(Study *study, StudiedGraph *graph, const Chain *chains,
                                uint32_t last) {
    for (uint32_t id = last; id != NO_INDEX; id = chains[id].previous) {
        (void)STUDY_PUSH(study, graph->critical_path, id);
        graph->critical_path_ns += graph->nodes[id].duration;
    }
}

static void link_nodes(Study *study, StudiedGraph *graph, Chain *chains, uint32_t *known) {
    uint64_t dispatches[UINT8_MAX + 1] = {};
    uint32_t last = NO_INDEX;
    for (uint32_t id = 0; id < graph->graph.node_count && !study->failed; id++) {
        GraphNode *node = &graph->nodes[id];
        Chain *chain = &chains[id];
        uint32_t first_edge = graph->edges.count;
        chain->previous = NO_INDEX;
        EACH_IN(i, study->facts[graph->details[id].step].conflicts)
        add_edge(study, graph, &study->conflicts.items[i], known);
        for (uint32_t i = first_edge; i < graph->edges.count; i++)
            if (!graph->edges.items[i].is_incoming)
                follow_edge(study, graph, chains, &graph->edges.items[i].conflict);
        // Work that was not timed counts as a nanosecond, so with no times the longest chain wins.
        chain->finish = MAX(node->duration, 1) +
                        (chain->previous == NO_INDEX ? 0 : chains[chain->previous].finish);
        last = last == NO_INDEX || chain->finish > chains[last].finish ? id : last;
        graph->levels = MAX(graph->levels, node->level + 1);
        if (node->kind == COMMAND_DISPATCH)
            classify(study, graph, id, chain, dispatches);
        for (uint32_t queue = 0; queue < study->trace->queues.count; queue++)
            dispatches[queue] <<= 1;
        dispatches[node->queue] |= node->kind == COMMAND_DISPATCH && !node->is_unresolved;
    }
    trace_critical_path(study, graph, chains, last);
}

void study_build_graph(Study *study, StudiedGraph *graph) {
    size_t count = 1;
    EACH_IN(i, graph->steps)
    count += step_is_node(step_at(study, i));
    graph->graph.nodes = graph->nodes = NEW_ARRAY(GraphNode, count);
    graph->details = NEW_ARRAY(NodeDetail, count);
    Chain *chains = NEW_ARRAY(Chain, count);
    if (!study->known_edges)
        study->known_edges = NEW_ARRAY(uint32_t, (size_t)study->step_count *EDGE_KINDS + 1);
    study->failed |= !graph->nodes || !graph->details || !chains || !study->known_edges;
    if (!study->failed) {
        add_nodes(study, graph);
        link_nodes(study, graph, chains, study->known_edges);
    }
    free(chains);
}
