#include "state/shader_accesses.h"

#include "state/accesses.h"
#include "state/descriptor_buffer.h"
#include "state/observations.h"
#include "state/pointers.h"
#include "state/wildcard.h"

// A touch of more elements of a set's array than this becomes a wildcard.
enum { MAX_LISTED_ELEMENTS = 16, MAX_LISTED_IN_BUFFER = 64 };

static const char NO_SHADER[] = "no shader that the layer knows is bound";
static const char SHADER_UNRESOLVED[] = "the shader has accesses that cannot be placed";
static const char UNBOUND[] = "the shader uses a binding that no known descriptor set provides";
static const char UNWRITTEN[] = "a descriptor buffer is not mapped, or holds an unknown descriptor";
static const char LARGE_ARRAY[] = "the shader may use any element of a large descriptor array";
static const char STRAY_POINTER[] = "a pointer leads to no known buffer";

// What a slot says about its accesses.
typedef struct {
    uint8_t stage, target, effect, atomic_bytes, layer_axis;
} Usage;

// The top bit keeps these apart from the families of aliased images.
uint32_t atomic_family(uint64_t reference, uint32_t bytes) {
    return bytes ? (uint32_t)hash_mix(1, reference) << 4 | 1U << 31 | (bytes & 15) : 0;
}

uint32_t atomic_family_bytes(uint32_t family) {
    return family >> 31 ? family & 15 : 0;
}

static inline AccessKind kind_of(Usage usage, const PlanTouch *touch) {
    static const uint8_t READ_CLASSES[] = {[TARGET_UNIFORM_BUFFER] = CLASS_COMPUTE_UNIFORM,
                                           [TARGET_STORAGE_BUFFER] = CLASS_COMPUTE_READ,
                                           [TARGET_ADDRESS] = CLASS_COMPUTE_READ,
                                           [TARGET_UNIFORM_TEXELS] = CLASS_COMPUTE_SAMPLED,
                                           [TARGET_STORAGE_TEXELS] = CLASS_COMPUTE_READ,
                                           [TARGET_SAMPLED_IMAGE] = CLASS_COMPUTE_SAMPLED,
                                           [TARGET_STORAGE_IMAGE] = CLASS_COMPUTE_READ,
                                           [TARGET_INPUT_ATTACHMENT] = 0};
    AccessClass access_class =
        shader_class(usage.stage, usage.effect == EFFECT_READ ? READ_CLASSES[usage.target]
                                                              : CLASS_COMPUTE_WRITE);
    return (AccessKind){.slot = touch->slot,
                        .access_class = usage.target == TARGET_INPUT_ATTACHMENT
                                            ? CLASS_INPUT_ATTACHMENT
                                            : access_class,
                        .flags = (touch->exact && usage.stage == STAGE_COMPUTE ? ACCESS_EXACT : 0) |
                                 (usage.effect == EFFECT_ATOMIC ? ACCESS_ATOMIC : 0)};
}

static uint32_t narrow(uint64_t value) {
    return (uint32_t)MIN(value, UINT32_MAX);
}

[[gnu::always_inline]] static inline void add_image(Log *log, const Descriptor *view,
                                                    const PlanRegion *region, Usage usage,
                                                    AccessKind kind) {
    Box box = WHOLE_BOX;
    box.level_begin = region->level_begin;
    box.level_end = usage.target == TARGET_SAMPLED_IMAGE ? region->level_end : 1;
    bool one_plane = !(view->subresources.plane_mask & (view->subresources.plane_mask - 1));
    if (!one_plane) { // Subsampled planes have coordinates of their own.
        kind.flags &= ~ACCESS_EXACT;
    } else {
        box.x_begin = narrow(region->begin);
        box.x_end = narrow(region->end);
        if (usage.layer_axis != 1) {
            box.y_begin = region->y_begin;
            box.y_end = region->y_end;
        }
        if (usage.layer_axis) {
            box.slice_begin = usage.layer_axis == 1 ? region->y_begin : region->z_begin;
            box.slice_end = usage.layer_axis == 1 ? region->y_end : region->z_end;
        }
    }
    log_add_texels(log, view, &box, &kind);
}

