#include "active/steer/guess.h"

#include "state/shader_accesses.h"

#define CLASSES_FROM(first, last) (BIT(CLASS_##last) * 2 - BIT(CLASS_##first))

ClassMask guess_draws() {
    return CLASSES_FROM(VERTEX_UNIFORM, CONDITION);
}

ClassMask guess_unresolved(const Command *command) {
    if (LIKELY(!command->unresolved))
        return 0;
    if (command->kind == COMMAND_DRAW || command->kind == COMMAND_ATTACHMENTS)
        return guess_draws();
    if (command->kind != COMMAND_DISPATCH)
        return CLASSES_FROM(OUTSIDE_READ, OUTSIDE_WRITE);
    return unresolved_is_pointer(command) ? CLASSES_FROM(COMPUTE_READ, COMPUTE_WRITE)
                                          : CLASSES_FROM(COMPUTE_UNIFORM, COMPUTE_WRITE);
}

ClassMask guess_late(const Log *log, uint32_t index) {
    if (LIKELY(!(log->commands.items[index].flags & COMMAND_LATE)))
        return 0;
    uint32_t low = 0, high = log->late.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (log->late.items[middle].command < index)
            low = middle + 1;
        else
            high = middle;
    }
    ClassMask classes = 0;
    for (; low < log->late.count && log->late.items[low].command == index; low++)
        classes |= late_touch_classes(&log->late.items[low]);
    return classes;
}

const Access *guess_accesses(const Log *log, const Command *command, ClassMask guesses,
                             bool ordered_atomics, Accesses *scratch, uint32_t *count) {
    const Access *known = command->count ? log->accesses.items + command->first : nullptr;
    bool has_atomics = false;
    for (uint32_t i = 0; ordered_atomics && i < command->count; i++)
        has_atomics |= known[i].flags & ACCESS_ATOMIC;
    *count = command->count;
    scratch->count = 0;
    if (LIKELY(!guesses && !has_atomics) || !VEC_RESERVE(*scratch, command->count + CLASS_COUNT))
        return known;
    for (uint32_t i = 0; i < command->count; i++) {
        Access *copy = &scratch->items[scratch->count++];
        *copy = known[i];
        copy->family = has_atomics && copy->flags & ACCESS_ATOMIC ? 0 : copy->family;
    }
    bool is_graphics = command->kind == COMMAND_DRAW || command->kind == COMMAND_ATTACHMENTS;
    EACH_BIT (guess, guesses)
        scratch->items[scratch->count++] =
            (Access){.range = {0, UINT64_MAX},
                     .slot = NO_SLOT,
                     .access_class = (uint8_t)guess,
                     .flags = ACCESS_WILDCARD | (is_graphics ? ACCESS_GRAPHICS : 0)};
    *count = scratch->count;
    return scratch->items;
}
