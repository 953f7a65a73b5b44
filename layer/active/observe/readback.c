#include "active/observe/readback.h"

#include "active/observe/finding.h"
#include "active/observe/mapped.h"

// Buffers that stay mapped and are never invalidated would pile up, so the oldest give way.
enum { MAX_WRITES = 256 };

static void remove_write(Readbacks *readbacks, uint32_t index) {
    UnseenWrite *at = &readbacks->writes.items[index];
    memmove(at, at + 1, (--readbacks->writes.count - index) * sizeof *at);
}

static void add_write(Readbacks *readbacks, const Access *access, Call call) {
    UnseenWrite write = {access->range, access->resource, call, access->access_class};
    for (uint32_t i = readbacks->writes.count; i--;) {
        const UnseenWrite *old = &readbacks->writes.items[i];
        if (old->resource == access->resource && ranges_overlap(old->range, access->bound)) {
            write.range = (Range){MIN(old->range.begin, write.range.begin),
                                  MAX(old->range.end, write.range.end)};
            remove_write(readbacks, i);
            break;
        }
    }
    if (readbacks->writes.count == MAX_WRITES)
        remove_write(readbacks, 0);
    (void)VEC_PUSH(readbacks->writes, write);
}

static void publish(Readbacks *readbacks, const Dependency *entry) {
    const Scope *scope = entry->scope;
    for (uint32_t i = readbacks->writes.count; i--;) {
        UnseenWrite *write = &readbacks->writes.items[i];
        bool is_covered =
            !(entry->flags & DEPENDENCY_RANGED) || ranges_overlap(entry->range, write->range);
        if (!(scope->src_stages & write->available) &&
            !(is_covered && scope->src_classes & BIT(write->access_class)))
            continue;
        write->available |= scope->dst_stages;
        if (is_covered && scope->dst_classes & BIT(CLASS_HOST_READ))
            remove_write(readbacks, i);
    }
}

// A fence or a semaphore may make them available; taking that for granted can only hide advice.
void readbacks_end_batch(Readbacks *readbacks) {
    VEC_EACH (write, readbacks->writes)
        write->available = UINT32_MAX;
}

void readbacks_execute(Readbacks *readbacks, const Log *log) {
    VEC_EACH (command, log->commands) {
        for (uint32_t i = command->first; i < command->first + command->count; i++) {
            if (!command_is_work(command)) {
                publish(readbacks, &log->dependencies.items[i]);
                continue;
            }
            const Access *access = &log->accesses.items[i];
            if (class_writes(access->access_class) && access->flags & ACCESS_EXACT &&
                host_memory_of(readbacks->device, access))
                add_write(readbacks, access, (Call){command->name, command->site});
        }
    }
}

void readbacks_check(Readbacks *readbacks, Call call, Range range) {
    for (uint32_t i = readbacks->writes.count; i--;) {
        const UnseenWrite *write = &readbacks->writes.items[i];
        if (!ranges_overlap(write->range, range))
            continue;
        DispatchFinding finding = {
            readbacks->device,
            "missing_host_barrier",
            "the host may read what the device wrote, with no barrier to the host stage",
            .first.access = {write->range, .resource = write->resource},
            .part = {MAX(write->range.begin, range.begin), MIN(write->range.end, range.end)},
            .cause = "waiting for a fence or a semaphore does not make writes visible to the host",
            .cure = "after the write, record a barrier to VK_PIPELINE_STAGE_2_HOST_BIT with "
                    "VK_ACCESS_2_HOST_READ_BIT",
            .call = call,
            .writer = write->call};
        dispatch_finding_add(&finding);
        remove_write(readbacks, i);
    }
}
