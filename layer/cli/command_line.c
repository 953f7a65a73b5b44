#include "cli/command.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "cli/fail.h"

enum { OPERAND = 1, FIRST_LONG_OPTION = 256 }; // As getopt_long returns them.

static void apply_setting(const Option *option, const char *value) {
    Settings scratch = default_settings;
    if (!setting_parse(option->setting, text_span(value), &scratch))
        fail(EXIT_USAGE, "--%s must be %s, not \"%s\"", option->name,
             setting_valid_values(option->setting).text, value);
    setenv(setting_variable(option->setting).text, value, true);
}

static const char *choose(const Option *option, const char *value) {
    for (const SettingChoice *choice = option->choices; choice->name; choice++)
        if (text_equals(text_trim(text_span(value)), choice->name))
            return choice->name;
    fail(EXIT_USAGE, "--%s must be %s, not \"%s\"", option->name,
         setting_list_choices(option->choices).text, value);
}

static void apply(const Command *command, const Option *option, const char *value,
                  Arguments *arguments) {
    if (option->letter == 'h') {
        help_print_command(command);
        exit(EXIT_CLEAN);
    }
    if (option->setting) {
        apply_setting(option, value ? value : "true");
        return;
    }
    const char **field = (const char **)((char *)arguments + option->offset);
    *field = value ? value : "";
    if (option->choices)
        *field = choose(option, *field);
}

[[noreturn]] static void reject_option(const Command *command, const Option *options,
                                       const char *typed) {
    TextSpan rest = text_span(typed + strspn(typed, "-"));
    TextSpan name = text_split(&rest, '=');
    for (const Option *option = options; *option->name; option++) {
        if (text_equals(name, option->name) && !option->value_name)
            fail(EXIT_USAGE, "--%s takes no value", option->name);
        if (text_resembles(name, option->name))
            fail(EXIT_USAGE, "%s has no option %s; the nearest is --%s", command->name, typed,
                 option->name);
    }
    fail(EXIT_USAGE, "%s has no option %s; `vkdeps %s --help` lists them", command->name, typed,
         command->name);
}

typedef struct {
    struct option names[MAX_OPTIONS];
    char letters[2 * MAX_OPTIONS];
} GetoptTables;

static GetoptTables getopt_tables(const Option *options) {
    GetoptTables tables = {.letters = "-:"};
    char *letter = strchr(tables.letters, 0);
    for (int i = 0; *options[i].name; i++) {
        const Option *option = &options[i];
        int without_value = option->setting ? optional_argument : no_argument;
        tables.names[i] =
            (struct option){option->name, option->value_name ? required_argument : without_value,
                            nullptr, option->letter ? option->letter : FIRST_LONG_OPTION + i};
        if (option->letter)
            *letter++ = option->letter;
        if (option->letter && option->value_name)
            *letter++ = ':';
    }
    return tables;
}

Arguments command_parse(const Command *command, int argc, char **argv) {
    const Option *options = command_options(command);
    GetoptTables tables = getopt_tables(options);
    Arguments arguments = {.operands = argv}; // They overwrite words that have been read.
    for (int word = 1, code;
         (code = getopt_long(argc, argv, tables.letters, tables.names, nullptr)) >= 0;
         word = optind) {
        if (code == OPERAND && command->main == run_main) { // The rest is the program's.
            optind--;
            break;
        }
        if (code == OPERAND)
            arguments.operands[arguments.operand_count++] = optarg;
        else if (code == ':')
            fail(EXIT_USAGE, "%s needs a value", argv[word]);
        else if (code == '?')
            reject_option(command, options, argv[word]);
        for (int i = 0; tables.names[i].name; i++)
            if (tables.names[i].val == code)
                apply(command, &options[i], optarg, &arguments);
    }
    if (command->runs_program && optind < argc)
        arguments.program = argv + optind;
    while (!arguments.program && optind < argc)
        arguments.operands[arguments.operand_count++] = argv[optind++];
    if (arguments.operand_count < command->min_operands ||
        arguments.operand_count > (arguments.program ? 0 : command->max_operands) ||
        (command->main == run_main && !arguments.program))
        fail(EXIT_USAGE, "usage: vkdeps %s %s", command->name, command->usage);
    return arguments;
}
