#include "state/accesses.h"

// A box of more slices than this is widened to whole slices.
enum { MAX_SEPARATE_SLICES = 16 };

// Clamps to the level. A box that reaches a level's edge also takes the unused room beyond it, so
// that whole levels are single ranges.
static bool fit(uint32_t *begin, uint32_t *end, uint32_t size, uint32_t room) {
    if (*begin >= MIN(*end, size))
        return false;
    *end = *end >= size ? room : *end;
    return true;
}

// Member by member: a copy of a whole that was just put together would stall on its loads.
static inline void add_access(Log *log, const Resource *image, Range range, Range bound,
                              uint32_t width, AccessKind kind) {
    if (!VEC_RESERVE(log->accesses, 1))
        return;
    Access *access = &log->accesses.items[log->accesses.count++];
    access->range = range;
    access->bound = bound;
    access->stride = width && width < image->shape.width ? image->shape.width : 0;
    access->width = width;
    access->resource = image->id;
    access->texel_bytes = 0;
    set_kind(access, kind);
}

static inline void add_level(Log *log, const Descriptor *view, uint32_t plane, uint32_t level,
                             Box box, AccessKind kind) {
    const Resource *image = view->resource;
    const Subresources *part = &view->subresources;
    uint32_t width = image->shape.width, height = image->shape.height;
    VkExtent3D extent = image_extent(&image->shape, plane, level);
    uint32_t slices = MIN(part->slice_count, extent.depth - MIN(part->first_slice, extent.depth));
    if (!fit(&box.x_begin, &box.x_end, extent.width, width) ||
        !fit(&box.y_begin, &box.y_end, extent.height, height) ||
        !fit(&box.slice_begin, &box.slice_end, slices, part->slice_count))
        return;
    uint64_t slice_size = (uint64_t)width * height;
    uint64_t origin = image_address(image, plane, level, part->first_slice);
    Range bound = {origin, origin + part->slice_count * slice_size};
    uint32_t step = box.slice_end - box.slice_begin;
    if (box.y_end - box.y_begin < height) {
        if (step > MAX_SEPARATE_SLICES)
            kind.flags &= ~ACCESS_EXACT;
        else
            step = 1;
    }
    for (uint64_t slice = box.slice_begin; slice < box.slice_end; slice += step) {
        Range range = {origin + slice * slice_size + (uint64_t)box.y_begin * width + box.x_begin,
                       origin + (slice + step - 1) * slice_size +
                           (uint64_t)(box.y_end - 1) * width + box.x_end};
        add_access(log, image, range, bound, box.x_end - box.x_begin, kind);
    }
}

// Joins the last access to the one before it, so that a whole mip chain is one.
static void join_last(Log *log, uint32_t first) {
    if (log->accesses.count < first + 2)
        return;
    Access *last = &log->accesses.items[log->accesses.count - 1], *before = last - 1;
    if (before->range.end == last->range.begin && !before->stride && !last->stride &&
        before->flags == last->flags) {
        before->range.end = last->range.end;
        before->bound.end = last->bound.end;
        log->accesses.count--;
    }
}

void log_add_texels(Log *log, const Descriptor *view, const Box *box, const AccessKind *kind) {
    if (!descriptor_alive(view))
        return;
    const Resource *image = view->resource;
    const Subresources *part = &view->subresources;
    uint32_t first = log->accesses.count;
    EACH_BIT (plane, part->plane_mask) {
        for (uint32_t i = box->level_begin; i < MIN(box->level_end, part->level_count); i++) {
            add_level(log, view, plane, part->first_level + i, *box, *kind);
            join_last(log, first);
        }
    }
    if (UNLIKELY(image->is_aliased) && log->accesses.count > first) {
        AccessKind alias = *kind;
        alias.family = image->id;
        alias.flags = (alias.flags & ~ACCESS_EXACT) | ACCESS_ALIAS;
        add_access(log, image, image->in_memory, image->in_memory, 0, alias);
    }
}

void descriptor_each_range(const Descriptor *descriptor, void (*visit)(void *context, Range range),
                           void *context) {
    const Resource *resource = descriptor->resource;
    const Subresources *part = &descriptor->subresources;
    Range run = resource->is_image ? (Range){} : descriptor->range;
    EACH_BIT (plane, resource->is_image ? part->plane_mask : 0) {
        for (uint32_t level = part->first_level; level < part->first_level + part->level_count;
             level++) {
            uint64_t begin = image_address(resource, plane, level, part->first_slice);
            if (begin != run.end) {
                if (run.begin < run.end)
                    visit(context, run);
                run.begin = begin;
            }
            run.end = image_address(resource, plane, level, part->first_slice + part->slice_count);
        }
    }
    if (run.begin < run.end)
        visit(context, run);
}
