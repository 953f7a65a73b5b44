// Workloads on pointers, descriptor arrays, images and draws.
#include <stdlib.h>

#include "bench.h"

static const uint32_t POINTERS[] = {
#include "pointers.comp.inc"
};
static const uint32_t GATHER[] = {
#include "gather.comp.inc"
};
static const uint32_t SHIFT[] = {
#include "shift.comp.inc"
};
static const uint32_t POINTS[] = {
#include "points.vert.inc"
};

enum { IMAGE_SIDE = 256, DRAWS_PER_PASS = 50 };

typedef struct {
    Kernel kernel;
    VkDescriptorSet set;
    Buffer buffer;
    struct {
        VkDeviceAddress address;
        VkImage image;
        VkImageView view;
        VkDescriptorSet set;
    } *items;
    Kernel drawing;
    VkDescriptorSet drawing_set;
    bool fits_masks; // Each image barrier names only the accesses that it needs.
} Scene;

static VkPipelineShaderStageCreateInfo stage(const Gpu *gpu, VkShaderStageFlagBits bit,
                                             const uint32_t *code, size_t bytes) {
    VkPipelineShaderStageCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                            .stage = bit, .pName = "main"};
    CHECK(vkCreateShaderModule(
        gpu->device,
        &(VkShaderModuleCreateInfo){VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, bytes,
                                    code},
        nullptr, &info.module));
    return info;
}

// Two bindings of one type, the second an array of `count`.
static Kernel layouts(const Gpu *gpu, VkDescriptorType type, uint32_t count) {
    Kernel kernel = {.info.push_bytes = 16};
    VkDescriptorSetLayoutBinding bindings[] = {{0, type, 1, VK_SHADER_STAGE_ALL},
                                               {1, type, count, VK_SHADER_STAGE_ALL}};
    VkDescriptorSetLayoutCreateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                           nullptr, 0, 2, bindings};
    CHECK(vkCreateDescriptorSetLayout(gpu->device, &set, nullptr, &kernel.set_layout));
    VkPipelineLayoutCreateInfo layout = {
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        nullptr,
        0,
        1,
        &kernel.set_layout,
        1,
        &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, 16}};
    CHECK(vkCreatePipelineLayout(gpu->device, &layout, nullptr, &kernel.layout));
    return kernel;
}

static Scene scene_create(const Stream *stream, const uint32_t *code, size_t bytes,
                          VkDescriptorType type, uint32_t count) {
    const Gpu *gpu = stream->gpu;
    Scene scene = {layouts(gpu, type, count)};
    VkComputePipelineCreateInfo info = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, nullptr, 0,
                                        stage(gpu, VK_SHADER_STAGE_COMPUTE_BIT, code, bytes),
                                        scene.kernel.layout};
    CHECK(vkCreateComputePipelines(gpu->device, VK_NULL_HANDLE, 1, &info, nullptr,
                                   &scene.kernel.pipeline));
    scene.set = allocate_set(gpu, descriptor_pool(gpu, 1, count + 1), scene.kernel.set_layout);
    scene.items = calloc(stream->size, sizeof *scene.items);
    if (!scene.items)
        die("out of memory");
    return scene;
}

static void scene_run(Stream *stream, Step *step, Scene *scene) {
    stream_run(stream, step, scene);
    free(scene->items);
}

static void pointer_step(Stream *stream, uint64_t i, void *context) {
    const Scene *scene = context;
    kernel_bind(stream->commands, &scene->kernel, scene->set,
                (VkDeviceAddress[]){scene->items[(i + 1) % stream->size].address,
                                    scene->items[i % stream->size].address});
    vkCmdDispatch(stream->commands, 1, 1, 1);
    COMPUTE_BARRIER(stream->commands);
}

void run_pointers(Stream *stream) {
    Scene scene =
        scene_create(stream, POINTERS, sizeof POINTERS, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1);
    for (uint32_t i = 0; i < stream->size; i++) {
        VkBufferDeviceAddressInfo info = {VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                          .buffer = plain_buffer(stream->gpu, SLICE_BYTES).handle};
        scene.items[i].address = vkGetBufferDeviceAddress(stream->gpu->device, &info);
    }
    scene_run(stream, pointer_step, &scene);
}

static void array_step(Stream *stream, uint64_t, void *context) {
    const Scene *scene = context;
    kernel_bind(stream->commands, &scene->kernel, scene->set, nullptr);
    vkCmdDispatch(stream->commands, 1, 1, 1);
    COMPUTE_BARRIER(stream->commands);
}

