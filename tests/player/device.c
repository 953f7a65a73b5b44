// Instances and devices.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "player.h"

enum { MAX_EXTENSIONS = 1024, MAX_ENABLED = 32 };

// The loader walks its list of devices to look a command up or to name an object, but changes the
// list without that lock (Vulkan-Loader issue 2018). Readers do not order each other, so
// ThreadSanitizer still sees the threads' work as concurrent.
static pthread_rwlock_t loader_devices = PTHREAD_RWLOCK_INITIALIZER;

// Enabled where the driver has them, each with every feature of its structure.
static const struct {
    const char *name; // Null for a core version.
    uint32_t api;
    VkStructureType features;
} optional[] = {
#define FEATURES(name) VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##name
    {nullptr, VK_API_VERSION_1_2, FEATURES(VULKAN_1_1_FEATURES)},
    {nullptr, VK_API_VERSION_1_2, FEATURES(VULKAN_1_2_FEATURES)},
    {nullptr, VK_API_VERSION_1_3, FEATURES(VULKAN_1_3_FEATURES)},
    {nullptr, VK_API_VERSION_1_4, FEATURES(VULKAN_1_4_FEATURES)},
    {"VK_KHR_swapchain", VK_API_VERSION_1_0},
    {"VK_KHR_push_descriptor", VK_API_VERSION_1_1},
    {"VK_KHR_external_memory_fd", VK_API_VERSION_1_1},
    {"VK_KHR_external_semaphore_fd", VK_API_VERSION_1_1},
    {"VK_KHR_pipeline_library", VK_API_VERSION_1_3},
    {"VK_KHR_deferred_host_operations", VK_API_VERSION_1_3},
    {"VK_KHR_synchronization2", VK_API_VERSION_1_3},
    {"VK_KHR_dynamic_rendering", VK_API_VERSION_1_3},
    {"VK_KHR_copy_commands2", VK_API_VERSION_1_3},
    {"VK_KHR_maintenance6", VK_API_VERSION_1_4},
    {"VK_KHR_acceleration_structure", VK_API_VERSION_1_3,
     FEATURES(ACCELERATION_STRUCTURE_FEATURES_KHR)},
    {"VK_EXT_conditional_rendering", VK_API_VERSION_1_3,
     FEATURES(CONDITIONAL_RENDERING_FEATURES_EXT)},
    {"VK_EXT_descriptor_buffer", VK_API_VERSION_1_3, FEATURES(DESCRIPTOR_BUFFER_FEATURES_EXT)},
    {"VK_EXT_graphics_pipeline_library", VK_API_VERSION_1_3,
     FEATURES(GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT)},
    {"VK_EXT_multi_draw", VK_API_VERSION_1_3, FEATURES(MULTI_DRAW_FEATURES_EXT)},
    {"VK_EXT_shader_object", VK_API_VERSION_1_3, FEATURES(SHADER_OBJECT_FEATURES_EXT)},
};

typedef union {
    VkBaseOutStructure header;
    VkPhysicalDeviceVulkan12Features vulkan12; // The largest.
    VkPhysicalDeviceVulkan13Features vulkan13;
} AnyFeatures;

static bool listed(const VkExtensionProperties *list, uint32_t count, const char *name) {
    for (uint32_t i = 0; i < count; i++)
        if (is(list[i].extensionName, name))
            return true;
    return false;
}

static VkBool32 print_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                              VkDebugUtilsMessageTypeFlagsEXT,
                              const VkDebugUtilsMessengerCallbackDataEXT *data, void *) {
    flockfile(stdout);
    printf("message %u %s ", severity, data->pMessageIdName ? data->pMessageIdName : "-");
    for (const char *c = data->pMessage; *c; c++)
        putchar(*c == '\n' ? ' ' : *c);
    putchar('\n');
    funlockfile(stdout);
    return VK_FALSE;
}

static void create_messenger(Device *d) {
    VkDebugUtilsMessengerCreateInfoEXT info = {
        VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                           VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT |
                       VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                       VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
        .pfnUserCallback = print_message};
    CHECK(((PFN_vkCreateDebugUtilsMessengerEXT)vkGetInstanceProcAddr(
        d->instance, "vkCreateDebugUtilsMessengerEXT"))(d->instance, &info, nullptr,
                                                        &d->messenger));
}

// `setting.mode=fix` becomes a string setting of VK_EXT_layer_settings.
static uint32_t layer_settings(Statement *s, VkLayerSettingEXT *settings) {
    const char *layer = option(s, "settings_for", "VK_LAYER_VKDEPS_tracker");
    uint32_t count = 0;
    for (Option *o = s->options; o < s->options + s->option_count; o++)
        if (strncmp(o->key, "setting.", strlen("setting.")) == 0) {
            o->used = true;
            settings[count++] = (VkLayerSettingEXT){layer, o->key + strlen("setting."),
                                                    VK_LAYER_SETTING_TYPE_STRING_EXT, 1, &o->value};
        }
    return count;
}

