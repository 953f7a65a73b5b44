#include "active/observe/footprint.h"

#include "active/observe/packer.h"
#include "state/pointers.h"
#include "state/shader_accesses.h"

// Separate ranges that each bitmap may still have once the batch's budget is spent.
enum { MIN_RANGES = 64 };

typedef struct {
    const Watched *watched;
    Log *out;
    uint32_t first; // Of the dispatch's accesses in `out`.
    const char *unresolved, *omission;
    bool has_lost_detail;

    // Of the bitmap at hand.
    const Probe *probe;
    Packer packer;
    Range indices;     // Those that the packer's descriptor covers, as bytes or texels,
    uint64_t origin;   // and the address of the first.
    uint32_t unit;     // What one bit covers of these.
    uint32_t scale;    // Addresses for each of these.
    VkExtent3D extent; // Images only, as are the rest.
    uint32_t row_length, reach_right, rows_down;
} Reader;

static void add_once(Reader *reader, const Access *access) {
    Log *out = reader->out;
    for (uint32_t i = reader->first; i < MIN(out->accesses.count, reader->first + PLAN_MAX_SLOTS);
         i++) {
        const Access *other = &out->accesses.items[i];
        if (other->slot == access->slot && other->access_class == access->access_class &&
            other->range.begin == access->range.begin && other->range.end == access->range.end)
            return;
    }
    (void)VEC_PUSH(out->accesses, *access);
}

// Makes the packer's models: accesses to all of a region of the descriptor.
static void make_models(Reader *reader, const Descriptor *descriptor, PlanRegion region,
                        bool is_exact, bool is_sure) {
    Log *out = reader->out;
    uint32_t before = out->accesses.count;
    PlanTouch touch = {
        region, .exact = is_exact && is_sure,
        .slot = (uint16_t)(PLAN_MAX_SLOTS + (reader->probe - reader->watched->probes->probes))};
    log_add_touch(out, descriptor, &reader->probe->slot, &touch);
    Packer *packer = &reader->packer;
    *packer = (Packer){out, .limit = MAX(footprint_budget(), before + MIN_RANGES),
                       &reader->has_lost_detail};
    uint32_t end = out->accesses.count;
    out->accesses.count = before;
    for (uint32_t i = before; i < end; i++) {
        Access access = out->accesses.items[i];
        access.flags |= is_sure ? 0 : ACCESS_UNSURE;
        if (access.flags & ACCESS_ALIAS || packer->model_count == COUNT_OF(packer->models))
            out->accesses.items[out->accesses.count++] = access;
        else
            packer->models[packer->model_count++] = access;
    }
}

static const PlanRegion EVERYTHING = {0, UINT64_MAX, 0, UINT32_MAX, 0, UINT32_MAX, 0, UINT32_MAX};

// Only the descriptor is known. The prediction may say more, and even have witnesses.
static void add_descriptor(Reader *reader, const Descriptor *descriptor, bool is_sure) {
    const Watched *watched = reader->watched;
    bool is_predicted = false;
    if (!descriptor_alive(descriptor))
        return;
    reader->omission = reader->probe->slot.unknown;
    for (uint32_t i = 0; i < watched->command.count && !watched->command.unresolved; i++) {
        const Access *access = &predicted_accesses(watched)[i];
        const PlanSlot *slot = predicted_slot(watched, access);
        if (slot && slots_alike(slot, &reader->probe->slot) && !(access->flags & ACCESS_UNSURE) &&
            access->resource == descriptor->resource->id) {
            add_once(reader, access);
            is_predicted = true;
        }
    }
    if (is_predicted)
        return;
    make_models(reader, descriptor, EVERYTHING, false, is_sure);
    for (uint32_t i = 0; i < reader->packer.model_count; i++)
        add_once(reader, &reader->packer.models[i]);
    reader->packer.model_count = 0;
}

static void pack_part(Reader *reader, Range run) {
    uint64_t begin = MAX(run.begin, reader->indices.begin), end = MIN(run.end, reader->indices.end);
    if (begin < end)
        packer_add(&reader->packer,
                   (Range){reader->origin + (begin - reader->indices.begin) * reader->scale,
                           MIN(reader->origin + (end - reader->indices.begin) * reader->scale,
                               reader->packer.models[0].range.end)});
}

static void visit_buffer_run(void *context, uint32_t, Range run) {
    Reader *reader = context;
    const uint64_t mask = BIT(ELEMENT_SHIFT) - 1;
    pack_part(reader, (Range){(run.begin & mask) * reader->unit, (run.end & mask) * reader->unit});
}

static bool is_exact(const Reader *reader) {
    return reader->probe->precision == PRECISION_EXACT && !reader->watched->is_mixed;
}

