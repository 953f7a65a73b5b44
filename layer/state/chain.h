#pragma once

#include <vulkan/vulkan_core.h>

static inline const void *chain_find(const void *next, VkStructureType type) {
    const VkBaseInStructure *link = next;
    while (link && link->sType != type)
        link = link->pNext;
    return link;
}

// The structure of type VK_STRUCTURE_TYPE_<type> in the pNext chain of `info`, or null.
#define CHAINED(info, type) chain_find((info)->pNext, VK_STRUCTURE_TYPE_##type)

static inline bool is_device_group(const VkDeviceCreateInfo *info) {
    const VkDeviceGroupDeviceCreateInfo *group = CHAINED(info, DEVICE_GROUP_DEVICE_CREATE_INFO);
    return group && group->physicalDeviceCount > 1;
}
