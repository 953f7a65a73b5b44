// The one description of the settings. The parser, the report, the vkdeps command with its manual
// and completions, and the manifests all derive from it.
#pragma once

#include <stddef.h>

#include "base/settings.h"
#include "base/text.h"

#define LAYER_NAME "VK_LAYER_VKDEPS_tracker"

typedef enum {
    SETTING_CHOICE,   // An enumeration
    SETTING_SWITCH,   // bool
    SETTING_NUMBER,   // uint64_t
    SETTING_RANGE,    // NumberRange
    SETTING_PATTERNS, // const char *
    SETTING_FOLDER,   // const char *
} SettingType;

typedef struct {
    const char *name, *description;
} SettingChoice;

typedef struct {
    const char *key;
    size_t offset; // In Settings.
    SettingType type;
    const char *label, *description;
    const SettingChoice *choices; // In the enumeration's order, up to one without a name.
    uint64_t lowest, highest;
} SettingInfo;

typedef struct {
    const char *label, *description;
    SettingText values[3]; // Up to one without a key.
} SettingPreset;

typedef struct {
    char text[128];
} SettingPhrase;

extern const Settings default_settings;
extern const SettingInfo setting_table[];     // Up to one without a key.
extern const SettingPreset setting_presets[]; // Up to one without a label.

const SettingInfo *setting_find(TextSpan key);
// False, with `into` unchanged, if the value is not valid. Text is copied and never released.
bool setting_parse(const SettingInfo *setting, TextSpan value, Settings *into);
// The value as setting_parse reads it, empty if unset. It may be kept in `room`.
const char *setting_format(const SettingInfo *setting, const Settings *from, SettingPhrase *room);
void setting_write_json(Json *json, const char *key, const SettingInfo *setting,
                        const Settings *from);
SettingPhrase setting_valid_values(const SettingInfo *setting);
SettingPhrase setting_list_choices(const SettingChoice *choices); // "a, b or c"
SettingPhrase setting_variable(const SettingInfo *setting);

// Where the layer would write. It is left to the layer to point out mistakes in the settings.
const char *settings_peek_output_folder();

// Applies the text of a vk_layer_settings.txt, which has a NUL after its `bytes`. `path` is for
// messages.
void settings_parse_file(const char *path, const char *text, size_t bytes, Settings *into);
