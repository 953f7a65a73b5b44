#include "cli/terminal.h"

#include <stdarg.h>
#include <string.h>

#include "base/duration.h"
#include "base/platform_process.h"
#include "cli/fail.h"

enum { LINE_WIDTH = 100 };

static bool use_color;

void terminal_choose_color(const char *when) {
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    if (when && strcmp(when, "auto") != 0)
        use_color = strcmp(when, "always") == 0;
    else
        use_color = platform_is_terminal(stdout) && !(refusal && *refusal) && terminal &&
                    strcmp(terminal, "dumb") != 0;
}

void print(Style style, const char *format, ...) {
    static const char *const codes[] = {[BOLD] = "1",     [FAINT] = "2",      [RED] = "1;31",
                                        [GREEN] = "1;32", [MAGENTA] = "1;35", [CYAN] = "1;36"};
    va_list arguments;
    va_start(arguments, format);
    char *text;
    text = allocated(vasprintf(&text, format, arguments) < 0 ? nullptr : text);
    va_end(arguments);
    text_defuse_controls(text);
    if (use_color && style != PLAIN)
        printf("\033[%sm%s\033[0m", codes[style], text);
    else
        fputs(text, stdout);
    free(text);
}

void print_wrapped(int column, int indent, const char *text) {
    for (bool first = true; *text; first = false) {
        int bytes = (int)strcspn(text, " ");
        if (!first && column + 1 + bytes > LINE_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        else if (!first)
            column += printf(" ");
        print(PLAIN, "%.*s", bytes, text);
        column += bytes;
        text += bytes + strspn(text + bytes, " ");
    }
    putchar('\n');
}

Figure figure_count(double count) {
    char digits[24];
    int remaining = snprintf(digits, sizeof digits, "%.0f", count);
    Figure figure = {""};
    if (remaining >= (int)sizeof digits)
        return (Figure){"too many"};
    for (char *to = figure.text, *from = digits; *from;) {
        *to++ = *from++;
        if (--remaining && remaining % 3 == 0 && to[-1] != '-')
            *to++ = ',';
    }
    return figure;
}

Figure figure_duration(double ns) {
    Figure figure;
    snprintf(figure.text, sizeof figure.text, "%s", duration_text(ns).text);
    return figure;
}

Figure figure_counted(double count, const char *noun) {
    const char *ending = strrchr(noun, 0)[-1] == 'h' ? "es" : "s";
    Figure figure = figure_count(count);
    size_t used = strlen(figure.text);
    snprintf(figure.text + used, sizeof figure.text - used, " %s%s", noun,
             count == 1 ? "" : ending);
    return figure;
}
