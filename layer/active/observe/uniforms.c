#include "active/observe/uniforms.h"

#include "active/observe/finding.h"

enum { MAX_NOTE_BYTES = 1024, MAX_NOTES_COMPARED = 256 };

// The first bytes that a dispatch reads, as they were when it was recorded. In the log's payload.
typedef struct {
    Access access;
    Range range;
    uint64_t submission_count;
    uint16_t previous; // As DispatchData.uniform_notes.
    uint8_t bytes[];
} Note;

void uniforms_note(Overwrites *overwrites, CommandBuffer *buffer) {
    Log *log = buffer->log;
    Device *device = buffer->device;
    const Command *command = &log->commands.items[log->commands.count - 1];
    for (uint32_t i = command->first; i < command->first + command->count; i++) {
        const Access *access = &log->accesses.items[i];
        if (access->access_class != CLASS_COMPUTE_UNIFORM ||
            log->payload.count - command->payload > UINT16_MAX || !host_memory_of(device, access))
            continue;
        uint32_t index;
        size_t size = MIN(access->range.end - access->range.begin, MAX_NOTE_BYTES);
        Note *note = log_add_payload(log, sizeof *note + size, &index);
        if (!note)
            return;
        DispatchData *data = log_payload(log, command);
        lock_acquire(&device->lock);
        *note = (Note){*access,
                       {access->range.begin, access->range.begin + size},
                       device->submission_count,
                       data->uniform_notes};
        const Memory *memory = host_memory_of(device, access);
        if (memory && allowance_covers(&overwrites->allowance, memory, size) &&
            mapped_copy(&overwrites->allowance, memory, note->range, note->bytes))
            data->uniform_notes = (uint16_t)(index - command->payload);
        lock_release(&device->lock);
    }
}

typedef struct {
    const Note *note;
    CommandRef ref;
} Reader;

// A command buffer that is kept for later frames rightly has older values than one recorded now.
static bool were_recorded_together(const Reader *a, const Reader *b) {
    return a->note->submission_count == b->note->submission_count ||
           (a->ref.log == b->ref.log && !command_of(&a->ref)->copy_of &&
            !command_of(&b->ref)->copy_of);
}

// False if the two read nothing in common.
static bool compare(const Overwrites *overwrites, const Reader *first, const Reader *second) {
    const Note *a = first->note, *b = second->note;
    Range common = {MAX(a->range.begin, b->range.begin), MIN(a->range.end, b->range.end)};
    if (common.begin >= common.end)
        return false;
    Range changed = first_difference(common, a->bytes + (common.begin - a->range.begin),
                                     b->bytes + (common.begin - b->range.begin));
    if (changed.end && were_recorded_together(first, second) &&
        !overwrites_device_may_write(overwrites, b->access.resource, changed))
        dispatch_finding_add(&(DispatchFinding){
            overwrites->device,
            "rewritten_uniforms",
            "a uniform buffer was rewritten between recording two dispatches that read it",
            {first->ref, a->access},
            {second->ref, b->access},
            changed,
            .cause = "a dispatch reads its buffers when it runs, not when it is recorded, so both "
                     "get the last value",
            .cure = "give each dispatch bytes of its own, with a dynamic offset, or use push "
                    "constants"});
    return true;
}

typedef struct {
    Reader latest[MAX_NOTES_COMPARED];
    uint32_t count;
} Readers;

// Each note is compared with the latest one that has any of its bytes.
static void check_dispatch(const Overwrites *overwrites, Readers *readers, CommandRef ref) {
    const uint64_t *payload = log_payload(ref.log, command_of(&ref));
    for (uint32_t at = ((const DispatchData *)payload)->uniform_notes; at;) {
        Reader reader = {(const Note *)(payload + at), ref};
        for (uint32_t back = 1; back <= MIN(readers->count, MAX_NOTES_COMPARED); back++)
            if (compare(overwrites, &readers->latest[(readers->count - back) % MAX_NOTES_COMPARED],
                        &reader))
                break;
        readers->latest[readers->count++ % MAX_NOTES_COMPARED] = reader;
        at = reader.note->previous;
    }
}

void uniforms_check(const Overwrites *overwrites, const Batch *batch) {
    Readers readers;
    readers.count = 0;
    VEC_EACH (log, batch->logs)
        for (uint32_t i = 0; i < (*log)->commands.count; i++)
            if ((*log)->commands.items[i].kind == COMMAND_DISPATCH)
                check_dispatch(overwrites, &readers,
                               (CommandRef){*log, i, 0, batch->submission, batch->queue});
}