static void read_buffer(Reader *reader, Bitmap bitmap, const Descriptor *descriptor, bool is_sure) {
    bool has_texels = reader->probe->slot.target > TARGET_ADDRESS;
    if (has_texels && !descriptor->texel_bytes) {
        add_descriptor(reader, descriptor, is_sure);
        return;
    }
    make_models(reader, descriptor, EVERYTHING, is_exact(reader), is_sure);
    reader->unit = has_texels ? 1 : 1U << reader->watched->probes->unit_shift;
    reader->scale = has_texels ? descriptor->texel_bytes : 1;
    reader->origin = descriptor->range.begin;
    reader->indices = (Range){0, (descriptor->range.end - descriptor->range.begin) / reader->scale};
    bitmap_each_run(bitmap, visit_buffer_run, reader);
}

// Imports of the same host pages may share addresses, and which of them the device's table names
// changes as they come and go. So one that the dispatch was given comes first.
static PointerTarget target_of(const Watched *watched, VkDeviceAddress address) {
    for (uint32_t i = 0; i < watched->command.count; i++) {
        const Access *access = &predicted_accesses(watched)[i];
        const PlanSlot *slot = predicted_slot(watched, access);
        const Resource *buffer = slot && slot->target == TARGET_ADDRESS
                                     ? resource_by_id(watched->device, access->resource)
                                     : nullptr;
        if (!buffer || !ranges_overlap(buffer->range, access->bound))
            continue;
        PointerTarget target = {
            address, buffer->device_address - (buffer->range.begin - access->bound.begin),
            buffer_descriptor(buffer, 0, VK_WHOLE_SIZE)};
        target.whole.range = access->bound;
        if (address - target.start < access->bound.end - access->bound.begin)
            return target;
    }
    return pointer_look_up(watched->device, address);
}

// False if the address is in no buffer.
static bool move_to_buffer(Reader *reader, VkDeviceAddress address) {
    PointerTarget target = target_of(reader->watched, address);
    Descriptor whole = target.whole;
    uint64_t end = target.start + (whole.range.end - whole.range.begin);
    if (address >= end)
        return false;
    packer_flush(&reader->packer);
    reader->origin = whole.range.begin;
    reader->indices = (Range){target.start, end};
    reader->packer.model_count = 0;
    if (reader->probe->precision == PRECISION_ELEMENT)
        add_descriptor(reader, &whole, true);
    else
        make_models(reader, &whole, EVERYTHING, is_exact(reader), true);
    return true;
}

// Shaders that read a little past the end of a buffer are common, and race with nothing there.
static void visit_pointer_run(void *context, uint32_t, Range run) {
    enum { OVERRUN_BYTES = 256 };
    Reader *reader = context;
    run = (Range){run.begin * reader->unit, run.end * reader->unit};
    while (run.begin < run.end) {
        Range last = reader->indices;
        if (run.begin >= last.end && !move_to_buffer(reader, run.begin)) {
            if (!last.end || run.begin >= last.end + OVERRUN_BYTES)
                reader->unresolved = "a pointer leads to no known buffer";
            run.begin = MIN(run.end, (run.begin | (OVERRUN_BYTES - 1)) + 1);
            continue;
        }
        pack_part(reader, run);
        run.begin = reader->indices.end;
    }
}

static void visit_texel_run(void *context, uint32_t row, Range run) {
    Reader *reader = context;
    row += reader->rows_down;
    uint64_t first = reader->origin + (uint64_t)row * reader->row_length;
    if (row < reader->extent.height)
        packer_add(&reader->packer,
                   (Range){first + run.begin,
                           first + MIN(run.end + reader->reach_right, reader->extent.width)});
}

static void read_image(Reader *reader, Bitmap bitmap, const Descriptor *view, bool is_sure) {
    const Probe *probe = reader->probe;
    const Resource *image = view->resource;
    uint32_t level = bitmap.begin->key.source >> KEY_LEVEL_SHIFT & (KEY_LEVELS - 1);
    uint32_t slice = bitmap.begin->key.source >> KEY_SLICE_SHIFT & (KEY_SLICES - 1), reach = 0;
    if (__builtin_popcount(view->subresources.plane_mask) != 1 ||
        (level && probe->slot.target != TARGET_SAMPLED_IMAGE) ||
        (probe->sample_part &&
         (view->subresources.level_count != 1 || reader->watched->has_odd_samplers))) {
        add_descriptor(reader, view, is_sure);
        return;
    }
    if (probe->sample_part == SAMPLE_AROUND) {
        if (!slice)
            return; // Only the nearest texel has any weight.
        reach = slice;
        slice = 0;
    }
    PlanRegion region = {0, UINT64_MAX, 0, UINT32_MAX, slice, slice + 1, level, level + 1};
    if (probe->slot.layer_axis == 1) {
        region.y_begin = slice;
        region.y_end = slice + 1;
    }
    make_models(reader, view, region, is_exact(reader), is_sure);
    if (!reader->packer.model_count)
        return;
    reader->origin = reader->packer.models[0].range.begin;
    Texel first = image_texel(&image->shape, reader->origin - image->range.begin);
    reader->extent = image_extent(&image->shape, first.plane, first.level);
    reader->row_length = image->shape.width;
    reader->reach_right = reach & 1;
    for (reader->rows_down = 0; reader->rows_down <= (reach > 1); reader->rows_down++) {
        bitmap_each_texel_run(bitmap, visit_texel_run, reader);
        packer_flush(&reader->packer);
    }
}

