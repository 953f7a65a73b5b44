#include "audit/summary.h"

#include <inttypes.h>

#include "audit/tables.h"
#include "base/duration.h"
#include "base/memory_file.h"
#include "base/text.h"

typedef struct {
    uint64_t submissions, nodes, folded, left_out, left_out_commands;
    uint64_t verdicts[VERDICT_COUNT], barriers;
    double measured;
    Gain gain;
    const Trace *timed; // One that has an estimate.
    bool has_failed;
} Sums;

static void add_study(Sums *sums, const Study *study) {
    const Trace *trace = study->trace;
    sums->submissions += study->submission_count;
    sums->folded += trace->folded_submissions;
    sums->left_out +=
        trace->left_out_submissions + (trace->submissions.count - study->submission_count);
    sums->left_out_commands += trace->left_out_commands + study->dropped_commands;
    sums->has_failed |= study->failed;
    for (int verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        sums->verdicts[verdict] += study->verdicts[verdict];
        sums->barriers += study->verdicts[verdict];
    }
    for (uint32_t i = 0; i < study->step_count; i++)
        sums->nodes += step_is_node(step_at(study, i));
    for (uint32_t i = 0; i < study->submission_count; i++) {
        if (!study->submissions[i].is_timed)
            continue;
        sums->timed = trace;
        sums->measured += submission_weight(study, i) * study->submissions[i].measured;
        gain_add(&sums->gain, &study->submissions[i].gain, submission_weight(study, i));
    }
}

static Sums sums_of(Studies studies) {
    Sums sums = {};
    for (uint32_t i = 0; i < studies.count; i++)
        add_study(&sums, &studies.items[i]);
    return sums;
}

uint64_t summary_removable(Studies studies) {
    uint64_t count = 0;
    for (uint32_t i = 0; i < studies.count; i++)
        count += studies.items[i].verdicts[VERDICT_REMOVABLE];
    return count;
}

static bool is_whole_run(const Sums *sums) {
    return !sums->folded && !sums->left_out && !sums->left_out_commands && !sums->has_failed;
}

static void print_coverage(FILE *file, const Sums *sums) {
    fprintf(file, "audited %s%" PRIu64 " command%s in %" PRIu64 " submission%s",
            is_whole_run(sums) ? "the whole run: " : "", sums->nodes, plural(sums->nodes),
            sums->submissions, plural(sums->submissions));
    if (sums->folded)
        fprintf(file, "; %" PRIu64 " more only counted, as repeats", sums->folded);
    if (sums->left_out)
        fprintf(file, "; %" PRIu64 " submission%s left out", sums->left_out,
                plural(sums->left_out));
    if (sums->left_out_commands)
        fprintf(file, "; %" PRIu64 " command%s cut off", sums->left_out_commands,
                plural(sums->left_out_commands));
    if (sums->has_failed)
        fputs(" (memory ran out)", file);
    else if (sums->left_out || sums->left_out_commands)
        fputs(" (see VKDEPS_GRAPH_NODES and VKDEPS_CAPTURE_SUBMISSIONS)", file);
}

static void write_coverage(Json *json, const Sums *sums) {
    json_open_object(json, "coverage");
    json_uint(json, "submissions", sums->submissions);
    json_uint(json, "nodes", sums->nodes);
    json_uint(json, "folded_submissions", sums->folded);
    json_uint(json, "left_out_submissions", sums->left_out);
    json_uint(json, "left_out_commands", sums->left_out_commands);
    if (is_whole_run(sums))
        json_bool(json, "whole_run", true);
    MemoryFile message;
    if (memory_file_open(&message))
        print_coverage(message.file, sums);
    json_text(json, "message", memory_file_close(&message));
    free(message.text);
    json_close_object(json);
}

static const char *timing_basis(TimingMethod method) {
    if (method == TIMING_CLOCK)
        return "Each dispatch's start and end, and the idle time at barriers, were measured.";
    if (method == TIMING_BARRIERS)
        return "The time between barriers was measured. It includes the timestamps' own cost, and "
               "does not tell idle time from work.";
    return "Each command was measured alone, with the cost of isolating it. Idle time at barriers "
           "was not measured.";
}

static const char *capacity_basis(const Trace *trace) {
    if (trace->is_software)
        return "A software driver runs one dispatch at a time, so overlap gains nothing.";
    if (!trace->capacity.core_count)
        return "The driver does not give its number of cores, so only the upper bound counts "
               "overlap.";
    return "The overlap is estimated from group counts and the driver's figures for its cores.";
}

