#include <string.h>

#include "base/macros.h"
#include "cli/baseline.h"
#include "cli/costs.h"
#include "cli/diagnostic.h"
#include "cli/fail.h"
#include "cli/launch.h"
#include "cli/show.h"
#include "cli/terminal.h"

// Prints the findings of one severity that only `report` has, and returns their number. A race
// that has merely become less certain is not new.
static size_t print_unmatched(const json_t *report, const json_t *other, Severity severity,
                              bool is_new, size_t limit) {
    Baseline *known = allocated(json_object());
    baseline_add_report(known, other, is_new ? severity : ADVICE);
    json_t *unmatched = baseline_new_findings(known, report, severity);
    size_t count = 0;
    EACH_ITEM (finding, unmatched) {
        if (finding_severity(finding) != severity || count++ >= limit)
            continue;
        print(is_new ? RED : GREEN, is_new ? "  new   " : "  gone  ");
        print_finding_line(finding);
    }
    if (count > limit)
        print(FAINT, "  and %zu more; --all lists them\n", count - limit);
    json_decref(unmatched);
    json_decref(known);
    return count;
}

static bool print_findings(const json_t *before, const json_t *after, size_t limit) {
    print(BOLD, "Findings\n");
    size_t changes = 0, new_races = 0;
    for (int severity = CERTAIN_RACE; severity >= ADVICE; severity--) {
        size_t added = print_unmatched(after, before, severity, true, limit);
        changes += added + print_unmatched(before, after, severity, false, limit);
        new_races += severity == ADVICE ? 0 : added;
    }
    if (!changes)
        puts("  None came or went.");
    return new_races;
}

static void print_heading(const char *title) {
    print(BOLD, "\n%-36s%12s%12s%12s\n", title, "before", "after", "change");
}

static void print_row(const char *name, double before, double after, Figure (*figure)(double)) {
    if (before == 0 && after == 0)
        return;
    print(PLAIN, "  %-34s%12s%12s", name, figure(before).text, figure(after).text);
    if (figure == figure_duration && before > 0 && after > 0)
        print(PLAIN, "%+11.1f%%", 100 * (after - before) / before);
    else if (figure == figure_count && before != after)
        print(PLAIN, "%+12.0f", after - before);
    putchar('\n');
}

static void print_counts(const json_t *before, const json_t *after) {
    static const char *const severities[] = {"advice", "possible races", "certain races"};
    static const char *const totals[][2] = {
        {"dispatches", "dispatches"},
        {"unresolved_dispatches", "unresolved dispatches"},
        {"submissions", "submissions"},
        {"suppressed_findings", "suppressed findings"},
        {"inserted_barriers", "inserted barriers"},
        {"removable_barriers", "removable barriers"},
    };
    print_heading("Counts");
    for (int severity = CERTAIN_RACE; severity >= ADVICE; severity--)
        print_row(severities[severity], (double)report_count_findings(before, severity),
                  (double)report_count_findings(after, severity), figure_count);
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        print_row(totals[i][1], report_total(before, totals[i][0]),
                  report_total(after, totals[i][0]), figure_count);
    print_row("audited barriers", number_of(member(member(before, "audit"), "barriers"), "audited"),
              number_of(member(member(after, "audit"), "barriers"), "audited"), figure_count);
}

static void print_shader_times(const json_t *before, const json_t *after, size_t limit) {
    json_t *times[] = {time_by_shader(before), time_by_shader(after)};
    json_t *changes = allocated(json_object());
    for (int side = 0; side < 2; side++) {
        const char *name;
        json_t *ns;
        json_object_foreach(times[side], name, ns) {
            tally(changes, name, side ? json_number_value(ns) : -json_number_value(ns));
        }
    }
    Ranked *ranking = rank(changes);
    for (size_t i = 0; i < MIN(json_object_size(changes), limit); i++)
        print_row(ranking[i].name, number_of(times[0], ranking[i].name),
                  number_of(times[1], ranking[i].name), figure_duration);
    free(ranking);
    json_decref(changes);
    json_decref(times[0]);
    json_decref(times[1]);
}

static const char *device_of(const json_t *report) {
    return text_of(json_array_get(member(report, "devices"), 0), "name");
}

static void print_times(const json_t *before, const json_t *after, size_t limit) {
    const char *method = text_of(member(before, "timing"), "method");
    if (!*method || !member(after, "timing"))
        return;
    if (!text_is(member(after, "timing"), "method", method)) {
        print(PLAIN, "\nTimes are not compared: the methods differ (%s, %s).\n", method,
              text_of(member(after, "timing"), "method"));
        return;
    }
    char *title = format_text("Time (method: %s)", method);
    print_heading(title);
    free(title);
    print_row("captured submissions", submitted_time_ns(before), submitted_time_ns(after),
              figure_duration);
    print_shader_times(before, after, limit);
    if (strcmp(device_of(before), device_of(after)) != 0)
        print(MAGENTA, "  The devices differ.\n");
}

bool show_difference(const json_t *before, const json_t *after, size_t limit) {
    bool has_new_race = print_findings(before, after, limit);
    print_counts(before, after);
    print_times(before, after, limit);
    if (!report_is_complete(before) || !report_is_complete(after))
        print(MAGENTA, "\nThe %s report is partial, so it may lack findings.\n",
              report_is_complete(after) ? "first" : "second");
    return has_new_race;
}

int diff_main(const Arguments *arguments) {
    FileList files = find_operand_reports(arguments, NEWEST_OF_FOLDER);
    json_t *reports[] = {report_load(files.items[0].path, READ_SUMMARIES),
                         report_load(files.items[1].path, READ_SUMMARIES)};
    for (int side = 0; side < 2; side++) {
        print(PLAIN, side ? "after:  " : "before: ");
        print_run(files.items[side].path, reports[side]);
    }
    putchar('\n');
    bool has_new_race = show_difference(reports[0], reports[1], LIST_LIMIT(arguments));
    json_decref(reports[0]);
    json_decref(reports[1]);
    file_list_free(&files);
    return has_new_race ? EXIT_RACES : EXIT_CLEAN;
}