static uint64_t scale(uint64_t texels, uint32_t bytes) {
    return texels > UINT32_MAX ? UINT64_MAX : texels * bytes;
}

[[gnu::always_inline]] static inline void add_other(Log *log, const Descriptor *descriptor,
                                                    const PlanTouch *touch, Usage usage,
                                                    AccessKind kind) {
    // A mutable or mistyped descriptor may hold the other kind of resource.
    if (descriptor->resource->is_image != (usage.target >= TARGET_SAMPLED_IMAGE))
        return;
    if (descriptor->resource->is_image) {
        add_image(log, descriptor, &touch->region, usage, kind);
        return;
    }
    uint32_t bytes = descriptor->texel_bytes;
    Range part = {scale(touch->region.begin, bytes), scale(touch->region.end, bytes)};
    bool placed = bytes && touch->stride <= UINT32_MAX / bytes;
    kind.flags &= placed ? UINT8_MAX : ~ACCESS_EXACT;
    log_add_bytes(log, descriptor, placed ? part : WHOLE_RANGE, placed ? touch->stride * bytes : 0,
                  touch->width * bytes, kind);
}

// An atomic is also a read.
static void add_reads(Log *log, uint32_t first, Stage stage) {
    for (uint32_t end = log->accesses.count; first < end; first++) {
        Access read = log->accesses.items[first];
        read.access_class = shader_class(stage, CLASS_COMPUTE_READ);
        (void)VEC_PUSH(log->accesses, read);
    }
}

[[gnu::always_inline]] static inline void add_descriptor(Log *log, const Descriptor *descriptor,
                                                         const PlanTouch *touch, Usage usage,
                                                         AccessKind kind) {
    if (UNLIKELY(!descriptor_alive(descriptor)))
        return;
    uint32_t first = log->accesses.count;
    if (UNLIKELY(usage.effect == EFFECT_ATOMIC)) {
        const Resource *resource = descriptor->resource;
        kind.family = atomic_family(resource->is_image ? resource->range.begin
                                                       : descriptor->range.begin ^ resource->id,
                                    usage.atomic_bytes);
    }
    if (LIKELY(usage.target <= TARGET_ADDRESS && !descriptor->resource->is_image))
        log_add_bytes(log, descriptor, (Range){touch->region.begin, touch->region.end},
                      touch->stride, touch->width, kind);
    else
        add_other(log, descriptor, touch, usage, kind);
    if (UNLIKELY(usage.effect == EFFECT_ATOMIC))
        add_reads(log, first, usage.stage);
}

static inline AccessKind unsure(AccessKind kind) {
    kind.flags = (kind.flags & ~ACCESS_EXACT) | ACCESS_UNSURE;
    return kind;
}

typedef struct {
    uint32_t begin, end;
} Elements;

// `available` counts a set's descriptors, as its last binding may be shorter than in the layout.
static inline Elements elements_of(const PlanTouch *touch, const LayoutBinding *binding,
                                   uint32_t available) {
    uint32_t count = MIN(binding->count, available - MIN(binding->first, available));
    return (Elements){MIN(touch->region.element_begin, count),
                      MIN(touch->region.element_end, count)};
}

[[gnu::always_inline]] static inline void add_elements(Log *log, const Descriptors *descriptors,
                                                       const LayoutBinding *binding,
                                                       const uint32_t *dynamic_offsets,
                                                       const PlanTouch *touch, Usage usage) {
    Elements elements = elements_of(touch, binding, descriptors->count);
    AccessKind kind = kind_of(usage, touch);
    for (uint32_t i = elements.begin; i < elements.end; i++, kind.element++) {
        const Descriptor *descriptor = &descriptors->items[binding->first + i];
        Descriptor moved;
        if (UNLIKELY(binding->first_dynamic != UINT32_MAX) && descriptor_alive(descriptor)) {
            moved = descriptor_moved(descriptor, dynamic_offsets[binding->first_dynamic + i]);
            descriptor = &moved;
        }
        add_descriptor(log, descriptor, touch, usage, kind);
    }
}

