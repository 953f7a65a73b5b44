#include "report/race_text.h"

#include <inttypes.h>

#include "base/memory_file.h"
#include "base/settings.h"
#include "report/gap.h"
#include "state/suppress.h"

enum { FRAMES_IN_MESSAGE = 3 };

typedef void RacePrinter(FILE *file, const Race *race);

static char *printed(RacePrinter *print, const Race *race) {
    MemoryFile memory;
    if (memory_file_open(&memory))
        print(memory.file, race);
    return memory_file_close(&memory);
}

static ResourceInfo resource_of(const Race *race, const RaceSide *side) {
    return resource_describe(race->device, side->access.resource, side->access.range.begin);
}

// A wildcard has no resource of its own.
static const RaceSide *naming_side(const Race *race) {
    return race->later.access.resource ? &race->later : &race->earlier;
}

static const char *verb_of(const RaceSide *side) {
    if (side->access.access_class == CLASS_TRANSITION)
        return "transition";
    if (side->access.flags & ACCESS_ATOMIC)
        return "atomic";
    return class_writes(side->access.access_class) ? "write" : "read";
}

static const char *certainty_of(const Race *race) {
    return race->is_certain ? "certain" : "possible";
}

// Its word offset in the module.
static uint32_t instruction_of(const RaceSide *side) {
    return side->has_witness ? side->witness.instruction : race_side_slot(side)->instruction;
}

static bool source_of(const RaceSide *side, SourceLine *line) {
    const PlanSlot *slot = race_side_slot(side);
    if (!slot)
        return false;
    const ShaderCode *code = command_shader(command_of(&side->ref))->analysis->code;
    return spirv_source_line(code->words, code->word_count, instruction_of(side), line);
}

static void print_title(FILE *file, const Race *race) {
    static const char *const PHRASES[] = {"read after write", "write after write",
                                          "write after read"};
    if (race->kind == HAZARD_UNNAMED_WRITE)
        fputs("advice: a barrier does not name the write that follows it, on ", file);
    else
        fprintf(file, "%s race (%s, %s) on ", certainty_of(race), hazard_kind_name(race->kind),
                PHRASES[race->kind]);
    if (!naming_side(race)->access.resource) {
        fputs("the elements of a descriptor array", file);
        return;
    }
    ResourceInfo resource = resource_of(race, naming_side(race));
    resource_print(file, &resource);
    fputs(", ", file);
    resource_print_part(file, &resource, race->overlap);
    free(resource.name);
}

static void print_frames(FILE *file, SiteId site) {
    const SiteFrame *frames;
    uint32_t count = site_frames(site, &frames);
    fprintf(file, "\n      at %s", site_text(site));
    for (uint32_t i = 1; i < MIN(count, FRAMES_IN_MESSAGE) && frames[i].file; i++)
        fprintf(file, "\n      from %s:%u", frames[i].file, frames[i].line);
}

void race_side_print(FILE *file, const Race *race, const RaceSide *side) {
    const PlanSlot *slot = race_side_slot(side);
    const Probe *probe = race_side_probe(side);
    fprintf(file, "\n  %s: ", verb_of(side));
    command_print(file, race->device, &side->ref);
    if (side->ref.log)
        print_frames(file, command_of(&side->ref)->site);
    if (side->access.resource && side->access.resource != naming_side(race)->access.resource) {
        ResourceInfo alias = resource_of(race, side);
        fputs("\n      through ", file);
        resource_print(file, &alias);
        fputs(", which has the same memory", file);
        free(alias.name);
    }
    if (probe && slot->target == TARGET_ADDRESS)
        fputs("\n      a pointer", file);
    else if (slot && slot->target == TARGET_ADDRESS)
        fprintf(file, "\n      the pointer at push constant offset %u", slot->pointer_offset);
    else if (slot)
        fprintf(file, "\n      set %u, binding %u", slot->set, slot->binding);
    if (slot && slot->name && *slot->name)
        fprintf(file, " (%s)", slot->name);
    if (side->has_witness)
        fprintf(file, ", invocation (%u, %u, %u)", side->witness.invocation[0],
                side->witness.invocation[1], side->witness.invocation[2]);
    SourceLine line;
    if (source_of(side, &line))
        fprintf(file, "\n      %s:%u%s%s", *line.file ? line.file : "line", line.line,
                *line.text ? ": " : "", line.text);
    else if (probe && probe->instruction_count > 1)
        fprintf(file, "\n      one of %u instructions, the first at byte 0x%x of the SPIR-V",
                probe->instruction_count, instruction_of(side) * 4);
    else if (slot && settings.access == ACCESS_OBSERVED)
        fprintf(file, "\n      the instruction at byte 0x%x of the SPIR-V",
                instruction_of(side) * 4);
}

