#include "active/observe/observe.h"

#include "active/filter.h"
#include "active/observe/flight.h"
#include "active/observe/footprint.h"
#include "active/observe/overwrite.h"
#include "active/observe/readback.h"
#include "active/observe/summary.h"
#include "active/observe/uniforms.h"
#include "base/settings.h"
#include "spirv/rewrite/observe/pass.h"

typedef struct DeviceObserver {
    Flights flights;
    Overwrites overwrites;
    Readbacks readbacks;
} DeviceObserver;

// Lavapipe 22 allows an invocation 65,535 iterations in all, and in a loop that it has not unrolled
// may take a descriptor's index from an idle invocation. Lavapipe 26 sets no such limit.
static bool has_frail_loops(const VkPhysicalDeviceProperties *properties) {
    return properties->vendorID == VK_VENDOR_ID_MESA &&
           properties->deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU &&
           VK_API_VERSION_MAJOR(properties->driverVersion) < 26;
}

// Equal shaders get equal probes, so the first to finish provides them.
static void rewrite(void *context, Rewriter *rewriter, const Shader *shader, void **twin_data) {
    const Device *device = ((const DeviceObserver *)context)->flights.device;
    Analysis *analysis = (Analysis *)shader->analysis;
    ProbeTable *probes =
        observe_pass(rewriter, analysis->info, has_frail_loops(&device->properties));
    ProbeTable *none = nullptr;
    if (!atomic_compare_exchange_strong(&analysis->probes, &none, probes))
        free(probes);
    *twin_data = analysis->probes;
}

// The probes whose bindings are predicted exactly, and so cost nothing.
static uint64_t needless_probes(const Log *log, const Command *command, const ProbeTable *probes) {
    const PlanInfo *plan = command->shader->analysis->info;
    uint64_t exact = 0, loose = 0;
    if (command->unresolved || command->flags & (COMMAND_LATE | COMMAND_CONDITIONAL) ||
        settings.check_prediction)
        return 0;
    for (uint32_t i = 0; i < command->count; i++) {
        const Access *access = &log->accesses.items[command->first + i];
        for (uint32_t probe = 0; access->slot < plan->slot_count && probe < MIN(probes->count, 63);
             probe++)
            if (slots_alike(&plan->slots[access->slot], &probes->probes[probe].slot))
                *(access->flags & ACCESS_EXACT ? &exact : &loose) |= BIT(probe);
    }
    return exact & ~loose;
}

static uint64_t prepare_dispatch(void *context, CommandBuffer *buffer, const Command *command,
                                 void *twin_data, uint64_t *cookie) {
    DeviceObserver *observer = context;
    if (filter_selects(command))
        uniforms_note(&observer->overwrites, buffer);
    if (!filter_selects(command) ||
        (!settings.check_prediction && !(command->flags & COMMAND_LATE) &&
         dispatch_is_exact(buffer->log, command))) {
        *cookie = COOKIE_DECLINED;
        return 0;
    }
    uint32_t index;
    Watch *watch = command->shader ? watch_record(buffer, twin_data, &index) : nullptr;
    if (!watch)
        return 0;
    watch->skipped = needless_probes(buffer->log, command, twin_data);
    *cookie = index - command->payload;
    return sizeof(ObserveBlock) + ((const ProbeTable *)twin_data)->window_count * sizeof(Window);
}

static void fill(void *context, Device *, const Batch *batch, Run *run) {
    flights_fill(&((DeviceObserver *)context)->flights, batch, run);
}

static void record(void *context, Device *, Run *run, VkCommandBuffer commands, bool is_end) {
    flights_record(&((DeviceObserver *)context)->flights, run, commands, is_end);
}

static void collect(void *context, Device *, const Run *run) {
    flights_collect(&((DeviceObserver *)context)->flights, run);
}

