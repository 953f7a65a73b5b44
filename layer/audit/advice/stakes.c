// Estimates what following each piece of advice would save, from the times in the graphs.
#include "audit/advice/adviser.h"

void stakes_clear(Adviser *adviser) {
    for (ShaderUse *use = adviser->uses; use; use = use->hh.next)
        use->timed_ns = use->timed_dispatches = use->timed_until = 0;
    VEC_EACH (advice, adviser->advice)
        advice->timed_saving_ns = advice->timed_count = 0;
}

static ShaderUse *use_of(const Adviser *adviser, const GraphNode *node) {
    return node->kind == COMMAND_DISPATCH && node->shader && node->duration > 0
               ? pipelines_find(adviser, node->shader->hash, node->shader->name)
               : nullptr;
}

// Idle lanes cost time only as far as the dispatch has to queue for the device's subgroups.
static double packing_gain(const Adviser *adviser, const Advice *advice, const GraphNode *node) {
    double fill =
        occupancy_fill(&adviser->cores, advice->use->needs, (double)volume_of(node->groups));
    if (fill <= 0)
        return advice->wasted_share;
    return 1 - MAX(fill * (1 - advice->wasted_share), 1) / MAX(fill, 1);
}

// The surplus groups are over at once, so the time goes to starting them, but only a dispatch of
// the right size can tell how much: another node of the same shader, if there is one.
static double surplus_gain(const Graph *graph, const Advice *advice, const GraphNode *node) {
    for (uint32_t i = 0; i < graph->node_count; i++) {
        const GraphNode *other = &graph->nodes[i];
        if (other->shader && other->shader->hash == node->shader->hash && other->duration > 0 &&
            !memcmp(other->groups, advice->suggested, sizeof other->groups))
            return MAX(1 - other->duration / node->duration, 0);
    }
    return advice->wasted_share;
}

// One dispatch would take as long as the slowest of the run, for each time that it fills the
// device.
static double merging_gain_ns(const Adviser *adviser, const Graph *graph, const Advice *advice,
                              uint32_t *at) {
    const GraphNode *first = &graph->nodes[*at];
    double end = 0, slowest = 0, sum = 0, groups = 0;
    uint32_t length = 0;
    for (; *at < graph->node_count && length < advice->run_length; ++*at) {
        const GraphNode *node = &graph->nodes[*at];
        if (node->kind == COMMAND_TRANSFER)
            continue;
        if (node->submission != first->submission || !node->shader ||
            node->shader->hash != first->shader->hash || !is_small(advice->use, node->groups))
            break;
        end = MAX(end, node->start + node->duration);
        slowest = MAX(slowest, node->duration);
        sum += node->duration;
        groups += (double)volume_of(node->groups);
        length++;
    }
    if (length < MIN_RUN)
        return -1;
    double merged = slowest * MAX(occupancy_fill(&adviser->cores, advice->use->needs, groups), 1);
    if (adviser->is_software) // It has too few threads to run the groups side by side.
        merged = sum;
    // The graph may end within the run.
    return MAX((end - first->start) * advice->run_length / length - merged, 0);
}

static void add_saving(Advice *advice, const GraphNode *node, double saving_ns) {
    if (saving_ns < 0)
        return;
    advice->timed_saving_ns += saving_ns * (double)node->repeats;
    advice->timed_count += (double)node->repeats;
}

// The part of the node's time in which no earlier dispatch of its shader ran.
static double own_time(ShaderUse *use, const GraphNode *node) {
    if (use->timed_submission != node->submission)
        use->timed_until = 0;
    use->timed_submission = node->submission;
    double begin = MAX(node->start, use->timed_until);
    use->timed_until = MAX(node->start + node->duration, begin);
    return use->timed_until - begin;
}

static void add_busy_times(HostWaits *host, const Graph *graph) {
    double busy_ns = 0;
    for (uint32_t i = 0; i < graph->node_count; i++) {
        const GraphNode *node = &graph->nodes[i];
        busy_ns = MAX(busy_ns, node->duration > 0 ? node->start + node->duration : 0);
        if (i + 1 < graph->node_count && node[1].submission == node->submission)
            continue;
        VEC_EACH (submission, host->submissions) {
            if (busy_ns <= 0 || submission->number != node->submission ||
                submission->stall_site == NO_INDEX)
                continue;
            double *least = &host->sites.items[submission->stall_site].least_busy_ns;
            *least = *least > 0 ? MIN(*least, busy_ns) : busy_ns;
        }
        busy_ns = 0;
    }
}

void stakes_add_graph(Adviser *adviser, const Graph *graph) {
    add_busy_times(&adviser->host, graph);
    for (uint32_t i = 0, run_end = 0; i < graph->node_count; i++) {
        const GraphNode *node = &graph->nodes[i];
        ShaderUse *use = use_of(adviser, node);
        if (!use)
            continue;
        double time_ns = own_time(use, node);
        use->timed_ns += time_ns * (double)node->repeats;
        use->timed_dispatches += (double)node->repeats;
        VEC_EACH (advice, adviser->advice) {
            bool is_here = advice->use == use && advice->site == node->site;
            if (advice->use == use && advice->kind == ADVICE_PARTIAL_SUBGROUP) {
                add_saving(advice, node, time_ns * packing_gain(adviser, advice, node));
            } else if (is_here && advice->kind == ADVICE_IDLE_INVOCATIONS &&
                       !memcmp(advice->groups, node->groups, sizeof node->groups)) {
                add_saving(advice, node, time_ns * surplus_gain(graph, advice, node));
            } else if (is_here && advice->kind == ADVICE_SMALL_DISPATCHES && i >= run_end) {
                run_end = i;
                add_saving(advice, node, merging_gain_ns(adviser, graph, advice, &run_end));
            }
        }
    }
}

// Of a shader's dispatches, how many the check for this advice looked at.
static uint64_t looked_at(const Advice *advice) {
    if (advice->kind == ADVICE_PARTIAL_SUBGROUP)
        return advice->use->dispatches;
    return advice->kind == ADVICE_SMALL_DISPATCHES ? advice->use->examined
                                                   : advice->use->trials + advice->use->indirect;
}

void stakes_extrapolate(Adviser *adviser) {
    VEC_EACH (advice, adviser->advice) {
        if (!advice->use)
            continue;
        if (advice->kind == ADVICE_PARTIAL_SUBGROUP)
            advice->count = advice->use->dispatches;
        advice->is_sampled = looked_at(advice) < advice->use->dispatches;
        double occurrences =
            (double)advice->count * (double)advice->use->dispatches / (double)looked_at(advice);
        advice->at_stake_ns = advice->timed_count > 0
                                  ? advice->timed_saving_ns / advice->timed_count * occurrences
                                  : 0;
    }
}
