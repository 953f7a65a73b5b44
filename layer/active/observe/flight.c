#include "active/observe/flight.h"

#include "active/filter.h"
#include "active/observe/prediction.h"
#include "active/observe/summary.h"
#include "active/observe/windows.h"
#include "base/settings.h"
#include "state/observations.h"

static const char NO_MEMORY[] = "memory ran out";
static const char NO_TABLE[] = "the memory that VKDEPS_OBSERVE_MIB allows could not be had";
static const char UNFINISHED[] = "the host had not seen it finish";
static const char MIXED[] = "several executions of its command buffer ran together";

typedef struct {
    Visit visit;
    Owners owners;
    bool intrudes;           // A command buffer of it may mark the table of another queue.
    uint64_t intrusions;     // The table's, at submission.
    const char *omissions[]; // For each block, from windows_place().
} RunNotes;

static Flight *find_flight(const Flights *flights, uint64_t submission) {
    Flight *flight;
    HASH_FIND(hh, flights->all, &submission, sizeof submission, flight);
    return flight;
}

static Flight *need_flight(Flights *flights, const Batch *batch) {
    Flight *flight = find_flight(flights, batch->submission);
    if (flight || !(flight = NEW(Flight)))
        return flight;
    flight->submission = batch->submission;
    flight->batch = batch;
    HASH_ADD(hh, flights->all, submission, sizeof flight->submission, flight);
    if (flight->hh.tbl)
        return flight;
    free(flight);
    return nullptr;
}

static const Watch *watch_of(const Log *log, const Block *block) {
    const uint64_t *payload = log_payload(log, &log->commands.items[block->command]);
    return (const Watch *)(payload + block->cookie);
}

// Numbers differ from run to run, so that no marks can be taken for those of another. None is 0.
static uint32_t take_numbers(Flights *flights, uint32_t count) {
    uint32_t first = flights->next_dispatch;
    first = first && first <= UINT32_MAX - count ? first : 1;
    flights->next_dispatch = first + count;
    return first;
}

// Without `plan` if the shader has been destroyed.
static Watched watched_of(const Flights *flights, const Batch *batch, const Block *block) {
    const Log *log = batch->logs.items[block->execution];
    const Shader *shader = command_shader(&log->commands.items[block->command]);
    return (Watched){flights->device,
                     log,
                     log_predicted(log, block->command),
                     shader ? shader->analysis->info : nullptr,
                     shader ? shader->analysis->probes : nullptr,
                     watch_of(log, block),
                     flights->has_odd_samplers,
                     (const ObserveBlock *)block->data,
                     block->is_shared};
}

// On one queue, a shared block at least has all the marks of its executions.
static bool may_lose_marks(const Flights *flights, const Block *block) {
    return block->is_shared && flights->tables.each.count > 1;
}

static bool is_fillable(const Flights *flights, const Batch *batch, const Block *block) {
    return block->data && !may_lose_marks(flights, block) &&
           command_shader(&batch->logs.items[block->execution]->commands.items[block->command]);
}

static void fill_blocks(Flights *flights, const Batch *batch, const Run *run, RunNotes *notes) {
    VEC_EACH (block, run->blocks) {
        notes->intrudes |= block->is_shared;
        const ProbeTable *probes =
            is_fillable(flights, batch, block) ? watched_of(flights, batch, block).probes : nullptr;
        notes->visit.has_sparse |= probes && probes->has_sparse;
    }
    for (uint32_t i = 0; i < run->blocks.count; i++) {
        const Block *block = &run->blocks.items[i];
        ObserveBlock *parameters = (ObserveBlock *)block->data;
        if (!is_fillable(flights, batch, block) || parameters->dispatch)
            continue;
        Watched watched = watched_of(flights, batch, block);
        parameters->watched = ~watched.watch->skipped;
        parameters->dispatch = notes->owners.first_dispatch + i;
        notes->omissions[i] =
            windows_place(&watched, &flights->constants, &notes->visit, &notes->owners, parameters);
    }
    VEC_EACH (block, run->blocks)
        if (notes->visit.has_sparse && is_fillable(flights, batch, block))
            visit_place_sparse(&notes->visit, (ObserveBlock *)block->data);
}

