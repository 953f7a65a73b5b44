// Gives each use of memory its probe.
#include "spirv/rewrite/observe/parts.h"

#include "base/alloc.h"

// Variables of one binding share probes, so that their marks join up.
typedef struct {
    uint64_t line;
    uint32_t set, binding;
    uint8_t target, layer_axis, effect, atomic_bytes, precision, sample_part;
    bool is_dynamic, is_dense;
} GroupKey;

// One probe; or, if the variable is known only at run time, one for each resource.
typedef struct Group {
    GroupKey key;
    uint32_t first;
    UT_hash_handle hh;
} Group;

void probes_find_resources(Observer *observer) {
    const Module *module = observer->module;
    observer->unit_shift = 2;
    EACH_GLOBAL (inst, module) {
        uint32_t bytes = layout_scalar_bytes(inst);
        if (bytes == 1 || bytes == 2)
            observer->unit_shift = MIN(observer->unit_shift, bytes - 1);
        if (inst.opcode == SpvOpVariable &&
            module_decoration(module, inst_result(inst), NO_MEMBER, SpvDecorationBinding,
                              nullptr) &&
            !VEC_PUSH(observer->resources, inst_result(inst)))
            rewrite_fail(observer->rewriter, "memory ran out");
    }
}

static void describe_image(Inst image, PlanSlot *slot) {
    uint32_t dimensions = inst_word(image, 3);
    bool is_storage = inst_word(image, 7) == 2;
    if (dimensions == SpvDimBuffer)
        slot->target = is_storage ? TARGET_STORAGE_TEXELS : TARGET_UNIFORM_TEXELS;
    else
        slot->target = is_storage ? TARGET_STORAGE_IMAGE : TARGET_SAMPLED_IMAGE;
    if (dimensions == SpvDim3D || dimensions == SpvDimCube || inst_word(image, 5))
        slot->layer_axis = dimensions == SpvDim1D ? 1 : 2;
}

static PlanSlot slot_of(const Module *module, uint32_t variable) {
    PlanSlot slot = {.target = TARGET_ADDRESS};
    if (!variable)
        return slot;
    Inst pointer = module_type_of(module, variable);
    Inst type = module_definition(module, inst_word(pointer, 3));
    if (type.opcode == SpvOpTypeArray || type.opcode == SpvOpTypeRuntimeArray)
        type = module_definition(module, inst_word(type, 2));
    if (type.opcode == SpvOpTypeSampledImage)
        type = module_definition(module, inst_word(type, 2));
    module_decoration(module, variable, NO_MEMBER, SpvDecorationDescriptorSet, &slot.set);
    module_decoration(module, variable, NO_MEMBER, SpvDecorationBinding, &slot.binding);
    slot.name = module_name(module, variable);
    if (!slot.name || !*slot.name)
        slot.name = module_name(module, inst_result(type));
    if (type.opcode == SpvOpTypeImage)
        describe_image(type, &slot);
    else if (inst_word(pointer, 2) == SpvStorageClassUniform &&
             !module_decoration(module, inst_result(type), NO_MEMBER, SpvDecorationBufferBlock,
                                nullptr))
        slot.target = TARGET_UNIFORM_BUFFER;
    else
        slot.target = TARGET_STORAGE_BUFFER;
    return slot;
}

// A window suits one buffer whose bounds are predicted. An unrolled shader gets one regardless, as
// a search at each of its accesses takes drivers very long to compile; but not one for each line.
static bool wants_window(Observer *observer, const Origin *origin, const PlanSlot *slot) {
    if (slot->target > TARGET_STORAGE_BUFFER || observer->is_decoder ||
        origin->where.element != rewrite_uint(observer->rewriter, 0))
        return false;
    if (observer->avoids_loops || (observer->is_unrolled && !observer->has_source))
        return true;
    for (uint32_t i = 0; i < observer->plan->slot_count; i++)
        if (observer->plan->slots[i].unknown && slots_alike(&observer->plan->slots[i], slot))
            return false;
    return true;
}

