// Lets observed accesses stand in for the predicted ones of a log's dispatches, for one execution.
// Under the device's lock.
#pragma once

#include "state/log.h"

// In order of commands. The observation's accesses are counted from `store`.
void log_observe(Log *log, const Observation *observation, const Access *store);
void log_restore_predictions(Log *log);

// The command with its predicted accesses, whichever it has now.
Command log_predicted(const Log *log, uint32_t index);
// Why the dispatch, or a part of it, was not observed. Null if it was, or had no need to be.
const char *log_unobserved(const Log *log, uint32_t index);
