// libFuzzer target: whatever is accepted as a report can be shown, compared and exported, and the
// exports that are JSON stay JSON.
#include <stdlib.h>

#include "cli/baseline.h"
#include "cli/explain.h"
#include "cli/export.h"
#include "cli/show.h"

static void check_exports(const json_t *report) {
    char *text;
    size_t bytes;
    FILE *file = open_memstream(&text, &bytes);
    fputc('[', file);
    export_sarif(file, report);
    fputc(',', file);
    export_perfetto(file, report, member(report, "graphs"));
    fputc(']', file);
    fclose(file);
    json_t *parsed = json_loadb(text, bytes, JSON_DECODE_INT_AS_REAL, nullptr);
    if (!parsed)
        abort();
    json_decref(parsed);
    free(text);
    export_dot(stdout, report, member(report, "graphs"));
}

static void use(const json_t *report) {
    static const char *const pairs[] = {"0,1", "0,2", "1,3", "*,*e*"};
    show_report("fuzz", report, 3);
    if (show_difference(report, report, 3))
        abort();
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        explain_pair(report, member(report, "graphs"), pairs[i]);
    EACH_ITEM (graph, member(report, "graphs"))
        print_graph_listing(report, graph);
    check_exports(report);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
    static FILE *discarded;
    if (!discarded)
        discarded = freopen("/dev/null", "w", stdout);
    if (!bytes)
        return 0;
    unsigned bad_line;
    json_decref(baseline_parse((TextSpan){(const char *)data, bytes}, &bad_line));
    FILE *file = fmemopen((void *)data, bytes, "r");
    char *problem;
    json_t *report = report_read(file, READ_GRAPHS, &problem);
    if (report)
        use(report);
    json_decref(report);
    free(problem);
    fclose(file);
    return 0;
}
