// SARIF 2.1.0, the format that code scanning services and editors read.
#include "cli/export.h"

#include <ctype.h>
#include <string.h>

#include "cli/fail.h"

static void write_uri(Json *json, const char *path) {
    const char *relative = short_path(path);
    char *uri = ALLOCATE(char, sizeof "file://" + 3 * strlen(relative));
    char *end = stpcpy(uri, *relative == '/' ? "file://" : "");
    for (const unsigned char *at = (const unsigned char *)relative; *at; at++)
        end += sprintf(end, isalnum(*at) || strchr("/-._~", *at) ? "%c" : "%%%02X", *at);
    json_open_object(json, "artifactLocation");
    json_text(json, "uri", uri);
    json_close_object(json);
    free(uri);
}

// SARIF takes square brackets for a link, and braces for a placeholder.
static void write_message(Json *json, const char *key, const char *text) {
    char *escaped = ALLOCATE(char, 2 * strlen(text) + 1), *end = escaped;
    for (; *text; text++) {
        if (*text == '{' || *text == '}')
            *end++ = *text;
        else if (*text == ']' && text[1] == '(')
            end = stpcpy(end, "\\");
        *end++ = *text;
    }
    json_open_object(json, key);
    json_text(json, "text", escaped);
    json_close_object(json);
    free(escaped);
}

// `place` is a frame of a call stack, or a line of a shader.
static void write_location(Json *json, const char *key, const json_t *place, const char *note) {
    bool has_source = *text_of(place, "file");
    json_open_object(json, key);
    json_open_object(json, "physicalLocation");
    write_uri(json, text_of(place, has_source ? "file" : "module"));
    if (whole_of(place, "line")) {
        json_open_object(json, "region");
        json_uint(json, "startLine", whole_of(place, "line"));
        json_close_object(json);
    } else if (!has_source) {
        json_open_object(json, "address");
        json_uint(json, "relativeAddress", whole_of(place, "offset"));
        json_close_object(json);
    }
    json_close_object(json);
    if (*text_of(place, "function")) {
        json_open_array(json, "logicalLocations");
        json_open_object(json, nullptr);
        json_text(json, "fullyQualifiedName", text_of(place, "function"));
        json_text(json, "kind", "function");
        json_close_object(json);
        json_close_array(json);
    }
    if (note)
        write_message(json, "message", note);
    json_close_object(json);
}

static void write_related_locations(Json *json, const json_t *finding) {
    const json_t *first = member(finding, "first"), *second = member(finding, "second");
    json_open_array(json, "relatedLocations");
    if (site_main_frame(member(first, "site")))
        write_location(json, nullptr, site_main_frame(member(first, "site")),
                       "The earlier command");
    if (*text_of(member(first, "source"), "file"))
        write_location(json, nullptr, member(first, "source"), "The earlier access");
    if (*text_of(member(second, "source"), "file"))
        write_location(json, nullptr, member(second, "source"), "The later access");
    json_close_array(json);
}

static void write_stack(Json *json, const json_t *site, const char *note) {
    if (!json_array_size(site))
        return;
    json_open_object(json, nullptr);
    write_message(json, "message", note);
    json_open_array(json, "frames");
    EACH_ITEM (frame, site) {
        json_open_object(json, nullptr);
        write_location(json, "location", frame, nullptr);
        json_close_object(json);
    }
    json_close_array(json);
    json_close_object(json);
}

static void write_result(Json *json, const json_t *finding) {
    static const char *const levels[] = {
        [ADVICE] = "note", [POSSIBLE_RACE] = "warning", [CERTAIN_RACE] = "error"};
    const char *message = text_of(finding, "message");
    json_open_object(json, nullptr);
    json_text(json, "ruleId", text_of(finding, "kind"));
    json_text(json, "level", levels[finding_severity(finding)]);
    write_message(json, "message", *message ? message : finding_title(finding));
    if (whole_of(finding, "count"))
        json_uint(json, "occurrenceCount", whole_of(finding, "count"));
    if (*text_of(finding, "fingerprint")) {
        json_open_object(json, "partialFingerprints");
        json_text(json, "vkdeps/v1", text_of(finding, "fingerprint"));
        json_close_object(json);
    }
    json_open_array(json, "locations");
    if (finding_site(finding))
        write_location(json, nullptr, site_main_frame(finding_site(finding)), nullptr);
    json_close_array(json);
    write_related_locations(json, finding);
    json_open_array(json, "stacks");
    write_stack(json, member(member(finding, "first"), "site"), "The earlier command");
    write_stack(json, member(member(finding, "second"), "site"), "The later command");
    json_close_array(json);
    json_close_object(json);
}

static void write_tool(Json *json, const json_t *report) {
    json_open_object(json, "tool");
    json_open_object(json, "driver");
    json_text(json, "name", "vkdeps");
    json_text(json, "version", text_of(report, "version"));
    json_open_array(json, "rules");
    json_t *kinds = allocated(json_object());
    EACH_ITEM (finding, member(report, "findings")) {
        if (tally(kinds, text_of(finding, "kind"), 1) > 1)
            continue;
        json_open_object(json, nullptr);
        json_text(json, "id", text_of(finding, "kind"));
        json_close_object(json);
    }
    json_decref(kinds);
    json_close_array(json);
    json_close_object(json);
    json_close_object(json);
}

// So that a list without results does not look like a clean run.
static void write_coverage(Json *json, const json_t *report) {
    json_open_array(json, "invocations");
    json_open_object(json, nullptr);
    json_bool(json, "executionSuccessful", report_is_complete(report));
    json_open_array(json, "toolExecutionNotifications");
    EACH_ITEM (omission, member(report, "not_checked")) {
        char *text = format_text("Not checked (%.0fx): %s", number_of(omission, "count"),
                                 text_of(omission, "message"));
        json_open_object(json, nullptr);
        json_text(json, "level", "warning");
        write_message(json, "message", text);
        json_close_object(json);
        free(text);
    }
    json_close_array(json);
    json_close_object(json);
    json_close_array(json);
}

void export_sarif(FILE *file, const json_t *report) {
    Json json = {file};
    json_open_object(&json, nullptr);
    json_text(&json, "$schema", "https://json.schemastore.org/sarif-2.1.0.json");
    json_text(&json, "version", "2.1.0");
    json_open_array(&json, "runs");
    json_open_object(&json, nullptr);
    write_tool(&json, report);
    write_coverage(&json, report);
    json_open_array(&json, "results");
    EACH_ITEM (finding, member(report, "findings"))
        write_result(&json, finding);
    json_close_array(&json);
    json_close_object(&json);
    json_close_array(&json);
    json_close_object(&json);
    fputc('\n', file);
}
