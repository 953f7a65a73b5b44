// What steering knows of one device.
#pragma once

#include "active/steer/boundary.h"
#include "active/steer/spacers.h"
#include "active/steer/steer.h"

typedef struct Steering {
    // The layer has missed something on this device, so it cannot call any barrier needless.
    _Atomic bool has_blind_spots;
    // Under the device's lock.
    Spacers spacers;
    Boundaries boundaries;
} Steering;
