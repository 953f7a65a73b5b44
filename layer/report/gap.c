#include "report/gap.h"

#include "base/memory_file.h"
#include "state/replay.h"

enum {
    LACKS_SOURCE_STAGE = 1 << 0,
    LACKS_SOURCE_ACCESS = 1 << 1,
    LACKS_TARGET_STAGE = 1 << 2,
    LACKS_TARGET_ACCESS = 1 << 3,
    LACKS_PART = 1 << 4,
    LACKS_RESOURCE = 1 << 5,
    LACKS_EVENT = 1 << 6, // Its masks would do, so its event must have been set too early.
    LACKS_SEMAPHORE = 1 << 7,
};

// The entry that comes nearest to ordering the race.
typedef struct {
    const Race *race;
    uint32_t barrier_count;
    CommandRef command;
    const Dependency *entry;
    unsigned lacks, distance;
} Nearest;

static unsigned lacks_of(const Race *race, const Dependency *entry) {
    const Access *earlier = &race->earlier.access, *later = &race->later.access;
    const Scope *scope = entry->scope;
    unsigned lacks = 0;
    if (!(scope->src_stages >> class_info[earlier->access_class].stage & 1))
        lacks |= LACKS_SOURCE_STAGE;
    else if (race->kind != HAZARD_WAR && !(scope->src_classes >> earlier->access_class & 1))
        lacks |= LACKS_SOURCE_ACCESS;
    if (!(scope->dst_stages >> class_info[later->access_class].stage & 1))
        lacks |= LACKS_TARGET_STAGE;
    else if ((race->kind == HAZARD_RAW || race->kind == HAZARD_UNNAMED_WRITE) &&
             !(scope->dst_classes >> later->access_class & 1))
        lacks |= LACKS_TARGET_ACCESS;
    if (race->kind != HAZARD_WAR && entry->flags & DEPENDENCY_RANGED &&
        (entry->range.begin > race->overlap.begin || entry->range.end < race->overlap.end))
        lacks |= entry->resource == earlier->resource || entry->resource == later->resource
                     ? LACKS_PART
                     : LACKS_RESOURCE;
    return lacks;
}

// `excused` is for a transition's own barrier, of which only one half matters.
static void consider(Nearest *nearest, const CommandRef *ref, unsigned excused) {
    const Command *command = command_of(ref);
    if (!command || (command->kind != COMMAND_BARRIER && command->kind != COMMAND_WAIT_EVENTS))
        return;
    nearest->barrier_count++;
    for (uint32_t i = 0; i < command->count; i++) {
        const Dependency *entry = &ref->log->dependencies.items[command->first + i];
        if (excused && !(entry->flags & DEPENDENCY_TRANSITION &&
                         ranges_overlap(entry->range, nearest->race->overlap)))
            continue;
        unsigned lacks = lacks_of(nearest->race, entry) & ~excused;
        lacks |= !lacks && command->kind == COMMAND_WAIT_EVENTS ? LACKS_EVENT : 0;
        unsigned distance =
            excused ? 0 : __builtin_popcount(lacks) + (lacks & LACKS_RESOURCE ? 4 : 0);
        if (lacks && (!nearest->entry || distance < nearest->distance))
            *nearest =
                (Nearest){nearest->race, nearest->barrier_count, *ref, entry, lacks, distance};
    }
}

static void consider_between(void *nearest, const CommandRef *ref) {
    consider(nearest, ref, 0);
}

static void print_uncovered(FILE *file, const Nearest *nearest) {
    const Race *race = nearest->race;
    ResourceInfo covered =
        resource_describe(race->device, nearest->entry->resource, nearest->entry->range.begin);
    fputs("covers ", file);
    if (nearest->lacks & LACKS_RESOURCE) {
        fputs("only ", file);
        resource_print(file, &covered);
    } else {
        Range written = race->earlier.access.range;
        resource_print_part(file, &covered, nearest->entry->range);
        fputs(", but ", file);
        resource_print_part(file, &covered, written);
        fputs(covered.is_image ? " is written" : " are written", file);
    }
    free(covered.name);
}

