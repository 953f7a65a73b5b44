// Follows a pointer or an image back to its descriptor. Access chains are computed again at the
// place of use, where all their indices are still valid.
#include "spirv/rewrite/observe/parts.h"

#include "base/alloc.h"

enum { MAX_DEPTH = 64 };

static const char UNTRACEABLE[] = "a pointer or an image cannot be followed back to its descriptor";

bool observer_spend(Observer *observer, uint32_t work) {
    if (observer->work < work)
        rewrite_fail(observer->rewriter, "the shader is too large to observe");
    else
        observer->work -= work;
    return !observer->rewriter->error;
}

bool is_memory_pointer(const Module *module, uint32_t id) {
    Inst type = module_type_of(module, id);
    uint32_t storage = inst_word(type, 2);
    return type.opcode == SpvOpTypePointer &&
           (storage == SpvStorageClassStorageBuffer || storage == SpvStorageClassUniform ||
            storage == SpvStorageClassPhysicalStorageBuffer);
}

uint32_t value_as_uint(Observer *observer, uint32_t id) {
    const Marker *marker = &observer->marker;
    Inst type = module_type_of(observer->module, id);
    if (inst_word(type, 2) != 32)
        return UINT(SConvert, id); // Indices are signed.
    return inst_word(type, 3) ? UINT(Bitcast, id) : id;
}

static bool is_descriptor_array(const Module *module, uint32_t type_id) {
    Inst type = module_definition(module, type_id);
    uint32_t element = inst_word(type, 2), opcode = module_definition(module, element).opcode;
    return (type.opcode == SpvOpTypeArray || type.opcode == SpvOpTypeRuntimeArray) &&
           (opcode == SpvOpTypeImage || opcode == SpvOpTypeSampledImage ||
            module_decoration(module, element, NO_MEMBER, SpvDecorationBlock, nullptr) ||
            module_decoration(module, element, NO_MEMBER, SpvDecorationBufferBlock, nullptr));
}

static void advance(Observer *observer, Origin *origin, uint32_t index, uint32_t stride) {
    const Marker *marker = &observer->marker;
    if (origin->is_physical)
        return;
    origin->steps |= stride;
    uint32_t bytes = UINT(IMul, value_as_uint(observer, index), CONSTANT(stride));
    origin->where.offset = UINT(IAdd, origin->where.offset, bytes);
}

static void step(Observer *observer, Origin *origin, uint32_t index) {
    const Marker *marker = &observer->marker;
    const Module *module = observer->module;
    if (!origin->is_physical && is_descriptor_array(module, origin->layout.type)) {
        origin->where.element = value_as_uint(observer, index);
        origin->layout.type = inst_word(module_definition(module, origin->layout.type), 2);
        return;
    }
    uint64_t member = 0;
    uint32_t offset = 0, stride;
    module_constant(module, index, &member);
    if (!layout_step(module, &origin->layout, (uint32_t)member, &offset, &stride))
        rewrite_fail(observer->rewriter, "a type in a buffer has no stated layout");
    else if (stride)
        advance(observer, origin, index, stride);
    else if (offset && !origin->is_physical)
        origin->where.offset = UINT(IAdd, origin->where.offset, CONSTANT(offset));
    origin->steps |= offset;
}

static void follow_chain(Observer *observer, Origin *origin, Inst chain) {
    uint32_t first = 4, stride;
    if (chain.opcode == SpvOpPtrAccessChain || chain.opcode == SpvOpInBoundsPtrAccessChain) {
        Inst base = module_type_of(observer->module, inst_word(chain, 3));
        if (module_decoration(observer->module, inst_result(base), NO_MEMBER,
                              SpvDecorationArrayStride, &stride))
            advance(observer, origin, inst_word(chain, first), stride);
        else if (!origin->is_physical)
            rewrite_fail(observer->rewriter, UNTRACEABLE);
        first++;
    }
    for (uint32_t i = first; i < chain.length && observer_spend(observer, 1); i++)
        step(observer, origin, chain.words[i]);
}

