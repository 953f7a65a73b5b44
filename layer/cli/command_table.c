#include "cli/command.h"

#include <limits.h>
#include <string.h>

const char *const exit_status_meanings[EXIT_STATUS_COUNT] = {
    [EXIT_CLEAN] = "Success. For check and diff: no new race.",
    [EXIT_RACES] = "check or diff found a new race, or check unresolved work if asked to.",
    [EXIT_USAGE] = "A mistake on the command line.",
    [EXIT_BAD_FILE] = "A file cannot be read or written, or is not what it should be.",
    [EXIT_NO_WORK] = "There is no report: the layer never loaded, or saw no work.",
    [EXIT_INCOMPLETE] = "check found no new race, but the run ended early or lost coverage.",
    [EXIT_APPLICATION_FAILED] = "check found no new race, but the program that it ran failed.",
};

const char settings_explanation[] =
    "A RANGE is 7, 7-12 or 7-. PATTERNS are separated by commas and may hold * and ?. Each setting "
    "is also a variable: --filter-label is VKDEPS_FILTER_LABEL.";

static const SettingChoice color_choices[] = {
    {"auto", "On a terminal, unless NO_COLOR is set (the default)."},
    {"always", "Even in a pipe."},
    {"never", "Plain text."},
    {},
};

static const SettingChoice failure_levels[] = {
    {"certain", "Certain races (the default)."},
    {"possible", "Possible races too."},
    {"unresolved", "Also any dispatch whose accesses could not be placed."},
    {},
};

static const SettingChoice formats[] = {
    {"perfetto", "A trace for ui.perfetto.dev and chrome://tracing."},
    {"dot", "The dependency graph, for Graphviz."},
    {"sarif", "The findings, for code scanning in CI and in editors."},
    {},
};

#define AT(field) offsetof(Arguments, field)
#define COLOR_OPTION {"color", "WHEN", "When to use colour.", AT(color), color_choices}

const Command commands[] = {
    {"run", "[OPTIONS] [--] PROGRAM [ARGUMENTS]", "Run a program under the layer",
     "Enables the layer that was built or installed with this command, for the program and its "
     "children. Signals go on to the program, and its exit status becomes ours.",
     run_main, 0, INT_MAX, true},
    {"show",
     "[OPTIONS] [REPORT...]",
     "Print a report's findings and costs",
     "Prints races, what was not checked, advice and costs. A folder stands for its newest report, "
     "and the default is the output folder.",
     show_main,
     0,
     INT_MAX,
     false,
     {{"all", nullptr, "Cut no list short.", AT(all), .letter = 'a'},
      {"explain", "A,B",
       "Say why two commands are or are not ordered. Each is a node's number, "
       "or a pattern for its shader, label or FILE:LINE.",
       AT(explain)},
      {"graph", "N", "List the commands of this graph, or explain a pair of them.", AT(graph)},
      COLOR_OPTION}},
    {"check",
     "[OPTIONS] [REPORT... | -- PROGRAM [ARGUMENTS]]",
     "Fail on new races, for CI",
     "Judges reports, or runs a program and judges the reports of that run. A folder stands for "
     "all its reports, and the default is the output folder. A run in which the layer saw no work "
     "fails too.",
     check_main,
     0,
     INT_MAX,
     true,
     {{"baseline", "FILE", "Accept the races whose fingerprints this file lists.", AT(baseline)},
      {"update", nullptr, "Write the present races to the baseline, and accept them.", AT(update)},
      {"fail-on", "LEVEL", "What counts as a failure.", AT(fail_on), failure_levels},
      COLOR_OPTION}},
    {"diff",
     "[OPTIONS] BEFORE AFTER",
     "Compare two reports",
     "Prints the findings that came and went, and the change in barriers and in time. A folder "
     "stands for its newest report.",
     diff_main,
     2,
     2,
     false,
     {{"all", nullptr, "Cut no list short.", AT(all), .letter = 'a'}, COLOR_OPTION}},
    {"export",
     "--format FORMAT [OPTIONS] [REPORT]",
     "Convert a report for another tool",
     "Writes a report as a trace, a graph or a list of findings. A folder stands for its newest "
     "report, and the default is the output folder.",
     export_main,
     0,
     1,
     false,
     {{"format", "FORMAT", "What to write.", AT(format), formats, 'f'},
      {"output", "FILE", "Write here, not to stdout.", AT(output), .letter = 'o'},
      {"graph", "N", "Write only this graph, numbered from 0.", AT(graph)}}},
    {"completion", "bash|zsh|fish", "Print a completion script for a shell",
     "An installed vkdeps has these scripts in place already.", completion_main, 1, 1},
    {"help", "[COMMAND | man]", "Describe a command",
     "With \"man\", prints the source of the manual page.", help_main, 0, 1},
    {},
};

const Command *command_find(const char *name) {
    for (const Command *command = commands; command->name; command++)
        if (strcmp(command->name, name) == 0)
            return command;
    return nullptr;
}

static Option option_for(const SettingInfo *setting) {
    static const char *const value_names[] = {
        [SETTING_CHOICE] = "NAME", [SETTING_SWITCH] = nullptr,      [SETTING_NUMBER] = "N",
        [SETTING_RANGE] = "RANGE", [SETTING_PATTERNS] = "PATTERNS", [SETTING_FOLDER] = "FOLDER",
    };
    Option option = {.value_name = value_names[setting->type],
                     .description = setting->description,
                     .choices = setting->choices,
                     .setting = setting};
    snprintf(option.name, sizeof option.name, "%s", setting->key);
    for (char *at; (at = strchr(option.name, '_'));)
        *at = '-';
    return option;
}

const Option *command_options(const Command *command) {
    static Option list[MAX_OPTIONS];
    Option *next = list;
    for (const Option *option = command->options; *option->name; option++)
        *next++ = *option;
    for (const SettingInfo *setting = setting_table; command->runs_program && setting->key;
         setting++)
        *next++ = option_for(setting);
    *next++ = (Option){"help", nullptr, "Print this text.", .letter = 'h'};
    *next = (Option){};
    return list;
}