// A command buffer that runs on two queues at once may read the other's block, and so mark the
// other's table. Until it has finished, and the table has been cleared, that is not to be trusted.
static void intrude(Flights *flights, const Table *own, bool begins) {
    VEC_EACH (each, flights->tables.each) {
        Table *table = *each;
        if (table == own)
            continue;
        table->intruders = begins ? table->intruders + 1 : MAX(table->intruders, 1) - 1;
        table->intrusions++;
        table->is_clear = false;
    }
}

void flights_fill(Flights *flights, const Batch *batch, Run *run) {
    bool has_blocks = false;
    VEC_EACH (block, run->blocks)
        has_blocks |= block->data != nullptr;
    RunNotes *notes = need_flight(flights, batch) && has_blocks
                          ? mem_new(1, sizeof *notes + run->blocks.count * sizeof(const char *))
                          : nullptr;
    if (!notes || !visit_begin(&flights->tables, run->queue, &notes->visit)) {
        free(notes);
        return;
    }
    run->user = notes;
    notes->owners = (Owners){take_numbers(flights, run->blocks.count), run->blocks.count};
    notes->intrusions = notes->visit.table->intrusions;
    fill_blocks(flights, batch, run, notes);
    if (notes->intrudes)
        intrude(flights, notes->visit.table, true);
}

void flights_record(const Flights *flights, const Run *run, VkCommandBuffer commands, bool is_end) {
    const RunNotes *notes = run->user;
    if (notes)
        visit_record(&flights->tables, &notes->visit, commands, is_end);
}

static Observation read_dispatch(Flights *flights, Flight *flight, const Block *block, Bitmap pages,
                                 const char *omission) {
    Watched watched = watched_of(flights, flight->batch, block);
    Observation seen = {block->command};
    if (!watched.plan)
        return (Observation){block->command, .unobserved = "its shader was destroyed too early"};
    uint64_t failures = mem_failure_count();
    footprint_add(&watched, pages, &flight->accesses, &seen);
    seen.unobserved = mem_failure_count() == failures ? nullptr : NO_MEMORY;
    if (omission && seen.omission != OVER_BUDGET)
        seen.omission = omission;
    if (settings.check_prediction && !seen.unobserved) {
        CommandRef ref = {watched.log, block->command, 0, flight->submission, flight->batch->queue};
        summary_count(TALLY_CHECKED, 1);
        summary_count(TALLY_WRONG,
                      !prediction_check(&watched, &ref,
                                        flight->accesses.accesses.items + seen.first, seen.count));
    }
    return seen;
}

// `failure` holds for the whole run. Null if the marks can be read.
static const char *block_failure(const Flights *flights, const Block *block, const char *failure) {
    if (!block->data)
        return block->reason ? block->reason : NO_MEMORY;
    if (may_lose_marks(flights, block))
        return MIXED;
    return ((const ObserveBlock *)block->data)->is_lost ? OVER_BUDGET : failure;
}

static void read_blocks(Flights *flights, Flight *flight, const Run *run, const Records *records,
                        const char *failure) {
    const RunNotes *notes = run->user;
    for (uint32_t i = 0; i < run->blocks.count; i++) {
        const Block *block = &run->blocks.items[i];
        if (block->cookie == COOKIE_DECLINED)
            continue;
        Outcome outcome = {block->execution,
                           {block->command, .unobserved = block_failure(flights, block, failure)}};
        if (notes && !outcome.observation.unobserved) {
            // That of the first execution, if the block is shared.
            uint32_t number =
                ((const ObserveBlock *)block->data)->dispatch - notes->owners.first_dispatch;
            outcome.observation =
                read_dispatch(flights, flight, block, pages_of(records, &flights->pages, number),
                              block->is_shared ? MIXED : notes->omissions[i]);
        }
        (void)VEC_PUSH(flight->outcomes, outcome);
    }
}

