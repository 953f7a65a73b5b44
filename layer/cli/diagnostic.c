#include "cli/diagnostic.h"

#include <inttypes.h>
#include <string.h>

#include "base/macros.h"
#include "cli/fail.h"
#include "cli/graph_file.h"
#include "cli/terminal.h"

enum { MAX_SOURCE_BYTES = 16 << 20, MAX_SOURCE_LINE_BYTES = 160 };

// A copy of a title or a message in which paths within the working folder are relative.
static char *with_short_paths(const char *text) {
    char *copy = ALLOCATE(char, strlen(text) + 1);
    for (char *to = copy; *text;) {
        *to++ = *text++;
        if (to[-1] == ' ' && *text == '/')
            text = short_path(text);
    }
    return copy;
}

// Without its " at PLACE", as the line begins with that.
static void print_title(const json_t *finding) {
    const json_t *frame = site_main_frame(finding_site(finding));
    const char *function = text_of(frame, "function");
    char *title = with_short_paths(finding_title(finding));
    Name phrase = make_name(" at %s", frame_with_function(frame).text);
    char *found = frame ? strstr(title, phrase.text) : nullptr;
    if (found)
        print(BOLD, "%.*s %s%s%s", (int)(found - title), title, *function ? "in " : "here",
              function, found + strlen(phrase.text));
    else
        print(BOLD, "%s", title);
    free(title);
}

void print_finding_line(const json_t *finding) {
    static const struct {
        Style style;
        const char *word;
    } levels[] = {[ADVICE] = {CYAN, "advice"},
                  [POSSIBLE_RACE] = {MAGENTA, "warning"},
                  [CERTAIN_RACE] = {RED, "error"}};
    Name place = stack_name(finding_site(finding));
    if (*place.text)
        print(BOLD, "%s: ", place.text);
    Severity severity = finding_severity(finding);
    print(levels[severity].style, "%s: ", levels[severity].word);
    print_title(finding);
    const char *fingerprint = text_of(finding, "fingerprint");
    print(FAINT, " [%sx%s%s]", figure_count(number_of(finding, "count")).text,
          *fingerprint ? ", " : "", fingerprint);
    putchar('\n');
}

static void print_source_line(const json_t *frame) {
    size_t bytes;
    char *source = platform_read_file(text_of(frame, "file"), MAX_SOURCE_BYTES, &bytes);
    uint64_t wanted = whole_of(frame, "line"), number = 0;
    for (TextSpan rest = {source, source ? bytes : 0}; rest.at && number < wanted;) {
        TextSpan line = text_split(&rest, '\n');
        if (++number == wanted && line.bytes) {
            print(FAINT, "%7" PRIu64 " | ", number);
            print(PLAIN, "%.*s\n", (int)MIN(line.bytes, MAX_SOURCE_LINE_BYTES), line.at);
        }
    }
    free(source);
}

// The layer's messages set out their parts as "  keyword: text".
static void print_message_line(TextSpan line) {
    size_t keyword_bytes = strspn(line.at, " abcdefghijklmnopqrstuvwxyz");
    bool has_keyword = strspn(line.at, " ") == 2 && line.at[keyword_bytes] == ':';
    if (has_keyword) {
        print(strncmp(line.at, "  cure:", 7) == 0 ? GREEN : BOLD, "%.*s", (int)++keyword_bytes,
              line.at);
        line = (TextSpan){line.at + keyword_bytes, line.bytes - keyword_bytes};
    }
    print(PLAIN, "%.*s\n", SPAN_ARGS(line));
}

static void print_stack(const json_t *finding) {
    EACH_ITEM (frame, member(finding, "site")) {
        if (frame_index)
            print(FAINT, "  called from %s\n", frame_with_function(frame).text);
        else if (!strstr(finding_title(finding), text_of(frame, "function")))
            print(FAINT, "  in %s\n", text_of(frame, "function"));
    }
}

