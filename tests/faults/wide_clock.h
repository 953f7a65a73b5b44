// Gives lavapipe's shader clock the high half that it lacks and a GPU's has.
#pragma once

#include <vulkan/vulkan_core.h>

// The readings are right for 2^32 ns from this call on.
VkResult create_module_with_wide_clock(PFN_vkCreateShaderModule create, VkDevice device,
                                       const VkShaderModuleCreateInfo *given,
                                       VkShaderModule *module);
