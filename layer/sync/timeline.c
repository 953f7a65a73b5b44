#include "sync/timeline.h"

#include <string.h>

#include "base/alloc.h"

enum { FIRST_ROW_LENGTH = 4 };

static inline void raise_to(uint64_t *clock, const uint64_t *other, uint32_t count) {
    for (uint32_t lane = 1; lane < count; lane++)
        clock[lane] = MAX(clock[lane], other[lane]);
}

bool clock_merge(Clock *clock, const uint64_t *other, uint32_t count) {
    if (count > clock->count) {
        if (!VEC_RESERVE(*clock, count - clock->count))
            return false;
        memset(clock->items + clock->count, 0, (count - clock->count) * sizeof(uint64_t));
        clock->count = count;
    }
    raise_to(clock->items, other, count);
    return true;
}

Timeline *timeline_create(Timelines *all) {
    if (!all->row_length) {
        all->lane_count = 1;
        all->row_length = FIRST_ROW_LENGTH;
    }
    Timeline *timeline = all->each.count < MAX_TIMELINES ? NEW(Timeline) : nullptr;
    uint64_t *rows = NEW_ARRAY(uint64_t, (size_t)ROW_COUNT * all->row_length);
    if (!timeline || !rows || !VEC_PUSH(all->each, timeline)) {
        free(timeline);
        free(rows);
        all->failed = true;
        return nullptr;
    }
    *timeline = (Timeline){.all = all, .rows = rows, .index = (uint8_t)(all->each.count - 1)};
    return timeline;
}

void timeline_restart(Timeline *timeline) {
    timeline->repeatable = nullptr;
    timeline->repeat = (Repeat){};
    memset(timeline->rows, 0, sizeof(uint64_t) * ROW_COUNT * timeline->all->row_length);
}

void timelines_free(Timelines *all) {
    VEC_EACH (timeline, all->each) {
        free((*timeline)->rows);
        free(*timeline);
    }
    VEC_FREE(all->each);
}

static bool lengthen_rows(Timelines *all) {
    size_t old_length = all->row_length, length = old_length * 2;
    if (length > MAX_LANES)
        return false;
    VEC_EACH (timeline, all->each) {
        uint64_t *rows = mem_resize((*timeline)->rows, ROW_COUNT * length * sizeof *rows);
        if (!rows)
            return false;
        (*timeline)->rows = rows;
    }
    VEC_EACH (timeline, all->each) {
        for (size_t row = ROW_COUNT; row--;) {
            uint64_t *moved = (*timeline)->rows + row * length;
            memmove(moved, (*timeline)->rows + row * old_length, old_length * sizeof *moved);
            memset(moved + old_length, 0, old_length * sizeof *moved);
        }
    }
    all->row_length = (uint32_t)length;
    return true;
}

static uint16_t add_lane(Timelines *all, bool writes) {
    if (all->lane_count == all->row_length && !lengthen_rows(all)) {
        all->failed = true;
        return 0;
    }
    all->lane_writes[all->lane_count] = writes;
    return (uint16_t)all->lane_count++;
}

static inline uint64_t stage_rows(const Scope *scope) {
    return (scope->to_all_stages ? BIT(ROW_EVERY_STAGE) : scope->dst_stages) |
           (scope->dst_stages ? BIT(ROW_SOME_STAGE) : 0);
}

// From ROW_FIRST_CLASS.
static inline uint64_t class_rows(const Scope *scope) {
    const ClassMask host_classes = BIT(CLASS_HOST_READ) | BIT(CLASS_HOST_WRITE);
    return scope->to_all_classes ? BIT(CLASS_COUNT) | (scope->dst_classes & host_classes)
                                 : scope->dst_classes;
}

static uint32_t repeated_lanes(const Timeline *timeline, uint16_t *lanes) {
    uint32_t count = 0;
    EACH_BIT (stage, timeline->repeatable->src_stages & timeline->used_stages)
        lanes[count++] = timeline->stage_lanes[stage];
    EACH_BIT (write, timeline->repeatable->src_classes & timeline->used_classes)
        lanes[count++] = timeline->class_lanes[write];
    return count;
}

// Writes the noted repeat into the rows, which changes no reach.
static void update_rows(const Timeline *timeline) {
    uint64_t position = timeline->repeat.position;
    if (!position)
        return;
    size_t length = timeline->all->row_length;
    uint16_t lanes[STAGE_COUNT + CLASS_COUNT];
    for (uint32_t i = repeated_lanes(timeline, lanes); i--;) {
        EACH_BIT (row, stage_rows(timeline->repeatable))
            timeline->rows[row * length + lanes[i]] = position;
        EACH_BIT (row, class_rows(timeline->repeatable))
            timeline->rows[(ROW_FIRST_CLASS + row) * length + lanes[i]] = position;
    }
    ((Timeline *)timeline)->repeat.position = 0;
}

