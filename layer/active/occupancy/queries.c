#include "active/occupancy/queries.h"

#include "base/settings.h"
#include "state/chain.h"

enum { VENDOR_AMD = 0x1002, VENDOR_NVIDIA = 0x10de, VENDOR_ARM = 0x13b5, MAX_READ_STATISTICS = 64 };

// Vulkan does not give these. NVIDIA's CUDA programming guide does, alike for all its Vulkan GPUs:
// 64K registers a multiprocessor, in four files, handed to each warp of 32 in units of 256.
enum { NVIDIA_LANES = 32, NVIDIA_FILES = 4, NVIDIA_REGISTERS = 512, NVIDIA_STEP = 8 };

static bool is_offered(const Device *device, const char *extension) {
    PFN_vkEnumerateDeviceExtensionProperties enumerate =
        device->instance->next.EnumerateDeviceExtensionProperties;
    uint32_t count = 0;
    enumerate(device->physical, nullptr, &count, nullptr);
    VkExtensionProperties *offered = NEW_ARRAY(VkExtensionProperties, count);
    bool found = false;
    if (offered && enumerate(device->physical, nullptr, &count, offered) >= 0)
        while (count-- && !found)
            found = !strcmp(offered[count].extensionName, extension);
    free(offered);
    return found;
}

// Leaves `properties` as it is if the device lacks the extension.
static void read_properties(const Device *device, const char *extension, void *properties) {
    const Instance *instance = device->instance;
    if ((device->api_version >= VK_API_VERSION_1_1 || instance->has_properties2) &&
        instance->next.GetPhysicalDeviceProperties2 && is_offered(device, extension))
        instance->next.GetPhysicalDeviceProperties2(
            device->physical, &(VkPhysicalDeviceProperties2){
                                  VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, properties});
}

static Cores read_nvidia(const Device *device) {
    VkPhysicalDeviceShaderSMBuiltinsPropertiesNV sm = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV};
    read_properties(device, VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME, &sm);
    return (Cores){sm.shaderSMCount, NVIDIA_LANES,     sm.shaderWarpsPerSM,
                   NVIDIA_FILES,     NVIDIA_REGISTERS, NVIDIA_STEP};
}

static Cores read_amd(const Device *device) {
    VkPhysicalDeviceShaderCorePropertiesAMD core = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_AMD};
    VkPhysicalDeviceShaderCoreProperties2AMD active = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD};
    read_properties(device, VK_AMD_SHADER_CORE_PROPERTIES_EXTENSION_NAME, &core);
    read_properties(device, VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME, &active);
    uint32_t built =
        core.shaderEngineCount * core.shaderArraysPerEngineCount * core.computeUnitsPerShaderArray;
    return (Cores){active.activeComputeUnitCount ? active.activeComputeUnitCount : built,
                   core.wavefrontSize,
                   core.simdPerComputeUnit * core.wavefrontsPerSimd,
                   core.simdPerComputeUnit,
                   core.vgprsPerSimd,
                   core.vgprAllocationGranularity};
}

static Cores read_arm(const Device *device) {
    VkPhysicalDeviceShaderCoreBuiltinsPropertiesARM core = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_BUILTINS_PROPERTIES_ARM};
    read_properties(device, VK_ARM_SHADER_CORE_BUILTINS_EXTENSION_NAME, &core);
    return (Cores){core.shaderCoreCount, device->subgroup_size, core.shaderWarpsPerCore};
}

static Cores read_cores(const Device *device) {
    switch (device->properties.vendorID) {
    case VENDOR_NVIDIA:
        return read_nvidia(device);
    case VENDOR_AMD:
        return read_amd(device);
    case VENDOR_ARM:
        return read_arm(device);
    default:
        return (Cores){};
    }
}

