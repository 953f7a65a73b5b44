// Text for people, on stdout. Whatever a report holds, it cannot steer the terminal.
#pragma once

#include <stdint.h>

typedef enum { PLAIN, BOLD, FAINT, RED, GREEN, MAGENTA, CYAN } Style;

void terminal_choose_color(const char *when); // The value of --color, or null.
[[gnu::format(printf, 2, 3)]] void print(Style style, const char *format, ...);
// Continues at `column`, breaks between words, indents further lines and ends the last.
void print_wrapped(int column, int indent, const char *text);

typedef struct {
    char text[48];
} Figure;

Figure figure_count(double count);                     // "12,345"
Figure figure_duration(double ns);                     // "1.25 ms"
Figure figure_counted(double count, const char *noun); // "1 dispatch", "2 dispatches"