static void create_instance(Device *d, Statement *s) {
    VkExtensionProperties offered[64];
    uint32_t offered_count = COUNT_OF(offered), count = 0;
    CHECK(vkEnumerateInstanceExtensionProperties(nullptr, &offered_count, offered));
    const char *extensions[4];
    if (d->debug_utils)
        extensions[count++] = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
    extensions[count++] = VK_KHR_SURFACE_EXTENSION_NAME;
    if (listed(offered, offered_count, VK_EXT_HEADLESS_SURFACE_EXTENSION_NAME))
        extensions[count++] = VK_EXT_HEADLESS_SURFACE_EXTENSION_NAME;

    VkLayerSettingEXT settings[MAX_OPTIONS];
    VkLayerSettingsCreateInfoEXT chained = {VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT,
                                            .settingCount = layer_settings(s, settings),
                                            .pSettings = settings};
    if (chained.settingCount &&
        listed(offered, offered_count, VK_EXT_LAYER_SETTINGS_EXTENSION_NAME))
        extensions[count++] = VK_EXT_LAYER_SETTINGS_EXTENSION_NAME;
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .pApplicationName = "player", .apiVersion = d->api};
    VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 chained.settingCount ? &chained : nullptr,
                                 .pApplicationInfo = &application, .enabledExtensionCount = count,
                                 .ppEnabledExtensionNames = extensions};
    CHECK(vkCreateInstance(&info, nullptr, &d->instance));
    if (number_option(s, "messenger", 0))
        create_messenger(d);
}

static uint32_t choose_extensions(const Device *d, const char **names, AnyFeatures *features,
                                  void **chain) {
    VkExtensionProperties *offered = calloc(MAX_EXTENSIONS, sizeof(*offered));
    uint32_t offered_count = MAX_EXTENSIONS, count = 0;
    CHECK(vkEnumerateDeviceExtensionProperties(d->physical, nullptr, &offered_count, offered));
    for (size_t i = 0; i < COUNT_OF(optional); i++) {
        const char *name = optional[i].name;
        if (optional[i].api > d->api || (name && !listed(offered, offered_count, name)))
            continue;
        if (is(name, "VK_KHR_push_descriptor") && d->api >= VK_API_VERSION_1_4 &&
            !d->prefer_aliases)
            continue; // The null driver lists it without the core feature, which is then invalid.
        if (name)
            names[count++] = name;
        if (optional[i].features) {
            features[i].header = (VkBaseOutStructure){optional[i].features, *chain};
            *chain = &features[i];
        }
    }
    free(offered);
    return count;
}

static uint32_t choose_queues(Device *d, Statement *s, VkDeviceQueueCreateInfo *infos) {
    static const float priorities[MAX_QUEUES];
    uint32_t families, first_count = number_option(s, "queues", 1);
    if (first_count >= MAX_QUEUES)
        reject(s, "too many queues");
    vkGetPhysicalDeviceQueueFamilyProperties(d->physical, &families, nullptr);
    families = families > 1 ? 2 : 1;
    for (uint32_t family = 0; family < families; family++)
        infos[family] = (VkDeviceQueueCreateInfo){
            VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueFamilyIndex = family,
            .queueCount = family ? 1 : first_count, .pQueuePriorities = priorities};
    return families;
}

static void note_features(Device *d, const VkBaseInStructure *chain) {
    for (; chain; chain = chain->pNext) {
        if (chain->sType == FEATURES(VULKAN_1_2_FEATURES))
            d->addresses = ((const VkPhysicalDeviceVulkan12Features *)chain)->bufferDeviceAddress;
        if (chain->sType == FEATURES(VULKAN_1_3_FEATURES))
            d->has_sync2 = ((const VkPhysicalDeviceVulkan13Features *)chain)->synchronization2;
    }
}

static void create_device(Device *d, Statement *s) {
    const char *names[MAX_ENABLED];
    AnyFeatures structures[COUNT_OF(optional)] = {};
    VkPhysicalDeviceFeatures2 features = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
    VkDeviceQueueCreateInfo queues[2];
    VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .pQueueCreateInfos = queues,
                               .ppEnabledExtensionNames = names};
    info.queueCreateInfoCount = choose_queues(d, s, queues);
    if (number_option(s, "features", 1)) {
        info.enabledExtensionCount = choose_extensions(d, names, structures, &features.pNext);
        if (d->api >= VK_API_VERSION_1_1) {
            vkGetPhysicalDeviceFeatures2(d->physical, &features);
            info.pNext = &features;
        } else {
            vkGetPhysicalDeviceFeatures(d->physical, &features.features);
            info.pEnabledFeatures = &features.features;
        }
        features.features.robustBufferAccess = VK_FALSE;
        note_features(d, features.pNext);
    }
    const char *extra = option(s, "extension", nullptr);
    if (extra)
        names[info.enabledExtensionCount++] = extra;
    VkDeviceGroupDeviceCreateInfo group = {VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO,
                                           info.pNext, 2,
                                           (VkPhysicalDevice[]){d->physical, d->physical}};
    if (number_option(s, "group", 0))
        info.pNext = &group;
    pthread_rwlock_wrlock(&loader_devices);
    CHECK(vkCreateDevice(d->physical, &info, nullptr, &d->handle));
    pthread_rwlock_unlock(&loader_devices);
    for (uint32_t family = 0; family < info.queueCreateInfoCount; family++)
        for (uint32_t i = 0; i < queues[family].queueCount; i++) {
            Queue *queue = &d->queues[d->queue_count++];
            queue->family = family;
            vkGetDeviceQueue(d->handle, family, i, &queue->handle);
        }
}

