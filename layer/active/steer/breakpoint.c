#include "active/steer/breakpoint.h"

#include "active/steer/model.h"
#include "base/settings.h"

typedef struct Breakpoint {
    Model model;
    uint64_t recording; // The log, and its generation, that the model follows.
} Breakpoint;

static _Atomic bool has_stopped_at[MAX_SITES];

static void release(Breakpoint *breakpoint) {
    model_free(&breakpoint->model);
    free(breakpoint);
}

void breakpoint_attach(Device *device) {
    device->release_breakpoint = release;
}

static bool races(Breakpoint *breakpoint, const Log *log, uint32_t index) {
    uint64_t recording = log_origin(log, log->generation) + 1;
    if (breakpoint->recording != recording)
        model_restart(&breakpoint->model);
    breakpoint->recording = recording;
    model_catch_up(&breakpoint->model, log, index, &(Edits){});
    Conflict conflict = model_probe(&breakpoint->model, log, index, false);
    return conflict.races && conflict.reason == REASON_RACE;
}

void breakpoint_check(CommandBuffer *buffer) {
    const Log *log = buffer->log;
    const Command *command = &log->commands.items[log->commands.count - 1];
    // Whether a finding is suppressed shows only once it is described, at its submission.
    if (settings.suppress || !command_is_work(command) || has_stopped_at[command->site] ||
        (!buffer->breakpoint && !(buffer->breakpoint = NEW(Breakpoint))) ||
        !races(buffer->breakpoint, log, log->commands.count - 1) ||
        atomic_exchange(&has_stopped_at[command->site], true) || !platform_is_debugged())
        return;
    platform_say("%s at %s may race with earlier work in its command buffer. The finding follows "
                 "when that is submitted",
                 command->name, site_text(command->site));
    platform_break_into_debugger();
}
