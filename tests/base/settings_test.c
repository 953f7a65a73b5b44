#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/settings_table.h"
#include "scratch.h"

static void load_file(const char *text) {
    write_file("vk_layer_settings.txt", text);
    settings_load(nullptr, 0);
}

static void load_variable(const char *name, const char *value) {
    clearenv();
    setenv(name, value, 1);
    settings_load(nullptr, 0);
}

TEST(defaults_change_nothing) {
    settings_load(nullptr, 0);
    assert_int_equal(settings.mode, MODE_REPORT);
    assert_int_equal(settings.access, ACCESS_STATIC);
    assert_int_equal(settings.timing, TIMING_HOST);
    assert_true(settings.capture_frames.last == UINT64_MAX);
    assert_contains(settings.out, "/tmp/vkdeps-test-");
    assert_string_equal(text_base_name(settings.out), "vkdeps-out");
    assert_string_equal(messages(), "");
}

TEST(environment_beats_file_beats_application) {
    const SettingText from_application[] = {
        {"mode", "relax"}, {"timing", "clock"}, {"graph_nodes", "7"}};
    write_file("vk_layer_settings.txt", "vkdeps_tracker.mode=serialize\n"
                                        "vkdeps_tracker.timing=isolated");
    setenv("VKDEPS_MODE", "fix", 1);
    settings_load(from_application, COUNT_OF(from_application));
    assert_int_equal(settings.mode, MODE_FIX);
    assert_int_equal(settings.timing, TIMING_ISOLATED);
    assert_int_equal(settings.graph_nodes, 7);
}

TEST(reads_files_as_people_type_them) {
    static const char *const files[] = {
        "vkdeps_tracker.mode = fix\nvkdeps_tracker.suppress = A#1, b\n",
        "\xef\xbb\xbfvkdeps_tracker.mode = fix\r\n\r\nvkdeps_tracker.suppress = A#1, b\r\n",
        "vkdeps_tracker.mode=fix\rvkdeps_tracker.suppress=A#1, b",
        "\t VKDEPS_Tracker.Mode\t=\xc2\xa0 FIX  # why\nvkdeps_tracker.suppress = \"A#1, b\"",
        ("khronos_validation.mode = x\nVK_LAYER_VKDEPS_tracker.mode = 'Fix'\n"
         "# vkdeps_tracker.mode = relax\nvkdeps_tracker.suppress = A#1, b\nvkdeps_tracker.timing "
         "="),
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        load_file(files[i]);
        assert_string_equal(messages(), "");
        assert_int_equal(settings.mode, MODE_FIX);
        assert_string_equal(settings.suppress, "A#1,b");
    }
}

TEST(names_what_is_wrong_with_a_file) {
    load_file("\nvkdeps_tracker.mode: fix");
    assert_contains(messages(), "vk_layer_settings.txt:2: ignoring this line");
    load_file("vkdeps_tracker.supress = x");
    assert_contains(messages(), "the nearest is suppress");
    load_file("\xff\xfev");
    assert_int_equal(truncate("vk_layer_settings.txt", 4), 0);
    settings_load(nullptr, 0);
    assert_contains(messages(), "UTF-16");
    assert_int_equal(truncate("vk_layer_settings.txt", 2 << 20), 0);
    settings_load(nullptr, 0);
    assert_contains(messages(), "limit of 1 MiB");
    load_variable("VK_LAYER_SETTINGS_PATH", "absent.txt");
    assert_contains(messages(), "absent.txt: ignoring this file: No such file");
}

