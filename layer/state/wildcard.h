// A shader that may use any element of a large descriptor array, at a cost that does not grow with
// the array.
//
// The array gets a copy of the address space. A wildcard access covers all of that copy, and every
// other access or barrier that meets one of the array's elements is mirrored into it.
#pragma once

#include "state/descriptors.h"

// The array's copy, or an empty range if there are too many. Under the device's lock.
Range wildcard_range(Device *device, DescriptorSet *set, const LayoutBinding *binding);

// The given items and their mirrors, valid until the next call. Under the device's lock.
const Access *wildcards_mirror_accesses(Device *device, const Access *accesses, uint32_t *count);
const Dependency *wildcards_mirror_dependencies(Device *device, const Dependency *dependencies,
                                                uint32_t *count);

// For a set that has wildcards. These take the lock.
void wildcards_store(Device *device, DescriptorSet *set, uint32_t at, const Descriptor *descriptor);
void wildcards_drop(Device *device, const DescriptorSet *set);
