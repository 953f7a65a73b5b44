// Holds static tracking to its promise. Under the device's lock.
#pragma once

#include "active/observe/footprint.h"

// Adds a finding if an observed access lies outside the prediction, or a part of the prediction
// that claims to be exact was not touched. True if all is well.
bool prediction_check(const Watched *watched, const CommandRef *ref, const Access *observed,
                      uint32_t count);