// Null, or why the run's marks cannot be read.
static const char *read_pages(Flights *flights, const Run *run, Records *records) {
    RunNotes *notes = run->user;
    flights->pages.count = 0;
    if (!notes)
        return NO_TABLE;
    const Table *table = notes->visit.table;
    if (notes->intrudes)
        intrude(flights, table, false);
    if (!visit_end(&flights->tables, &notes->visit, !run->is_lost, records))
        return OVER_BUDGET;
    if (table->intruders || table->intrusions != notes->intrusions)
        return "a command buffer ran on two queues at once";
    return pages_read(records, &notes->owners, &flights->pages) ? nullptr : NO_MEMORY;
}

void flights_collect(Flights *flights, const Run *run) {
    RunNotes *notes = run->user;
    Flight *flight = find_flight(flights, run->submission);
    Records records = {};
    const char *failure = read_pages(flights, run, &records);
    if (flight)
        read_blocks(flights, flight, run, &records, failure);
    if (notes)
        VEC_FREE(notes->owners.windows);
    free(notes);
}

// Null if nothing has come back for the dispatch.
static const Observation *take_outcome(Flight *flight, uint32_t execution, uint32_t command) {
    const Outcome *next = flight && flight->next_outcome < flight->outcomes.count
                              ? &flight->outcomes.items[flight->next_outcome]
                              : nullptr;
    if (!next || next->execution != execution || next->observation.command != command)
        return nullptr;
    flight->next_outcome++;
    return &next->observation;
}

static void note_fallback(const Flights *flights, const Command *command, const char *reason) {
    summary_add_fallback(command_shader(command), reason);
    device_lose_coverage(flights->device, "not_observed",
                         "dispatches that were left to static tracking");
}

void flights_apply(Flights *flights, const Batch *batch, Log *log) {
    Flight *flight = find_flight(flights, batch->submission);
    uint32_t execution = flight ? flight->next_execution++ : 0;
    log_restore_predictions(log);
    for (uint32_t i = 0; i < log->commands.count; i++) {
        const Command *command = &log->commands.items[i];
        if (command->kind != COMMAND_DISPATCH)
            continue;
        const Observation *seen = take_outcome(flight, execution, i);
        const char *obstacle = flights->obstacle ? flights->obstacle
                               : flight          ? UNFINISHED
                                                 : "its command buffer cannot be instrumented";
        Observation missing = {i, .unobserved = obstacle};
        if (!filter_selects(command)) {
            missing.unobserved = "the filters leave it out";
            summary_count(TALLY_FILTERED, 1);
            seen = nullptr;
        } else if ((!seen || seen->unobserved) && dispatch_is_exact(log, command)) {
            summary_count(TALLY_PREDICTED, 1);
            continue;
        } else if (!seen || seen->unobserved) {
            note_fallback(flights, command, (seen ? seen : &missing)->unobserved);
        } else if (seen->omission == OVER_BUDGET) {
            note_fallback(flights, command, OVER_BUDGET);
        } else {
            summary_count(TALLY_WATCHED, 1);
        }
        log_observe(log, seen ? seen : &missing, seen ? flight->accesses.accesses.items : nullptr);
    }
}

static void flight_free(Flight *flight) {
    VEC_FREE(flight->outcomes);
    VEC_FREE(flight->accesses.accesses);
    free(flight);
}

void flights_end_batch(Flights *flights, const Batch *batch) {
    Flight *flight = batch->logs.count ? find_flight(flights, batch->submission) : nullptr;
    if (!flight)
        return;
    HASH_DEL(flights->all, flight);
    flight_free(flight);
}

void flights_free(Flights *flights) {
    HASH_FREE(flights->all, flight_free);
    VEC_FREE(flights->pages);
    VEC_FREE(flights->constants.buffers);
    tables_free(&flights->tables);
}

bool dispatch_is_exact(const Log *log, const Command *command) {
    for (uint32_t i = 0; i < command->count; i++)
        if (!(log->accesses.items[command->first + i].flags & ACCESS_EXACT))
            return false;
    return !command->unresolved && !(command->flags & COMMAND_CONDITIONAL);
}
