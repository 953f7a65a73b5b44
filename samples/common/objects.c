// Buffers and kernels.
#include "common/gpu.h"

#include <string.h>

static void name_object(const Gpu *gpu, VkObjectType type, uint64_t handle, const char *name) {
    PFN_vkSetDebugUtilsObjectNameEXT set_name =
        (PFN_vkSetDebugUtilsObjectNameEXT)vkGetInstanceProcAddr(gpu->instance,
                                                                "vkSetDebugUtilsObjectNameEXT");
    VkDebugUtilsObjectNameInfoEXT info = {VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
                                          .objectType = type, .objectHandle = handle,
                                          .pObjectName = name};
    CHECK(set_name(gpu->device, &info));
}

Buffer buffer_create(const Gpu *gpu, const char *name, VkDeviceSize bytes) {
    Buffer buffer;
    VkBufferCreateInfo info = {
        VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = bytes,
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                 VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                 VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    CHECK(vkCreateBuffer(gpu->device, &info, nullptr, &buffer.handle));
    name_object(gpu, VK_OBJECT_TYPE_BUFFER, (uint64_t)buffer.handle, name);

    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(gpu->device, buffer.handle, &needs);
    VkMemoryAllocateInfo allocate = {
        VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size,
        .memoryTypeIndex = find_memory_type(gpu->physical, needs.memoryTypeBits,
                                            VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                                VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)};
    CHECK(vkAllocateMemory(gpu->device, &allocate, nullptr, &buffer.memory));
    CHECK(vkBindBufferMemory(gpu->device, buffer.handle, buffer.memory, 0));
    CHECK(vkMapMemory(gpu->device, buffer.memory, 0, VK_WHOLE_SIZE, 0, &buffer.mapped));
    memset(buffer.mapped, 0, bytes);
    return buffer;
}

void buffer_destroy(const Gpu *gpu, Buffer *buffer) {
    vkDestroyBuffer(gpu->device, buffer->handle, nullptr);
    vkFreeMemory(gpu->device, buffer->memory, nullptr);
}

static VkDescriptorType binding_type(const KernelInfo *info, uint32_t binding) {
    return info->uniform_mask >> binding & 1 ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
                                             : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
}

static void create_layouts(const Gpu *gpu, Kernel *kernel) {
    const KernelInfo *info = &kernel->info;
    VkDescriptorSetLayoutBinding bindings[KERNEL_MAX_BUFFERS];
    for (uint32_t i = 0; i < info->buffer_count; i++)
        bindings[i] = (VkDescriptorSetLayoutBinding){i, binding_type(info, i), 1,
                                                     VK_SHADER_STAGE_COMPUTE_BIT};
    VkDescriptorSetLayoutCreateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                           .bindingCount = info->buffer_count,
                                           .pBindings = bindings};
    CHECK(vkCreateDescriptorSetLayout(gpu->device, &set, nullptr, &kernel->set_layout));

    VkPushConstantRange push = {VK_SHADER_STAGE_COMPUTE_BIT, 0, info->push_bytes};
    VkPipelineLayoutCreateInfo layout = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .setLayoutCount = 1, .pSetLayouts = &kernel->set_layout,
                                         .pushConstantRangeCount = info->push_bytes != 0,
                                         .pPushConstantRanges = &push};
    CHECK(vkCreatePipelineLayout(gpu->device, &layout, nullptr, &kernel->layout));
}

Kernel kernel_create(const Gpu *gpu, const KernelInfo *info) {
    Kernel kernel = {*info};
    create_layouts(gpu, &kernel);

    VkShaderModuleCreateInfo code = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                     .codeSize = info->code_bytes, .pCode = info->code};
    VkShaderModule module;
    CHECK(vkCreateShaderModule(gpu->device, &code, nullptr, &module));

    VkSpecializationMapEntry entries[KERNEL_MAX_CONSTANTS];
    for (uint32_t i = 0; i < info->constant_count; i++)
        entries[i] = (VkSpecializationMapEntry){i, i * sizeof(uint32_t), sizeof(uint32_t)};
    VkSpecializationInfo constants = {info->constant_count, entries, sizeof(info->constants),
                                      info->constants};
    VkComputePipelineCreateInfo pipeline = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .layout = kernel.layout,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = module, .pName = "main",
                  .pSpecializationInfo = &constants}};
    CHECK(vkCreateComputePipelines(gpu->device, nullptr, 1, &pipeline, nullptr, &kernel.pipeline));
    name_object(gpu, VK_OBJECT_TYPE_PIPELINE, (uint64_t)kernel.pipeline, info->name);
    vkDestroyShaderModule(gpu->device, module, nullptr);
    return kernel;
}

void kernel_destroy(const Gpu *gpu, Kernel *kernel) {
    vkDestroyPipeline(gpu->device, kernel->pipeline, nullptr);
    vkDestroyPipelineLayout(gpu->device, kernel->layout, nullptr);
    vkDestroyDescriptorSetLayout(gpu->device, kernel->set_layout, nullptr);
}

VkDescriptorSet kernel_set(const Gpu *gpu, const Kernel *kernel, const Buffer *buffers) {
    VkDescriptorSetAllocateInfo allocate = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorPool = gpu->descriptor_pool,
        .descriptorSetCount = 1, .pSetLayouts = &kernel->set_layout};
    VkDescriptorSet set;
    CHECK(vkAllocateDescriptorSets(gpu->device, &allocate, &set));
    for (uint32_t i = 0; i < kernel->info.buffer_count; i++) {
        VkDescriptorBufferInfo whole = {buffers[i].handle, 0, VK_WHOLE_SIZE};
        VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .dstSet = set,
                                      .dstBinding = i,
                                      .descriptorCount = 1,
                                      .descriptorType = binding_type(&kernel->info, i),
                                      .pBufferInfo = &whole};
        vkUpdateDescriptorSets(gpu->device, 1, &write, 0, nullptr);
    }
    return set;
}

void kernel_bind(VkCommandBuffer commands, const Kernel *kernel, VkDescriptorSet set,
                 const void *push) {
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, kernel->pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, kernel->layout, 0, 1, &set, 0,
                            nullptr);
    if (push)
        vkCmdPushConstants(commands, kernel->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                           kernel->info.push_bytes, push);
}
