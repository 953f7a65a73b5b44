#include "active/timing/figures.h"

#include <inttypes.h>
#include <utlist.h>

#include "base/duration.h"

static Lock lock = LOCK_INITIALIZER;
static Figures *all_figures;

static const struct {
    const char *name, *clock, *caveat;
} METHODS[] = {
    [TIMING_HOST] = {"host", "host_monotonic",
                     "From a submission until the host saw it finish: an upper bound, which "
                     "includes queueing and any time before the application looked."},
    [TIMING_CLOCK] = {"clock", "shader_device_clock",
                      "From a dispatch's first sampled workgroup to its last. Dispatches overlap "
                      "as usual within a submission; results are copied between submissions. A "
                      "submission of dispatches alone may be timed by them, without timestamps. "
                      "Submissions that only copy a little are sampled."},
    [TIMING_BARRIERS] = {"barriers", "timestamp",
                         "From one barrier to the next, with the cost of a barrier and a "
                         "timestamp. A timestamp waits for all earlier work, also at a narrow "
                         "barrier and at the end of a submission."},
    [TIMING_ISOLATED] = {"isolated", "timestamp",
                         "Each dispatch alone between full barriers, with the cost of a timestamp. "
                         "Nothing overlaps, and races are hidden."},
};

const char *timing_method_name(TimingMethod method) {
    return METHODS[method].name;
}

void figures_lock() {
    lock_acquire(&lock);
}

void figures_unlock() {
    lock_release(&lock);
}

// The parent's devices still point to the old figures, which another thread may have been editing.
void figures_restart() {
    lock_init(&lock);
    all_figures = nullptr;
}

Figures *figures_of(const Device *device, TimingMethod method, const char *refusal) {
    const VkPhysicalDeviceProperties *properties = &device->properties;
    Figures *figures;
    LL_FOREACH (all_figures, figures)
        if (figures->method == method && figures->refusal == refusal &&
            !strcmp(figures->device_name, properties->deviceName))
            return figures;
    if (!(figures = NEW(Figures)))
        return nullptr;
    bool on_host = method == TIMING_HOST;
    *figures = (Figures){.is_software = properties->deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU,
                         .method = method,
                         .refusal = refusal,
                         .ns_per_tick = on_host ? 1 : properties->limits.timestampPeriod,
                         .valid_bits = 64};
    memcpy(figures->device_name, properties->deviceName, sizeof figures->device_name - 1);
    LL_APPEND(all_figures, figures);
    return figures;
}

// The key is a hash already.
static ShaderFigures *find_shader(const Figures *figures, uint64_t hash) {
    ShaderFigures *found;
    HASH_FIND_BYHASHVALUE(hh, figures->shaders, &hash, sizeof hash, (unsigned)hash, found);
    return found;
}

ShaderFigures *figures_of_shader(Figures *figures, const Shader *shader) {
    uint64_t hash = shader && shader->analysis ? shader->analysis->hash : 0;
    ShaderFigures *found = find_shader(figures, hash);
    if (!found && HASH_COUNT(figures->shaders) >= MAX_TIMED_SHADERS) {
        hash = 0;
        found = find_shader(figures, hash);
    }
    if (found || !(found = NEW(ShaderFigures)))
        return found;
    found->hash = hash;
    HASH_ADD_BYHASHVALUE(hh, figures->shaders, hash, sizeof hash, (unsigned)hash, found);
    if (!found->hh.tbl) {
        free(found);
        return nullptr;
    }
    found->name = hash ? mem_copy_text(shader_name(shader)) : nullptr;
    return found;
}

void figures_add_untimed(Figures *figures, const char *reason) {
    VEC_EACH (untimed, figures->untimed) {
        if (untimed->reason == reason) {
            untimed->count++;
            return;
        }
    }
    (void)VEC_PUSH(figures->untimed, (Untimed){reason, 1});
}

static double resolution_ns(const Figures *figures) {
    return figures->ns_per_tick * (double)MAX(step_ticks(&figures->step), 1);
}

static void write_clock(Json *json, const Figures *figures) {
    json_open_object(json, "clock");
    json_text(json, "name", METHODS[figures->method].clock);
    json_double(json, "ns_per_tick", figures->ns_per_tick);
    json_double(json, "resolution_ns", resolution_ns(figures));
    json_bool(json, "resolution_measured", step_ticks(&figures->step) != 0);
    json_uint(json, "valid_bits", figures->valid_bits);
    json_close_object(json);

    json_open_object(json, "calibration");
    json_text(json, "method",
              figures->method == TIMING_HOST    ? "none"
              : figures->has_driver_calibration ? "calibrated_timestamps"
                                                : "submission_bounds");
    json_uint(json, "error_ns", figures->calibration_error_ns);
    if (figures->method == TIMING_CLOCK && figures->timed_dispatches) {
        json_text(json, "shader_clock",
                  figures->has_separate_clock ? "fitted" : "same_as_timestamps");
        json_uint(json, "shader_clock_error_ns", figures->shader_clock_error_ns);
    }
    json_close_object(json);
}

