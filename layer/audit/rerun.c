#include "audit/rerun.h"

static Timeline *timeline_of(const Rerun *rerun, uint32_t queue) {
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every queue has one by now.
    return rerun->engine.timelines.each.items[queue];
}

static uint64_t lane_value(const Trace *trace, const Step *wait, unsigned lane) {
    return lane && lane < wait->numbers.count ? trace->numbers.items[wait->numbers.first + lane]
                                              : 0;
}

bool wait_covers(const Study *study, const Step *wait, const Conflict *conflict) {
    const Step *from = step_at(study, conflict->from);
    const Timeline *lanes = &study->trace->queues.items[from->queue].lanes;
    return from->position <
           lane_value(study->trace, wait, lanes->class_lanes[conflict->from_class]);
}

// Translates a clock of the device's engine into this one's lanes, and waits for it.
static void play_wait(Rerun *rerun, const Step *wait) {
    const Trace *trace = rerun->study->trace;
    uint32_t lane_count = rerun->engine.timelines.lane_count;
    rerun->clock.count = 0;
    if (!VEC_RESERVE(rerun->clock, lane_count)) {
        rerun->study->failed = true;
        return;
    }
    uint64_t *clock = memset(rerun->clock.items, 0, lane_count * sizeof(uint64_t));
    rerun->clock.count = lane_count;
    for (uint32_t queue = 0; queue < rerun->engine.timelines.each.count; queue++) {
        const Timeline *own = timeline_of(rerun, queue), *live = &trace->queues.items[queue].lanes;
        EACH_BIT (stage, own->used_stages)
            clock[own->stage_lanes[stage]] = lane_value(trace, wait, live->stage_lanes[stage]);
        EACH_BIT (write, own->used_classes & WRITE_CLASSES) {
            uint64_t reach = lane_value(trace, wait, live->class_lanes[write]);
            clock[own->class_lanes[write]] = reach;
            // The device's engine has no lane for a stage that has only written.
            uint64_t *stage = &clock[own->stage_lanes[class_info[write].stage]];
            *stage = MAX(*stage, reach);
        }
    }
    engine_wait(&rerun->engine, timeline_of(rerun, wait->queue), wait->scope, &rerun->clock);
    if (wait->kind == STEP_HOST_WAIT && rerun->on_hazard && rerun->busy_queues == 1)
        engine_retire(&rerun->engine, &rerun->clock);
}

static void play_barrier(Rerun *rerun, const Step *step) {
    enum { MAX_EVENTS = 256 };
    const Trace *trace = rerun->study->trace;
    if (rerun->barriers == WITH_NO_BARRIERS || !step->dependencies.count ||
        (rerun->barriers == WITH_KEPT_BARRIERS &&
         !recorded_of(rerun->study, rerun->step)->kept_for))
        return;
    const EventState *events[MAX_EVENTS];
    uint32_t count = MIN(step->numbers.count, MAX_EVENTS);
    for (uint32_t i = 0; i < count; i++)
        events[i] = &rerun->events[trace->numbers.items[step->numbers.first + i]];
    engine_barrier(&rerun->engine, timeline_of(rerun, step->queue),
                   trace->dependencies.items + step->dependencies.first, step->dependencies.count,
                   step->kind == COMMAND_WAIT_EVENTS ? events : nullptr, count, rerun->step);
}

static void play_step(Rerun *rerun, const Step *step) {
    Engine *engine = &rerun->engine;
    engine->position = step->position - 1;
    if (rerun->before_node && step_is_node(step))
        rerun->before_node(rerun);
    if (step_is_work(step)) {
        if (rerun->on_hazard && step->accesses.count)
            engine_work(engine, timeline_of(rerun, step->queue),
                        rerun->study->trace->accesses.items + step->accesses.first,
                        step->accesses.count, rerun->step);
    } else if (step_is_barrier(step)) {
        play_barrier(rerun, step);
    } else if (step->kind == COMMAND_SET_EVENT) {
        if (!rerun->events && !(rerun->events = NEW_ARRAY(EventState, rerun->study->step_count)))
            rerun->study->failed = true;
        else
            engine_set_event(engine, timeline_of(rerun, step->queue), &rerun->events[rerun->step],
                             step->stages);
    } else if (step->kind == STEP_HOST_WAIT || step->kind == STEP_SEMAPHORE_WAIT) {
        play_wait(rerun, step);
    } else if (step->kind == STEP_HOLE) {
        engine_clear(engine);
    }
}

static void pass_hazard(void *context, const Hazard *hazard) {
    Rerun *rerun = context;
    if (rerun->on_hazard)
        rerun->on_hazard(rerun, (uint32_t)hazard->earlier.origin, hazard);
}

static void add_timelines(Rerun *rerun) {
    VEC_EACH (queue, rerun->study->trace->queues) {
        Timeline *timeline = timeline_create(&rerun->engine.timelines);
        StageMask stages = queue->lanes.all ? BIT(STAGE_COMPUTE) : 0;
        EACH_BIT (access_class, queue->classes)
            stages |= BIT(class_info[access_class].stage);
        rerun->busy_queues += queue->lanes.all != nullptr;
        if (timeline)
            engine_add_lanes(&rerun->engine, timeline, stages, queue->classes);
    }
}

void rerun_trace(Rerun *rerun) {
    Study *study = rerun->study;
    rerun->engine = (Engine){pass_hazard, rerun};
    add_timelines(rerun);
    for (rerun->step = 0;
         rerun->step < study->step_count && !study->failed && !engine_failed(&rerun->engine);
         rerun->step++)
        play_step(rerun, step_at(study, rerun->step));
    study->failed |= engine_failed(&rerun->engine);
    engine_free(&rerun->engine);
    VEC_FREE(rerun->clock);
    for (uint32_t i = 0; rerun->events && i < study->step_count; i++)
        VEC_FREE(rerun->events[i].rows);
    free(rerun->events);
    rerun->events = nullptr;
}

bool rerun_orders(const Rerun *rerun, const Conflict *conflict) {
    const Step *from = step_at(rerun->study, conflict->from);
    Cell cell = {.count = 1,
                 .inline_uses = {{.position = from->position,
                                  .access_class = conflict->from_class,
                                  .timeline = from->queue}}};
    cell.uses = cell.inline_uses;
    Order order =
        use_order(&cell, cell.uses, timeline_of(rerun, step_at(rerun->study, rerun->step)->queue),
                  conflict->to_class);
    return order >= (conflict->kind == HAZARD_WAW ? ORDER_AVAILABLE : ORDER_FULL);
}

uint64_t rerun_dispatch_reach(const Rerun *rerun, uint32_t queue) {
    return timeline_stage_reach(timeline_of(rerun, step_at(rerun->study, rerun->step)->queue),
                                STAGE_COMPUTE,
                                timeline_of(rerun, queue)->stage_lanes[STAGE_COMPUTE]);
}
