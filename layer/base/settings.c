// Gathers the settings from the application, the settings file and the environment.
#include "base/settings_table.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/macros.h"
#include "base/platform.h"

#define FILE_NAME "vk_layer_settings.txt"
enum { MAX_FILE_BYTES = 1 << 20, MAX_QUOTED_BYTES = 60, MAX_COMPLAINTS_PER_FILE = 10 };

static char *file_used, *absolute_out;
static bool quiet;
#define complain(...) (quiet ? (void)0 : platform_say(__VA_ARGS__))

static TextSpan shortened(TextSpan text) {
    text = text_trim(text);
    return (TextSpan){text.at, MIN(text.bytes, MAX_QUOTED_BYTES)};
}

static const SettingInfo *similar_setting(TextSpan key) {
    for (const SettingInfo *setting = setting_table; setting->key; setting++)
        if (text_resembles(key, setting->key))
            return setting;
    return nullptr;
}

static bool apply(const char *origin, TextSpan key, TextSpan value, Settings *into) {
    const SettingInfo *setting = setting_find(key);
    if (!setting) {
        setting = similar_setting(key);
        complain("%s: there is no setting \"%.*s\"; %s%s", origin, SPAN_ARGS(shortened(key)),
                 setting ? "the nearest is " : "`vkdeps run --help` lists them",
                 setting ? setting->key : "");
        return false;
    }
    if (setting_parse(setting, value, into))
        return true;
    complain("%s: ignoring \"%.*s\": %s must be %s", origin, SPAN_ARGS(shortened(value)),
             setting->key, setting_valid_values(setting).text);
    return false;
}

static TextSpan without_comment(TextSpan line) {
    for (size_t i = 1; i < line.bytes; i++)
        if (line.at[i] == '#' && (line.at[i - 1] == ' ' || line.at[i - 1] == '\t'))
            return (TextSpan){line.at, i};
    return line;
}

static bool apply_line(const char *path, unsigned number, TextSpan line, Settings *into) {
    text_skip_prefix(&line, "VK_LAYER_");
    if (!text_skip_prefix(&line, "vkdeps")) // A comment, or another layer's setting.
        return true;
    char origin[PATH_MAX];
    snprintf(origin, sizeof origin, "%s:%u", path, number);
    TextSpan value = without_comment(line);
    TextSpan key = text_split(&value, '=');
    if (value.at && text_skip_prefix(&key, "_tracker."))
        return apply(origin, text_trim(key), value, into);
    complain("%s: ignoring this line: the form is vkdeps_tracker.KEY = VALUE", origin);
    return false;
}

void settings_parse_file(const char *path, const char *text, size_t bytes, Settings *into) {
    if (strlen(text) != bytes) {
        complain("%s: ignoring this file: it has NUL bytes, as UTF-16 does; save it as UTF-8",
                 path);
        return;
    }
    char line_end = strchr(text, '\n') ? '\n' : '\r';
    unsigned number = 1, complaints = 0;
    for (TextSpan rest = {text, bytes}; rest.at; number++) {
        complaints += !apply_line(path, number, text_split(&rest, line_end), into);
        if (complaints == MAX_COMPLAINTS_PER_FILE) {
            complain("%s: ignoring the rest of this file", path);
            return;
        }
    }
}

// False if there is no such file.
static bool load_file(const char *folder, const char *name, bool must_exist) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", folder, name);
    size_t bytes;
    char *text = platform_read_file(path, MAX_FILE_BYTES, &bytes);
    if (text) {
        settings_parse_file(path, text, bytes, &settings);
        file_used = platform_absolute_path(path);
        free(text);
        return true;
    }
    if (errno == EISDIR || (!must_exist && (errno == ENOENT || errno == ENOTDIR)))
        return false;
    complain("%s: ignoring this file: %s", path,
             errno == EFBIG ? "it is over the limit of 1 MiB" : strerror(errno));
    return true;
}

static const char *variable(const char *name) {
    const char *value = platform_getenv(name);
    return value && *value ? value : nullptr;
}

static void load_first_file() {
    const char *named = variable("VK_LAYER_SETTINGS_PATH");
    const char *data = variable("XDG_DATA_HOME"), *home = variable("HOME");
    if (named) {
        if (!load_file(named, "", true))
            load_file(named, "/" FILE_NAME, false);
    } else if (!load_file("", FILE_NAME, false)) {
        if (data) // Where vkconfig writes.
            load_file(data, "/vulkan/settings.d/" FILE_NAME, false);
        else if (home)
            load_file(home, "/.local/share/vulkan/settings.d/" FILE_NAME, false);
    }
}

static void load_environment() {
    for (char *const *entry = platform_environment(); *entry; entry++) {
        TextSpan value = text_span(*entry);
        if (!text_skip_prefix(&value, "VKDEPS_"))
            continue;
        TextSpan key = text_split(&value, '=');
        // Scripts may keep variables of their own under this prefix.
        if (!value.at || !similar_setting(key))
            continue;
        SettingPhrase origin;
        snprintf(origin.text, sizeof origin.text, "%.*s", (int)strcspn(*entry, "="), *entry);
        apply(origin.text, key, value, &settings);
    }
}

void settings_load(const SettingText *from_application, uint32_t count) {
    settings = default_settings;
    free(file_used);
    file_used = nullptr;
    for (uint32_t i = 0; i < count; i++)
        if (from_application[i].key && from_application[i].value)
            apply("VK_EXT_layer_settings", text_trim(text_span(from_application[i].key)),
                  text_span(from_application[i].value), &settings);
    if (!platform_is_setuid())
        load_first_file();
    load_environment();
    free(absolute_out);
    absolute_out = platform_absolute_path(settings.out); // A later chdir must not move it.
    if (absolute_out)
        settings.out = absolute_out;
}

const char *settings_peek_output_folder() {
    quiet = true;
    settings_load(nullptr, 0);
    quiet = false;
    return settings.out;
}

void settings_write_json(Json *json, const char *key) {
    json_open_object(json, key);
    for (const SettingInfo *setting = setting_table; setting->key; setting++)
        setting_write_json(json, setting->key, setting, &settings);
    json_text(json, "file", file_used);
    json_close_object(json);
}

bool patterns_match(const char *patterns, const char *text) {
    if (!patterns || !text)
        return false;
    for (TextSpan rest = text_span(patterns); rest.at;) {
        TextSpan pattern = text_split(&rest, ',');
        if (pattern.bytes && text_glob_matches(pattern, text))
            return true;
    }
    return false;
}
