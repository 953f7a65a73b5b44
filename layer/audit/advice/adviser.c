// One piece of advice: its identity, and its text in the report.
#include "audit/advice/adviser.h"

#include <inttypes.h>

#include "base/duration.h"
#include "base/memory_file.h"
#include "state/suppress.h"

enum { MAX_ADVICE = 200 };

const char *advice_kind_name(AdviceKind kind) {
    static const char *const NAMES[] = {"out_of_bounds", "idle_invocations", "partial_subgroup",
                                        "small_dispatches", "host_stall"};
    return NAMES[kind];
}

ShaderTitle shader_title(const ShaderUse *use) {
    ShaderTitle title;
    if (use->shader.name)
        snprintf(title.text, sizeof title.text, "shader \"%.80s\"", use->shader.name);
    else
        snprintf(title.text, sizeof title.text, "shader %016" PRIx64, use->shader.hash);
    return title;
}

Advice *advice_find(Adviser *adviser, AdviceKind kind, const ShaderUse *use, SiteId site) {
    VEC_EACH (advice, adviser->advice)
        if (advice->kind == kind && advice->use == use && advice->site == site)
            return advice;
    return nullptr;
}

Advice *advice_count(Adviser *adviser, AdviceKind kind, const ShaderUse *use,
                     const CommandRef *command, SiteId site) {
    Advice *advice = advice_find(adviser, kind, use, site);
    if (advice)
        advice->count++;
    if (advice || adviser->advice.count >= MAX_ADVICE ||
        !VEC_PUSH(adviser->advice, (Advice){kind, adviser->device, use, site, .count = 1}))
        return nullptr;
    advice = &adviser->advice.items[adviser->advice.count - 1];
    if (command) {
        advice->label = log_label_text(command->log, command_of(command)->label);
        advice->is_suppressed = command_is_suppressed(command);
    }
    advice->fingerprint = hash_mix(hash_text(0, advice_kind_name(kind)), site_fingerprint(site));
    if (use)
        advice->fingerprint = use->shader.name ? hash_text(advice->fingerprint, use->shader.name)
                                               : hash_mix(advice->fingerprint, use->shader.hash);
    advice->is_suppressed |= finding_is_suppressed(advice_kind_name(kind), advice->fingerprint) ||
                             site_is_suppressed(site);
    return advice;
}

Advice *advice_count_dispatch(const Examined *dispatch, AdviceKind kind) {
    Advice *advice = advice_count(dispatch->adviser, kind, dispatch->use, &dispatch->ref,
                                  dispatch->command->site);
    if (advice)
        memcpy(advice->groups, dispatch->data->groups, sizeof advice->groups);
    return advice;
}

static char *message_of(const Advice *advice) {
    MemoryFile memory;
    if (!memory_file_open(&memory))
        return nullptr;
    FILE *file = memory.file;
    fprintf(file, "advice: %s\n  at %s", advice->title, site_text(advice->site));
    if (advice->label)
        fprintf(file, ", in \"%s\"", advice->label);
    fprintf(file, "\n  evidence: %s\n  cure: %s", advice->evidence, advice->cure);
    if (advice->at_stake_ns >= 1)
        fprintf(file, "\n  at stake: about %s of the whole run",
                duration_text(advice->at_stake_ns).text);
    return memory_file_close(&memory);
}

void write_triple(Json *json, const char *key, const uint32_t values[3]) {
    if (!values[0])
        return;
    json_open_array(json, key);
    for (int axis = 0; axis < 3; axis++)
        json_uint(json, nullptr, values[axis]);
    json_close_array(json);
}

void advice_write_json(Json *json, const Advice *advice) {
    char *title = mem_format("advice: %s", advice->title), *message = message_of(advice);
    json_open_object(json, nullptr);
    json_text(json, "kind", advice_kind_name(advice->kind));
    json_text(json, "certainty", advice->is_doubtful ? "possible" : "certain");
    json_uint(json, "count", advice->count);
    json_hex(json, "fingerprint", advice->fingerprint);
    json_text(json, "title", title ? title : advice->title);
    json_text(json, "message", message ? message : advice->title);
    json_uint(json, "device", advice->device);
    site_write_json(json, "site", advice->site);
    json_text(json, "label", advice->label);
    json_text(json, "evidence", advice->evidence);
    json_text(json, "cure", advice->cure);
    if (advice->use) {
        json_open_object(json, "shader");
        json_text(json, "name", advice->use->shader.name);
        json_hex(json, "hash", advice->use->shader.hash);
        json_close_object(json);
    }
    write_triple(json, advice->kind == ADVICE_PARTIAL_SUBGROUP ? "better_size" : "better_groups",
                 advice->suggested);
    if (advice->wasted_share > 0)
        json_double(json, "wasted_share", advice->wasted_share);
    if (advice->run_length)
        json_uint(json, "run_length", advice->run_length);
    if (advice->kind == ADVICE_HOST_STALL) {
        json_uint(json, "blocked_ns", advice->blocked_ns);
        json_uint(json, "idle_ns", advice->idle_ns);
    }
    if (advice->is_sampled)
        json_bool(json, "sampled", true);
    if (advice->at_stake_ns >= 1)
        json_uint(json, "at_stake_ns", (uint64_t)advice->at_stake_ns);
    json_close_object(json);
    free(title);
    free(message);
}

static const char *caller_of(SiteId site, uint32_t depth) {
    const SiteFrame *frames;
    return site_frames(site, &frames) > depth ? frames[depth].function : nullptr;
}

// The nearest caller that tells the advice from the others like it.
static const char *telling_caller(const Adviser *adviser, const Advice *advice) {
    uint32_t depth = 1;
    VEC_EACH (other, adviser->advice) {
        if (other == advice || other->kind != advice->kind || other->use != advice->use ||
            strcmp(site_text(other->site), site_text(advice->site)) != 0)
            continue;
        uint32_t shared = 1;
        while (caller_of(advice->site, shared + 1) && caller_of(advice->site, shared) &&
               caller_of(other->site, shared) &&
               !strcmp(caller_of(advice->site, shared), caller_of(other->site, shared)))
            shared++;
        depth = MAX(depth, shared);
    }
    return caller_of(advice->site, depth);
}

void advice_print_line(FILE *file, const Adviser *adviser, const Advice *advice) {
    fprintf(file, "\n  %" PRIu64 "x advice: %s", advice->count, advice->title);
    if (advice->at_stake_ns >= 1)
        fprintf(file, " (about %s at stake)", duration_text(advice->at_stake_ns).text);
    fprintf(file, "\n      at %s", site_text(advice->site));
    const char *caller = telling_caller(adviser, advice);
    if (caller)
        fprintf(file, ", from %s", caller);
}
