// One JSON object of numbers and fixed words, put together in memory. Graphs have tens of
// thousands, and this is ten times as fast as streaming them through stdio.
#pragma once

#include <string.h>

#include "base/json.h"

// A node with all of its members and listed accesses takes about 1,600 bytes.
enum { LINE_BYTES = 4096 };

typedef struct {
    Json *json;
    char *at;
    char text[LINE_BYTES];
} Line;

static inline void line_bytes(Line *line, const char *bytes, size_t count) {
    memcpy(line->at, bytes, count);
    line->at += count;
}

#define LINE_PUT(line, literal) line_bytes(line, literal, sizeof(literal) - 1)

static inline void line_number(Line *line, uint64_t value) {
    size_t count = 1;
    for (uint64_t rest = value; rest >= 10; rest /= 10)
        count++;
    char *digit = line->at += count;
    do {
        *--digit = (char)('0' + value % 10);
    } while (value /= 10);
}

// These follow a first member. `word` needs no escapes.
#define LINE_UINT(line, key, value) (LINE_PUT(line, ",\"" key "\":"), line_number(line, value))
#define LINE_WORD(line, key, word) (LINE_PUT(line, ",\"" key "\":\""), line_word(line, word))
#define LINE_LIST(line, key, ...)               \
    (LINE_PUT(line, ",\"" key "\":"),           \
     line_list(line, (uint64_t[]){__VA_ARGS__}, \
               sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t)))

static inline void line_word(Line *line, const char *word) {
    while (*word)
        *line->at++ = *word++;
    *line->at++ = '"';
}

static inline void line_list(Line *line, const uint64_t *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        *line->at++ = i ? ',' : '[';
        line_number(line, values[i]);
    }
    *line->at++ = ']';
}

static inline void line_begin(Line *line, Json *json) {
    line->json = json;
    line->at = line->text;
    if (json->needs_comma)
        *line->at++ = ',';
    *line->at++ = '{';
}

// Writes out what there is, so that members can be added through the Json.
static inline Json *line_flush(Line *line) {
    fwrite_unlocked(line->text, 1, (size_t)(line->at - line->text), line->json->file);
    line->at = line->text;
    line->json->needs_comma = true;
    return line->json;
}

static inline void line_end(Line *line) {
    *line->at++ = '}';
    line_flush(line);
}