static void print_lacks(FILE *file, const Nearest *nearest) {
    const ClassInfo *earlier = &class_info[nearest->race->earlier.access.access_class];
    const ClassInfo *later = &class_info[nearest->race->later.access.access_class];
    const Masks *masks = &nearest->entry->scope->masks;
    const char *joint = "";
    EACH_BIT (bit, nearest->lacks) {
        fputs(joint, file);
        joint = ", and ";
        if (BIT(bit) == LACKS_SOURCE_STAGE)
            fprintf(file, "does not have %s as a source stage", earlier->stage_name);
        else if (BIT(bit) == LACKS_TARGET_STAGE)
            fprintf(file, "does not have %s as a destination stage", later->stage_name);
        else if (BIT(bit) == LACKS_SOURCE_ACCESS && !masks->src_access)
            fputs("has no source access", file);
        else if (BIT(bit) == LACKS_SOURCE_ACCESS)
            fprintf(file, "does not have %s at %s as a source access", earlier->access_name,
                    earlier->stage_name);
        else if (BIT(bit) == LACKS_TARGET_ACCESS)
            fprintf(file, "does not have %s at %s as a destination access", later->access_name,
                    later->stage_name);
        else if (BIT(bit) == LACKS_EVENT)
            fputs("waits for an event whose setting does not cover the first command", file);
        else
            print_uncovered(file, nearest);
    }
}

// Whether a semaphore or a chain orders the first command before some other stage.
static bool reaches_other_stage(const Race *race) {
    const Timeline *from = race->earlier.ref.queue->timeline, *to = race->later.ref.queue->timeline;
    unsigned lane = from->class_lanes[race->earlier.access.access_class];
    return race->earlier.ref.position < timeline_row(to, ROW_SOME_STAGE)[lane];
}

static bool is_transition(const RaceSide *side) {
    return side->access.access_class == CLASS_TRANSITION;
}

// For two commands of one queue. `*complete` tells whether all barriers between them were seen.
static Nearest find_nearest(const Race *race, bool *complete) {
    Nearest nearest = {race};
    if (is_transition(&race->later))
        consider(&nearest, &race->later.ref, LACKS_TARGET_STAGE | LACKS_TARGET_ACCESS | LACKS_PART);
    else if (is_transition(&race->earlier))
        consider(&nearest, &race->earlier.ref,
                 LACKS_SOURCE_STAGE | LACKS_SOURCE_ACCESS | LACKS_PART);
    *complete = replay_each_between(race->device, race->later.ref.queue, race->earlier.ref.position,
                                    race->later.ref.position, consider_between, &nearest);
    return nearest;
}

unsigned gap_kind(const Race *race) {
    if (!race->later.ref.queue || race->later.ref.queue != race->earlier.ref.queue)
        return LACKS_SEMAPHORE;
    bool complete;
    unsigned lacks = find_nearest(race, &complete).lacks;
    return lacks & LACKS_RESOURCE ? 0 : lacks;
}

void gap_print(FILE *file, const Race *race) {
    const Queue *queue = race->later.ref.queue;
    const char *stage = class_info[race->later.access.access_class].stage_name;
    if (!queue || !race->earlier.ref.queue) {
        fputs(queue ? "it does not follow the semaphore or fence of the image's acquire"
                    : "no semaphore or wait on the host shows that the first has finished",
              file);
        return;
    }
    if (queue != race->earlier.ref.queue) {
        if (reaches_other_stage(race))
            fprintf(file, "a semaphore joins the two queues, but its wait does not reach %s",
                    stage);
        else
            fputs("they run on different queues, and no semaphore or wait on the host orders them",
                  file);
        return;
    }
    bool complete;
    Nearest nearest = find_nearest(race, &complete);
    if (nearest.entry) {
        const Command *command = command_of(&nearest.command);
        fprintf(file, "%s at %s ", command->name, site_text(command->site));
        print_lacks(file, &nearest);
    } else if (reaches_other_stage(race)) {
        fprintf(file, "a semaphore orders them, but its wait does not reach %s", stage);
    } else {
        fputs(complete && !nearest.barrier_count ? "there is no barrier between them"
                                                 : "no barrier between them orders them",
              file);
    }
}

