// What the report says about timing. It outlives the devices: those of one model and method share
// their figures. One lock guards them all, and is taken after a device's.
#pragma once

#include "active/timing/samples.h"
#include "active/timing/timebase.h"
#include "base/settings.h"
#include "state/shader.h"

enum { MAX_TIMED_SHADERS = 4096 };

typedef struct {
    uint64_t hash; // 0 for all that have no SPIR-V, or come after the limit.
    char *name;
    Samples duration;
    UT_hash_handle hh;
} ShaderFigures;

typedef struct {
    const char *reason; // Static.
    uint64_t count;
} Untimed;

typedef struct Figures {
    char device_name[VK_MAX_PHYSICAL_DEVICE_NAME_SIZE];
    bool is_software;
    TimingMethod method;
    const char *refusal; // What the method of the settings needs and lacks. Static.
    bool is_refusal_told;

    double ns_per_tick;
    uint32_t valid_bits;
    Step step;
    bool has_driver_calibration, has_separate_clock;
    uint64_t calibration_error_ns, shader_clock_error_ns; // The largest that any figure has.

    uint64_t submission_count; // Inside the capture window, timed or not.
    Samples submissions, segments, device_overhead;
    ShaderFigures *shaders;
    VEC(Untimed) untimed;
    uint64_t timed_dispatches, overlapping_dispatches, most_in_flight;
    uint64_t twin_count, compile_ns, host_overhead_ns, run_count;
    struct Figures *next;
} Figures;

void figures_lock();
void figures_unlock();

// These need the lock, and give null if memory ran out.
Figures *figures_of(const Device *device, TimingMethod method, const char *refusal);
ShaderFigures *figures_of_shader(Figures *figures, const Shader *shader);
void figures_add_untimed(Figures *figures, const char *reason);

const char *timing_method_name(TimingMethod method);
void figures_write_json(Json *json);
void figures_summarize(FILE *file);
void figures_restart();
