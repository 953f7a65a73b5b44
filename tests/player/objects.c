// The lifetime and names of objects.
#include <stdio.h>
#include <stdlib.h>

#include "player.h"

Object *keep(Player *p, VkObjectType type, const char *name) {
    Object **list = name ? &p->named : &p->unnamed;
    Object *object = malloc(sizeof(*object));
    *object = (Object){type, .next = *list};
    snprintf(object->name, sizeof(object->name), "%s", name ? name : "");
    return *list = object;
}

Object *find(const Player *p, const char *name) {
    Object *object = p->named;
    while (object && !is(object->name, name))
        object = object->next;
    return object;
}

static void destroy(Player *p, Object *object) {
    if (!object->handle || object->borrowed)
        return;
    switch (object->type) {
#define DESTROY(type, function, field)               \
    case VK_OBJECT_TYPE_##type:                      \
        function(device(p), object->field, nullptr); \
        break
        DESTROY(ACCELERATION_STRUCTURE_KHR, VK(DestroyAccelerationStructureKHR),
                acceleration_structure);
        DESTROY(BUFFER, vkDestroyBuffer, buffer);
        DESTROY(BUFFER_VIEW, vkDestroyBufferView, buffer_view);
        DESTROY(COMMAND_POOL, vkDestroyCommandPool, command_pool);
        DESTROY(DESCRIPTOR_POOL, vkDestroyDescriptorPool, descriptor_pool);
        DESTROY(DESCRIPTOR_SET_LAYOUT, vkDestroyDescriptorSetLayout, set_layout);
        DESTROY(DESCRIPTOR_UPDATE_TEMPLATE, vkDestroyDescriptorUpdateTemplate, update_template);
        DESTROY(DEVICE_MEMORY, vkFreeMemory, device_memory);
        DESTROY(EVENT, vkDestroyEvent, event);
        DESTROY(FENCE, vkDestroyFence, fence);
        DESTROY(FRAMEBUFFER, vkDestroyFramebuffer, framebuffer);
        DESTROY(IMAGE, vkDestroyImage, image);
        DESTROY(IMAGE_VIEW, vkDestroyImageView, image_view);
        DESTROY(PIPELINE, vkDestroyPipeline, pipeline);
        DESTROY(PIPELINE_LAYOUT, vkDestroyPipelineLayout, pipeline_layout);
        DESTROY(QUERY_POOL, vkDestroyQueryPool, query_pool);
        DESTROY(RENDER_PASS, vkDestroyRenderPass, render_pass);
        DESTROY(SAMPLER, vkDestroySampler, sampler);
        DESTROY(SEMAPHORE, vkDestroySemaphore, semaphore);
        DESTROY(SHADER_EXT, VK(DestroyShaderEXT), shader);
        DESTROY(SWAPCHAIN_KHR, vkDestroySwapchainKHR, swapchain);
    case VK_OBJECT_TYPE_SURFACE_KHR:
        vkDestroySurfaceKHR(p->device->instance, object->surface, nullptr);
        break;
    default:
        die("player: cannot destroy an object of type %d", object->type);
    }
    object->handle = 0;
}

static void destroy_list(Player *p, Object **list) {
    while (*list) {
        Object *object = *list;
        *list = object->next;
        destroy(p, object);
        free(object);
    }
}

void destroy_objects(Player *p) {
    destroy_list(p, &p->unnamed);
    destroy_list(p, &p->named);
}

// The name is then free for a new object. `memory=1` also frees a resource's memory.
VERB(destroy) {
    Object *object = find(p, word(s, 0));
    if (!object)
        reject(s, "no such object");
    if (!number_option(s, "keep", 0))
        destroy(p, object);
    object->name[0] = 0;
    object->mapped = nullptr;
    if (number_option(s, "memory", 0))
        destroy(p, object->memory);
}

VERB(name) {
    publish_name(p, range(p, s, word(s, 0)).object, word(s, 1));
}
