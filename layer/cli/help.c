#include <string.h>

#include "cli/fail.h"
#include "cli/terminal.h"

enum { DESCRIPTION_COLUMN = 32, CHOICE_WIDTH = 12 };

const char *option_synopsis(const Option *option) {
    static char text[96];
    char letter[8] = "";
    if (option->letter)
        snprintf(letter, sizeof letter, "-%c, ", option->letter);
    snprintf(text, sizeof text, "%s--%s%s%s", letter, option->name, option->value_name ? " " : "",
             option->value_name ? option->value_name : "");
    return text;
}

const char *option_default(const Option *option) {
    static SettingPhrase room;
    if (!option->setting || !option->value_name)
        return nullptr;
    const char *value = setting_format(option->setting, &default_settings, &room);
    return *value ? value : nullptr;
}

static void print_option(const Option *option) {
    int column = printf("  %-*s ", DESCRIPTION_COLUMN - 3, option_synopsis(option));
    const char *usual = option_default(option);
    char *text = usual ? format_text("%s Default: %s.", option->description, usual) : nullptr;
    print_wrapped(column, DESCRIPTION_COLUMN, text ? text : option->description);
    free(text);
    for (const SettingChoice *choice = option->choices; choice && choice->name; choice++) {
        column = printf("%*s  %-*s", DESCRIPTION_COLUMN, "", CHOICE_WIDTH, choice->name);
        print_wrapped(column, column, choice->description);
    }
}

void help_print_command(const Command *command) {
    printf("Usage: vkdeps %s %s\n\n", command->name, command->usage);
    print_wrapped(0, 0, command->description);
    puts("\nOptions:");
    for (const Option *option = command_options(command); *option->name; option++)
        print_option(option);
    if (command->runs_program) {
        putchar('\n');
        print_wrapped(0, 0, settings_explanation);
    }
    if (command->main == check_main) {
        puts("\nExit status:");
        for (int status = 0; status < EXIT_STATUS_COUNT; status++)
            printf("  %d  %s\n", status, exit_status_meanings[status]);
    }
}

void help_print_overview(FILE *to) {
    fputs("vkdeps: " VKDEPS_DESCRIPTION ".\n\nUsage: vkdeps COMMAND [OPTIONS]\n\n", to);
    for (const Command *command = commands; command->name; command++)
        fprintf(to, "  %-12s%s\n", command->name, command->summary);
    fputs("\nTo begin:  vkdeps run -- ./app && vkdeps show\n"
          "For more:  vkdeps COMMAND --help, vkdeps --version, man vkdeps\n",
          to);
}

int help_main(const Arguments *arguments) {
    const char *topic = arguments->operand_count ? arguments->operands[0] : nullptr;
    if (!topic)
        help_print_overview(stdout);
    else if (strcmp(topic, "man") == 0)
        help_print_manual_page();
    else if (command_find(topic))
        help_print_command(command_find(topic));
    else
        fail(EXIT_USAGE, "there is no command \"%s\"; `vkdeps --help` lists them", topic);
    return EXIT_CLEAN;
}
