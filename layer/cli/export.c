#include "cli/export.h"

#include <errno.h>
#include <string.h>

#include "cli/fail.h"
#include "cli/graph_file.h"
#include "cli/launch.h"

int export_main(const Arguments *arguments) {
    if (!arguments->format)
        fail(EXIT_USAGE, "export needs --format perfetto, dot or sarif");
    FileList reports = find_operand_reports(arguments, NEWEST_OF_FOLDER);
    const char *path = reports.items[0].path;
    bool wants_findings = strcmp(arguments->format, "sarif") == 0;
    static json_t *report; // Kept until the process ends: freeing a large one is slow.
    report = report_load(path, wants_findings ? READ_FINDINGS : READ_GRAPHS);
    json_t *graphs = wants_findings ? nullptr : select_graphs(report, arguments);
    if (!wants_findings && !json_array_size(graphs))
        fail(EXIT_BAD_FILE, "%s has no graph: %s", path,
             report_is_complete(report) ? "no work was captured" : "the process ended early");
    if (arguments->output && !freopen(arguments->output, "w", stdout)) {
        platform_say("cannot write %s: %s", arguments->output, strerror(errno));
        exit(EXIT_BAD_FILE);
    }
    if (wants_findings)
        export_sarif(stdout, report);
    else if (strcmp(arguments->format, "dot") == 0)
        export_dot(stdout, report, graphs);
    else
        export_perfetto(stdout, report, graphs);
    json_decref(graphs);
    file_list_free(&reports);
    return EXIT_CLEAN;
}
