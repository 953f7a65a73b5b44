#include "cli/report_skim.h"

#include <string.h>

// From an opening quote to the closing one, or to a NUL.
static const char *string_end(const char *at) {
    for (at++; *at && *at != '"'; at++)
        at += *at == '\\' && at[1];
    return at;
}

// From an opening bracket to the closing one, or to a NUL.
static const char *array_end(const char *at) {
    for (size_t depth = 0; *at; at++) {
        if (*at == '"' && !*(at = string_end(at)))
            break;
        depth += *at == '[';
        if (*at == ']' && !--depth)
            break;
    }
    return at;
}

static bool is_listed(TextSpan key, const char *const *names) {
    for (; *names; names++)
        if (strncmp(*names, key.at, key.bytes) == 0 && !(*names)[key.bytes])
            return true;
    return false;
}

void report_skim(FILE *to, TextSpan json, const char *const *names) {
    const char *copied = json.at;
    TextSpan key = {}; // The last string, while only a colon and spaces have followed it.
    for (const char *at = json.at; *at; at += *at != 0) {
        if (*at == '"') {
            key.at = at + 1;
            at = string_end(at);
            key.bytes = (size_t)(at - key.at);
        } else if (*at == '[' && key.at && is_listed(key, names)) {
            fwrite_unlocked(copied, 1, (size_t)(at + 1 - copied), to);
            copied = at = array_end(at);
        } else if (*at != ':' && *at > ' ') {
            key.at = nullptr;
        }
    }
    fwrite_unlocked(copied, 1, (size_t)(json.at + json.bytes - copied), to);
}
