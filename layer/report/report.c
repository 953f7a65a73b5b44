#include "report/report.h"

#include <inttypes.h>

#include "base/memory_file.h"
#include "base/settings.h"
#include "base/text.h"
#include "report/coverage.h"
#include "report/messenger.h"
#include "report/viewer/page.h"
#include "state/queue.h"

enum { SCHEMA = 1, MAX_PARTS = 8, MAX_MESSAGES = 40, FINDINGS_IN_SUMMARY = 10 };
// Up to this many findings, a new one rewrites the saved report. Later ones are appended to it.
enum { MAX_REWRITES = 16 };

static const char TAIL[] = "]}\n";

typedef struct {
    char name[VK_MAX_PHYSICAL_DEVICE_NAME_SIZE];
    uint32_t api_version, driver_version;
    bool is_software;
    _Atomic uint64_t dispatches, submissions; // Written under the device's lock.
} DeviceRecord;

typedef struct {
    VEC(DeviceRecord *) devices;
    Findings findings;
    Coverage coverage;
    uint32_t message_count, save_count;
    uint64_t submissions_written;
    bool is_complete_on_disk;
} Report;

// `file_lock` is held while writing, and taken before `lock`, which guards `report`.
static Lock file_lock = LOCK_INITIALIZER, lock = LOCK_INITIALIZER;
static Report report;
static _Atomic bool has_news, is_saved;
static const ReportPart *parts[MAX_PARTS];
static size_t part_count;

#define EACH_PART(function, ...)                     \
    for (size_t part = 0; part < part_count; part++) \
        if (parts[part]->function)                   \
    parts[part]->function(__VA_ARGS__)

void report_add_part(const ReportPart *part) {
    if (part_count < MAX_PARTS)
        parts[part_count++] = part;
}

Findings *report_lock_findings() {
    lock_acquire(&lock);
    return &report.findings;
}

void report_unlock_findings() {
    if (report.findings.has_news)
        has_news = true;
    lock_release(&lock);
}

static void add_relaxed(_Atomic uint64_t *counter, uint64_t amount) {
    atomic_store_explicit(counter, atomic_load_explicit(counter, memory_order_relaxed) + amount,
                          memory_order_relaxed);
}

static void notify(void *context, Device *device, const Notice *notice) {
    DeviceRecord *record = context;
    if (notice->type == NOTICE_EXECUTION) {
        add_relaxed(&record->dispatches, notice->execution->log->dispatch_count);
        atomic_store_explicit(&record->submissions, device->submission_count, memory_order_relaxed);
        if (UNLIKELY(!is_saved))
            has_news = true;
    } else if (notice->type == NOTICE_SUBMIT && notice->batch->logs.count) { // It may be held.
        atomic_store_explicit(&record->submissions, device->submission_count, memory_order_relaxed);
        if (!is_saved)
            has_news = true;
    } else if (notice->type == NOTICE_HAZARDS) {
        findings_add_hazards(report_lock_findings(), device, notice->command, notice->hazards,
                             notice->hazard_count);
        report_unlock_findings();
    } else if (notice->type == NOTICE_REPEAT) {
        report_lock_findings();
        findings_repeat(device->repeats.current);
        report_unlock_findings();
    } else if (notice->type == NOTICE_UNRESOLVED || notice->type == NOTICE_LOST_COVERAGE) {
        lock_acquire(&lock);
        if (notice->command)
            coverage_add_unresolved(&report.coverage, device, notice->command);
        else
            coverage_add(&report.coverage, notice->kind, notice->message);
        lock_release(&lock);
    }
}

void report_attach(Device *device) {
    static DeviceRecord unlisted; // So that a lack of memory still leaves a report that says so.
    DeviceRecord *record = NEW(DeviceRecord);
    lock_acquire(&lock);
    device->number = report.devices.count;
    if (record && VEC_PUSH(report.devices, record)) {
        memcpy(record->name, device->properties.deviceName, sizeof record->name - 1);
        record->api_version = device->properties.apiVersion;
        record->driver_version = device->properties.driverVersion;
        record->is_software = device->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    } else {
        free(record);
        record = &unlisted;
    }
    lock_release(&lock);
    (void)VEC_PUSH(device->listeners, (Listener){notify, record});
}