static uint32_t new_holder(Observer *observer, Inst inst) {
    return inst.opcode == SpvOpPhi ? rewrite_id(observer->rewriter)
                                   : rewrite_variable(observer->rewriter, SpvStorageClassPrivate,
                                                      observer->marker.uint32);
}

// SPIR-V has no recursion, so a private variable can stand in for a further parameter.
static Whereabouts relayed(Observer *observer, Inst inst) {
    const Marker *marker = &observer->marker;
    uint32_t id = inst_result(inst);
    Relay *relay;
    HASH_FIND(hh, observer->relays, &id, sizeof id, relay);
    if (!relay && (relay = NEW(Relay))) {
        relay->id = id;
        relay->holders.ordinal = new_holder(observer, inst);
        relay->holders.element = new_holder(observer, inst);
        relay->holders.offset = new_holder(observer, inst);
        HASH_ADD(hh, observer->relays, id, sizeof id, relay);
        if (!relay->hh.tbl) {
            free(relay);
            relay = nullptr;
        }
    }
    if (!relay) {
        rewrite_fail(observer->rewriter, "memory ran out");
        return (Whereabouts){};
    }
    Whereabouts held = relay->holders;
    if (inst.opcode != SpvOpPhi) {
        held.ordinal = UINT(Load, held.ordinal);
        held.element = UINT(Load, held.element);
        held.offset = UINT(Load, held.offset);
    }
    return held;
}

static uint32_t ordinal_of(Observer *observer, uint32_t variable) {
    for (uint32_t i = 0; i < observer->resources.count && observer_spend(observer, !(i % 16)); i++)
        if (observer->resources.items[i] == variable)
            return i;
    rewrite_fail(observer->rewriter, UNTRACEABLE);
    return 0;
}

