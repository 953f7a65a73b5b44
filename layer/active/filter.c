#include "active/filter.h"

#include <inttypes.h>

#include "base/settings.h"

static _Atomic uint64_t recorded_dispatches;

bool filter_is_set() {
    return settings.filter_label || settings.filter_shader || settings.filter_dispatches.first ||
           settings.filter_dispatches.last != UINT64_MAX;
}

bool filter_selects_shader(Device *device, const Shader *shader) {
    if (!settings.filter_shader || !shader)
        return !settings.filter_shader;
    char hash[17] = "";
    if (shader->analysis)
        snprintf(hash, sizeof hash, "%016" PRIx64, shader->analysis->hash);
    lock_acquire(&device->lock);
    bool matches = patterns_match(settings.filter_shader, shader_name(shader));
    lock_release(&device->lock);
    return matches || (*hash && patterns_match(settings.filter_shader, hash));
}

static bool selects(const CommandBuffer *buffer, const Command *command, uint64_t number) {
    // A barrier goes with the compute shader that is bound.
    const Shader *shader =
        command_is_work(command) ? command->shader : buffer->shaders[STAGE_COMPUTE];
    return number >= settings.filter_dispatches.first &&
           number <= settings.filter_dispatches.last &&
           (!settings.filter_label ||
            log_label_matches(buffer->log, command->label, settings.filter_label)) &&
           filter_selects_shader(buffer->device, shader);
}

uint64_t filter_mark(CommandBuffer *buffer, uint32_t first) {
    Log *log = buffer->log;
    const memory_order relaxed = memory_order_relaxed;
    bool counts =
        first < log->commands.count && log->commands.items[first].kind == COMMAND_DISPATCH;
    // An atomic addition stalls, and between threads the numbers differ from run to run anyway.
    if (LIKELY(!filter_is_set())) {
        uint64_t number = atomic_load_explicit(&recorded_dispatches, relaxed);
        atomic_store_explicit(&recorded_dispatches, number + counts, relaxed);
        return number;
    }
    uint64_t number = atomic_fetch_add_explicit(&recorded_dispatches, counts, relaxed);
    for (uint32_t i = first; i < log->commands.count; i++)
        if (!selects(buffer, &log->commands.items[i], number))
            log->commands.items[i].flags |= COMMAND_FILTERED_OUT;
    return number;
}
