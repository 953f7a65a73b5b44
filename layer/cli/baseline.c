#include "cli/baseline.h"

#include <errno.h>
#include <string.h>

#include "base/hash.h"
#include "base/macros.h"
#include "cli/fail.h"

enum { MAX_BASELINE_MIB = 16, FINGERPRINT_DIGITS = 16, PLACE_FRAMES = 2 };

static const char *identity_of(const json_t *finding) {
    const char *fingerprint = text_of(finding, "fingerprint");
    return *fingerprint ? fingerprint : finding_title(finding);
}

static json_t *places_of(Baseline *baseline, const char *identity) {
    if (!member(baseline, identity))
        json_object_set_new_nocheck(baseline, identity, allocated(json_array()));
    return member(baseline, identity);
}

static uint64_t hash_lines(uint64_t hash, const json_t *site) {
    EACH_ITEM (frame, site)
        if (frame_index < PLACE_FRAMES)
            hash = hash_mix(hash, whole_of(frame, member(frame, "line") ? "line" : "offset"));
    return hash;
}

// Numbers the places of each fingerprint in one report from 1. A compiler may copy a call, as in
// unrolling a loop: the copies are several findings, but one place.
static size_t place_number(json_t *seen, const json_t *finding) {
    uint64_t lines = hash_lines(0, member(member(finding, "first"), "site"));
    lines = hash_lines(hash_mix(lines, 1), finding_site(finding));
    char *place = format_text("%s\n%llx", identity_of(finding), (unsigned long long)lines);
    if (!member(seen, place))
        tally(seen, place, tally(seen, identity_of(finding), 1));
    size_t number = whole_of(seen, place);
    free(place);
    return number;
}

static json_t *describe(const json_t *finding) {
    return json_sprintf(
        "%s from %s to %s", text_of(finding, "kind"),
        text_of(json_array_get(member(member(finding, "first"), "site"), 0), "function"),
        text_of(json_array_get(finding_site(finding), 0), "function"));
}

void baseline_add_report(Baseline *baseline, const json_t *report, Severity lowest) {
    json_t *seen = allocated(json_object());
    EACH_ITEM (finding, member(report, "findings")) {
        if (finding_severity(finding) < lowest)
            continue;
        json_t *places = places_of(baseline, identity_of(finding));
        if (place_number(seen, finding) > json_array_size(places))
            json_array_append_new(places, describe(finding));
    }
    json_decref(seen);
}

json_t *baseline_new_findings(const Baseline *baseline, const json_t *report, Severity lowest) {
    json_t *seen = allocated(json_object()), *fresh = allocated(json_array());
    EACH_ITEM (finding, member(report, "findings"))
        if (finding_severity(finding) >= lowest &&
            place_number(seen, finding) > json_array_size(member(baseline, identity_of(finding))))
            allocated(json_array_append(fresh, finding) == 0 ? fresh : nullptr);
    json_decref(seen);
    return fresh;
}

Baseline *baseline_parse(TextSpan text, unsigned *bad_line) {
    Baseline *baseline = allocated(json_object());
    char line_end = memchr(text.at, '\n', text.bytes) ? '\n' : '\r';
    for (*bad_line = 1; text.at; ++*bad_line) {
        TextSpan line = text_split(&text, line_end);
        TextSpan word = text_split(&line, '#');
        char digits[FINGERPRINT_DIGITS + 1] = "";
        memcpy(digits, word.at, MIN(word.bytes, FINGERPRINT_DIGITS));
        if (!word.bytes)
            continue;
        if (word.bytes != FINGERPRINT_DIGITS ||
            strspn(digits, "0123456789abcdefABCDEF") != FINGERPRINT_DIGITS) {
            json_decref(baseline);
            return nullptr;
        }
        snprintf(digits, sizeof digits, "%016llx", strtoull(digits, nullptr, 16));
        json_array_append_new(places_of(baseline, digits), json_null());
    }
    return baseline;
}

Baseline *baseline_load(const char *path, Severity lowest) {
    if (patterns_match("*.vkdeps.json", path)) {
        Baseline *baseline = allocated(json_object());
        json_t *report = report_load(path, READ_FINDINGS);
        baseline_add_report(baseline, report, lowest);
        json_decref(report);
        return baseline;
    }
    size_t bytes;
    char *text = platform_read_file(path, MAX_BASELINE_MIB << 20, &bytes);
    if (!text)
        fail(EXIT_BAD_FILE, "cannot read the baseline %s: %s", path,
             errno == EFBIG ? "it is over the limit of 16 MiB" : strerror(errno));
    unsigned bad_line;
    Baseline *baseline = baseline_parse((TextSpan){text, bytes}, &bad_line);
    if (!baseline)
        fail(EXIT_BAD_FILE, "%s:%u: %s", path, bad_line,
             strlen(text) != bytes
                 ? "it has NUL bytes, as UTF-16 does; save it as UTF-8"
                 : "expected a fingerprint of 16 hexadecimal digits, or a # comment");
    free(text);
    return baseline;
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

// Sorted, so that an update changes only the lines that must change.
void baseline_save(const Baseline *baseline, const char *path) {
    VEC(char *) lines = {};
    const char *fingerprint;
    json_t *places;
    json_object_foreach((json_t *)baseline, fingerprint, places) {
        EACH_ITEM (place, places) {
            char *line = format_text("%s  # %s", fingerprint, json_string_value(place));
            text_defuse_controls(line);
            line[strcspn(line, "\n")] = 0;
            APPEND(lines, line);
        }
    }
    if (lines.count)
        qsort(lines.items, lines.count, sizeof *lines.items, compare_texts);
    FILE *file = fopen(path, "w");
    if (file)
        fputs("# Known races, for `vkdeps check --baseline`. Each line accepts one.\n", file);
    VEC_EACH (line, lines) {
        if (file)
            fprintf(file, "%s\n", *line);
        free(*line);
    }
    VEC_FREE(lines);
    if (!file || fclose(file) != 0)
        fail(EXIT_BAD_FILE, "cannot write the baseline %s: %s", path, strerror(errno));
}
