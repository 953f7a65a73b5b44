// Layouts, descriptor pools and sets, and their updates.
#include "hooks/hooks.h"
#include "state/descriptor_buffer.h"

CREATE_HOOK(CreateDescriptorSetLayout, VkDescriptorSetLayoutCreateInfo, VkDescriptorSetLayout,
            set_layout_create(device, *object, info))
CREATE_HOOK(CreatePipelineLayout, VkPipelineLayoutCreateInfo, VkPipelineLayout,
            pipeline_layout_create(device, *object, info))
CREATE_HOOK(CreateDescriptorUpdateTemplate, VkDescriptorUpdateTemplateCreateInfo,
            VkDescriptorUpdateTemplate, template_create(device, *object, info))
CREATE_HOOK(CreateDescriptorPool, VkDescriptorPoolCreateInfo, VkDescriptorPool,
            descriptor_pool_create(device, *object))
DESTROY_HOOK(DestroyDescriptorSetLayout, VkDescriptorSetLayout, set_layouts)
DESTROY_HOOK(DestroyPipelineLayout, VkPipelineLayout, pipeline_layouts)
DESTROY_HOOK(DestroyDescriptorUpdateTemplate, VkDescriptorUpdateTemplate, templates)
DESTROY_HOOK(DestroyDescriptorPool, VkDescriptorPool, descriptor_pools)

RESULT_HOOK ResetDescriptorPool(VkDevice handle, VkDescriptorPool pool,
                                VkDescriptorPoolResetFlags flags) {
    Device *device = device_of(handle);
    descriptor_pool_reset(device, pool);
    return device->next.ResetDescriptorPool(handle, pool, flags);
}

RESULT_HOOK AllocateDescriptorSets(VkDevice handle, const VkDescriptorSetAllocateInfo *info,
                                   VkDescriptorSet *sets) {
    Device *device = device_of(handle);
    VkResult result = device->next.AllocateDescriptorSets(handle, info, sets);
    if (result == VK_SUCCESS)
        descriptor_sets_allocate(device, info, sets);
    return result;
}

RESULT_HOOK FreeDescriptorSets(VkDevice handle, VkDescriptorPool pool, uint32_t count,
                               const VkDescriptorSet *sets) {
    Device *device = device_of(handle);
    for (uint32_t i = 0; i < count; i++)
        descriptor_set_free(device, sets[i]);
    return device->next.FreeDescriptorSets(handle, pool, count, sets);
}

VOID_HOOK UpdateDescriptorSets(VkDevice handle, uint32_t write_count,
                               const VkWriteDescriptorSet *writes, uint32_t copy_count,
                               const VkCopyDescriptorSet *copies) {
    Device *device = device_of(handle);
    for (uint32_t i = 0; i < write_count; i++) {
        WriteTarget target = set_target(device, writes[i].dstSet);
        descriptors_write(device, &target, &writes[i]);
    }
    for (uint32_t i = 0; i < copy_count; i++)
        descriptors_copy(device, &copies[i]);
    device->next.UpdateDescriptorSets(handle, write_count, writes, copy_count, copies);
}

VOID_HOOK UpdateDescriptorSetWithTemplate(VkDevice handle, VkDescriptorSet set,
                                          VkDescriptorUpdateTemplate update, const void *data) {
    Device *device = device_of(handle);
    WriteTarget target = set_target(device, set);
    descriptors_write_template(device, &target, FIND(device->templates, update), data);
    device->next.UpdateDescriptorSetWithTemplate(handle, set, update, data);
}

VOID_HOOK GetDescriptorEXT(VkDevice handle, const VkDescriptorGetInfoEXT *info, size_t size,
                           void *bytes) {
    Device *device = device_of(handle);
    device->next.GetDescriptorEXT(handle, info, size, bytes);
    descriptor_bytes_remember(device, info, size, bytes);
}

const Hook descriptor_hooks[] = {HOOK(CreateDescriptorSetLayout),
                                 HOOK(CreatePipelineLayout),
                                 HOOK(CreateDescriptorUpdateTemplate),
                                 HOOK(CreateDescriptorPool),
                                 HOOK(DestroyDescriptorSetLayout),
                                 HOOK(DestroyPipelineLayout),
                                 HOOK(DestroyDescriptorUpdateTemplate),
                                 HOOK(DestroyDescriptorPool),
                                 HOOK(ResetDescriptorPool),
                                 HOOK(AllocateDescriptorSets),
                                 HOOK(FreeDescriptorSets),
                                 HOOK(UpdateDescriptorSets),
                                 HOOK(UpdateDescriptorSetWithTemplate),
                                 HOOK(GetDescriptorEXT),
                                 {}};
