#include "active/observe/finding.h"

#include "base/memory_file.h"
#include "base/settings.h"
#include "report/report.h"
#include "state/suppress.h"

// Shows sides as those of a race do.
static Race race_for(const DispatchFinding *finding) {
    return (Race){finding->device, .earlier = finding->first,
                  .later = finding->second.ref.log ? finding->second : finding->first};
}

static const char *certainty_of(const DispatchFinding *finding) {
    return finding->doubt ? "possible" : "certain";
}

static char *title_of(const DispatchFinding *finding, const ResourceInfo *resource) {
    MemoryFile memory;
    if (!memory_file_open(&memory))
        return nullptr;
    if (finding->is_race)
        fprintf(memory.file, "%s race (%s, %s) on ", certainty_of(finding), finding->kind,
                finding->title);
    else
        fprintf(memory.file, "advice: %s, on ", finding->title);
    resource_print(memory.file, resource);
    fputs(", ", memory.file);
    resource_print_part(memory.file, resource, finding->part);
    return memory_file_close(&memory);
}

static char *message_of(const DispatchFinding *finding, const char *title) {
    MemoryFile memory;
    if (!memory_file_open(&memory))
        return nullptr;
    Race race = race_for(finding);
    fputs(title, memory.file);
    if (finding->first.ref.log)
        race_side_print(memory.file, &race, &finding->first);
    if (finding->second.ref.log)
        race_side_print(memory.file, &race, &finding->second);
    if (finding->writer.name)
        fprintf(memory.file, "\n  write: %s\n      at %s", finding->writer.name,
                site_text(finding->writer.site));
    if (finding->call.name)
        fprintf(memory.file, "\n  host: %s\n      at %s", finding->call.name,
                site_text(finding->call.site));
    if (finding->doubt)
        fprintf(memory.file, "\n  not certain: %s", finding->doubt);
    fprintf(memory.file, "\n  cause: %s\n  cure: %s", finding->cause, finding->cure);
    return memory_file_close(&memory);
}

static void write_call(Json *json, const char *key, Call call) {
    if (!call.name)
        return;
    json_open_object(json, key);
    json_text(json, "command", call.name);
    site_write_json(json, "site", call.site);
    json_close_object(json);
}

static char *members_of(const DispatchFinding *finding, const FindingText *text,
                        const ResourceInfo *resource, uint64_t fingerprint) {
    MemoryFile memory;
    if (!memory_file_open(&memory))
        return nullptr;
    Json json = {memory.file};
    Race race = race_for(finding);
    json_text(&json, "kind", finding->kind);
    json_text(&json, "certainty", certainty_of(finding));
    json_hex(&json, "fingerprint", fingerprint);
    json_text(&json, "title", text->title);
    json_text(&json, "message", text->message);
    json_uint(&json, "device", finding->device->number);
    resource_write_json(&json, "resource", resource, finding->part);
    if (finding->first.ref.log)
        race_side_write_json(&json, "first", &race, &finding->first);
    if (finding->second.ref.log)
        race_side_write_json(&json, "second", &race, &finding->second);
    write_call(&json, "first", finding->writer);
    write_call(&json, "host", finding->call);
    json_text(&json, "doubt", finding->doubt);
    json_text(&json, "cause", finding->cause);
    json_text(&json, "cure", finding->cure);
    return memory_file_close(&memory);
}

static uint64_t fingerprint_of(const DispatchFinding *finding) {
    uint64_t hash = hash_text(0, finding->kind);
    hash =
        command_fingerprint(command_fingerprint(hash, &finding->first.ref), &finding->second.ref);
    if (finding->writer.name)
        hash = hash_mix(hash_mix(hash, site_fingerprint(finding->writer.site)),
                        site_fingerprint(finding->call.site));
    return hash;
}

static void describe(Findings *findings, Finding *known, const DispatchFinding *finding) {
    uint64_t fingerprint = fingerprint_of(finding);
    ResourceInfo resource = resource_describe(finding->device, finding->first.access.resource,
                                              finding->first.access.range.begin);
    FindingText text = {title_of(finding, &resource)};
    if (text.title && (text.message = message_of(finding, text.title)))
        text.members = members_of(finding, &text, &resource, fingerprint);
    if (!text.members)
        finding_text_free(&text);
    known->is_race = finding->is_race;
    known->is_certain = !finding->doubt;
    known->is_suppressed =
        finding_is_suppressed(finding->kind, fingerprint) ||
        patterns_match(settings.suppress, resource.name) ||
        command_is_suppressed(&finding->first.ref) || command_is_suppressed(&finding->second.ref) ||
        site_is_suppressed(finding->writer.site) || site_is_suppressed(finding->call.site);
    findings_set_text(findings, known, text);
    free(resource.name);
}

static uint64_t hash_command(uint64_t hash, const CommandRef *ref) {
    const Command *command = command_of(ref);
    const Shader *shader = command ? command_shader(command) : nullptr;
    hash = hash_mix(hash, command ? command->site : 0);
    return hash_mix(hash, shader && shader->analysis ? shader->analysis->hash : 0);
}

void dispatch_finding_add(const DispatchFinding *finding) {
    uint64_t cause = hash_mix(hash_text(finding->writer.site, finding->kind), finding->call.site);
    cause = hash_command(hash_command(cause, &finding->first.ref), &finding->second.ref);
    Findings *findings = report_lock_findings();
    Finding *known = findings_count(findings, cause);
    if (known && (!known->text.members || (!known->is_certain && !finding->doubt)))
        describe(findings, known, finding);
    report_unlock_findings();
}