typedef struct {
    uint64_t dispatches, submissions, certain, possible, suppressed;
} Totals;

static Totals totals() {
    Totals sum = {};
    VEC_EACH (record, report.devices) {
        sum.dispatches += (*record)->dispatches;
        sum.submissions += (*record)->submissions;
    }
    for (const Finding *finding = report.findings.all; finding; finding = finding->hh.next) {
        sum.suppressed += finding->is_suppressed;
        if (finding_is_shown(finding) && finding->is_race)
            (*(finding->is_certain ? &sum.certain : &sum.possible))++;
    }
    return sum;
}

static void write_devices(Json *json) {
    json_open_array(json, "devices");
    VEC_EACH (record, report.devices) {
        char version[16];
        uint32_t api = (*record)->api_version;
        snprintf(version, sizeof version, "%u.%u.%u", VK_API_VERSION_MAJOR(api),
                 VK_API_VERSION_MINOR(api), VK_API_VERSION_PATCH(api));
        json_open_object(json, nullptr);
        json_text(json, "name", (*record)->name);
        json_text(json, "api_version", version);
        json_uint(json, "driver_version", (*record)->driver_version);
        json_bool(json, "software", (*record)->is_software);
        json_close_object(json);
    }
    json_close_array(json);
}

// Leaves "totals" open.
static void write_head(Json *json, bool complete) {
    lock_acquire(&lock);
    Totals sum = totals();
    json_open_object(json, nullptr);
    json_uint(json, "schema", SCHEMA);
    json_text(json, "version", VKDEPS_VERSION);
    json_text(json, "program", platform_program_name());
    json_uint(json, "pid", platform_process_id());
    json_bool(json, "complete", complete);
    settings_write_json(json, "settings");
    write_devices(json);
    coverage_write_json(json, "not_checked", &report.coverage);
    json_open_object(json, "totals");
    json_uint(json, "dispatches", sum.dispatches);
    json_uint(json, "submissions", sum.submissions);
    json_uint(json, "unresolved_dispatches", report.coverage.unresolved_dispatches);
    json_uint(json, "unresolved_other_commands", report.coverage.unresolved_others);
    json_uint(json, "suppressed_findings", sum.suppressed);
    json_uint(json, "occurrences_left_out", report.findings.left_out);
    lock_release(&lock);
}

static void write_findings(Json *json, bool only_unsaved) {
    lock_acquire(&lock);
    for (Finding *finding = report.findings.all; finding; finding = finding->hh.next) {
        if (finding_is_shown(finding) && (finding->is_unsaved || !only_unsaved))
            finding_write_json(json, finding);
        finding->is_unsaved = false;
    }
    report.findings.has_changed_text &= only_unsaved;
    lock_release(&lock);
}

// The findings come last, so that more can be appended.
static void write_json(FILE *file, bool complete) {
    Json json = {file};
    write_head(&json, complete);
    if (complete)
        EACH_PART(write_totals, &json);
    json_close_object(&json);
    if (complete)
        EACH_PART(write_sections, &json);
    json_open_array(&json, "findings");
    write_findings(&json, false);
    if (complete)
        EACH_PART(write_findings, &json);
    fputs(TAIL, file);
}

static void save(bool complete) {
    page_save(write_json, complete);
    report.is_complete_on_disk = complete;
    is_saved = true;
}

static void save_news() {
    lock_acquire(&lock);
    Totals sum = totals();
    bool appends = report.save_count++ > MAX_REWRITES &&
                   sum.certain + sum.possible > MAX_REWRITES && !report.is_complete_on_disk &&
                   !report.findings.has_changed_text;
    lock_release(&lock);
    MemoryFile added;
    if (!appends || !memory_file_open(&added)) {
        save(false);
        return;
    }
    write_findings(&(Json){added.file, true}, true);
    fputs(TAIL, added.file);
    if (memory_file_close(&added))
        page_replace_tail(strlen(TAIL), added.text);
    free(added.text);
}

