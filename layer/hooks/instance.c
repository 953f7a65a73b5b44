// The loader's entry point, and the instance-level hooks.
#include "base/settings_table.h"
#include "hooks/device.h"
#include "hooks/process.h"
#include "report/report.h"

static PFN_vkVoidFunction look_up(void *context, const char *name) {
    const Instance *instance = context;
    return instance->next_proc(instance->handle, name);
}

static bool enables(const VkInstanceCreateInfo *info, const char *extension) {
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
        if (!strcmp(info->ppEnabledExtensionNames[i], extension))
            return true;
    return false;
}

static void fill_instance(Instance *instance, const VkInstanceCreateInfo *info, uint32_t version) {
    instance->api_version = MAX(version, VK_API_VERSION_1_0);
    instance->has_debug_utils = enables(info, VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
    instance->has_properties2 =
        instance->api_version >= VK_API_VERSION_1_1 ||
        enables(info, VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME);
    // Unlike a device's, an instance's lookup may offer the names of extensions that are not
    // enabled.
#define X(name)                                                                      \
    instance->next.name = (PFN_vk##name)(instance->api_version >= VK_API_VERSION_1_1 \
                                             ? look_up(instance, "vk" #name)         \
                                             : next_function(look_up, instance, #name));
    INSTANCE_COMMANDS(X)
#undef X
}

RESULT_HOOK CreateInstance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator,
                           VkInstance *handle) {
    VkLayerInstanceCreateInfo *link =
        loader_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO, VK_LAYER_LINK_INFO);
    if (!link)
        return VK_ERROR_INITIALIZATION_FAILED;
    PFN_vkGetInstanceProcAddr next_proc = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    process_start(info);
    InstanceRequest request;
    instance_request_begin(&request, info);
    VkResult result = ((PFN_vkCreateInstance)next_proc(nullptr, "vkCreateInstance"))(
        &request.info, allocator, handle);
    free(request.extensions);
    if (result != VK_SUCCESS)
        return result;
    Instance *instance = registry_add_instance(*handle);
    if (!instance) {
        platform_say("a process can have at most %d instances at once", MAX_INSTANCES);
        ((PFN_vkDestroyInstance)next_proc(*handle, "vkDestroyInstance"))(*handle, allocator);
        return VK_ERROR_INITIALIZATION_FAILED;
    }
    instance->next_proc = next_proc;
    fill_instance(instance, info, request.application.apiVersion);
    return result;
}

VOID_HOOK DestroyInstance(VkInstance handle, const VkAllocationCallbacks *allocator) {
    Instance *instance = instance_of(handle);
    if (!instance)
        return;
    PFN_vkDestroyInstance next_destroy = instance->next.DestroyInstance;
    // The process may yet leave by a way that runs no destructor.
    if (registry_remove_instance(instance))
        report_write();
    next_destroy(handle, allocator);
}

RESULT_HOOK GetPhysicalDeviceToolProperties(VkPhysicalDevice physical, uint32_t *count,
                                            VkPhysicalDeviceToolProperties *tools) {
    Instance *instance = instance_of(physical);
    PFN_vkGetPhysicalDeviceToolProperties next =
        (PFN_vkGetPhysicalDeviceToolProperties)next_function(look_up, instance,
                                                             "GetPhysicalDeviceToolProperties");
    if (tools && !*count)
        return VK_INCOMPLETE;
    uint32_t all_others = 0;
    VkResult result = next ? next(physical, &all_others, nullptr) : VK_SUCCESS;
    uint32_t others = tools ? MIN(all_others, *count - 1) : all_others;
    // Some layers report success when they are given no room.
    if (tools && others)
        result = next(physical, &others, tools + 1);
    if (result == VK_SUCCESS && others < all_others)
        result = VK_INCOMPLETE;
    *count = others + 1;
    if (tools)
        *tools = (VkPhysicalDeviceToolProperties){
            tools->sType,
            tools->pNext,
            "vkdeps",
            VKDEPS_VERSION,
            VK_TOOL_PURPOSE_VALIDATION_BIT | VK_TOOL_PURPOSE_PROFILING_BIT |
                VK_TOOL_PURPOSE_TRACING_BIT | VK_TOOL_PURPOSE_DEBUG_REPORTING_BIT_EXT |
                VK_TOOL_PURPOSE_DEBUG_MARKERS_BIT_EXT,
            "Finds, fixes, audits and times barriers",
            LAYER_NAME};
    return result;
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL GetInstanceProcAddr(VkInstance handle,
                                                                    const char *name) {
    static const Hook hooks[] = {HOOK(GetInstanceProcAddr),
                                 HOOK(CreateInstance),
                                 HOOK(DestroyInstance),
                                 HOOK(CreateDevice),
                                 HOOK(GetDeviceProcAddr),
                                 HOOK(GetPhysicalDeviceToolProperties),
                                 {}};
    PFN_vkVoidFunction hook = name ? hooks_find(hooks, name) : nullptr;
    if (hook)
        return hook;
    const Instance *instance = name ? instance_of(handle) : nullptr;
    PFN_vkVoidFunction next = instance ? instance->next_proc(handle, name) : nullptr;
    // Debug utils is an instance extension, so the loader may look its commands up here.
    hook = next ? hooks_find(debug_hooks, name) : nullptr;
    return hook && strstr(name, "DebugUtils") ? hook : next;
}

[[gnu::visibility("default")]] VKAPI_ATTR VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct) {
    if (pVersionStruct->loaderLayerInterfaceVersion < 2)
        return VK_ERROR_INITIALIZATION_FAILED;
    // The loader obeys this variable there too, which would let any user aim privileged writes.
    if (platform_ignores_variable("VKDEPS")) {
        platform_say("ignoring VKDEPS in a setuid process");
        return VK_ERROR_INITIALIZATION_FAILED;
    }
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = GetInstanceProcAddr;
    pVersionStruct->pfnGetDeviceProcAddr = GetDeviceProcAddr;
    pVersionStruct->pfnGetPhysicalDeviceProcAddr = nullptr;
    return VK_SUCCESS;
}
