// Turns parts of buffers and images into the accesses of a log's last command.
#pragma once

#include "state/log.h"

// What the accesses of one touch have in common.
typedef struct {
    uint32_t family;
    uint16_t slot;
    uint8_t access_class, flags, element;
} AccessKind;

// For a command that surely touches all that it names.
static inline AccessKind exactly(AccessClass access_class) {
    return (AccessKind){0, NO_SLOT, (uint8_t)access_class, ACCESS_EXACT};
}

// Half-open, relative to a view; ends are clamped to it.
typedef struct {
    uint32_t x_begin, x_end, y_begin, y_end, slice_begin, slice_end, level_begin, level_end;
} Box;

#define WHOLE_BOX ((Box){0, UINT32_MAX, 0, UINT32_MAX, 0, UINT32_MAX, 0, UINT32_MAX})
#define WHOLE_RANGE ((Range){0, UINT64_MAX})

static inline void set_kind(Access *access, AccessKind kind) {
    access->family = kind.family;
    access->slot = kind.slot;
    access->access_class = kind.access_class;
    access->flags = kind.flags;
    access->element = kind.element;
}

// `part` is relative to the descriptor's range. False if it has none of that, or is dead.
[[gnu::always_inline]] static inline bool set_bytes(Access *restrict access,
                                                    const Descriptor *buffer, Range part,
                                                    uint32_t stride, uint32_t width,
                                                    AccessKind kind) {
    Range bound = buffer->range;
    uint64_t size = bound.end - bound.begin;
    if (UNLIKELY(!descriptor_alive(buffer) || part.begin >= MIN(part.end, size)))
        return false;
    bool past_end = part.end > size && part.end != UINT64_MAX;
    access->range.begin = bound.begin + part.begin;
    access->range.end = bound.begin + MIN(part.end, size);
    access->bound = bound;
    access->stride = stride > width ? stride : 0;
    access->width = width;
    access->resource = buffer->resource->id;
    access->texel_bytes = buffer->texel_bytes;
    kind.flags |= past_end ? ACCESS_PAST_END : 0;
    set_kind(access, kind);
    return true;
}

// These two do nothing for a dead descriptor.
[[gnu::always_inline]] static inline void log_add_bytes(Log *log, const Descriptor *buffer,
                                                        Range part, uint32_t stride, uint32_t width,
                                                        AccessKind kind) {
    if (VEC_RESERVE(log->accesses, 1) &&
        set_bytes(&log->accesses.items[log->accesses.count], buffer, part, stride, width, kind))
        log->accesses.count++;
}

void log_add_texels(Log *log, const Descriptor *view, const Box *box, const AccessKind *kind);

// Calls `visit` on the address ranges of a descriptor, joining those that follow each other.
void descriptor_each_range(const Descriptor *descriptor, void (*visit)(void *context, Range range),
                           void *context);

// Ends the last command: it gets the accesses added since it began.
static inline void log_end_work(Log *log, Command *command) {
    command->count = log->accesses.count - command->first;
    if (UNLIKELY(command->kind == COMMAND_DRAW || command->kind == COMMAND_ATTACHMENTS))
        for (uint32_t i = command->first; i < log->accesses.count; i++)
            log->accesses.items[i].flags |= ACCESS_GRAPHICS;
}
