#include "cli/show.h"

#include "cli/costs.h"
#include "cli/diagnostic.h"
#include "cli/explain.h"
#include "cli/fail.h"
#include "cli/graph_file.h"
#include "cli/launch.h"
#include "cli/terminal.h"

static void print_findings(const json_t *report, Severity severity, size_t limit) {
    size_t count = 0;
    EACH_ITEM (finding, member(report, "findings"))
        if (finding_severity(finding) == severity && count++ < limit)
            print_finding(finding);
    print_remainder(count, limit);
    if (count > limit)
        putchar('\n');
}

// Advice of one kind reads much alike, so only the first of each is given in full.
static void print_advice_briefly(const json_t *report, size_t limit) {
    json_t *kinds = allocated(json_object()), *others = allocated(json_array());
    EACH_ITEM (finding, member(report, "findings")) {
        if (finding_severity(finding) != ADVICE)
            continue;
        if (tally(kinds, text_of(finding, "kind"), 1) == 1)
            print_finding(finding);
        else
            json_array_append(others, finding);
    }
    if (json_array_size(others))
        print(FAINT, "More of the same kinds, which `vkdeps show --all` gives in full:\n");
    EACH_ITEM (finding, others)
        if (finding_index < limit)
            print_finding_line(finding);
    print_remainder(json_array_size(others), limit);
    if (json_array_size(others))
        putchar('\n');
    json_decref(kinds);
    json_decref(others);
}

// The verdict comes last, where a terminal leaves it in view.
void show_report(const char *path, const json_t *report, size_t limit) {
    print_run(path, report);
    putchar('\n');
    print_findings(report, CERTAIN_RACE, limit);
    print_findings(report, POSSIBLE_RACE, limit);
    if (limit == SIZE_MAX)
        print_findings(report, ADVICE, limit);
    else
        print_advice_briefly(report, limit);
    print_costs(report, limit);
    print_not_checked(report, limit);
    print_verdict(report);
}

static void show_graphs(const json_t *report, const Arguments *arguments) {
    json_t *graphs = select_graphs(report, arguments);
    if (arguments->explain && !explain_pair(report, graphs, arguments->explain))
        fail(EXIT_USAGE,
             "no graph of the report has two commands \"%s\": give A,B, each a number from "
             "`vkdeps show --graph N`, or a pattern for a shader, a label or FILE:LINE",
             arguments->explain);
    EACH_ITEM (graph, arguments->explain ? nullptr : graphs) {
        if (!json_is_object(graph))
            continue;
        print_graph_summary(graph, graph_index);
        print_graph_listing(report, graph);
    }
    json_decref(graphs);
}

int show_main(const Arguments *arguments) {
    FileList reports = find_operand_reports(arguments, NEWEST_OF_FOLDER);
    VEC_EACH (file, reports) {
        bool wants_graphs = arguments->explain || arguments->graph;
        json_t *report = report_load(file->path, wants_graphs ? READ_GRAPHS : READ_SUMMARIES);
        if (file != reports.items)
            putchar('\n');
        if (wants_graphs)
            show_graphs(report, arguments);
        else
            show_report(file->path, report, LIST_LIMIT(arguments));
        json_decref(report);
    }
    file_list_free(&reports);
    return EXIT_CLEAN;
}