static bool is_chain(Inst inst) {
    return inst.opcode == SpvOpAccessChain || inst.opcode == SpvOpInBoundsAccessChain ||
           inst.opcode == SpvOpPtrAccessChain || inst.opcode == SpvOpInBoundsPtrAccessChain;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DEPTH.
static Origin trace(Observer *observer, uint32_t id, uint32_t depth) {
    const Marker *marker = &observer->marker;
    Inst inst = module_definition(observer->module, id);
    Inst type = module_type_of(observer->module, id);
    bool is_pointer = type.opcode == SpvOpTypePointer;
    uint32_t zero = CONSTANT(0);
    Origin origin = {.is_physical =
                         is_pointer && inst_word(type, 2) == SpvStorageClassPhysicalStorageBuffer,
                     .where = {zero, zero, zero},
                     .layout.type = is_pointer ? inst_word(type, 3) : inst_result(type)};
    if (depth > MAX_DEPTH)
        rewrite_fail(observer->rewriter, UNTRACEABLE);
    if (!observer_spend(observer, 1))
        return origin;
    if (is_chain(inst) || inst.opcode == SpvOpCopyObject || inst.opcode == SpvOpImage ||
        inst.opcode == SpvOpSampledImage || (inst.opcode == SpvOpLoad && !is_pointer)) {
        origin = trace(observer, inst_word(inst, 3), depth + 1);
        if (is_chain(inst))
            follow_chain(observer, &origin, inst);
    } else if (origin.is_physical || inst.opcode == SpvOpConstantNull ||
               inst.opcode == SpvOpUndef) {
        return origin;
    } else if (inst.opcode == SpvOpVariable) {
        origin.variable = id;
        origin.where.ordinal = CONSTANT(ordinal_of(observer, id));
    } else if (inst.opcode == SpvOpFunctionParameter || inst.opcode == SpvOpPhi) {
        origin.where = relayed(observer, inst);
    } else if (inst.opcode == SpvOpSelect) {
        Whereabouts a = trace(observer, inst_word(inst, 4), depth + 1).where;
        Whereabouts b = trace(observer, inst_word(inst, 5), depth + 1).where;
        origin.where.ordinal = UINT(Select, inst_word(inst, 3), a.ordinal, b.ordinal);
        origin.where.element = UINT(Select, inst_word(inst, 3), a.element, b.element);
        origin.where.offset = UINT(Select, inst_word(inst, 3), a.offset, b.offset);
    } else {
        rewrite_fail(observer->rewriter, UNTRACEABLE);
    }
    return origin;
}

Origin origin_of(Observer *observer, uint32_t id) {
    return trace(observer, id, 0);
}

static void feed_parameter(Observer *observer, Inst parameter, Whereabouts holders) {
    const Module *module = observer->module;
    uint32_t function = 0, position = 0;
    EACH_INST (inst, module, module->first_function, parameter.offset) {
        position =
            inst.opcode == SpvOpFunction ? 0 : position + (inst.opcode == SpvOpFunctionParameter);
        function = inst.opcode == SpvOpFunction ? inst_result(inst) : function;
    }
    for (uint32_t i = 0; i < module->functions.count; i++) {
        const ModuleFunction *caller = &module->functions.items[i];
        EACH_INST (call, module, caller->begin,
                   observer->rewriter->is_reachable[i] ? caller->end : 0) {
            if (call.opcode != SpvOpFunctionCall || inst_word(call, 3) != function)
                continue;
            rewrite_before(observer->rewriter, call);
            Whereabouts where = origin_of(observer, inst_word(call, 4 + position)).where;
            EMIT(observer->rewriter, Store, holders.ordinal, where.ordinal);
            EMIT(observer->rewriter, Store, holders.element, where.element);
            EMIT(observer->rewriter, Store, holders.offset, where.offset);
        }
    }
    observer_spend(observer, module->word_count / 64);
}

// The block's merge instruction if it has one, else its branch.
static Inst end_of_block(Observer *observer, uint32_t label) {
    Inst inst = module_definition(observer->module, label);
    while (inst.length && observer_spend(observer, 1) && inst.opcode != SpvOpLoopMerge &&
           inst.opcode != SpvOpSelectionMerge &&
           (inst.opcode < SpvOpBranch || inst.opcode > SpvOpSwitch))
        inst = module_next(observer->module, inst);
    return inst;
}

static void feed_phi(Observer *observer, Inst phi, Whereabouts holders) {
    enum { PARTS = 3 };
    Rewriter *rewriter = observer->rewriter;
    uint32_t count = phi.length - 1U;
    uint32_t *operands = NEW_ARRAY(uint32_t, (size_t)PARTS *phi.length);
    if (!operands) {
        rewrite_fail(rewriter, "memory ran out");
        return;
    }
    for (uint32_t at = 0; at + 1 < count && !rewriter->error; at += 2) {
        uint32_t values[PARTS] = {holders.ordinal, holders.element, holders.offset};
        if (at) {
            rewrite_before(rewriter, end_of_block(observer, phi.words[at + 2]));
            Whereabouts where = origin_of(observer, phi.words[at + 1]).where;
            memcpy(values, &where, sizeof values);
        }
        for (uint32_t part = 0; part < PARTS; part++) {
            operands[part * count + at] = at ? values[part] : observer->marker.uint32;
            operands[part * count + at + 1] = at ? phi.words[at + 2] : values[part];
        }
    }
    rewrite_before(rewriter, phi);
    for (size_t part = 0; part < PARTS; part++)
        rewrite_emit(rewriter, SpvOpPhi, operands + part * count, count);
    free(operands);
}

void origins_finish(Observer *observer) {
    // Feeding one may add others to the end of the list.
    for (Relay *relay = observer->relays; relay && !observer->rewriter->error;
         relay = relay->hh.next) {
        Inst inst = module_definition(observer->module, relay->id);
        if (inst.opcode == SpvOpPhi)
            feed_phi(observer, inst, relay->holders);
        else
            feed_parameter(observer, inst, relay->holders);
    }
    HASH_FREE(observer->relays, free);
}
