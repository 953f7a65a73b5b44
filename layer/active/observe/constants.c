#include "active/observe/constants.h"

#include "active/filter.h"
#include "base/settings.h"

enum { MIN_READ_BYTES = 1 << 16 }; // Smaller ones cost little to watch.

typedef struct BufferUse {
    uint64_t last_write;  // A submission.
    uint64_t quiet_bytes; // Read since the host saw that finish.
    uint16_t generation;
    bool has_misled; // It was written after it had seemed constant.
} BufferUse;

// Null if memory ran out.
static BufferUse *use_of(Constants *constants, const Resource *buffer) {
    while (constants->buffers.count <= buffer->id / 2)
        if (!VEC_PUSH(constants->buffers, (BufferUse){}))
            return nullptr;
    BufferUse *use = &constants->buffers.items[buffer->id / 2];
    if (use->generation != buffer->object.generation)
        *use = (BufferUse){.generation = buffer->object.generation};
    return use;
}

static bool seems_constant(const BufferUse *use) {
    return use->quiet_bytes >= settings.observe_mib << 20;
}

static void note_write(Constants *constants, const Access *access, uint64_t submission) {
    const Resource *buffer = resource_by_id(constants->device, access->resource);
    if (buffer && buffer->is_image)
        return;
    BufferUse *use = buffer ? use_of(constants, buffer) : nullptr;
    if (use)
        *use = (BufferUse){submission, 0, use->generation, use->has_misled || seems_constant(use)};
    else
        constants->last_stray_write = submission;
}

void constants_note_writes(Constants *constants, const Batch *batch) {
    VEC_EACH (log, batch->logs) {
        VEC_EACH (command, (*log)->commands) {
            if (command->unresolved)
                constants->last_stray_write = batch->submission;
            for (uint32_t i = 0; command_is_work(command) && i < command->count; i++) {
                const Access *access = &(*log)->accesses.items[command->first + i];
                if (class_writes(access->access_class))
                    note_write(constants, access, batch->submission);
            }
        }
    }
}

void constants_note_change(Constants *constants, const Resource *buffer) {
    BufferUse *use = buffer ? use_of(constants, buffer) : nullptr;
    if (use)
        use->has_misled = true;
}

// Batches are parked until the host has seen them finish.
static bool may_be_in_flight(const Device *device, uint64_t submission) {
    VEC_EACH (queue, device->queue_list)
        if ((*queue)->parked && (*queue)->parked->submission <= submission)
            return true;
    return submission >= device->submission_count;
}

bool constants_note_read(Constants *constants, const Resource *buffer, uint64_t bytes) {
    BufferUse *use = bytes >= MIN_READ_BYTES ? use_of(constants, buffer) : nullptr;
    if (!use || use->has_misled || buffer->is_aliased || settings.check_prediction ||
        filter_is_set() ||
        may_be_in_flight(constants->device, MAX(use->last_write, constants->last_stray_write)))
        return false;
    if (seems_constant(use))
        return true;
    use->quiet_bytes += bytes;
    return false;
}