// The shader loads its index, so it may read any of `size` elements.
void run_array(Stream *stream) {
    Scene scene = scene_create(stream, GATHER, sizeof GATHER, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                               stream->size);
    VkBuffer buffer = plain_buffer(stream->gpu, (stream->size + UINT64_C(1)) * SLICE_BYTES).handle;
    for (uint32_t i = 0; i <= stream->size; i++)
        write_buffers(stream->gpu, scene.set, i > 0, i ? i - 1 : 0, 1,
                      &(VkDescriptorBufferInfo){buffer, (VkDeviceSize)i * SLICE_BYTES,
                                                WORDS * sizeof(uint32_t)});
    scene_run(stream, array_step, &scene);
}

static const VkImageSubresourceRange WHOLE_IMAGE = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};

static void create_image(const Gpu *gpu, VkImage *image, VkImageView *view) {
    VkImageCreateInfo info = {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                              nullptr,
                              0,
                              VK_IMAGE_TYPE_2D,
                              VK_FORMAT_R8G8B8A8_UNORM,
                              {IMAGE_SIDE, IMAGE_SIDE, 1},
                              1,
                              1,
                              VK_SAMPLE_COUNT_1_BIT,
                              .usage = VK_IMAGE_USAGE_STORAGE_BIT};
    CHECK(vkCreateImage(gpu->device, &info, nullptr, image));
    VkMemoryRequirements needs;
    VkDeviceMemory memory;
    vkGetImageMemoryRequirements(gpu->device, *image, &needs);
    CHECK(vkAllocateMemory(
        gpu->device,
        &(VkMemoryAllocateInfo){VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size},
        nullptr, &memory));
    CHECK(vkBindImageMemory(gpu->device, *image, memory, 0));
    VkImageViewCreateInfo view_info = {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                       nullptr,
                                       0,
                                       *image,
                                       VK_IMAGE_VIEW_TYPE_2D,
                                       info.format,
                                       .subresourceRange = WHOLE_IMAGE};
    CHECK(vkCreateImageView(gpu->device, &view_info, nullptr, view));
}

// One barrier discards the image to be written and makes the last one readable.
static void image_step(Stream *stream, uint64_t i, void *context) {
    static const VkMemoryBarrier FITTED[] = {
        {.srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT, .dstAccessMask = VK_ACCESS_SHADER_READ_BIT},
        {.dstAccessMask = VK_ACCESS_SHADER_WRITE_BIT}};
    const Scene *scene = context;
    VkImageMemoryBarrier barriers[2];
    for (uint32_t is_target = 0; is_target < 2; is_target++)
        barriers[is_target] = (VkImageMemoryBarrier){
            VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
            nullptr,
            (scene->fits_masks ? FITTED[is_target] : shader_write_to_access).srcAccessMask,
            (scene->fits_masks ? FITTED[is_target] : shader_write_to_access).dstAccessMask,
            is_target || !i ? VK_IMAGE_LAYOUT_UNDEFINED : VK_IMAGE_LAYOUT_GENERAL,
            VK_IMAGE_LAYOUT_GENERAL,
            VK_QUEUE_FAMILY_IGNORED,
            VK_QUEUE_FAMILY_IGNORED,
            scene->items[(i + is_target) % stream->size].image,
            WHOLE_IMAGE};
    vkCmdPipelineBarrier(stream->commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                         VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 0, nullptr, 0, nullptr, 2,
                         barriers);
    kernel_bind(stream->commands, &scene->kernel, scene->items[i % stream->size].set, nullptr);
    vkCmdDispatch(stream->commands, IMAGE_SIDE / 8, IMAGE_SIDE / 8, 1);
}

static void run_image_chain(Stream *stream, bool fits_masks) {
    const Gpu *gpu = stream->gpu;
    Scene scene = scene_create(stream, SHIFT, sizeof SHIFT, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 1);
    VkDescriptorPool pool = descriptor_pool(gpu, stream->size, 2 * stream->size);
    for (uint32_t i = 0; i < stream->size; i++)
        create_image(gpu, &scene.items[i].image, &scene.items[i].view);
    for (uint32_t i = 0; i < stream->size; i++) {
        VkDescriptorImageInfo views[] = {
            {VK_NULL_HANDLE, scene.items[(i + 1) % stream->size].view, VK_IMAGE_LAYOUT_GENERAL},
            {VK_NULL_HANDLE, scene.items[i].view, VK_IMAGE_LAYOUT_GENERAL}};
        scene.items[i].set = allocate_set(gpu, pool, scene.kernel.set_layout);
        vkUpdateDescriptorSets(gpu->device, 1,
                               &(VkWriteDescriptorSet){VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                                       nullptr, scene.items[i].set, 0, 0, 2,
                                                       VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, views},
                               0, nullptr);
    }
    scene.fits_masks = fits_masks;
    scene_run(stream, image_step, &scene);
}

