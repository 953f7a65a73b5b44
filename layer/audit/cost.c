// Estimates what barriers cost, from measured times.
//
// A *phase* is the work between two barrier positions. Dropping a position saves the idle time
// measured there, and merges two phases. Merged work takes as long as its longest part, or as long
// as the whole device needs for all of it if that is more.
#include "audit/study.h"
#include "audit/times.h"

// How long the whole device is taken up, in each of the three cases of a Gain.
typedef struct {
    double longest;
    double busy[GAIN_COUNT];
} Load;

typedef struct {
    Span steps;        // From its first work to its last.
    uint32_t position; // The first barrier before it, or NO_INDEX.
    double start, end;
    Load load;
    bool is_removable;          // The position before it.
    bool is_timed, is_complete; // Some, and all, of its work was measured.
} Phase;

typedef struct {
    Study *study;
    SubmissionFact *fact;
    Sample sample;
    uint32_t timed_count;
    Load *loads; // By command.
    VEC(Phase) phases;
    VEC(double) idles;
} Model;

// The layer links no math library. Newton's method, for a value between 0 and 1.
static double square_root(double value) {
    double root = 1;
    for (int i = 0; i < 24; i++)
        root = (root + value / root) / 2;
    return root;
}

// How full `slots` are on average while `items` pass through them in rounds.
static double fullness(uint64_t items, uint64_t slots) {
    uint64_t rounds = (items + slots - 1) / slots;
    return (double)items / (double)(rounds * slots);
}

// The share of the device that a dispatch takes. Timing does not tell whether one workgroup keeps
// its core busy, or only as many as the core can hold do, so these are the two bounds.
static void find_shares(const Trace *trace, const Step *step, double shares[GAIN_COUNT]) {
    const Capacity *capacity = &trace->capacity;
    uint64_t groups = (uint64_t)step->groups[0] * step->groups[1] * step->groups[2], threads = 0;
    if (step->shader != NO_INDEX) {
        const uint32_t *size = trace->shaders.items[step->shader]->workgroup_size;
        threads = (uint64_t)size[0] * size[1] * size[2];
    }
    shares[GAIN_LOW] = shares[GAIN_LIKELY] = 1;
    shares[GAIN_HIGH] = trace->is_software;
    if (trace->is_software || !groups || !capacity->core_count)
        return;
    shares[GAIN_LOW] = shares[GAIN_LIKELY] = fullness(groups, capacity->core_count);
    if (!threads || !capacity->subgroups_per_core || !trace->subgroup_size)
        return;
    uint64_t subgroups = (threads + trace->subgroup_size - 1) / trace->subgroup_size;
    uint64_t per_core = MAX(capacity->subgroups_per_core / subgroups, 1);
    shares[GAIN_HIGH] = MIN(shares[GAIN_LOW], fullness(groups, per_core * capacity->core_count));
    shares[GAIN_LIKELY] = square_root(shares[GAIN_LOW] * shares[GAIN_HIGH]);
}

static void add_load(Load *sum, const Load *load) {
    sum->longest = MAX(sum->longest, load->longest);
    for (int i = 0; i < GAIN_COUNT; i++)
        sum->busy[i] += load->busy[i];
}

static double time_for(const Load *load, int which) {
    return MAX(load->longest, load->busy[which]);
}

static Load *load_of(const Model *model, uint32_t step) {
    return &model->loads[step - model->fact->commands.first];
}

// Both are negative if it was not measured.
static void measured(const Model *model, uint32_t step, double *start, double *end) {
    uint32_t offset = step - model->fact->commands.first;
    Interval time = offset < model->timed_count ? model->sample.commands[offset] : (Interval){};
    *start = time.end ? (double)(time.start - model->sample.origin) : -1;
    *end = time.end ? (double)(time.end - model->sample.origin) : -1;
}

// The stamp of the barrier position that `step` is in, else that end of the submission.
static double stamp_from(const Model *model, uint32_t step, int direction) {
    Span commands = model->fact->commands;
    bool has_barrier = false;
    for (; step - commands.first < commands.count && !step_is_work(step_at(model->study, step));
         step += (uint32_t)direction) {
        double start, end;
        measured(model, step, &start, &end);
        if (end >= 0)
            return end;
        has_barrier |= step_is_barrier(step_at(model->study, step));
    }
    Interval whole = model->sample.submission;
    if (has_barrier || !whole.end)
        return -1;
    return (double)((direction < 0 ? whole.start : whole.end) - model->sample.origin);
}

