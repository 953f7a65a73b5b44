#include "cli/costs.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/macros.h"
#include "cli/diagnostic.h"
#include "cli/fail.h"
#include "cli/graph_file.h"
#include "cli/terminal.h"

json_t *time_by_shader(const json_t *report) {
    json_t *times = allocated(json_object());
    EACH_ITEM (pipeline, member(report, "pipelines"))
        if (member(pipeline, "time_ns"))
            tally(times, shader_name(pipeline).text, number_of(pipeline, "time_ns"));
    return times;
}

double submitted_time_ns(const json_t *report) {
    double sum = 0;
    EACH_ITEM (graph, member(report, "graphs"))
        EACH_ITEM (submission, member(graph, "submissions"))
            sum +=
                number_of(member(submission, "duration"), "median_ns") * number_of(graph, "count");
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
    Figure low = figure_duration(number_of(gain, "low_ns"));
    Figure high = figure_duration(number_of(gain, "high_ns"));
    print(PLAIN, "about %s", figure_duration(number_of(gain, "estimated_ns")).text);
    if (strcmp(low.text, high.text) != 0)
        print(PLAIN, " (%s to %s)", low.text, high.text);
}

static void print_barrier_verdicts(const json_t *counts) {
    static const char *const verdicts[][2] = {
        {"needed", "ordering a dependency"},
        {"pinned", "with a layout transition, a host stage or another job"},
        {"race", "between the two commands of a race"},
        {"unresolved", "perhaps needed by work whose accesses are not known"},
        {"unseen", "perhaps needed by work that was not captured"},
        {"removable", "protecting nothing"},
    };
    for (size_t i = 0; i < COUNT_OF(verdicts); i++) {
        double count = number_of(counts, verdicts[i][0]);
        if (count <= 0)
            continue;
        print(PLAIN, "%9s %s", figure_count(count).text, verdicts[i][0]);
        print(FAINT, ": %s\n", verdicts[i][1]);
    }
}

static void print_barriers(const json_t *report, size_t limit) {
    const json_t *audit = member(report, "audit"), *estimate = member(audit, "estimate");
    if (!whole_of(member(audit, "barriers"), "audited"))
        return;
    print(BOLD, "Barriers");
    print(PLAIN, " (%s audited)\n",
          figure_count(number_of(member(audit, "barriers"), "audited")).text);
    print_barrier_verdicts(member(audit, "barriers"));
    EACH_ITEM (cost, member(audit, "costs")) {
        if (cost_index == limit)
            break;
        print(PLAIN, "%12s of %s", figure_count(number_of(cost, "removable")).text,
              figure_count(number_of(cost, "barriers")).text);
        if (whole_of(member(cost, "gain"), "high_ns")) {
            print(PLAIN, ", worth ");
            print_gain(member(cost, "gain"));
            putchar(',');
        }
        print(FAINT, " at %s\n", site_with_caller(report, cost).text);
    }
    print_remainder(json_array_size(member(audit, "costs")), limit);
    if (whole_of(member(estimate, "gain"), "high_ns")) {
        print(PLAIN, "  Dropping them all would save ");
        print_gain(member(estimate, "gain"));
        print(PLAIN, " of %s.\n", figure_duration(number_of(estimate, "measured_ns")).text);
    }
    putchar('\n');
}

void print_graph_summary(const json_t *graph, size_t number) {
    const json_t *positions = member(graph, "positions");
    double nodes = 0;
    EACH_ITEM (submission, member(graph, "submissions"))
        nodes += number_of(submission, "node_count");
    print(PLAIN, "  %zu: %s in %s, submitted %sx", number, figure_counted(nodes, "command").text,
          figure_counted(number_of(graph, "levels"), "level").text,
          figure_count(number_of(graph, "count")).text);
    // A graph with a race needs more positions than it has, which the finding says better.
    uint64_t now = whole_of(positions, "now");
    uint64_t fewest = member(positions, "fewest") ? whole_of(positions, "fewest") : now;
    if (now)
        print(PLAIN, "; barriers in %s", figure_counted((double)now, "place").text);
    if (fewest < now)
        print(PLAIN, ", where %s would do", figure_count((double)fewest).text);
    if (member(positions, "reordered") && whole_of(positions, "reordered") < MIN(fewest, now))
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
    print(BOLD, "Graphs");
    print(PLAIN, " (`vkdeps show --graph N` lists one)\n");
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
    if (member(timing, "refused_for_lack_of"))
        print(MAGENTA, "  \"%s\" was refused: it needs %s.\n", text_of(timing, "requested"),
              text_of(timing, "refused_for_lack_of"));
    else if (text_is(timing, "method", "host"))
        print(FAINT, "  `vkdeps run --timing clock` times each dispatch.\n");
    if (json_is_true(member(timing, "software_driver")))
        print(FAINT, "  A software driver's times say little about a GPU.\n");
    putchar('\n');
}

static void print_steering(const char *title, const json_t *entries, size_t limit) {
    if (!json_array_size(entries))
        return;
    print(BOLD, "%s\n", title);
    EACH_ITEM (entry, entries) {
        const json_t *command = member(entry, "command");
        if (entry_index == limit)
            break;
        print(PLAIN, "%8sx ", figure_count(number_of(entry, "count")).text);
        if (command)
            print(PLAIN, "for %s at %s: ", text_of(command, "command"),
                  stack_name(member(command, "site")).text);
        print(PLAIN, "%s\n", text_of(entry, "message"));
    }
    print_remainder(json_array_size(entries), limit);
    putchar('\n');
}

void print_costs(const json_t *report, size_t limit) {
    const json_t *steering = member(report, "steering");
    print_steering("Inserted barriers", member(steering, "insertions"), limit);
    print_steering("Races that no barrier has cured", member(steering, "not_cured"), limit);
    print_barriers(report, limit);
    print_graphs(report, limit);
    print_time(report, limit);
}
