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
    Timeline *timeline = all->each.count < MAX_TIMELINES ? NEW(Timeline) : NULL;
    uint64_t *rows = NEW_ARRAY(uint64_t, (size_t)ROW_COUNT * all->row_length);
    if (!timeline || !rows || !VEC_PUSH(all->each, timeline)) {
        free(timeline);
        free(rows);
        all->failed = true;
        return NULL;
    }
    *timeline = (Timeline){.all = all, .rows = rows, .index = (uint8_t)(all->each.count - 1)};
    return timeline;
}

void timeline_restart(Timeline *timeline) {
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

void timeline_add_lanes(Timeline *timeline, StageMask stages, ClassMask writes) {
    EACH_BIT (stage, stages & ~timeline->used_stages)
        timeline->stage_lanes[stage] = add_lane(timeline->all, false);
    EACH_BIT (write, writes & ~timeline->used_writes)
        timeline->write_lanes[write] = add_lane(timeline->all, true);
    timeline->used_stages |= stages;
    timeline->used_writes |= writes;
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
    EACH_BIT (write, writes & timeline->used_writes)
        source[timeline->write_lanes[write]] = MAX(source[timeline->write_lanes[write]], position);
}

void timeline_source(const Timeline *timeline, StageMask stages, ClassMask writes,
                     uint64_t position, uint64_t *source) {
    gather(timeline, timeline->rows, timeline->all->row_length, timeline->all->lane_count, stages,
           writes, position, source);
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
    const ClassMask host_classes = BIT(CLASS_HOST_READ) | BIT(CLASS_HOST_WRITE);
    uint64_t *rows = timeline->rows;
    size_t length = timeline->all->row_length;
    if (scope->dst_stages)
        raise_to(rows + ROW_SOME_STAGE * length, source, count);
    EACH_BIT (row, scope->to_all_stages ? BIT(ROW_EVERY_STAGE) : scope->dst_stages)
        raise_to(rows + row * length, source, count);
    if (!global)
        return;
    ClassMask classes = scope->to_all_classes
                            ? BIT(CLASS_COUNT) | (scope->dst_classes & host_classes)
                            : scope->dst_classes;
    EACH_BIT (row, classes)
        raise_to(rows + (ROW_FIRST_CLASS + row) * length, source, count);
}

void event_set(EventState *event, const Timeline *timeline, StageMask stages, uint64_t position) {
    if (event->timeline)
        return;
    uint32_t count = ROW_FIRST_CLASS * timeline->all->row_length;
    if (!VEC_RESERVE(event->rows, count)) {
        timeline->all->failed = true;
        return;
    }
    memcpy(event->rows.items, timeline->rows, count * sizeof(uint64_t));
    event->timeline = timeline;
    event->position = position;
    event->stages = stages;
    event->row_length = timeline->all->row_length;
}
