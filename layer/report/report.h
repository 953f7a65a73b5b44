// The one report of this process: it listens to every device, tells the user of findings as they
// come, keeps them on disk in case the process dies, and writes the whole at the end.
#pragma once

#include "report/findings.h"

// What another folder adds to the report. Every function is optional. They are called with no
// device's lock held, and again if more work follows a report.
typedef struct {
    void (*prepare)();                  // Before the others.
    void (*write_totals)(Json *json);   // Members of "totals".
    void (*write_findings)(Json *json); // Items of "findings".
    void (*write_sections)(Json *json); // Members of the report.
    void (*summarize)(FILE *file);      // Lines of the summary, each starting with "\n  ".
    void (*restart)();                  // In a forked child, which has a report of its own.
} ReportPart;

// Call once for each, after the settings are loaded and before any device is created.
void report_add_part(const ReportPart *part);
void report_attach(Device *device);

// The findings, locked, for one that is not a hazard between commands. May be called under a
// device's lock.
Findings *report_lock_findings();
void report_unlock_findings();

// Prints and saves what is new. Call with no lock held, as it runs the application's messengers.
// `device` may be null.
void report_deliver(const Device *device);
// Writes the whole report, if any work was submitted since it was last written.
void report_write();
// At exit: the same, and the summary.
void report_finish();
void report_watch_forks();
