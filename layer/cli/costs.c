#include "cli/costs.h"

#include <inttypes.h>
#include <math.h>

#include "base/macros.h"
#include "cli/diagnostic.h"
#include "cli/fail.h"
#include "cli/graph_file.h"
#include "cli/terminal.h"

// Of a node or a submission, over all repeats of its graph.
static double total_ns(const json_t *graph, const json_t *item) {
    return number_of(member(item, "duration"), "median_ns") * number_of(graph, "count");
}

json_t *time_by_shader(const json_t *report) {
    json_t *times = allocated(json_object());
    EACH_ITEM (graph, member(report, "graphs"))
        EACH_ITEM (node, member(graph, "nodes"))
            if (member(node, "duration"))
                tally(times, node_name(report, node).text, total_ns(graph, node));
    return times;
}

double submitted_time_ns(const json_t *report) {
    double sum = 0;
    EACH_ITEM (graph, member(report, "graphs"))
        EACH_ITEM (submission, member(graph, "submissions"))
            sum += total_ns(graph, submission);
    return sum;
}

static int larger_first(const void *a, const void *b) {
    double left = fabs(((const Ranked *)a)->value), right = fabs(((const Ranked *)b)->value);
    return (left < right) - (left > right);
}

Ranked *rank(json_t *table) {
    Ranked *ranking = ALLOCATE(Ranked, json_object_size(table)), *next = ranking;
    const char *name;
    json_t *value;
    json_object_foreach(table, name, value) {
        *next++ = (Ranked){name, json_number_value(value)};
    }
    qsort(ranking, json_object_size(table), sizeof *ranking, larger_first);
    return ranking;
}

static void print_gain(const json_t *gain) {
    print(PLAIN, "about %s (%s to %s)", figure_duration(number_of(gain, "estimated_ns")).text,
          figure_duration(number_of(gain, "low_ns")).text,
          figure_duration(number_of(gain, "high_ns")).text);
}

static void print_barrier_verdicts(json_t *counts) {
    print(PLAIN, "  %s audited", figure_count(number_of(counts, "audited")).text);
    const char *verdict, *separator = ": ";
    json_t *count;
    json_object_foreach(counts, verdict, count) {
        if (count == member(counts, "audited") || !whole(count))
            continue;
        print(PLAIN, "%s%s %s", separator, figure_count(json_number_value(count)).text, verdict);
        separator = ", ";
    }
    putchar('\n');
}

static void print_barriers(const json_t *report, size_t limit) {
    const json_t *audit = member(report, "audit"), *estimate = member(audit, "estimate");
    if (!whole_of(member(audit, "barriers"), "audited"))
        return;
    print(BOLD, "Barriers\n");
    print_barrier_verdicts(member(audit, "barriers"));
    EACH_ITEM (cost, member(audit, "costs")) {
        if (cost_index == limit)
            break;
        print(PLAIN, "  %s of %s removable", figure_count(number_of(cost, "removable")).text,
              figure_count(number_of(cost, "barriers")).text);
        if (member(cost, "gain")) {
            print(PLAIN, ", worth ");
            print_gain(member(cost, "gain"));
        }
        print(FAINT, " at %s\n", site_with_caller(report, cost).text);
    }
    print_remainder(json_array_size(member(audit, "costs")), limit);
    if (member(estimate, "gain") && json_array_size(member(audit, "costs"))) {
        print(PLAIN, "  Dropping them all would save ");
        print_gain(member(estimate, "gain"));
        print(PLAIN, " of %s.\n", figure_duration(number_of(estimate, "measured_ns")).text);
    }
    putchar('\n');
}

void print_graph_summary(const json_t *graph, size_t number) {
    const json_t *positions = member(graph, "positions");
    print(PLAIN, "  %zu: %s in %s, submitted %sx", number,
          figure_counted((double)json_array_size(member(graph, "nodes")), "command").text,
          figure_counted(number_of(graph, "levels"), "level").text,
          figure_count(number_of(graph, "count")).text);
    if (positions)
        print(PLAIN, "; %s", figure_counted(number_of(positions, "now"), "barrier position").text);
    if (member(positions, "fewest") && whole_of(positions, "fewest") != whole_of(positions, "now"))
        print(PLAIN, ", where this order needs %s",
              figure_count(number_of(positions, "fewest")).text);
    if (whole_of(positions, "reordered") < whole_of(positions, "fewest"))
        print(PLAIN, " (%s if reordered)", figure_count(number_of(positions, "reordered")).text);
    if (member(graph, "critical_path_ns"))
        print(PLAIN, "; critical path %s",
              figure_duration(number_of(graph, "critical_path_ns")).text);
    putchar('\n');
}

static void print_graphs(const json_t *report, size_t limit) {
    const json_t *graphs = member(report, "graphs");
    const char *coverage = text_of(member(member(report, "audit"), "coverage"), "message");
    if (!json_array_size(graphs) && !*coverage)
        return;
    print(BOLD, "Graphs\n");
    EACH_ITEM (graph, graphs)
        if (graph_index < limit)
            print_graph_summary(graph, graph_index);
    print_remainder(json_array_size(graphs), limit);
    if (*coverage)
        print_wrapped(printf("  "), 2, coverage);
    putchar('\n');
}

static void print_shader_times(const json_t *report, size_t limit) {
    json_t *times = time_by_shader(report);
    size_t count = json_object_size(times);
    Ranked *ranking = rank(times);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += ranking[i].value;
    for (size_t i = 0; i < MIN(count, limit) && sum > 0; i++)
        print(PLAIN, "  %9s %5.1f%%  %s\n", figure_duration(ranking[i].value).text,
              100 * ranking[i].value / sum, ranking[i].name);
    print_remainder(count, limit);
    free(ranking);
    json_decref(times);
}

static void print_time(const json_t *report, size_t limit) {
    const json_t *timing = member(report, "timing");
    if (!timing)
        return;
    print(BOLD, "Time");
    print(PLAIN, " (method: %s%s)\n", text_of(timing, "method"),
          json_is_true(member(timing, "changes_schedule")) ? ", which changes the schedule" : "");
    if (submitted_time_ns(report) > 0)
        print(PLAIN, "  %9s in the captured submissions\n",
              figure_duration(submitted_time_ns(report)).text);
    print_shader_times(report, limit);
    putchar('\n');
}

void print_costs(const json_t *report, size_t limit) {
    print_barriers(report, limit);
    print_graphs(report, limit);
    print_time(report, limit);
}
