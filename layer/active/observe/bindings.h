// What was bound for a watched dispatch, kept in its log until its marks come back.
#pragma once

#include "spirv/rewrite/observe/probe.h"
#include "state/command_buffer.h"

// One for each probe.
typedef struct {
    const LayoutBinding *binding; // Null if nothing provides it.
    DescriptorSet *set;           // If its descriptors were not copied,
    VkDeviceAddress set_address;  // or this, for a descriptor buffer.
    uint32_t first_copy, copy_count;
    uint16_t set_generation;
} ProbeBinding;

typedef struct {
    uint64_t skipped; // The prediction stands for these probes. Bits as in ObserveBlock.
    uint32_t count;
    ProbeBinding bindings[]; // Then the copied descriptors.
} Watch;

static inline bool watch_skips(const Watch *watch, uint32_t probe) {
    return watch->skipped >> MIN(probe, 63) & 1;
}

// Adds one to the payload of the buffer's log, at `*index`. Null if memory ran out.
Watch *watch_record(CommandBuffer *buffer, const ProbeTable *probes, uint32_t *index);

typedef enum { FOUND_NOTHING, FOUND_SURELY, FOUND_MAYBE } Found;

// Under the device's lock, before the host has seen the dispatch finish. An element that is out of
// bounds or was never written is surely a null descriptor.
Found watch_descriptor(Device *device, const Watch *watch, uint32_t probe, uint32_t element,
                       Descriptor *descriptor);
