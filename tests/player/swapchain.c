// A swapchain on a surface that no window shows.
#include "player.h"

enum { MAX_IMAGES = 16 };

static const VkImageCreateInfo image_info = {.format = VK_FORMAT_B8G8R8A8_UNORM,
                                             .extent = {16, 16, 1},
                                             .mipLevels = 1,
                                             .arrayLayers = 1,
                                             .samples = VK_SAMPLE_COUNT_1_BIT,
                                             .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                                                      VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                                                      VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT};

static VkSwapchainKHR swapchain(Player *p) {
    Object *chain = find(p, "the swapchain");
    if (chain)
        return chain->swapchain;
    VkDevice handle = device(p);
    PFN_vkCreateHeadlessSurfaceEXT create = (PFN_vkCreateHeadlessSurfaceEXT)vkGetInstanceProcAddr(
        p->device->instance, "vkCreateHeadlessSurfaceEXT");
    if (!create)
        unsupported("headless surfaces");
    Object *surface = keep(p, VK_OBJECT_TYPE_SURFACE_KHR, "the surface");
    VkHeadlessSurfaceCreateInfoEXT headless = {VK_STRUCTURE_TYPE_HEADLESS_SURFACE_CREATE_INFO_EXT};
    CHECK(create(p->device->instance, &headless, nullptr, &surface->surface));
    VkSurfaceCapabilitiesKHR limits;
    CHECK(
        vkGetPhysicalDeviceSurfaceCapabilitiesKHR(p->device->physical, surface->surface, &limits));
    VkSwapchainCreateInfoKHR info = {
        VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
        .surface = surface->surface,
        .minImageCount = limits.minImageCount,
        .imageFormat = image_info.format,
        .imageExtent = {image_info.extent.width, image_info.extent.height},
        .imageArrayLayers = 1,
        .imageUsage = image_info.usage,
        .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
        .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
        .presentMode = VK_PRESENT_MODE_FIFO_KHR};
    chain = keep(p, VK_OBJECT_TYPE_SWAPCHAIN_KHR, "the swapchain");
    CHECK(vkCreateSwapchainKHR(handle, &info, nullptr, &chain->swapchain));
    return chain->swapchain;
}

static VkSemaphore semaphore_option(Player *p, Statement *s, const char *key) {
    const char *name = option(s, key, nullptr);
    return name ? semaphore(p, s, name, &(uint64_t){}) : nullptr;
}

// `acquire I signal=S fence=F` calls the next image I.
VERB(acquire) {
    VkSwapchainKHR chain = swapchain(p);
    VkImage images[MAX_IMAGES];
    uint32_t count;
    CHECK(vkGetSwapchainImagesKHR(device(p), chain, &count, nullptr));
    CHECK(vkGetSwapchainImagesKHR(device(p), chain, &count, images));
    VkAcquireNextImageInfoKHR info = {VK_STRUCTURE_TYPE_ACQUIRE_NEXT_IMAGE_INFO_KHR,
                                      nullptr,
                                      chain,
                                      UINT64_MAX,
                                      semaphore_option(p, s, "signal"),
                                      fence(p, option(s, "fence", nullptr)),
                                      1};
    if (info.fence)
        CHECK(vkResetFences(device(p), 1, &info.fence));
    Object *image = keep(p, VK_OBJECT_TYPE_IMAGE, word(s, 0));
    if (number_option(s, "v", 1) == 2)
        CHECK(vkAcquireNextImage2KHR(device(p), &info, &image->swapchain_index));
    else
        CHECK(vkAcquireNextImageKHR(device(p), chain, info.timeout, info.semaphore, info.fence,
                                    &image->swapchain_index));
    image->image = images[image->swapchain_index];
    image->image_info = image_info;
    image->borrowed = true;
}

VERB(present) {
    VkSwapchainKHR chain = swapchain(p);
    VkSemaphore wait = semaphore_option(p, s, "wait");
    VkPresentInfoKHR info = {VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
                             nullptr,
                             wait != nullptr,
                             &wait,
                             1,
                             &chain,
                             &range(p, s, word(s, 0)).object->swapchain_index};
    CHECK(vkQueuePresentKHR(p->device->queues[p->queue].handle, &info));
}
