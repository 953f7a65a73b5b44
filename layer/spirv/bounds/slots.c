#include "spirv/bounds/slots.h"

#include "base/alloc.h"
#include "base/macros.h"
#include "spirv/bounds/linear.h"

// Accesses may lie far apart if they start from different push constants, go to different array
// elements or have different closed forms. So one use of a binding gets up to this many slots.
enum { MAX_FAMILIES = 8 };

typedef struct {
    const Access *first;
    uint64_t push_words;
    Expr element; // NONE if it varies.
    uint32_t cause;
    uint8_t atomic_bytes;
    bool stays_in_buffer;
    Linear linear; // Of the first access, if valid.
} Family;

typedef VEC(Family) Families;

static uint32_t cause_of(const Graph *g, const Access *access) {
    for (Axis axis = AXIS_COUNT; axis-- > 0;) {
        uint32_t cause = access->at[axis] ? graph_node(g, access->at[axis])->cause : access->cause;
        if (cause)
            return cause;
    }
    uint32_t cause = graph_node(g, access->guard)->cause;
    return cause ? cause | UINT32_C(1) << 31 : CAUSE_NONE;
}

static bool same_use(const PlanSlot *a, const PlanSlot *b) {
    return a->set == b->set && a->binding == b->binding && a->pointer_offset == b->pointer_offset &&
           a->target == b->target && a->effect == b->effect && a->layer_axis == b->layer_axis;
}

static bool related(const Family *a, const Family *b) {
    return a->push_words == b->push_words && a->element == b->element &&
           a->linear.valid == b->linear.valid &&
           (!a->linear.valid || linear_are_neighbours(&a->linear, &b->linear));
}

static Family *find_family(Families *families, const Family *wanted, uint32_t max_families) {
    uint32_t seen = 0;
    VEC_EACH (family, *families) {
        if (same_use(&family->first->slot, &wanted->first->slot) &&
            (++seen == max_families || related(family, wanted)))
            return family;
    }
    bool added = families->count < PLAN_MAX_SLOTS && VEC_PUSH(*families, *wanted);
    return added ? &families->items[families->count - 1] : nullptr;
}

static bool group(Families *families, Shader *shader, uint32_t max_families, uint16_t *slot_of) {
    const Graph *g = &shader->graph;
    bool complete = true;
    families->count = 0;
    for (PlanEffect effect = EFFECT_READ; effect <= EFFECT_WRITE; effect++) {
        for (uint32_t i = 0; i < shader->accesses.count; i++) {
            const Access *access = &shader->accesses.items[i];
            if (access->slot.effect != effect)
                continue;
            slot_of[i] = NO_SLOT;
            if (access->guard == EXPR_FALSE || access->unplaced)
                continue;
            Expr element = access->at[AXIS_ELEMENT];
            Family own = {access,
                          graph_node(g, access->at[AXIS_X])->push_words,
                          graph_node(g, element)->varying ? NONE : element,
                          cause_of(g, access),
                          access->slot.atomic_bytes,
                          access->stays_in_buffer};
            // The members of a uniform block are read together, and need no slots of their own.
            own.linear.valid = access->slot.target != TARGET_UNIFORM_BUFFER &&
                               linear_match_access(shader, access, &own.linear);
            Family *family = find_family(families, &own, max_families);
            complete &= family != nullptr;
            if (!family)
                continue;
            slot_of[i] = (uint16_t)(family - families->items);
            family->stays_in_buffer &= own.stays_in_buffer;
            if (family->atomic_bytes != own.atomic_bytes)
                family->atomic_bytes = 0;
            if (own.cause && (!family->cause || own.cause < family->cause))
                family->cause = own.cause;
        }
    }
    return complete;
}

static char *explain(const Module *module, uint32_t cause) {
    static const char *const REASONS[] = {
        [0] = "comes from a computation that is not followed",
        [CAUSE_SHARED_MEMORY - CAUSE_OPERATION] = "is loaded from workgroup memory",
        [CAUSE_POINTER - CAUSE_OPERATION] = "is loaded through a pointer",
        [CAUSE_INPUT - CAUSE_OPERATION] = "depends on an input that only the device knows",
        [CAUSE_LOOP - CAUSE_OPERATION] = "changes unevenly in a loop",
        [CAUSE_SIZE - CAUSE_OPERATION] = "depends on the size of a resource",
        [CAUSE_SAMPLING - CAUSE_OPERATION] = "is chosen by a sampler",
        [CAUSE_INSTRUCTION - CAUSE_OPERATION] = "is chosen by an instruction that is not followed",
    };
    const char *subject = cause >> 31 ? "a condition" : "the index";
    cause &= INT32_MAX;
    if (cause >= CAUSE_OPERATION)
        return mem_format("%s %s", cause == CAUSE_SAMPLING ? "the texel" : subject,
                          REASONS[cause - CAUSE_OPERATION]);
    uint32_t set = 0, binding = 0;
    module_decoration(module, cause, NO_MEMBER, SpvDecorationDescriptorSet, &set);
    module_decoration(module, cause, NO_MEMBER, SpvDecorationBinding, &binding);
    return set ? mem_format("%s is loaded from set %u, binding %u", subject, set, binding)
               : mem_format("%s is loaded from binding %u", subject, binding);
}

// A block that has no instance name goes by the name of its type.
static char *name_of(const Module *module, uint32_t variable) {
    const char *name = module_name(module, variable);
    if (!name)
        name = module_name(module, inst_word(module_type_of(module, variable), 3));
    return name && variable ? mem_format("%.200s", name) : nullptr;
}

bool slots_assign(Slots *slots, const Module *module, Shader *shader, uint16_t *slot_of) {
    Families families = {};
    *slots = (Slots){};
    if (!group(&families, shader, MAX_FAMILIES, slot_of) && !group(&families, shader, 1, slot_of))
        slots->unresolved = "it uses resources in more than 256 ways";
    VEC_EACH (access, shader->accesses) {
        if (access->unplaced && access->guard != EXPR_FALSE)
            slots->unresolved = access->unplaced;
    }
    slots->slots = NEW_ARRAY(PlanSlot, families.count + 1);
    slots->bases = NEW_ARRAY(RegionBase, families.count + 1);
    for (; slots->slots && slots->bases && slots->count < families.count; slots->count++) {
        const Family *family = &families.items[slots->count];
        PlanSlot *slot = &slots->slots[slots->count];
        *slot = family->first->slot;
        slot->atomic_bytes = family->atomic_bytes;
        slot->name = name_of(module, family->first->variable);
        slot->unknown = family->cause ? explain(module, family->cause) : nullptr;
        slots->bases[slots->count] =
            (RegionBase){slot->target, (uint8_t)slot->pointer_offset, family->stays_in_buffer};
    }
    VEC_FREE(families);
    return slots->slots && slots->bases;
}

void slots_free(Slots *slots) {
    for (uint32_t i = 0; i < slots->count; i++) {
        free((char *)slots->slots[i].name);
        free((char *)slots->slots[i].unknown);
    }
    free(slots->slots);
    free(slots->bases);
    *slots = (Slots){};
}
