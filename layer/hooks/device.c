#include "hooks/device.h"

#include "active/instrument/instrument.h"
#include "active/observe/observe.h"
#include "hooks/process.h"
#include "report/report.h"
#include "state/chain.h"

static const char *const ALIAS_SUFFIXES[] = {"KHR", "EXT", "AMD", ""};

PFN_vkVoidFunction hooks_find(const Hook *hooks, const char *name) {
    if (strncmp(name, "vk", 2) != 0)
        return nullptr;
    name += 2;
    for (; hooks->name; hooks++) {
        size_t length = *name == *hooks->name ? strlen(hooks->name) : 0;
        if (!length || strncmp(name, hooks->name, length) != 0)
            continue;
        for (size_t i = 0; i < COUNT_OF(ALIAS_SUFFIXES); i++)
            if (!strcmp(name + length, ALIAS_SUFFIXES[i]))
                return hooks->function;
    }
    return nullptr;
}

PFN_vkVoidFunction next_function(PFN_vkVoidFunction (*lookup)(void *context, const char *name),
                                 void *context, const char *name) {
    PFN_vkVoidFunction found = nullptr;
    size_t length = strlen(name), last = COUNT_OF(ALIAS_SUFFIXES) - 1;
    bool has_suffix = name[length - 1] >= 'A' && name[length - 1] <= 'Z';
    for (size_t i = has_suffix ? last : 0; i <= last && !found; i++) {
        char full[128];
        snprintf(full, sizeof full, "vk%s%s", name, ALIAS_SUFFIXES[i]);
        found = lookup(context, full);
    }
    return found;
}

void *loader_link(const void *chain, VkStructureType type, VkLayerFunction function) {
    const VkLayerDeviceCreateInfo *link = chain_find(chain, type); // The instance's starts alike.
    while (link && link->function != function)
        link = chain_find(link->pNext, type);
    return (void *)link;
}

static bool is_listed(const char *const *names, size_t count, const char *name) {
    while (count--)
        if (!strcmp(names[count], name))
            return true;
    return false;
}

// A command of an extension that is newer than the build goes straight to the driver.
static void note_unknown_command(Device *device, const char *name) {
#define X(name) "vk" #name,
    static const char *const KNOWN[] = {DEVICE_COMMANDS(X)};
#undef X
    static const char *const ORDERING_WORDS[] = {"Barrier", "Event", "Submit",
                                                 "Wait",    "Bind",  "Push"};
    if ((strncmp(name, "vkCmd", 5) != 0 && strncmp(name, "vkQueue", 7) != 0) ||
        is_listed(KNOWN, COUNT_OF(KNOWN), name))
        return;
    lock_acquire(&device->lock);
    device_lose_coverage(device, "unknown_command",
                         "commands of an enabled extension that is newer than this build");
    for (size_t i = 0; i < COUNT_OF(ORDERING_WORDS); i++)
        if (strstr(name, ORDERING_WORDS[i]))
            device_doubt(
                device, UINT64_MAX,
                "an enabled extension that is newer than this build may order or rebind them");
    lock_release(&device->lock);
}

VOID_HOOK DestroyDevice(VkDevice handle, const VkAllocationCallbacks *allocator) {
    DeviceEntry *entry = handle ? device_entry(handle) : nullptr;
    if (!entry)
        return;
    Device *device = entry->device;
    PFN_vkDestroyDevice next_destroy = entry->next.DestroyDevice;
    if (device)
        instrument_detach(device);
    registry_remove_device(entry);
    if (device)
        device_destroy(device);
    report_deliver(nullptr);
    next_destroy(handle, allocator);
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL GetDeviceProcAddr(VkDevice handle, const char *name) {
    static const Hook own[] = {HOOK(GetDeviceProcAddr), HOOK(DestroyDevice), {}};
    static const Hook *const TABLES[] = {
        barrier_hooks,  binding_hooks,  command_buffer_hooks, debug_hooks,    descriptor_hooks,
        dispatch_hooks, draw_hooks,     host_hooks,           pipeline_hooks, queue_hooks,
        resource_hooks, transfer_hooks, other_action_hooks};
    const DeviceEntry *entry = handle && name ? device_entry(handle) : nullptr;
    if (!entry)
        return nullptr;
    PFN_vkVoidFunction hook = hooks_find(own, name);
    PFN_vkVoidFunction next = hook ? hook : entry->next.GetDeviceProcAddr(handle, name);
    if (hook || !next || !entry->device)
        return next;
    for (size_t i = 0; i < COUNT_OF(TABLES) && !hook; i++)
        hook = hooks_find(TABLES[i], name);
    if (!hook && entry->device->observer)
        hook = hooks_find(observed_hooks, name);
    if (!hook && entry->device->has_unknown_extension)
        note_unknown_command(entry->device, name);
    return hook ? hook : next;
}

typedef struct {
    PFN_vkGetDeviceProcAddr proc;
    VkDevice handle;
} DeviceLookup;

static PFN_vkVoidFunction look_up(void *context, const char *name) {
    const DeviceLookup *lookup = context;
    return lookup->proc(lookup->handle, name);
}

static void load_functions(Device *device, PFN_vkGetDeviceProcAddr proc) {
#define X(name) #name,
    static const char *const NAMES[] = {DEVICE_COMMANDS(X)};
#undef X
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        PFN_vkVoidFunction function =
            next_function(look_up, &(DeviceLookup){proc, device->handle}, NAMES[i]);
        memcpy((char *)&device->next + i * sizeof function, &function, sizeof function);
    }
}

