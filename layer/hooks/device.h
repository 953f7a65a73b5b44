// Device creation, and the lookup of device-level hooks.
#pragma once

#include "hooks/hooks.h"

VKAPI_ATTR VkResult VKAPI_CALL CreateDevice(VkPhysicalDevice physical,
                                            const VkDeviceCreateInfo *info,
                                            const VkAllocationCallbacks *allocator,
                                            VkDevice *handle);
VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL GetDeviceProcAddr(VkDevice handle, const char *name);

// The function of `hooks` for a Vulkan name or one of its aliases, or null.
PFN_vkVoidFunction hooks_find(const Hook *hooks, const char *name);

// Looks a command up in the next layer. An extension's name for it comes first: where that exists
// the extension is enabled, while a core name may be offered beyond the application's version.
PFN_vkVoidFunction next_function(PFN_vkVoidFunction (*lookup)(void *context, const char *name),
                                 void *context, const char *name);

// The loader's structure of one `function` in a create info's chain. It is there to be advanced.
void *loader_link(const void *chain, VkStructureType type, VkLayerFunction function);