TEST(finds_the_file_by_name_by_folder_and_where_vkconfig_puts_it) {
    assert_int_equal(mkdir("vulkan", 0777) || mkdir("vulkan/settings.d", 0777), 0);
    write_file("vulkan/settings.d/vk_layer_settings.txt", "vkdeps_tracker.mode = relax");
    const SettingText ways[] = {
        {"VK_LAYER_SETTINGS_PATH", "vulkan/settings.d/vk_layer_settings.txt"},
        {"VK_LAYER_SETTINGS_PATH", "vulkan/settings.d"},
        {"XDG_DATA_HOME", "."},
    };
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        load_variable(ways[i].key, ways[i].value);
        assert_int_equal(settings.mode, MODE_RELAX);
    }
}

TEST(a_mistake_gets_one_line_and_keeps_the_default) {
    load_variable("VKDEPS_MODE", "fixx");
    assert_string_equal(messages(), "vkdeps: VKDEPS_MODE: ignoring \"fixx\": mode must be report, "
                                    "fix, serialize or relax\n");
    assert_int_equal(settings.mode, MODE_REPORT);
    load_variable("VKDEPS_ACESS", "observed");
    assert_contains(messages(), "the nearest is access");
    load_variable("VKDEPS_DISABLE", "0");
    assert_string_equal(messages(), "");
    static const char *const numbers[] = {"-1", "2,000", "1e3", "250001", "18446744073709551617"};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        load_variable("VKDEPS_GRAPH_NODES", numbers[i]);
        assert_contains(messages(), "a whole number from 0 to 250000");
        assert_int_equal(settings.graph_nodes, default_settings.graph_nodes);
    }
}

TEST(reads_ranges) {
    static const struct {
        const char *text;
        NumberRange range;
        bool valid;
    } cases[] = {
        {"7", {7, 7}, true},       {" 7 - 12 ", {7, 12}, true}, {"7-", {7, UINT64_MAX}, true},
        {"12-7", {0, UINT64_MAX}}, {"-7", {0, UINT64_MAX}},     {"1-2-3", {0, UINT64_MAX}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        load_variable("VKDEPS_CAPTURE_FRAMES", cases[i].text);
        assert_memory_equal(&settings.capture_frames, &cases[i].range, sizeof(NumberRange));
        assert_int_equal(!*messages(), cases[i].valid);
    }
}

TEST(matches_patterns) {
    assert_true(patterns_match("blur*, conv[3]", "Conv[3]"));
    assert_true(patterns_match("a*b*c", "axbxbxc"));
    assert_true(patterns_match("?A?", "RAW"));
    assert_false(patterns_match("blur", "blur2"));
    assert_false(patterns_match("a,,b", ""));
    assert_false(patterns_match("*", nullptr));
    assert_false(patterns_match(nullptr, "a"));
}

TEST(presets_are_valid) {
    Settings values = default_settings;
    for (const SettingPreset *preset = setting_presets; preset->label; preset++) {
        for (const SettingText *value = preset->values; value->key; value++) {
            const SettingInfo *setting = setting_find(text_span(value->key));
            assert_true(setting && setting_parse(setting, text_span(value->value), &values));
        }
    }
}

TEST(the_manual_names_every_setting_and_choice) {
    const char *manual = file_text(MANUAL);
    for (const SettingInfo *setting = setting_table; setting->key; setting++) {
        SettingPhrase variable = setting_variable(setting);
        assert_contains(manual, variable.text);
        for (const SettingChoice *choice = setting->choices; choice && choice->name; choice++)
            assert_contains(manual, choice->name);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(defaults_change_nothing),
        SCRATCH_TEST(environment_beats_file_beats_application),
        SCRATCH_TEST(reads_files_as_people_type_them),
        SCRATCH_TEST(names_what_is_wrong_with_a_file),
        SCRATCH_TEST(finds_the_file_by_name_by_folder_and_where_vkconfig_puts_it),
        SCRATCH_TEST(a_mistake_gets_one_line_and_keeps_the_default),
        SCRATCH_TEST(reads_ranges),
        cmocka_unit_test(matches_patterns),
        cmocka_unit_test(presets_are_valid),
        cmocka_unit_test(the_manual_names_every_setting_and_choice),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
