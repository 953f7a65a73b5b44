#include "report/race.h"

#include "base/settings.h"
#include "state/bound_extent.h"
#include "state/observations.h"
#include "state/replay.h"
#include "state/shader_accesses.h"

enum { MAX_LEAPS = 32 };

static const char UNKNOWN_DESCRIPTOR[] = "it is not known which descriptor the shader uses";

const char *hazard_kind_name(HazardKind kind) {
    static const char *const NAMES[] = {"RAW", "WAW", "WAR", "unnamed_write"};
    return NAMES[kind];
}

static Range unmirrored(Range range) {
    uint64_t begin = range.begin & ADDRESS_MASK;
    return (Range){begin, begin + (range.end - range.begin)};
}

static Range intersection(Range a, Range b) {
    return (Range){MAX(a.begin, b.begin), MIN(a.end, b.end)};
}

// For a use that its command no longer shows, as a later execution was observed to do otherwise.
static Access rebuild_access(Access found, const Use *use, Range range) {
    Range run = pattern_next_run(use->pattern, range.begin);
    found.range =
        (Range){use->pattern.stride ? run.end - use->pattern.width : run.begin, range.end};
    found.stride = use->pattern.stride;
    found.width = use->pattern.width;
    found.flags = (uint8_t)use->flags;
    found.slot = NO_SLOT;
    return found;
}

// The engine keeps only a part of a past access. Its command has the whole.
static Access find_access(const CommandRef *ref, const Use *use, Range range) {
    Access found = {range, range, .slot = NO_SLOT, .access_class = (uint8_t)use->access_class,
                    .flags = use->flags & ~ACCESS_EXACT};
    const Command *command = command_of(ref);
    for (uint32_t i = 0; command && i < command->count; i++) {
        if (command_is_work(command)) {
            const Access *access = &ref->log->accesses.items[command->first + i];
            if (access->access_class == use->access_class &&
                !((access->flags ^ use->flags) & (ACCESS_WILDCARD | ACCESS_ATOMIC)) &&
                ranges_overlap(unmirrored(access->range), range)) {
                found = *access;
                Pattern pattern = access_pattern(access);
                if (!((access->flags ^ use->flags) & ACCESS_EXACT) &&
                    !memcmp(&pattern, &use->pattern, sizeof pattern))
                    return found;
            }
            continue;
        }
        const Dependency *entry = &ref->log->dependencies.items[command->first + i];
        if (entry->flags & DEPENDENCY_TRANSITION && ranges_overlap(entry->range, range)) {
            found.range = entry->range;
            found.resource = entry->resource;
            found.flags |= ACCESS_EXACT;
        }
    }
    bool may_differ = command && command->kind == COMMAND_DISPATCH &&
                      settings.access == ACCESS_OBSERVED && !(use->flags & ACCESS_MIRROR);
    return may_differ ? rebuild_access(found, use, range) : found;
}

Race race_of(Device *device, const CommandRef *later, const Hazard *hazard) {
    Race race = {device, hazard->kind, .earlier.ref = replay_find_command(device, &hazard->earlier),
                 .later = {*later, hazard->later}};
    Range range = unmirrored(hazard->range);
    race.earlier.access = find_access(&race.earlier.ref, &hazard->earlier, range);
    race.earlier.access.range = unmirrored(race.earlier.access.range);
    race.later.access.range = unmirrored(race.later.access.range);
    race.overlap = intersection(race.earlier.access.range, race.later.access.range);
    return race;
}

static const Analysis *analysis_of(const RaceSide *side) {
    const Command *command = command_of(&side->ref);
    const Shader *shader =
        command && command->kind == COMMAND_DISPATCH ? command_shader(command) : nullptr;
    return shader && shader->analysis && side->access.slot < shader->analysis->info->slot_count
               ? shader->analysis
               : nullptr;
}

const Probe *race_side_probe(const RaceSide *side) {
    const Command *command = command_of(&side->ref);
    const Shader *shader = command ? command_shader(command) : nullptr;
    const ProbeTable *table = shader && shader->analysis ? shader->analysis->probes : nullptr;
    uint32_t index = (uint32_t)side->access.slot - PLAN_MAX_SLOTS;
    return table && index < table->count ? &table->probes[index] : nullptr;
}

