// libFuzzer target: any settings file gives values that can be written and read back unchanged.
#include <stdlib.h>
#include <string.h>

#include "base/settings_table.h"

static void check_round_trip(const SettingInfo *setting, const Settings *parsed) {
    Settings again = default_settings;
    SettingPhrase first, second;
    const char *written = setting_format(setting, parsed, &first);
    if (!setting_parse(setting, text_span(written), &again) ||
        strcmp(written, setting_format(setting, &again, &second)) != 0)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
    char *text = calloc(bytes + 1, 1);
    memcpy(text, data, bytes);
    Settings parsed = default_settings;
    settings_parse_file("fuzz", text, bytes, &parsed);
    for (const SettingInfo *setting = setting_table; setting->key; setting++)
        if (setting->type != SETTING_PATTERNS && setting->type != SETTING_FOLDER)
            check_round_trip(setting, &parsed);
    patterns_match(parsed.suppress, parsed.filter_label);
    free(text);
    return 0;
}