void run_images(Stream *stream) {
    run_image_chain(stream, false);
}

void run_fitted_images(Stream *stream) {
    run_image_chain(stream, true);
}

// A dispatch writes vertices, and a pass draws them. A step is a draw.
static void draw_step(Stream *stream, uint64_t i, void *context) {
    const Scene *scene = context;
    VkCommandBuffer commands = stream->commands;
    if (i % DRAWS_PER_PASS == 0) {
        VkMemoryBarrier barrier = shader_write_to_access;
        const VkPipelineStageFlags drawing =
            VK_PIPELINE_STAGE_VERTEX_INPUT_BIT | VK_PIPELINE_STAGE_VERTEX_SHADER_BIT;
        const VkPipelineStageFlags computing = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
        barrier.dstAccessMask |= VK_ACCESS_VERTEX_ATTRIBUTE_READ_BIT;
        vkCmdPipelineBarrier(commands, drawing, computing, 0, 0, nullptr, 0, nullptr, 0, nullptr);
        kernel_bind(commands, &scene->kernel, scene->set, (uint32_t[]){WORDS, 0, WORDS, 2 * WORDS});
        vkCmdDispatch(commands, 1, 1, 1);
        vkCmdPipelineBarrier(commands, computing, drawing | computing, 0, 1, &barrier, 0, nullptr,
                             0, nullptr);
        vkCmdBeginRendering(commands,
                            &(VkRenderingInfo){VK_STRUCTURE_TYPE_RENDERING_INFO,
                                               .renderArea.extent = {1, 1}, .layerCount = 1});
        vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, scene->drawing.pipeline);
    }
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, scene->drawing.layout, 0, 1,
                            &scene->drawing_set, 0, nullptr);
    vkCmdBindVertexBuffers(commands, 0, 1, &scene->buffer.handle,
                           &(VkDeviceSize){i % stream->size * SLICE_BYTES});
    vkCmdDraw(commands, SLICE_BYTES / 16, 1, 0, 0);
    if (i % DRAWS_PER_PASS == DRAWS_PER_PASS - 1 || i + 1 == stream->count)
        vkCmdEndRendering(commands);
}

static Kernel drawing_kernel(const Gpu *gpu) {
    Kernel kernel = layouts(gpu, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1);
    VkPipelineShaderStageCreateInfo vertex =
        stage(gpu, VK_SHADER_STAGE_VERTEX_BIT, POINTS, sizeof POINTS);
    VkPipelineVertexInputStateCreateInfo input = {
        VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
        nullptr,
        0,
        1,
        &(VkVertexInputBindingDescription){0, 16},
        1,
        &(VkVertexInputAttributeDescription){0, 0, VK_FORMAT_R32G32B32A32_SFLOAT}};
    VkPipelineInputAssemblyStateCreateInfo points = {
        VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO};
    VkPipelineRasterizationStateCreateInfo discard = {
        VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
        .rasterizerDiscardEnable = VK_TRUE, .lineWidth = 1};
    VkGraphicsPipelineCreateInfo info = {VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                         nullptr,
                                         0,
                                         1,
                                         &vertex,
                                         &input,
                                         &points,
                                         .pRasterizationState = &discard,
                                         .layout = kernel.layout};
    CHECK(vkCreateGraphicsPipelines(gpu->device, VK_NULL_HANDLE, 1, &info, nullptr,
                                    &kernel.pipeline));
    return kernel;
}

void run_draws(Stream *stream) {
    const Gpu *gpu = stream->gpu;
    VkDescriptorPool pool = descriptor_pool(gpu, 2, 5);
    Scene scene = {add_kernel(gpu, 0),
                   .buffer = plain_buffer(gpu, (VkDeviceSize)stream->size * SLICE_BYTES),
                   .drawing = drawing_kernel(gpu)};
    VkDescriptorBufferInfo first = {scene.buffer.handle, 0, SLICE_BYTES},
                           ranges[] = {first, first, first};
    scene.set = allocate_set(gpu, pool, scene.kernel.set_layout);
    scene.drawing_set = allocate_set(gpu, pool, scene.drawing.set_layout);
    write_buffers(gpu, scene.set, 0, 0, 3, ranges);
    write_buffers(gpu, scene.drawing_set, 0, 0, 2, ranges);
    scene_run(stream, draw_step, &scene);
}
