// Commands that bind shaders, descriptors and push constants.
#include "hooks/hooks.h"

VOID_HOOK CmdBindPipeline(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipeline pipeline) {
    RECORDING(handle);
    if (buffer)
        bind_pipeline(buffer, point, pipeline);
    device->next.CmdBindPipeline(handle, point, pipeline);
}

VOID_HOOK CmdBindShadersEXT(VkCommandBuffer handle, uint32_t count,
                            const VkShaderStageFlagBits *stages, const VkShaderEXT *shaders) {
    RECORDING(handle);
    for (uint32_t i = 0; buffer && i < count; i++)
        bind_shader_object(buffer, stages[i], shaders ? shaders[i] : VK_NULL_HANDLE);
    device->next.CmdBindShadersEXT(handle, count, stages, shaders);
}

VOID_HOOK CmdBindDescriptorSets(VkCommandBuffer handle, VkPipelineBindPoint point,
                                VkPipelineLayout layout, uint32_t first, uint32_t count,
                                const VkDescriptorSet *sets, uint32_t offset_count,
                                const uint32_t *offsets) {
    RECORDING(handle);
    if (buffer)
        bind_sets(buffer, points_of_bind_point(point), first, count, sets, offset_count, offsets);
    device->next.CmdBindDescriptorSets(handle, point, layout, first, count, sets, offset_count,
                                       offsets);
}

VOID_HOOK CmdBindDescriptorSets2(VkCommandBuffer handle, const VkBindDescriptorSetsInfo *info) {
    RECORDING(handle);
    if (buffer)
        bind_sets(buffer, points_of_stages(info->stageFlags), info->firstSet,
                  info->descriptorSetCount, info->pDescriptorSets, info->dynamicOffsetCount,
                  info->pDynamicOffsets);
    device->next.CmdBindDescriptorSets2(handle, info);
}

VOID_HOOK CmdPushConstants(VkCommandBuffer handle, VkPipelineLayout layout,
                           VkShaderStageFlags stages, uint32_t offset, uint32_t size,
                           const void *values) {
    RECORDING(handle);
    if (buffer)
        push_constants(buffer, stages, offset, size, values);
    device->next.CmdPushConstants(handle, layout, stages, offset, size, values);
}

VOID_HOOK CmdPushConstants2(VkCommandBuffer handle, const VkPushConstantsInfo *info) {
    RECORDING(handle);
    if (buffer)
        push_constants(buffer, info->stageFlags, info->offset, info->size, info->pValues);
    device->next.CmdPushConstants2(handle, info);
}

static void push_writes(CommandBuffer *buffer, PointMask points, VkPipelineLayout layout,
                        uint32_t set, uint32_t count, const VkWriteDescriptorSet *writes) {
    EACH_BIT (point, buffer ? points : 0) {
        WriteTarget target = push_target(buffer, (Point)point, layout, set);
        for (uint32_t i = 0; i < count; i++)
            descriptors_write(buffer->device, &target, &writes[i]);
    }
}

static void push_template(CommandBuffer *buffer, VkDescriptorUpdateTemplate handle,
                          VkPipelineLayout layout, uint32_t set, const void *data) {
    const UpdateTemplate *update = buffer ? FIND(buffer->device->templates, handle) : nullptr;
    EACH_BIT (point, update ? points_of_bind_point(update->bind_point) : 0) {
        WriteTarget target = push_target(buffer, (Point)point, layout, set);
        descriptors_write_template(buffer->device, &target, update, data);
    }
}

VOID_HOOK CmdPushDescriptorSet(VkCommandBuffer handle, VkPipelineBindPoint point,
                               VkPipelineLayout layout, uint32_t set, uint32_t count,
                               const VkWriteDescriptorSet *writes) {
    RECORDING(handle);
    push_writes(buffer, points_of_bind_point(point), layout, set, count, writes);
    device->next.CmdPushDescriptorSet(handle, point, layout, set, count, writes);
}

VOID_HOOK CmdPushDescriptorSet2(VkCommandBuffer handle, const VkPushDescriptorSetInfo *info) {
    RECORDING(handle);
    push_writes(buffer, points_of_stages(info->stageFlags), info->layout, info->set,
                info->descriptorWriteCount, info->pDescriptorWrites);
    device->next.CmdPushDescriptorSet2(handle, info);
}

VOID_HOOK CmdPushDescriptorSetWithTemplate(VkCommandBuffer handle,
                                           VkDescriptorUpdateTemplate update,
                                           VkPipelineLayout layout, uint32_t set,
                                           const void *data) {
    RECORDING(handle);
    push_template(buffer, update, layout, set, data);
    device->next.CmdPushDescriptorSetWithTemplate(handle, update, layout, set, data);
}

VOID_HOOK CmdPushDescriptorSetWithTemplate2(VkCommandBuffer handle,
                                            const VkPushDescriptorSetWithTemplateInfo *info) {
    RECORDING(handle);
    push_template(buffer, info->descriptorUpdateTemplate, info->layout, info->set, info->pData);
    device->next.CmdPushDescriptorSetWithTemplate2(handle, info);
}

VOID_HOOK CmdBindDescriptorBuffersEXT(VkCommandBuffer handle, uint32_t count,
                                      const VkDescriptorBufferBindingInfoEXT *infos) {
    RECORDING(handle);
    for (uint32_t i = 0; buffer && i < MIN(count, MAX_DESCRIPTOR_BUFFERS); i++)
        buffer->descriptor_buffers[i] = infos[i].address;
    device->next.CmdBindDescriptorBuffersEXT(handle, count, infos);
}

VOID_HOOK CmdSetDescriptorBufferOffsetsEXT(VkCommandBuffer handle, VkPipelineBindPoint point,
                                           VkPipelineLayout layout, uint32_t first, uint32_t count,
                                           const uint32_t *indices, const VkDeviceSize *offsets) {
    RECORDING(handle);
    if (buffer)
        bind_descriptor_offsets(buffer, points_of_bind_point(point), layout, first, count, indices,
                                offsets);
    device->next.CmdSetDescriptorBufferOffsetsEXT(handle, point, layout, first, count, indices,
                                                  offsets);
}

VOID_HOOK CmdSetDescriptorBufferOffsets2EXT(VkCommandBuffer handle,
                                            const VkSetDescriptorBufferOffsetsInfoEXT *info) {
    RECORDING(handle);
    if (buffer)
        bind_descriptor_offsets(buffer, points_of_stages(info->stageFlags), info->layout,
                                info->firstSet, info->setCount, info->pBufferIndices,
                                info->pOffsets);
    device->next.CmdSetDescriptorBufferOffsets2EXT(handle, info);
}

const Hook binding_hooks[] = {HOOK(CmdBindPipeline),
                              HOOK(CmdBindShadersEXT),
                              HOOK(CmdBindDescriptorSets),
                              HOOK(CmdBindDescriptorSets2),
                              HOOK(CmdPushConstants),
                              HOOK(CmdPushConstants2),
                              HOOK(CmdPushDescriptorSet),
                              HOOK(CmdPushDescriptorSet2),
                              HOOK(CmdPushDescriptorSetWithTemplate),
                              HOOK(CmdPushDescriptorSetWithTemplate2),
                              HOOK(CmdBindDescriptorBuffersEXT),
                              HOOK(CmdSetDescriptorBufferOffsetsEXT),
                              HOOK(CmdSetDescriptorBufferOffsets2EXT),
                              {}};
