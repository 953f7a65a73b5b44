// Reads and writes the value of one setting.
#include "base/settings_table.h"

#include <inttypes.h>
#include <stdckdint.h>
#include <string.h>

#include "base/alloc.h"
#include "base/vec.h"

static_assert(sizeof(Mode) == sizeof(unsigned), "choices are accessed as unsigned");

const SettingInfo *setting_find(TextSpan key) {
    for (const SettingInfo *setting = setting_table; setting->key; setting++)
        if (text_equals(key, setting->key))
            return setting;
    return nullptr;
}

static bool parse_choice(const SettingChoice *choices, TextSpan value, unsigned *choice) {
    for (unsigned i = 0; choices[i].name; i++) {
        if (text_equals(value, choices[i].name)) {
            *choice = i;
            return true;
        }
    }
    return false;
}

static bool parse_switch(TextSpan value, bool *on) {
    static const SettingChoice off_then_on[] = {{"0"},   {"1"},   {"false"}, {"true"}, {"no"},
                                                {"yes"}, {"off"}, {"on"},    {}};
    unsigned choice;
    if (!parse_choice(off_then_on, value, &choice))
        return false;
    *on = choice % 2;
    return true;
}

static bool parse_number(TextSpan value, uint64_t lowest, uint64_t highest, uint64_t *number) {
    uint64_t sum = 0;
    for (size_t i = 0; i < value.bytes; i++) {
        unsigned digit = (unsigned)(value.at[i] - '0');
        if (digit > 9 || ckd_mul(&sum, sum, 10) || ckd_add(&sum, sum, digit))
            return false;
    }
    if (!value.bytes || sum < lowest || sum > highest)
        return false;
    *number = sum;
    return true;
}

static bool parse_range(TextSpan value, NumberRange *range) {
    NumberRange parsed = {0, UINT64_MAX};
    if (!parse_number(text_split(&value, '-'), 0, UINT64_MAX, &parsed.first))
        return false;
    if (!value.at)
        parsed.last = parsed.first;
    else if (value.bytes && !parse_number(text_trim(value), parsed.first, UINT64_MAX, &parsed.last))
        return false;
    *range = parsed;
    return true;
}

static char *keep_text(TextSpan value, const char **text) {
    static VEC(char *) copies; // Keeps overridden values from looking like leaks in the host.
    char *copy = VEC_RESERVE(copies, 1) ? mem_format("%.*s", SPAN_ARGS(value)) : nullptr;
    if (copy)
        *text = copies.items[copies.count++] = copy;
    return copy;
}

// "a", "b" is not one quoted text.
static TextSpan unquoted(TextSpan value) {
    if (value.bytes >= 2 && strchr("\"'", *value.at) &&
        memchr(value.at + 1, *value.at, value.bytes - 1) == value.at + value.bytes - 1)
        return text_trim((TextSpan){value.at + 1, value.bytes - 2});
    return value;
}

// In place: patterns come to be separated by commas, and lose their quotes and a hash's 0x.
static void tidy_patterns(char *list) {
    for (char *at = list; (at = strpbrk(at, ";\n"));)
        *at = ',';
    char *end = list;
    for (TextSpan rest = text_span(list); rest.at;) {
        TextSpan pattern = unquoted(text_split(&rest, ','));
        if (pattern.bytes == strlen("0x0123456789abcdef"))
            text_skip_prefix(&pattern, "0x");
        if (pattern.bytes && end > list)
            *end++ = ',';
        end = (char *)memmove(end, pattern.at, pattern.bytes) + pattern.bytes;
    }
    *end = 0;
}

bool setting_parse(const SettingInfo *setting, TextSpan value, Settings *into) {
    void *field = (char *)into + setting->offset;
    value = unquoted(text_trim(value));
    if (!value.bytes) // As vkconfig and scripts write a setting that is not set.
        return true;
    switch (setting->type) {
    case SETTING_CHOICE:
        return parse_choice(setting->choices, value, field);
    case SETTING_SWITCH:
        return parse_switch(value, field);
    case SETTING_NUMBER:
        return parse_number(value, setting->lowest, setting->highest, field);
    case SETTING_RANGE:
        return parse_range(value, field);
    default: {
        char *text = keep_text(value, field);
        if (text && setting->type == SETTING_PATTERNS)
            tidy_patterns(text);
        return true;
    }
    }
}

static const char *format_range(const NumberRange *range, SettingPhrase *room) {
    if (range->last != UINT64_MAX)
        snprintf(room->text, sizeof room->text, "%" PRIu64 "-%" PRIu64, range->first, range->last);
    else if (range->first)
        snprintf(room->text, sizeof room->text, "%" PRIu64 "-", range->first);
    else
        return "";
    return room->text;
}

const char *setting_format(const SettingInfo *setting, const Settings *from, SettingPhrase *room) {
    const void *field = (const char *)from + setting->offset;
    switch (setting->type) {
    case SETTING_CHOICE:
        return setting->choices[*(const unsigned *)field].name;
    case SETTING_SWITCH:
        return *(const bool *)field ? "true" : "false";
    case SETTING_NUMBER:
        snprintf(room->text, sizeof room->text, "%" PRIu64, *(const uint64_t *)field);
        return room->text;
    case SETTING_RANGE:
        return format_range(field, room);
    default:
        return *(const char *const *)field ? *(const char *const *)field : "";
    }
}

void setting_write_json(Json *json, const char *key, const SettingInfo *setting,
                        const Settings *from) {
    const void *field = (const char *)from + setting->offset;
    SettingPhrase room;
    if (setting->type == SETTING_SWITCH)
        json_bool(json, key, *(const bool *)field);
    else if (setting->type == SETTING_NUMBER)
        json_uint(json, key, *(const uint64_t *)field);
    else
        json_text(json, key, setting_format(setting, from, &room));
}

SettingPhrase setting_list_choices(const SettingChoice *choices) {
    SettingPhrase list = {""};
    for (const SettingChoice *choice = choices; choice->name; choice++) {
        size_t used = strlen(list.text);
        const char *separator = choice[1].name ? ", " : " or ";
        snprintf(list.text + used, sizeof list.text - used, "%s%s", used ? separator : "",
                 choice->name);
    }
    return list;
}

SettingPhrase setting_valid_values(const SettingInfo *setting) {
    SettingPhrase phrase;
    switch (setting->type) {
    case SETTING_CHOICE:
        return setting_list_choices(setting->choices);
    case SETTING_SWITCH:
        return (SettingPhrase){"true or false"};
    case SETTING_NUMBER:
        snprintf(phrase.text, sizeof phrase.text, "a whole number from %" PRIu64 " to %" PRIu64,
                 setting->lowest, setting->highest);
        return phrase;
    case SETTING_RANGE:
        return (SettingPhrase){"a number or a rising range, such as 7, 7-12 or 7-"};
    case SETTING_PATTERNS:
        return (SettingPhrase){"patterns with * and ?, separated by commas"};
    default:
        return (SettingPhrase){"a folder"};
    }
}

SettingPhrase setting_variable(const SettingInfo *setting) {
    SettingPhrase variable;
    snprintf(variable.text, sizeof variable.text, "VKDEPS_%s", setting->key);
    for (char *at = variable.text; *at; at++)
        if (*at >= 'a' && *at <= 'z')
            *at = (char)(*at - 'a' + 'A');
    return variable;
}
