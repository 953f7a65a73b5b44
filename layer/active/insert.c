#include "active/insert.h"

#define COMPUTE_STAGES VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT
#define COMPUTE_WRITES VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT
#define COMPUTE_ACCESSES                                                      \
    COMPUTE_WRITES | VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_UNIFORM_READ_BIT | \
        VK_ACCESS_TRANSFER_READ_BIT
#define ALL_STAGES VK_PIPELINE_STAGE_ALL_COMMANDS_BIT

// clang-format off
#define TEXT(mask) #mask
#define BARRIER(src, dst, src_access, dst_access)                             \
    {{src, dst, src_access, dst_access},                                      \
     "VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER};\n"        \
     "barrier.srcAccessMask = " TEXT(src_access) ";\n"                        \
     "barrier.dstAccessMask = " TEXT(dst_access) ";\n"                        \
     "vkCmdPipelineBarrier(commandBuffer,\n"                                  \
     "    " TEXT(src) ",\n"                                                   \
     "    " TEXT(dst) ",\n"                                                   \
     "    0, 1, &barrier, 0, NULL, 0, NULL);"}
// clang-format on

static const struct {
    Masks masks;
    const char *code;
} BARRIERS[WIDTH_COUNT] = {
    [WIDTH_COMPUTE] = BARRIER(COMPUTE_STAGES, COMPUTE_STAGES, COMPUTE_WRITES, COMPUTE_ACCESSES),
    [WIDTH_INDIRECT] =
        BARRIER(COMPUTE_STAGES, COMPUTE_STAGES | VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT,
                COMPUTE_WRITES, COMPUTE_ACCESSES | VK_ACCESS_INDIRECT_COMMAND_READ_BIT),
    [WIDTH_FULL] = BARRIER(ALL_STAGES, ALL_STAGES, VK_ACCESS_MEMORY_WRITE_BIT,
                           VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT),
    [WIDTH_HOST] = BARRIER(ALL_STAGES, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_MEMORY_WRITE_BIT,
                           VK_ACCESS_HOST_READ_BIT),
};

const char *insert_code(BarrierWidth width) {
    return BARRIERS[width].code;
}

const Scope *insert_scopes[WIDTH_COUNT];

void insert_start() {
    for (int width = 0; width < WIDTH_COUNT; width++)
        insert_scopes[width] = scope_of(BARRIERS[width].masks);
}

BarrierWidth insert_width(const Device *device, uint32_t family, ClassMask classes) {
    bool computes =
        family < MAX_QUEUE_FAMILIES && device->families[family].queueFlags & VK_QUEUE_COMPUTE_BIT;
    BarrierWidth width = computes ? WIDTH_COMPUTE : WIDTH_FULL;
    while (width < WIDTH_FULL && classes & ~insert_scope(width)->dst_classes)
        width++;
    return width;
}

void insert_barrier(const Device *device, VkCommandBuffer handle, BarrierWidth width) {
    insert_masks(device, handle, BARRIERS[width].masks, true);
}

void insert_masks(const Device *device, VkCommandBuffer handle, Masks masks, bool legacy) {
    if (legacy) {
        VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                   (VkAccessFlags)masks.src_access,
                                   (VkAccessFlags)masks.dst_access};
        device->next.CmdPipelineBarrier(handle, (VkPipelineStageFlags)masks.src_stages,
                                        (VkPipelineStageFlags)masks.dst_stages, 0, 1, &barrier, 0,
                                        nullptr, 0, nullptr);
        return;
    }
    VkMemoryBarrier2 barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER_2,
                                nullptr,
                                masks.src_stages,
                                masks.src_access,
                                masks.dst_stages,
                                masks.dst_access};
    device->next.CmdPipelineBarrier2(
        handle, &(VkDependencyInfo){VK_STRUCTURE_TYPE_DEPENDENCY_INFO, nullptr, 0, 1, &barrier});
}
