#include "report/barrier_findings.h"

#include "audit/audit.h"
#include "audit/summary.h"
#include "base/duration.h"
#include "base/memory_file.h"
#include "report/gap.h"
#include "state/suppress.h"

enum { MAX_OF_A_KIND = 100, SITES_IN_SUMMARY = 3 };

typedef struct {
    const char *kind;
    bool is_removable;
    Json *json;
    FILE *summary;
    uint32_t count;
} Listing;

static Cure cure_of(const SiteCost *cost) {
    return (Cure){cost->need.earlier, cost->need.later, cost->need.needs_memory};
}

static void print_title(FILE *file, const Listing *listing, const SiteCost *cost) {
    uint32_t count = listing->is_removable ? cost->removable : cost->broad;
    if (cost->barriers == 1)
        fputs("the barrier", file);
    else if (count == cost->barriers)
        fprintf(file, "all %u barriers", count);
    else
        fprintf(file, "%u of the %u barriers", count, cost->barriers);
    fprintf(file, " at %s", site_text(cost->site));
    // One helper often records the barriers of many callers.
    const SiteFrame *frames;
    if (site_frames(cost->site, &frames) > 1 && frames[1].function &&
        frames[0].module == frames[1].module)
        fprintf(file, ", called from %s,", frames[1].function);
    fputc(' ', file);
    if (listing->is_removable)
        fputs(count == 1 ? "protects nothing" : "protect nothing", file);
    else
        fputs(count == 1 ? "is broader than needed" : "are broader than needed", file);
}

static void print_removable(FILE *file, const SiteCost *cost) {
    fputs("\n  In the audited part of the run, every dependency stays ordered without all the "
          "removable barriers.",
          file);
    if (cost->positions < 0.5) {
        fputs("\n  Each stands next to another barrier, so it costs the device little.", file);
    } else if (!cost->has_gain) {
        fputs("\n  VKDEPS_TIMING=clock estimates the gain, and VKDEPS_MODE=relax measures it.",
              file);
    } else {
        fputs("\n  Over the whole run, dropping them saves ", file);
        gain_print(file, &cost->gain);
        if (cost->has_idle)
            fprintf(file, ", with %s measured idle", duration_text(cost->idle).text);
        fputs(". VKDEPS_MODE=relax measures the gain.", file);
    }
}

static void print_broad(FILE *file, const SiteCost *cost) {
    MemoryFile code;
    if (memory_file_open(&code))
        cure_print_code(code.file, cure_of(cost));
    fputs("\n  In the audited part of the run, this would order all that depends on it:\n    ",
          file);
    for (const char *at = memory_file_close(&code); at && *at; at++)
        fprintf(file, *at == '\n' ? "%c    " : "%c", *at);
    free(code.text);
}

static void write_texts(const Listing *listing, const SiteCost *cost) {
    for (int is_whole = 0; is_whole < 2; is_whole++) {
        MemoryFile text;
        if (memory_file_open(&text)) {
            print_title(text.file, listing, cost);
            if (is_whole)
                (listing->is_removable ? print_removable : print_broad)(text.file, cost);
        }
        json_text(listing->json, is_whole ? "message" : "title", memory_file_close(&text));
        free(text.text);
    }
}

static void list_site(void *context, uint32_t device, const SiteCost *cost) {
    Listing *listing = context;
    Json *json = listing->json;
    uint32_t count = listing->is_removable ? cost->removable : cost->broad;
    if (!count || listing->count == (json ? MAX_OF_A_KIND : SITES_IN_SUMMARY))
        return;
    uint64_t fingerprint = hash_mix(hash_text(0, listing->kind), site_fingerprint(cost->site));
    if (finding_is_suppressed(listing->kind, fingerprint) || site_is_suppressed(cost->site))
        return;
    listing->count++;
    if (!json) {
        fputs("\n  ", listing->summary);
        print_title(listing->summary, listing, cost);
        return;
    }
    json_open_object(json, nullptr);
    json_text(json, "kind", listing->kind);
    json_uint(json, "count", count);
    json_hex(json, "fingerprint", fingerprint);
    write_texts(listing, cost);
    json_uint(json, "device", device);
    site_write_json(json, "site", cost->site);
    if (listing->is_removable) {
        site_cost_write_json(json, cost);
    } else {
        json_open_object(json, "barrier");
        cure_write_masks(json, cure_of(cost));
        json_close_object(json);
    }
    json_close_object(json);
}

static void write_findings(Json *json) {
    audit_each_site(list_site, &(Listing){"removable_barrier", true, json});
    audit_each_site(list_site, &(Listing){"broad_barrier", false, json});
}

static void summarize(FILE *file) {
    audit_summarize(file);
    audit_each_site(list_site, &(Listing){"removable_barrier", true, .summary = file});
}

const ReportPart audit_part = {audit_prepare,        audit_write_totals, write_findings,
                               audit_write_sections, summarize,          audit_restart};
