#include "hooks/hooks.h"
#include "state/shader_accesses.h"

static const uint32_t ZEROS[3];

VOID_HOOK CmdDispatch(VkCommandBuffer handle, uint32_t x, uint32_t y, uint32_t z) {
    RECORDING(handle);
    if (buffer)
        record_dispatch(buffer, THIS_CALL(CmdDispatch), ZEROS, (uint32_t[]){x, y, z}, nullptr);
    FORWARD(CmdDispatch, handle, x, y, z);
}

VOID_HOOK CmdDispatchBase(VkCommandBuffer handle, uint32_t base_x, uint32_t base_y, uint32_t base_z,
                          uint32_t x, uint32_t y, uint32_t z) {
    RECORDING(handle);
    if (buffer)
        record_dispatch(buffer, THIS_CALL(CmdDispatchBase), (uint32_t[]){base_x, base_y, base_z},
                        (uint32_t[]){x, y, z}, nullptr);
    FORWARD(CmdDispatchBase, handle, base_x, base_y, base_z, x, y, z);
}

VOID_HOOK CmdDispatchIndirect(VkCommandBuffer handle, VkBuffer source, VkDeviceSize offset) {
    RECORDING(handle);
    Descriptor arguments =
        buffer_descriptor(FIND(device->buffers, source), offset, sizeof(VkDispatchIndirectCommand));
    if (buffer)
        record_dispatch(buffer, THIS_CALL(CmdDispatchIndirect), ZEROS, ZEROS, &arguments);
    FORWARD(CmdDispatchIndirect, handle, source, offset);
}

const Hook dispatch_hooks[] = {
    HOOK(CmdDispatch), HOOK(CmdDispatchBase), HOOK(CmdDispatchIndirect), {}};
