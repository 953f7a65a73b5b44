#include <string.h>

#include "cli/diagnostic.h"
#include "cli/fail.h"
#include "cli/launch.h"

enum { HEAD_BYTES = 1024 };

// A large report takes long to parse, and the layer writes this member near the start.
static bool looks_complete(const char *path) {
    char head[HEAD_BYTES] = "";
    FILE *file = fopen(path, "r");
    if (file) {
        head[fread(head, 1, sizeof head - 1, file)] = 0;
        fclose(file);
    }
    return strstr(head, "\"complete\":true");
}

// A process that ends in good order prints its own summary. This stands in for the others.
static void summarize_partial(const char *path) {
    FILE *file = fopen(path, "r");
    char *problem = nullptr;
    json_t *report = file ? report_read(file, READ_FINDINGS, &problem) : nullptr;
    if (report)
        platform_say("%s ended early, after %zu certain and %zu possible races\n  report: %s",
                     text_of(report, "program"), report_count_findings(report, CERTAIN_RACE),
                     report_count_findings(report, POSSIBLE_RACE), path);
    json_decref(report);
    free(problem);
    if (file)
        fclose(file);
}

int run_main(const Arguments *arguments) {
    FileList reports = {};
    ProcessEnd end = launch(arguments->program, &reports);
    VEC_EACH (report, reports)
        if (!looks_complete(report->path))
            summarize_partial(report->path);
    if (reports.count > 1)
        platform_say("%u processes wrote reports; `vkdeps check` judges them all", reports.count);
    file_list_free(&reports);
    return process_imitate_end(end);
}
