#include "state/wildcard.h"

#include "state/accesses.h"

// Addresses that `count` elements cover.
typedef struct {
    Range range;
    uint32_t count;
    Descriptor last; // A destroyed buffer's addresses may be another's by now.
} Member;

typedef struct Wildcard {
    const DescriptorSet *set;
    uint32_t first, end; // Of the array in the set.
    uint32_t overlaps;   // The other wildcards that have had a member in common with it.
    RangeMap members;
} Wildcard;

typedef struct {
    Device *device;
    uint32_t index;
    const Descriptor *descriptor;
} Change;

static uint64_t distance_of(uint32_t index) {
    return (uint64_t)(index + 1) << ADDRESS_BITS;
}

static Range moved(Range range, uint32_t index) {
    return (Range){range.begin + distance_of(index), range.end + distance_of(index)};
}

static Range whole_copy(uint32_t index) {
    return moved((Range){0, ADDRESS_MASK}, index);
}

static Member *insert(RangeCursor *at, Member member) {
    Member *copy = mem_copy(&member, sizeof member);
    if (copy && range_cursor_insert(at, &copy->range))
        return copy;
    free(copy);
    return nullptr;
}

// Moves to a member that starts at `rest.begin` and lies inside `rest`, making one if need be.
static Member *next_member(RangeCursor *at, Range rest) {
    Member *member = range_cursor_item(at);
    if (!member || member->range.begin > rest.begin)
        return insert(
            at, (Member){{rest.begin, member ? MIN(member->range.begin, rest.end) : rest.end}});
    if (member->range.begin < rest.begin) {
        if (!insert(at, (Member){{member->range.begin, rest.begin}, member->count, member->last}))
            return nullptr;
        member->range.begin = rest.begin;
        range_cursor_next(at);
    }
    if (member->range.end <= rest.end)
        return member;
    Member *lower = insert(at, (Member){rest, member->count, member->last});
    if (lower)
        member->range.begin = rest.end;
    return lower;
}

// The next live part of `*rest` that elements cover; empty if there is none.
static Range next_covered(Wildcard *wildcard, Range *rest) {
    const Member *member;
    for (RangeCursor at = range_map_seek(&wildcard->members, rest->begin);
         rest->begin < rest->end && (member = range_cursor_item(&at)) &&
         member->range.begin < rest->end;
         range_cursor_next(&at)) {
        Range part = {MAX(member->range.begin, rest->begin), MIN(member->range.end, rest->end)};
        rest->begin = part.end;
        if (member->count > 1 || !member->last.resource || descriptor_alive(&member->last))
            return part;
    }
    return (Range){};
}

static void add_range(void *context, Range range) {
    const Change *change = context;
    Device *device = change->device;
    Wildcard *wildcard = device->wildcards[change->index];
    EACH_BIT (other, device->wildcard_mask & ~wildcard->overlaps & ~BIT(change->index)) {
        if (next_covered(device->wildcards[other], &(Range){range.begin, range.end}).end) {
            wildcard->overlaps |= BIT(other);
            device->wildcards[other]->overlaps |= BIT(change->index);
        }
    }
    RangeCursor at = range_map_seek(&wildcard->members, range.begin);
    for (Member *member; range.begin < range.end && (member = next_member(&at, range));
         range_cursor_next(&at)) {
        if (!member->count++) {
            // Wildcard accesses from before it was a member did not touch it.
            engine_forget(&device->engine, moved(member->range, change->index));
            engine_mirror(&device->engine, member->range, distance_of(change->index));
        }
        member->last = *change->descriptor;
        range.begin = member->range.end;
    }
}

static void remove_range(void *context, Range range) {
    const Change *change = context;
    RangeCursor at =
        range_map_seek(&change->device->wildcards[change->index]->members, range.begin);
    for (Member *member; range.begin < range.end && (member = next_member(&at, range));) {
        range.begin = member->range.end;
        if (member->count > 1) {
            member->count--;
            member->last.resource = nullptr;
            range_cursor_next(&at);
        } else {
            engine_forget(&change->device->engine, moved(member->range, change->index));
            range_cursor_remove(&at);
            free(member);
        }
    }
}

static void change_members(Device *device, uint32_t index, const Descriptor *descriptor,
                           void (*apply)(void *context, Range range)) {
    if (descriptor_alive(descriptor))
        descriptor_each_range(descriptor, apply, &(Change){device, index, descriptor});
}