static void weigh_phase(const Model *model, Phase *phase) {
    const Trace *trace = model->study->trace;
    bool by_stamps = trace->method == TIMING_BARRIERS;
    double start = stamp_from(model, phase->steps.first - 1, -1);
    double end = stamp_from(model, phase->steps.first + phase->steps.count, 1);
    phase->is_complete = true;
    EACH_IN(i, phase->steps) {
        if (!step_is_work(step_at(model->study, i)))
            continue;
        if (!by_stamps)
            measured(model, i, &start, &end);
        if (start < 0 || end < start) {
            phase->is_complete = false;
            continue;
        }
        Load *load = load_of(model, i);
        find_shares(trace, step_at(model->study, i), load->busy);
        load->longest = end - start;
        for (int which = 0; which < GAIN_COUNT; which++)
            load->busy[which] *= load->longest;
        add_load(&phase->load, load);
        phase->start = phase->is_timed ? MIN(phase->start, start) : start;
        phase->end = MAX(phase->end, end);
        phase->is_timed = model->study->costs[i].is_placed = true;
    }
}

// Work that ran together cannot have kept the device busy for longer than it took.
static void cap_phase(const Model *model, Phase *phase) {
    double length = phase->end - phase->start;
    for (int which = 0; which < GAIN_COUNT; which++) {
        if (phase->load.busy[which] <= length)
            continue;
        EACH_IN(i, phase->steps)
        load_of(model, i)->busy[which] *= length / phase->load.busy[which];
        phase->load.busy[which] = length;
    }
    phase->load.longest = length;
}

static void find_phases(Model *model) {
    Study *study = model->study;
    Phase next = {.position = NO_INDEX, .is_removable = true};
    model->phases.count = 0;
    EACH_IN(i, model->fact->commands) {
        const Step *step = step_at(study, i);
        if (step_is_barrier(step)) {
            next.position = MIN(next.position, i);
            next.is_removable &= !recorded_of(study, i)->kept_for;
        } else if (step_is_work(step)) {
            next.steps.first = i;
            if ((next.position != NO_INDEX || !model->phases.count) &&
                !STUDY_PUSH(study, model->phases, next))
                return;
            Span *steps = &model->phases.items[model->phases.count - 1].steps;
            steps->count = i + 1 - steps->first;
            next = (Phase){.position = NO_INDEX, .is_removable = true};
        }
    }
    VEC_EACH (phase, model->phases) {
        weigh_phase(model, phase);
        if (study->trace->method != TIMING_ISOLATED)
            cap_phase(model, phase);
    }
}

// Lays a command out in merged work that starts at `start`, after `*busy` of it has been placed.
static void place(const Load *load, double start, double length, double *busy, double span[2]) {
    span[0] = start + MAX(0, MIN(*busy, length - load->longest));
    span[1] = span[0] + load->longest;
    *busy += load->busy[GAIN_LIKELY];
}

// Work that ran alone has no place in time as the application would have run it.
static double length_as_run(const Model *model, const Phase *phase) {
    return model->study->trace->method == TIMING_ISOLATED ? time_for(&phase->load, GAIN_LIKELY)
                                                          : phase->end - phase->start;
}

static double gap_before(const Model *model, const Phase *phase, const Phase *last_timed) {
    return last_timed && model->study->trace->method != TIMING_ISOLATED
               ? MAX(0, phase->start - last_timed->end)
               : 0;
}

static void place_merged(const Model *model, const Phase *first, const Phase *end, double start,
                         double length) {
    double busy = 0;
    for (const Phase *phase = first; phase < end; phase++)
        EACH_IN(i, phase->steps)
    place(load_of(model, i), start, length, &busy, model->study->costs[i].relaxed);
}

static void price_position(const Model *model, const Phase *phase, Load *merged, double idle) {
    StepCost *cost = &model->study->costs[phase->position];
    Load before = *merged;
    add_load(merged, &phase->load);
    for (int which = 0; which < GAIN_COUNT; which++) {
        cost->gain.ns[which] = idle + time_for(&before, which) + time_for(&phase->load, which) -
                               time_for(merged, which);
        model->fact->gain.ns[which] += cost->gain.ns[which];
    }
    cost->has_gain = true;
}

