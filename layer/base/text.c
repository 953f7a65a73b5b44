#include "base/text.h"

#include <stdint.h>
#include <string.h>

#include "base/macros.h"

static char lower(char c) {
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

TextSpan text_span(const char *text) {
    return (TextSpan){text, strlen(text)};
}

static bool trim_once(TextSpan *text, const char *blank) {
    size_t bytes = strlen(blank);
    if (text_skip_prefix(text, blank))
        return true;
    if (text->bytes < bytes || memcmp(text->at + text->bytes - bytes, blank, bytes) != 0)
        return false;
    text->bytes -= bytes;
    return true;
}

TextSpan text_trim(TextSpan text) {
    static const char *const blanks[] = {" ", "\t", "\r", "\n", "\xc2\xa0", "\xef\xbb\xbf"};
    for (size_t i = 0; i < COUNT_OF(blanks);)
        i = trim_once(&text, blanks[i]) ? 0 : i + 1;
    return text;
}

TextSpan text_split(TextSpan *rest, char separator) {
    TextSpan head = *rest;
    const char *found = memchr(head.at, separator, head.bytes);
    if (found) {
        head.bytes = (size_t)(found - head.at);
        *rest = (TextSpan){found + 1, rest->bytes - head.bytes - 1};
    } else {
        *rest = (TextSpan){};
    }
    return text_trim(head);
}

bool text_skip_prefix(TextSpan *text, const char *prefix) {
    size_t bytes = 0;
    for (; prefix[bytes]; bytes++)
        if (bytes == text->bytes || lower(text->at[bytes]) != lower(prefix[bytes]))
            return false;
    *text = (TextSpan){text->at + bytes, text->bytes - bytes};
    return true;
}

bool text_equals(TextSpan text, const char *word) {
    return text_skip_prefix(&text, word) && !text.bytes;
}

bool text_glob_matches(TextSpan pattern, const char *text) {
    const char *star_text = nullptr; // Only the last star ever needs to take more.
    size_t at = 0, after_star = 0;
    while (*text) {
        bool more = at < pattern.bytes;
        if (more && pattern.at[at] == '*') {
            after_star = ++at;
            star_text = text;
        } else if (more && (pattern.at[at] == '?' || lower(pattern.at[at]) == lower(*text))) {
            at++;
            text++;
        } else if (star_text) {
            at = after_star;
            text = ++star_text;
        } else {
            return false;
        }
    }
    while (at < pattern.bytes && pattern.at[at] == '*')
        at++;
    return at == pattern.bytes;
}

bool text_resembles(TextSpan text, const char *word) {
    enum { LONGEST = 40 };
    size_t word_bytes = strlen(word);
    if (word_bytes >= LONGEST || text.bytes >= LONGEST)
        return false;
    size_t edits[LONGEST]; // From the text so far to each prefix of the word.
    for (size_t j = 0; j <= word_bytes; j++)
        edits[j] = j;
    for (size_t i = 0; i < text.bytes; i++) {
        size_t diagonal = edits[0]++;
        for (size_t j = 1; j <= word_bytes; j++) {
            size_t replaced = diagonal + (lower(text.at[i]) != lower(word[j - 1]));
            diagonal = edits[j];
            edits[j] = MIN(replaced, MIN(edits[j], edits[j - 1]) + 1);
        }
    }
    return edits[word_bytes] <= (word_bytes > 3 ? 2 : 1);
}

size_t text_utf8_sequence_bytes(const char *text) {
    static const uint32_t lowest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char *at = (const unsigned char *)text;
    if (*at < 0xc0 || *at >= 0xf8)
        return 0;
    size_t bytes = 2U + (*at >= 0xe0) + (*at >= 0xf0);
    uint32_t code = *at & (0x7fU >> bytes);
    for (size_t i = 1; i < bytes; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3f);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= lowest[bytes] && code <= 0x10ffff && !surrogate ? bytes : 0;
}

void text_defuse_controls(char *text) {
    for (unsigned char *at = (unsigned char *)text; *at; at++) {
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0)
            at[0] = at[1] = '?';
        else if ((*at < ' ' && *at != '\n' && *at != '\t') || *at == 0x7f)
            *at = '?';
    }
}

const char *text_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
