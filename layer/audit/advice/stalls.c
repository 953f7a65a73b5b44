// The host's side: when it submitted, where it waited, and which waits left the device idle.
#include <inttypes.h>

#include "audit/advice/adviser.h"
#include "audit/audit.h"
#include "base/duration.h"
#include "state/queue.h"

enum {
    MAX_LISTED = 500, // Submissions in the timeline, and waits.
    MAX_WAIT_SITES = 100,
    READ_BACK_COMMANDS = 4,
    PROMPT_NS = 20000,  // A wait that returns sooner did not block.
    BUSY_NS = 10000000, // Beside this much work on one side, a hundredth on the other is no matter.
};

// The time from the last submission to the next is the host's own work, the wait, and the gap.
static bool is_worth_telling(const HostWaits *host, uint64_t gap_ns) {
    uint64_t trip_ns = host->drain.end_ns - MIN(host->last_submit_ns, host->drain.end_ns);
    if (trip_ns < BUSY_NS && gap_ns < BUSY_NS)
        return true;
    return host->blocked_ns > PROMPT_NS && MIN(trip_ns, gap_ns) * 100 > MAX(trip_ns, gap_ns);
}

static void add_stall(HostWaits *host, uint64_t gap_ns) {
    WaitSite *site = &host->sites.items[host->drain.site];
    uint64_t trip_ns = host->drain.end_ns - MIN(host->last_submit_ns, host->drain.end_ns);
    site->shortest_trip_ns = site->stalls++ ? MIN(site->shortest_trip_ns, trip_ns) : trip_ns;
    site->stall_blocked_ns += host->blocked_ns;
    site->idle_ns += gap_ns;
    site->overlappable_ns += MIN(gap_ns, host->blocked_ns);
    if (!host->is_listing)
        return;
    host->submissions.items[host->submissions.count - 1].stall_site = host->drain.site;
    for (uint32_t i = host->waits.count; i-- && host->waits.items[i].end_ns >= host->drain.end_ns;)
        host->waits.items[i].is_stall = host->waits.items[i].end_ns == host->drain.end_ns;
}

static void add_submission(HostWaits *host, const Batch *batch) {
    uint64_t gap_ns = batch->submit_ns - host->drain.end_ns;
    if (host->drain.is_stall && batch->submit_ns >= host->drain.end_ns &&
        is_worth_telling(host, gap_ns))
        add_stall(host, gap_ns);
    host->drain.is_stall = false;
    host->blocked_ns = 0;
    host->is_busy = true;
    host->submission_count++;
    host->last_number = batch->submission;
    host->last_submit_ns = batch->submit_ns;
    host->is_listing =
        host->submissions.count < MAX_LISTED && audit_in_window(batch) &&
        VEC_PUSH(host->submissions,
                 (Submission){batch->submission, batch->submit_ns, .queue = batch->queue,
                              .queue_number = batch->queue->number, .stall_site = NO_INDEX});
}

void stalls_add_execution(Adviser *adviser, const Batch *batch, const Execution *execution) {
    HostWaits *host = &adviser->host;
    if (batch->submission != host->last_number)
        add_submission(host, batch);
    uint64_t last = execution->first_position + execution->command_count - 1;
    host->last_positions[batch->queue->timeline->index] = last;
    if (host->is_listing) {
        Submission *submission = &host->submissions.items[host->submissions.count - 1];
        submission->last_position = last;
        submission->dispatches += execution->log->dispatch_count;
    }
}

static bool host_saw(const Device *device, const Queue *queue, uint64_t position) {
    const Timeline *timeline = queue->timeline;
    if (!timeline || !timeline->used_classes) // It has touched nothing yet.
        return true;
    EACH_BIT (access_class, timeline->used_classes) {
        uint32_t lane = timeline->class_lanes[access_class];
        if (lane < device->host.count && device->host.items[lane] > position)
            return true;
    }
    return false;
}

static bool is_drained(const HostWaits *host, const Device *device) {
    VEC_EACH (queue, device->queue_list) {
        uint64_t last = (*queue)->timeline ? host->last_positions[(*queue)->timeline->index] : 0;
        if (last && !host_saw(device, *queue, last))
            return false;
    }
    return !device->parked_count;
}

