// Whether the host can read what a command buffer wrote. A fence alone does not see to that.
#pragma once

#include "state/log.h"

typedef struct {
    ClassMask hidden; // Writes to mappable memory, with no barrier to the host after them.
    ClassMask shown;  // Earlier writes that its barriers make visible to the host.
} HostReads;

// `classes` has all that the log may have.
HostReads host_reads_of(Device *device, const Log *log, ClassMask classes);
