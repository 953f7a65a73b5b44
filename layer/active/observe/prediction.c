#include "active/observe/prediction.h"

#include "active/observe/finding.h"

// The end of what `access` covers from `address` on; `address` if it does not cover that.
static uint64_t covered_until(const Access *access, uint64_t address) {
    Range run = pattern_next_run(access_pattern(access), address);
    return address >= access->range.begin && address < access->range.end && run.begin == address
               ? MIN(run.end, access->range.end)
               : address;
}

static bool contains(const Access *outer, const Access *inner) {
    Pattern a = access_pattern(outer), b = access_pattern(inner);
    return outer->range.begin <= inner->range.begin && inner->range.end <= outer->range.end &&
           (!a.stride || !memcmp(&a, &b, sizeof a));
}

// The unused room of an image's smaller levels holds no texels.
static uint64_t skip_room(const Resource *resource, uint64_t address) {
    if (!resource || !resource->is_image)
        return address;
    const ImageShape *shape = &resource->shape;
    Texel at = image_texel(shape, address - resource->range.begin);
    VkExtent3D extent = image_extent(shape, at.plane, at.level);
    bool is_real = at.x < extent.width && at.y < extent.height && at.slice < extent.depth;
    return is_real ? address : address + (shape->width - at.x);
}

// An address of `access` that none of the others of its class covers, or 0.
static uint64_t first_uncovered(Device *device, const Access *access, const Access *others,
                                uint32_t count) {
    const Resource *resource = resource_by_id(device, access->resource);
    for (uint32_t i = 0; i < count; i++)
        if (others[i].access_class == access->access_class &&
            (others[i].flags & ACCESS_WILDCARD || contains(&others[i], access)))
            return 0;
    // Observed accesses mostly rise, so the search goes on where it last succeeded.
    for (uint64_t address = access->range.begin, at = 0;;) {
        address = pattern_next_run(access_pattern(access), address).begin;
        if (address >= access->range.end)
            return 0;
        uint64_t next = skip_room(resource, address);
        for (uint32_t tried = 0; next == address && tried < count; tried++) {
            if (others[at].access_class == access->access_class)
                next = covered_until(&others[at], address);
            at = next == address ? (at + 1) % count : at;
        }
        if (next == address)
            return address;
        address = next;
    }
}

static void report(const Watched *watched, const CommandRef *ref, const Access *access,
                   uint64_t address, bool was_touched) {
    DispatchFinding finding = {
        watched->device,
        "wrong_prediction",
        was_touched ? "static tracking did not predict an access"
                    : "static tracking was sure of an access that did not happen",
        .first = {*ref, *access},
        .part = {address, address + 1},
        .cause = "the shader's behaviour is undefined here, or the layer's analysis has a fault",
        .cure = "do not trust static findings on this shader"};
    dispatch_finding_add(&finding);
}

bool prediction_check(const Watched *watched, const CommandRef *ref, const Access *observed,
                      uint32_t count) {
    const Access *predicted = predicted_accesses(watched);
    uint64_t address;
    for (const Access *access = observed; access < observed + count; access++) {
        if (access->flags & ACCESS_EXACT && !watched->command.unresolved &&
            (address =
                 first_uncovered(watched->device, access, predicted, watched->command.count))) {
            report(watched, ref, access, address, true);
            return false;
        }
    }
    for (const Access *access = predicted; access < predicted + watched->command.count; access++) {
        if (access->flags & ACCESS_EXACT && !(watched->command.flags & COMMAND_CONDITIONAL) &&
            (address = first_uncovered(watched->device, access, observed, count))) {
            report(watched, ref, access, address, false);
            return false;
        }
    }
    return true;
}
