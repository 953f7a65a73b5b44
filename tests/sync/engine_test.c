// Plays seeded random programs to the engine and to the model, which must agree.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "model.h"
#include "sync/engine.h"

enum { QUEUES = 3, EVENTS = 2, SIGNALS = 3, STEPS = 120, ADDRESSES = 12, PROGRAMS = 6000 };

typedef struct {
    Clock clock;
    ModelDependency source;
} SavedSignal;

typedef struct {
    uint64_t seed, random;
    uint32_t queue_count;
    bool keeps_races; // Then history gets lost, so only false alarms are faults.
    bool only_global; // Lets the engine stay on its fast path.
    bool has_habits;  // Most barriers are alike, as in real programs.
    bool has_images;  // Half the barriers of ranges have a transition.
    Masks habits[2];
    Model model;
    Engine engine;
    Timeline *timelines[QUEUES];
    EventState events[QUEUES][EVENTS];
    ModelDependency event_sources[QUEUES][EVENTS];
    SavedSignal signals[SIGNALS];
    VEC(Hazard) hazards;
} Game;

static uint64_t race_count, clean_count;

static uint32_t pick(Game *game, uint32_t count) {
    game->random += UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)(hash_mix(hash_mix(game->seed, game->random), 1) % count);
}

#define PICK(game, array) (array)[pick(game, COUNT_OF(array))]
#define STAGE(name) VK_PIPELINE_STAGE_2_##name##_BIT
#define ACCESS(name) VK_ACCESS_2_##name##_BIT

static uint64_t pick_stages(Game *game) {
    const uint64_t stages[] = {0,
                               STAGE(COMPUTE_SHADER),
                               STAGE(COMPUTE_SHADER),
                               STAGE(COMPUTE_SHADER),
                               STAGE(DRAW_INDIRECT),
                               STAGE(VERTEX_SHADER),
                               STAGE(FRAGMENT_SHADER),
                               STAGE(COPY),
                               STAGE(CLEAR),
                               STAGE(ALL_TRANSFER),
                               STAGE(ALL_COMMANDS),
                               STAGE(TOP_OF_PIPE),
                               STAGE(BOTTOM_OF_PIPE)};
    uint64_t first = PICK(game, stages);
    return first | (pick(game, 3) ? 0 : PICK(game, stages));
}

static uint64_t pick_accesses(Game *game) {
    const uint64_t accesses[] = {ACCESS(SHADER_READ),         ACCESS(SHADER_WRITE),
                                 ACCESS(SHADER_STORAGE_READ), ACCESS(SHADER_STORAGE_WRITE),
                                 ACCESS(UNIFORM_READ),        ACCESS(TRANSFER_READ),
                                 ACCESS(TRANSFER_WRITE),      ACCESS(INDIRECT_COMMAND_READ),
                                 ACCESS(MEMORY_READ),         ACCESS(MEMORY_WRITE)};
    uint64_t mask = 0;
    for (uint32_t count = pick(game, 7); count--;)
        mask |= PICK(game, accesses);
    return mask;
}

static Range pick_range(Game *game) {
    uint64_t begin = 1 + pick(game, ADDRESSES);
    return (Range){begin, begin + 1 + pick(game, pick(game, 2) ? 3 : ADDRESSES)};
}

static Access pick_access(Game *game) {
    static const AccessClass CHOICES[] = {
        CLASS_COMPUTE_READ,    CLASS_COMPUTE_READ,    CLASS_COMPUTE_WRITE, CLASS_COMPUTE_WRITE,
        CLASS_COMPUTE_UNIFORM, CLASS_COMPUTE_SAMPLED, CLASS_INDIRECT,      CLASS_VERTEX_READ,
        CLASS_FRAGMENT_WRITE,  CLASS_COPY_READ,       CLASS_COPY_WRITE,    CLASS_CLEAR_WRITE};
    Access access = {.range = pick_range(game)};
    access.access_class = PICK(game, CHOICES);
    access.flags = pick(game, 4) ? ACCESS_EXACT : 0;
    if (!pick(game, 6)) {
        access.stride = 2;
        access.width = 1;
    }
    if (!pick(game, 8)) {
        access.access_class = CLASS_COMPUTE_WRITE;
        access.family = 1 + pick(game, 2);
    }
    return access;
}

