#include "cli/report_file.h"

#include <errno.h>
#include <string.h>

#include "base/macros.h"
#include "base/memory_file.h"
#include "cli/fail.h"
#include "cli/report_skim.h"

enum { NEWEST_SCHEMA = 1, MAX_REPORT_MIB = 256 };
constexpr size_t MAX_REPORT_BYTES = (size_t)MAX_REPORT_MIB << 20;

const char *text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(member(object, key));
    return text ? text : "";
}

double number_of(const json_t *object, const char *key) {
    return json_number_value(member(object, key));
}

uint64_t whole(const json_t *value) {
    double number = json_number_value(value);
    if (number >= 0x1p64)
        return UINT64_MAX;
    return number > 0 ? (uint64_t)number : 0;
}

uint64_t whole_of(const json_t *object, const char *key) {
    return whole(member(object, key));
}

bool text_is(const json_t *object, const char *key, const char *expected) {
    return strcmp(text_of(object, key), expected) == 0;
}

double tally(json_t *table, const char *key, double amount) {
    double sum = number_of(table, key) + amount;
    json_object_set_new_nocheck(table, key, json_real(sum));
    return sum;
}

Severity finding_severity(const json_t *finding) {
    if (!patterns_match("RAW,WAR,WAW,host_overwrite", text_of(finding, "kind")))
        return ADVICE;
    return text_is(finding, "certainty", "possible") ? POSSIBLE_RACE : CERTAIN_RACE;
}

const char *finding_title(const json_t *finding) {
    TextSpan title = text_span(text_of(finding, "title"));
    text_skip_prefix(&title, "advice: ");
    return title.bytes ? title.at : text_of(finding, "kind");
}

const json_t *finding_site(const json_t *finding) {
    const json_t *holders[] = {member(finding, "second"), finding, member(finding, "first")};
    for (size_t i = 0; i < COUNT_OF(holders); i++)
        if (json_array_size(member(holders[i], "site")))
            return member(holders[i], "site");
    return nullptr;
}

const json_t *site_main_frame(const json_t *site) {
    EACH_ITEM (frame, site)
        if (*text_of(frame, "file"))
            return frame;
    return json_array_get(site, 0);
}

const char *short_path(const char *path) {
    static const char *here;
    if (!here)
        here = platform_absolute_path("");
    return here && strncmp(path, here, strlen(here)) == 0 ? path + strlen(here) : path;
}

size_t report_count_findings(const json_t *report, Severity severity) {
    size_t count = 0;
    EACH_ITEM (finding, member(report, "findings"))
        count += finding_severity(finding) == severity;
    return count;
}

bool report_is_complete(const json_t *report) {
    return !json_is_false(member(report, "complete"));
}

double report_total(const json_t *report, const char *key) {
    return number_of(member(report, "totals"), key);
}

// Stops once it has more than the limit. A pipe does not tell its size.
static char *read_all(FILE *file, size_t *bytes) {
    char *text = nullptr;
    size_t capacity = 0;
    for (*bytes = 0; *bytes == capacity && *bytes <= MAX_REPORT_BYTES;) {
        capacity = MIN(2 * capacity + BUFSIZ, MAX_REPORT_BYTES + 1);
        text = allocated(realloc(text, capacity + 1));
        *bytes += fread(text + *bytes, 1, capacity - *bytes, file);
    }
    text[*bytes] = 0;
    return text;
}

static char *too_large() {
    return format_text("it is over the limit of %d MiB; lower VKDEPS_GRAPH_NODES", MAX_REPORT_MIB);
}

static json_t *parse(TextSpan text, json_error_t *error) {
    // Sizes such as VK_WHOLE_SIZE do not fit Jansson's signed integers.
    return json_loadb(text.at, text.bytes, JSON_DECODE_INT_AS_REAL, error);
}