const PlanSlot *race_side_slot(const RaceSide *side) {
    const Analysis *analysis = analysis_of(side);
    const Probe *probe = race_side_probe(side);
    if (probe)
        return &probe->slot;
    return analysis ? &analysis->info->slots[side->access.slot] : nullptr;
}

// One side, ready to be asked which addresses it surely touches.
typedef struct {
    Device *device;
    RaceSide *side;
    const Analysis *analysis; // Null if there are no invocations to ask for.
    const Resource *resource;
    PlanInputs inputs;
    PlanRegion touched;
} Prober;

static Prober prober_of(Device *device, RaceSide *side) {
    Prober prober = {device, side, analysis_of(side),
                     resource_by_id(device, side->access.resource)};
    if (!prober.analysis)
        return prober;
    prober.inputs = dispatch_inputs(log_payload(side->ref.log, command_of(&side->ref)));
    prober.touched = access_region(prober.analysis->plan, &prober.inputs, &side->access);
    if (!prober.resource)
        prober.analysis = nullptr;
    return prober;
}

static bool ask(Prober *prober, const PlanRegion *wanted) {
    BoundCommand bound = {prober->device, prober->side->ref.log, command_of(&prober->side->ref)};
    return prober->side->has_witness = plan_witness(
               prober->analysis->plan, &prober->inputs, &(PlanSizes){bound_extent, &bound},
               prober->side->access.slot, wanted, &prober->side->witness);
}

static Range ask_buffer(Prober *prober, Range wanted) {
    const Access *access = &prober->side->access;
    uint64_t unit = MAX(access->texel_bytes, 1), origin = access->bound.begin;
    if (race_side_slot(prober->side)->target == TARGET_ADDRESS)
        origin = prober->resource->range.begin - prober->resource->device_address;
    PlanRegion region = prober->touched;
    region.begin = (wanted.begin - origin) / unit;
    region.end = (wanted.end - origin + unit - 1) / unit;
    if (!ask(prober, &region))
        return (Range){};
    const PlanRegion *found = &prober->side->witness.region;
    return (Range){origin + found->begin * unit, origin + found->end * unit};
}

// Looks in the slice of `wanted.begin` only, to the right of it and below.
static Range ask_image(Prober *prober, Range wanted) {
    const Resource *image = prober->resource;
    uint64_t width = image->shape.width;
    Texel view = image_texel(&image->shape, prober->side->access.bound.begin - image->range.begin);
    Texel at = image_texel(&image->shape, wanted.begin - image->range.begin);
    VkExtent3D extent = image_extent(&image->shape, at.plane, at.level);
    uint32_t axis = race_side_slot(prober->side)->layer_axis, slice = at.slice - view.slice;
    PlanRegion region = prober->touched;
    region.begin = at.x;
    region.end = MIN(extent.width, at.x + (wanted.end - wanted.begin));
    region.y_begin = axis == 1 ? slice : at.y;
    region.y_end = axis == 1
                       ? slice + 1
                       : MIN(extent.height, at.y + 1 + (wanted.end - wanted.begin - 1) / width);
    region.level_begin += at.level - view.level;
    region.level_end = region.level_begin + 1;
    if (axis == 2) {
        region.z_begin = slice;
        region.z_end = slice + 1;
    }
    if (at.plane != view.plane || (!axis && slice) || region.begin >= region.end ||
        region.y_begin >= region.y_end || !ask(prober, &region))
        return (Range){};
    const PlanRegion *found = &prober->side->witness.region;
    uint64_t row = image_address(image, at.plane, at.level, at.slice) +
                   (axis == 1 ? 0 : MAX(found->y_begin, at.y) * width);
    return (Range){row + found->begin, row + MIN(found->end, width)};
}

// A run inside `wanted` that the side surely touches, low if possible. Empty if none is found.
static Range probe(Prober *prober, Range wanted) {
    const Access *access = &prober->side->access;
    Range found = {};
    if (prober->analysis)
        found = intersection(prober->resource->is_image ? ask_image(prober, wanted)
                                                        : ask_buffer(prober, wanted),
                             wanted);
    if (found.begin >= found.end && access->flags & ACCESS_EXACT) {
        prober->side->has_witness = false;
        found = intersection(pattern_next_run(access_pattern(access), wanted.begin), wanted);
    }
    return found.begin < found.end ? found : (Range){};
}