static void collect(void *context, const Hazard *hazard) {
    Game *game = context;
    if (hazard->kind != HAZARD_UNNAMED_WRITE)
        assert_true(VEC_PUSH(game->hazards, *hazard));
}

static bool is_real(const Game *game, const Hazard *hazard, const ModelAccess *later) {
    for (int i = 0; i < game->model.access_count; i++) {
        const ModelAccess *earlier = &game->model.accesses[i];
        for (uint64_t address = hazard->range.begin;
             earlier->position == hazard->earlier.position && address < hazard->range.end;
             address++)
            if (model_pair_races(&game->model, earlier, later, address))
                return true;
    }
    return false;
}

static void compare(Game *game, const ModelAccess *later, bool races) {
    VEC_EACH (hazard, game->hazards)
        if (!races || !is_real(game, hazard, later))
            fail_msg("seed %d: a false alarm between %d and %d", (int)game->seed,
                     (int)hazard->earlier.position, (int)later->position);
    if (races && !game->hazards.count && !game->keeps_races)
        fail_msg("seed %d: a race missed at %d", (int)game->seed, (int)later->position);
    (*(races ? &race_count : &clean_count))++;
    game->hazards.count = 0;
}

static void play_work(Game *game, uint32_t queue) {
    ModelAccess work = {queue, game->engine.position + 1, pick_access(game), -1};
    bool races = model_races(&game->model, &work);
    bool is_kept = !races || game->keeps_races;
    if (is_kept)
        engine_work(&game->engine, game->timelines[queue], &work.access, 1, 0);
    else
        engine_probe(&game->engine, game->timelines[queue], &work.access, 1);
    compare(game, &work, races);
    if (is_kept)
        game->model.accesses[game->model.access_count++] = work;
}

static Masks pick_masks(Game *game) {
    if (game->has_habits && pick(game, 8))
        return game->habits[!pick(game, 6)];
    Masks masks = {pick_stages(game)};
    masks.dst_stages = pick_stages(game);
    masks.src_access = pick_accesses(game);
    masks.dst_access = pick_accesses(game);
    return masks;
}

// `event` is negative for a pipeline barrier. False if the program now has a race.
static bool play_barrier(Game *game, uint32_t queue, int event) {
    Model *model = &game->model;
    uint64_t position = game->engine.position + 1;
    Dependency entries[3];
    uint32_t count = game->has_habits && pick(game, 2) ? 1 : 1 + pick(game, COUNT_OF(entries));
    for (uint32_t i = 0; i < count; i++) {
        ModelDependency *dependency = &model->dependencies[model->dependency_count++];
        *dependency = event < 0 ? (ModelDependency){queue, queue, position}
                                : game->event_sources[queue][event];
        dependency->dst_position = position;
        dependency->masks = pick_masks(game);
        dependency->is_ranged = !game->only_global && pick(game, 2);
        dependency->range = pick_range(game);
        if (game->has_habits && pick(game, 2))
            dependency->range = (Range){1, 1 + ADDRESSES * 2};
        entries[i] = (Dependency){scope_of(dependency->masks), dependency->range,
                                  .flags = dependency->is_ranged ? DEPENDENCY_RANGED : 0};
    }
    ModelAccess transition = {queue,
                              position,
                              {entries[0].range, .access_class = CLASS_TRANSITION},
                              model->dependency_count - (int)count};
    bool races = entries[0].flags && model_races(model, &transition);
    bool transitions = entries[0].flags && !pick(game, races || !game->has_images ? 12 : 2);
    entries[0].flags |= transitions ? DEPENDENCY_TRANSITION : 0;
    const EventState *events[] = {event < 0 ? nullptr : &game->events[queue][event]};
    engine_barrier(&game->engine, game->timelines[queue], entries, count,
                   event < 0 ? nullptr : events, event >= 0, 0);
    if (transitions) {
        compare(game, &transition, races);
        model->accesses[model->access_count++] = transition;
    }
    return !(transitions && races);
}

static void play_set_event(Game *game, uint32_t queue, uint32_t event) {
    VkPipelineStageFlags2 stages = pick_stages(game);
    game->events[queue][event].timeline = nullptr;
    engine_set_event(&game->engine, game->timelines[queue], &game->events[queue][event],
                     scope_of((Masks){stages})->src_stages);
    game->event_sources[queue][event] = (ModelDependency){queue, queue, game->engine.position,
                                                          .event_stages = stages, .is_event = true};
}

