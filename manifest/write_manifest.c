// Writes a layer manifest, with the settings and presets that vkconfig shows.
#include <stdlib.h>
#include <string.h>

#include <vulkan/vulkan_core.h>

#include "base/settings_table.h"

static void write_instance_extensions(Json *json) {
    json_open_array(json, "instance_extensions");
    json_open_object(json, nullptr);
    json_text(json, "name", VK_EXT_LAYER_SETTINGS_EXTENSION_NAME);
    json_text(json, "spec_version", "2");
    json_close_object(json);
    json_close_array(json);
}

static void write_device_extensions(Json *json) {
    json_open_array(json, "device_extensions");
    json_open_object(json, nullptr);
    json_text(json, "name", VK_EXT_TOOLING_INFO_EXTENSION_NAME);
    json_text(json, "spec_version", "1");
    json_open_array(json, "entrypoints");
    json_text(json, nullptr, "vkGetPhysicalDeviceToolPropertiesEXT");
    json_close_array(json);
    json_close_object(json);
    json_close_array(json);
}

static void write_switch_variable(Json *json, const char *key, const char *variable) {
    json_open_object(json, key);
    json_text(json, variable, "1");
    json_close_object(json);
}

static void write_entry(Json *json, const char *key, const char *label, const char *description) {
    json_open_object(json, nullptr);
    json_text(json, "key", key);
    json_text(json, "label", label);
    json_text(json, "description", description);
}

static void write_setting(Json *json, const SettingInfo *setting) {
    static const char *const types[] = {
        [SETTING_CHOICE] = "ENUM",  [SETTING_SWITCH] = "BOOL",     [SETTING_NUMBER] = "INT",
        [SETTING_RANGE] = "STRING", [SETTING_PATTERNS] = "STRING", [SETTING_FOLDER] = "SAVE_FOLDER",
    };
    write_entry(json, setting->key, setting->label, setting->description);
    json_text(json, "env", setting_variable(setting).text);
    json_text(json, "type", types[setting->type]);
    setting_write_json(json, "default", setting, &default_settings);
    if (setting->type == SETTING_CHOICE) {
        json_open_array(json, "flags");
        for (const SettingChoice *choice = setting->choices; choice->name; choice++) {
            write_entry(json, choice->name, choice->name, choice->description);
            json_close_object(json);
        }
        json_close_array(json);
    } else if (setting->type == SETTING_NUMBER) {
        json_open_object(json, "range");
        json_uint(json, "min", setting->lowest);
        json_uint(json, "max", setting->highest);
        json_close_object(json);
    }
    json_close_object(json);
}

// A preset also resets what the other presets change.
static bool any_preset_sets(const SettingInfo *setting) {
    for (const SettingPreset *preset = setting_presets; preset->label; preset++)
        for (const SettingText *value = preset->values; value->key; value++)
            if (strcmp(value->key, setting->key) == 0)
                return true;
    return false;
}

static void write_preset(Json *json, const SettingPreset *preset) {
    Settings values = default_settings;
    for (const SettingText *value = preset->values; value->key; value++)
        setting_parse(setting_find(text_span(value->key)), text_span(value->value), &values);
    write_entry(json, nullptr, preset->label, preset->description);
    json_open_array(json, "settings");
    for (const SettingInfo *setting = setting_table; setting->key; setting++) {
        if (!any_preset_sets(setting))
            continue;
        write_entry(json, setting->key, nullptr, nullptr);
        setting_write_json(json, "value", setting, &values);
        json_close_object(json);
    }
    json_close_array(json);
    json_close_object(json);
}

static void write_features(Json *json) {
    json_open_object(json, "features");
    json_open_array(json, "presets");
    for (const SettingPreset *preset = setting_presets; preset->label; preset++)
        write_preset(json, preset);
    json_close_array(json);
    json_open_array(json, "settings");
    for (const SettingInfo *setting = setting_table; setting->key; setting++)
        write_setting(json, setting);
    json_close_array(json);
    json_close_object(json);
}

static void write_manifest(Json *json, bool implicit, const char *library) {
    char api_version[32];
    snprintf(api_version, sizeof api_version, "%u.%u.%u",
             VK_API_VERSION_MAJOR(VK_HEADER_VERSION_COMPLETE),
             VK_API_VERSION_MINOR(VK_HEADER_VERSION_COMPLETE), VK_HEADER_VERSION);
    json_open_object(json, nullptr);
    json_text(json, "file_format_version", "1.2.0");
    json_open_object(json, "layer");
    json_text(json, "name", LAYER_NAME);
    json_text(json, "type", "GLOBAL");
    json_text(json, "library_path", library);
    json_text(json, "api_version", api_version);
    json_text(json, "implementation_version", "1");
    json_text(json, "description", VKDEPS_DESCRIPTION);
    if (implicit) {
        write_switch_variable(json, "enable_environment", "VKDEPS");
        write_switch_variable(json, "disable_environment", "VKDEPS_DISABLE");
    } else {
        // A loader that predates the extension would list it for an implicit layer, and then
        // refuse to start an application that enables all that is listed.
        write_instance_extensions(json);
    }
    write_device_extensions(json);
    write_features(json);
    json_close_object(json);
    json_close_object(json);
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("usage: write_manifest implicit|explicit LIBRARY OUTPUT\n", stderr);
        return EXIT_FAILURE;
    }
    Json json = {fopen(argv[3], "w")};
    if (!json.file) {
        perror(argv[3]);
        return EXIT_FAILURE;
    }
    write_manifest(&json, strcmp(argv[1], "implicit") == 0, argv[2]);
    fputc('\n', json.file);
    return fclose(json.file) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