// A copy of the next message that has not been printed.
static bool take_message(Message *message) {
    lock_acquire(&lock);
    Finding *finding = report.findings.all;
    for (; finding && !(finding->is_untold && finding_is_shown(finding));
         finding = finding->hh.next)
        finding->is_untold = false;
    if (finding) {
        finding->is_untold = false;
        *message = (Message){mem_copy_text(finding->text.message), finding->is_race,
                             finding->is_certain, ++report.message_count};
    }
    lock_release(&lock);
    return finding;
}

void report_deliver(const Device *device) {
    if (LIKELY(!atomic_load_explicit(&has_news, memory_order_relaxed)))
        return;
    lock_acquire(&file_lock);
    lock_acquire(&lock);
    has_news = report.findings.has_news = false;
    lock_release(&lock);
    save_news();
    lock_release(&file_lock);
    for (Message message; take_message(&message); free(message.text)) {
        if (message.text && message.number <= MAX_MESSAGES)
            platform_say("%s", message.text);
        else if (message.number == MAX_MESSAGES + 1)
            platform_say("further findings are only in the report");
        messenger_send(device, &message);
        if (message.is_race && settings.break_on_race)
            platform_break_into_debugger();
    }
}

void report_write() {
    lock_acquire(&file_lock);
    lock_acquire(&lock);
    uint64_t submissions = totals().submissions;
    lock_release(&lock);
    if (is_saved && (submissions != report.submissions_written || !report.is_complete_on_disk)) {
        EACH_PART(prepare);
        save(true);
        report.submissions_written = submissions;
    }
    lock_release(&file_lock);
}

static void print_races(FILE *file) {
    Totals sum = totals();
    fprintf(file, "%" PRIu64 " dispatch%s in %" PRIu64 " submission%s: ", sum.dispatches,
            sum.dispatches == 1 ? "" : "es", sum.submissions, plural(sum.submissions));
    if (sum.certain)
        fprintf(file, "%" PRIu64 " certain race%s%s", sum.certain, plural(sum.certain),
                sum.possible ? " and " : "");
    if (sum.possible)
        fprintf(file, "%" PRIu64 " possible race%s", sum.possible, plural(sum.possible));
    if (!sum.certain && !sum.possible)
        fputs("no race found", file);
    if (sum.suppressed)
        fprintf(file, ", %" PRIu64 " suppressed", sum.suppressed);
    uint32_t lines = 0;
    for (const Finding *finding = report.findings.all; finding; finding = finding->hh.next)
        if (finding_is_shown(finding) && lines++ < FINDINGS_IN_SUMMARY)
            fprintf(file, "\n  %" PRIu64 "x %s", finding->count, finding->text.title);
    if (lines > FINDINGS_IN_SUMMARY)
        fprintf(file, "\n  and %u more findings", lines - FINDINGS_IN_SUMMARY);
    if (report.findings.left_out)
        fprintf(file, "\n  left out: %" PRIu64 " occurrences of causes beyond the first %d",
                report.findings.left_out, MAX_FINDINGS);
}

void report_finish() {
    if (mem_failure_count()) // Work may have gone unseen, and silence would look like a clean run.
        has_news = true;
    report_deliver(nullptr);
    report_write();
    MemoryFile summary;
    if (!is_saved || !memory_file_open(&summary))
        return;
    lock_acquire(&file_lock);
    lock_acquire(&lock);
    print_races(summary.file);
    coverage_print(summary.file, &report.coverage);
    lock_release(&lock);
    EACH_PART(summarize, summary.file);
    if (output_path("json"))
        fprintf(summary.file, "\n  report: %s", output_path("json"));
    if (output_path("html"))
        fprintf(summary.file, "\n  view it: %s", output_path("html"));
    lock_release(&file_lock);
    if (memory_file_close(&summary))
        platform_say("%s", summary.text);
    free(summary.text);
}

static void before_fork() {
    lock_acquire(&file_lock);
    lock_acquire(&lock);
}

static void after_fork() {
    lock_release(&lock);
    lock_release(&file_lock);
}

static void restart_in_child() {
    [[maybe_unused]] static Report parents; // Still reachable, for leak checkers.
    parents = report;
    report = (Report){};
    has_news = is_saved = false;
    after_fork();
    EACH_PART(restart);
}

void report_watch_forks() {
    platform_on_fork(before_fork, after_fork, restart_in_child);
}
