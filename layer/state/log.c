#include "state/log.h"

#include <string.h>

#include "base/hash.h"
#include "base/settings.h"

enum { MAX_LABEL_BYTES = 256, MAX_LABEL_DEPTH = 8 };

const char *command_kind_name(CommandKind kind) {
    static const char *const NAMES[] = {"dispatch",  "draw",       "transfer", "attachments",
                                        "other",     "outside",    "barrier",  "wait_events",
                                        "set_event", "reset_event"};
    return NAMES[kind];
}

char *log_label_text(const Log *log, uint32_t label) {
    char *text = nullptr;
    for (uint32_t depth = 0; label && depth < MAX_LABEL_DEPTH; depth++) {
        const Label *outer = &log->labels.items[label - 1];
        char *inner = text;
        text = mem_format("%s%s%s", (const char *)(log->payload.items + outer->text),
                          inner ? " / " : "", inner ? inner : "");
        free(inner);
        label = outer->parent;
    }
    return text;
}

uint32_t log_add_label(Log *log, uint32_t parent, const char *text) {
    size_t length = text ? strnlen(text, MAX_LABEL_BYTES) : 0;
    Label label = {parent};
    char *copy = log_add_payload(log, length + 1, &label.text);
    if (!copy || !VEC_PUSH(log->labels, label))
        return parent;
    memcpy(copy, text ? text : "", length);
    copy[length] = 0;
    return log->labels.count;
}

void log_clear(Log *log) {
    log->commands.count = log->accesses.count = log->dependencies.count = 0;
    log->payload.count = log->late.count = log->labels.count = log->displaced.count = 0;
    log->recorded_accesses = log->dispatch_count = 0;
    log->submitted = false;
    log->generation++;
    log->first_position = 0;
}

static void free_contents(Log *log) {
    VEC_FREE(log->commands);
    VEC_FREE(log->accesses);
    VEC_FREE(log->dependencies);
    VEC_FREE(log->payload);
    VEC_FREE(log->late);
    VEC_FREE(log->labels);
    VEC_FREE(log->displaced);
}

static Log *take_log(Device *device, VkCommandBuffer handle) {
    Log *log = nullptr;
    if (device->spare_logs.count) {
        log = device->spare_logs.items[--device->spare_logs.count];
    } else if (VEC_RESERVE(device->logs, 1) && (log = NEW(Log))) {
        log->id = device->logs.count;
        device->logs.items[device->logs.count++] = log;
    }
    if (log)
        log->handle = handle;
    return log;
}

static void spare(Device *device, Log *log) {
    enum { MAX_WARM_LOGS = 32 };
    log_clear(log);
    if (device->spare_logs.count >= MAX_WARM_LOGS)
        free_contents(log);
    (void)VEC_PUSH(device->spare_logs, log);
}

static bool hold(Device *device, Log *log) {
    bool needed = log->submitted && device->parked_count;
    if (needed)
        (void)VEC_PUSH(device->held_logs, log);
    log->held_through = device->batch_count;
    return needed;
}

Log *log_create(Device *device, VkCommandBuffer handle) {
    lock_acquire(&device->lock);
    Log *log = take_log(device, handle);
    lock_release(&device->lock);
    return log;
}

void log_release(Device *device, Log *log) {
    lock_acquire(&device->lock);
    if (!hold(device, log))
        spare(device, log);
    lock_release(&device->lock);
}

Log *log_restart(Device *device, Log *log) {
    if (!log->commands.count && !log->labels.count && !log->submitted)
        return log;
    lock_acquire(&device->lock);
    if (hold(device, log))
        log = take_log(device, log->handle);
    else
        log_clear(log);
    lock_release(&device->lock);
    return log;
}

void logs_release_held(Device *device, uint64_t oldest_parked) {
    uint32_t count = 0;
    while (count < device->held_logs.count &&
           device->held_logs.items[count]->held_through < oldest_parked)
        spare(device, device->held_logs.items[count++]);
    device->held_logs.count -= count;
    memmove(device->held_logs.items, device->held_logs.items + count,
            device->held_logs.count * sizeof(Log *));
}

void logs_free(Device *device) {
    VEC_EACH (log, device->logs) {
        free_contents(*log);
        free(*log);
    }
    VEC_FREE(device->logs);
    VEC_FREE(device->spare_logs);
    VEC_FREE(device->held_logs);
}

#define APPEND(to, from)                                                                      \
    do {                                                                                      \
        if ((from).count)                                                                     \
            memcpy((to).items + (to).count, (from).items, (from).count * sizeof *(to).items); \
        (to).count += (from).count;                                                           \
    } while (0)

void log_append(Log *log, const Log *secondary, uint32_t label, uint8_t flags) {
    if (log == secondary || !VEC_RESERVE(log->commands, secondary->commands.count) ||
        !VEC_RESERVE(log->accesses, secondary->accesses.count) ||
        !VEC_RESERVE(log->dependencies, secondary->dependencies.count) ||
        !VEC_RESERVE(log->payload, secondary->payload.count) ||
        !VEC_RESERVE(log->late, secondary->late.count) ||
        !VEC_RESERVE(log->labels, secondary->labels.count))
        return;
    uint32_t first_label = log->labels.count;
    uint64_t recording = hash_mix(0, log_origin(secondary, secondary->generation));
    VEC_EACH (late, secondary->late) {
        LateTouch *copy = &log->late.items[log->late.count++];
        *copy = *late;
        copy->command += log->commands.count;
        copy->recorded_first += log->accesses.count;
    }
    VEC_EACH (inner, secondary->labels)
        log->labels.items[log->labels.count++] = (Label){
            inner->parent ? inner->parent + first_label : label, inner->text + log->payload.count};
    VEC_EACH (command, secondary->commands) {
        Command *copy = &log->commands.items[log->commands.count++];
        *copy = *command;
        copy->first += command_is_work(command) ? log->accesses.count : log->dependencies.count;
        copy->payload += log->payload.count;
        copy->label = command->label ? command->label + first_label : label;
        copy->flags |= flags;
        if (!copy->copy_of)
            copy->copy_of =
                (uint32_t)hash_mix(recording, (uint64_t)(command - secondary->commands.items)) | 1;
    }
    APPEND(log->accesses, secondary->accesses);
    APPEND(log->dependencies, secondary->dependencies);
    APPEND(log->payload, secondary->payload);
    log->dispatch_count += secondary->dispatch_count;
}

bool log_label_matches(const Log *log, uint32_t label, const char *patterns) {
    for (; label; label = log->labels.items[label - 1].parent)
        if (patterns_match(patterns,
                           (const char *)(log->payload.items + log->labels.items[label - 1].text)))
            return true;
    return false;
}
