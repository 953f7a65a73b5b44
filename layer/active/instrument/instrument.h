// Runs a rewritten *twin* in place of a compute shader, and brings back what it wrote.
//
// Each dispatch gets a *block* of device memory, whose address reaches the twin in the last bytes
// of the push constants, so nothing stands between two dispatches. A *run* is the command buffers
// of one batch, between two of the layer's own: the first, if it is needed, copies the blocks in,
// and the second, which several runs may share, copies them out. So each execution has results of
// its own, however often it is submitted.
//
// All this sits beneath the hooks, in the device's table of next functions: it sees what the
// driver sees, and costs nothing on a device that has no client.
#pragma once

#include "active/instrument/features.h"
#include "active/instrument/heap.h"
#include "spirv/rewrite/rewriter.h"
#include "state/command_buffer.h"
#include "state/queue.h"

// One dispatch of a run.
typedef struct {
    uint32_t execution; // Which of the batch's logs,
    uint32_t command;   // and which command of it.
    uint64_t cookie;    // From the client's prepare_dispatch().
    uint8_t *data;      // The host's copy, aligned to 16. Null if the dispatch has no block,
    const char *reason; // and then this says why, unless the client declined.
    uint64_t bytes;
    VkDeviceAddress address;
    // Other executions used it at the same time (a secondary that is executed twice, or a command
    // buffer on two queues), so it holds a mixture.
    bool is_shared;
} Block;

// A timestamp ahead of a command, which may be the one past the end of the log.
typedef struct {
    uint32_t execution, command;
    uint64_t ticks;
    bool is_shared;
} Stamp;

typedef struct {
    const Queue *queue;
    uint64_t submission;                       // As in Batch.
    uint32_t first_execution, execution_count; // Of the batch's logs: all, unless one repeats.
    VEC(Block) blocks;                         // One for each dispatch, in order.
    VEC(Stamp) stamps;
    uint64_t submit_ns, seen_ns; // It ran between these.
    bool has_stamps; // At its ends. If the client wants stamps, fill() may decline these.
    uint64_t begin_ticks, end_ticks; // Those stamps.
    uint64_t overhead_ticks;         // What the layer's command buffers took; 0 if not measured.
    bool is_lost;                    // It failed, or was never seen to finish: there are no data.
    void *user;                      // The client's.
} Run;

// The bits of a timestamp that count.
static inline uint64_t stamp_mask(const Device *device, uint32_t family) {
    uint32_t bits = device->families[family].timestampValidBits;
    return bits < 64 ? BIT(bits) - 1 : UINT64_MAX;
}

typedef enum { STAMPS_NONE, STAMPS_AT_ENDS, STAMPS_AT_BARRIERS, STAMPS_ISOLATED } StampPolicy;

// A device has at most one client. Every function is optional.
typedef struct {
    void *context;
    uint64_t budget_bytes; // Of device memory, and again of host memory.
    StampPolicy stamps;

    // With no lock held, from any thread, once for each pipeline or shader object. What it leaves
    // in `*twin_data` goes to free_twin_data() with the twin. Without it there are no twins.
    void (*rewrite)(void *context, Rewriter *rewriter, const Shader *shader, void **twin_data);
    void (*free_twin_data)(void *context, void *twin_data);
    // While recording, with no lock held; `command` is the last of the buffer's log. Returns the
    // size of the block, or 0 to run the application's own shader.
    uint64_t (*prepare_dispatch)(void *context, CommandBuffer *buffer, const Command *command,
                                 void *twin_data, uint64_t *cookie);

    // These come under the device's lock.
    // At submission, before the batch is analysed and with its late descriptors resolved. The
    // blocks are zeroed, and what is written to them reaches the device. A run that is already
    // lost gets no call, and its twins find zeros. One that this leaves with neither blocks nor
    // stamps is dropped, and never collected.
    void (*fill)(void *context, Device *device, const Batch *batch, Run *run);
    bool fills_nothing; // fill() only takes notes, so the blocks are zeroed where they lie.
    // After fill(), to add to the run's first or last command buffer, with barriers of its own. In
    // the last, the blocks have not been copied yet, and a barrier from transfers to the host
    // follows.
    void (*record)(void *context, Device *device, Run *run, VkCommandBuffer commands, bool is_end);
    // Once for each run, in the order of its queue. It comes before the state learns from the wait
    // that proved the run finished, so before a held batch is analysed. Never at exit.
    void (*collect)(void *context, Device *device, const Run *run);
} InstrumentClient;

// While the device is being created. The second is for clients with twins, and enables buffer
// addresses and 64-bit integers. Both return null, or the name of what the device lacks.
const char *instrument_request(DeviceRequest *request);
const char *instrument_request_twins(DeviceRequest *request);

// Call once, with the hooks' way to find the device of a dispatchable handle.
void instrument_start(Device *(*find_device)(const void *handle));
// Once the device has its functions. False if memory ran out. Until the device's creation has
// returned, the layouts, shaders and commands of device->next may then not be used.
bool instrument_attach(Device *device, const InstrumentClient *client);
// Collects what has finished and destroys the layer's objects. Before device_destroy().
void instrument_detach(Device *device);

// Once the state has the application's own. They do nothing on a device that has no twins.
void instrument_add_pipeline(Device *device, VkPipeline handle,
                             const VkComputePipelineCreateInfo *info);
void instrument_add_shader(Device *device, VkShaderEXT handle, const VkShaderCreateInfoEXT *given);

// For memory of the client's own, such as a table that shaders read. Within the same budget.
Heap *instrument_host_heap(Device *device);
Heap *instrument_device_heap(Device *device);

typedef struct {
    uint64_t twin_count, compile_ns; // Rewriting included.
    uint64_t submit_ns;              // Host time that was added to submissions and waits.
} InstrumentCosts;

InstrumentCosts instrument_costs(const Device *device); // Under the device's lock.
