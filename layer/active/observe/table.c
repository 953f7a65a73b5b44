#include "active/observe/table.h"

#include "base/settings.h"

enum {
    COLLECTOR_GROUP_SIZE = 128,
    // The least that a device must allow a dispatch, and no more than 32-bit offsets reach.
    MAX_SLOTS = 65535 * COLLECTOR_GROUP_SIZE / 2,
    MAX_RING_QUADS = 1 << 26,
    MIN_SHARE_BYTES = 1 << 18,
    SLOT_BYTES = sizeof(PageKey) + PAGE_BYTES,
};

const char OVER_BUDGET[] = "its record did not fit in the memory of VKDEPS_OBSERVE_MIB";

// The push constants of shaders/observe/collect.comp.
typedef struct {
    VkDeviceAddress header, keys, pages, ring;
    uint32_t window_slots, slot_count, ring_mask, limit;
} Parameters;

// Those beneath the instrument, which would otherwise take the collector for the application's.
static const DeviceFunctions *functions_of(const Tables *tables) {
    return instrument_device_heap(tables->device)->functions;
}

static bool create_collector(Tables *tables) {
    static const uint32_t CODE[] = {
#include "active/observe/collect.inc"
    };
    const DeviceFunctions *vk = functions_of(tables);
    VkDevice device = tables->device->handle;
    VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(Parameters)};
    VkPipelineLayoutCreateInfo layout = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .pushConstantRangeCount = 1,
                                         .pPushConstantRanges = &range};
    VkShaderModuleCreateInfo code = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                     .codeSize = sizeof CODE, .pCode = CODE};
    VkComputePipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main"},
        .layout = tables->layout};
    if (!info.layout &&
        vk->CreatePipelineLayout(device, &layout, nullptr, &info.layout) != VK_SUCCESS)
        return false;
    tables->layout = info.layout;
    if (vk->CreateShaderModule(device, &code, nullptr, &info.stage.module) != VK_SUCCESS)
        return false;
    vk->CreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &tables->collector);
    vk->DestroyShaderModule(device, info.stage.module, nullptr);
    return tables->collector != VK_NULL_HANDLE;
}

static bool take_memory(Device *device, Table *table, uint64_t share) {
    uint64_t slots = MIN((share - TABLE_HEADER_BYTES) / SLOT_BYTES, MAX_SLOTS);
    uint64_t quads = MIN(BIT(63 - __builtin_clzll(share / sizeof(Quad))), MAX_RING_QUADS);
    table->slot_count = (uint32_t)slots;
    table->ring_mask = (uint32_t)quads - 1;
    if (!heap_take(instrument_device_heap(device), TABLE_HEADER_BYTES + slots * SLOT_BYTES,
                   &table->memory))
        return false;
    if (heap_take(instrument_host_heap(device), quads * sizeof(Quad), &table->ring))
        return true;
    heap_give_back(instrument_device_heap(device), &table->memory);
    return false;
}

// The first queue to need one gets half of the budget, and each further one half of that, or less
// if memory is short.
static Table *create_table(Tables *tables, const Queue *queue) {
    Table *table = VEC_RESERVE(tables->each, 1) ? NEW(Table) : nullptr;
    if (!table)
        return nullptr;
    uint64_t share = settings.observe_mib << 19 >> MIN(tables->each.count, 5);
    share = MAX(share, MIN_SHARE_BYTES);
    while (share >= MIN_SHARE_BYTES && !take_memory(tables->device, table, share))
        share /= 2;
    table->queue = queue;
    table->is_broken = share < MIN_SHARE_BYTES || (!tables->collector && !create_collector(tables));
    return tables->each.items[tables->each.count++] = table;
}

bool visit_begin(Tables *tables, const Queue *queue, Visit *visit) {
    Table *table = nullptr;
    VEC_EACH (each, tables->each)
        table = (*each)->queue == queue ? *each : table;
    table = table ? table : create_table(tables, queue);
    if (!table || table->is_broken ||
        !heap_take(instrument_host_heap(tables->device), sizeof(uint32_t), &visit->cursor))
        return false;
    visit->table = table;
    visit->limit = table->ring_read + table->ring_mask + 1;
    visit->clears = !table->is_clear;
    table->is_clear = true;
    return true;
}

