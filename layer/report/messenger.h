// Hands a finding to the application's debug-utils messengers.
#pragma once

#include "state/device.h"

typedef struct {
    char *text; // Null if memory ran out.
    bool is_race, is_certain;
    uint32_t number; // From 1.
} Message;

// `device` may be null. Call with no lock held: the loader runs messengers under its own.
void messenger_send(const Device *device, const Message *message);
