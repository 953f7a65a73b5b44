#include "script.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/gpu.h"

typedef struct {
    const char *at;
    int line;
} Cursor;

bool is(const char *text, const char *expected) {
    return text && strcmp(text, expected) == 0;
}

void reject(const Statement *s, const char *format, ...) {
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof(cause), format, arguments);
    va_end(arguments);
    die("player: line %d: %s: %s", s->line, s->verb, cause);
}

// A word ends at a space or punctuation, except inside single quotes, which are dropped.
static char *read_word(Cursor *cursor) {
    const char *end = cursor->at;
    for (bool quoted = false; *end && (quoted || !strchr(" \t\r\n;{}#", *end)); end++)
        quoted ^= *end == '\'';
    char *text = calloc(end - cursor->at + 1, 1);
    for (char *to = text; cursor->at < end; cursor->at++)
        if (*cursor->at != '\'')
            *to++ = *cursor->at;
    return text;
}

static void add_word(Statement *s, Cursor *cursor) {
    bool quoted = *cursor->at == '\'';
    char *text = read_word(cursor);
    char *equals = quoted ? nullptr : strchr(text, '=');
    if (s->word_count == MAX_WORDS || s->option_count == MAX_OPTIONS)
        reject(s, "too many words");
    if (!s->verb) {
        s->verb = text;
    } else if (equals) {
        *equals = 0;
        s->options[s->option_count++] = (Option){text, equals + 1};
    } else {
        s->words[s->word_count++] = text;
    }
}

static Statement *parse_block(Cursor *cursor) {
    Statement *first = nullptr, **tail = &first, *open = nullptr;
    while (*cursor->at) {
        char c = *cursor->at;
        if (c == '#') {
            cursor->at += strcspn(cursor->at, "\n");
        } else if (!strchr(" \t\r\n;{}", c)) {
            if (!open) {
                *tail = open = calloc(1, sizeof(*open));
                open->line = cursor->line;
                tail = &open->next;
            }
            add_word(open, cursor);
        } else {
            cursor->at++;
            cursor->line += c == '\n';
            if (c == '}')
                break;
            if (c == '{' && !open)
                die("player: line %d: a block needs a verb", cursor->line);
            if (c == '{')
                open->body = parse_block(cursor);
            if (strchr("\n;{", c))
                open = nullptr;
        }
    }
    return first;
}

Statement *script_parse(const char *text) {
    Cursor cursor = {text, 1};
    Statement *script = parse_block(&cursor);
    if (*cursor.at)
        die("player: line %d: } closes no block", cursor.line);
    return script;
}

void script_free(Statement *statement) {
    while (statement) {
        Statement *next = statement->next;
        free((void *)statement->verb);
        for (uint32_t i = 0; i < statement->word_count; i++)
            free((void *)statement->words[i]);
        for (uint32_t i = 0; i < statement->option_count; i++)
            free((void *)statement->options[i].key);
        script_free(statement->body);
        free(statement);
        statement = next;
    }
}

const char *word(const Statement *s, uint32_t index) {
    if (index >= s->word_count)
        reject(s, "needs at least %u arguments", index + 1);
    return s->words[index];
}

const char *option(Statement *s, const char *key, const char *otherwise) {
    for (uint32_t i = 0; i < s->option_count; i++)
        if (is(s->options[i].key, key)) {
            s->options[i].used = true;
            return s->options[i].value;
        }
    return otherwise;
}

uint64_t read_number(const Statement *s, const char **text) {
    char *end;
    uint64_t value = strtoull(*text, &end, 0);
    if (end == *text)
        reject(s, "'%s' is not a number", *text);
    if (strncmp(end, "*i", 2) == 0) {
        value *= s->iteration;
        end += 2;
        if (*end == '+')
            value += strtoull(end + 1, &end, 0);
    }
    *text = end + (*end != 0);
    return value;
}

uint64_t number(const Statement *s, const char *text) {
    return read_number(s, &text);
}

uint64_t number_option(Statement *s, const char *key, uint64_t otherwise) {
    const char *text = option(s, key, nullptr);
    return text ? number(s, text) : otherwise;
}

uint64_t look_up(const Statement *s, const Named *table, const char *text) {
    size_t length = strcspn(text, "+/>@,");
    for (const Named *entry = table; entry->name; entry++)
        if (strlen(entry->name) == length && strncmp(entry->name, text, length) == 0)
            return entry->value | (text[length] == '+' ? look_up(s, table, text + length + 1) : 0);
    reject(s, "unknown name '%.*s'", (int)length, text);
}