static json_t *parse_skimmed(TextSpan text, ReportDepth depth) {
    static const char *const unused[][8] = {
        [READ_FINDINGS] = {"graphs", "timelines"},
        [READ_SUMMARIES] = {"nodes", "edges", "incoming", "barriers", "critical_path", "timelines"},
        [READ_GRAPHS] = {"accesses", "overlap", "incoming", "timelines"},
    };
    MemoryFile skimmed;
    if (memory_file_open(&skimmed))
        report_skim(skimmed.file, text, unused[depth]);
    const char *kept = allocated(memory_file_close(&skimmed));
    json_t *report = parse((TextSpan){kept, skimmed.bytes}, nullptr);
    free(skimmed.text);
    return report;
}

static char *syntax_problem(TextSpan text) {
    static const struct {
        const char *start, *problem;
    } foreign[] = {
        {"<", "it is HTML, for a browser; give the .vkdeps.json beside it"},
        {"\x1f\x8b", "it is compressed; unpack it with gunzip"},
        {"\xff\xfe", "it is UTF-16; a report is UTF-8"},
        {"\xfe\xff", "it is UTF-16; a report is UTF-8"},
    };
    if (!text.bytes)
        return format_text("it is empty");
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        if (strncmp(text.at, foreign[i].start, strlen(foreign[i].start)) == 0)
            return format_text("%s", foreign[i].problem);
    json_error_t error;
    json_decref(parse(text, &error)); // Unskimmed, for the right position.
    // The cut may fall inside a number, a word or a character of up to four bytes.
    TextSpan trimmed = text_trim(text);
    bool stops_short = json_error_code(&error) == json_error_premature_end_of_input ||
                       (json_error_code(&error) != json_error_end_of_input_expected &&
                        (size_t)error.position + 3 >= text.bytes && trimmed.bytes &&
                        trimmed.at[trimmed.bytes - 1] != '}');
    if (*text.at == '{' && stops_short)
        return format_text("it is truncated: it ends after %zu bytes, in mid-report", text.bytes);
    return format_text("it is not JSON: %s, at line %d, column %d", error.text, error.line,
                       error.column);
}

// What a verdict rests on must be there: a damaged report must not pass for a clean one.
static char *content_problem(const json_t *report) {
    double schema = number_of(report, "schema");
    if (schema > NEWEST_SCHEMA)
        return format_text("it has schema %g, from a newer vkdeps; this one, " VKDEPS_VERSION
                           ", reads schema %d",
                           schema, NEWEST_SCHEMA);
    if (schema != NEWEST_SCHEMA)
        return format_text("it is JSON, but not a vkdeps report: it has no \"schema\": 1");
    if (!json_is_number(member(member(report, "totals"), "dispatches")) ||
        !json_is_array(member(report, "findings")))
        return format_text("it is not a whole vkdeps report: it lacks \"totals\" or \"findings\"");
    EACH_ITEM (finding, member(report, "findings"))
        if (!*text_of(finding, "kind"))
            return format_text("it is damaged: finding %zu has no \"kind\"", finding_index);
    return nullptr;
}

json_t *report_read(FILE *file, ReportDepth depth, char **problem) {
    size_t bytes;
    char *content = read_all(file, &bytes);
    TextSpan text = {content, bytes};
    text_skip_prefix(&text, "\xef\xbb\xbf"); // A byte-order mark.
    json_t *report = nullptr;
    if (ferror(file))
        *problem = format_text("%s", strerror(errno));
    else if (bytes > MAX_REPORT_BYTES)
        *problem = too_large();
    else if ((report = parse_skimmed(text, depth)))
        *problem = content_problem(report);
    else
        *problem = syntax_problem(text);
    free(content);
    if (!*problem)
        return report;
    json_decref(report);
    return nullptr;
}

json_t *report_load(const char *path, ReportDepth depth) {
    FILE *file = fopen(path, "r");
    if (!file)
        fail(EXIT_BAD_FILE, "cannot read %s: %s", path, strerror(errno));
    char *problem = nullptr;
    if (fseek(file, 0, SEEK_END) == 0 && ftell(file) > (long)MAX_REPORT_BYTES)
        problem = too_large();
    fseek(file, 0, SEEK_SET); // Both fail on a pipe, which is then where it was.
    json_t *report = problem ? nullptr : report_read(file, depth, &problem);
    fclose(file);
    if (!report)
        fail(EXIT_BAD_FILE, "cannot read %s: %s", path, problem);
    return report;
}
