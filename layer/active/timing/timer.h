// The timing of one device. All under the device's lock.
#pragma once

#include "active/instrument/instrument.h"
#include "active/timing/figures.h"
#include "audit/audit.h"

enum { RECENT_SIGNALS = 256 };

typedef struct {
    uint64_t submission, submit_ns;
} Submitted;

typedef struct {
    VEC(Submitted) unseen; // From `first_unseen` on.
    uint32_t first_unseen;
    uint64_t start_ns; // Of a submission that has further runs to come; 0 if a run was lost.
} QueueTimer;

// The signal `id` follows all submissions of its queue up to this one.
typedef struct {
    uint64_t id, submission;
    uint32_t queue;
} SignalSource;

typedef struct {
    Device *device;
    TimingMethod method;
    const char *refusal;
    Figures *figures; // Null until the device is attached, or if memory ran out.
    VEC(QueueTimer) queues;

    SignalSource signals[RECENT_SIGNALS];

    bool can_calibrate;
    uint64_t calibrated_ns;
    Timebase timebase;
    ShaderClock shader_clock;
    struct Notes *notes; // Of runs that have not been collected.
    uint64_t small_copy_count;
    InstrumentCosts counted;
    VEC(uint64_t) starts, ends; // Scratch,
    VEC(CommandTime) for_audit; // as is this.
} Timer;

QueueTimer *timer_queue(Timer *timer, uint32_t number); // Null if memory ran out.
// Needs the figures' lock.
void timer_add_submission(Timer *timer, uint64_t submission, uint64_t start_ns, uint64_t end_ns);

// Unique in the process, for Samples.
static inline uint64_t timer_submission_key(const Timer *timer, uint64_t submission) {
    return (uint64_t)timer->device->number << 48 ^ submission;
}

// The method `host`.
void host_timer_notify(Timer *timer, const Notice *notice);

// The other three.
bool device_timer_attach(Timer *timer);
void device_timer_notify(Timer *timer, const Notice *notice);
void device_timer_free(Timer *timer);
