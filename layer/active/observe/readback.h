// Finds reads by the host, as far as a map or an invalidation shows them, of what the device wrote
// with no barrier to the host stage. Under the device's lock.
#pragma once

#include "state/log.h"

// The latest writer of a buffer, and the bounds of all writes since the last such barrier.
typedef struct {
    Range range;
    uint32_t resource;
    Call call;
    uint8_t access_class;
    StageMask available; // The stages from which a barrier now chains to it.
} UnseenWrite;

typedef struct {
    Device *device;
    VEC(UnseenWrite) writes;
} Readbacks;

void readbacks_execute(Readbacks *readbacks, const Log *log);
void readbacks_end_batch(Readbacks *readbacks);
void readbacks_check(Readbacks *readbacks, Call call, Range range);