Cure race_cure(const Race *race) {
    return (Cure){BIT(race->earlier.access.access_class), BIT(race->later.access.access_class),
                  race->kind != HAZARD_WAR};
}

static void print_mask(FILE *file, ClassMask classes, bool accesses) {
    uint64_t printed = 0;
    EACH_BIT (index, classes) {
        const ClassInfo *info = &class_info[index];
        uint64_t bit = accesses ? info->vk_access : info->vk_stage;
        if (bit & ~printed)
            fprintf(file, "%s%s", printed ? " | " : "",
                    accesses ? info->access_name : info->stage_name);
        printed |= bit;
    }
    if (!printed)
        fputs(accesses ? "VK_ACCESS_2_NONE" : "VK_PIPELINE_STAGE_2_NONE", file);
}

static const char *const MASK_MEMBERS[] = {"srcStageMask", "srcAccessMask", "dstStageMask",
                                           "dstAccessMask"};

static void print_member(FILE *file, Cure cure, size_t member) {
    bool accesses = member % 2;
    ClassMask classes = member < 2 ? cure.earlier : cure.later;
    if (accesses) {
        classes &= member < 2 ? WRITE_CLASSES : UINT64_MAX;
        classes &= cure.needs_memory ? ~BIT(CLASS_TRANSITION) : 0;
    }
    print_mask(file, classes, accesses);
}

void cure_print_code(FILE *file, Cure cure) {
    fputs("VkMemoryBarrier2 barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER_2};\n", file);
    for (size_t member = 0; member < COUNT_OF(MASK_MEMBERS); member++) {
        if (member % 2 && !cure.needs_memory)
            continue;
        fprintf(file, "barrier.%s = ", MASK_MEMBERS[member]);
        print_member(file, cure, member);
        fputs(";\n", file);
    }
    fputs(
        "VkDependencyInfo dependency = {VK_STRUCTURE_TYPE_DEPENDENCY_INFO, NULL, 0, 1, &barrier};\n"
        "vkCmdPipelineBarrier2(commandBuffer, &dependency);",
        file);
}

void cure_write_masks(Json *json, Cure cure) {
    for (size_t member = 0; member < COUNT_OF(MASK_MEMBERS); member++) {
        MemoryFile mask;
        if (memory_file_open(&mask))
            print_member(mask.file, cure, member);
        json_text(json, MASK_MEMBERS[member], memory_file_close(&mask));
        free(mask.text);
    }
}

static void print_additions(FILE *file, Cure cure, size_t stage_member) {
    for (size_t member = stage_member; member <= stage_member + cure.needs_memory; member++) {
        fprintf(file, "\n%s |= ", MASK_MEMBERS[member]);
        print_member(file, cure, member);
        fputc(';', file);
    }
}

void cure_print(FILE *file, const Race *race) {
    const Queue *from = race->earlier.ref.queue, *to = race->later.ref.queue;
    const Command *later = command_of(&race->later.ref);
    const char *stage = class_info[race->later.access.access_class].stage_name;
    Cure cure = race_cure(race);
    if (!to) {
        fputs("wait for a semaphore or fence that is signalled after the first command", file);
    } else if (!from && is_transition(&race->later)) {
        fputs(
            "wait for the acquire's semaphore at a stage that is in the transition's srcStageMask",
            file);
    } else if (from != to) {
        fprintf(file, "%s, and wait for it at %s",
                from ? "signal a semaphore after the first command" : "acquire with a semaphore",
                stage);
    } else if (is_transition(&race->later)) {
        fputs("widen the source of the barrier that makes the transition:", file);
        print_additions(file, cure, 0);
    } else if (is_transition(&race->earlier)) {
        fputs("widen the destination of the barrier that makes the transition:", file);
        print_additions(file, cure, 2);
    } else {
        bool in_pass = later && later->flags & COMMAND_IN_RENDER_PASS;
        fprintf(file, "put this before the second command%s:\n", in_pass ? "'s render pass" : "");
        cure_print_code(file, cure);
    }
}
