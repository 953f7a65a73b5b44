#include "active/steer/host_reads.h"

#include "active/filter.h"
#include "active/steer/guess.h"

// More barriers on single resources than this lead to a barrier that may be needless.
enum { MAX_RANGES = 16, REMEMBERED_RESOURCES = 64 };

// Runs from the end of the log to its start.
typedef struct {
    Device *device;
    HostReads reads;
    const Dependency *ranges[MAX_RANGES];
    uint32_t range_count;
    uint32_t unmappable[REMEMBERED_RESOURCES];
} Scan;

static void note_barrier(Scan *scan, const Dependency *entry) {
    if (!(entry->scope->dst_classes & BIT(CLASS_HOST_READ)))
        return;
    if (!(entry->flags & DEPENDENCY_RANGED))
        scan->reads.shown |= entry->scope->src_classes;
    else if (scan->range_count < MAX_RANGES)
        scan->ranges[scan->range_count++] = entry;
}

static bool is_mappable(Scan *scan, uint32_t id) {
    uint32_t *known = &scan->unmappable[id % REMEMBERED_RESOURCES];
    if (id && *known == id)
        return false;
    const Resource *resource = resource_by_id(scan->device, id);
    lock_acquire(&scan->device->memory_lock);
    bool mappable = !resource || (resource->memory && resource->memory->properties &
                                                          VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT);
    lock_release(&scan->device->memory_lock);
    *known = mappable ? *known : id;
    return mappable;
}

static void note_access(Scan *scan, const Access *access) {
    ClassMask bit = BIT(access->access_class);
    if (!(bit & WRITE_CLASSES & ~(scan->reads.hidden | scan->reads.shown)))
        return;
    for (uint32_t i = 0; i < scan->range_count; i++) {
        const Dependency *entry = scan->ranges[i];
        if (entry->scope->src_classes & bit && entry->range.begin <= access->range.begin &&
            access->range.end <= entry->range.end)
            return;
    }
    scan->reads.hidden |= is_mappable(scan, access->resource) ? bit : 0;
}

HostReads host_reads_of(Device *device, const Log *log, ClassMask classes) {
    Scan scan = {device};
    for (uint32_t index = log->commands.count; index--;) {
        // The barrier that hidden writes will get serves earlier ones too.
        if (scan.reads.hidden && !(classes & WRITE_CLASSES & ~scan.reads.hidden))
            break;
        const Command *command = &log->commands.items[index];
        bool counts = command_is_work(command) && filter_selects(command);
        for (uint32_t i = 0; command->kind == COMMAND_BARRIER && i < command->count; i++)
            note_barrier(&scan, &log->dependencies.items[command->first + i]);
        for (uint32_t i = 0; counts && i < command->count; i++)
            note_access(&scan, &log->accesses.items[command->first + i]);
        if (counts && needs_guess(command))
            scan.reads.hidden |= (guess_unresolved(command) | guess_late(log, index)) &
                                 WRITE_CLASSES & ~scan.reads.shown;
    }
    return scan.reads;
}
