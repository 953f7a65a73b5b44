// Feeds a log to the device's engine, and finds past commands again. Under the device's lock.
#pragma once

#include "state/queue.h"

enum { MAX_HAZARDS_PER_COMMAND = 1024 };

void replay_log(const Batch *batch, Log *log);

// The engine's callback, and the notice for the hazards that it has collected since the last one.
void replay_collect_hazard(void *context, const Hazard *hazard);
void replay_report_hazards(Device *device, const CommandRef *command);

// The command that made a past access.
CommandRef replay_find_command(const Device *device, const Use *use);
// Visits the commands of `queue` strictly between two positions, newest first, as far back as they
// are remembered. False if some may be missing.
bool replay_each_between(const Device *device, const Queue *queue, uint64_t after, uint64_t before,
                         void (*visit)(void *context, const CommandRef *command), void *context);