static void end_repeats(Timeline *timeline) {
    update_rows(timeline);
    timeline->repeat.lanes = 0;
}

const uint64_t *timeline_row(const Timeline *timeline, unsigned row) {
    update_rows(timeline);
    return timeline->rows + (size_t)row * timeline->all->row_length;
}

void timeline_add_lanes(Timeline *timeline, StageMask stages, ClassMask classes) {
    end_repeats(timeline);
    EACH_BIT (read, classes & ~WRITE_CLASSES)
        stages |= BIT(class_info[read].stage);
    EACH_BIT (stage, stages & ~timeline->used_stages)
        timeline->stage_lanes[stage] = add_lane(timeline->all, false);
    EACH_BIT (index, classes & ~timeline->used_classes)
        timeline->class_lanes[index] = class_writes(index)
                                           ? add_lane(timeline->all, true)
                                           : timeline->stage_lanes[class_info[index].stage];
    timeline->used_stages |= stages;
    timeline->used_classes |= classes;
}

static inline void gather(const Timeline *timeline, const uint64_t *rows, size_t row_length,
                          uint32_t count, StageMask stages, ClassMask writes, uint64_t position,
                          uint64_t *source) {
    if (stages & BIT(STAGE_TRANSITION)) {
        raise_to(source, rows + ROW_SOME_STAGE * row_length, count);
    } else if (stages) {
        raise_to(source, rows + ROW_EVERY_STAGE * row_length, count);
        EACH_BIT (stage, stages & ~BIT(STAGE_ANY))
            raise_to(source, rows + stage * row_length, count);
    }
    EACH_BIT (stage, stages & timeline->used_stages)
        source[timeline->stage_lanes[stage]] = MAX(source[timeline->stage_lanes[stage]], position);
    EACH_BIT (write, writes & timeline->used_classes)
        source[timeline->class_lanes[write]] = MAX(source[timeline->class_lanes[write]], position);
}

void timeline_source(const Timeline *timeline, StageMask stages, ClassMask writes,
                     uint64_t position, uint64_t *source) {
    gather(timeline, timeline_row(timeline, 0), timeline->all->row_length,
           timeline->all->lane_count, stages, writes, position, source);
}

void event_source(const EventState *event, StageMask stages, ClassMask writes, uint64_t *source) {
    if (!event->timeline)
        return;
    EACH_BIT (write, writes)
        if (!(event->stages >> class_info[write].stage & 1))
            writes &= ~BIT(write);
    gather(event->timeline, event->rows.items, event->row_length,
           MIN(event->row_length, event->timeline->all->lane_count), stages & event->stages, writes,
           event->position, source);
}

void timeline_follow(Timeline *timeline, const Scope *scope, bool global, const uint64_t *source,
                     uint32_t count) {
    uint64_t *rows = timeline->rows;
    size_t length = timeline->all->row_length;
    end_repeats(timeline);
    timeline->repeatable = nullptr;
    EACH_BIT (row, stage_rows(scope))
        raise_to(rows + row * length, source, count);
    EACH_BIT (row, global ? class_rows(scope) : 0)
        raise_to(rows + (ROW_FIRST_CLASS + row) * length, source, count);
}

void timeline_begin_repeats(Timeline *timeline, uint64_t position) {
    const Scope *scope = timeline->repeatable;
    Repeat *repeat = &timeline->repeat;
    *repeat = (Repeat){position, 0, scope->to_all_stages ? UINT64_MAX : scope->dst_stages,
                       scope->dst_classes | (scope->to_all_classes ? ~BIT(CLASS_HOST_READ) : 0)};
    uint16_t lanes[STAGE_COUNT + CLASS_COUNT];
    for (uint32_t i = repeated_lanes(timeline, lanes); i--;) {
        if (lanes[i] >= 64) {
            end_repeats(timeline);
            return;
        }
        repeat->lanes |= BIT(lanes[i]);
    }
}

void event_set(EventState *event, const Timeline *timeline, StageMask stages, uint64_t position) {
    if (event->timeline)
        return;
    uint32_t count = ROW_FIRST_CLASS * timeline->all->row_length;
    if (!VEC_RESERVE(event->rows, count)) {
        timeline->all->failed = true;
        return;
    }
    memcpy(event->rows.items, timeline_row(timeline, 0), count * sizeof(uint64_t));
    event->timeline = timeline;
    event->position = position;
    event->stages = stages;
    event->row_length = timeline->all->row_length;
}
