// Finds mapped bytes that change while a dispatch that reads them is in flight. They are copied at
// submission and compared when the host sees the batch finish, before its wait returns. What the
// device may have written meanwhile is left out. Under the device's lock.
#pragma once

#include "active/observe/constants.h"
#include "active/observe/mapped.h"
#include "state/queue.h"

typedef struct {
    Device *device;
    Constants *constants;
    struct Pending *flying, *landed; // Oldest first. The latter overlapped one that still flies.
    uint64_t clock;                  // Counts submissions and completions.
    uint64_t copied_bytes;
    Allowance allowance;
    bool is_blind; // Mapped memory may not be read any more.
} Overwrites;

void overwrites_submit(Overwrites *overwrites, const Batch *batch);
// With the observed accesses in place.
void overwrites_execute(Overwrites *overwrites, const Batch *batch, const Log *log);
void overwrites_finish(Overwrites *overwrites, const Batch *batch);

void overwrites_mapped(Overwrites *overwrites, const Memory *memory);
void overwrites_unmapping(Overwrites *overwrites, const Memory *memory);
// What the host wrote until now precedes the batches that it may be holding back.
void overwrites_release(Overwrites *overwrites);

// Whether any batch that has been in flight lately may write to this part of a buffer.
bool overwrites_device_may_write(const Overwrites *overwrites, uint32_t resource, Range range);
void overwrites_free(Overwrites *overwrites);

// The first run of bytes in which two copies of `range` differ. Empty if there is none.
Range first_difference(Range range, const uint8_t *a, const uint8_t *b);
