#include "active/observe/overwrite.h"

#include <utlist.h>

#include "active/observe/finding.h"
#include "active/steer/tally.h"
#include "base/settings.h"
#include "state/observations.h"

enum { MAX_CHANGES = 64, MAX_RUNS_TRIED = 4096 };

// Mapped bytes that a batch may read.
typedef struct {
    Range range;
    const Memory *memory;
    uint8_t *before; // Null until they have been mapped.
    uint8_t *after;  // Null unless they had changed when they were unmapped.
} Shadow;

typedef struct Pending {
    const Batch *batch;
    uint64_t begin, end; // By Overwrites.clock.
    VEC(Shadow) shadows;
    VEC(Range) writes; // To memory that the host can map; in order, and disjoint.
    bool writes_anywhere, is_executing;
    bool is_gated; // It may wait for something that the host has yet to do.
    struct Pending *prev, *next;
} Pending;

Range first_difference(Range range, const uint8_t *a, const uint8_t *b) {
    enum { STRETCH = 256 };
    uint64_t size = range.end - range.begin, begin = 0;
    while (begin + STRETCH <= size && !memcmp(a + begin, b + begin, STRETCH))
        begin += STRETCH;
    while (begin < size && a[begin] == b[begin])
        begin++;
    uint64_t end = begin;
    while (end < size && a[end] != b[end])
        end++;
    return begin < size ? (Range){range.begin + begin, range.begin + end} : (Range){};
}

static int compare_begins(const void *a, const void *b) {
    uint64_t left = ((const Range *)a)->begin, right = ((const Range *)b)->begin;
    return (left > right) - (left < right);
}

// Sorts items that start with a Range, and joins those that meet. Returns how many are left.
static uint32_t join_ranges(void *items, uint32_t count, size_t item_bytes) {
    if (!count)
        return 0;
    qsort(items, count, item_bytes, compare_begins);
    char *last = items;
    for (char *item = last + item_bytes; item < (char *)items + count * item_bytes;
         item += item_bytes) {
        Range *joined = (Range *)last;
        if (((Range *)item)->begin <= joined->end)
            joined->end = MAX(joined->end, ((Range *)item)->end);
        else
            memmove(last += item_bytes, item, item_bytes);
    }
    return (uint32_t)((size_t)(last - (char *)items) / item_bytes) + 1;
}

#define JOIN(vec) ((vec).count = join_ranges((vec).items, (vec).count, sizeof *(vec).items))

static void add_writes(Device *device, Pending *pending, const Log *log) {
    VEC_EACH (command, log->commands) {
        pending->writes_anywhere |= command->unresolved != nullptr;
        for (uint32_t i = 0; command_is_work(command) && i < command->count; i++) {
            const Access *access = &log->accesses.items[command->first + i];
            if (!class_writes(access->access_class))
                continue;
            pending->writes_anywhere |= (access->flags & ACCESS_WILDCARD) != 0;
            if (access->flags & ACCESS_ALIAS || host_memory_of(device, access))
                (void)VEC_PUSH(pending->writes, access->range);
        }
    }
    JOIN(pending->writes);
}

static void add_read(Device *device, Pending *pending, const Access *access) {
    const Memory *memory = host_memory_of(device, access);
    if (memory)
        (void)VEC_PUSH(pending->shadows, (Shadow){access->range, memory});
}

static void add_all_buffers(Device *device, Pending *pending) {
    const VkBufferUsageFlags2 readable =
        VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
        VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT |
        VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    lock_acquire(&device->buffers.lock);
    uint32_t count = device->buffers.all.count;
    lock_release(&device->buffers.lock);
    for (uint32_t i = 0; i < count; i++) {
        const Resource *buffer = handles_at(&device->buffers, i);
        lock_acquire(&device->memory_lock);
        bool is_readable = buffer && buffer->memory && buffer->usage & readable;
        Access all = is_readable ? (Access){buffer->range, .resource = buffer->id} : (Access){};
        lock_release(&device->memory_lock);
        add_read(device, pending, &all);
    }
}

