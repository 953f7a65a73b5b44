// Object names and labels.
#include "hooks/hooks.h"

static void set_name(Device *device, VkObjectType type, uint64_t handle, const char *name) {
    const struct {
        VkObjectType type;
        HandleTable *table;
    } tables[] = {{VK_OBJECT_TYPE_BUFFER, &device->buffers},
                  {VK_OBJECT_TYPE_IMAGE, &device->images},
                  {VK_OBJECT_TYPE_COMMAND_BUFFER, &device->command_buffers},
                  {VK_OBJECT_TYPE_SHADER_MODULE, &device->modules},
                  {VK_OBJECT_TYPE_PIPELINE, &device->pipelines},
                  {VK_OBJECT_TYPE_SHADER_EXT, &device->shader_objects}};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        void *object = tables[i].type == type ? handles_find(tables[i].table, handle) : nullptr;
        if (object && (type == VK_OBJECT_TYPE_PIPELINE || type == VK_OBJECT_TYPE_SHADER_EXT))
            pipeline_set_name(object, name);
        else if (object)
            handles_set_name(tables[i].table, object, name);
    }
}

static void begin_label(CommandBuffer *buffer, const char *text) {
    if (buffer)
        buffer->label = log_add_label(buffer->log, buffer->label, text);
}

// The hooks of debug utils also reach devices that are not tracked.
RESULT_HOOK SetDebugUtilsObjectNameEXT(VkDevice handle, const VkDebugUtilsObjectNameInfoEXT *info) {
    const DeviceEntry *entry = device_entry(handle);
    Device *device = entry->device;
    if (device)
        set_name(device, info->objectType, info->objectHandle, info->pObjectName);
    PFN_vkSetDebugUtilsObjectNameEXT next = entry->next.SetDebugUtilsObjectNameEXT;
    return next ? next(handle, info) : VK_SUCCESS;
}

VOID_HOOK CmdBeginDebugUtilsLabelEXT(VkCommandBuffer handle, const VkDebugUtilsLabelEXT *label) {
    const DeviceEntry *entry = device_entry(handle);
    Device *device = entry->device;
    begin_label(device ? command_buffer_find(device, handle) : nullptr, label->pLabelName);
    PFN_vkCmdBeginDebugUtilsLabelEXT next = entry->next.CmdBeginDebugUtilsLabelEXT;
    if (next)
        next(handle, label);
}

VOID_HOOK CmdEndDebugUtilsLabelEXT(VkCommandBuffer handle) {
    const DeviceEntry *entry = device_entry(handle);
    Device *device = entry->device;
    CommandBuffer *buffer = device ? command_buffer_find(device, handle) : nullptr;
    if (buffer)
        command_buffer_end_label(buffer);
    PFN_vkCmdEndDebugUtilsLabelEXT next = entry->next.CmdEndDebugUtilsLabelEXT;
    if (next)
        next(handle);
}

RESULT_HOOK DebugMarkerSetObjectNameEXT(VkDevice handle,
                                        const VkDebugMarkerObjectNameInfoEXT *info) {
    Device *device = device_of(handle);
    // The two enumerations agree on the core types.
    set_name(device, (VkObjectType)info->objectType, info->object, info->pObjectName);
    return device->next.DebugMarkerSetObjectNameEXT(handle, info);
}

VOID_HOOK CmdDebugMarkerBeginEXT(VkCommandBuffer handle, const VkDebugMarkerMarkerInfoEXT *info) {
    RECORDING(handle);
    begin_label(buffer, info->pMarkerName);
    device->next.CmdDebugMarkerBeginEXT(handle, info);
}

VOID_HOOK CmdDebugMarkerEndEXT(VkCommandBuffer handle) {
    RECORDING(handle);
    if (buffer)
        command_buffer_end_label(buffer);
    device->next.CmdDebugMarkerEndEXT(handle);
}

const Hook debug_hooks[] = {HOOK(SetDebugUtilsObjectNameEXT),
                            HOOK(CmdBeginDebugUtilsLabelEXT),
                            HOOK(CmdEndDebugUtilsLabelEXT),
                            HOOK(DebugMarkerSetObjectNameEXT),
                            HOOK(CmdDebugMarkerBeginEXT),
                            HOOK(CmdDebugMarkerEndEXT),
                            {}};