static void print_shared(FILE *file, const Race *race) {
    ResourceInfo resource = resource_of(race, naming_side(race));
    resource_print_address(file, &resource, race->shared_address);
    free(resource.name);
}

static void print_indented(FILE *file, const char *text) {
    for (; text && *text; text++) {
        fputc(*text, file);
        if (*text == '\n')
            fputs("      ", file);
    }
}

void race_side_write_json(Json *json, const char *key, const Race *race, const RaceSide *side) {
    const ClassInfo *info = &class_info[side->access.access_class];
    const PlanSlot *slot = race_side_slot(side);
    json_open_object(json, key);
    command_write_json(json, race->device, &side->ref);
    json_text(json, "effect", verb_of(side));
    if (side->access.access_class < CLASS_TRANSITION) {
        json_text(json, "stage", info->stage_name);
        json_text(json, "access", info->access_name);
    }
    if (side->access.resource) {
        ResourceInfo resource = resource_of(race, side);
        resource_write_json(json, "resource", &resource, side->access.range);
        free(resource.name);
    }
    if (slot && slot->target != TARGET_ADDRESS) {
        json_uint(json, "set", slot->set);
        json_uint(json, "binding", slot->binding);
    }
    json_text(json, "variable", slot ? slot->name : nullptr);
    if (slot)
        json_uint(json, "instruction", (uint64_t)instruction_of(side) * 4);
    if (race_side_probe(side))
        json_uint(json, "observed_instructions", race_side_probe(side)->instruction_count);
    if (side->has_witness) {
        json_open_array(json, "invocation");
        for (int axis = 0; axis < 3; axis++)
            json_uint(json, nullptr, side->witness.invocation[axis]);
        json_close_array(json);
    }
    SourceLine line;
    if (source_of(side, &line)) {
        json_open_object(json, "source");
        json_text(json, "file", line.file);
        json_uint(json, "line", line.line);
        json_text(json, "text", line.text);
        json_close_object(json);
    }
    json_close_object(json);
}

static const Analysis *dispatch_analysis(const RaceSide *side) {
    const Command *command = command_of(&side->ref);
    const Shader *shader =
        command && command->kind == COMMAND_DISPATCH ? command_shader(command) : nullptr;
    return shader ? shader->analysis : nullptr;
}

// The settings that would tell whether a possible race is one. Null if none would.
static char *settling_settings(const Race *race) {
    const Analysis *first = dispatch_analysis(&race->earlier);
    const Analysis *second = dispatch_analysis(&race->later);
    bool is_loose = (first && !(race->earlier.access.flags & ACCESS_EXACT)) ||
                    (second && !(race->later.access.flags & ACCESS_EXACT));
    if (!race->is_about_bytes || !is_loose || settings.access == ACCESS_OBSERVED)
        return nullptr;
    char other[18] = "";
    if (first && second && first != second)
        snprintf(other, sizeof other, ",%016" PRIx64, second->hash);
    return mem_format("VKDEPS_ACCESS=observed VKDEPS_FILTER_SHADER=%016" PRIx64 "%s",
                      (first ? first : second)->hash, other);
}

typedef struct {
    char *shared, *gap, *cure, *settle;
} Explanation;

