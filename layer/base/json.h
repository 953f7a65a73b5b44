// Streams JSON to a FILE. Text is made valid UTF-8 and `<` is escaped, so that the output can
// stand inside an HTML script element. `key` is null inside an array; keys are not escaped.
#pragma once

#include <stdint.h>
#include <stdio.h>

typedef struct {
    FILE *file;
    bool needs_comma;
} Json;

void json_open_object(Json *json, const char *key);
void json_close_object(Json *json);
void json_open_array(Json *json, const char *key);
void json_close_array(Json *json);
void json_text(Json *json, const char *key, const char *text); // Writes nothing for null.
void json_uint(Json *json, const char *key, uint64_t value);
void json_hex(Json *json, const char *key, uint64_t value);  // As 16 digits of text.
void json_double(Json *json, const char *key, double value); // Whatever the locale.
void json_bool(Json *json, const char *key, bool value);
