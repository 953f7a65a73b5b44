#include "active/steer/tally.h"

#include <inttypes.h>

#include "active/steer/steer.h"
#include "base/memory_file.h"
#include "report/report.h"
#include "state/describe.h"

enum { MAX_ENTRIES = 1000, ENTRIES_IN_SUMMARY = 5 };

typedef enum { PLACE_COMMAND, PLACE_SECONDARY, PLACE_COMMAND_BUFFER } Place;

typedef struct {
    const char *name, *message;
} Explanation;

static const char *const PLACES[] = {"command", "secondary", "command_buffer"};

static const Explanation REASONS[REASON_COUNT] = {
    {"race", "it races with earlier work"},
    {"late_descriptors", "descriptors were not known while recording"},
    {"unresolved", "it or earlier work has accesses that cannot be placed"},
    {"render_pass", "the draws of a render pass were not known in time"},
    {"unanalysed", "its submission went to the driver before it could be analysed"},
    {"limit", "the layer ran out of memory or history"},
};

static const Explanation OBSTACLES[OBSTACLE_COUNT] = {
    {"queues", "the two sides are not on one queue, so it takes a semaphore or a fence"},
    {"host", "the host overwrites data in flight, so it takes a wait or a second buffer"},
    {"recorded", "both sides are in one command buffer, where no barrier could go in time"},
    {"submission", "a barrier could not be added to a submission"},
};

// All insertions, or races that were left, with one cause.
typedef struct {
    uint64_t key, count;
    const char *command_name, *message;
    SiteId site;
    char *members; // JSON, without braces.
    UT_hash_handle hh;
} Entry;

typedef struct {
    Entry *insertions, *not_cured;
    uint64_t inserted_count, not_cured_count, held_count, restored_count, serializing_count,
        host_count;
} Tally;

static Lock lock = LOCK_INITIALIZER; // Taken after a device's.
static Tally tally;

static uint64_t key_of(const Command *command, uint64_t detail) {
    const Shader *shader = command ? command_shader(command) : nullptr;
    uint64_t key = hash_mix(detail + 1, shader && shader->analysis ? shader->analysis->hash : 0);
    return command ? hash_mix(hash_mix(key, command->site), (uintptr_t)command->name) : key;
}

// Counts one occurrence. Returns the entry if it is new, and then has opened `members` for it.
static Entry *count(Entry **table, const Command *command, uint64_t detail, MemoryFile *members) {
    uint64_t key = key_of(command, detail);
    Entry *entry;
    HASH_FIND_BYHASHVALUE(hh, *table, &key, sizeof key, (unsigned)key, entry);
    if (LIKELY(entry)) {
        entry->count++;
        return nullptr;
    }
    if (HASH_COUNT(*table) >= MAX_ENTRIES || !(entry = NEW(Entry)))
        return nullptr;
    *entry =
        (Entry){key, 1, command ? command->name : nullptr, .site = command ? command->site : 0};
    HASH_ADD_BYHASHVALUE(hh, *table, key, sizeof key, (unsigned)key, entry);
    if (entry->hh.tbl)
        return memory_file_open(members) ? entry : nullptr;
    free(entry);
    return nullptr;
}

static void finish_entry(Entry *entry, MemoryFile *members, Json *json, Explanation why,
                         Device *device, const CommandRef *command) {
    json_text(json, "reason", why.name);
    json_text(json, "message", why.message);
    if (command) {
        json_open_object(json, "command");
        command_write_json(json, device, command);
        json_close_object(json);
    }
    entry->message = why.message;
    entry->members = memory_file_close(members);
}

static void count_insertion(const Batch *batch, const Log *log, const Recording *recording,
                            const Edit *edit, Place place) {
    MemoryFile members;
    tally.inserted_count++;
    Entry *entry = count(&tally.insertions, &log->commands.items[edit->cause],
                         place << 16 | edit->reason << 8 | edit->width, &members);
    if (LIKELY(!entry))
        return;
    Json json = {members.file};
    json_text(&json, "ahead_of", PLACES[place]);
    if (recording)
        json_uint(&json, "dispatch", recording_dispatch_number(recording, log, edit->cause));
    json_text(&json, "code", insert_code(edit->width));
    finish_entry(entry, &members, &json, REASONS[edit->reason], batch->queue->device,
                 &(CommandRef){log, edit->cause, 0, batch->submission, batch->queue});
}

