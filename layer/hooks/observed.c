// What only observed tracking needs to hear of.
#include "active/observe/observe.h"
#include "hooks/hooks.h"
#include "report/report.h"

CREATE_HOOK(CreateSampler, VkSamplerCreateInfo, VkSampler, observe_sampler(device, info))

RESULT_HOOK InvalidateMappedMemoryRanges(VkDevice handle, uint32_t count,
                                         const VkMappedMemoryRange *ranges) {
    Device *device = device_of(handle);
    for (uint32_t i = 0; i < count; i++)
        observe_invalidated(device, THIS_CALL(InvalidateMappedMemoryRanges), &ranges[i]);
    report_deliver(device);
    return device->next.InvalidateMappedMemoryRanges(handle, count, ranges);
}

RESULT_HOOK SetEvent(VkDevice handle, VkEvent event) {
    Device *device = device_of(handle);
    observe_release(device);
    return device->next.SetEvent(handle, event);
}

const Hook observed_hooks[] = {
    HOOK(CreateSampler), HOOK(InvalidateMappedMemoryRanges), HOOK(SetEvent), {}};
