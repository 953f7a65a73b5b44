#include "active/instrument/parts.h"
#include "state/chain.h"

// A device may have as little as 256 MiB that the host can reach, and the application comes first.
enum { MAPPED_DEVICE_BYTES = 1 << 20 };

static Device *(*device_finder)(const void *handle);

void instrument_start(Device *(*find_device)(const void *handle)) {
    device_finder = find_device;
}

Instrument *instrument_of(const void *handle) {
    return device_finder(handle)->instrument;
}

const char *instrument_request(DeviceRequest *request) {
    return is_device_group(&request->info) ? "a physical device of its own" : nullptr;
}

const char *instrument_request_twins(DeviceRequest *request) {
    static const Feature NEEDED[] = {FEATURE_1_0(shaderInt64),
                                     FEATURE_1_2(VK_KHR_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME,
                                                 BUFFER_DEVICE_ADDRESS_FEATURES,
                                                 BufferDeviceAddressFeatures, bufferDeviceAddress)};
    const char *lack = instrument_request(request);
    if (request_has_extension(request, VK_EXT_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME))
        return "bufferDeviceAddress, which the application's VK_EXT_buffer_device_address excludes";
    for (size_t i = 0; i < COUNT_OF(NEEDED) && !lack; i++)
        lack = request_feature(request, &NEEDED[i]) ? nullptr : NEEDED[i].name;
    return lack;
}

static void notify(void *context, Device *device, const Notice *notice) {
    if (notice->type == NOTICE_SUBMIT && notice->batch->logs.count && device->instrument)
        runs_prepare(context, notice->batch);
}

static void init_heap(Instrument *instrument, Heap *heap, bool is_for_host) {
    *heap = (Heap){instrument->device, &instrument->next, is_for_host,
                   instrument->client.rewrite != nullptr, instrument->client.budget_bytes};
    lock_init(&heap->lock);
}

bool instrument_attach(Device *device, const InstrumentClient *client) {
    Instrument *instrument =
        device->instrument || !device->set_loader_data ? nullptr : NEW(Instrument);
    if (!instrument || !VEC_PUSH(device->listeners, (Listener){notify, instrument})) {
        free(instrument);
        return false;
    }
    device->instrument = instrument;
    instrument->device = device;
    instrument->client = *client;
    instrument->next = device->next;
    lock_init(&instrument->lock);
    init_heap(instrument, &instrument->device_heap, false);
    init_heap(instrument, &instrument->host_heap, true);
    instrument->device_heap.mapped_bytes = client->fills_nothing ? MAPPED_DEVICE_BYTES : 0;
    slots_attach(instrument);
    twins_attach(instrument);
    recordings_attach(instrument);
    submissions_attach(instrument);
    return true;
}

void instrument_detach(Device *device) {
    Instrument *instrument = device->instrument;
    if (!instrument)
        return;
    lock_acquire(&device->lock);
    runs_free(instrument);
    // Held batches are analysed while their twins' data are still there.
    queues_force_all(device);
    device->instrument = nullptr;
    lock_release(&device->lock);
    device->next = instrument->next;
    recordings_detach(instrument);
    chunks_free(instrument);
    twins_detach(instrument);
    slots_detach(instrument);
    heap_free(&instrument->device_heap);
    heap_free(&instrument->host_heap);
    free(instrument);
}

Heap *instrument_host_heap(Device *device) {
    return &device->instrument->host_heap;
}

Heap *instrument_device_heap(Device *device) {
    return &device->instrument->device_heap;
}

InstrumentCosts instrument_costs(const Device *device) {
    const Instrument *instrument = device->instrument;
    return (InstrumentCosts){instrument->twin_count, instrument->compile_ns, instrument->submit_ns};
}