static char *message_of(const Race *race, const char *title, const Explanation *explanation) {
    MemoryFile memory;
    if (!memory_file_open(&memory))
        return nullptr;
    fputs(title, memory.file);
    race_side_print(memory.file, race, &race->earlier);
    race_side_print(memory.file, race, &race->later);
    if (explanation->shared)
        fprintf(memory.file, "\n  both touch %s", explanation->shared);
    else if (!race->is_certain)
        fprintf(memory.file, "\n  not certain: %s", race->doubt);
    if (explanation->settle)
        fprintf(memory.file, "\n  to find out, run with %s", explanation->settle);
    fprintf(memory.file, "\n  cause: %s\n  cure: ", explanation->gap);
    print_indented(memory.file, explanation->cure);
    return memory_file_close(&memory);
}

static char *members_of(const Race *race, uint64_t fingerprint, const FindingText *text,
                        const Explanation *explanation) {
    MemoryFile memory;
    if (!memory_file_open(&memory))
        return nullptr;
    Json json = {memory.file};
    json_text(&json, "kind", hazard_kind_name(race->kind));
    json_text(&json, "certainty", certainty_of(race));
    json_hex(&json, "fingerprint", fingerprint);
    json_text(&json, "title", text->title);
    json_text(&json, "message", text->message);
    json_uint(&json, "device", race->device->number);
    if (naming_side(race)->access.resource) {
        ResourceInfo resource = resource_of(race, naming_side(race));
        resource_write_json(&json, "resource", &resource, race->overlap);
        free(resource.name);
    }
    race_side_write_json(&json, "first", race, &race->earlier);
    race_side_write_json(&json, "second", race, &race->later);
    json_text(&json, "shared", explanation->shared);
    json_text(&json, "doubt", race->is_certain ? nullptr : race->doubt);
    json_text(&json, "settle", explanation->settle);
    json_text(&json, "cause", explanation->gap);
    json_text(&json, "cure", explanation->cure);
    if (race->later.ref.queue && race->later.ref.queue == race->earlier.ref.queue) {
        json_open_object(&json, "barrier");
        cure_write_masks(&json, race_cure(race));
        json_close_object(&json);
    }
    return memory_file_close(&memory);
}

FindingText race_text(const Race *race, uint64_t fingerprint) {
    Explanation explanation = {race->is_certain ? printed(print_shared, race) : nullptr,
                               printed(gap_print, race), printed(cure_print, race),
                               settling_settings(race)};
    FindingText text = {printed(print_title, race)};
    if (text.title && explanation.gap &&
        (text.message = message_of(race, text.title, &explanation)))
        text.members = members_of(race, fingerprint, &text, &explanation);
    if (!text.members)
        finding_text_free(&text);
    free(explanation.shared);
    free(explanation.gap);
    free(explanation.cure);
    free(explanation.settle);
    return text;
}

void finding_text_free(FindingText *text) {
    free(text->title);
    free(text->message);
    free(text->members);
    *text = (FindingText){};
}

uint64_t command_fingerprint(uint64_t hash, const CommandRef *ref) {
    const Command *command = command_of(ref);
    const Shader *shader = command ? command_shader(command) : nullptr;
    if (command)
        hash = hash_mix(hash_text(hash, command->name), site_fingerprint(command->site));
    if (shader && shader_name(shader))
        return hash_text(hash, shader_name(shader));
    return shader && shader->analysis ? hash_mix(hash, shader->analysis->hash) : hash;
}

uint64_t race_fingerprint(const Race *race) {
    uint64_t hash = hash_text(0, hazard_kind_name(race->kind));
    return command_fingerprint(command_fingerprint(hash, &race->earlier.ref), &race->later.ref);
}

static bool side_is_suppressed(const Race *race, const RaceSide *side) {
    ResourceInfo resource = resource_of(race, side);
    bool matches = patterns_match(settings.suppress, resource.name);
    free(resource.name);
    return matches || command_is_suppressed(&side->ref);
}

bool race_is_suppressed(const Race *race, uint64_t fingerprint) {
    return settings.suppress &&
           (finding_is_suppressed(hazard_kind_name(race->kind), fingerprint) ||
            side_is_suppressed(race, &race->earlier) || side_is_suppressed(race, &race->later));
}
