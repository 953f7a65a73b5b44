// What steering knows of one command buffer.
#pragma once

#include "active/steer/host_reads.h"
#include "active/steer/model.h"
#include "active/steer/relax.h"

typedef struct Recording {
    Edits edits;
    VEC(uint64_t) dispatch_numbers; // By command, as in VKDEPS_FILTER_DISPATCHES.
    uint32_t serializing_count;
    bool has_selected_work, has_held, has_guesses;
    ClassMask classes; // That its work has, or may have.
    Arrival arrival;
    HostReads host_reads; // Once it has ended.

    // While it is recorded.
    Window window;
    Model model;
    ClassMask raced_classes;
    bool was_in_pass;
    bool owes_barrier; // Serialize: none has followed the last selected command.
    bool holds, holds_only_legacy;
    Masks held; // Of all barriers that are held back now.
} Recording;

void recording_free(Recording *recording);

static inline EditCursor recording_edits(const Recording *recording, uint32_t offset) {
    const Edit *first = recording->edits.items;
    return (EditCursor){first, first ? first + recording->edits.count : NULL, offset};
}
