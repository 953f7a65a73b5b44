// What all hooks share. A hook keeps the command's name, records it, and forwards it unchanged.
#pragma once

#include "hooks/registry.h"
#include "hooks/to_active.h"
#include "state/command_buffer.h"

typedef struct {
    const char *name; // Without "vk". It also serves the aliases that only add a suffix.
    PFN_vkVoidFunction function;
} Hook;

// For a table entry. The conditional makes the compiler check the hook's type.
#define HOOK(name) {#name, (PFN_vkVoidFunction)(1 ? name : (PFN_vk##name)0)}

// Each ends with an entry that has no name.
extern const Hook barrier_hooks[], binding_hooks[], command_buffer_hooks[], debug_hooks[],
    descriptor_hooks[], dispatch_hooks[], draw_hooks[], host_hooks[], observed_hooks[],
    other_action_hooks[], pipeline_hooks[], queue_hooks[], resource_hooks[], transfer_hooks[];

// The following are for the body of a hook itself.
#define THIS_CALL(name) ((Call){"vk" #name, SITE_HERE()})

// Declares `device`, and `buffer`, which is null if the command buffer is not tracked.
#define RECORDING(handle)               \
    Device *device = device_of(handle); \
    CommandBuffer *buffer = command_buffer_find(device, handle)

// Forwards a command that has just added to the log.
#define FORWARD(name, ...) FORWARD_FROM(buffer, name, __VA_ARGS__)
#define FORWARD_FROM(tracked, name, ...)                                                \
    do {                                                                                \
        if (LIKELY(!active_sees_commands) || !(tracked) || active_before_call(tracked)) \
            device->next.name(__VA_ARGS__);                                             \
    } while (0)

// Defines the hook that destroys an object of `table`. The object goes first, as the driver may
// hand its handle to another thread at once.
#define DESTROY_HOOK(name, Handle, table)                                            \
    static VKAPI_ATTR void VKAPI_CALL name(VkDevice handle, Handle object,           \
                                           const VkAllocationCallbacks *allocator) { \
        Device *device = device_of(handle);                                          \
        DESTROY(device->table, object);                                              \
        device->next.name(handle, object, allocator);                                \
    }

// Defines the hook that creates one object; `track` may use `device`, `info` and `*object`.
#define CREATE_HOOK(name, Info, Handle, track)                                         \
    static VKAPI_ATTR VkResult VKAPI_CALL name(VkDevice handle, const Info *info,      \
                                               const VkAllocationCallbacks *allocator, \
                                               Handle *object) {                       \
        Device *device = device_of(handle);                                            \
        VkResult result = device->next.name(handle, info, allocator, object);          \
        if (result == VK_SUCCESS)                                                      \
            track;                                                                     \
        return result;                                                                 \
    }

#define VOID_HOOK static VKAPI_ATTR void VKAPI_CALL
#define RESULT_HOOK static VKAPI_ATTR VkResult VKAPI_CALL
