#include "base/rust_symbol.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/memory_file.h"
#include "base/text.h"

enum { HASH_DIGITS = 16 };

static void print_part(FILE *file, TextSpan part) {
    static const char *const ESCAPES[][2] = {
        {"..", "::"},   {"_$LT$", "<"}, {"$LT$", "<"},  {"$GT$", ">"},   {"$LP$", "("},
        {"$RP$", ")"},  {"$RF$", "&"},  {"$BP$", "*"},  {"$C$", ","},    {"$u20$", " "},
        {"$u5b$", "["}, {"$u5d$", "]"}, {"$u7b$", "{"}, {"_$u7b$", "{"}, {"$u7d$", "}"}};
    while (part.bytes) {
        size_t i = 0;
        while (i < COUNT_OF(ESCAPES) && !text_skip_prefix(&part, ESCAPES[i][0]))
            i++;
        if (i < COUNT_OF(ESCAPES)) {
            fputs(ESCAPES[i][1], file);
        } else {
            fputc(*part.at++, file);
            part.bytes--;
        }
    }
}

static bool is_hash(const char *rest) {
    return !strncmp(rest, "17h", 3) && strspn(rest + 3, "0123456789abcdef") == HASH_DIGITS &&
           rest[3 + HASH_DIGITS] == 'E';
}

char *rust_symbol_demangle(const char *symbol) {
    MemoryFile name;
    if (strncmp(symbol, "_ZN", 3) != 0 || !memory_file_open(&name))
        return nullptr;
    const char *rest = symbol + 3;
    for (const char *separator = ""; !is_hash(rest); separator = "::") {
        char *part;
        size_t bytes = strtoul(rest, &part, 10);
        if (!bytes || strnlen(part, bytes) < bytes) {
            free(memory_file_close(&name));
            return nullptr;
        }
        fputs(separator, name.file);
        print_part(name.file, (TextSpan){part, bytes});
        rest = part + bytes;
    }
    return memory_file_close(&name);
}
