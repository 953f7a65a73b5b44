#include "active/insert.h"

#define COMPUTE_STAGES (VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT)
#define COMPUTE_WRITES (VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT)
#define COMPUTE_ACCESSES                                                       \
    (COMPUTE_WRITES | VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_UNIFORM_READ_BIT | \
     VK_ACCESS_TRANSFER_READ_BIT)
#define ALL_STAGES VK_PIPELINE_STAGE_ALL_COMMANDS_BIT

static const Masks MASKS[WIDTH_COUNT] = {
    [WIDTH_COMPUTE] = {COMPUTE_STAGES, COMPUTE_STAGES, COMPUTE_WRITES, COMPUTE_ACCESSES},
    [WIDTH_INDIRECT] = {COMPUTE_STAGES, COMPUTE_STAGES | VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT,
                        COMPUTE_WRITES, COMPUTE_ACCESSES | VK_ACCESS_INDIRECT_COMMAND_READ_BIT},
    [WIDTH_FULL] = {ALL_STAGES, ALL_STAGES, VK_ACCESS_MEMORY_WRITE_BIT,
                    VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT},
    [WIDTH_HOST] = {ALL_STAGES, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_MEMORY_WRITE_BIT,
                    VK_ACCESS_HOST_READ_BIT},
};

const Scope *insert_scope(BarrierWidth width) {
    return scope_of(MASKS[width]);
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
    insert_masks(device, handle, MASKS[width], true);
}

void insert_masks(const Device *device, VkCommandBuffer handle, Masks masks, bool legacy) {
    if (legacy) {
        VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                   (VkAccessFlags)masks.src_access,
                                   (VkAccessFlags)masks.dst_access};
        device->next.CmdPipelineBarrier(handle, (VkPipelineStageFlags)masks.src_stages,
                                        (VkPipelineStageFlags)masks.dst_stages, 0, 1, &barrier, 0,
                                        NULL, 0, NULL);
        return;
    }
    VkMemoryBarrier2 barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER_2,
                                NULL,
                                masks.src_stages,
                                masks.src_access,
                                masks.dst_stages,
                                masks.dst_access};
    device->next.CmdPipelineBarrier2(
        handle, &(VkDependencyInfo){VK_STRUCTURE_TYPE_DEPENDENCY_INFO, NULL, 0, 1, &barrier});
}