static void add_bound(Log *log, Command *command, const Bindings *bindings, const PlanSlot *slot,
                      const PlanTouch *touch, Usage usage) {
    const BoundSet *bound =
        slot->set < bindings->sets.count ? &bindings->sets.items[slot->set] : nullptr;
    const LayoutBinding *binding =
        bound && bound->layout ? layout_binding(bound->layout, slot->binding) : nullptr;
    if (UNLIKELY(!binding || (!bound->set && binding->first_dynamic != UINT32_MAX))) {
        command->unresolved = UNBOUND;
        return;
    }
    Elements elements = elements_of(touch, binding, UINT32_MAX);
    bool is_late = bound->set
                       ? binding->is_late || (elements.end - elements.begin > MAX_LISTED_ELEMENTS &&
                                              binding->first_dynamic == UINT32_MAX)
                       : bound->address != 0;
    if (LIKELY(!is_late || binding->first_dynamic != UINT32_MAX)) {
        add_elements(log, bound->set ? &bound->set->descriptors : &bound->pushed, binding,
                     bound->dynamic_offsets.items, touch, usage);
    } else if (binding->count) {
        command->flags |= COMMAND_LATE;
        (void)VEC_PUSH(log->late, (LateTouch){*touch, binding, bound->set, bound->address,
                                              log->commands.count - 1, 0, 0,
                                              bound->set ? bound->set->object.generation : 0,
                                              usage.stage, usage.target, usage.effect,
                                              usage.atomic_bytes, usage.layer_axis});
    }
}

// False if the pointer leads nowhere.
static bool add_pointer(CommandBuffer *buffer, const uint8_t *push, const PlanSlot *slot,
                        const PlanTouch *absolute, Usage usage) {
    VkDeviceAddress pointer = 0;
    if (slot->pointer_offset <= PLAN_MAX_PUSH_BYTES - sizeof pointer)
        memcpy(&pointer, push + slot->pointer_offset, sizeof pointer);
    PlanTouch touch = *absolute;
    PlanRegion *region = &touch.region;
    PointerTarget scratch;
    const PointerTarget *target =
        pointer_target(buffer->device, &buffer->pool->pointers, pointer, &scratch);
    if (!target || region->end <= target->start ||
        region->begin >= target->start + (target->whole.range.end - target->whole.range.begin))
        target = pointer_target(buffer->device, &buffer->pool->pointers, region->begin, &scratch);
    if (!target)
        return !pointer && !touch.exact; // A null pointer is behind a test that we cannot see.
    if (region->begin < target->start)
        touch.stride = touch.exact = 0;
    region->begin -= MIN(region->begin, target->start);
    region->end -= region->end == UINT64_MAX ? 0 : MIN(region->end, target->start);
    add_descriptor(buffer->log, &target->whole, &touch, usage, kind_of(usage, &touch));
    return true;
}

[[gnu::noinline]] static void add_touch(CommandBuffer *buffer, Command *command, Stage stage,
                                        const Bindings *bindings, const PlanSlot *slot,
                                        const PlanTouch *touch) {
    Usage usage = {stage, slot->target, slot->effect, slot->atomic_bytes, slot->layer_axis};
    if (slot->target != TARGET_ADDRESS)
        add_bound(buffer->log, command, bindings, slot, touch, usage);
    else if (touch->unresolved || !add_pointer(buffer, bindings->push, slot, touch, usage))
        command->unresolved = STRAY_POINTER;
}

// The usual case, apart for speed: single buffer descriptors of one set that are known now, and no
// atomics. Adds touches while they are such, and returns the next.
[[gnu::always_inline]] static inline const PlanTouch *
add_plain_buffers(Log *log, Stage stage, const Bindings *bindings, const PlanSlot *slots,
                  const PlanTouch *touch, const PlanTouch *end) {
    uint32_t set = slots[touch->slot].set;
    const BoundSet *bound = set < bindings->sets.count ? &bindings->sets.items[set] : nullptr;
    const SetLayout *layout = bound ? bound->layout : nullptr;
    if (UNLIKELY(!layout || !VEC_RESERVE(log->accesses, (uint32_t)(end - touch))))
        return touch;
    const Descriptors descriptors = bound->set ? bound->set->descriptors : bound->pushed;
    Access *access = log->accesses.items + log->accesses.count;
    for (; touch < end; touch++) {
        const PlanSlot *slot = &slots[touch->slot];
        if (UNLIKELY(slot->target > TARGET_STORAGE_BUFFER || slot->effect == EFFECT_ATOMIC ||
                     slot->set != set))
            break;
        const LayoutBinding *binding = layout_binding(layout, slot->binding);
        if (UNLIKELY(!binding || !binding->is_plain || binding->first >= descriptors.count))
            break;
        if (set_bytes(access, &descriptors.items[binding->first],
                      (Range){touch->region.begin, touch->region.end}, touch->stride, touch->width,
                      kind_of((Usage){stage, slot->target, slot->effect}, touch)))
            access++;
    }
    log->accesses.count = (uint32_t)(access - log->accesses.items);
    return touch;
}

