#include "report/coverage.h"

#include <inttypes.h>

#include "base/memory_file.h"
#include "state/observations.h"

enum { MAX_OMISSIONS = 500, LINES_IN_SUMMARY = 8 };

static const char OUT_OF_MEMORY[] = "allocations of the layer failed, so some work was not checked";

typedef struct Omission {
    uint64_t key, count;
    const char *kind;
    char *message;
    char *command; // JSON members, or null.
    UT_hash_handle hh;
} Omission;

// Null unless the omission is new, and is then the caller's to describe.
static Omission *count(Coverage *coverage, uint64_t key, const char *kind) {
    Omission *omission;
    HASH_FIND(hh, coverage->all, &key, sizeof key, omission);
    if (omission) {
        omission->count++;
        return nullptr;
    }
    if (!(omission = NEW(Omission)))
        return nullptr;
    *omission = (Omission){key, 1, kind};
    HASH_ADD(hh, coverage->all, key, sizeof key, omission);
    if (omission->hh.tbl)
        return omission;
    free(omission);
    return nullptr;
}

void coverage_add(Coverage *coverage, const char *kind, const char *message) {
    Omission *omission = count(coverage, (uintptr_t)message, kind);
    if (omission)
        omission->message = mem_copy_text(message);
}

void coverage_add_unresolved(Coverage *coverage, Device *device, const CommandRef *ref) {
    const Command *command = command_of(ref);
    const Shader *shader = command_shader(command);
    const Analysis *analysis = shader ? shader->analysis : nullptr;
    (*(command->kind == COMMAND_DISPATCH ? &coverage->unresolved_dispatches
                                         : &coverage->unresolved_others))++;
    uint64_t key = hash_mix(hash_mix((uintptr_t)command->unresolved, (uintptr_t)command->name),
                            analysis ? analysis->hash : 0);
    Omission *omission;
    HASH_FIND(hh, coverage->all, &key, sizeof key, omission);
    if (!omission && HASH_COUNT(coverage->all) >= MAX_OMISSIONS) {
        coverage_add(coverage, "unresolved",
                     "further commands with accesses that cannot be placed");
        return;
    }
    if (!(omission = count(coverage, key, "unresolved")))
        return;
    MemoryFile message, members;
    if (memory_file_open(&message)) {
        bool is_predicted = log_predicted(ref->log, ref->index).unresolved == command->unresolved;
        const char *detail = analysis && is_predicted ? analysis->info->unresolved : nullptr;
        command_print(message.file, device, &(CommandRef){ref->log, ref->index});
        fprintf(message.file, ": %s", detail ? detail : command->unresolved);
    }
    if (memory_file_open(&members))
        command_write_json(&(Json){members.file}, device, ref);
    omission->message = memory_file_close(&message);
    omission->command = memory_file_close(&members);
}

static void write_omission(Json *json, const Omission *omission) {
    json_open_object(json, nullptr);
    json_text(json, "kind", omission->kind);
    json_uint(json, "count", omission->count);
    json_text(json, "message", omission->message ? omission->message : omission->kind);
    if (omission->command) {
        json_open_object(json, "first");
        fputs(omission->command, json->file);
        json_close_object(json);
    }
    json_close_object(json);
}

void coverage_write_json(Json *json, const char *key, const Coverage *coverage) {
    json_open_array(json, key);
    if (mem_failure_count())
        write_omission(json, &(Omission){.count = mem_failure_count(),
                                         .kind = "out_of_memory",
                                         .message = (char *)OUT_OF_MEMORY});
    for (const Omission *omission = coverage->all; omission; omission = omission->hh.next)
        write_omission(json, omission);
    json_close_array(json);
}

void coverage_print(FILE *file, const Coverage *coverage) {
    if (mem_failure_count())
        fprintf(file, "\n  not checked: %" PRIu64 "x %s", mem_failure_count(), OUT_OF_MEMORY);
    const Omission *omission = coverage->all;
    for (uint32_t i = 0; omission && i < LINES_IN_SUMMARY; i++, omission = omission->hh.next)
        fprintf(file, "\n  not checked: %" PRIu64 "x %s", omission->count,
                omission->message ? omission->message : omission->kind);
    if (omission)
        fprintf(file, "\n  not checked: %u more kinds, in the report",
                HASH_COUNT(coverage->all) - LINES_IN_SUMMARY);
}
