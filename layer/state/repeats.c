#include "state/repeats.h"

#include "state/log.h"

enum { MAX_REPEATS = 4096, MAX_COUNTERS = 1 << 19, RETRIAL_FACTOR = 8 };
// Hashing this many commands takes about as long as finding the hazards of one.
enum { CREDIT_PER_RACE = 64, MAX_CREDIT = 1 << 20 };

static void release(RepeatNote *repeat) {
    VEC_FREE(repeat->counters);
    free(repeat);
}

void repeats_free(Repeats *repeats) {
    HASH_FREE(repeats->all, release);
    repeats->counter_count = 0;
}

// The products do not wait for each other, as a chain of hash_mix() would.
static inline uint64_t blend(uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
    return a * UINT64_C(0xbf58476d1ce4e5b9) + b * UINT64_C(0x94d049bb133111eb) +
           c * UINT64_C(0xd6e8feb86659fd93) + d;
}

static inline uint64_t hash_access(const Access *access) {
    return blend(access->range.begin, access->range.end,
                 (uint64_t)access->stride << 32 | access->width,
                 (uint64_t)access->family << 32 | (uint32_t)access->slot << 16 |
                     access->access_class << 8 | access->flags);
}

// False for a log with events, whose state may be older than the epoch.
static bool hash_log(const Log *log, uint64_t *key) {
    uint64_t hash = hash_mix(*key, log->commands.count);
    VEC_EACH (command, log->commands) {
        if (command->kind > COMMAND_BARRIER)
            return false;
        hash = hash_mix(hash, blend((uintptr_t)command->name, (uintptr_t)command->unresolved,
                                    (uint64_t)command->site << 32 | command->shader_serial,
                                    (uint64_t)command->count << 8 | command->flags));
        for (uint32_t i = command->first; i < command->first + command->count; i++) {
            const Dependency *entry =
                command_is_work(command) ? nullptr : &log->dependencies.items[i];
            hash = hash_mix(hash, entry ? blend(entry->range.begin, entry->range.end,
                                                (uintptr_t)entry->scope, entry->flags)
                                        : hash_access(&log->accesses.items[i]));
        }
    }
    *key = hash;
    return true;
}

// Null if it is new.
static RepeatNote *find(Repeats *repeats) {
    uint64_t key = repeats->key;
    RepeatNote *repeat;
    if (HASH_COUNT(repeats->all) >= MAX_REPEATS || repeats->counter_count > MAX_COUNTERS)
        repeats_free(repeats);
    HASH_FIND_BYHASHVALUE(hh, repeats->all, &key, sizeof key, (unsigned)key, repeat);
    if (repeat)
        return repeat;
    if ((repeat = NEW(RepeatNote))) {
        repeat->key = key;
        HASH_ADD_BYHASHVALUE(hh, repeats->all, key, sizeof key, (unsigned)key, repeat);
        if (!repeat->hh.tbl)
            free(repeat);
    }
    return nullptr;
}

void repeats_begin(Device *device, const Queue *queue, const Log *log) {
    Repeats *repeats = &device->repeats;
    const Engine *engine = &device->engine;
    if (LIKELY(!repeats->credit)) {
        repeats->queue = nullptr;
        return;
    }
    if (engine_is_idle(engine)) {
        repeats->queue = queue;
        repeats->key = 0;
        repeats->start = repeats->end = engine->position;
        repeats->wait_count = engine->wait_count;
    }
    if (repeats->queue != queue || repeats->end != engine->position ||
        repeats->wait_count != engine->wait_count || device->wildcard_mask || device->observer ||
        mem_failure_count() || !hash_log(log, &repeats->key)) {
        repeats->queue = nullptr;
        return;
    }
    repeats->credit -= MIN(repeats->credit, log->commands.count);
    RepeatNote *repeat = repeats->current = find(repeats);
    // Now and then the hazards are found again, for a possible race to get another trial.
    if (repeat && ++repeat->count > repeat->last_found * RETRIAL_FACTOR) {
        repeat->last_found = repeat->count;
        repeat->is_known = false;
    }
}

bool repeats_skip(Repeats *repeats) {
    RepeatNote *repeat = repeats->current;
    if (LIKELY(!repeat))
        return false;
    repeats->counter_count -= repeat->counters.capacity;
    if (repeat->is_known)
        return true;
    repeat->counters.count = repeat->racy_commands = 0;
    repeat->is_known = true;
    return false;
}

void repeats_end(Device *device, uint32_t racy_commands) {
    Repeats *repeats = &device->repeats;
    RepeatNote *repeat = repeats->current;
    if (repeat) {
        racy_commands = repeat->racy_commands += racy_commands;
        repeats->counter_count += repeat->counters.capacity;
    }
    repeats->credit = MIN(repeats->credit + (uint64_t)racy_commands * CREDIT_PER_RACE, MAX_CREDIT);
    repeats->end = device->engine.position;
    repeats->current = nullptr;
}
