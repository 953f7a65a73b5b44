#include "state/bound_extent.h"

#include "state/shader_accesses.h"

bool bound_extent(void *context, uint32_t set, uint32_t binding, uint32_t element,
                  uint64_t extent[3]) {
    const BoundCommand *bound = context;
    const Command *command = bound->command;
    const Analysis *analysis = command_shader(command)->analysis;
    const PlanInfo *info = analysis->info;
    PlanInputs inputs = dispatch_inputs(log_payload(bound->log, command));
    for (uint32_t i = 0; i < command->count; i++) {
        const Access *access = &bound->log->accesses.items[command->first + i];
        const PlanSlot *slot =
            access->slot < info->slot_count ? &info->slots[access->slot] : nullptr;
        const Resource *resource = resource_by_id(bound->device, access->resource);
        if (!slot || !resource || slot->target == TARGET_ADDRESS || slot->set != set ||
            slot->binding != binding || access->flags & (ACCESS_UNSURE | ACCESS_ALIAS) ||
            access_region(analysis->plan, &inputs, access).element_begin != element)
            continue;
        uint64_t size = access->bound.end - access->bound.begin;
        extent[0] = size / MAX(access->texel_bytes, 1);
        if (!resource->is_image)
            return true;
        const ImageShape *shape = &resource->shape;
        Texel first = image_texel(shape, access->bound.begin - resource->range.begin);
        VkExtent3D level = image_extent(shape, first.plane, first.level);
        extent[0] = level.width;
        extent[1] = level.height;
        extent[2] = MIN(size / shape->width / shape->height, level.depth);
        return slot->target != TARGET_SAMPLED_IMAGE || shape->levels == 1;
    }
    return false;
}

PlanRegion slot_region(const Plan *plan, const PlanInputs *inputs, uint32_t slot) {
    PlanTouch touches[PLAN_MAX_SLOTS];
    for (uint32_t i = plan_evaluate(plan, inputs, touches); i--;)
        if (touches[i].slot == slot)
            return touches[i].region;
    return (PlanRegion){};
}

PlanRegion access_region(const Plan *plan, const PlanInputs *inputs, const Access *access) {
    PlanRegion region = slot_region(plan, inputs, access->slot);
    region.element_begin += access->element;
    region.element_end = region.element_begin + 1;
    return region;
}
