#include "state/pointers.h"

#include <string.h>

#include "base/alloc.h"

enum { CACHED_POINTERS = 4096 };

// Aliased buffers may share device addresses. So may separate imports of the same host pages, which
// can overlap in part. The addresses then belong to the one that came first.
typedef struct {
    Range range;
    Resource *buffer;
} Segment;

static Range device_range(const Resource *buffer) {
    return (Range){buffer->device_address,
                   add_saturating(buffer->device_address, buffer->size_bytes)};
}

static Resource **find_import(const Resource *buffer) {
    VEC_EACH (import, buffer->device->overlapping_imports)
        if (*import == buffer)
            return import;
    return nullptr;
}

static void note_sharing(Resource *buffer, const Resource *other) {
    buffer->shares_device_addresses = true;
    if (buffer->memory != other->memory && !find_import(buffer))
        (void)VEC_PUSH(buffer->device->overlapping_imports, buffer);
}

static void fill_gaps(Resource *buffer) {
    Range rest = device_range(buffer);
    RangeCursor at = range_map_seek(&buffer->device->pointers, rest.begin);
    while (rest.begin < rest.end) {
        Segment *segment = range_cursor_item(&at);
        if (!segment || segment->range.begin > rest.begin) {
            Segment gap = {{rest.begin, segment ? MIN(segment->range.begin, rest.end) : rest.end},
                           buffer};
            segment = mem_copy(&gap, sizeof gap);
            if (!segment || !range_cursor_insert(&at, &segment->range)) {
                free(segment);
                return;
            }
        } else if (segment->buffer != buffer) {
            note_sharing(buffer, segment->buffer);
            note_sharing(segment->buffer, buffer);
        }
        rest.begin = segment->range.end;
        range_cursor_next(&at);
    }
}

void pointers_add(Resource *buffer, VkDeviceAddress address) {
    if (buffer->device_address || !address)
        return;
    buffer->device_address = address;
    fill_gaps(buffer);
}

static void hand_over_to_imports(const Resource *buffer) {
    Device *device = buffer->device;
    Resource **own = find_import(buffer);
    if (own)
        *own = device->overlapping_imports.items[--device->overlapping_imports.count];
    for (uint32_t i = 0; i < device->overlapping_imports.count; i++) // The list may grow.
        if (ranges_overlap(device_range(device->overlapping_imports.items[i]),
                           device_range(buffer)))
            fill_gaps(device->overlapping_imports.items[i]);
}

void pointers_remove(Resource *buffer) {
    if (!buffer->device_address)
        return;
    Range range = device_range(buffer);
    RangeCursor at = range_map_seek(&buffer->device->pointers, range.begin);
    bool had_segments = false;
    for (Segment *segment;
         (segment = range_cursor_item(&at)) && segment->range.begin < range.end;) {
        if (segment->buffer == buffer) {
            range_cursor_remove(&at);
            free(segment);
            had_segments = true;
        } else {
            range_cursor_next(&at);
        }
    }
    hand_over_to_imports(buffer);
    if (!had_segments || !buffer->shares_device_addresses || !buffer->memory)
        return;
    for (Resource *other = buffer->memory->buffers; other; other = other->next)
        if (other->device_address && ranges_overlap(device_range(other), range))
            fill_gaps(other);
}

const Resource *pointers_find(Device *device, VkDeviceAddress address) {
    RangeCursor at = range_map_seek(&device->pointers, address);
    const Segment *segment = range_cursor_item(&at);
    return segment && segment->range.begin <= address ? segment->buffer : nullptr;
}

// Of the imports that hold the pointer, the one in which a shader can go furthest.
static const Resource *widest_import(const Resource *buffer, VkDeviceAddress pointer) {
    VEC_EACH (import, buffer->device->overlapping_imports)
        if ((*import)->device_address <= pointer &&
            device_range(*import).end > device_range(buffer).end)
            buffer = *import;
    return buffer;
}

PointerTarget pointer_look_up(Device *device, VkDeviceAddress pointer) {
    lock_acquire(&device->memory_lock);
    const Resource *buffer = pointers_find(device, pointer);
    if (buffer && buffer->shares_device_addresses)
        buffer = widest_import(buffer, pointer);
    PointerTarget target = {pointer, buffer ? buffer->device_address : 0,
                            buffer_descriptor(buffer, 0, VK_WHOLE_SIZE)};
    if (buffer && buffer->shares_device_addresses && buffer->memory) {
        target.whole.range = buffer->memory->range; // It may mean a longer alias.
        target.start -= buffer->range.begin - target.whole.range.begin;
    }
    lock_release(&device->memory_lock);
    return target;
}

const PointerTarget *pointer_target(Device *device, PointerCache *cache, VkDeviceAddress pointer,
                                    PointerTarget *scratch) {
    if (!*cache)
        *cache = NEW_ARRAY(PointerTarget, CACHED_POINTERS);
    PointerTarget *target = *cache ? &(*cache)[handle_home(pointer, CACHED_POINTERS - 1)] : scratch;
    if (LIKELY(*cache && target->pointer == pointer && descriptor_alive(&target->whole) &&
               !target->whole.resource->shares_device_addresses))
        return target;
    *target = pointer_look_up(device, pointer);
    return target->whole.resource ? target : nullptr;
}

bool buffer_read_mapped(const Resource *buffer, uint64_t offset, void *bytes, size_t count) {
    const Memory *memory = buffer->memory;
    uint64_t begin = add_saturating(buffer->range.begin, offset);
    if (!memory || !memory->host_pointer || begin < memory->mapped.begin ||
        add_saturating(begin, count) > memory->mapped.end)
        return false;
    memcpy(bytes, memory->host_pointer + (begin - memory->mapped.begin), count);
    return true;
}

void pointers_free(Device *device) {
    range_map_free(&device->pointers, free);
    VEC_FREE(device->overlapping_imports);
}
