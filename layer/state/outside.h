// Accesses to images by the presentation engine and by the host. Under the device's lock.
#pragma once

#include "state/log.h"

// The presentation engine reads the image after `ordered`, until it is acquired again.
void outside_present(Device *device, Call call, const Descriptor *image, const Clock *ordered);
void outside_acquire(const Descriptor *image, Clock *released);

// A host copy or transition: add its accesses, of the CLASS_OUTSIDE_* classes, to the log between
// these two calls. The first returns null if memory ran out.
Log *outside_begin(Device *device, Call call);
void outside_end_on_host(Device *device);