void print_finding(const json_t *finding) {
    print_finding_line(finding);
    print_source_line(site_main_frame(finding_site(finding)));
    print_stack(finding);
    TextSpan whole_message = text_span(text_of(finding, "message"));
    text_skip_prefix(&whole_message, text_of(finding, "title"));
    char *message = with_short_paths(whole_message.at);
    Name place =
        make_name("  at %s", frame_with_function(site_main_frame(member(finding, "site"))).text);
    for (const char *line = message; *line;) {
        size_t bytes = strcspn(line, "\n");
        if (bytes && !text_equals((TextSpan){line, bytes}, place.text)) // The first line has that.
            print_message_line((TextSpan){line, bytes});
        line += bytes + (line[bytes] != 0);
    }
    free(message);
    putchar('\n');
}

static void print_changed_settings(const json_t *used) {
    for (const SettingInfo *setting = setting_table; setting->key; setting++) {
        SettingPhrase room;
        const char *value = text_of(used, setting->key);
        if (*value && setting->type != SETTING_FOLDER &&
            strcmp(value, setting_format(setting, &default_settings, &room)) != 0)
            print(PLAIN, ", %s=%s", setting->key, value);
    }
}

void print_run(const char *path, const json_t *report) {
    print(BOLD, "%s", short_path(path));
    const char *previous = "";
    EACH_ITEM (device, member(report, "devices")) {
        if (!text_is(device, "name", previous))
            print(PLAIN, "%s %s", *previous ? " and" : ", on", text_of(device, "name"));
        previous = text_of(device, "name");
    }
    print_changed_settings(member(report, "settings"));
    putchar('\n');
}

void print_verdict(const json_t *report) {
    size_t certain = report_count_findings(report, CERTAIN_RACE);
    size_t possible = report_count_findings(report, POSSIBLE_RACE);
    bool is_partial = !report_is_complete(report);
    bool has_gaps = is_partial || json_array_size(member(report, "not_checked"));
    if (certain)
        print(RED, "%s", figure_counted((double)certain, "certain race").text);
    if (possible)
        print(MAGENTA, "%s%s", certain ? " and " : "",
              figure_counted((double)possible, "possible race").text);
    if (!certain && !possible)
        print(has_gaps ? BOLD : GREEN, "No race found");
    print(PLAIN, " in %s%s", is_partial ? "at least " : "",
          figure_counted(report_total(report, "dispatches"), "dispatch").text);
    static const struct {
        const char *key, *words, *noun;
    } qualifiers[] = {
        {"unresolved_dispatches", "of them unresolved"},
        {"unresolved_other_commands", "unresolved", "other command"},
        {"suppressed_findings", "suppressed"},
        {"occurrences_left_out", "left out", "occurrence"},
        {"inserted_barriers", "inserted", "barrier"},
    };
    for (size_t i = 0; i < COUNT_OF(qualifiers); i++) {
        double count = report_total(report, qualifiers[i].key);
        const char *noun = qualifiers[i].noun;
        if (count > 0)
            print(PLAIN, "; %s %s", (noun ? figure_counted(count, noun) : figure_count(count)).text,
                  qualifiers[i].words);
    }
    puts(".");
    if (is_partial)
        print(MAGENTA, "The report is partial: the process was killed, crashed or still runs.\n");
}

void print_remainder(size_t count, size_t limit) {
    if (count > limit)
        print(FAINT, "  and %zu more; `vkdeps show --all` lists them\n", count - limit);
}

void print_not_checked(const json_t *report, size_t limit) {
    const json_t *omissions = member(report, "not_checked");
    if (!json_array_size(omissions))
        return;
    print(BOLD, "Not checked\n");
    EACH_ITEM (omission, omissions)
        if (omission_index < limit)
            print(PLAIN, "%8sx %s\n", figure_count(number_of(omission, "count")).text,
                  text_of(omission, "message"));
    print_remainder(json_array_size(omissions), limit);
    putchar('\n');
}
