// What happens once in a process: reading the settings, and the report at exit.
#pragma once

#include "state/device.h"

// Does nothing after the first call.
void process_start(const VkInstanceCreateInfo *info);
// Lets every part of the layer listen to a new device.
void process_attach(Device *device);
