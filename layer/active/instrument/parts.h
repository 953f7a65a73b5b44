// What the files of this folder share. Clients need only instrument.h.
#pragma once

#include "active/instrument/instrument.h"

enum { SLOT_BYTES = sizeof(VkDeviceAddress), MAX_PUSH_RANGES = 32, QUERIES_PER_CHUNK = 128 };

// A layout with nothing but push constants, to fill the slot through. Equal ranges share one.
typedef struct SlotLayout {
    UT_hash_handle hh;
    VkPipelineLayout handle;
    VkShaderStageFlags stages; // Of the ranges that hold the slot.
    uint32_t range_count;
    VkPushConstantRange ranges[MAX_PUSH_RANGES];
} SlotLayout;

// One word of push constants as the application set it.
typedef struct {
    VkPipelineLayout layout; // Null if it has not.
    VkShaderStageFlags stages;
    uint32_t offset, value;
} PushedWord;

typedef struct {
    PushedWord in_slot[SLOT_BYTES / sizeof(uint32_t)], latest;
} PushShadow;

typedef struct Instrument Instrument;

typedef struct {
    Object object; // Has the handle of the application's own.
    Instrument *instrument;
    VkPipeline pipeline, own_pipeline; // Either these,
    VkShaderEXT shader, own_shader;    // or these.
    const SlotLayout *slot;
    const char *reason; // Why there is none; null if there is.
    void *data;
} Twin;

// Device memory for blocks, or queries for stamps. Its own memory lasts as long as the device.
typedef struct Chunk {
    Span span;
    VkQueryPool queries;
    uint64_t used_bytes; // A query counts for 8.
    bool resets_itself;  // Else each run resets its queries.
    // Under the device's lock. Runs are named by their serial number.
    const Queue *queue;
    uint64_t latest_run, shared_through;
    uint64_t staging_offset; // In the latest run.
    uint32_t pending_runs;
} Chunk;

typedef struct {
    Chunk *chunk; // Null if there is no room.
    uint64_t offset;
} Place;

// A dispatch or a stamp.
typedef struct {
    Chunk *chunk; // Null for a dispatch that has no block.
    uint64_t offset, bytes, cookie;
    const char *reason;
    uint32_t command;
    bool is_stamp;
} Item;

typedef VEC(Chunk *) Chunks;

// Which of the two the driver has.
typedef enum { BOUND_OWN, BOUND_TWIN, BOUND_NEITHER } Bound;

// What was added to one command buffer of the application.
typedef struct Recording {
    Object object;
    Instrument *instrument;
    struct RecordingPool *pool;
    struct Recording *prev, *next;
    Chunks own, borrowed; // The second are those of its secondaries, once for each execution.
    VEC(Item) items;
    uint32_t forwarded; // The driver has the commands of the log before this one.
    uint32_t stamped;   // 1 + the command of the last stamp, or 0.
    const Twin *twin;   // Of the shader that the application has bound.
    Bound bound;
    PushShadow pushed;
} Recording;

// The layer's command buffers around a run, and how to tell that they have run.
typedef struct {
    VkCommandBuffer before, after;
    VkQueryPool stamps;
    VkEvent copied;
    VkFence fence;
} Wrapper;

typedef struct {
    Chunk *chunk;
    Span span; // The rest is as the chunk was at submission.
    VkQueryPool queries;
    uint64_t bytes, staging_offset;
    bool is_zeroed; // By the host.
} Transfer;

// The wrapper's stamps come first in the staging memory, in the order in which they are taken.
enum { STAMP_ARRIVAL, STAMP_BEGIN, STAMP_END, STAMP_COPIED, WRAPPER_STAMPS };

typedef struct {
    const Chunk *chunk;
    uint64_t staging_offset;
} Source;

typedef struct RunState {
    Run run;
    uint64_t serial;
    Wrapper wrapper;
    VEC(Transfer) transfers;
    VEC(Source) block_sources, stamp_sources;
    Span staging;
    uint64_t staging_bytes;
    uint32_t first_buffer; // Counts the tracked command buffers of its call.
    bool measures_overhead, has_recording;
    bool is_recorded; // Its wrapper is, and has not been kept from the driver.
    bool is_deferred; // It has no wrapper: a later run's copies its blocks.
    bool has_before, has_fence;
    struct RunState *prev, *next;
} RunState;

