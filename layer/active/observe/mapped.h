// Reading the application's mapped memory, which on a discrete GPU can be a thousand times slower
// than other memory. Under the device's lock.
#pragma once

#include "state/log.h"

// Null unless the access is to a buffer in memory that the host can map.
const Memory *host_memory_of(Device *device, const Access *access);

// The time that reads of uncached memory may still take. It grows with the time that passes.
typedef struct {
    int64_t left_ns;
    uint64_t refilled_ns;
} Allowance;

// Whether these bytes can be read now without slowing the application much.
bool allowance_covers(Allowance *allowance, const Memory *memory, uint64_t bytes);
// False if not all of the range is mapped.
bool mapped_copy(Allowance *allowance, const Memory *memory, Range range, void *bytes);
