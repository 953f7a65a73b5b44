// Findings on what one command, or two, does to a resource, other than a race between the two.
// Under the device's lock.
#pragma once

#include "report/race.h"

typedef struct {
    Device *device;
    const char *kind, *title;
    RaceSide first, second; // Either may have no log. The first's access names the resource.
    Range part;
    const char *cause, *cure;
    Call call;         // The host's, if it has one.
    Call writer;       // Stands in for `first` once that command is gone.
    bool is_race;      // Else it is advice.
    const char *doubt; // Why a race is not certain, or null.
} DispatchFinding;

void dispatch_finding_add(const DispatchFinding *finding);
