// Adds extensions and features to the application's instance and device, in copies of its
// structures. Only settings other than the defaults may ask for any.
#pragma once

#include "state/device.h"

// Editable copies of the structures of a pNext chain, made on demand.
typedef VEC(void *) ChainCopies;

// The structure of this type in the chain of `head`, which is the caller's own, made writable by
// copying it and those in front of it. Null if it is absent, follows a structure that this build
// does not know, or memory ran out.
void *chain_edit(ChainCopies *copies, void *head, VkStructureType type);
void chain_copies_free(ChainCopies *copies);

typedef struct {
    const Device *device; // It has no handle and no functions yet.
    VkDeviceCreateInfo info;
    VkPhysicalDeviceFeatures core;
    VEC(const char *) extensions;
    VEC(VkExtensionProperties) offered;
    ChainCopies copies;
} DeviceRequest;

// `request->info` is what goes to the driver.
void request_begin(DeviceRequest *request, const Device *device, const VkDeviceCreateInfo *info);
void request_end(DeviceRequest *request);

typedef struct {
    const char *name;      // For messages.
    const char *extension; // Null if none is needed,
    uint32_t core_version; // as from this version on. 0 for never.
    VkStructureType type;  // Of its own structure; 0 for a member of VkPhysicalDeviceFeatures.
    uint32_t offset;
    VkStructureType core_type; // The VkPhysicalDeviceVulkan1xFeatures that absorbed it, or 0.
    uint32_t core_offset;
} Feature;

#define FEATURE_1_0(member) {#member, .offset = offsetof(VkPhysicalDeviceFeatures, member)}
// As in FEATURE_OF("VK_KHR_shader_clock", SHADER_CLOCK_FEATURES_KHR, ShaderClockFeaturesKHR, ...).
#define FEATURE_OF(extension, TYPE, Type, member)                     \
    {#member, extension, 0, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##TYPE, \
     offsetof(VkPhysicalDevice##Type, member)}
#define FEATURE_1_2(extension, TYPE, Type, member)          \
    {#member,                                               \
     extension,                                             \
     VK_API_VERSION_1_2,                                    \
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##TYPE,              \
     offsetof(VkPhysicalDevice##Type, member),              \
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, \
     offsetof(VkPhysicalDeviceVulkan12Features, member)}

bool request_has_extension(const DeviceRequest *request, const char *name);
// Each is false if the device lacks it, or it cannot be enabled.
bool request_extension(DeviceRequest *request, const char *name);
bool request_feature(DeviceRequest *request, const Feature *feature);

// An instance of Vulkan 1.0 is raised to 1.1 if the settings may need features.
typedef struct {
    VkInstanceCreateInfo info;
    VkApplicationInfo application;
    const char **extensions; // The caller frees it.
} InstanceRequest;

void instance_request_begin(InstanceRequest *request, const VkInstanceCreateInfo *info);