void tally_execution(const Batch *batch, const Log *log, const Recording *recording) {
    if (!recording->edits.count && !recording->serializing_count)
        return;
    lock_acquire(&lock);
    tally.serializing_count += recording->serializing_count;
    VEC_EACH (edit, recording->edits) {
        tally.held_count += edit->kind == EDIT_HELD;
        tally.restored_count += edit->kind == EDIT_RESTORED;
        if (edit->kind == EDIT_INSERTED && edit->cause < log->commands.count)
            count_insertion(batch, log, recording, edit,
                            edit->is_ahead_of_secondary ? PLACE_SECONDARY : PLACE_COMMAND);
    }
    lock_release(&lock);
}

void tally_boundary(const Batch *batch, const Boundary *place, const Boundary *cause) {
    lock_acquire(&lock);
    if (place->restores)
        tally.restored_count++;
    else
        count_insertion(
            batch, cause->log, cause->recording,
            &(Edit){.cause = place->cause, .reason = place->reason, .width = place->width},
            PLACE_COMMAND_BUFFER);
    lock_release(&lock);
}

void tally_host_barrier() {
    lock_acquire(&lock);
    tally.host_count++;
    lock_release(&lock);
}

void tally_not_cured(Obstacle obstacle, Device *device, const CommandRef *command) {
    MemoryFile members;
    if (!steer_is_on())
        return;
    lock_acquire(&lock);
    tally.not_cured_count++;
    Entry *entry =
        count(&tally.not_cured, command ? command_of(command) : nullptr, obstacle, &members);
    if (entry)
        finish_entry(entry, &members, &(Json){members.file}, OBSTACLES[obstacle], device, command);
    lock_release(&lock);
}

static void write_totals(Json *json) {
    lock_acquire(&lock);
    json_uint(json, "inserted_barriers", tally.inserted_count);
    lock_release(&lock);
}

static void write_entries(Json *json, const char *key, const Entry *entry) {
    json_open_array(json, key);
    for (; entry; entry = entry->hh.next) {
        if (!entry->members)
            continue;
        json_open_object(json, nullptr);
        json_uint(json, "count", entry->count);
        fprintf(json->file, ",%s", entry->members);
        json_close_object(json);
    }
    json_close_array(json);
}

static void write_sections(Json *json) {
    if (!steer_is_on())
        return;
    lock_acquire(&lock);
    json_open_object(json, "steering");
    json_uint(json, "held_barriers", tally.held_count);
    json_uint(json, "restored_barriers", tally.restored_count);
    json_uint(json, "serializing_barriers", tally.serializing_count);
    json_uint(json, "host_barriers", tally.host_count);
    write_entries(json, "insertions", tally.insertions);
    write_entries(json, "not_cured", tally.not_cured);
    json_close_object(json);
    lock_release(&lock);
}

static void print_entries(FILE *file, const char *preposition, const Entry *entry) {
    for (int shown = 0; entry && shown < ENTRIES_IN_SUMMARY; entry = entry->hh.next, shown++) {
        fprintf(file, "\n    %" PRIu64 "x", entry->count);
        if (entry->command_name)
            fprintf(file, " %s %s at %s", preposition, entry->command_name, site_text(entry->site));
        if (entry->message)
            fprintf(file, ": %s", entry->message);
    }
    if (entry)
        fputs("\n    and more in the report", file);
}

static void summarize(FILE *file) {
    lock_acquire(&lock);
    if (tally.serializing_count || settings.mode == MODE_SERIALIZE)
        fprintf(file, "\n  full barriers added: %" PRIu64, tally.serializing_count);
    if (settings.mode == MODE_RELAX)
        fprintf(file, "\n  barriers held back: %" PRIu64 ", and put in their place: %" PRIu64,
                tally.held_count, tally.restored_count);
    if (settings.mode == MODE_FIX || settings.mode == MODE_RELAX)
        fprintf(file, "\n  barriers inserted: %" PRIu64, tally.inserted_count);
    print_entries(file, "for", tally.insertions);
    if (tally.not_cured_count)
        fprintf(file, "\n  races that no barrier has cured: %" PRIu64, tally.not_cured_count);
    print_entries(file, "in", tally.not_cured);
    lock_release(&lock);
}

static void restart() {
    [[maybe_unused]] static Tally parents; // Still reachable, for leak checkers.
    parents = tally;
    tally = (Tally){};
    lock_init(&lock);
}

void tally_start() {
    static const ReportPart PART = {.write_totals = write_totals,
                                    .write_sections = write_sections,
                                    .summarize = summarize,
                                    .restart = restart};
    report_add_part(&PART);
}
