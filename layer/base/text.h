// Pieces of text, compared without regard to letter case or to the host's locale.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *at;
    size_t bytes;
} TextSpan;

// The arguments for "%.*s".
#define SPAN_ARGS(span) (int)(span).bytes, (span).at

TextSpan text_span(const char *text);
// Without white space, no-break spaces and byte-order marks at either end.
TextSpan text_trim(TextSpan text);
// Returns what precedes the first separator, trimmed, and leaves what follows it in `rest`.
// Without a separator, returns all of it and sets `rest->at` to null.
TextSpan text_split(TextSpan *rest, char separator);
bool text_equals(TextSpan text, const char *word);
// Drops the prefix from `text` if it is there.
bool text_skip_prefix(TextSpan *text, const char *prefix);
// `*` matches any run of bytes and `?` any one.
bool text_glob_matches(TextSpan pattern, const char *text);
// Whether `text` is at most two typing slips away from `word`.
bool text_resembles(TextSpan text, const char *word);

// The length of the valid multi-byte sequence that starts `text`, or 0.
size_t text_utf8_sequence_bytes(const char *text);
// Replaces the characters that could steer a terminal. Line feeds and tabs stay.
void text_defuse_controls(char *text);
const char *text_base_name(const char *path);

static inline const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}
