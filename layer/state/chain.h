#pragma once

#include <vulkan/vulkan_core.h>

static inline const void *chain_find(const void *next, VkStructureType type) {
    const VkBaseInStructure *link = next;
    while (link && link->sType != type)
        link = link->pNext;
    return link;
}

// The structure of type VK_STRUCTURE_TYPE_<type> in the pNext chain of `info`, or NULL.
#define CHAINED(info, type) chain_find((info)->pNext, VK_STRUCTURE_TYPE_##type)
