// What happens once in a process: reading the settings, and the report at exit.
#pragma once

#include "active/instrument/features.h"

// Does nothing after the first call.
void process_start(const VkInstanceCreateInfo *info);
// Ahead of the driver, for the parts that need extensions or features.
void process_request(Device *device, DeviceRequest *request);
// Lets every part of the layer listen to a new device.
void process_attach(Device *device);
