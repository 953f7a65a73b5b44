#include <string.h>

#include "cli/fail.h"

static void put_choices(const SettingChoice *choices) {
    for (const SettingChoice *choice = choices; choice->name; choice++)
        printf("%s%s", choice == choices ? "" : " ", choice->name);
}

static void put_bash() {
    puts("_vkdeps() {\n"
         "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD-1]} offer=\n"
         "    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD-2]}\n"
         "    [[ $word == = ]] && word=\n"
         "    if [[ $before == -- ]]; then mapfile -t COMPREPLY < <(compgen -c -- \"$word\"); "
         "return; fi\n"
         "    [[ \" ${COMP_WORDS[*]:0:COMP_CWORD} \" == *' -- '* ]] && return");
    fputs("    ((COMP_CWORD == 1)) || [[ $before == help ]] && offer='", stdout);
    for (const Command *command = commands; command->name; command++)
        printf("%s ", command->name);
    puts("'\n    [[ $before == completion ]] && offer='bash zsh fish'\n"
         "    case \"${COMP_WORDS[1]} $before $word\" in");
    for (const Command *command = commands; command->name; command++) {
        const Option *options = command_options(command);
        for (const Option *option = options; *option->name; option++) {
            if (!option->choices)
                continue;
            printf("    '%s --%s '*) offer='", command->name, option->name);
            put_choices(option->choices);
            puts("' ;;");
        }
        printf("    '%s '*' -'*) offer='", command->name);
        for (const Option *option = options; *option->name; option++)
            printf("--%s ", option->name);
        puts("' ;;");
    }
    puts("    esac\n    mapfile -t COMPREPLY < <(compgen -W \"$offer\" -- \"$word\")\n}\n"
         "complete -o default -F _vkdeps vkdeps");
}

static void put_zsh() {
    puts("#compdef vkdeps\nif ((CURRENT == 2)); then\n    _values command \\");
    for (const Command *command = commands; command->name; command++)
        printf("        \"%s[%s]\"%s\n", command->name, command->summary,
               command[1].name ? " \\" : "");
    puts("    return\nfi\nshift words\n((CURRENT--))\ncase $words[1] in");
    for (const Command *command = commands; command->name; command++) {
        printf("%s) _arguments -S \\\n", command->name);
        for (const Option *option = command_options(command); *option->name; option++) {
            printf("    \"--%s%s[%s]", option->name, option->value_name ? "=" : "",
                   option->description);
            if (option->choices) {
                printf(":%s:(", option->value_name);
                put_choices(option->choices);
                putchar(')');
            } else if (option->value_name) {
                printf(":%s:_files", option->value_name);
            }
            puts("\" \\");
        }
        puts(command->main == run_main ? "    '*::program:_normal' ;;" : "    '*:file:_files' ;;");
    }
    puts("esac");
}

static void put_fish() {
    for (const Command *command = commands; command->name; command++) {
        printf("complete -c vkdeps -n __fish_use_subcommand -f -a %s -d \"%s\"\n", command->name,
               command->summary);
        for (const Option *option = command_options(command); *option->name; option++) {
            printf("complete -c vkdeps -n '__fish_seen_subcommand_from %s' -l %s -d \"%s\"%s",
                   command->name, option->name, option->description,
                   option->value_name ? " -r" : "");
            if (option->choices) {
                fputs(" -f -a '", stdout);
                put_choices(option->choices);
                putchar('\'');
            }
            putchar('\n');
        }
    }
}

int completion_main(const Arguments *arguments) {
    const char *shell = arguments->operands[0];
    if (strcmp(shell, "bash") == 0)
        put_bash();
    else if (strcmp(shell, "zsh") == 0)
        put_zsh();
    else if (strcmp(shell, "fish") == 0)
        put_fish();
    else
        fail(EXIT_USAGE, "the shell must be bash, zsh or fish, not \"%s\"", shell);
    return EXIT_CLEAN;
}
