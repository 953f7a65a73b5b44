// What happens once in a process: reading the settings, and the report at exit.
#pragma once

#include "active/instrument/features.h"

// Does nothing after the first call.
void process_start(const VkInstanceCreateInfo *info);
// Ahead of the driver, for the parts that need extensions or features.
void process_request(Device *device, DeviceRequest *request);
// Lets every part of the layer listen to a new device.
void process_attach(Device *device);
// Returns `result`. If it says that the device is lost, first reports on the work that will now
// never be seen to finish, as the application may be about to abort.
VkResult process_check_loss(Device *device, VkResult result);