void record_shader(CommandBuffer *buffer, Command *command, const Shader *shader,
                   const PlanInputs *inputs) {
    if (UNLIKELY(!shader || !shader->analysis)) {
        command->unresolved = shader ? shader->unresolved : NO_SHADER;
        return;
    }
    const PlanInfo *info = shader->analysis->info;
    const Bindings *bindings =
        &buffer->bindings[shader->stage == STAGE_COMPUTE ? POINT_COMPUTE : POINT_GRAPHICS];
    if (UNLIKELY(info->unresolved))
        command->unresolved = SHADER_UNRESOLVED;
    Log *log = buffer->log;
    Stage stage = shader->stage;
    PlanTouch scratch[PLAN_MAX_SLOTS];
    uint32_t count;
    const PlanTouch *touches =
        plan_cache_evaluate(&buffer->pool->plans, shader->analysis, inputs, scratch, &count);
    for (const PlanTouch *touch = touches, *end = touches + count, *next; touch < end;
         touch = next) {
        next = add_plain_buffers(log, stage, bindings, info->slots, touch, end);
        if (next == touch)
            add_touch(buffer, command, stage, bindings, &info->slots[touch->slot], next++);
    }
}

void record_shaders_end(Log *log, Command *command) {
    log_end_work(log, command);
    if (LIKELY(!(command->flags & COMMAND_LATE)))
        return;
    for (uint32_t i = log->late.count;
         i-- && log->late.items[i].command == log->commands.count - 1;) {
        log->late.items[i].recorded_first = command->first;
        log->late.items[i].recorded_count = command->count;
    }
}

void record_dispatch(CommandBuffer *buffer, Call call, const uint32_t base[3],
                     const uint32_t groups[3], const Descriptor *arguments) {
    Log *log = buffer->log;
    Shader *shader = buffer->shaders[STAGE_COMPUTE];
    uint32_t push_bytes = shader && shader->analysis ? shader->analysis->info->push_bytes : 0;
    uint32_t payload;
    log->dispatch_count++;
    DispatchData *data = log_add_payload(log, sizeof *data + push_bytes, &payload);
    Command *command = data ? command_buffer_add(buffer, COMMAND_DISPATCH, call) : nullptr;
    if (UNLIKELY(!command))
        return;
    *data = (DispatchData){{groups[0], groups[1], groups[2]},
                           {base[0], base[1], base[2]},
                           arguments != nullptr,
                           push_bytes};
    const uint8_t *push = buffer->bindings[POINT_COMPUTE].push;
    for (uint32_t at = 0; at < push_bytes; at += sizeof(uint64_t))
        memcpy(data->push + at, push + at, sizeof(uint64_t));
    command->payload = payload;
    command->shader = shader;
    command->shader_serial = shader ? shader->serial : 0;
    if (UNLIKELY(arguments))
        log_add_bytes(log, arguments, WHOLE_RANGE, 0, 0, exactly(CLASS_INDIRECT));
    PlanInputs inputs = dispatch_inputs(data);
    inputs.push = push;
    if (LIKELY(arguments || (groups[0] && groups[1] && groups[2])))
        record_shader(buffer, command, shader, &inputs);
    record_shaders_end(log, command);
}

