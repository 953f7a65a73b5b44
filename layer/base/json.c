#include "base/json.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

static const char hex_digits[] = "0123456789abcdef";

static void put_bytes(Json *json, const char *bytes, size_t count) {
    fwrite_unlocked(bytes, 1, count, json->file);
}

static void begin_value(Json *json, const char *key) {
    if (json->needs_comma)
        putc_unlocked(',', json->file);
    json->needs_comma = true;
    if (!key)
        return;
    putc_unlocked('"', json->file);
    for (; *key; key++)
        putc_unlocked(*key, json->file);
    putc_unlocked('"', json->file);
    putc_unlocked(':', json->file);
}

static void open_container(Json *json, const char *key, char bracket) {
    begin_value(json, key);
    putc_unlocked(bracket, json->file);
    json->needs_comma = false;
}

static void close_container(Json *json, char bracket) {
    putc_unlocked(bracket, json->file);
    json->needs_comma = true;
}

void json_open_object(Json *json, const char *key) {
    open_container(json, key, '{');
}

void json_close_object(Json *json) {
    close_container(json, '}');
}

void json_open_array(Json *json, const char *key) {
    open_container(json, key, '[');
}

void json_close_array(Json *json) {
    close_container(json, ']');
}

static void put_ascii(Json *json, unsigned char c) {
    if (c == '"' || c == '\\') {
        put_bytes(json, (char[]){'\\', (char)c}, 2);
    } else if (c == '\n') {
        put_bytes(json, "\\n", 2);
    } else if (c < ' ' || c == '<' || c == 0x7f) {
        put_bytes(json, (char[]){'\\', 'u', '0', '0', hex_digits[c >> 4], hex_digits[c & 15]}, 6);
    } else {
        putc_unlocked(c, json->file);
    }
}

void json_text(Json *json, const char *key, const char *text) {
    if (!text)
        return;
    begin_value(json, key);
    putc_unlocked('"', json->file);
    while (*text) {
        if ((unsigned char)*text < 0x80) {
            put_ascii(json, (unsigned char)*text++);
            continue;
        }
        size_t bytes = text_utf8_sequence_bytes(text);
        put_bytes(json, bytes ? text : "\\ufffd", bytes ? bytes : 6);
        text += bytes ? bytes : 1;
    }
    putc_unlocked('"', json->file);
}

void json_uint(Json *json, const char *key, uint64_t value) {
    char digits[20];
    size_t count = 0;
    do {
        digits[count++] = (char)('0' + value % 10);
        value /= 10;
    } while (value);
    begin_value(json, key);
    while (count)
        putc_unlocked(digits[--count], json->file);
}

void json_hex(Json *json, const char *key, uint64_t value) {
    char quoted[18] = {[0] = '"', [17] = '"'};
    for (int at = 16; at; at--, value >>= 4)
        quoted[at] = hex_digits[value & 15];
    begin_value(json, key);
    put_bytes(json, quoted, sizeof quoted);
}

void json_double(Json *json, const char *key, double value) {
    begin_value(json, key);
    if (!isfinite(value)) {
        put_bytes(json, "null", 4);
        return;
    }
    char text[48];
    snprintf(text, sizeof text, "%.14g", value);
    // The host's locale may have put a comma, or several bytes, for the decimal point.
    size_t whole_bytes = strspn(text, "+-e0123456789");
    put_bytes(json, text, whole_bytes);
    const char *fraction = strpbrk(text + whole_bytes, "0123456789");
    if (fraction) {
        putc_unlocked('.', json->file);
        put_bytes(json, fraction, strlen(fraction));
    }
}

void json_bool(Json *json, const char *key, bool value) {
    begin_value(json, key);
    put_bytes(json, value ? "true" : "false", value ? 4 : 5);
}