Range wildcard_range(Device *device, DescriptorSet *set, const LayoutBinding *binding) {
    EACH_BIT (index, device->wildcard_mask)
        if (device->wildcards[index]->set == set &&
            device->wildcards[index]->first == binding->first)
            return whole_copy(index);
    Wildcard *wildcard = ~device->wildcard_mask ? NEW(Wildcard) : nullptr;
    if (!wildcard)
        return (Range){};
    uint32_t index = __builtin_ctz(~device->wildcard_mask);
    *wildcard = (Wildcard){set, binding->first,
                           MIN(binding->first + binding->count, set->descriptors.count)};
    device->wildcards[index] = wildcard;
    device->wildcard_mask |= BIT(index);
    set->has_wildcards = true;
    for (uint32_t i = wildcard->first; i < wildcard->end; i++)
        change_members(device, index, &set->descriptors.items[i], add_range);
    return whole_copy(index);
}

void wildcards_store(Device *device, DescriptorSet *set, uint32_t at,
                     const Descriptor *descriptor) {
    lock_acquire(&device->lock);
    EACH_BIT (index, device->wildcard_mask) {
        const Wildcard *wildcard = device->wildcards[index];
        if (wildcard->set == set && at >= wildcard->first && at < wildcard->end) {
            change_members(device, index, descriptor, add_range);
            change_members(device, index, &set->descriptors.items[at], remove_range);
        }
    }
    set->descriptors.items[at] = *descriptor;
    lock_release(&device->lock);
}

void wildcards_drop(Device *device, const DescriptorSet *set) {
    lock_acquire(&device->lock);
    EACH_BIT (index, device->wildcard_mask) {
        Wildcard *wildcard = device->wildcards[index];
        if (wildcard->set != set)
            continue;
        EACH_BIT (other, wildcard->overlaps)
            device->wildcards[other]->overlaps &= ~BIT(index);
        engine_forget(&device->engine, whole_copy(index));
        range_map_free(&wildcard->members, free);
        free(wildcard);
        device->wildcard_mask &= ~BIT(index);
    }
    lock_release(&device->lock);
}

static void mirror_access(Device *device, Access access) {
    Range range = access.range;
    access.flags |= ACCESS_MIRROR;
    if (access.flags & ACCESS_WILDCARD) {
        uint32_t own = (uint32_t)(range.begin >> ADDRESS_BITS) - 1;
        EACH_BIT (other, device->wildcard_mask >> own & 1 ? device->wildcards[own]->overlaps : 0) {
            access.range = whole_copy(other);
            (void)VEC_PUSH(device->mirrored_accesses, access);
        }
        return;
    }
    access.flags &= access.stride ? ~ACCESS_EXACT : UINT8_MAX;
    access.stride = 0;
    EACH_BIT (index, device->wildcard_mask) {
        for (Range rest = range, part;
             (part = next_covered(device->wildcards[index], &rest)).end;) {
            access.range = moved(part, index);
            (void)VEC_PUSH(device->mirrored_accesses, access);
        }
    }
}

const Access *wildcards_mirror_accesses(Device *device, const Access *accesses, uint32_t *count) {
    device->mirrored_accesses.count = 0;
    for (uint32_t i = 0; i < *count; i++) {
        (void)VEC_PUSH(device->mirrored_accesses, accesses[i]);
        mirror_access(device, accesses[i]);
    }
    *count = device->mirrored_accesses.count;
    return device->mirrored_accesses.items;
}

const Dependency *wildcards_mirror_dependencies(Device *device, const Dependency *dependencies,
                                                uint32_t *count) {
    device->mirrored_dependencies.count = 0;
    for (uint32_t i = 0; i < *count; i++) {
        Dependency mirror = dependencies[i];
        (void)VEC_PUSH(device->mirrored_dependencies, mirror);
        mirror.flags |= DEPENDENCY_MIRROR;
        EACH_BIT (index, mirror.flags & DEPENDENCY_RANGED ? device->wildcard_mask : 0) {
            for (Range rest = dependencies[i].range, part;
                 (part = next_covered(device->wildcards[index], &rest)).end;) {
                mirror.range = moved(part, index);
                (void)VEC_PUSH(device->mirrored_dependencies, mirror);
            }
        }
    }
    *count = device->mirrored_dependencies.count;
    return device->mirrored_dependencies.items;
}
