// How the folders above state/ learn what a device does. Notices come under the device's lock, in
// the order of analysis, which respects semaphores. What they point to is valid during the call.
#pragma once

#include "base/site.h"
#include "sync/engine.h"

typedef struct Device Device;
typedef struct Queue Queue;
typedef struct Batch Batch;
typedef struct Log Log;
typedef struct RepeatNote RepeatNote;
typedef struct Shader Shader;

// One run of a command buffer. Its command i has the position first_position + i.
typedef struct {
    Log *log;
    const Queue *queue;
    uint64_t first_position;
    uint64_t submission; // Counts the device's batches that have command buffers, from 1.
    uint32_t command_count;
} Execution;

// A command as it was executed.
typedef struct {
    const Log *log; // Null if the command buffer has been reset since.
    uint32_t index;
    uint64_t position;
    uint64_t submission; // 0 if too long ago.
    const Queue *queue;  // Null for the host and the presentation engine.
} CommandRef;

typedef enum {
    NOTICE_SUBMIT,        // batch. Ahead of its analysis; only with an instrument or an observer.
    NOTICE_BATCH_BEGIN,   // batch. It follows all that the host had seen when it was submitted.
    NOTICE_WAIT,          // batch, scope, clock, signal (0 for one that stands for nothing)
    NOTICE_EXECUTION,     // batch, execution; before its commands are replayed
    NOTICE_REPEAT,        // batch, execution; in place of its hazards. See state/repeats.h.
    NOTICE_HAZARDS,       // command, hazards
    NOTICE_UNRESOLVED,    // command
    NOTICE_SIGNAL,        // batch (null for the host or an acquire), scope, signal, previous_signal
    NOTICE_BATCH_END,     // batch
    NOTICE_HOST_SAW,      // signal: it has happened
    NOTICE_HOST_WAITED,   // host_call; after the NOTICE_HOST_SAW that it led to
    NOTICE_LOST_COVERAGE, // kind, message: both static
    NOTICE_DESTROY,       // The last one.
} NoticeType;

// A call in which the host waited for, or polled, the device.
typedef struct {
    const char *name;
    SiteId site;
    uint64_t begin_ns, end_ns;
} HostCall;

typedef struct {
    NoticeType type;
    const Batch *batch;
    const Execution *execution;
    const Scope *scope;
    const Clock *clock;
    // Signals are numbered from 1. One also stands for its semaphore's previous signal, and for
    // earlier signals of its queue. One from the host stands for all that the host had seen.
    uint64_t signal, previous_signal;
    const CommandRef *command;
    const Hazard *hazards;
    uint32_t hazard_count;
    const HostCall *host_call;
    const char *kind, *message;
} Notice;

typedef struct {
    void (*notify)(void *context, Device *device, const Notice *notice);
    void *context;
} Listener;
