// Finds buffers that are read over and over and never written, such as a model's weights. Such
// reads race with nothing, and watching them would be most of the work. Under the device's lock.
#pragma once

#include "state/queue.h"

typedef struct {
    Device *device;
    VEC(struct BufferUse) buffers; // By resource id.
    uint64_t last_stray_write;     // The submission of the last write that could be anywhere.
} Constants;

// Before the reads of the same batch.
void constants_note_writes(Constants *constants, const Batch *batch);
// The host has changed it under a dispatch. `buffer` may be null.
void constants_note_change(Constants *constants, const Resource *buffer);
// True if the read need not be watched.
bool constants_note_read(Constants *constants, const Resource *buffer, uint64_t bytes);