static void estimate_relaxed(Model *model) {
    const Phase *first = model->phases.items, *last_timed = nullptr;
    Load merged = {};
    double start = 0, as_run = 0, untimed = 0;
    model->idles.count = 0;
    VEC_EACH (phase, model->phases) {
        double gap = phase->is_timed ? gap_before(model, phase, last_timed) : 0;
        // A gap next to work that was not timed may hold that work.
        bool is_idle = model->study->trace->method == TIMING_CLOCK && last_timed &&
                       last_timed == phase - 1 && last_timed->is_complete && phase->is_complete;
        if (is_idle) {
            (void)VEC_PUSH(model->idles, gap);
            model->study->costs[phase->position].idle = gap;
            model->study->costs[phase->position].has_idle = true;
        }
        untimed += is_idle ? 0 : gap;
        if (phase != first && phase->is_removable && phase->is_timed && last_timed) {
            price_position(model, phase, &merged, is_idle ? gap : 0);
            start += is_idle ? 0 : gap;
        } else if (!phase->is_removable || !last_timed) {
            place_merged(model, first, phase, start, time_for(&merged, GAIN_LIKELY));
            start += time_for(&merged, GAIN_LIKELY) + gap;
            first = phase;
            merged = phase->load;
        }
        as_run += phase->is_timed ? gap + length_as_run(model, phase) : 0;
        last_timed = phase->is_timed ? phase : last_timed;
    }
    place_merged(model, first, model->phases.items + model->phases.count, start,
                 time_for(&merged, GAIN_LIKELY));
    model->fact->is_timed = last_timed;
    model->fact->measured = as_run;
    for (int which = 0; which < GAIN_COUNT; which++)
        model->fact->reordered_gain.ns[which] = as_run - untimed;
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

typedef struct {
    Load load;
    double start, busy;
} Wave;

// Each position that remains is given the median of the idle times that were measured.
static void estimate_reordered(Model *model) {
    Study *study = model->study;
    uint32_t lowest = NO_INDEX, count = model->fact->positions.reordered + 1;
    EACH_IN(i, model->fact->commands)
    if (study->costs[i].is_placed)
        lowest = MIN(lowest, study->facts[i].wave);
    Wave *waves = NEW_ARRAY(Wave, count);
    if (!waves) {
        study->failed = true;
        return;
    }
    EACH_IN(i, model->fact->commands)
    if (study->costs[i].is_placed)
        add_load(&waves[study->facts[i].wave - lowest].load, load_of(model, i));
    double idle = 0, start = 0, *gains = model->fact->reordered_gain.ns;
    if (model->idles.count) {
        qsort(model->idles.items, model->idles.count, sizeof(double), compare_doubles);
        idle = model->idles.items[model->idles.count / 2];
    }
    for (uint32_t i = 0; i < count; i++) {
        double gap = i && waves[i].load.longest > 0 ? idle : 0;
        waves[i].start = start + gap;
        start += gap + time_for(&waves[i].load, GAIN_LIKELY);
        for (int which = 0; which < GAIN_COUNT; which++)
            gains[which] -= gap + time_for(&waves[i].load, which);
    }
    for (int which = 0; which < GAIN_COUNT; which++)
        gains[which] = MAX(gains[which], model->fact->gain.ns[which]);
    EACH_IN(i, model->fact->commands) {
        Wave *wave = study->costs[i].is_placed ? &waves[study->facts[i].wave - lowest] : nullptr;
        if (wave)
            place(load_of(model, i), wave->start, time_for(&wave->load, GAIN_LIKELY), &wave->busy,
                  study->costs[i].reordered);
    }
    free(waves);
}

void study_estimate_costs(Study *study) {
    // The other modes change the barriers, so their times are not those of the graph.
    if (study->trace->method == TIMING_HOST || settings.mode != MODE_REPORT)
        return;
    study->costs = NEW_ARRAY(StepCost, study->step_count + 1);
    Load *loads = NEW_ARRAY(Load, study->step_count + 1);
    study->failed |= !study->costs || !loads;
    Model model = {study};
    for (uint32_t i = 0; i < study->submission_count && !study->failed; i++) {
        model.fact = &study->submissions[i];
        model.sample = times_typical(shape_of(study, i));
        model.timed_count = shape_of(study, i)->command_count;
        model.loads = loads + model.fact->commands.first;
        if (!model.sample.commands)
            continue;
        find_phases(&model);
        if (!model.phases.count)
            continue;
        estimate_relaxed(&model);
        estimate_reordered(&model);
    }
    VEC_FREE(model.phases);
    VEC_FREE(model.idles);
    free(loads);
}