static void add_reads(Device *device, Pending *pending) {
    bool reads_anywhere = false;
    VEC_EACH (log, pending->batch->logs) {
        VEC_EACH (command, (*log)->commands) {
            reads_anywhere |= command->kind == COMMAND_DISPATCH && command->unresolved;
            for (uint32_t i = 0; command->kind == COMMAND_DISPATCH && i < command->count; i++) {
                const Access *access = &(*log)->accesses.items[command->first + i];
                if (class_writes(access->access_class))
                    continue;
                reads_anywhere |= (access->flags & ACCESS_WILDCARD) != 0;
                add_read(device, pending, access);
            }
        }
    }
    if (reads_anywhere)
        add_all_buffers(device, pending);
    JOIN(pending->shadows);
}

static uint64_t size_of(Range range) {
    return range.end - range.begin;
}

static uint8_t *copy_of(Overwrites *overwrites, const Shadow *shadow) {
    uint8_t *bytes = overwrites->is_blind ? nullptr : mem_resize(nullptr, size_of(shadow->range));
    if (bytes && mapped_copy(&overwrites->allowance, shadow->memory, shadow->range, bytes))
        return bytes;
    free(bytes);
    return nullptr;
}

// The copies of all batches in flight may take half as much again as the device's budget.
static void take_shadow(Overwrites *overwrites, Shadow *shadow) {
    Device *device = overwrites->device;
    lock_acquire(&device->memory_lock);
    Range mapped = shadow->memory->host_pointer ? shadow->memory->mapped : (Range){};
    lock_release(&device->memory_lock);
    if (shadow->before || !ranges_overlap(mapped, shadow->range))
        return;
    shadow->range =
        (Range){MAX(shadow->range.begin, mapped.begin), MIN(shadow->range.end, mapped.end)};
    uint64_t size = size_of(shadow->range);
    if (overwrites->copied_bytes + size > settings.observe_mib << 19 ||
        !allowance_covers(&overwrites->allowance, shadow->memory, size)) {
        device_lose_coverage(device, "host_overwrite_limit",
                             "mapped ranges were not watched for overwrites by the host, as they "
                             "are too large or too slow to read");
        return;
    }
    shadow->before = copy_of(overwrites, shadow);
    overwrites->copied_bytes += shadow->before ? size : 0;
}

static void drop_shadow(Overwrites *overwrites, Shadow *shadow) {
    overwrites->copied_bytes -= shadow->before ? size_of(shadow->range) : 0;
    free(shadow->before);
    free(shadow->after);
    shadow->before = shadow->after = nullptr;
}

static int compare_sizes(const void *a, const void *b) {
    uint64_t left = size_of(*(const Range *)a), right = size_of(*(const Range *)b);
    return (left > right) - (left < right);
}

static bool is_signalled_by(const Pending *pending, const SemaphoreUse *wait) {
    for (const Batch *batch = pending->batch->queue->parked; batch; batch = batch->next)
        VEC_EACH (signal, batch->signals)
            if (signal->semaphore == wait->semaphore && signal->value >= wait->value)
                return true;
    return false;
}

static bool waits_for_host(const Overwrites *overwrites, const SemaphoreUse *wait) {
    const Pending *last = overwrites->flying ? overwrites->flying->prev : nullptr;
    return !semaphore_find(wait->semaphore, wait->value) &&
           (!last || last->is_gated || !is_signalled_by(last, wait));
}

// Errs towards yes, which can only hide an overwrite.
static bool is_gated(const Overwrites *overwrites, const Batch *batch) {
    VEC_EACH (wait, batch->waits)
        if (waits_for_host(overwrites, wait))
            return true;
    VEC_EACH (log, batch->logs)
        VEC_EACH (command, (*log)->commands)
            if (command->kind == COMMAND_WAIT_EVENTS)
                return true;
    for (const Pending *earlier = overwrites->flying; earlier; earlier = earlier->next)
        if (earlier->is_gated)
            return true;
    return false;
}

static bool waits_outside(const Batch *batch) {
    VEC_EACH (wait, batch->waits)
        if (wait->semaphore->is_shared)
            return true;
    return false;
}

