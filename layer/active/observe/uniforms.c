#include "active/observe/uniforms.h"

#include "active/observe/finding.h"

enum { MAX_NOTE_BYTES = 1024, MAX_NOTES_COMPARED = 256 };

// The first bytes that a dispatch reads, as they were when it was recorded. In the log's payload.
typedef struct {
    uint32_t previous; // As CommandBuffer.uniform_notes.
    uint32_t command, access;
    Range range;
    uint8_t bytes[];
} Note;

static void advise(CommandBuffer *buffer, const Note *note, const Access *later, Range changed) {
    const Log *log = buffer->log;
    DispatchFinding finding = {
        buffer->device,
        "rewritten_uniforms",
        "a uniform buffer was rewritten between recording two dispatches that read it",
        {{log, note->command}, log->accesses.items[note->access]},
        {{log, log->commands.count - 1}, *later},
        changed,
        .cause = "a dispatch reads its buffers when it runs, not when it is recorded, so both get "
                 "the last value",
        .cure =
            "give each dispatch bytes of its own, with a dynamic offset, or use push constants"};
    dispatch_finding_add(&finding);
}

// With the latest dispatch that reads any of the same bytes.
static void compare(Overwrites *overwrites, CommandBuffer *buffer, const Access *access,
                    Range range, const uint8_t *bytes) {
    uint32_t at = buffer->uniform_notes;
    for (uint32_t i = 0; at && i < MAX_NOTES_COMPARED; i++) {
        const Note *note = (const Note *)(buffer->log->payload.items + at - 1);
        Range common = {MAX(note->range.begin, range.begin), MIN(note->range.end, range.end)};
        at = note->previous;
        if (common.begin >= common.end)
            continue;
        Range changed = first_difference(common, note->bytes + (common.begin - note->range.begin),
                                         bytes + (common.begin - range.begin));
        if (changed.end && !overwrites_device_may_write(overwrites, access->resource, changed))
            advise(buffer, note, access, changed);
        return;
    }
}

void uniforms_check(Overwrites *overwrites, CommandBuffer *buffer) {
    Log *log = buffer->log;
    const Command *command = &log->commands.items[log->commands.count - 1];
    for (uint32_t i = command->first; i < command->first + command->count; i++) {
        const Access *access = &log->accesses.items[i];
        if (access->access_class != CLASS_COMPUTE_UNIFORM)
            continue;
        uint8_t bytes[MAX_NOTE_BYTES];
        size_t size = MIN(access->range.end - access->range.begin, sizeof bytes);
        Range range = {access->range.begin, access->range.begin + size};
        lock_acquire(&buffer->device->lock);
        const Memory *memory = host_memory_of(buffer->device, access);
        bool is_read = memory && allowance_covers(&overwrites->allowance, memory, size) &&
                       mapped_copy(&overwrites->allowance, memory, range, bytes);
        if (is_read)
            compare(overwrites, buffer, access, range, bytes);
        lock_release(&buffer->device->lock);
        uint32_t index;
        Note *note = is_read ? log_add_payload(log, sizeof *note + size, &index) : NULL;
        if (!note)
            continue;
        *note = (Note){buffer->uniform_notes, log->commands.count - 1, i, range};
        memcpy(note->bytes, bytes, size);
        buffer->uniform_notes = index + 1;
    }
}
