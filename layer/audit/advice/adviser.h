// What the files of this folder share: all that is kept about one device. It outlives the device.
// Functions here need the adviser's lock, and those that take a Device need the device's too.
#pragma once

#include "audit/advice/advice.h"
#include "audit/graph.h"
#include "state/describe.h"

enum { SHADER_CACHE_SIZE = 512, MIN_RUN = 8, SMALL_INVOCATIONS = 4096, MIN_STALLS = 5 };

// All compute pipelines and shader objects with one SPIR-V, specialization and name.
typedef struct {
    uint64_t dispatches, groups, most_groups; // The last two of direct dispatches.
    uint64_t indirect, examined, trials, next_trial, most_groups_tried;
    uint64_t key;
    GraphShader shader;
    GroupNeeds needs;
    uint32_t failed_searches;
    bool has_size_checked;
    // From the graphs, with overlapping dispatches counted once.
    double timed_ns, timed_dispatches, timed_until;
    uint64_t timed_submission;
    UT_hash_handle hh;
} ShaderUse;

typedef struct {
    uint64_t hash;
    Compiled compiled;
    UT_hash_handle hh;
} CompiledShader;

// Where times do not rank them, this order does.
typedef enum {
    ADVICE_OUT_OF_BOUNDS,
    ADVICE_IDLE_INVOCATIONS,
    ADVICE_PARTIAL_SUBGROUP,
    ADVICE_SMALL_DISPATCHES,
    ADVICE_HOST_STALL,
} AdviceKind;

typedef struct {
    AdviceKind kind;
    uint32_t device;
    const ShaderUse *use; // Null for a host stall.
    SiteId site;
    char *label, *title, *evidence, *cure;
    uint64_t count, fingerprint;
    bool is_suppressed, is_sampled, is_doubtful;
    uint32_t groups[3];    // Of the dispatch that the text describes.
    uint32_t suggested[3]; // A workgroup size, or group counts.
    double wasted_share;
    uint32_t run_length;
    uint64_t blocked_ns, idle_ns;
    // What following it would save: in the timed occurrences, and so in the whole run.
    double timed_saving_ns, timed_count, at_stake_ns;
} Advice;

// One call stack at which the host waits.
typedef struct {
    HostCall call; // The first.
    uint64_t calls, blocked_ns;
    // The waits that left the device with nothing to do until the next submission.
    uint64_t stalls, stall_blocked_ns, idle_ns, overlappable_ns, shortest_trip_ns;
    double least_busy_ns; // Of the timed submissions that it stalled on.
    char *read_back;      // The mapped buffer that the awaited work wrote last, if any.
    bool is_uncached, has_drained;
} WaitSite;

typedef struct {
    uint64_t number, submit_ns, seen_ns, last_position, dispatches;
    const Queue *queue; // Only while the device lives.
    uint32_t queue_number, stall_site;
} Submission;

typedef struct {
    uint64_t begin_ns, end_ns;
    uint32_t site;
    bool is_stall;
} Wait;

typedef struct {
    VEC(WaitSite) sites;
    VEC(Submission) submissions; // Those of the timeline.
    VEC(Wait) waits;
    uint32_t first_unseen;
    uint64_t submission_count;
    uint64_t last_positions[MAX_TIMELINES];           // By Timeline.index.
    uint64_t last_number, last_submit_ns, blocked_ns; // The last is since that submission.
    bool is_busy, is_listing;
    Wait drain; // The wait that left the device idle, if `is_stall`.
} HostWaits;

typedef struct Adviser {
    Lock lock;
    uint32_t device;
    Cores cores;
    bool is_software;
    int64_t credit; // How many dispatches may be examined.
    uint32_t unexamined;
    struct {
        uint32_t serial;
        ShaderUse *use;
    } cache[SHADER_CACHE_SIZE];
    ShaderUse *uses;
    CompiledShader *compiled;
    VEC(Advice) advice;
    HostWaits host;
    struct Adviser *next;
} Adviser;

// adviser.c

// Counts one occurrence. Null if there is no room, or if the cause is known already; otherwise the
// caller describes it. `command` is null for a host stall, which has `site` instead.
Advice *advice_count(Adviser *adviser, AdviceKind kind, const ShaderUse *use,
                     const CommandRef *command, SiteId site);
Advice *advice_find(Adviser *adviser, AdviceKind kind, const ShaderUse *use, SiteId site);
const char *advice_kind_name(AdviceKind kind);
void advice_write_json(Json *json, const Advice *advice);
void advice_print_line(FILE *file, const Adviser *adviser, const Advice *advice);
void write_triple(Json *json, const char *key, const uint32_t values[3]); // Unless it is all 0.

// pipelines.c

// Counts an execution's dispatches, and examines them as far as the credit goes.
void pipelines_add_execution(Adviser *adviser, Device *device, const Execution *execution);
ShaderUse *pipelines_find(const Adviser *adviser, uint64_t hash, const char *name);
void pipelines_prepare(Adviser *adviser);
void pipelines_write_json(Json *json, const Adviser *adviser);

// One direct or indirect dispatch that is being examined.
typedef struct {
    Adviser *adviser;
    Device *device;
    CommandRef ref;
    const Command *command;
    const DispatchData *data;
    const Analysis *analysis;
    ShaderUse *use;
} Examined;

static inline uint64_t volume_of(const uint32_t size[3]) {
    uint64_t area = (uint64_t)size[0] * size[1];
    return MIN(area, UINT32_MAX) * size[2];
}

static inline bool is_small(const ShaderUse *use, const uint32_t groups[3]) {
    uint64_t count = volume_of(groups);
    return count && use->needs.invocations && count <= SMALL_INVOCATIONS / use->needs.invocations;
}

// Its name, else its hash.
typedef struct {
    char text[96];
} ShaderTitle;

ShaderTitle shader_title(const ShaderUse *use);

static inline unsigned percent(double share) {
    return (unsigned)MIN(share * 100 + 0.5, 99);
}

// As advice_count(), for one dispatch.
Advice *advice_count_dispatch(const Examined *dispatch, AdviceKind kind);

void check_workgroup_size(const Examined *dispatch); // workgroup_size.c
void check_group_counts(const Examined *dispatch);   // group_counts.c

// runs.c

enum { MAX_RUN_ACCESSES = 16 };

// Consecutive small dispatches that could be one.
typedef struct {
    Examined first;
    uint32_t length, barriers, updates;
    uint32_t pending_barriers, pending_updates; // Since its last dispatch.
    uint64_t groups;
    Range hulls[MAX_RUN_ACCESSES];
} SmallRun;

void run_add_dispatch(SmallRun *run, const Examined *dispatch);
void run_add_other(SmallRun *run, const Command *command);
void run_end(SmallRun *run);

// stalls.c
void stalls_add_execution(Adviser *adviser, const Batch *batch, const Execution *execution);
void stalls_add_wait(Adviser *adviser, Device *device, const HostCall *call);
void stalls_prepare(Adviser *adviser);
void stalls_write_json(Json *json, const Adviser *adviser);

// stakes.c
void stakes_clear(Adviser *adviser);
void stakes_add_graph(Adviser *adviser, const Graph *graph);
void stakes_extrapolate(Adviser *adviser);
