// What steering knows of one command buffer.
#pragma once

#include "active/steer/host_reads.h"
#include "active/steer/model.h"
#include "active/steer/relax.h"

// From this command on, the dispatches have consecutive numbers, as in VKDEPS_FILTER_DISPATCHES.
typedef struct {
    uint32_t command;
    uint64_t number;
} Numbering;

typedef struct Recording {
    Edits edits;
    VEC(Numbering) numberings;
    uint32_t serializing_count;
    bool has_selected_work, has_held, has_guesses;
    ClassMask classes; // That its work has, or may have.
    Arrival arrival;
    HostReads host_reads; // Once it has ended.

    // While it is recorded.
    uint64_t next_number; // That the last of the numberings would give a command.
    ClassMask raced_classes;
    bool was_in_pass;
    bool owes_barrier; // Serialize: none has followed the last selected command.
    bool holds, holds_only_legacy;
    Masks held; // Of all barriers that are held back now.
    Window window;
    Model model;
} Recording;

void recording_free(Recording *recording);
// As filter_mark() numbered the command.
uint64_t recording_dispatch_number(const Recording *recording, const Log *log, uint32_t index);

static inline EditCursor recording_edits(const Recording *recording, uint32_t offset) {
    const Edit *first = recording->edits.items;
    return (EditCursor){first, first ? first + recording->edits.count : nullptr, offset};
}
