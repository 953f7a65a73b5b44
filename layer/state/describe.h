// Resources and commands as the report and the messages show them. Under the device's lock.
#pragma once

#include "state/shader.h"

// A resource as it was. `handle` is 0 if it had been destroyed.
typedef struct {
    char *name; // The caller frees it. Null if it has none.
    uint64_t handle;
    Range range;
    ImageShape shape;
    bool is_image;
} ResourceInfo;

// `address` is any that the resource was seen to have.
ResourceInfo resource_describe(Device *device, uint32_t id, uint64_t address);

// The part of `range` that lies in the resource, relative to its start.
Range resource_relative(const ResourceInfo *resource, Range range);

// As in `buffer "weights"` or `image 0x55d0`.
void resource_print(FILE *file, const ResourceInfo *resource);
// As in `bytes 0-256` (the end is excluded) or `mip 1, layer 0`.
void resource_print_part(FILE *file, const ResourceInfo *resource, Range range);
// As in `byte 12` or `texel (3, 0) of mip 1, layer 0`.
void resource_print_address(FILE *file, const ResourceInfo *resource, uint64_t address);
void resource_write_json(Json *json, const char *key, const ResourceInfo *resource, Range range);

static inline const Command *command_of(const CommandRef *ref) {
    return ref->log ? &ref->log->commands.items[ref->index] : nullptr;
}

// As in `vkCmdDispatch "blur" (shader blur.comp), command 3 of submission 2 on queue 0`.
void command_print(FILE *file, Device *device, const CommandRef *ref);
// Writes members into an object that the caller has opened.
void command_write_json(Json *json, Device *device, const CommandRef *ref);
void shader_write_json(Json *json, const char *key, const Shader *shader);
