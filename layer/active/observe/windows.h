// Chooses the windows of a dispatch's dense probes, at submission. Under the device's lock.
#pragma once

#include "active/observe/constants.h"
#include "active/observe/footprint.h"

// Fills the block's windows, and notes them in `owners`. A probe that is left to the prediction
// gets no address. Returns null, or why that happened to one whose prediction is not exact.
const char *windows_place(const Watched *watched, Constants *constants, Visit *visit,
                          Owners *owners, ObserveBlock *block);