static void write_estimate(Json *json, const Sums *sums) {
    char *basis =
        mem_format("%s %s", timing_basis(sums->timed->method), capacity_basis(sums->timed));
    json_open_object(json, "estimate");
    json_text(json, "method",
              sums->timed->method == TIMING_CLOCK      ? "clock"
              : sums->timed->method == TIMING_BARRIERS ? "barriers"
                                                       : "isolated");
    json_text(json, "basis", basis);
    json_uint(json, "measured_ns", rounded(sums->measured));
    gain_write_json(json, "gain", &sums->gain);
    json_close_object(json);
    free(basis);
}

void site_cost_write_json(Json *json, const SiteCost *cost) {
    json_uint(json, "barriers", cost->barriers);
    json_uint(json, "positions", rounded(cost->positions));
    if (cost->has_idle)
        json_uint(json, "measured_idle_ns", rounded(cost->idle));
    if (cost->has_gain)
        gain_write_json(json, "gain", &cost->gain);
}

// Each study has its sites ranked, so this merges them.
static void write_costs(Tables *tables, Studies studies) {
    uint32_t *next = NEW_ARRAY(uint32_t, studies.count + 1);
    json_open_array(tables->json, "costs");
    while (next) {
        const SiteCost *worst = nullptr;
        uint32_t from = 0;
        for (uint32_t i = 0; i < studies.count; i++) {
            const Study *study = &studies.items[i];
            const SiteCost *cost =
                next[i] < study->sites.count ? &study->sites.items[next[i]] : nullptr;
            if (cost && cost->removable && (!worst || site_cost_compare(cost, worst) < 0)) {
                worst = cost;
                from = i;
            }
        }
        if (!worst)
            break;
        next[from]++;
        json_open_object(tables->json, nullptr);
        json_index(tables->json, "site", tables_site(tables, worst->site));
        json_uint(tables->json, "removable", worst->removable);
        site_cost_write_json(tables->json, worst);
        json_close_object(tables->json);
    }
    json_close_array(tables->json);
    free(next);
}

void summary_write_sections(Json *json, Studies studies) {
    Tables tables = {json};
    json_open_array(json, "graphs");
    for (uint32_t i = 0; i < studies.count; i++) {
        tables.study = &studies.items[i];
        graphs_write_json(&tables);
        tables.first_shader += tables.study->trace->shaders.count;
        tables.first_resource += tables.study->trace->resources.count;
    }
    json_close_array(json);
    Sums sums = sums_of(studies);
    json_open_object(json, "audit");
    write_coverage(json, &sums);
    json_open_object(json, "barriers");
    json_uint(json, "audited", sums.barriers);
    for (int verdict = 0; verdict < VERDICT_COUNT; verdict++)
        json_uint(json, verdict_name((Verdict)verdict), sums.verdicts[verdict]);
    json_close_object(json);
    write_costs(&tables, studies);
    if (sums.timed)
        write_estimate(json, &sums);
    tables_finish(&tables, studies.items, studies.count);
    json_close_object(json);
}

void gain_print(FILE *file, const Gain *gain) {
    double likely = gain->ns[GAIN_LIKELY];
    DurationText low = duration_text(MIN(gain->ns[GAIN_LOW], likely));
    DurationText high = duration_text(MAX(gain->ns[GAIN_HIGH], likely));
    fprintf(file, "an estimated %s", duration_text(likely).text);
    if (strcmp(low.text, high.text) != 0)
        fprintf(file, " (%s to %s)", low.text, high.text);
}

void summary_print(FILE *file, Studies studies) {
    Sums sums = sums_of(studies);
    if (!sums.barriers && !sums.has_failed)
        return;
    fprintf(file, "\n  %" PRIu64 " of %" PRIu64 " recorded barrier%s can be dropped",
            sums.verdicts[VERDICT_REMOVABLE], sums.barriers, plural(sums.barriers));
    if (sums.timed && sums.gain.ns[GAIN_HIGH] >= 1) {
        fputs(", saving ", file);
        gain_print(file, &sums.gain);
        fprintf(file, " of %s measured", duration_text(sums.measured).text);
    }
    if (!is_whole_run(&sums)) {
        fputs("\n  ", file);
        print_coverage(file, &sums);
    }
}