static void notify(void *context, Device *device, const Notice *notice) {
    DeviceObserver *observer = context;
    switch (notice->type) {
    case NOTICE_SUBMIT:
        constants_note_writes(&observer->flights.constants, notice->batch);
        uniforms_check(&observer->overwrites, notice->batch);
        overwrites_submit(&observer->overwrites, notice->batch);
        break;
    case NOTICE_EXECUTION:
        flights_apply(&observer->flights, notice->batch, notice->execution->log);
        overwrites_execute(&observer->overwrites, notice->batch, notice->execution->log);
        readbacks_execute(&observer->readbacks, notice->execution->log);
        break;
    case NOTICE_BATCH_END:
        overwrites_finish(&observer->overwrites, notice->batch);
        readbacks_end_batch(&observer->readbacks);
        flights_end_batch(&observer->flights, notice->batch);
        break;
    case NOTICE_DESTROY:
        flights_free(&observer->flights);
        overwrites_free(&observer->overwrites);
        VEC_FREE(observer->readbacks.writes);
        observe_forget(device);
        break;
    default:
        break;
    }
}

void observe_start() {
    if (settings.access == ACCESS_OBSERVED)
        summary_start();
}

void observe_request(Device *device, DeviceRequest *request) {
    DeviceObserver *observer = settings.access == ACCESS_OBSERVED ? NEW(DeviceObserver) : nullptr;
    if (!observer)
        return;
    const char *lack = instrument_request_twins(request);
    if (lack) {
        platform_say("this device lacks %s, so its shaders cannot be observed", lack);
        observer->flights.obstacle = "the device lacks a feature that the rewritten shaders need";
    }
    observer->flights.device = observer->flights.tables.device = device;
    observer->flights.constants.device = device;
    observer->overwrites.constants = &observer->flights.constants;
    observer->overwrites.device = observer->readbacks.device = device;
    device->observer = observer;
}

void observe_attach(Device *device) {
    DeviceObserver *observer = device->observer;
    if (!observer)
        return;
    if (!VEC_PUSH(device->listeners, (Listener){notify, observer})) {
        observe_forget(device);
        return;
    }
    device->hold_batches = true;
    device->engine.extra_cells = 3 * footprint_budget();
    InstrumentClient client = {.context = observer,
                               .budget_bytes = settings.observe_mib << 20,
                               .rewrite = rewrite,
                               .prepare_dispatch = prepare_dispatch,
                               .fill = fill,
                               .record = record,
                               .collect = collect};
    if (!observer->flights.obstacle && !instrument_attach(device, &client))
        observer->flights.obstacle = "memory ran out";
}

void observe_forget(Device *device) {
    free(device->observer);
    device->observer = nullptr;
}

void observe_exit(Device *device) {
    if (device->observer)
        device->observer->overwrites.is_blind = true;
}

void observe_sampler(Device *device, const VkSamplerCreateInfo *info) {
    if (info->unnormalizedCoordinates || info->magFilter > VK_FILTER_LINEAR ||
        info->minFilter > VK_FILTER_LINEAR || info->flags & VK_SAMPLER_CREATE_SUBSAMPLED_BIT_EXT)
        device->observer->flights.has_odd_samplers = true;
}

void observe_mapped(Device *device, Call call, VkDeviceMemory handle) {
    const Memory *memory = FIND(device->memories, handle);
    if (!memory)
        return;
    lock_acquire(&device->lock);
    overwrites_mapped(&device->observer->overwrites, memory);
    readbacks_check(&device->observer->readbacks, call, memory->mapped);
    lock_release(&device->lock);
}

void observe_unmapping(Device *device, VkDeviceMemory handle) {
    lock_acquire(&device->lock);
    overwrites_unmapping(&device->observer->overwrites, FIND(device->memories, handle));
    lock_release(&device->lock);
}

void observe_invalidated(Device *device, Call call, const VkMappedMemoryRange *range) {
    const Memory *memory = FIND(device->memories, range->memory);
    if (!memory)
        return;
    uint64_t begin = add_saturating(memory->range.begin, range->offset);
    lock_acquire(&device->lock);
    readbacks_check(&device->observer->readbacks, call,
                    (Range){begin, MIN(add_saturating(begin, range->size), memory->mapped.end)});
    lock_release(&device->lock);
}

void observe_release(Device *device) {
    lock_acquire(&device->lock);
    overwrites_release(&device->observer->overwrites);
    lock_release(&device->lock);
}
