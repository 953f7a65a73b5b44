#include "active/timing/timing.h"

#include "active/timing/timer.h"
#include "audit/audit.h"
#include "report/report.h"

void timing_start() {
    static const ReportPart PART = {.write_sections = figures_write_json,
                                    .summarize = figures_summarize,
                                    .restart = figures_restart};
    report_add_part(&PART);
}

QueueTimer *timer_queue(Timer *timer, uint32_t number) {
    while (number >= timer->queues.count)
        if (!VEC_PUSH(timer->queues, (QueueTimer){}))
            return nullptr;
    return &timer->queues.items[number];
}

void timer_add_submission(Timer *timer, uint64_t submission, uint64_t start_ns, uint64_t end_ns) {
    samples_add(&timer->figures->submissions, timer_submission_key(timer, submission),
                end_ns - start_ns);
    audit_time_submission(timer->device, submission, start_ns, end_ns);
}

static void timer_free(Timer *timer) {
    device_timer_free(timer);
    VEC_EACH (queue, timer->queues)
        VEC_FREE(queue->unseen);
    VEC_FREE(timer->queues);
    free(timer);
}

static void notify(void *context, Device *, const Notice *notice) {
    Timer *timer = context;
    if (notice->type == NOTICE_DESTROY)
        timer_free(timer);
    else if (timer->figures && timer->method == TIMING_HOST)
        host_timer_notify(timer, notice);
    else if (timer->figures)
        device_timer_notify(timer, notice);
}

static bool has_timestamps(const Device *device) {
    for (uint32_t i = 0; i < MAX_QUEUE_FAMILIES; i++)
        if (device->families[i].queueFlags & VK_QUEUE_COMPUTE_BIT &&
            device->families[i].timestampValidBits)
            return device->properties.limits.timestampPeriod > 0;
    return false;
}

// Returns what the device lacks, or null.
static const char *request_method(DeviceRequest *request, TimingMethod method) {
    static const Feature FOR_CLOCK[] = {
        FEATURE_OF(VK_KHR_SHADER_CLOCK_EXTENSION_NAME, SHADER_CLOCK_FEATURES_KHR,
                   ShaderClockFeaturesKHR, shaderDeviceClock),
        FEATURE_1_2(VK_KHR_SHADER_ATOMIC_INT64_EXTENSION_NAME, SHADER_ATOMIC_INT64_FEATURES,
                    ShaderAtomicInt64Features, shaderBufferInt64Atomics)};
    if (settings.access == ACCESS_OBSERVED)
        return "static access tracking, as observing would distort the times";
    if (!has_timestamps(request->device))
        return "timestamps on a compute queue";
    if (method != TIMING_CLOCK)
        return instrument_request(request);
    for (size_t i = 0; i < COUNT_OF(FOR_CLOCK); i++)
        if (!request_feature(request, &FOR_CLOCK[i]))
            return FOR_CLOCK[i].name;
    return instrument_request_twins(request);
}

void timing_request(Device *device, DeviceRequest *request) {
    Timer *timer = NEW(Timer);
    if (!timer || !VEC_PUSH(device->listeners, (Listener){notify, timer})) {
        free(timer);
        return;
    }
    timer->device = device;
    if (settings.timing == TIMING_HOST ||
        (timer->refusal = request_method(request, settings.timing)))
        return;
    timer->method = settings.timing;
    timer->can_calibrate =
        request_extension(request, VK_KHR_CALIBRATED_TIMESTAMPS_EXTENSION_NAME) ||
        request_extension(request, VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME);
}

static void timer_attach(Timer *timer) {
    if (timer->method != TIMING_HOST && !device_timer_attach(timer)) {
        timer->method = TIMING_HOST;
        timer->refusal = "more memory";
    }
    figures_lock();
    timer->figures = figures_of(timer->device, timer->method, timer->refusal);
    bool is_news = timer->refusal && timer->figures && !timer->figures->is_refusal_told;
    if (is_news)
        timer->figures->is_refusal_told = true;
    figures_unlock();
    if (timer->refusal)
        audit_method_used(timer->device, timer->method);
    if (is_news)
        platform_say("timing by '%s' is refused on %s: it needs %s. Timing by 'host' instead",
                     timing_method_name(settings.timing), timer->device->properties.deviceName,
                     timer->refusal);
}

void timing_attach(Device *device) {
    Timer *timer = nullptr;
    VEC_EACH (listener, device->listeners)
        timer = listener->notify == notify ? listener->context : timer;
    if (timer)
        timer_attach(timer);
}