// Each side in turn skips ahead to what it touches, until they meet.
static bool find_shared_address(Race *race) {
    Prober probers[] = {prober_of(race->device, &race->earlier),
                        prober_of(race->device, &race->later)};
    Range rest = race->overlap;
    rest.begin = patterns_first_common(access_pattern(&race->earlier.access),
                                       access_pattern(&race->later.access), rest);
    for (uint32_t leap = 0; leap < MAX_LEAPS && rest.begin < rest.end; leap++) {
        Range own = probe(&probers[leap % 2], rest);
        if (!own.end)
            return false;
        Range shared = probe(&probers[!(leap % 2)], own);
        if (shared.end) {
            race->shared_address = shared.begin;
            return true;
        }
        rest.begin = own.end;
    }
    return false;
}

// What rules out certainty, whatever the two commands touch.
static const char *standing_doubt(const Race *race) {
    const Command *earlier = command_of(&race->earlier.ref), *later = command_of(&race->later.ref);
    const Access *first = &race->earlier.access, *second = &race->later.access;
    unsigned flags = first->flags | second->flags;
    if (mem_failure_count())
        return "the layer ran out of memory and may have missed what orders them";
    if (race->earlier.ref.position < race->device->doubt_position)
        return race->device->doubt;
    if (!earlier || !later)
        return "the first command's buffer has been reset, so the host may have learnt that it "
               "finished in a way that the layer does not see";
    if ((earlier->flags & COMMAND_CONDITIONAL && !race_side_probe(&race->earlier)) ||
        (later->flags & COMMAND_CONDITIONAL && !race_side_probe(&race->later)))
        return "conditional rendering may skip one of them";
    if (flags & ACCESS_ALIAS)
        return "an image shares its memory with the other resource, in a layout that is not known";
    if (flags & ACCESS_UNSURE)
        return UNKNOWN_DESCRIPTOR;
    if (first->flags & second->flags & ACCESS_ATOMIC && atomic_family_bytes(first->family) &&
        atomic_family_bytes(first->family) == atomic_family_bytes(second->family))
        return "both are atomic, but through different descriptors";
    return nullptr;
}

static const char *looseness(const RaceSide *side) {
    const Command *command = command_of(&side->ref);
    const PlanSlot *slot = race_side_slot(side);
    if (side->access.flags & ACCESS_EXACT)
        return nullptr;
    if (slot && slot->unknown)
        return slot->unknown;
    if (slot && !race_side_probe(side))
        return ((const DispatchData *)log_payload(side->ref.log, command))->is_indirect
                   ? "the group count is indirect"
                   : nullptr;
    return command->kind == COMMAND_DRAW
               ? "what a draw touches depends on its vertices and fragments"
               : "only bounds of what it touches are known";
}

static void add_why_unobserved(Race *race, const RaceSide *side, const char *ordinal) {
    const char *reason = side->ref.log ? log_unobserved(side->ref.log, side->ref.index) : nullptr;
    size_t length = strlen(race->doubt);
    if (reason && !(side->access.flags & ACCESS_EXACT))
        snprintf(race->doubt + length, sizeof race->doubt - length,
                 "; the %s was not observed, as %s", ordinal, reason);
}

void race_judge(Race *race) {
    const char *doubt = standing_doubt(race);
    race->is_certain = !doubt && find_shared_address(race);
    if (race->is_certain)
        return;
    race->earlier.has_witness = race->later.has_witness = false;
    const char *first = doubt ? nullptr : looseness(&race->earlier);
    const char *second = doubt ? nullptr : looseness(&race->later);
    if (first || second)
        snprintf(race->doubt, sizeof race->doubt, "in the %s command, %s",
                 first ? "first" : "second", first ? first : second);
    else
        snprintf(race->doubt, sizeof race->doubt, "%s",
                 doubt ? doubt : "their bounds overlap, but no two invocations were found to meet");
    race->is_about_bytes = !doubt || doubt == UNKNOWN_DESCRIPTOR;
    add_why_unobserved(race, &race->earlier, "first");
    add_why_unobserved(race, &race->later, "second");
}