Device *device_open(Statement *s, const Device *instance_of) {
    Device *d = calloc(1, sizeof(*d));
    const char *version = option(s, "api", "1.4");
    uint32_t major = read_number(s, &version);
    d->api = VK_MAKE_API_VERSION(0, major, read_number(s, &version), 0);
    d->debug_utils = number_option(s, "debug_utils", 1);
    d->prefer_aliases = number_option(s, "aliases", 0);
    d->leave_alive = number_option(s, "leave_alive", 0);
    d->may_be_lost = number_option(s, "may_be_lost", 0);
    static const VkBaseInStructure from_the_future = {(VkStructureType)1000999000};
    d->unknown = number_option(s, "unknown_structures", 0) ? &from_the_future : nullptr;
    d->owns_instance = !instance_of;
    pthread_mutex_init(&d->queue_lock, nullptr);
    if (instance_of)
        d->instance = instance_of->instance;
    else
        create_instance(d, s);

    CHECK(vkEnumeratePhysicalDevices(d->instance, &(uint32_t){1}, &d->physical));
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(d->physical, &properties);
    if (properties.apiVersion < d->api)
        d->api = properties.apiVersion;
    create_device(d, s);
    return d;
}

void device_close(Device *d) {
    pthread_rwlock_wrlock(&loader_devices);
    vkDestroyDevice(d->handle, nullptr);
    pthread_rwlock_unlock(&loader_devices);
    if (d->messenger)
        ((PFN_vkDestroyDebugUtilsMessengerEXT)vkGetInstanceProcAddr(
            d->instance, "vkDestroyDebugUtilsMessengerEXT"))(d->instance, d->messenger, nullptr);
    if (d->owns_instance)
        vkDestroyInstance(d->instance, nullptr);
    free(d);
}

VERB(device) {
    if (p->device)
        reject(s, "must come first");
    p->device = device_open(s, nullptr);
    p->owns_device = true;
}

VkDevice device(Player *p) {
    if (!p->device)
        verb_device(p, &(Statement){.verb = "device"});
    return p->device->handle;
}

static PFN_vkVoidFunction find_command(VkDevice handle, const char *name) {
    pthread_rwlock_rdlock(&loader_devices);
    PFN_vkVoidFunction function = vkGetDeviceProcAddr(handle, name);
    pthread_rwlock_unlock(&loader_devices);
    return function;
}

PFN_vkVoidFunction device_function(Player *p, const char *name) {
    VkDevice handle = device(p);
    const char *suffixes[] = {p->device->prefer_aliases ? "KHR" : "", "", "KHR", "EXT"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char full[MAX_NAME];
        snprintf(full, sizeof(full), "%s%s", name, suffixes[i]);
        PFN_vkVoidFunction function = find_command(handle, full);
        if (function)
            return function;
    }
    unsupported(name);
}

void publish_name(Player *p, const Object *object, const char *name) {
    VkDebugUtilsObjectNameInfoEXT info = {VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
                                          .objectType = object->type,
                                          .objectHandle = object->handle, .pObjectName = name};
    if (!p->device->debug_utils)
        return;
    PFN_vkSetDebugUtilsObjectNameEXT set_name = VK(SetDebugUtilsObjectNameEXT);
    pthread_rwlock_rdlock(&loader_devices);
    CHECK(set_name(device(p), &info));
    pthread_rwlock_unlock(&loader_devices);
}

VERB(print_command) {
    printf("command %s %d\n", word(s, 0), find_command(device(p), word(s, 0)) != nullptr);
}

VERB(print_tools) {
    device(p);
    VkPhysicalDeviceToolProperties tools[8];
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        tools[i] =
            (VkPhysicalDeviceToolProperties){VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TOOL_PROPERTIES};
    uint32_t total = 0, count = number_option(s, "room", COUNT_OF(tools));
    CHECK(vkGetPhysicalDeviceToolProperties(p->device->physical, &total, nullptr));
    VkResult result = vkGetPhysicalDeviceToolProperties(p->device->physical, &count, tools);
    printf("tools %u %s\n", total, result == VK_INCOMPLETE ? "incomplete" : "complete");
    for (uint32_t i = 0; i < count && i < total; i++)
        printf("tool %s %u\n", tools[i].layer, tools[i].purposes);
}
