// A layer that sits next to the driver and makes it misbehave, for one instance and one device.
//   FAULT_LOSE_AT=NAME The device is lost from the first call of a command such as QueueSubmit.
//   FAULT_REFUSE=N     The Nth call that makes an object finds no device memory.
//   FAULT_REPEAT=1     Layouts that are defined alike share a handle, and handles count from 1 in
//                      each type. Only for the null driver, which never looks at them.
//   FAULT_TRACE=1      Prints the calls that reach the driver.
//   FAULT_WIDE_CLOCK=1 Lavapipe's shader clock has 64 bits.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vk_layer.h>

#include "wide_clock.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static PFN_vkGetInstanceProcAddr next_instance_function;
static PFN_vkGetDeviceProcAddr next_device_function;
static VkInstance the_instance;
static VkDevice the_device;

// Every command here takes at most eleven integers or pointers, so one signature forwards them all.
#define PARAMETERS                                                                             \
    uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g, \
        uintptr_t h, uintptr_t i, uintptr_t j, uintptr_t k
typedef uintptr_t AnyCommand(PARAMETERS);

// clang-format off
#define WATCHED(X)                                                                                 \
    X(QueueSubmit) X(QueueSubmit2) X(QueueWaitIdle) X(DeviceWaitIdle) X(WaitForFences)             \
    X(GetFenceStatus) X(WaitSemaphores) X(GetSemaphoreCounterValue) X(GetQueryPoolResults)         \
    X(AllocateMemory) X(MapMemory) X(CreateBuffer) X(CreateFence) X(CreateSemaphore)               \
    X(CreateQueryPool) X(CreateCommandPool) X(AllocateCommandBuffers) X(BeginCommandBuffer)        \
    X(CreateShaderModule) X(CreateComputePipelines) X(UpdateDescriptorSets)                        \
    X(CmdBindPipeline) X(CmdBindDescriptorSets) X(CmdPushConstants) X(CmdDispatch)                 \
    X(CmdDispatchBase) X(CmdDispatchIndirect) X(CmdPipelineBarrier) X(CmdPipelineBarrier2)         \
    X(CmdWriteTimestamp) X(CmdWriteTimestamp2) X(CmdFillBuffer) X(CmdCopyBuffer)                   \
    X(CmdExecuteCommands) X(CreatePipelineLayout) X(EndCommandBuffer) X(BindBufferMemory)          \
    X(CmdSetEvent)
// clang-format on

static bool device_is_lost(const char *name) {
    static bool lost;
    const char *first = getenv("FAULT_LOSE_AT");
    lost |= first && strstr(name, first);
    return lost && (strstr(name, "Submit") || strstr(name, "Wait") || strstr(name, "Status") ||
                    strstr(name, "Counter") || strstr(name, "Results"));
}

static bool is_refused(const char *name) {
    static long made;
    const char *which = getenv("FAULT_REFUSE");
    bool can_fail =
        strstr(name, "Create") || strstr(name, "Memory") || strstr(name, "CommandBuffer");
    bool refused = which && can_fail && ++made == strtol(which, nullptr, 10);
    if (refused)
        printf("refused %s\n", name);
    return refused;
}

// These two promise null handles when they fail.
static void clear_results(const char *name, uintptr_t second, uintptr_t third, uintptr_t sixth) {
    if (strcmp(name, "CreateComputePipelines") == 0)
        memset((void *)sixth, 0, (uint32_t)third * sizeof(VkPipeline));
    if (strcmp(name, "AllocateCommandBuffers") == 0)
        memset((void *)third, 0,
               ((VkCommandBufferAllocateInfo *)second)->commandBufferCount *
                   sizeof(VkCommandBuffer));
}