void overwrites_submit(Overwrites *overwrites, const Batch *batch) {
    if (batch->kind != BATCH_WORK)
        return;
    bool signals_timeline = false;
    VEC_EACH (signal, batch->signals)
        signals_timeline |= signal->semaphore->is_timeline;
    // A queue's own batches cannot wait for a later one.
    for (Pending *earlier = overwrites->flying; earlier && signals_timeline;
         earlier = earlier->next) {
        if (earlier->is_gated && earlier->batch->queue != batch->queue) {
            overwrites_release(overwrites);
            break;
        }
    }
    Pending *pending = batch->logs.count || batch->waits.count ? NEW(Pending) : nullptr;
    if (!pending)
        return;
    *pending = (Pending){batch, ++overwrites->clock, .is_gated = is_gated(overwrites, batch)};
    VEC_EACH (log, batch->logs)
        add_writes(overwrites->device, pending, *log);
    if (!waits_outside(batch))
        add_reads(overwrites->device, pending);
    if (pending->shadows.items)
        qsort(pending->shadows.items, pending->shadows.count, sizeof(Shadow), compare_sizes);
    VEC_EACH (shadow, pending->shadows)
        take_shadow(overwrites, shadow);
    DL_APPEND(overwrites->flying, pending);
}

static Pending *pending_of(const Overwrites *overwrites, const Batch *batch) {
    Pending *pending = overwrites->flying;
    while (pending && pending->batch != batch)
        pending = pending->next;
    return pending;
}

void overwrites_execute(Overwrites *overwrites, const Batch *batch, const Log *log) {
    Pending *pending = pending_of(overwrites, batch);
    if (!pending)
        return;
    if (!pending->is_executing)
        pending->writes.count = pending->writes_anywhere = 0;
    pending->is_executing = true;
    add_writes(overwrites->device, pending, log);
}

// The first of the batch's writes that ends after `address`, or null.
static const Range *next_write(const Pending *pending, uint64_t address) {
    uint32_t low = 0, high = pending->writes.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (pending->writes.items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < pending->writes.count ? &pending->writes.items[low] : nullptr;
}

// The end of a write that holds `address`, by a batch that was in flight after `since`; else 0.
static uint64_t written_until(const Overwrites *overwrites, uint64_t since, uint64_t address,
                              bool *may_be_anywhere) {
    const Pending *const lists[] = {overwrites->flying, overwrites->landed};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (const Pending *pending = lists[i]; pending; pending = pending->next) {
            if (pending->end && pending->end < since)
                continue;
            const Range *write = next_write(pending, address);
            if (write && write->begin <= address)
                return write->end;
            *may_be_anywhere |= pending->writes_anywhere;
        }
    }
    return 0;
}

static bool shaders_can_write(Device *device, uint32_t resource) {
    const Resource *buffer = resource_by_id(device, resource);
    return !buffer || buffer->is_aliased ||
           buffer->usage &
               (VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT |
                VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT);
}

bool overwrites_device_may_write(const Overwrites *overwrites, uint32_t resource, Range range) {
    bool may_be_anywhere = false;
    return written_until(overwrites, 0, range.begin, &may_be_anywhere) ||
           (may_be_anywhere && shaders_can_write(overwrites->device, resource));
}

static const char *doubt_on(const Device *device, const CommandRef *ref, const Access *access) {
    if (mem_failure_count())
        return "the layer ran out of memory and may have missed a write by the device";
    if (device->exported.count || device->doubt_position == UINT64_MAX)
        return "the host may have learnt that it finished in a way that the layer does not see";
    if (access->flags & ACCESS_EXACT)
        return nullptr;
    const char *reason = log_unobserved(ref->log, ref->index);
    return reason ? reason : "only bounds of what the dispatch reads are known";
}

// What has changed, of one shadow.
typedef struct {
    Range runs[MAX_CHANGES];
    uint32_t count;
    bool may_be_device; // A write that could not be placed was in flight too.
} Changes;

static void find_changes(const Overwrites *overwrites, const Pending *pending, const Shadow *shadow,
                         Changes *changes) {
    Range rest = shadow->range;
    for (uint32_t i = 0; i < MAX_RUNS_TRIED && rest.begin < rest.end; i++) {
        uint64_t offset = rest.begin - shadow->range.begin;
        Range run = first_difference(rest, shadow->before + offset, shadow->after + offset);
        if (!run.end || changes->count == MAX_CHANGES)
            return;
        uint64_t end =
            written_until(overwrites, pending->begin, run.begin, &changes->may_be_device);
        rest.begin = end ? end : run.end;
        if (!end)
            changes->runs[changes->count++] = run;
    }
}

