// The subcommands and their options. The parser, the help, the manual page and the shell
// completions all derive from these tables.
#pragma once

#include "base/settings_table.h"

typedef enum {
    EXIT_CLEAN,
    EXIT_RACES,
    EXIT_USAGE,
    EXIT_BAD_FILE,
    EXIT_NO_WORK,
    EXIT_INCOMPLETE,
    EXIT_APPLICATION_FAILED,
    EXIT_STATUS_COUNT
} ExitStatus;

// Each option is null unless given. One without a value is then "".
typedef struct {
    const char *all, *baseline, *color, *explain, *fail_on, *format, *graph, *output, *update;
    char **operands;
    int operand_count;
    char **program; // What follows "--", or null.
} Arguments;

typedef struct {
    char name[32];
    const char *value_name; // Null if it takes no value.
    const char *description;
    size_t offset; // In Arguments.
    const SettingChoice *choices;
    char letter;
    const SettingInfo *setting; // If it stands for one.
} Option;

typedef struct {
    const char *name, *usage, *summary, *description;
    int (*main)(const Arguments *arguments);
    int min_operands, max_operands;
    bool runs_program; // Then the settings are among its options.
    Option options[6]; // Up to one without a name.
} Command;

enum { MAX_OPTIONS = 64 };

extern const Command commands[]; // Up to one without a name.
extern const char *const exit_status_meanings[EXIT_STATUS_COUNT];
extern const char settings_explanation[];

const Command *command_find(const char *name);
// Its own options, the settings and --help, up to one without a name. Valid until the next call.
const Option *command_options(const Command *command);
// Options that are settings go into the environment. Ends the process on a mistake or on --help.
Arguments command_parse(const Command *command, int argc, char **argv);

int run_main(const Arguments *arguments);
int show_main(const Arguments *arguments);
int check_main(const Arguments *arguments);
int diff_main(const Arguments *arguments);
int export_main(const Arguments *arguments);
int completion_main(const Arguments *arguments);
int help_main(const Arguments *arguments);

void help_print_overview(FILE *to);
void help_print_command(const Command *command);
void help_print_manual_page();
// "--name VALUE", and the default of a setting or null. Each is valid until the next call.
const char *option_synopsis(const Option *option);
const char *option_default(const Option *option);
