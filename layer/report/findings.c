#include "report/findings.h"

#include "report/gap.h"
#include "state/replay.h"

enum {
    MAX_PARTNERS = 16,
    MAX_HAZARDS_PER_PAIR = 64,
    MAX_TRIALS_PER_CAUSE = 12,
    MAX_SYMPTOMS = 1 << 16
};

Finding *findings_count(Findings *findings, uint64_t cause) {
    Finding *finding;
    HASH_FIND_BYHASHVALUE(hh, findings->all, &cause, sizeof cause, (unsigned)cause, finding);
    if (!finding && HASH_COUNT(findings->all) < MAX_FINDINGS && (finding = NEW(Finding))) {
        finding->cause = cause;
        HASH_ADD_BYHASHVALUE(hh, findings->all, cause, sizeof cause, (unsigned)cause, finding);
        if (!finding->hh.tbl) {
            free(finding);
            finding = nullptr;
        }
    }
    uint64_t *counter = finding ? &finding->count : &findings->left_out;
    ++*counter;
    if (findings->noted)
        (void)VEC_PUSH(*findings->noted, counter);
    return finding;
}

void findings_repeat(const RepeatNote *repeat) {
    VEC_EACH (counter, repeat->counters)
        ++**counter;
}

void findings_set_text(Findings *findings, Finding *finding, FindingText text) {
    if (!text.members)
        return;
    findings->has_changed_text |= finding->text.members != nullptr;
    finding_text_free(&finding->text);
    finding->text = text;
    finding->is_untold = finding->is_unsaved = findings->has_news = true;
}

static uint64_t hash_command(uint64_t hash, const CommandRef *ref) {
    const Command *command = command_of(ref);
    const Shader *shader = command ? command_shader(command) : nullptr;
    hash = hash_mix(hash, command ? (uintptr_t)command->name : 0);
    if (shader)
        hash =
            hash_text(hash_mix(hash, shader->analysis ? shader->analysis->hash : 0), shader->name);
    return hash;
}

static SiteId site_of(const CommandRef *ref) {
    return ref->log ? command_of(ref)->site : 0;
}

static bool has_frame(const SiteFrame *frames, uint32_t count, const SiteFrame *wanted) {
    while (count--)
        if (frames[count].offset == wanted->offset && frames[count].line == wanted->line)
            return true;
    return false;
}

// Leaves out the outer frames that the other stack has too: the fault is in the function where
// the two part, whoever called that.
static uint64_t hash_stack(uint64_t hash, SiteId site, SiteId other_site) {
    const SiteFrame *frames, *others;
    uint32_t count = site_frames(site, &frames), other_count = site_frames(other_site, &others);
    while (site != other_site && count > 1 && has_frame(others, other_count, &frames[count - 1]))
        count--;
    for (uint32_t i = 0; i < count; i++)
        hash = hash_mix(hash_text(hash, frames[i].module), frames[i].offset);
    return hash;
}

// The hazards between one command and one earlier one.
typedef struct {
    Device *device;
    const CommandRef *later;
    uint64_t later_hash;
    CommandRef earlier;
    const Hazard *hazards[MAX_HAZARDS_PER_PAIR]; // By kind.
    uint64_t causes[MAX_HAZARDS_PER_PAIR];
    uint32_t count;
} Pair;

// Finding a cause is slow, so it is remembered for hazards that look alike.
typedef struct Symptom {
    uint64_t key, cause;
    UT_hash_handle hh;
} Symptom;

static uint64_t cause_of(Findings *findings, const Pair *pair, const Hazard *hazard) {
    SiteId first = site_of(&pair->earlier), second = site_of(pair->later);
    uint64_t commands = hash_command(pair->later_hash, &pair->earlier);
    uint64_t key = hash_mix(hash_mix(commands, (uint64_t)first << 32 | second),
                            (uint64_t)hazard->later.slot << 32 | hazard->later.access_class << 16 |
                                hazard->earlier.access_class << 8 | hazard->kind << 1 |
                                (pair->earlier.queue == pair->later->queue));
    Symptom *symptom;
    HASH_FIND_BYHASHVALUE(hh, findings->symptoms, &key, sizeof key, (unsigned)key, symptom);
    if (symptom)
        return symptom->cause;
    Race race = race_of(pair->device, pair->later, hazard);
    uint64_t cause =
        hash_mix(hash_stack(hash_stack(commands, first, second), second, first), gap_kind(&race));
    if (HASH_COUNT(findings->symptoms) >= MAX_SYMPTOMS)
        HASH_FREE(findings->symptoms, free);
    if ((symptom = NEW(Symptom))) {
        *symptom = (Symptom){key, cause};
        HASH_ADD_BYHASHVALUE(hh, findings->symptoms, key, sizeof key, (unsigned)key, symptom);
        if (!symptom->hh.tbl)
            free(symptom);
    }
    return cause;
}

