// The differences between a command buffer's log and what the driver has got.
#pragma once

#include "active/insert.h"

// Why a barrier was inserted.
typedef enum {
    REASON_RACE, // All others stand for a race that could not be ruled out in time.
    REASON_LATE_DESCRIPTORS,
    REASON_UNRESOLVED,
    REASON_RENDER_PASS,
    REASON_UNANALYSED,
    REASON_LIMIT,
    REASON_COUNT
} Reason;

typedef enum {
    EDIT_INSERTED, // A barrier of the layer's stands ahead of the command.
    EDIT_RESTORED, // So does one that stands for all that were held back.
    EDIT_HELD,     // The command, a barrier, was not forwarded.
} EditKind;

typedef struct {
    const Scope *scope; // Null for EDIT_HELD.
    uint32_t command;   // May be the one past the end.
    // Of an insertion.
    uint32_t cause; // The command that needs it.
    uint8_t kind, reason, width;
    bool is_ahead_of_secondary;
} Edit;

// Whether the work after the edit goes ahead of barriers that are held back.
static inline bool edit_overtakes(const Edit *edit, bool did_before) {
    return edit->kind == EDIT_HELD || (did_before && edit->kind != EDIT_RESTORED);
}

// In the order of their commands.
typedef VEC(Edit) Edits;

typedef struct {
    const Edit *next, *end;
    uint32_t offset; // Of the commands' indices in the log that is being read.
} EditCursor;

// The next edit at or ahead of command `index`, or null.
static inline const Edit *edit_next(EditCursor *cursor, uint32_t index) {
    return cursor->next != cursor->end && cursor->next->command + cursor->offset <= index
               ? cursor->next++
               : nullptr;
}
