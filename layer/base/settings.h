// The settings of this process. They are read once, when the first instance is created.
#pragma once

#include <stdint.h>

#include "base/json.h"

typedef enum { MODE_REPORT, MODE_FIX, MODE_SERIALIZE, MODE_RELAX } Mode;
typedef enum { ACCESS_STATIC, ACCESS_OBSERVED } AccessTracking;
typedef enum { TIMING_HOST, TIMING_CLOCK, TIMING_BARRIERS, TIMING_ISOLATED } TimingMethod;

// Inclusive; 0 to UINT64_MAX when unset.
typedef struct {
    uint64_t first, last;
} NumberRange;

// Pattern lists are comma-separated globs, null when unset.
typedef struct {
    Mode mode;
    AccessTracking access;
    TimingMethod timing;
    const char *out;
    const char *filter_label;
    const char *filter_shader;
    NumberRange filter_dispatches;
    const char *suppress;
    bool break_on_race;
    NumberRange capture_submissions;
    NumberRange capture_frames;
    uint64_t graph_nodes;
    uint64_t observe_mib;
    bool check_prediction;
} Settings;

// A value that the application passed through VK_EXT_layer_settings, as text.
typedef struct {
    const char *key, *value;
} SettingText;

extern Settings settings;

// The environment beats vk_layer_settings.txt, which beats `from_application`. A mistyped value
// gets one line on stderr that names the valid ones, and keeps its default.
void settings_load(const SettingText *from_application, uint32_t count);
void settings_write_json(Json *json, const char *key);

// Whether a glob of the list matches `text`, in any letter case. False if either is null.
bool patterns_match(const char *patterns, const char *text);