static void describe(Findings *findings, Finding *finding, const Race *race) {
    uint64_t fingerprint = race_fingerprint(race);
    finding->is_race = race->kind != HAZARD_UNNAMED_WRITE;
    finding->is_certain = race->is_certain;
    finding->is_suppressed = race_is_suppressed(race, fingerprint);
    findings_set_text(findings, finding, race_text(race, fingerprint));
}

// Describes the finding by the first certain hazard that has its cause, else by the first.
static void add_cause(Findings *findings, const Pair *pair, uint32_t first) {
    Finding *finding =
        findings_count(findings, hash_mix(pair->causes[first], pair->hazards[first]->kind));
    if (!finding || finding->is_certain || finding->count < finding->next_trial)
        return;
    // Ever more rarely, so that a race in every dispatch stays cheap.
    finding->next_trial = finding->count + 1 + finding->count / 16;
    for (uint32_t i = first, trials = 0;
         i < pair->count && trials < MAX_TRIALS_PER_CAUSE && !finding->is_certain; i++) {
        if (pair->causes[i] != pair->causes[first])
            continue;
        Race race = race_of(pair->device, pair->later, pair->hazards[i]);
        race_judge(&race);
        if (race.is_certain || !finding->text.members)
            describe(findings, finding, &race);
        trials++;
    }
}

// One faulty barrier is one finding, though it may leave hazards of several kinds on several
// resources. A resource's most telling hazard gives the cause of all of its hazards.
static void add_pair(Findings *findings, Pair *pair) {
    for (uint32_t i = 0; i < pair->count; i++) {
        uint32_t first = 0;
        while (pair->hazards[first]->later.resource != pair->hazards[i]->later.resource)
            first++;
        pair->causes[i] =
            first < i ? pair->causes[first] : cause_of(findings, pair, pair->hazards[i]);
    }
    for (uint32_t i = 0; i < pair->count; i++) {
        uint32_t first = 0;
        while (pair->causes[first] != pair->causes[i])
            first++;
        if (first == i)
            add_cause(findings, pair, i);
    }
}

// The hazards with one earlier command lie between `first` and `last`, among others.
typedef struct {
    uint64_t position;
    const Hazard *first, *last;
    uint32_t kinds;
} Partner;

static uint32_t find_partners(const Hazard *hazards, uint32_t count, Partner *partners) {
    uint32_t found = 0;
    for (const Hazard *hazard = hazards; hazard < hazards + count; hazard++) {
        uint32_t at = 0;
        while (at < found && partners[at].position != hazard->earlier.position)
            at++;
        if (at == MAX_PARTNERS)
            continue;
        if (at == found)
            partners[found++] = (Partner){hazard->earlier.position, hazard};
        partners[at].last = hazard;
        partners[at].kinds |= 1u << hazard->kind;
    }
    return found;
}

// Advice is left out where the pair also races.
static void gather(Pair *pair, const Partner *partner) {
    uint32_t races = partner->kinds & ~(1u << HAZARD_UNNAMED_WRITE);
    pair->count = 0;
    EACH_BIT (kind, races ? races : partner->kinds)
        for (const Hazard *hazard = partner->first;
             hazard <= partner->last && pair->count < MAX_HAZARDS_PER_PAIR; hazard++)
            if (hazard->kind == kind && hazard->earlier.position == partner->position)
                pair->hazards[pair->count++] = hazard;
}

void findings_add_hazards(Findings *findings, Device *device, const CommandRef *command,
                          const Hazard *hazards, uint32_t count) {
    Partner partners[MAX_PARTNERS];
    uint32_t partner_count = find_partners(hazards, count, partners);
    Pair pair;
    pair.device = device;
    pair.later = command;
    pair.later_hash = hash_command(0, command);
    findings->noted = device->repeats.current ? &device->repeats.current->counters : nullptr;
    for (const Partner *partner = partners; partner < partners + partner_count; partner++) {
        pair.earlier = replay_find_command(device, &partner->first->earlier);
        gather(&pair, partner);
        add_pair(findings, &pair);
    }
    findings->noted = nullptr;
}

void finding_write_json(Json *json, const Finding *finding) {
    json_open_object(json, nullptr);
    fputs(finding->text.members, json->file);
    json->needs_comma = true;
    json_uint(json, "count", finding->count);
    json_close_object(json);
}