// Under the device's lock.
typedef struct {
    Object object;
    VkCommandPool pool;
    RunState *prepared;    // For the call that is on its way to the driver.
    RunState *pending;     // Until the driver is known to be done with their wrappers.
    RunState *uncollected; // The first of those that has not been collected, or null.
    RunState *spare;
    uint32_t noticed_buffers, unfenced_runs;
    uint32_t deferred_count; // The last pending runs, which nothing copies yet.
} QueueRuns;

struct Instrument {
    Device *device;
    InstrumentClient client;
    DeviceFunctions next; // The device's table as it was.
    uint32_t slot_offset;
    bool binds_lazily; // Only dispatches use the compute shader, so it is bound when one comes.
    Heap device_heap, host_heap;
    HandleTable layouts, pipeline_twins, shader_twins, pools, recordings;
    _Atomic uint64_t twin_count, compile_ns;

    Lock lock; // Guards this group. Taken after the device's.
    SlotLayout *slot_layouts;
    Chunks chunks, spare_memory_chunks, spare_query_chunks;

    // Under the device's lock.
    HandleTable queues;
    uint64_t run_count, wrapped_runs, submit_ns;
    bool has_lost_track; // A run went without its wrapper, so any chunk may be in use.
};

Instrument *instrument_of(const void *handle);

#define BENEATH_VOID static VKAPI_ATTR void VKAPI_CALL
#define BENEATH_RESULT static VKAPI_ATTR VkResult VKAPI_CALL
// Puts the function `name` of this file in the way, if the device has that command.
#define INTERPOSE(instrument, name) \
    ((instrument)->device->next.name = (instrument)->next.name ? (name) : nullptr)

void slots_attach(Instrument *instrument);
void slots_detach(Instrument *instrument);
// Points `*ranges` into `widened`, with room for the slot. False, and no change, if there is none.
bool slot_widen(const Instrument *instrument, SlotLayout *widened, uint32_t *count,
                const VkPushConstantRange **ranges);
// These two are null on failure.
const SlotLayout *slot_share(Instrument *instrument, const SlotLayout *widened);
const SlotLayout *slot_layout_of(Instrument *instrument, VkPipelineLayout layout);
void slot_fill(const Recording *recording, VkCommandBuffer handle, VkDeviceAddress address);
// Gives the application its push constants back.
void slot_restore(const Recording *recording, VkCommandBuffer handle);

void twins_attach(Instrument *instrument);
void twins_detach(Instrument *instrument);
void twin_bind(Recording *recording, VkCommandBuffer handle, Bound wanted);

bool family_can_run(const Instrument *instrument, uint32_t index);
void recordings_attach(Instrument *instrument);
void recordings_detach(Instrument *instrument);
// Room in a chunk of the recording, for a stamp or else a block.
Place chunk_place(Recording *recording, uint64_t bytes, bool for_stamp);
void chunks_give_back(Recording *recording);
void chunks_free(Instrument *instrument);

// These need the device's lock.
void runs_prepare(Instrument *instrument, const Batch *batch);
void runs_collect(Instrument *instrument);
void runs_free(Instrument *instrument);
bool run_may_be_deferred(const RunState *state);
// Leaves the prepared runs deferred, or wraps them. In that case it returns the last of the runs
// that were deferred before, if any: its `after` must go ahead of the call.
RunState *deferral_decide(Instrument *instrument, QueueRuns *queue, bool may_be_awaited);
const RunState *run_copier(const RunState *state); // Null if it has none yet.
// A queue with deferred runs, or null. Looks at all if `only` is null.
VkQueue deferring_queue(Instrument *instrument, VkQueue only);
bool wrapper_needs_before(const Instrument *instrument, const RunState *state);
// The wrapper of `last`, which copies the blocks of the runs from `first` on.
void wrapper_record(Instrument *instrument, QueueRuns *queue, const RunState *first,
                    RunState *last);
// Whether it has run, and all that it measured is in the staging memory. Never waits.
bool wrapper_has_results(const Instrument *instrument, const RunState *state);
void wrapper_free(Instrument *instrument, Wrapper *wrapper);

void submissions_attach(Instrument *instrument);

VkQueryPool stamp_pool_create(Instrument *instrument, uint32_t count); // Null on failure.
