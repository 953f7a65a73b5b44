#include "state/suppress.h"

#include <inttypes.h>

#include "base/settings.h"
#include "state/describe.h"

static bool matches_hash(uint64_t hash) {
    char text[17];
    snprintf(text, sizeof text, "%016" PRIx64, hash);
    return patterns_match(settings.suppress, text);
}

bool finding_is_suppressed(const char *kind, uint64_t fingerprint) {
    return matches_hash(fingerprint) || patterns_match(settings.suppress, kind);
}

bool site_is_suppressed(SiteId site) {
    return settings.suppress && site_matches(site, settings.suppress);
}

bool command_is_suppressed(const CommandRef *ref) {
    const Command *command = command_of(ref);
    if (!command || !settings.suppress)
        return false;
    const Shader *shader = command_shader(command);
    return (shader && (patterns_match(settings.suppress, shader_name(shader)) ||
                       (shader->analysis && matches_hash(shader->analysis->hash)))) ||
           log_label_matches(ref->log, command->label, settings.suppress) ||
           site_is_suppressed(command->site);
}
