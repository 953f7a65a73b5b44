// Accesses that are not known in time. Each stands for its class on every address.
#pragma once

#include "active/steer/edit.h"
#include "state/log.h"

constexpr ClassMask ALL_CLASSES = BIT(CLASS_COUNT) - 1;

typedef VEC(Access) Accesses;

// 0 for a command that is not unresolved.
ClassMask guess_unresolved(const Command *command);
// For the descriptors that the command gets at submission.
ClassMask guess_late(const Log *log, uint32_t index);
// For the draws of a render pass that is about to begin.
ClassMask guess_draws();

// The command's accesses and the guesses, in `scratch` if there are any. With `ordered_atomics`,
// atomics conflict with each other: they do not race, but their order can change a result.
const Access *guess_accesses(const Log *log, const Command *command, ClassMask guesses,
                             bool ordered_atomics, Accesses *scratch, uint32_t *count);

static inline bool needs_guess(const Command *command) {
    return command->unresolved || command->flags & COMMAND_LATE;
}

static inline Reason guess_reason(const Command *command) {
    return command->unresolved ? REASON_UNRESOLVED : REASON_LATE_DESCRIPTORS;
}

static inline bool is_guess(unsigned access_flags) {
    return access_flags & ACCESS_WILDCARD && !(access_flags & ACCESS_UNSURE);
}
