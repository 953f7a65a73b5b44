#include "active/observe/windows.h"

#include "base/settings.h"

static const char NO_DESCRIPTOR[] = "a descriptor was not known when it was submitted";
static const char CONSTANT[] =
    "reads of a buffer that seems constant are watched only under a filter";

// Offsets in the descriptor's range, empty if the probe is predicted to touch nothing.
static Range predicted_bytes(const Watched *watched, const Probe *probe, Range bound) {
    Range hull = {bound.end, bound.begin};
    bool is_trusted = !watched->command.unresolved && !settings.check_prediction;
    for (uint32_t i = 0; i < watched->command.count && is_trusted; i++) {
        const Access *access = &predicted_accesses(watched)[i];
        const PlanSlot *slot = predicted_slot(watched, access);
        if (!slot || slot->set != probe->slot.set || slot->binding != probe->slot.binding ||
            class_writes(access->access_class) != (probe->slot.effect != EFFECT_READ))
            continue;
        is_trusted = !(access->flags & ACCESS_UNSURE);
        if (ranges_overlap(access->range, bound))
            hull = (Range){MIN(hull.begin, MAX(access->range.begin, bound.begin)),
                           MAX(hull.end, MIN(access->range.end, bound.end))};
    }
    hull = is_trusted ? hull : bound;
    return hull.begin < hull.end ? (Range){hull.begin - bound.begin, hull.end - bound.begin}
                                 : (Range){};
}

// Shaders compute offsets in 32 bits.
static Window window_around(Range bytes, uint32_t unit_shift) {
    uint64_t limit = (BIT(32) >> unit_shift) - !unit_shift * PAGE_BITS;
    uint64_t end = MIN(roundup(howmany(bytes.end, BIT(unit_shift)), PAGE_BITS), limit);
    uint64_t first = MIN(bytes.begin >> unit_shift & ~(uint64_t)(PAGE_BITS - 1), end);
    return (Window){.first = (uint32_t)first, .count = (uint32_t)(end - first)};
}

// Null, or why the probe gets none.
static const char *choose_window(const Watched *watched, Constants *constants, uint32_t index,
                                 Window *window) {
    const Probe *probe = &watched->probes->probes[index];
    Descriptor descriptor;
    Range bytes = {};
    if (watch_descriptor(watched->device, watched->watch, index, 0, &descriptor) == FOUND_NOTHING)
        return NO_DESCRIPTOR;
    if (descriptor_alive(&descriptor) && !descriptor.resource->is_image)
        bytes = predicted_bytes(watched, probe, descriptor.range);
    if (bytes.end && probe->slot.effect == EFFECT_READ &&
        constants_note_read(constants, descriptor.resource, bytes.end - bytes.begin))
        return CONSTANT;
    if (bytes.end && probe->precision == PRECISION_ELEMENT)
        bytes = (Range){0, 1};
    *window = window_around(bytes, watched->probes->unit_shift);
    return nullptr;
}

const char *windows_place(const Watched *watched, Constants *constants, Visit *visit,
                          Owners *owners, ObserveBlock *block) {
    const char *omission = nullptr;
    for (uint32_t i = 0; i < watched->probes->count; i++) {
        uint32_t number = watched->probes->probes[i].window, slot;
        if (number == NO_WINDOW || watch_skips(watched->watch, i))
            continue;
        Window window;
        const char *reason = choose_window(watched, constants, i, &window);
        if (!reason &&
            (!VEC_RESERVE(owners->windows, 1) || !visit_place_window(visit, &window, &slot)))
            reason = OVER_BUDGET;
        if (reason) {
            omission = omission == OVER_BUDGET ? omission : reason;
            continue;
        }
        block->windows[number] = window;
        owners->windows.items[owners->windows.count++] = (WindowKey){
            slot, {block->dispatch, i | KEY_FLAG, KEY_FLAG, window.first >> PAGE_SHIFT | KEY_FLAG}};
    }
    return omission;
}