// False if there is none to use.
static bool find_descriptor(Reader *reader, uint32_t element, Descriptor *descriptor,
                            bool *is_sure) {
    const Watched *watched = reader->watched;
    Found found =
        watch_descriptor(watched->device, watched->watch,
                         (uint32_t)(reader->probe - watched->probes->probes), element, descriptor);
    *is_sure = found == FOUND_SURELY;
    if (found == FOUND_NOTHING)
        reader->unresolved = "the shader uses a descriptor that the layer does not know";
    return descriptor_alive(descriptor) &&
           descriptor->resource->is_image == (reader->probe->slot.target >= TARGET_SAMPLED_IMAGE);
}

static void read_bitmap(Reader *reader, Bitmap bitmap) {
    Descriptor descriptor;
    bool is_sure;
    if (reader->probe->slot.target == TARGET_ADDRESS) {
        reader->indices = (Range){};
        reader->unit = 1U << reader->watched->probes->unit_shift;
        reader->scale = 1;
        bitmap_each_run(bitmap, visit_pointer_run, reader);
    } else if (find_descriptor(reader, bitmap.begin->key.element & ~KEY_FLAG, &descriptor,
                               &is_sure)) {
        if (reader->probe->precision == PRECISION_ELEMENT)
            add_descriptor(reader, &descriptor, is_sure);
        else if (descriptor.resource->is_image)
            read_image(reader, bitmap, &descriptor, is_sure);
        else
            read_buffer(reader, bitmap, &descriptor, is_sure);
    }
    packer_flush(&reader->packer);
}

static bool is_unwatched(const Watched *watched, uint32_t probe) {
    uint32_t window = watched->probes->probes[probe].window;
    if (window != NO_WINDOW)
        return !watched->block->windows[window].address;
    return watched->probes->probes[probe].precision == PRECISION_NONE ||
           watch_skips(watched->watch, probe);
}

// What is not the shader's, such as indirect arguments, and what its probes left to the prediction.
static void keep_predictions(Reader *reader) {
    const Watched *watched = reader->watched;
    for (uint32_t i = 0; i < watched->command.count; i++) {
        const Access *access = &predicted_accesses(watched)[i];
        const PlanSlot *slot = predicted_slot(watched, access);
        bool is_kept = !slot;
        for (uint32_t probe = 0; probe < watched->probes->count && !is_kept; probe++)
            is_kept = is_unwatched(watched, probe) &&
                      slots_alike(slot, &watched->probes->probes[probe].slot);
        if (is_kept)
            (void)VEC_PUSH(reader->out->accesses, *access);
    }
    for (uint32_t probe = 0; probe < watched->probes->count; probe++)
        if (is_unwatched(watched, probe) && watched->command.unresolved)
            reader->unresolved = watched->command.unresolved;
}

void footprint_add(const Watched *watched, Bitmap pages, Log *out, Observation *seen) {
    Reader reader = {watched, out, out->accesses.count};
    keep_predictions(&reader);
    for (Bitmap bitmap = {pages.records, pages.begin, pages.begin}; bitmap.begin < pages.end;
         bitmap.begin = bitmap.end) {
        PageKey key = bitmap.begin->key;
        while (bitmap.end < pages.end && bitmap.end->key.source == key.source &&
               bitmap.end->key.element == key.element)
            bitmap.end++;
        uint32_t probe = key.source & (BIT(KEY_LEVEL_SHIFT) - 1);
        if (probe >= watched->probes->count)
            continue;
        reader.probe = &watched->probes->probes[probe];
        read_bitmap(&reader, bitmap);
    }
    seen->first = reader.first;
    seen->count = out->accesses.count - reader.first;
    seen->unresolved = reader.unresolved;
    seen->omission = reader.has_lost_detail ? OVER_BUDGET : reader.omission;
}
