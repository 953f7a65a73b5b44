#include "active/instrument/features.h"

#include <string.h>
#include <vulkan_structures.h>

#include "base/alloc.h"
#include "base/settings.h"
#include "state/chain.h"

// 0 if this build does not know the type.
static size_t structure_bytes(VkStructureType type) {
#define X(type, name) {type, sizeof(name)},
    static const struct {
        VkStructureType type;
        uint32_t bytes;
    } SIZES[] = {X(VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO, VkLayerDeviceCreateInfo)
                     STRUCTURES(X)};
#undef X
    for (size_t i = 0; i < COUNT_OF(SIZES); i++)
        if (SIZES[i].type == type)
            return SIZES[i].bytes;
    return 0;
}

static VkBaseOutStructure *new_structure(ChainCopies *copies, VkStructureType type) {
    size_t bytes = structure_bytes(type);
    VkBaseOutStructure *structure = bytes && VEC_RESERVE(*copies, 1) ? mem_new(1, bytes) : nullptr;
    if (structure) {
        structure->sType = type;
        copies->items[copies->count++] = structure;
    }
    return structure;
}

void *chain_edit(ChainCopies *copies, void *head, VkStructureType type) {
    VkBaseOutStructure *link = head;
    if (!chain_find(link->pNext, type))
        return nullptr;
    do {
        VkBaseOutStructure *copy = new_structure(copies, link->pNext->sType);
        if (!copy)
            return nullptr;
        link = link->pNext = memcpy(copy, link->pNext, structure_bytes(copy->sType));
    } while (link->sType != type);
    return link;
}

void chain_copies_free(ChainCopies *copies) {
    VEC_EACH (copy, *copies)
        free(*copy);
    VEC_FREE(*copies);
}

void request_begin(DeviceRequest *request, const Device *device, const VkDeviceCreateInfo *info) {
    *request = (DeviceRequest){device, *info};
}

void request_end(DeviceRequest *request) {
    VEC_FREE(request->extensions);
    VEC_FREE(request->offered);
    chain_copies_free(&request->copies);
}

static bool is_offered(DeviceRequest *request, const char *name) {
    const Device *device = request->device;
    PFN_vkEnumerateDeviceExtensionProperties enumerate =
        device->instance->next.EnumerateDeviceExtensionProperties;
    uint32_t count = 0;
    if (!request->offered.count && enumerate(device->physical, nullptr, &count, nullptr) >= 0 &&
        VEC_RESERVE(request->offered, count) &&
        enumerate(device->physical, nullptr, &count, request->offered.items) >= 0)
        request->offered.count = count;
    VEC_EACH (extension, request->offered)
        if (!strcmp(extension->extensionName, name))
            return true;
    return false;
}

bool request_has_extension(const DeviceRequest *request, const char *name) {
    for (uint32_t i = 0; i < request->info.enabledExtensionCount; i++)
        if (!strcmp(request->info.ppEnabledExtensionNames[i], name))
            return true;
    return false;
}

bool request_extension(DeviceRequest *request, const char *name) {
    VkDeviceCreateInfo *info = &request->info;
    if (request_has_extension(request, name))
        return true;
    uint32_t uncopied = request->extensions.count ? 0 : info->enabledExtensionCount;
    // Nearly every extension depends on something that 1.1 has.
    if (request->device->api_version < VK_API_VERSION_1_1 || !is_offered(request, name) ||
        !VEC_RESERVE(request->extensions, uncopied + 1))
        return false;
    for (uint32_t i = 0; i < uncopied; i++)
        request->extensions.items[request->extensions.count++] = info->ppEnabledExtensionNames[i];
    request->extensions.items[request->extensions.count++] = name;
    info->ppEnabledExtensionNames = request->extensions.items;
    info->enabledExtensionCount = request->extensions.count;
    return true;
}

static VkBool32 *member_at(const void *structure, uint32_t offset) {
    return (VkBool32 *)((const char *)structure + offset);
}

static bool is_supported(DeviceRequest *request, const Feature *feature) {
    const Device *device = request->device;
    VkPhysicalDeviceFeatures2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
    if (device->api_version < VK_API_VERSION_1_1 ||
        (feature->type && !(all.pNext = new_structure(&request->copies, feature->type))))
        return false;
    device->instance->next.GetPhysicalDeviceFeatures2(device->physical, &all);
    return *member_at(feature->type ? all.pNext : &all.features, feature->offset);
}

static bool enable_in_chain(DeviceRequest *request, VkStructureType type, uint32_t offset) {
    const void *given = chain_find(request->info.pNext, type);
    if (given && *member_at(given, offset))
        return true;
    VkBaseOutStructure *structure = given ? chain_edit(&request->copies, &request->info, type)
                                          : new_structure(&request->copies, type);
    if (!structure)
        return false;
    if (!given) {
        structure->pNext = (void *)request->info.pNext;
        request->info.pNext = structure;
    }
    *member_at(structure, offset) = VK_TRUE;
    return true;
}

static bool enable_core(DeviceRequest *request, uint32_t offset) {
    if (CHAINED(&request->info, PHYSICAL_DEVICE_FEATURES_2))
        return enable_in_chain(request, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                               offsetof(VkPhysicalDeviceFeatures2, features) + offset);
    if (request->info.pEnabledFeatures)
        request->core = *request->info.pEnabledFeatures;
    request->info.pEnabledFeatures = &request->core;
    *member_at(&request->core, offset) = VK_TRUE;
    return true;
}

bool request_feature(DeviceRequest *request, const Feature *feature) {
    bool is_core = !feature->extension ||
                   (feature->core_version && request->device->api_version >= feature->core_version);
    if ((!is_core && !is_offered(request, feature->extension)) || !is_supported(request, feature) ||
        (!is_core && !request_extension(request, feature->extension)))
        return false;
    if (!feature->type)
        return enable_core(request, feature->offset);
    // A structure may not stand beside the one that absorbed it. [VkDeviceCreateInfo 02830]
    if (feature->core_type && chain_find(request->info.pNext, feature->core_type))
        return enable_in_chain(request, feature->core_type, feature->core_offset);
    return enable_in_chain(request, feature->type, feature->offset);
}

void instance_request_begin(InstanceRequest *request, const VkInstanceCreateInfo *info) {
    *request = (InstanceRequest){*info, {VK_STRUCTURE_TYPE_APPLICATION_INFO}};
    if (info->pApplicationInfo)
        request->application = *info->pApplicationInfo;
    if ((settings.timing == TIMING_HOST && settings.access == ACCESS_STATIC) ||
        request->application.apiVersion >= VK_API_VERSION_1_1)
        return;
    // The loader remembers the version that the application gave, and answers queries of features
    // by itself unless this extension is on.
    const char *const wanted = VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME;
    const char **names = NEW_ARRAY(const char *, info->enabledExtensionCount + 1);
    if (!names)
        return;
    uint32_t count = 0;
    names[count++] = wanted;
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
        if (strcmp(info->ppEnabledExtensionNames[i], wanted) != 0)
            names[count++] = info->ppEnabledExtensionNames[i];
    request->info.ppEnabledExtensionNames = request->extensions = names;
    request->info.enabledExtensionCount = count;
    request->application.apiVersion = VK_API_VERSION_1_1;
    request->info.pApplicationInfo = &request->application;
}
