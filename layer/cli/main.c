#include <errno.h>
#include <string.h>

#include "cli/fail.h"
#include "cli/terminal.h"

[[noreturn]] static void reject_command(const char *name) {
    for (const Command *command = commands; command->name; command++)
        if (text_resembles(text_span(name), command->name))
            fail(EXIT_USAGE, "there is no command \"%s\"; the nearest is %s", name, command->name);
    fail(EXIT_USAGE, "there is no command \"%s\"; to run a program, use `vkdeps run -- %s`", name,
         name);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        help_print_overview(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0)
        return puts("vkdeps " VKDEPS_VERSION) < 0;
    bool wants_help = strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0;
    const Command *command = command_find(wants_help ? "help" : argv[1]);
    if (!command)
        reject_command(argv[1]);
    Arguments arguments = command_parse(command, argc - 1, argv + 1);
    terminal_choose_color(arguments.color);
    int status = command->main(&arguments);
    if (fflush(stdout) != 0 || ferror(stdout))
        fail(EXIT_BAD_FILE, "cannot write the output: %s", strerror(errno));
    return status;
}
