// Shader modules, pipelines, shader objects and render passes.
#include "active/instrument/instrument.h"
#include "active/occupancy/queries.h"
#include "hooks/hooks.h"
#include "state/render_pass.h"

CREATE_HOOK(CreateShaderModule, VkShaderModuleCreateInfo, VkShaderModule,
            module_create(device, *object, info))
CREATE_HOOK(CreateRenderPass, VkRenderPassCreateInfo, VkRenderPass,
            render_pass_create(device, *object, info))
CREATE_HOOK(CreateRenderPass2, VkRenderPassCreateInfo2, VkRenderPass,
            render_pass_create2(device, *object, info))
CREATE_HOOK(CreateFramebuffer, VkFramebufferCreateInfo, VkFramebuffer,
            framebuffer_create(device, *object, info))
DESTROY_HOOK(DestroyShaderModule, VkShaderModule, modules)
DESTROY_HOOK(DestroyPipeline, VkPipeline, pipelines)
DESTROY_HOOK(DestroyShaderEXT, VkShaderEXT, shader_objects)
DESTROY_HOOK(DestroyRenderPass, VkRenderPass, render_passes)
DESTROY_HOOK(DestroyFramebuffer, VkFramebuffer, framebuffers)

// In these three, some creations may succeed while others fail and leave a null handle.

RESULT_HOOK CreateComputePipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                                   const VkComputePipelineCreateInfo *infos,
                                   const VkAllocationCallbacks *allocator, VkPipeline *pipelines) {
    Device *device = device_of(handle);
    bool has_statistics;
    VkResult result = occupancy_create_pipelines(device, cache, count, infos, allocator, pipelines,
                                                 &has_statistics);
    for (uint32_t i = 0; i < count; i++) {
        compute_pipeline_create(device, pipelines[i], &infos[i], SITE_HERE());
        instrument_add_pipeline(device, pipelines[i], &infos[i]);
        if (has_statistics)
            occupancy_read_pipeline(device, pipelines[i]);
    }
    return result;
}

RESULT_HOOK CreateGraphicsPipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                                    const VkGraphicsPipelineCreateInfo *infos,
                                    const VkAllocationCallbacks *allocator, VkPipeline *pipelines) {
    Device *device = device_of(handle);
    VkResult result =
        device->next.CreateGraphicsPipelines(handle, cache, count, infos, allocator, pipelines);
    for (uint32_t i = 0; i < count; i++)
        graphics_pipeline_create(device, pipelines[i], &infos[i], SITE_HERE());
    return result;
}

RESULT_HOOK CreateShadersEXT(VkDevice handle, uint32_t count, const VkShaderCreateInfoEXT *infos,
                             const VkAllocationCallbacks *allocator, VkShaderEXT *shaders) {
    Device *device = device_of(handle);
    VkResult result = device->next.CreateShadersEXT(handle, count, infos, allocator, shaders);
    for (uint32_t i = 0; i < count; i++) {
        shader_object_create(device, shaders[i], &infos[i], SITE_HERE());
        instrument_add_shader(device, shaders[i], &infos[i]);
    }
    return result;
}

const Hook pipeline_hooks[] = {HOOK(CreateShaderModule),
                               HOOK(CreateRenderPass),
                               HOOK(CreateRenderPass2),
                               HOOK(CreateFramebuffer),
                               HOOK(DestroyShaderModule),
                               HOOK(DestroyPipeline),
                               HOOK(DestroyShaderEXT),
                               HOOK(DestroyRenderPass),
                               HOOK(DestroyFramebuffer),
                               HOOK(CreateComputePipelines),
                               HOOK(CreateGraphicsPipelines),
                               HOOK(CreateShadersEXT),
                               {}};
