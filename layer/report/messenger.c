#include "report/messenger.h"

void messenger_send(const Device *device, const Message *message) {
    const Instance *instance = device ? device->instance : nullptr;
    if (!message->text || !instance || !instance->has_debug_utils ||
        !instance->next.SubmitDebugUtilsMessageEXT)
        return;
    VkDebugUtilsObjectNameInfoEXT object = {VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
                                            .objectType = VK_OBJECT_TYPE_DEVICE,
                                            .objectHandle = (uintptr_t)device->handle};
    VkDebugUtilsMessengerCallbackDataEXT data = {
        VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CALLBACK_DATA_EXT,
        .pMessageIdName = message->is_race ? "vkdeps-race" : "vkdeps-advice",
        .pMessage = message->text, .objectCount = 1, .pObjects = &object};
    instance->next.SubmitDebugUtilsMessageEXT(
        instance->handle,
        message->is_race && message->is_certain ? VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT
                                                : VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT,
        VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT, &data);
}
