#include "state/outside.h"

#include "state/accesses.h"
#include "state/replay.h"

// Far more presents than a swapchain has images.
enum { MAX_REMEMBERED = 1024 };

Log *outside_begin(Device *device, Call call) {
    Log *log = device->outside_log;
    if (!device->outside)
        device->outside = timeline_create(&device->engine.timelines);
    if (!log || !device->outside)
        return nullptr;
    if (log->commands.count >= MAX_REMEMBERED)
        log_clear(log);
    if (!log->first_position)
        log->first_position = device->engine.position + 1;
    return log_add(log, COMMAND_OUTSIDE, call, 0, 0) ? log : nullptr;
}

static void finish(Device *device, const Clock *ordered, bool lasts) {
    Log *log = device->outside_log;
    Engine *engine = &device->engine;
    uint32_t index = log->commands.count - 1;
    Command *command = &log->commands.items[index];
    log_end_work(log, command);
    if (!command->count)
        return;
    // Each of these accesses follows its own clock only.
    timeline_restart(device->outside);
    engine_wait(engine, device->outside, scope_full(), ordered);
    const Access *accesses = log->accesses.items + command->first;
    if (lasts)
        engine_work(engine, device->outside, accesses, command->count, log_origin(log, index));
    else
        engine_probe(engine, device->outside, accesses, command->count);
    replay_report_hazards(device, &(CommandRef){log, index, engine->position + !lasts});
}

void outside_end_on_host(Device *device) {
    finish(device, &device->host, false);
}

void outside_present(Device *device, Call call, const Descriptor *image, const Clock *ordered) {
    Log *log = descriptor_alive(image) ? outside_begin(device, call) : nullptr;
    if (!log)
        return;
    AccessKind kind = exactly(CLASS_OUTSIDE_READ);
    kind.flags |= ACCESS_GRAPHICS;
    log_add_texels(log, image, &WHOLE_BOX, &kind);
    finish(device, ordered, true);
    engine_signal(&device->engine, device->outside, scope_full(),
                  &((Resource *)image->resource)->presented);
}

void outside_acquire(const Descriptor *image, Clock *released) {
    if (descriptor_alive(image))
        clock_merge(released, image->resource->presented.items, image->resource->presented.count);
}
