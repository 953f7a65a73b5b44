#include "report/findings.h"

#include "state/replay.h"

enum { MAX_PARTNERS = 16, MAX_TRIALS_PER_PAIR = 6 };

Finding *findings_count(Findings *findings, uint64_t cause) {
    Finding *finding;
    HASH_FIND(hh, findings->all, &cause, sizeof cause, finding);
    if (!finding && HASH_COUNT(findings->all) < MAX_FINDINGS && (finding = NEW(Finding))) {
        finding->cause = cause;
        HASH_ADD(hh, findings->all, cause, sizeof cause, finding);
        if (!finding->hh.tbl) {
            free(finding);
            finding = NULL;
        }
    }
    if (finding)
        finding->count++;
    else
        findings->left_out++;
    return finding;
}

void findings_set_text(Findings *findings, Finding *finding, FindingText text) {
    if (!text.members)
        return;
    findings->has_changed_text |= finding->text.members != NULL;
    finding_text_free(&finding->text);
    finding->text = text;
    finding->is_untold = finding->is_unsaved = findings->has_news = true;
}

static uint64_t hash_command(uint64_t hash, const CommandRef *ref) {
    const Command *command = command_of(ref);
    const Shader *shader = command ? command_shader(command) : NULL;
    if (command)
        hash = hash_mix(hash_mix(hash, command->site), (uintptr_t)command->name);
    if (shader)
        hash =
            hash_text(hash_mix(hash, shader->analysis ? shader->analysis->hash : 0), shader->name);
    return hash;
}

// The hazards between one command and one earlier one.
typedef struct {
    Device *device;
    const CommandRef *later;
    const Hazard *hazards;
    uint32_t count;
    uint64_t earlier_position;
} Pair;

// The first certain race of a kind, else the first.
static Race judge(const Pair *pair, HazardKind kind) {
    Race best = {0};
    for (uint32_t i = 0, trials = 0; i < pair->count && trials < MAX_TRIALS_PER_PAIR; i++) {
        const Hazard *hazard = &pair->hazards[i];
        if (hazard->earlier.position != pair->earlier_position || hazard->kind != kind)
            continue;
        Race race = race_of(pair->device, pair->later, hazard);
        race_judge(&race);
        if (race.is_certain)
            return race;
        if (!trials++)
            best = race;
    }
    return best;
}

static void describe(Findings *findings, Finding *finding, const Race *race) {
    uint64_t fingerprint = race_fingerprint(race);
    finding->is_race = race->kind != HAZARD_UNNAMED_WRITE;
    finding->is_certain = race->is_certain;
    finding->is_suppressed = race_is_suppressed(race, fingerprint);
    findings_set_text(findings, finding, race_text(race, fingerprint));
}

// One missing barrier is one finding, though it may leave hazards of several kinds on several
// resources. It has the most telling kind that is certain, else the most telling one.
static void add_pair(Findings *findings, const Pair *pair, const Hazard *first) {
    unsigned kinds = 0;
    for (uint32_t i = 0; i < pair->count; i++)
        if (pair->hazards[i].earlier.position == pair->earlier_position)
            kinds |= 1U << pair->hazards[i].kind;
    if (kinds != 1U << HAZARD_UNNAMED_WRITE)
        kinds &= ~(1U << HAZARD_UNNAMED_WRITE);
    CommandRef earlier = replay_find_command(pair->device, &first->earlier);
    uint64_t cause = hash_mix(__builtin_ctz(kinds), earlier.queue == pair->later->queue);
    Finding *finding =
        findings_count(findings, hash_command(hash_command(cause, &earlier), pair->later));
    if (!finding || finding->is_certain || finding->count < finding->next_trial)
        return;
    // Ever more rarely, so that a race in every dispatch stays cheap.
    finding->next_trial = finding->count + 1 + finding->count / 16;
    EACH_BIT (kind, kinds) {
        Race race = judge(pair, (HazardKind)kind);
        if (race.is_certain || !finding->text.members)
            describe(findings, finding, &race);
        if (race.is_certain)
            return;
    }
}

void findings_add_hazards(Findings *findings, Device *device, const CommandRef *command,
                          const Hazard *hazards, uint32_t count) {
    uint64_t seen[MAX_PARTNERS];
    uint32_t seen_count = 0;
    for (uint32_t i = 0; i < count && seen_count < MAX_PARTNERS; i++) {
        uint32_t at = 0;
        while (at < seen_count && seen[at] != hazards[i].earlier.position)
            at++;
        if (at < seen_count)
            continue;
        seen[seen_count++] = hazards[i].earlier.position;
        add_pair(findings, &(Pair){device, command, hazards + i, count - i, seen[at]}, &hazards[i]);
    }
}

void finding_write_json(Json *json, const Finding *finding) {
    json_open_object(json, NULL);
    fputs(finding->text.members, json->file);
    json->needs_comma = true;
    json_uint(json, "count", finding->count);
    json_close_object(json);
}