static void read_subgroup_sizes(Device *device) {
    VkPhysicalDeviceSubgroupSizeControlProperties control = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES};
    VkPhysicalDeviceSubgroupProperties subgroup = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES,
        device->properties.apiVersion >= VK_API_VERSION_1_3 ? &control : nullptr};
    if (device->api_version >= VK_API_VERSION_1_1 &&
        device->instance->next.GetPhysicalDeviceProperties2)
        device->instance->next.GetPhysicalDeviceProperties2(
            device->physical, &(VkPhysicalDeviceProperties2){
                                  VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &subgroup});
    device->subgroup_size = subgroup.subgroupSize;
    device->min_subgroup_size = control.minSubgroupSize ? control.minSubgroupSize : 1;
    device->max_subgroup_size = control.maxSubgroupSize ? control.maxSubgroupSize : 128;
}

static void read_properties(Device *device, const VkDeviceCreateInfo *info) {
#define X(name) name,
    static const char *const KNOWN[] = {KNOWN_EXTENSIONS(X)};
#undef X
    const Instance *instance = device->instance;
    instance->next.GetPhysicalDeviceProperties(device->physical, &device->properties);
    instance->next.GetPhysicalDeviceMemoryProperties(device->physical, &device->memory_properties);
    instance->next.GetPhysicalDeviceQueueFamilyProperties(
        device->physical, &(uint32_t){MAX_QUEUE_FAMILIES}, device->families);
    device->api_version = MIN(instance->api_version, device->properties.apiVersion);
    read_subgroup_sizes(device);
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
        device->has_unknown_extension |=
            !is_listed(KNOWN, COUNT_OF(KNOWN), info->ppEnabledExtensionNames[i]);
}

static void note_device_group(Device *device, const VkDeviceCreateInfo *info) {
    if (!is_device_group(info))
        return;
    lock_acquire(&device->lock);
    device_lose_coverage(device, "device_group",
                         "groups of several physical devices, each checked as if it were one");
    device_doubt(device, UINT64_MAX, "they may run on different devices of a group");
    lock_release(&device->lock);
}

VKAPI_ATTR VkResult VKAPI_CALL CreateDevice(VkPhysicalDevice physical,
                                            const VkDeviceCreateInfo *info,
                                            const VkAllocationCallbacks *allocator,
                                            VkDevice *handle) {
    const VkStructureType type = VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO;
    VkLayerDeviceCreateInfo *link = loader_link(info->pNext, type, VK_LAYER_LINK_INFO);
    const VkLayerDeviceCreateInfo *data = loader_link(info->pNext, type, VK_LOADER_DATA_CALLBACK);
    const Instance *instance = instance_of(physical);
    if (!link || !instance)
        return VK_ERROR_INITIALIZATION_FAILED;
    PFN_vkGetDeviceProcAddr next_proc = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    DeviceEntry entry = {.device = device_create(), .next.GetDeviceProcAddr = next_proc};
    PFN_vkCreateDevice create = (PFN_vkCreateDevice)link->u.pLayerInfo->pfnNextGetInstanceProcAddr(
        instance->handle, "vkCreateDevice");
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    Device *device = entry.device;
    DeviceRequest request;
    request_begin(&request, device, info);
    if (device) {
        device->instance = instance;
        device->physical = physical;
        device->set_loader_data = data ? data->u.pfnSetDeviceLoaderData : nullptr;
        read_properties(device, info);
        process_request(device, &request);
    }
    VkResult result = create(physical, &request.info, allocator, handle);
    request_end(&request);
    if (device && result != VK_SUCCESS)
        observe_forget(device);
    if (result == VK_SUCCESS) {
#define X(name) entry.next.name = (PFN_vk##name)next_proc(*handle, "vk" #name);
        ALWAYS_HOOKED(X)
#undef X
        if (device) {
            device->handle = *handle;
            load_functions(device, next_proc);
            process_attach(device);
            note_device_group(device, info);
        } else {
            platform_say("out of memory: this device is not checked");
        }
        if (registry_add_device(*handle, &entry))
            return result;
        platform_say("a process can have at most %d devices at once", MAX_DEVICES);
        result = VK_ERROR_TOO_MANY_OBJECTS;
    }
    if (device) {
        instrument_detach(device);
        device_destroy(device);
    }
    if (entry.next.DestroyDevice)
        entry.next.DestroyDevice(*handle, allocator);
    return result;
}