static VkDeviceAddress key_address(const Table *table, uint64_t slot) {
    return table->memory.address + TABLE_HEADER_BYTES + slot * sizeof(PageKey);
}

static VkDeviceAddress page_address(const Table *table, uint64_t slot) {
    return key_address(table, table->slot_count) + slot * PAGE_BYTES;
}

// Half is left for sparse probes, if the run has any. The last slot is never cleared.
bool visit_place_window(Visit *visit, Window *window, uint32_t *slot) {
    uint32_t slots = visit->table->slot_count, pages = window->count / PAGE_BITS;
    if (visit->window_slots + pages > (visit->has_sparse ? slots / 2 : slots - 1))
        return false;
    *slot = visit->window_slots;
    window->address = page_address(visit->table, *slot);
    visit->window_slots += pages;
    return true;
}

void visit_place_sparse(const Visit *visit, ObserveBlock *block) {
    block->keys = key_address(visit->table, visit->window_slots);
    block->pages = page_address(visit->table, visit->window_slots);
    block->home_count = visit->table->slot_count - visit->window_slots - MAX_SEARCH_STEPS - 1;
}

static void barrier(const DeviceFunctions *vk, VkCommandBuffer commands) {
    const VkPipelineStageFlags stages =
        VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
    const VkAccessFlags writes = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
    VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, writes,
                              writes | VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT |
                                  VK_ACCESS_HOST_READ_BIT};
    vk->CmdPipelineBarrier(commands, stages, stages | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &memory, 0,
                           nullptr, 0, nullptr);
}

// The ring's cursor stays, once there is one.
static void record_clearing(const DeviceFunctions *vk, const Table *table,
                            VkCommandBuffer commands) {
    const Span *memory = &table->memory;
    uint64_t kept = table->has_cursor ? TABLE_HEADER_BYTES : 0;
    barrier(vk, commands);
    vk->CmdFillBuffer(commands, memory->buffer, memory->offset + kept, memory->bytes - kept, 0);
    barrier(vk, commands);
}

static void record_collector(const Tables *tables, const Visit *visit, VkCommandBuffer commands) {
    const DeviceFunctions *vk = functions_of(tables);
    const Table *table = visit->table;
    uint32_t slots = visit->has_sparse ? table->slot_count : visit->window_slots;
    Parameters parameters = {table->memory.address, key_address(table, 0), page_address(table, 0),
                             table->ring.address,   visit->window_slots,   slots,
                             table->ring_mask,      visit->limit};
    VkBufferCopy copy = {table->memory.offset, visit->cursor.offset, sizeof(uint32_t)};
    barrier(vk, commands);
    vk->CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, tables->collector);
    vk->CmdPushConstants(commands, tables->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                         sizeof parameters, &parameters);
    vk->CmdDispatch(commands, howmany(slots, COLLECTOR_GROUP_SIZE), 1, 1);
    barrier(vk, commands);
    vk->CmdCopyBuffer(commands, table->memory.buffer, visit->cursor.buffer, 1, &copy);
}

void visit_record(const Tables *tables, const Visit *visit, VkCommandBuffer commands, bool is_end) {
    if (is_end) {
        record_collector(tables, visit, commands);
    } else if (visit->clears) {
        record_clearing(functions_of(tables), visit->table, commands);
        visit->table->has_cursor = true;
    }
}

bool visit_end(const Tables *tables, Visit *visit, bool has_run, Records *records) {
    Table *table = visit->table;
    if (!has_run) { // The cursor's span is not given back, as the device may still write to it.
        table->is_broken |= visit->clears;
        return false;
    }
    *records = (Records){(const Quad *)table->ring.mapped, table->ring_mask, table->ring_read};
    memcpy(&records->end, visit->cursor.mapped, sizeof records->end);
    heap_give_back(instrument_host_heap(tables->device), &visit->cursor);
    table->ring_read = records->end;
    return !table->is_broken && (int32_t)(visit->limit - records->end) >= 0 &&
           records->end - records->begin <= table->ring_mask + 1;
}

void tables_free(Tables *tables) {
    const DeviceFunctions *vk = &tables->device->next;
    vk->DestroyPipeline(tables->device->handle, tables->collector, nullptr);
    vk->DestroyPipelineLayout(tables->device->handle, tables->layout, nullptr);
    VEC_EACH (table, tables->each)
        free(*table);
    VEC_FREE(tables->each);
}
