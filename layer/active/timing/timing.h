// Times submissions and dispatches by the method of the settings, for the audit and the report.
#pragma once

#include "active/instrument/features.h"

void timing_start(); // Adds the report's part.
// Picks the device's method, and enables what that needs.
void timing_request(Device *device, DeviceRequest *request);
void timing_attach(Device *device);
