#include "state/device.h"

#include "state/descriptor_buffer.h"
#include "state/render_pass.h"
#include "state/replay.h"
#include "state/transfers.h"

Device *device_create() {
    Device *device = NEW(Device);
    if (!device)
        return nullptr;
    lock_init(&device->lock);
    lock_init(&device->memory_lock);
    device->engine.on_hazard = replay_collect_hazard;
    device->engine.context = device;
    device->outside_log = log_create(device, VK_NULL_HANDLE);
    resources_init(device);
    descriptors_init(device);
    shaders_init(device);
    render_passes_init(device);
    command_buffers_init(device);
    semaphores_init(device);
    queues_init(device);
    handles_init(&device->query_pools, (ObjectType){sizeof(QueryPool)});
    return device;
}

void device_destroy(Device *device) {
    lock_acquire(&device->lock);
    queues_force_all(device);
    device_notify(device, &(Notice){NOTICE_DESTROY});
    lock_release(&device->lock);
    handles_free(&device->query_pools);
    command_buffers_free(device);
    render_passes_free(device);
    shaders_free(device);
    descriptors_free(device);
    descriptor_bytes_free(device);
    resources_free(device);
    queues_free(device);
    semaphores_free(device);
    logs_free(device);
    engine_free(&device->engine);
    repeats_free(&device->repeats);
    VEC_FREE(device->listeners);
    VEC_FREE(device->hazards);
    VEC_FREE(device->mirrored_accesses);
    VEC_FREE(device->mirrored_dependencies);
    VEC_FREE(device->host);
    VEC_FREE(device->exported);
    free(device);
}

void device_notify(Device *device, const Notice *notice) {
    VEC_EACH (listener, device->listeners)
        listener->notify(listener->context, device, notice);
}

void device_lose_coverage(Device *device, const char *kind, const char *message) {
    device_notify(device, &(Notice){NOTICE_LOST_COVERAGE, .kind = kind, .message = message});
}

void device_doubt(Device *device, uint64_t position, const char *reason) {
    if (position > device->doubt_position) {
        device->doubt_position = position;
        device->doubt = reason;
    }
}
