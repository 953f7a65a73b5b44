// The scenario language's syntax: `verb word... key=value... { body }`. docs/testing.md lists the
// verbs. Every mistake in a scenario ends the player with the line and the cause.
#pragma once

#include <stdint.h>

enum { MAX_WORDS = 32, MAX_OPTIONS = 16 };

typedef struct {
    const char *key, *value;
    bool used;
} Option;

typedef struct Statement {
    int line;
    const char *verb;
    const char *words[MAX_WORDS];
    Option options[MAX_OPTIONS];
    uint32_t word_count, option_count;
    uint64_t iteration; // What `*i` multiplies by in a number.
    struct Statement *body, *next;
} Statement;

Statement *script_parse(const char *text);
void script_free(Statement *statement);

[[noreturn, gnu::format(printf, 2, 3)]] void reject(const Statement *s, const char *format, ...);
const char *word(const Statement *s, uint32_t index);
const char *option(Statement *s, const char *key, const char *otherwise);
uint64_t number_option(Statement *s, const char *key, uint64_t otherwise);
// Reads `12`, `0xc` or `4*i+1` at `*text`, and moves past it and one following separator.
uint64_t read_number(const Statement *s, const char **text);
uint64_t number(const Statement *s, const char *text);
bool is(const char *text, const char *expected);

typedef struct {
    const char *name;
    uint64_t value;
} Named;

// Tables end with an empty entry. `a+b` gives both values, and the text ends at any of `/>@,`.
uint64_t look_up(const Statement *s, const Named *table, const char *text);
