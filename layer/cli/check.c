#include <string.h>

#include "cli/baseline.h"
#include "cli/diagnostic.h"
#include "cli/fail.h"
#include "cli/launch.h"
#include "cli/terminal.h"

enum { OMISSIONS_SHOWN = 10 };

typedef struct {
    Severity lowest;
    bool wants_all_resolved, updates;
    Baseline *baseline;
    Baseline *found; // All races of the reports so far.
    size_t new_races, unjudged_races;
    bool saw_work, has_omissions, lost_coverage;
} Gate;

// Unlike work that cannot be resolved, these are accidents of one run.
static bool lost_coverage(const json_t *report) {
    EACH_ITEM (omission, member(report, "not_checked"))
        if (patterns_match("out_of_memory, engine_failed", text_of(omission, "kind")))
            return true;
    return !report_is_complete(report) || report_total(report, "occurrences_left_out") > 0;
}

static void judge(Gate *gate, const char *path) {
    json_t *report = report_load(path, READ_FINDINGS);
    baseline_add_report(gate->found, report, gate->lowest);
    json_t *fresh =
        baseline_new_findings(gate->updates ? gate->found : gate->baseline, report, gate->lowest);
    bool has_omissions = json_array_size(member(report, "not_checked")) ||
                         report_total(report, "unresolved_dispatches") > 0;
    EACH_ITEM (finding, fresh)
        print_finding(finding);
    if (lost_coverage(report) || gate->wants_all_resolved)
        print_not_checked(report, OMISSIONS_SHOWN);
    print(PLAIN, "%s: ", short_path(path));
    print_verdict(report);

    gate->new_races += json_array_size(fresh);
    if (gate->lowest == CERTAIN_RACE)
        gate->unjudged_races += report_count_findings(report, POSSIBLE_RACE);
    gate->saw_work |= report_total(report, "dispatches") + report_total(report, "submissions") > 0;
    gate->has_omissions |= has_omissions;
    gate->lost_coverage |= lost_coverage(report);
    json_decref(fresh);
    json_decref(report);
}

static void print_stale_entries(const Gate *gate) {
    const char *fingerprint;
    json_t *places;
    json_object_foreach(gate->baseline, fingerprint, places) {
        if (json_array_size(places) > json_array_size(member(gate->found, fingerprint)))
            print(FAINT, "%s is in the baseline, but did not occur.\n", fingerprint);
    }
}

static ExitStatus failure(ExitStatus status, const char *reason) {
    print(RED, "FAIL: ");
    print(PLAIN, "%s.\n", reason);
    return status;
}

static ExitStatus conclude(const Gate *gate, ProcessEnd end) {
    if (gate->new_races)
        return failure(EXIT_RACES, figure_counted((double)gate->new_races, "new race").text);
    if (gate->wants_all_resolved && gate->has_omissions)
        return failure(EXIT_RACES, "some work could not be checked");
    if (end.status)
        return failure(EXIT_APPLICATION_FAILED, "the program failed");
    if (!gate->saw_work)
        return failure(EXIT_NO_WORK, "the layer never loaded, or saw no work");
    if (gate->lost_coverage)
        return failure(EXIT_INCOMPLETE, "part of the run was not checked");
    print(GREEN, "PASS: ");
    print(PLAIN, "no new %srace.", gate->lowest == CERTAIN_RACE ? "certain " : "");
    if (gate->unjudged_races)
        print(PLAIN, " --fail-on possible would also judge %s.",
              figure_counted((double)gate->unjudged_races, "possible race").text);
    putchar('\n');
    return EXIT_CLEAN;
}

int check_main(const Arguments *arguments) {
    const char *level = arguments->fail_on ? arguments->fail_on : "certain";
    Gate gate = {strcmp(level, "certain") == 0 ? CERTAIN_RACE : POSSIBLE_RACE,
                 strcmp(level, "unresolved") == 0, arguments->update != nullptr};
    if (gate.updates &&
        (!arguments->baseline || patterns_match("*.vkdeps.json", arguments->baseline)))
        fail(EXIT_USAGE, "--update needs --baseline with the name of a text file to write");
    gate.found = allocated(json_object());
    gate.baseline = arguments->baseline && !gate.updates
                        ? baseline_load(arguments->baseline, gate.lowest)
                        : allocated(json_object());
    FileList reports = {};
    ProcessEnd end = {};
    if (arguments->program)
        end = launch(arguments->program, &reports);
    else
        reports = find_operand_reports(arguments, ALL_OF_FOLDER);
    VEC_EACH (report, reports)
        judge(&gate, report->path);
    print_stale_entries(&gate);
    ExitStatus status = conclude(&gate, end);
    if (gate.updates && status == EXIT_CLEAN) // A failed run would drop races that are still there.
        baseline_save(gate.found, arguments->baseline);
    if (gate.updates)
        print(PLAIN, "%s %s.\n", status == EXIT_CLEAN ? "Wrote" : "Did not change",
              arguments->baseline);
    file_list_free(&reports);
    json_decref(gate.baseline);
    json_decref(gate.found);
    return status;
}
