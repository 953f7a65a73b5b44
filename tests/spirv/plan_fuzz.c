// Any bytes as a module. Its last words double as push constants.
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/macros.h"
#include "spirv/module.h"
#include "spirv/plan.h"

static bool some_size(void *, uint32_t set, uint32_t binding, uint32_t element,
                      uint64_t extent[3]) {
    extent[0] = extent[1] = extent[2] = 4096;
    return (set + binding + element) % 4 != 3;
}

static bool inside(const PlanRegion *part, const PlanRegion *whole) {
    return part->begin < whole->end && part->end > whole->begin;
}

static void query(const Plan *plan, const PlanInputs *inputs) {
    uint32_t slots = plan_info(plan)->slot_count;
    PlanTouch *touches = NEW_ARRAY(PlanTouch, slots);
    uint32_t count = plan_evaluate(plan, inputs, touches);
    plan_active_invocations(plan, inputs);
    for (uint32_t i = 0; i < count; i++) {
        const PlanTouch *touch = &touches[i];
        PlanWitness witness;
        if (touch->slot >= slots ||
            (!touch->unresolved && touch->region.begin >= touch->region.end))
            abort();
        if (i < 2 &&
            plan_witness(plan, inputs, &(PlanSizes){some_size}, touch->slot, &touch->region,
                         &witness) &&
            !inside(&witness.region, &touch->region))
            abort();
    }
    free(touches);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint32_t *words = mem_copy(data, size);
    PlanConstant constants[] = {{0, 32}, {1, size % 5}};
    PlanSource source = {words, size / 4, "main", SpvExecutionModelGLCompute, constants, 2, 8, 8};
    Plan *plan = plan_build(&source);
    const PlanInfo *info = plan_info(plan);
    SourceLine line;
    if (info->slot_count)
        spirv_source_line(words, size / 4, info->slots[0].instruction, &line);
    // Exactly as long as the plan asks for, so that reading more is caught.
    uint8_t *push = mem_new(info->push_bytes, 1);
    size_t given = MIN(size, info->push_bytes);
    memcpy(push, data + size - given, given);
    query(plan, &(PlanInputs){push, {3, 2, 1}, {1, 0, 0}, true});
    query(plan, &(PlanInputs){push});
    free(push);
    plan_free(plan);
    free(words);
    return 0;
}
