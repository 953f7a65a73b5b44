#include "cli/command.h"

// One line of text, which roff must not take for markup.
static void put_line(const char *text) {
    fputs("\\&", stdout);
    for (; *text; text++) {
        if (*text == '-')
            putchar('\\');
        putchar(*text);
    }
    putchar('\n');
}

static void put_item(const char *term, const char *description) {
    fputs(".TP\n.B\n", stdout);
    put_line(term);
    put_line(description);
}

static void put_option(const Option *option) {
    put_item(option_synopsis(option), option->description);
    if (option_default(option))
        printf("Default: %s.\n", option_default(option));
    if (option->setting)
        printf("Variable: %s.\n", setting_variable(option->setting).text);
    if (!option->choices)
        return;
    puts(".RS");
    for (const SettingChoice *choice = option->choices; choice->name; choice++)
        put_item(choice->name, choice->description);
    puts(".RE");
}

static void put_commands() {
    puts(".SH SYNOPSIS\n.nf");
    for (const Command *command = commands; command->name; command++) {
        printf("\\fBvkdeps %s\\fR ", command->name);
        put_line(command->usage);
    }
    puts(".fi\n.SH DESCRIPTION\n"
         "vkdeps drives the Vulkan layer " LAYER_NAME " and reads its reports.\n"
         "The layer tracks what each command reads and writes, and reports pairs that nothing "
         "orders.\n.SH COMMANDS");
    for (const Command *command = commands; command->name; command++) {
        printf(".SS %s\n%s.\n", command->name, command->summary);
        put_line(command->description);
        if (command->runs_program)
            puts("It takes the options under SETTINGS.");
        for (const Option *option = command->options; *option->name; option++)
            put_option(option);
    }
}

void help_print_manual_page() {
    puts(".TH VKDEPS 1 \"\" \"vkdeps " VKDEPS_VERSION
         "\"\n.SH NAME\nvkdeps \\- " VKDEPS_DESCRIPTION);
    put_commands();
    puts(".SH SETTINGS");
    put_line(settings_explanation);
    for (const Option *option = command_options(command_find("run")); option->setting; option++)
        put_option(option);
    puts(".SH ENVIRONMENT");
    put_item("VKDEPS=1", "Enables the installed layer without this command.");
    put_item("VKDEPS_DISABLE=1", "Keeps the layer out.");
    put_item("VK_LAYER_SETTINGS_PATH", "Names a vk_layer_settings.txt, or its folder.");
    puts(".SH EXIT STATUS\nrun ends as its program did. Otherwise:");
    for (int status = 0; status < EXIT_STATUS_COUNT; status++)
        put_item((char[]){(char)('0' + status), 0}, exit_status_meanings[status]);
    puts(".SH EXAMPLES");
    put_item("vkdeps run -- ./app; vkdeps show", "Find the missing barriers.");
    put_item("vkdeps run --mode fix -- ./app", "See whether they are the cause of a fault.");
    put_item("vkdeps check --baseline known-races.txt -- ./tests", "Keep new ones out.");
}