static void add_probe(Observer *observer, uint32_t variable, Manner manner, bool is_dense) {
    Probe probe = {slot_of(observer->module, variable), 0, manner.precision, manner.sample_part,
                   is_dense ? (uint16_t)observer->window_count++ : NO_WINDOW};
    probe.slot.effect = manner.effect;
    probe.slot.atomic_bytes = manner.atomic_bytes;
    probe.slot.unknown = manner.unknown;
    probe.slot.instruction = observer->inst.offset;
    if (observer->probes.count == MAX_PROBES)
        rewrite_fail(observer->rewriter, "the shader uses its bindings in too many ways");
    else if (!VEC_PUSH(observer->probes, probe))
        rewrite_fail(observer->rewriter, "memory ran out");
}

static const Group *group_of(Observer *observer, const Origin *origin, Manner manner) {
    PlanSlot slot = slot_of(observer->module, origin->variable);
    slot.effect = manner.effect;
    GroupKey key = {observer->probes.count < MAX_PROBES / 2 ? observer->line : 0,
                    slot.set,
                    slot.binding,
                    slot.target,
                    slot.layer_axis,
                    manner.effect,
                    manner.atomic_bytes,
                    manner.precision,
                    manner.sample_part,
                    !origin->variable && !origin->is_physical,
                    wants_window(observer, origin, &slot)};
    Group *group;
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): the key has no padding.
    HASH_FIND(hh, observer->groups, &key, sizeof key, group);
    if (group)
        return group;
    if ((group = NEW(Group))) {
        *group = (Group){key, observer->probes.count};
        HASH_ADD(hh, observer->groups, key, sizeof key, group);
    }
    if (!group || !group->hh.tbl) {
        free(group);
        rewrite_fail(observer->rewriter, "memory ran out");
        return nullptr;
    }
    for (uint32_t i = 0; i < (key.is_dynamic ? observer->resources.count : 1); i++)
        add_probe(observer, key.is_dynamic ? observer->resources.items[i] : origin->variable,
                  manner, key.is_dense);
    return group;
}

void probes_mark(Observer *observer, const Origin *origin, Manner manner, Mark mark) {
    const Marker *marker = &observer->marker;
    if (observer->is_decoder) {
        manner.precision = PRECISION_NONE;
        manner.unknown = "a cooperative matrix's decode function cannot be watched";
    }
    const Group *group = observer->rewriter->error ? nullptr : group_of(observer, origin, manner);
    uint32_t count = group && group->key.is_dynamic ? observer->resources.count : 1;
    if (!observer_spend(observer, count) || !group)
        return;
    for (uint32_t i = 0; i < count; i++)
        observer->probes.items[group->first + i].instruction_count++;
    mark.probe = CONSTANT(group->first);
    if (group->key.is_dynamic)
        mark.probe = UINT(IAdd, mark.probe, origin->where.ordinal);
    if (group->key.is_dense)
        dense_mark(&observer->marker, mark, observer->probes.items[group->first].window);
    else if (manner.precision != PRECISION_NONE)
        sparse_mark(&observer->marker, mark, group->first);
}

uint32_t element_index(Observer *observer, const Origin *origin) {
    const Marker *marker = &observer->marker;
    return WIDE(ShiftLeftLogical, WIDE(UConvert, origin->where.element), CONSTANT(ELEMENT_SHIFT));
}

ProbeTable *probes_finish(Observer *observer) {
    size_t bytes = observer->probes.count * sizeof(Probe);
    ProbeTable *table = observer->rewriter->error ? nullptr : mem_new(1, sizeof *table + bytes);
    if (table) {
        *table = (ProbeTable){observer->probes.count, observer->window_count,
                              observer->marker.mark != 0, observer->unit_shift};
        if (bytes)
            memcpy(table->probes, observer->probes.items, bytes);
    } else {
        rewrite_fail(observer->rewriter, "memory ran out");
    }
    HASH_FREE(observer->groups, free);
    VEC_FREE(observer->probes);
    VEC_FREE(observer->resources);
    return table;
}
