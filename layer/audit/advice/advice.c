#include "audit/advice/advice.h"

#include <utlist.h>

#include "audit/advice/adviser.h"
#include "audit/audit.h"

enum { FIRST_CREDIT = 8192, MAX_COMPILED = 4096, ADVICE_IN_SUMMARY = 5 };

static Lock list_lock = LOCK_INITIALIZER;
static Adviser *advisers;

// Runs the statement that follows with each `adviser` locked.
#define WITH_EACH_ADVISER(...)                                                \
    do {                                                                      \
        lock_acquire(&list_lock);                                             \
        for (Adviser *adviser = advisers; adviser; adviser = adviser->next) { \
            lock_acquire(&adviser->lock);                                     \
            __VA_ARGS__;                                                      \
            lock_release(&adviser->lock);                                     \
        }                                                                     \
        lock_release(&list_lock);                                             \
    } while (0)

static void notify(void *context, Device *device, const Notice *notice) {
    Adviser *adviser = context;
    if (notice->type != NOTICE_EXECUTION && notice->type != NOTICE_HOST_WAITED)
        return;
    lock_acquire(&adviser->lock);
    if (notice->type == NOTICE_EXECUTION) {
        pipelines_add_execution(adviser, device, notice->execution);
        stalls_add_execution(adviser, notice->batch, notice->execution);
    } else {
        stalls_add_wait(adviser, device, notice->host_call);
    }
    lock_release(&adviser->lock);
}

void advice_attach(Device *device) {
    Adviser *adviser = NEW(Adviser);
    if (!adviser || !VEC_PUSH(device->listeners, (Listener){notify, adviser})) {
        free(adviser);
        return;
    }
    lock_init(&adviser->lock);
    adviser->device = device->number;
    adviser->cores = device->cores;
    adviser->is_software = device->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    adviser->credit = FIRST_CREDIT;
    lock_acquire(&list_lock);
    LL_APPEND(advisers, adviser);
    lock_release(&list_lock);
}

void advice_restart() {
    [[maybe_unused]] static Adviser *volatile parents; // Still reachable, for leak checkers.
    parents = advisers;
    advisers = nullptr;
    lock_init(&list_lock);
}

static bool keep_compiled(Adviser *adviser, uint64_t hash, const Compiled *compiled) {
    CompiledShader *entry;
    HASH_FIND(hh, adviser->compiled, &hash, sizeof hash, entry);
    if (entry || HASH_COUNT(adviser->compiled) >= MAX_COMPILED || !(entry = NEW(CompiledShader)))
        return false;
    *entry = (CompiledShader){hash, *compiled};
    HASH_ADD(hh, adviser->compiled, hash, sizeof hash, entry);
    if (entry->hh.tbl)
        return true;
    free(entry);
    return false;
}

void advice_add_compiled(Device *device, const Shader *shader, Compiled *compiled) {
    bool is_kept = false;
    WITH_EACH_ADVISER(is_kept |= adviser->device == device->number &&
                                 keep_compiled(adviser, shader->analysis->hash, compiled));
    if (!is_kept)
        VEC_FREE(compiled->statistics);
}

static void add_graph(void *, const Graph *graph) {
    WITH_EACH_ADVISER(if (adviser->device == graph->device) stakes_add_graph(adviser, graph));
}

static int by_stake(const void *left, const void *right) {
    const Advice *a = left, *b = right;
    if (a->at_stake_ns != b->at_stake_ns)
        return a->at_stake_ns < b->at_stake_ns ? 1 : -1;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    return (a->count < b->count) - (a->count > b->count);
}

static void rank(Adviser *adviser) {
    stalls_prepare(adviser);
    stakes_extrapolate(adviser);
    if (adviser->advice.count)
        qsort(adviser->advice.items, adviser->advice.count, sizeof(Advice), by_stake);
}

void advice_prepare() {
    WITH_EACH_ADVISER(pipelines_prepare(adviser); stakes_clear(adviser));
    audit_each_graph(add_graph, nullptr);
    WITH_EACH_ADVISER(rank(adviser));
}

static bool is_shown(const Advice *advice) {
    return !advice->is_suppressed && advice->title && advice->evidence && advice->cure;
}

void advice_write_findings(Json *json) {
    WITH_EACH_ADVISER(VEC_EACH (advice, adviser->advice) if (is_shown(advice))
                          advice_write_json(json, advice));
}

void advice_write_sections(Json *json) {
    json_open_array(json, "pipelines");
    WITH_EACH_ADVISER(pipelines_write_json(json, adviser));
    json_close_array(json);
    json_open_array(json, "timelines");
    WITH_EACH_ADVISER(stalls_write_json(json, adviser));
    json_close_array(json);
}

void advice_summarize(FILE *file) {
    uint32_t lines = 0;
    WITH_EACH_ADVISER(
        VEC_EACH (advice, adviser->advice) if (is_shown(advice) && lines++ < ADVICE_IN_SUMMARY)
            advice_print_line(file, adviser, advice));
    if (lines > ADVICE_IN_SUMMARY)
        fprintf(file, "\n  and %u more pieces of advice", lines - ADVICE_IN_SUMMARY);
}