static void play_signal(Game *game, uint32_t queue, SavedSignal *signal) {
    const Scope *scope =
        scope_of_semaphore(pick(game, 2) ? STAGE(ALL_COMMANDS) : pick_stages(game));
    signal->clock.count = 0;
    engine_signal(&game->engine, game->timelines[queue], scope, &signal->clock);
    signal->source =
        (ModelDependency){queue, .src_position = ++game->engine.position, .masks = scope->masks};
}

static void play_wait(Game *game, uint32_t queue, const SavedSignal *signal, uint64_t stages) {
    ModelDependency dependency = signal->source;
    dependency.dst_queue = queue;
    dependency.dst_position = ++game->engine.position;
    dependency.masks.dst_stages = stages;
    game->model.dependencies[game->model.dependency_count++] = dependency;
    engine_wait(&game->engine, game->timelines[queue], scope_of_semaphore(stages), &signal->clock);
}

static void play_host_wait(Game *game, const SavedSignal *signal) {
    for (uint32_t queue = 0; queue < game->queue_count; queue++)
        play_wait(game, queue, signal, STAGE(ALL_COMMANDS));
    engine_retire(&game->engine, &signal->clock);
}

static bool play_step(Game *game) {
    uint32_t queue = pick(game, game->queue_count), event = pick(game, EVENTS),
             choice = pick(game, 40);
    SavedSignal *signal = &game->signals[pick(game, SIGNALS)];
    if (choice < 20)
        play_work(game, queue);
    else if (choice < 29)
        return play_barrier(game, queue, -1);
    else if (choice < 31)
        play_set_event(game, queue, event);
    else if (choice < 33)
        return !game->events[queue][event].timeline || play_barrier(game, queue, (int)event);
    else if (choice < 36 || !signal->clock.count)
        play_signal(game, queue, signal);
    else if (choice < 39)
        play_wait(game, queue, signal, pick_stages(game));
    else
        play_host_wait(game, signal);
    return true;
}

static void play(uint64_t seed, bool keeps_races) {
    Game *game = NEW(Game);
    assert_non_null(game);
    game->seed = seed;
    game->keeps_races = keeps_races;
    game->only_global = seed % 4 == 0;
    game->habits[0] = pick_masks(game);
    game->habits[1] = pick_masks(game);
    if (pick(game, 2))
        game->habits[0] = (Masks){STAGE(COMPUTE_SHADER) | STAGE(ALL_TRANSFER),
                                  game->habits[0].dst_stages | STAGE(COMPUTE_SHADER),
                                  ACCESS(MEMORY_WRITE), game->habits[0].dst_access};
    game->has_habits = pick(game, 2);
    game->has_images = !game->has_habits || pick(game, 2);
    game->queue_count = 1 + seed % QUEUES;
    game->engine.on_hazard = collect;
    game->engine.context = game;
    for (uint32_t queue = 0; queue < game->queue_count; queue++)
        game->timelines[queue] = timeline_create(&game->engine.timelines);
    for (int step = 0; step < STEPS && (play_step(game) || keeps_races);)
        step++;
    assert_false(engine_failed(&game->engine));
    for (int i = 0; i < QUEUES * EVENTS; i++)
        VEC_FREE(game->events[i / EVENTS][i % EVENTS].rows);
    for (int i = 0; i < SIGNALS; i++)
        VEC_FREE(game->signals[i].clock);
    VEC_FREE(game->hazards);
    engine_free(&game->engine);
    free(game);
}

static void play_programs(bool keeps_races) {
    race_count = clean_count = 0;
    for (uint64_t seed = 1; seed <= PROGRAMS; seed++)
        play(seed, keeps_races);
    assert_true(race_count > PROGRAMS * 5 && clean_count > PROGRAMS * 5);
}

static void finds_exactly_the_first_race(void **) {
    play_programs(false);
}

static void raises_no_false_alarm_after_a_race(void **) {
    play_programs(true);
}

int main() {
    const struct CMUnitTest tests[] = {cmocka_unit_test(finds_exactly_the_first_race),
                                       cmocka_unit_test(raises_no_false_alarm_after_a_race)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
