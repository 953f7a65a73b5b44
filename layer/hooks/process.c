#include "hooks/process.h"

#include <inttypes.h>

#include "active/instrument/instrument.h"
#include "active/observe/observe.h"
#include "active/occupancy/queries.h"
#include "active/steer/steer.h"
#include "active/timing/timing.h"
#include "audit/audit.h"
#include "base/memory_file.h"
#include "base/settings_table.h"
#include "hooks/registry.h"
#include "hooks/to_active.h"
#include "report/barrier_findings.h"
#include "state/chain.h"
#include "state/queue.h"

static void print_value(FILE *file, const VkLayerSettingEXT *setting, uint32_t index) {
    const void *values = setting->pValues;
    switch (setting->type) {
    case VK_LAYER_SETTING_TYPE_STRING_EXT:
        if (((const char *const *)values)[index])
            fputs(((const char *const *)values)[index], file);
        break;
    case VK_LAYER_SETTING_TYPE_BOOL32_EXT:
    case VK_LAYER_SETTING_TYPE_UINT32_EXT:
        fprintf(file, "%" PRIu32, ((const uint32_t *)values)[index]);
        break;
    case VK_LAYER_SETTING_TYPE_INT32_EXT:
        fprintf(file, "%" PRId32, ((const int32_t *)values)[index]);
        break;
    case VK_LAYER_SETTING_TYPE_INT64_EXT:
        fprintf(file, "%" PRId64, ((const int64_t *)values)[index]);
        break;
    case VK_LAYER_SETTING_TYPE_UINT64_EXT:
        fprintf(file, "%" PRIu64, ((const uint64_t *)values)[index]);
        break;
    default:
        fputs("a fraction", file); // No setting takes one, and the refusal will quote this.
    }
}

static char *value_text(const VkLayerSettingEXT *setting) {
    MemoryFile text;
    bool opened = memory_file_open(&text);
    for (uint32_t i = 0; opened && setting->pValues && i < setting->valueCount; i++) {
        fputs(i ? "," : "", text.file);
        print_value(text.file, setting, i);
    }
    return memory_file_close(&text);
}

static void load_settings(const VkInstanceCreateInfo *info) {
    VEC(SettingText) given = {};
    for (const VkLayerSettingsCreateInfoEXT *list = CHAINED(info, LAYER_SETTINGS_CREATE_INFO_EXT);
         list; list = CHAINED(list, LAYER_SETTINGS_CREATE_INFO_EXT)) {
        for (uint32_t i = 0; i < list->settingCount; i++) {
            const VkLayerSettingEXT *setting = &list->pSettings[i];
            bool is_ours = setting->pLayerName && setting->pSettingName &&
                           !strcmp(setting->pLayerName, LAYER_NAME);
            char *value = is_ours ? value_text(setting) : nullptr;
            if (value && !VEC_PUSH(given, (SettingText){setting->pSettingName, value}))
                free(value);
        }
    }
    settings_load(given.items, given.count);
    VEC_EACH (setting, given)
        free((char *)setting->value);
    VEC_FREE(given);
}

static const ReportPart advice_part = {.prepare = advice_prepare,
                                       .write_findings = advice_write_findings,
                                       .write_sections = advice_write_sections,
                                       .summarize = advice_summarize,
                                       .restart = advice_restart};

void process_start(const VkInstanceCreateInfo *info) {
    static Lock lock = LOCK_INITIALIZER;
    static bool started;
    lock_acquire(&lock);
    if (!started) {
        load_settings(info);
        report_watch_forks();
        active_start();
        instrument_start(device_of);
        timing_start();
        observe_start();
        report_add_part(&audit_part);
        report_add_part(&advice_part);
    }
    started = true;
    lock_release(&lock);
}

void process_request(Device *device, DeviceRequest *request) {
    occupancy_request(device, request);
    timing_request(device, request);
    observe_request(device, request);
}

void process_attach(Device *device) {
    observe_attach(device);
    report_attach(device);
    audit_attach(device, (Capacity){device->cores.count, device->cores.subgroups});
    advice_attach(device);
    steer_attach(device);
    timing_attach(device);
}

static void analyse_parked(Device *device) {
    lock_acquire(&device->lock);
    observe_exit(device);
    queues_force_all(device);
    lock_release(&device->lock);
}

VkResult process_check_loss(Device *device, VkResult result) {
    if (UNLIKELY(result == VK_ERROR_DEVICE_LOST)) {
        analyse_parked(device);
        report_deliver(device);
    }
    return result;
}

// Many applications destroy nothing. The driver may be gone by now, so nothing here calls it.
[[gnu::destructor]] static void finish_process() {
    registry_each_device(analyse_parked);
    report_finish();
}
