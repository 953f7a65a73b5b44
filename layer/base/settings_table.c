#include "base/settings_table.h"

#define DEFAULTS                                \
    {                                           \
        .out = "vkdeps-out",                    \
        .filter_dispatches = {0, UINT64_MAX},   \
        .capture_submissions = {0, UINT64_MAX}, \
        .capture_frames = {0, UINT64_MAX},      \
        .graph_nodes = 2000,                    \
        .observe_mib = 256,                     \
    }

const Settings default_settings = DEFAULTS;
Settings settings = DEFAULTS;

static const SettingChoice modes[] = {
    [MODE_REPORT] = {"report", "Report races and change nothing."},
    [MODE_FIX] = {"fix", "Insert the missing barriers."},
    [MODE_SERIALIZE] = {"serialize", "Put a full barrier around every command."},
    [MODE_RELAX] = {"relax", "Insert missing barriers, and drop those that protect nothing."},
    {},
};

static const SettingChoice access_trackings[] = {
    [ACCESS_STATIC] = {"static", "Work accesses out from the SPIR-V."},
    [ACCESS_OBSERVED] = {"observed", "Watch accesses on the device: exact, but slower."},
    {},
};

static const SettingChoice timing_methods[] = {
    [TIMING_HOST] = {"host", "From submission to the completion that the host sees."},
    [TIMING_CLOCK] = {"clock", "With the device clock, read inside each shader."},
    [TIMING_BARRIERS] = {"barriers", "With timestamps at the barriers that are there."},
    [TIMING_ISOLATED] = {"isolated", "Each dispatch alone between barriers."},
    {},
};

#define FIELD(name) #name, offsetof(Settings, name)

const SettingInfo setting_table[] = {
    {FIELD(mode), SETTING_CHOICE, "Mode", "What to do about barriers.", modes},
    {FIELD(access), SETTING_CHOICE, "Access tracking", "How to learn which bytes shaders touch.",
     access_trackings},
    {FIELD(timing), SETTING_CHOICE, "Timing", "How to time the work.", timing_methods},
    {FIELD(out), SETTING_FOLDER, "Output folder", "The folder for the JSON and HTML reports."},
    {FIELD(filter_label), SETTING_PATTERNS, "Label filter",
     "Fix, serialize, relax or observe only inside debug labels that match."},
    {FIELD(filter_shader), SETTING_PATTERNS, "Shader filter",
     "Fix, serialize, relax or observe only shaders whose name or hash matches."},
    {FIELD(filter_dispatches), SETTING_RANGE, "Dispatch filter",
     "Fix, serialize, relax or observe only these dispatches, numbered from 0 as recorded."},
    {FIELD(suppress), SETTING_PATTERNS, "Suppressions",
     "Silence findings whose fingerprint, kind, label, shader, resource, function or file "
     "matches."},
    {FIELD(break_on_race), SETTING_SWITCH, "Break on race",
     "Stop in the attached debugger where a new race is recorded or submitted."},
    {FIELD(capture_submissions), SETTING_RANGE, "Captured submissions",
     "Graph, audit and time only these submissions, numbered from 1."},
    {FIELD(capture_frames), SETTING_RANGE, "Captured frames",
     "Graph, audit and time only these frames, numbered from 0."},
    {FIELD(graph_nodes), SETTING_NUMBER, "Graph size", "The most commands that graphs hold.",
     .highest = 250000},
    {FIELD(observe_mib), SETTING_NUMBER, "Observation budget",
     "The MiB of device memory that observed tracking may use.", .lowest = 1, .highest = 65536},
    {FIELD(check_prediction), SETTING_SWITCH, "Check predictions",
     "With observed tracking, report accesses that static tracking did not predict."},
    {},
};

const SettingPreset setting_presets[] = {
    {"Find races", "Report missing barriers and change nothing.", {{"mode", "report"}}},
    {"Confirm races",
     "Watch accesses on the device to settle possible races.",
     {{"access", "observed"}}},
    {"Fix races", "Insert the missing barriers.", {{"mode", "fix"}}},
    {"Rule out races", "Put a full barrier around every command.", {{"mode", "serialize"}}},
    {"Audit barriers",
     "Time the work between barriers, and graph more of it.",
     {{"timing", "barriers"}, {"graph_nodes", "20000"}}},
    {},
};
