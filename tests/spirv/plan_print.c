// Prints what one dispatch of a SPIR-V file touches: plan_print FILE [KEY=NUMBER,...]...
//   push= groups= base=     The dispatch. Without groups it is indirect.
//   spec=ID,VALUE,...       Specialization constants.
//   subgroup=MIN,MAX model=N size=X,Y,Z (of every resource)
//   witness=BEGIN,END       Also looks for a witness in these bytes or columns of each slot.
//   info=1                  Also prints the rest of what the plan knows.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/gpu.h"
#include "spirv_file.h"

enum { MAX_NUMBERS = PLAN_MAX_PUSH_BYTES / 4 };

typedef struct {
    uint32_t at[MAX_NUMBERS], count;
} Numbers;

static Numbers option(char **arguments, const char *key) {
    Numbers numbers = {};
    for (; *arguments; arguments++) {
        char *text = *arguments + strlen(key);
        if (strncmp(*arguments, key, strlen(key)) != 0)
            continue;
        while (*text && numbers.count < MAX_NUMBERS)
            numbers.at[numbers.count++] = (uint32_t)strtoll(text + 1, &text, 0);
    }
    return numbers;
}

static void print_range(const char *name, uint64_t begin, uint64_t end, uint64_t open_end) {
    if (*name && begin == 0 && end == 1)
        return;
    printf(" %s%" PRIu64 "..", name, begin);
    if (end != open_end)
        printf("%" PRIu64, end);
}

static void print_region(const PlanRegion *region) {
    print_range("", region->begin, region->end, UINT64_MAX);
    print_range("y=", region->y_begin, region->y_end, UINT32_MAX);
    print_range("z=", region->z_begin, region->z_end, UINT32_MAX);
    print_range("level=", region->level_begin, region->level_end, UINT32_MAX);
    print_range("element=", region->element_begin, region->element_end, UINT32_MAX);
}

static void print_touch(const PlanSlot *slot, const PlanTouch *touch) {
    static const char *const EFFECTS[] = {"read", "atomic", "write"};
    static const char *const TARGETS[] = {"uniform",        "buffer",  "pointer", "texels",
                                          "storage_texels", "sampled", "image",   "attachment"};
    printf("%s %s%u", EFFECTS[slot->effect], TARGETS[slot->target],
           slot->binding + slot->pointer_offset);
    if (touch->unresolved)
        printf(" unresolved");
    else
        print_region(&touch->region);
    if (touch->stride)
        printf(" %u/%u", touch->width, touch->stride);
    printf("%s", touch->exact ? " exact" : "");
}

static bool same_size(void *size, uint32_t, uint32_t, uint32_t, uint64_t extent[3]) {
    for (int axis = 0; axis < 3; axis++)
        extent[axis] = ((Numbers *)size)->at[axis];
    return ((Numbers *)size)->count;
}

static void print_witness(const Plan *plan, const PlanInputs *inputs, uint32_t slot, char **argv) {
    Numbers size = option(argv, "size"), bounds = option(argv, "witness");
    PlanRegion wanted = EVERYWHERE;
    PlanWitness witness;
    wanted.begin = bounds.at[0];
    wanted.end = bounds.at[1];
    if (!plan_witness(plan, inputs, &(PlanSizes){same_size, &size}, slot, &wanted, &witness))
        return;
    printf(" witness");
    print_region(&witness.region);
    printf(" by %u,%u,%u", witness.invocation[0], witness.invocation[1], witness.invocation[2]);
}

static void print_info(const PlanSource *source, const Plan *plan, const PlanInputs *inputs) {
    const PlanInfo *info = plan_info(plan);
    printf("workgroup %ux%ux%u shared %u push %u active %" PRIu64 "\n", info->workgroup_size[0],
           info->workgroup_size[1], info->workgroup_size[2], info->shared_bytes, info->push_bytes,
           plan_active_invocations(plan, inputs));
    if (info->source_name)
        printf("source %s\n", info->source_name);
    for (const PlanSlot *slot = info->slots; slot != info->slots + info->slot_count; slot++) {
        SourceLine line;
        printf("slot %s layer_axis %u atomic_bytes %u", slot->name ? slot->name : "-",
               slot->layer_axis, slot->atomic_bytes);
        if (slot->unknown)
            printf(" (%s)", slot->unknown);
        if (spirv_source_line(source->words, source->word_count, slot->instruction, &line))
            printf(" %s:%u %s", line.file, line.line, line.text);
        puts("");
    }
}

int main(int argc, char **argv) {
    if (argc < 2)
        die("usage: plan_print FILE [KEY=NUMBER,...]...");
    PlanSource source = source_from_file(argv[1]);
    argv += 2;
    Numbers push = option(argv, "push"), groups = option(argv, "groups");
    Numbers base = option(argv, "base"), spec = option(argv, "spec");
    Numbers subgroup = option(argv, "subgroup"), model = option(argv, "model");
    PlanConstant constants[MAX_NUMBERS / 2];
    for (uint32_t i = 0; i + 1 < spec.count; i += 2)
        constants[source.constant_count++] = (PlanConstant){spec.at[i], spec.at[i + 1]};
    source.constants = constants;
    if (subgroup.count) {
        source.min_subgroup_size = subgroup.at[0];
        source.max_subgroup_size = subgroup.at[1];
    }
    source.execution_model = model.count ? model.at[0] : source.execution_model;
    PlanInputs inputs = {(const uint8_t *)push.at, .groups_known = groups.count};
    for (uint32_t axis = 0; axis < 3; axis++) {
        inputs.groups[axis] = axis < groups.count ? groups.at[axis] : 1;
        inputs.base[axis] = base.at[axis];
    }
    Plan *plan = plan_build(&source);
    const PlanInfo *info = plan_info(plan);
    PlanTouch touches[PLAN_MAX_SLOTS];
    for (uint32_t i = 0, count = plan_evaluate(plan, &inputs, touches); i < count; i++) {
        print_touch(&info->slots[touches[i].slot], &touches[i]);
        print_witness(plan, &inputs, touches[i].slot, argv);
        puts("");
    }
    if (info->unresolved)
        printf("unresolved: %s\n", info->unresolved);
    if (option(argv, "info").count)
        print_info(&source, plan, &inputs);
    plan_free(plan);
    free((void *)source.words);
}