static bool is_robust(const VkDeviceCreateInfo *info) {
    const VkPhysicalDeviceFeatures2 *chained = CHAINED(info, PHYSICAL_DEVICE_FEATURES_2);
    const VkPhysicalDeviceFeatures *core = chained ? &chained->features : info->pEnabledFeatures;
    const VkPhysicalDeviceVulkan14Features *all =
        CHAINED(info, PHYSICAL_DEVICE_VULKAN_1_4_FEATURES);
    const VkPhysicalDevicePipelineRobustnessFeatures *each =
        CHAINED(info, PHYSICAL_DEVICE_PIPELINE_ROBUSTNESS_FEATURES);
    return (core && core->robustBufferAccess) || (all && all->pipelineRobustness) ||
           (each && each->pipelineRobustness);
}

void occupancy_request(Device *device, DeviceRequest *request) {
    static const Feature STATISTICS =
        FEATURE_OF(VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME,
                   PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR,
                   PipelineExecutablePropertiesFeaturesKHR, pipelineExecutableInfo);
    device->cores = read_cores(device);
    device->cores.shared_bytes = device->properties.limits.maxComputeSharedMemorySize;
    device->may_be_robust = is_robust(&request->info);
    device->has_statistics =
        settings.timing != TIMING_HOST && request_feature(request, &STATISTICS);
}

VkResult occupancy_create_pipelines(Device *device, VkPipelineCache cache, uint32_t count,
                                    const VkComputePipelineCreateInfo *infos,
                                    const VkAllocationCallbacks *allocator, VkPipeline *pipelines,
                                    bool *has_statistics) {
    VkComputePipelineCreateInfo *flagged =
        device->has_statistics ? mem_copy(infos, count * sizeof *infos) : nullptr;
    ChainCopies copies = {};
    bool is_flagged = flagged;
    for (uint32_t i = 0; flagged && i < count; i++) {
        flagged[i].flags |= VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;
        if (!CHAINED(&infos[i], PIPELINE_CREATE_FLAGS_2_CREATE_INFO))
            continue;
        VkPipelineCreateFlags2CreateInfo *flags =
            chain_edit(&copies, &flagged[i], VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO);
        if (flags)
            flags->flags |= VK_PIPELINE_CREATE_2_CAPTURE_STATISTICS_BIT_KHR;
        is_flagged &= flags != nullptr;
    }
    VkResult result = device->next.CreateComputePipelines(
        device->handle, cache, count, is_flagged ? flagged : infos, allocator, pipelines);
    chain_copies_free(&copies);
    free(flagged);
    *has_statistics = is_flagged;
    return result;
}

static double value_of(const VkPipelineExecutableStatisticKHR *statistic) {
    switch (statistic->format) {
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR:
        return statistic->value.b32;
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR:
        return (double)statistic->value.i64;
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR:
        return (double)statistic->value.u64;
    default:
        return statistic->value.f64;
    }
}

void occupancy_read_pipeline(Device *device, VkPipeline handle) {
    const Pipeline *pipeline = FIND(device->pipelines, handle);
    const Shader *shader = pipeline ? pipeline->shaders[STAGE_COMPUTE] : nullptr;
    if (!shader || !shader->analysis)
        return;
    VkPipelineInfoKHR whole = {VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, .pipeline = handle};
    VkPipelineExecutablePropertiesKHR first = {
        VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR};
    uint32_t count = 1;
    if (device->next.GetPipelineExecutablePropertiesKHR(device->handle, &whole, &count, &first) <
            0 ||
        !count)
        return;
    count = MAX_READ_STATISTICS;
    VkPipelineExecutableStatisticKHR *statistics =
        NEW_ARRAY(VkPipelineExecutableStatisticKHR, count);
    for (uint32_t i = 0; statistics && i < count; i++)
        statistics[i].sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR;
    VkPipelineExecutableInfoKHR part = {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR,
                                        .pipeline = handle};
    if (statistics && device->next.GetPipelineExecutableStatisticsKHR(device->handle, &part, &count,
                                                                      statistics) >= 0) {
        Compiled compiled = {.lanes = first.subgroupSize};
        for (uint32_t i = 0; i < count && *statistics[i].name; i++)
            compiled_add(&compiled, statistics[i].name, value_of(&statistics[i]));
        advice_add_compiled(device, shader, &compiled);
    }
    free(statistics);
}
