// Asks the driver for the figures that occupancy is worked out from.
#pragma once

#include "active/instrument/features.h"
#include "audit/advice/advice.h"

// Reads the device's cores. With device timing, also enables the compiler's statistics.
void occupancy_request(Device *device, DeviceRequest *request);
// Forwards vkCreateComputePipelines, with a flag added if statistics are enabled.
VkResult occupancy_create_pipelines(Device *device, VkPipelineCache cache, uint32_t count,
                                    const VkComputePipelineCreateInfo *infos,
                                    const VkAllocationCallbacks *allocator, VkPipeline *pipelines,
                                    bool *has_statistics);
// For a pipeline that has statistics, once the state knows it.
void occupancy_read_pipeline(Device *device, VkPipeline handle);