static void resolve_in_buffer(Device *device, Log *log, Command *command, const LateTouch *late,
                              Usage usage) {
    Elements elements = elements_of(&late->touch, late->binding, UINT32_MAX);
    uint32_t count = elements.end - MIN(elements.begin, elements.end);
    if (count > MAX_LISTED_IN_BUFFER) {
        command->unresolved = LARGE_ARRAY;
        return;
    }
    AccessKind kind = kind_of(usage, &late->touch);
    for (uint32_t i = elements.begin; i < elements.end; i++, kind.element++) {
        Descriptor descriptor;
        DescriptorRead read =
            descriptor_buffer_read(device, late->set_address, late->binding, i, &descriptor);
        if (read == READ_FAILED)
            command->unresolved = UNWRITTEN;
        else
            add_descriptor(log, &descriptor, &late->touch, usage,
                           read == READ_SURE ? kind : unsure(kind));
    }
}

static void resolve_in_set(Device *device, Log *log, Command *command, const LateTouch *late,
                           Usage usage) {
    if (UNLIKELY(late->set->object.generation != late->set_generation)) {
        command->unresolved = UNBOUND;
        return;
    }
    Elements elements = elements_of(&late->touch, late->binding, late->set->descriptors.count);
    if (LIKELY(elements.end - elements.begin <= MAX_LISTED_ELEMENTS)) {
        add_elements(log, &late->set->descriptors, late->binding, nullptr, &late->touch, usage);
        return;
    }
    Range range = wildcard_range(device, late->set, late->binding);
    if (!range.end) {
        command->unresolved = LARGE_ARRAY;
        return;
    }
    AccessKind kind = unsure(kind_of(usage, &late->touch));
    uint32_t first = log->accesses.count;
    (void)VEC_PUSH(log->accesses,
                   (Access){.range = range,
                            .bound = range,
                            .family = usage.effect == EFFECT_ATOMIC
                                          ? atomic_family(range.begin, usage.atomic_bytes)
                                          : 0,
                            .slot = kind.slot,
                            .access_class = kind.access_class,
                            .flags = kind.flags | ACCESS_WILDCARD});
    if (usage.effect == EFFECT_ATOMIC)
        add_reads(log, first, usage.stage);
}

// Moves the command's recorded accesses to the end of the log, where more can follow them.
static void reopen(Log *log, Command *command, const LateTouch *late) {
    command->first = log->accesses.count;
    if (command->unresolved == UNWRITTEN || command->unresolved == LARGE_ARRAY)
        command->unresolved = nullptr;
    if (late->recorded_count && VEC_RESERVE(log->accesses, late->recorded_count)) {
        memcpy(log->accesses.items + command->first, log->accesses.items + late->recorded_first,
               late->recorded_count * sizeof(Access));
        log->accesses.count += late->recorded_count;
    }
}

void log_add_touch(Log *log, const Descriptor *descriptor, const PlanSlot *slot,
                   const PlanTouch *touch) {
    Usage usage = {STAGE_COMPUTE, slot->target, slot->effect, slot->atomic_bytes, slot->layer_axis};
    add_descriptor(log, descriptor, touch, usage, kind_of(usage, touch));
}

void log_resolve_late(Device *device, Log *log) {
    if (UNLIKELY(log->displaced.count))
        log_restore_predictions(log);
    if (!log->submitted)
        log->recorded_accesses = log->accesses.count;
    log->submitted = true;
    log->accesses.count = log->recorded_accesses;
    VEC_EACH (late, log->late) {
        Command *command = &log->commands.items[late->command];
        Usage usage = {late->stage, late->target, late->effect, late->atomic_bytes,
                       late->layer_axis};
        if (late == log->late.items || late[-1].command != late->command)
            reopen(log, command, late);
        if (late->set)
            resolve_in_set(device, log, command, late, usage);
        else
            resolve_in_buffer(device, log, command, late, usage);
        log_end_work(log, command);
    }
}

ClassMask late_touch_classes(const LateTouch *late) {
    Usage usage = {late->stage, late->target, late->effect};
    return BIT(kind_of(usage, &late->touch).access_class) |
           (late->effect == EFFECT_ATOMIC ? BIT(shader_class(late->stage, CLASS_COMPUTE_READ)) : 0);
}

bool unresolved_is_pointer(const Command *command) {
    return command->unresolved == STRAY_POINTER;
}
