#include "state/describe.h"

#include <inttypes.h>

#include "base/memory_file.h"
#include "state/queue.h"

ResourceInfo resource_describe(Device *device, uint32_t id, uint64_t address) {
    const Resource *resource = resource_by_id(device, id);
    Range seen = {address & ADDRESS_MASK, (address & ADDRESS_MASK) + 1};
    if (!resource ||
        (!ranges_overlap(resource->range, seen) && !ranges_overlap(resource->in_memory, seen) &&
         !resource->shares_device_addresses))
        return (ResourceInfo){.is_image = id & 1};
    return (ResourceInfo){handles_copy_name(resource_table(device, id), &resource->object),
                          resource->object.handle, resource->range, resource->shape,
                          resource->is_image};
}

void resource_print(FILE *file, const ResourceInfo *resource) {
    const char *kind = resource->is_image ? "image" : "buffer";
    if (resource->name)
        fprintf(file, "%s \"%s\"", kind, resource->name);
    else if (resource->handle)
        fprintf(file, "%s 0x%" PRIx64, kind, resource->handle);
    else
        fprintf(file, "a destroyed or unknown %s", kind);
}

static void print_span(FILE *file, const char *before, const char *noun, uint32_t first,
                       uint32_t last) {
    if (first == last)
        fprintf(file, "%s%s %u", before, noun, first);
    else
        fprintf(file, "%s%ss %u to %u", before, noun, first, last);
}

static void print_subresources(FILE *file, const ImageShape *shape, Texel first, Texel last) {
    if (shape->planes > 1)
        print_span(file, "", "plane", first.plane, last.plane);
    if (first.plane != last.plane)
        return;
    print_span(file, shape->planes > 1 ? ", " : "", "mip", first.level, last.level);
    if (first.level == last.level)
        print_span(file, ", ", shape->is_3d ? "slice" : "layer", first.slice, last.slice);
}

Range resource_relative(const ResourceInfo *resource, Range range) {
    uint64_t begin = MAX(range.begin & ADDRESS_MASK, resource->range.begin);
    uint64_t end =
        MIN((range.begin & ADDRESS_MASK) + (range.end - range.begin), resource->range.end);
    return begin < end ? (Range){begin - resource->range.begin, end - resource->range.begin}
                       : (Range){};
}

void resource_print_part(FILE *file, const ResourceInfo *resource, Range range) {
    Range part = resource_relative(resource, range);
    if (!part.end) {
        fputs("its memory", file);
    } else if (!resource->is_image) {
        fprintf(file, "bytes %" PRIu64 "-%" PRIu64, part.begin, part.end);
    } else {
        const ImageShape *shape = &resource->shape;
        Texel first = image_texel(shape, part.begin), last = image_texel(shape, part.end - 1);
        print_subresources(file, shape, first, last);
        VkExtent3D extent = image_extent(shape, first.plane, first.level);
        uint64_t slice_size = (uint64_t)shape->width * shape->height;
        if (part.end - part.begin < slice_size && first.slice == last.slice)
            fprintf(file, ", texels (%u, %u) to (%u, %u)", first.x, first.y,
                    MIN(last.x, extent.width - 1), MIN(last.y, extent.height - 1));
    }
}

void resource_print_address(FILE *file, const ResourceInfo *resource, uint64_t address) {
    uint64_t offset = (address & ADDRESS_MASK) - resource->range.begin;
    if (offset >= resource->range.end - resource->range.begin) {
        fputs("a byte of its memory", file);
    } else if (resource->is_image) {
        Texel texel = image_texel(&resource->shape, offset);
        fprintf(file, "texel (%u, %u) of ", texel.x, texel.y);
        print_subresources(file, &resource->shape, texel, texel);
    } else {
        fprintf(file, "byte %" PRIu64, offset);
    }
}

void resource_write_json(Json *json, const char *key, const ResourceInfo *resource, Range range) {
    json_open_object(json, key);
    json_text(json, "kind", resource->is_image ? "image" : "buffer");
    json_text(json, "name", resource->name);
    if (resource->handle)
        json_hex(json, "handle", resource->handle);
    Range bytes = resource_relative(resource, range);
    if (bytes.end && !resource->is_image) {
        json_uint(json, "begin", bytes.begin);
        json_uint(json, "end", bytes.end);
    }
    MemoryFile part;
    if (memory_file_open(&part))
        resource_print_part(part.file, resource, range);
    json_text(json, "part", memory_file_close(&part));
    free(part.text);
    json_close_object(json);
}

static char *command_buffer_name(Device *device, const CommandRef *ref) {
    const Object *buffer = ref->log ? FIND(device->command_buffers, ref->log->handle) : nullptr;
    return buffer ? handles_copy_name(&device->command_buffers, buffer) : nullptr;
}

void command_print(FILE *file, Device *device, const CommandRef *ref) {
    const Command *command = command_of(ref);
    const Shader *shader = command ? command_shader(command) : nullptr;
    char *label = command ? log_label_text(ref->log, command->label) : nullptr;
    char *buffer = command_buffer_name(device, ref);
    fputs(command ? command->name : "a command that has since been reset", file);
    if (label)
        fprintf(file, " \"%s\"", label);
    if (shader && shader_name(shader))
        fprintf(file, " (shader %s)", shader_name(shader));
    else if (shader && shader->analysis)
        fprintf(file, " (shader %016" PRIx64 ")", shader->analysis->hash);
    if (ref->queue) {
        fprintf(file, ", command %u of ", ref->index);
        if (buffer)
            fprintf(file, "\"%s\" in ", buffer);
        if (ref->submission)
            fprintf(file, "submission %" PRIu64, ref->submission);
        else
            fputs("an earlier submission", file);
        if (device->queue_list.count > 1)
            fprintf(file, " on queue %u", ref->queue->number);
    }
    free(label);
    free(buffer);
}

void shader_write_json(Json *json, const char *key, const Shader *shader) {
    if (!shader)
        return;
    json_open_object(json, key);
    json_text(json, "name", shader_name(shader));
    if (shader->analysis)
        json_hex(json, "hash", shader->analysis->hash);
    json_close_object(json);
}

void command_write_json(Json *json, Device *device, const CommandRef *ref) {
    const Command *command = command_of(ref);
    if (command) {
        char *label = log_label_text(ref->log, command->label);
        char *buffer = command_buffer_name(device, ref);
        json_text(json, "kind", command_kind_name(command->kind));
        json_text(json, "command", command->name);
        json_text(json, "label", label);
        json_text(json, "command_buffer", buffer);
        shader_write_json(json, "shader", command_shader(command));
        site_write_json(json, "site", command->site);
        free(label);
        free(buffer);
    }
    if (ref->queue) {
        json_uint(json, "index", ref->index);
        json_uint(json, "queue", ref->queue->number);
    }
    if (ref->submission)
        json_uint(json, "submission", ref->submission);
}
