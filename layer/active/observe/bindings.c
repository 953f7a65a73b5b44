#include "active/observe/bindings.h"

#include "state/descriptor_buffer.h"

// Larger arrays are read when the marks come back, as what a pending dispatch uses may not change.
enum { MAX_COPIED_ELEMENTS = 16 };

static const BoundSet *bound_set(const CommandBuffer *buffer, const PlanSlot *slot) {
    const Bindings *bindings = &buffer->bindings[POINT_COMPUTE];
    const BoundSet *bound =
        slot->set < bindings->sets.count ? &bindings->sets.items[slot->set] : nullptr;
    return bound && bound->layout && slot->target != TARGET_ADDRESS ? bound : nullptr;
}

static const Descriptors *descriptors_of(const BoundSet *bound) {
    return bound->set ? &bound->set->descriptors : &bound->pushed;
}

static ProbeBinding binding_of(const BoundSet *bound, const PlanSlot *slot) {
    const LayoutBinding *binding = bound ? layout_binding(bound->layout, slot->binding) : nullptr;
    bool is_dynamic = binding && binding->first_dynamic != UINT32_MAX;
    if (!binding || (is_dynamic && !bound->set))
        return (ProbeBinding){};
    if (bound->address)
        return (ProbeBinding){binding, .set_address = bound->address};
    if (bound->set && !is_dynamic && (binding->is_late || binding->count > MAX_COPIED_ELEMENTS))
        return (ProbeBinding){binding, bound->set, .set_generation = bound->set->object.generation};
    uint32_t available = descriptors_of(bound)->count;
    return (ProbeBinding){
        binding, .copy_count = MIN(binding->count, available - MIN(binding->first, available))};
}

static Descriptor *copies_of(const Watch *watch) {
    return (Descriptor *)(watch->bindings + watch->count);
}

Watch *watch_record(CommandBuffer *buffer, const ProbeTable *probes, uint32_t *index) {
    size_t copy_count = 0;
    for (const Probe *probe = probes->probes; probe < probes->probes + probes->count; probe++)
        copy_count += binding_of(bound_set(buffer, &probe->slot), &probe->slot).copy_count;
    Watch *watch = log_add_payload(buffer->log,
                                   sizeof *watch + probes->count * sizeof(ProbeBinding) +
                                       copy_count * sizeof(Descriptor),
                                   index);
    if (!watch)
        return nullptr;
    *watch = (Watch){.count = probes->count};
    for (uint32_t i = 0, copied = 0; i < probes->count; i++) {
        const BoundSet *bound = bound_set(buffer, &probes->probes[i].slot);
        ProbeBinding *kept = &watch->bindings[i];
        *kept = binding_of(bound, &probes->probes[i].slot);
        kept->first_copy = copied;
        for (uint32_t element = 0; element < kept->copy_count && copied < copy_count; element++) {
            Descriptor copy = descriptors_of(bound)->items[kept->binding->first + element];
            if (kept->binding->first_dynamic != UINT32_MAX && descriptor_alive(&copy))
                copy = descriptor_moved(
                    &copy, bound->dynamic_offsets.items[kept->binding->first_dynamic + element]);
            copies_of(watch)[copied++] = copy;
        }
    }
    return watch;
}

Found watch_descriptor(Device *device, const Watch *watch, uint32_t probe, uint32_t element,
                       Descriptor *descriptor) {
    const ProbeBinding *kept = &watch->bindings[probe];
    *descriptor = (Descriptor){};
    if (!kept->binding || (kept->set && kept->set->object.generation != kept->set_generation))
        return FOUND_NOTHING;
    if (element >= kept->binding->count)
        return FOUND_SURELY;
    if (kept->set_address) {
        DescriptorRead read =
            descriptor_buffer_read(device, kept->set_address, kept->binding, element, descriptor);
        return read == READ_FAILED ? FOUND_NOTHING : read == READ_SURE ? FOUND_SURELY : FOUND_MAYBE;
    }
    if (kept->set && (uint64_t)kept->binding->first + element < kept->set->descriptors.count)
        *descriptor = kept->set->descriptors.items[kept->binding->first + element];
    else if (element < kept->copy_count)
        *descriptor = copies_of(watch)[kept->first_copy + element];
    return FOUND_SURELY;
}