// True if the access reads any of the changes.
static bool report(Overwrites *overwrites, const CommandRef *ref, const Access *access,
                   const Changes *changes, Call call) {
    Device *device = overwrites->device;
    Range part = {};
    for (const Range *run = changes->runs; run < changes->runs + changes->count; run++) {
        Range read = pattern_next_run(access_pattern(access), MAX(run->begin, access->range.begin));
        read.end = MIN(read.end, MIN(run->end, access->range.end));
        if (read.begin < read.end)
            part = (Range){part.end ? part.begin : read.begin, read.end};
    }
    if (!part.end || (changes->may_be_device && shaders_can_write(device, access->resource)))
        return false;
    constants_note_change(overwrites->constants, resource_by_id(device, access->resource));
    DispatchFinding finding = {
        device,
        "host_overwrite",
        "the host wrote while a dispatch was in flight",
        .first = {*ref, *access},
        .part = part,
        .cause = "these bytes changed after the submission, before the host had seen it finish",
        .cure = "wait for the submission's fence or timeline value before writing, or give each "
                "submission bytes of its own",
        .call = call,
        .is_race = true,
        .doubt = doubt_on(device, ref, access)};
    dispatch_finding_add(&finding);
    tally_not_cured(OBSTACLE_HOST, device, ref);
    return true;
}

static void report_readers(Overwrites *overwrites, const Batch *batch, const Changes *changes) {
    VEC_EACH (each, batch->logs) {
        const Log *log = *each;
        for (uint32_t i = 0; i < log->commands.count; i++) {
            const Command *command = &log->commands.items[i];
            CommandRef ref = {log, i, 0, batch->submission, batch->queue};
            for (uint32_t j = 0; command->kind == COMMAND_DISPATCH && j < command->count; j++) {
                const Access *access = &log->accesses.items[command->first + j];
                if (!class_writes(access->access_class) &&
                    report(overwrites, &ref, access, changes, batch->call))
                    break;
            }
        }
    }
}

static void compare_shadow(Overwrites *overwrites, Shadow *shadow) {
    if (!shadow->before || shadow->after)
        return;
    shadow->after = copy_of(overwrites, shadow);
    if (shadow->after && !memcmp(shadow->before, shadow->after, size_of(shadow->range))) {
        free(shadow->after);
        shadow->after = nullptr;
    }
}

static void pending_free(Overwrites *overwrites, Pending *pending) {
    VEC_EACH (shadow, pending->shadows)
        drop_shadow(overwrites, shadow);
    VEC_FREE(pending->shadows);
    VEC_FREE(pending->writes);
    free(pending);
}

void overwrites_finish(Overwrites *overwrites, const Batch *batch) {
    Pending *pending = pending_of(overwrites, batch);
    if (!pending)
        return;
    VEC_EACH (shadow, pending->shadows) {
        Changes changes = {};
        compare_shadow(overwrites, shadow);
        if (shadow->after)
            find_changes(overwrites, pending, shadow, &changes);
        if (changes.count)
            report_readers(overwrites, batch, &changes);
        drop_shadow(overwrites, shadow);
    }
    pending->end = ++overwrites->clock;
    DL_DELETE(overwrites->flying, pending);
    DL_APPEND(overwrites->landed, pending);
    // The last one stays, for overwrites_device_may_write().
    while ((pending = overwrites->landed)->next &&
           (!overwrites->flying || pending->end < overwrites->flying->begin)) {
        DL_DELETE(overwrites->landed, pending);
        pending_free(overwrites, pending);
    }
}

void overwrites_mapped(Overwrites *overwrites, const Memory *memory) {
    for (Pending *pending = overwrites->flying; pending; pending = pending->next)
        VEC_EACH (shadow, pending->shadows)
            if (shadow->memory == memory)
                take_shadow(overwrites, shadow);
}

void overwrites_unmapping(Overwrites *overwrites, const Memory *memory) {
    for (Pending *pending = overwrites->flying; pending; pending = pending->next)
        VEC_EACH (shadow, pending->shadows)
            if (shadow->memory == memory)
                compare_shadow(overwrites, shadow);
}

void overwrites_release(Overwrites *overwrites) {
    for (Pending *pending = overwrites->flying; pending; pending = pending->next) {
        for (uint32_t i = 0; pending->is_gated && i < pending->shadows.count; i++) {
            drop_shadow(overwrites, &pending->shadows.items[i]);
            take_shadow(overwrites, &pending->shadows.items[i]);
        }
    }
}

void overwrites_free(Overwrites *overwrites) {
    DL_CONCAT(overwrites->landed, overwrites->flying);
    for (Pending *pending = overwrites->landed, *next; pending; pending = next) {
        next = pending->next;
        pending_free(overwrites, pending);
    }
}
