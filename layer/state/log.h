// What a command buffer does, with resources resolved to addresses. Recording fills a log without
// a lock, and each submission replays it. Secondaries are copied into their primary's log.
#pragma once

#include "spirv/plan.h"
#include "state/resource.h"

typedef enum {
    // Work: `first` and `count` index the accesses.
    COMMAND_DISPATCH, // Payload: DispatchData.
    COMMAND_DRAW,
    COMMAND_TRANSFER,
    COMMAND_ATTACHMENTS, // The load, store and resolve operations of a render pass.
    COMMAND_OTHER,       // An action that the layer does not model.
    COMMAND_OUTSIDE,     // Acquire, present and host image copies, in a log of their own.
    // Synchronization: they index the dependencies.
    COMMAND_BARRIER,
    COMMAND_WAIT_EVENTS, // Payload: EventData, as for the next two.
    COMMAND_SET_EVENT,
    COMMAND_RESET_EVENT,
} CommandKind;

enum {
    COMMAND_LATE = 1 << 0,           // More accesses are added at each submission.
    COMMAND_IN_RENDER_PASS = 1 << 1, // Nothing can be inserted in front of it.
    COMMAND_OF_RENDER_PASS = 1 << 2, // A subpass dependency: no command of its own.
    COMMAND_UNSEEN_SYNC = 1 << 3,    // A barrier with a structure that the layer does not know.
    COMMAND_CONDITIONAL = 1 << 4,
    COMMAND_LEGACY = 1 << 5,       // A barrier from before synchronization2.
    COMMAND_FILTERED_OUT = 1 << 6, // See active/filter.h.
};

// The Vulkan command that is being recorded.
typedef struct {
    const char *name;
    SiteId site;
} Call;

typedef struct {
    const char *name;
    const char *unresolved; // Static text: why some accesses are missing. Null if none is.
    Shader *shader;         // Use command_shader().
    uint32_t shader_serial;
    uint32_t first, count;
    SiteId site;
    uint32_t label; // 1 + an index into the labels, or 0.
    uint32_t payload;
    uint32_t copy_of; // Not 0 for a secondary's command: a hash that all copies of it share.
    uint8_t kind, flags;
} Command;

typedef struct {
    uint32_t groups[3], base[3];
    uint32_t is_indirect;
    uint16_t push_bytes;
    uint16_t uniform_notes; // For active/observe/uniforms.c: how far on in the payload, or 0.
    uint8_t push[];
} DispatchData;

typedef struct Event Event;

typedef struct {
    StageMask stages; // Of a set.
    uint32_t count;
    Event *events[];
} EventData;

typedef struct {
    uint32_t parent; // As Command.label.
    uint32_t text;   // Index into the payload.
} Label;

typedef struct DescriptorSet DescriptorSet;
typedef struct LayoutBinding LayoutBinding;

// A touch of descriptors that take their value at submission.
typedef struct {
    PlanTouch touch;
    const LayoutBinding *binding;
    DescriptorSet *set;          // Null for a descriptor buffer,
    VkDeviceAddress set_address; // which has this.
    uint32_t command;
    uint32_t recorded_first, recorded_count; // The command's other accesses.
    uint16_t set_generation;
    uint8_t stage, target, effect, atomic_bytes, layer_axis;
} LateTouch;

// What one execution of a dispatch was seen to touch. See state/observations.h.
typedef struct {
    uint32_t command;
    uint32_t first, count;
    const char *unresolved;
    const char *unobserved; // Static text: why the prediction stands after all. Else null.
    const char *omission;   // Likewise, for a part of it.
} Observation;

struct Log {
    VEC(Command) commands;
    VEC(Access) accesses;
    VEC(Dependency) dependencies;
    VEC(uint64_t) payload;
    VEC(LateTouch) late;
    VEC(Label) labels;
    VEC(Observation) displaced;  // The predictions that observations stand in for,
    uint32_t predicted_accesses; // whose accesses come after these.
    uint32_t recorded_accesses;  // Those after these belong to the last submission.
    uint32_t dispatch_count;
    uint32_t id, generation; // The latter counts its recordings.
    VkCommandBuffer handle;
    bool submitted;
    uint64_t held_through;   // The last batch that may need it after its command buffer was reset.
    uint64_t first_position; // Of its first execution since it was recorded; 0 if none.
};

static inline bool command_is_work(const Command *command) {
    return command->kind < COMMAND_BARRIER;
}

static inline void *log_payload(const Log *log, const Command *command) {
    return log->payload.items + command->payload;
}

static inline uint64_t log_origin(const Log *log, uint32_t index) {
    return (uint64_t)log->id << 32 | index;
}

const char *command_kind_name(CommandKind kind);
// "outer / inner", to be freed by the caller. Null outside all labels.
char *log_label_text(const Log *log, uint32_t label);
// Whether a glob of the list matches the label or one around it.
bool log_label_matches(const Log *log, uint32_t label, const char *patterns);

// These take the device's lock.
Log *log_create(Device *device, VkCommandBuffer handle);
void log_release(Device *device, Log *log);
// An empty log: the same one, unless parked work may still need that. Null if memory ran out.
Log *log_restart(Device *device, Log *log);
// These need it held.
void log_clear(Log *log);
void logs_release_held(Device *device, uint64_t oldest_parked); // A Batch.order.
void logs_free(Device *device);

// Adds a command with no accesses or dependencies yet. Null if memory ran out.
static inline Command *log_add(Log *log, CommandKind kind, Call call, uint32_t label,
                               uint8_t flags) {
    if (!VEC_RESERVE(log->commands, 1))
        return nullptr;
    Command *command = &log->commands.items[log->commands.count++];
    *command =
        (Command){.name = call.name,
                  .first = kind < COMMAND_BARRIER ? log->accesses.count : log->dependencies.count,
                  .site = call.site,
                  .label = label,
                  .kind = (uint8_t)kind,
                  .flags = flags};
    return command;
}

// Room for `bytes` at `*index`, or null.
static inline void *log_add_payload(Log *log, size_t bytes, uint32_t *index) {
    uint64_t words = (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
    if (!VEC_RESERVE(log->payload, words))
        return nullptr;
    *index = log->payload.count;
    log->payload.count += (uint32_t)words;
    return log->payload.items + *index;
}

uint32_t log_add_label(Log *log, uint32_t parent, const char *text);
// Appends the commands of a secondary, inside `label` and with `flags` added.
void log_append(Log *log, const Log *secondary, uint32_t label, uint8_t flags);
