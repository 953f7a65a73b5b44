#include "state/observations.h"

#include <string.h>

// Exchanges the accesses of the two.
static void exchange(Command *command, Observation *observation) {
    Observation former = {observation->command, command->first, command->count, command->unresolved,
                          .omission = observation->omission};
    command->first = observation->first;
    command->count = observation->count;
    command->unresolved = observation->unresolved;
    *observation = former;
}

void log_observe(Log *log, const Observation *observation, const Access *store) {
    if (!VEC_RESERVE(log->accesses, observation->count) || !VEC_PUSH(log->displaced, *observation))
        return;
    if (log->displaced.count == 1)
        log->predicted_accesses = log->accesses.count;
    if (observation->unobserved)
        return;
    Observation *kept = &log->displaced.items[log->displaced.count - 1];
    if (kept->count)
        memcpy(log->accesses.items + log->accesses.count, store + kept->first,
               kept->count * sizeof *store);
    kept->first = log->accesses.count;
    log->accesses.count += kept->count;
    exchange(&log->commands.items[kept->command], kept);
}

void log_restore_predictions(Log *log) {
    VEC_EACH (kept, log->displaced)
        if (!kept->unobserved)
            exchange(&log->commands.items[kept->command], kept);
    if (log->displaced.count)
        log->accesses.count = log->predicted_accesses;
    log->displaced.count = 0;
}

static int compare_commands(const void *index, const void *item) {
    uint32_t left = *(const uint32_t *)index, right = ((const Observation *)item)->command;
    return (left > right) - (left < right);
}

static const Observation *find_displaced(const Log *log, uint32_t index) {
    return log->displaced.count ? bsearch(&index, log->displaced.items, log->displaced.count,
                                          sizeof(Observation), compare_commands)
                                : nullptr;
}

Command log_predicted(const Log *log, uint32_t index) {
    Command command = log->commands.items[index];
    const Observation *kept = find_displaced(log, index);
    if (kept && !kept->unobserved)
        exchange(&command, &(Observation){index, kept->first, kept->count, kept->unresolved});
    return command;
}

const char *log_unobserved(const Log *log, uint32_t index) {
    const Observation *kept = find_displaced(log, index);
    return !kept ? nullptr : kept->unobserved ? kept->unobserved : kept->omission;
}