#define DEFINE_HOOK(name)                                                              \
    static uintptr_t hook_##name(PARAMETERS) {                                         \
        if (getenv("FAULT_TRACE"))                                                     \
            puts("call " #name);                                                       \
        if (device_is_lost(#name))                                                     \
            return (uintptr_t)VK_ERROR_DEVICE_LOST;                                    \
        if (is_refused(#name)) {                                                       \
            clear_results(#name, b, c, f);                                             \
            return (uintptr_t)VK_ERROR_OUT_OF_DEVICE_MEMORY;                           \
        }                                                                              \
        AnyCommand *next = (AnyCommand *)next_device_function(the_device, "vk" #name); \
        return next(a, b, c, d, e, f, g, h, i, j, k);                                  \
    }
WATCHED(DEFINE_HOOK)

typedef struct {
    uint64_t keys[64];
    uint32_t count;
} Definitions;

static uint64_t handle_for(Definitions *known, uint64_t key) {
    uint32_t index = 0;
    while (index < known->count && known->keys[index] != key)
        index++;
    if (index == known->count)
        known->keys[known->count++] = key;
    return index + 1;
}

static VkResult create_set_layout(VkDevice, const VkDescriptorSetLayoutCreateInfo *info,
                                  const VkAllocationCallbacks *, uint64_t *handle) {
    static Definitions known;
    uint64_t key = info->flags;
    for (uint32_t i = 0; i < info->bindingCount; i++)
        key = (key * 31 + info->pBindings[i].descriptorType) * 31 +
              info->pBindings[i].descriptorCount;
    *handle = handle_for(&known, key);
    return VK_SUCCESS;
}

static VkResult create_layout(VkDevice, const VkPipelineLayoutCreateInfo *info,
                              const VkAllocationCallbacks *, uint64_t *handle) {
    static Definitions known;
    *handle = handle_for(&known, (uint64_t)info->pSetLayouts[0]);
    return VK_SUCCESS;
}

static VkResult create_module(VkDevice device, const VkShaderModuleCreateInfo *info,
                              const VkAllocationCallbacks *, VkShaderModule *module) {
    return create_module_with_wide_clock(
        (PFN_vkCreateShaderModule)next_device_function(device, "vkCreateShaderModule"), device,
        info, module);
}

static bool is_alias_suffix(const char *text) {
    return !*text || strcmp(text, "KHR") == 0;
}

static PFN_vkVoidFunction device_function(VkDevice device, const char *name) {
    static const struct {
        const char *name;
        AnyCommand *hook;
    } hooks[] = {
#define LIST_HOOK(name) {"vk" #name, hook_##name},
        WATCHED(LIST_HOOK)};
    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)device_function;
    if (getenv("FAULT_REPEAT") && strcmp(name, "vkCreateDescriptorSetLayout") == 0)
        return (PFN_vkVoidFunction)create_set_layout;
    if (getenv("FAULT_REPEAT") && strcmp(name, "vkCreatePipelineLayout") == 0)
        return (PFN_vkVoidFunction)create_layout;
    if (getenv("FAULT_WIDE_CLOCK") && strcmp(name, "vkCreateShaderModule") == 0)
        return (PFN_vkVoidFunction)create_module;
    PFN_vkVoidFunction next = next_device_function(device, name);
    for (size_t i = 0; next && i < COUNT_OF(hooks); i++)
        if (strncmp(name, hooks[i].name, strlen(hooks[i].name)) == 0 &&
            is_alias_suffix(name + strlen(hooks[i].name)))
            return (PFN_vkVoidFunction)hooks[i].hook;
    return next;
}

// The link structures of instances and devices begin alike.
static void *find_link(const void *chain, VkStructureType type) {
    const VkLayerInstanceCreateInfo *link = chain;
    while (link->sType != type || link->function != VK_LAYER_LINK_INFO)
        link = link->pNext;
    return (void *)link;
}

static void trace_device(const VkDeviceCreateInfo *info) {
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
        printf("call CreateDevice with %s\n", info->ppEnabledExtensionNames[i]);
    for (const VkBaseInStructure *next = info->pNext; next; next = next->pNext)
        printf("call CreateDevice with structure %d\n", next->sType);
}

static VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkDevice *device) {
    VkLayerDeviceCreateInfo *link =
        find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    next_device_function = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    if (getenv("FAULT_TRACE"))
        trace_device(info);
    VkResult result = ((PFN_vkCreateDevice)next_instance_function(the_instance, "vkCreateDevice"))(
        physical, info, allocator, device);
    the_device = *device;
    return result;
}

static VkResult create_instance(const VkInstanceCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkInstance *instance) {
    VkLayerInstanceCreateInfo *link =
        find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    next_instance_function = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    VkResult result = ((PFN_vkCreateInstance)next_instance_function(nullptr, "vkCreateInstance"))(
        info, allocator, instance);
    the_instance = *instance;
    return result;
}

static PFN_vkVoidFunction instance_function(VkInstance instance, const char *name) {
    if (strcmp(name, "vkGetInstanceProcAddr") == 0)
        return (PFN_vkVoidFunction)instance_function;
    if (strcmp(name, "vkCreateInstance") == 0)
        return (PFN_vkVoidFunction)create_instance;
    if (strcmp(name, "vkCreateDevice") == 0)
        return (PFN_vkVoidFunction)create_device;
    return next_instance_function ? next_instance_function(instance, name) : nullptr;
}

[[gnu::visibility("default")]] VkResult
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct) {
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = instance_function;
    pVersionStruct->pfnGetDeviceProcAddr = device_function;
    return VK_SUCCESS;
}