static void write_overhead(Json *json, const Figures *figures) {
    json_open_object(json, "overhead");
    json_bool(json, "adds_commands", figures->method != TIMING_HOST);
    if (figures->run_count)
        json_uint(json, "host_ns_per_submission", figures->host_overhead_ns / figures->run_count);
    samples_write_json(json, "device_per_submission", &figures->device_overhead);
    if (figures->method == TIMING_CLOCK) {
        json_uint(json, "rewritten_shaders", figures->twin_count);
        json_uint(json, "compile_ns", figures->compile_ns);
    }
    json_close_object(json);
}

static int compare_totals(const ShaderFigures *a, const ShaderFigures *b) {
    return (a->duration.total_ns < b->duration.total_ns) -
           (a->duration.total_ns > b->duration.total_ns);
}

static void sort_shaders(Figures *figures) {
    HASH_SORT(figures->shaders, compare_totals);
}

static void write_dispatches(Json *json, Figures *figures) {
    json_uint(json, "timed_dispatches", figures->timed_dispatches);
    json_open_array(json, "untimed_dispatches");
    VEC_EACH (untimed, figures->untimed) {
        json_open_object(json, nullptr);
        json_text(json, "reason", untimed->reason);
        json_uint(json, "count", untimed->count);
        json_close_object(json);
    }
    json_close_array(json);
    if (figures->method == TIMING_CLOCK) {
        json_uint(json, "overlapping_dispatches", figures->overlapping_dispatches);
        json_uint(json, "most_in_flight", figures->most_in_flight);
    }
    sort_shaders(figures);
    json_open_array(json, "shaders");
    for (const ShaderFigures *shader = figures->shaders; shader; shader = shader->hh.next) {
        if (!shader->duration.kept.count)
            continue;
        json_open_object(json, nullptr);
        json_text(json, "name", shader->name);
        if (shader->hash)
            json_hex(json, "hash", shader->hash);
        samples_write_json(json, "duration", &shader->duration);
        json_close_object(json);
    }
    json_close_array(json);
}

static void write_method(Json *json, const Figures *figures) {
    json_text(json, "method", METHODS[figures->method].name);
    json_text(json, "refused_for_lack_of", figures->refusal);
    json_double(json, "resolution_ns", resolution_ns(figures));
    json_bool(json, "changes_schedule", figures->method == TIMING_ISOLATED);
    json_bool(json, "software_driver", figures->is_software);
    json_text(json, "caveat", METHODS[figures->method].caveat);
}

static uint64_t unseen_submissions(const Figures *figures) {
    return figures->submission_count - figures->submissions.count -
           figures->submissions.warm_up_count;
}

static void write_device(Json *json, Figures *figures) {
    json_open_object(json, nullptr);
    json_text(json, "name", figures->device_name);
    write_method(json, figures);
    write_clock(json, figures);
    write_overhead(json, figures);
    samples_write_json(json, "submissions", &figures->submissions);
    json_uint(json, "untimed_submissions", unseen_submissions(figures));
    samples_write_json(json, "segments", &figures->segments);
    if (figures->method != TIMING_HOST)
        write_dispatches(json, figures);
    json_close_object(json);
}

void figures_write_json(Json *json) {
    static const Figures none = {.ns_per_tick = 1};
    lock_acquire(&lock);
    const Figures *busiest = all_figures ? all_figures : &none;
    for (const Figures *figures = all_figures; figures; figures = figures->next)
        busiest = figures->submission_count > busiest->submission_count ? figures : busiest;
    json_open_object(json, "timing");
    json_text(json, "requested", METHODS[settings.timing].name);
    write_method(json, busiest);
    json_open_array(json, "devices");
    for (Figures *figures = all_figures; figures; figures = figures->next)
        if (figures->submission_count || figures == busiest)
            write_device(json, figures);
    json_close_array(json);
    json_close_object(json);
    lock_release(&lock);
}

static void summarize_device(FILE *file, const Figures *figures) {
    fprintf(file, "\n  timing by %s: ", METHODS[figures->method].name);
    if (figures->submissions.count)
        fprintf(file, "a submission takes %s (median of %" PRIu64 ")",
                duration_text((double)samples_median(&figures->submissions)).text,
                figures->submissions.count);
    else
        fputs("no submission was seen to finish", file);
    if (figures->method == TIMING_CLOCK)
        fprintf(file, "; %" PRIu64 " of %" PRIu64 " dispatches overlapped another",
                figures->overlapping_dispatches, figures->timed_dispatches);
    if (figures->is_software)
        fputs("; a software driver's times say nothing about a GPU", file);
}

void figures_summarize(FILE *file) {
    lock_acquire(&lock);
    for (const Figures *figures = all_figures; figures; figures = figures->next)
        if (figures->submission_count && settings.timing != TIMING_HOST)
            summarize_device(file, figures);
    lock_release(&lock);
}