static bool note_mapped_write(WaitSite *site, Device *device, const Access *access) {
    const Resource *buffer = resource_by_id(device, access->resource);
    if (!buffer || buffer->is_image || !class_writes(access->access_class))
        return false;
    lock_acquire(&device->memory_lock);
    bool is_mapped = buffer->memory && buffer->memory->host_pointer;
    site->is_uncached =
        is_mapped && !(buffer->memory->properties & VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
    lock_release(&device->memory_lock);
    if (is_mapped) {
        ResourceInfo info = resource_describe(device, access->resource, access->range.begin);
        site->read_back = info.name ? mem_format("the mapped buffer \"%s\"", info.name)
                                    : mem_copy_text("a mapped buffer");
        free(info.name);
    }
    return is_mapped;
}

// The host's reads cannot be seen, so this goes by what the awaited work wrote last.
static void find_read_back(WaitSite *site, Device *device) {
    const Execution *execution = &device->recent[(device->execution_count - 1) % RECENT_EXECUTIONS];
    const Log *log = execution->log;
    if (!log->first_position || log->first_position > execution->first_position)
        return;
    uint32_t left = READ_BACK_COMMANDS;
    for (uint32_t i = log->commands.count; i-- && left--;) {
        const Command *command = &log->commands.items[i];
        for (uint32_t j = 0; command_is_work(command) && j < command->count; j++)
            if (note_mapped_write(site, device, &log->accesses.items[command->first + j]))
                return;
    }
}

static WaitSite *site_of(HostWaits *host, const HostCall *call) {
    VEC_EACH (site, host->sites)
        if (site->call.site == call->site && site->call.name == call->name)
            return site;
    return host->sites.count < MAX_WAIT_SITES && VEC_PUSH(host->sites, (WaitSite){*call})
               ? &host->sites.items[host->sites.count - 1]
               : nullptr;
}

static bool mark_seen(HostWaits *host, const Device *device, uint64_t now_ns) {
    bool has_news = false;
    for (uint32_t i = host->first_unseen; i < host->submissions.count; i++) {
        Submission *submission = &host->submissions.items[i];
        if (!submission->seen_ns &&
            host_saw(device, submission->queue, submission->last_position)) {
            submission->seen_ns = MAX(now_ns, submission->submit_ns);
            has_news = true;
        }
        host->first_unseen += submission->seen_ns && i == host->first_unseen;
    }
    return has_news;
}

void stalls_add_wait(Adviser *adviser, Device *device, const HostCall *call) {
    HostWaits *host = &adviser->host;
    WaitSite *site = host->is_busy ? site_of(host, call) : nullptr;
    if (!site)
        return;
    Wait wait = {call->begin_ns, call->end_ns, (uint32_t)(site - host->sites.items)};
    uint64_t blocked_ns = call->end_ns - call->begin_ns;
    site->calls++;
    site->blocked_ns += blocked_ns;
    host->blocked_ns += blocked_ns;
    bool has_news = mark_seen(host, device, call->end_ns);
    if ((has_news || (host->is_listing && blocked_ns > PROMPT_NS)) &&
        host->waits.count < MAX_LISTED)
        (void)VEC_PUSH(host->waits, wait);
    if (!is_drained(host, device))
        return;
    host->is_busy = false;
    host->drain = wait;
    host->drain.is_stall = true;
    if (!site->has_drained)
        find_read_back(site, device);
    site->has_drained = true;
}

static void describe(Advice *advice, const WaitSite *site) {
    free(advice->title);
    free(advice->evidence);
    free(advice->cure);
    advice->count = site->stalls;
    advice->blocked_ns = site->stall_blocked_ns;
    advice->idle_ns = site->idle_ns;
    // The way to the device and back is paid once for each wait, however much work it carries.
    double latency_ns = (double)site->shortest_trip_ns - site->least_busy_ns;
    advice->at_stake_ns = (double)site->overlappable_ns;
    if (site->least_busy_ns > 0 && latency_ns > 0)
        advice->at_stake_ns += latency_ns * (double)site->stalls;
    advice->title =
        mem_format("%s leaves the device idle until the next submission", site->call.name);
    advice->evidence = mem_format(
        "%" PRIu64 " times the host waited for all work, %s in all, and the device then had "
        "nothing to do for at least %s%s%s",
        site->stalls, duration_text((double)site->stall_blocked_ns).text,
        duration_text((double)site->idle_ns).text,
        site->read_back ? "; the work ends by writing " : "",
        site->read_back ? site->read_back : "");
    advice->cure = mem_format(
        "submit the next work before waiting for the last, with a second set of what the host %s%s",
        site->read_back ? "reads or rewrites" : "rewrites, or make one submission of them",
        site->is_uncached ? "; if the host reads that buffer, give it HOST_CACHED memory" : "");
}

void stalls_prepare(Adviser *adviser) {
    VEC_EACH (site, adviser->host.sites) {
        if (site->stalls < MIN_STALLS)
            continue;
        advice_count(adviser, ADVICE_HOST_STALL, nullptr, nullptr, site->call.site);
        Advice *advice = advice_find(adviser, ADVICE_HOST_STALL, nullptr, site->call.site);
        if (advice)
            describe(advice, site);
    }
}

static void write_sites(Json *json, const HostWaits *host) {
    json_open_array(json, "wait_sites");
    VEC_EACH (site, host->sites) {
        json_open_object(json, nullptr);
        json_text(json, "command", site->call.name);
        site_write_json(json, "site", site->call.site);
        json_uint(json, "calls", site->calls);
        json_uint(json, "blocked_ns", site->blocked_ns);
        json_uint(json, "stalls", site->stalls);
        json_uint(json, "idle_ns", site->idle_ns);
        json_text(json, "read_back", site->read_back);
        json_close_object(json);
    }
    json_close_array(json);
}

void stalls_write_json(Json *json, const Adviser *adviser) {
    const HostWaits *host = &adviser->host;
    if (!host->submission_count)
        return;
    uint64_t origin = UINT64_MAX;
    VEC_EACH (submission, host->submissions)
        origin = MIN(origin, submission->submit_ns);
    json_open_object(json, nullptr);
    json_uint(json, "device", adviser->device);
    json_uint(json, "left_out_submissions", host->submission_count - host->submissions.count);
    json_open_array(json, "submissions");
    VEC_EACH (submission, host->submissions) {
        json_open_object(json, nullptr);
        json_uint(json, "number", submission->number);
        json_uint(json, "queue", submission->queue_number);
        json_uint(json, "dispatches", submission->dispatches);
        json_uint(json, "submit_ns", submission->submit_ns - origin);
        if (submission->seen_ns)
            json_uint(json, "seen_ns", submission->seen_ns - origin);
        json_close_object(json);
    }
    json_close_array(json);
    json_open_array(json, "waits");
    VEC_EACH (wait, host->waits) {
        json_open_object(json, nullptr);
        json_uint(json, "site", wait->site);
        json_uint(json, "begin_ns", MAX(wait->begin_ns, origin) - origin);
        json_uint(json, "end_ns", MAX(wait->end_ns, origin) - origin);
        if (wait->is_stall)
            json_bool(json, "stall", true);
        json_close_object(json);
    }
    json_close_array(json);
    write_sites(json, host);
    json_close_object(json);
}
