// Cuts the captured submissions into graphs, so that a frame or token that repeats is shown once.
#include "audit/study.h"

// Below these, repeats are few enough to be shown one by one.
enum { MIN_REPEATS = 4, MIN_FOLDED_COMMANDS = 64, MAX_PERIODS_TRIED = 32 };

typedef struct {
    Study *study;
    uint32_t *next_same; // By submission: the next one of its shape, or NO_INDEX.
    uint32_t *tally;     // By shape; all 0 between uses.
    Index shown;         // The repeating graphs so far, by their shapes in any order.
} Folder;

// Submissions that repeat with a period.
typedef struct {
    uint32_t period, length;
} Cycle;

static uint32_t shape_index(const Study *study, uint32_t submission) {
    return submission_at(study, submission)->run.shape;
}

static bool is_frequent(const Study *study, uint32_t submission) {
    return shape_of(study, submission)->count >= MIN_REPEATS;
}

// How often the run had all of these submissions.
static uint64_t count_of(const Folder *folder, Span submissions) {
    uint64_t count = UINT64_MAX;
    EACH_IN(i, submissions)
    folder->tally[shape_index(folder->study, i)]++;
    EACH_IN(i, submissions)
    count = MIN(count,
                shape_of(folder->study, i)->count / folder->tally[shape_index(folder->study, i)]);
    EACH_IN(i, submissions)
    folder->tally[shape_index(folder->study, i)] = 0;
    return count;
}

static bool is_worth_folding(const Folder *folder, Span submissions) {
    uint64_t commands = 0, count = count_of(folder, submissions);
    EACH_IN(i, submissions)
    commands += folder->study->submissions[i].commands.count;
    return count >= MIN_REPEATS && commands * count >= MIN_FOLDED_COMMANDS;
}

static void add_graph(Folder *folder, Span submissions, bool repeats, bool is_periodic) {
    Study *study = folder->study;
    uint64_t key = 0;
    EACH_IN(i, submissions)
    key += hash_mix(1, shape_index(study, i));
    if (!submissions.count || (repeats && index_find(&folder->shown, key) != NO_INDEX))
        return;
    if (repeats)
        (void)index_set(&folder->shown, key, 0);
    Span first = study->submissions[submissions.first].commands;
    Span last = study->submissions[submissions.first + submissions.count - 1].commands;
    (void)STUDY_PUSH(
        study, study->graphs,
        (StudiedGraph){{study->trace->device, repeats ? count_of(folder, submissions) : 1},
                       submissions,
                       {first.first, last.first + last.count - first.first},
                       .is_periodic = is_periodic});
}

// The longest cycle that starts at `first`. The end of the capture may cut its second round short.
static Cycle find_cycle(const Folder *folder, uint32_t first, uint32_t end) {
    const Study *study = folder->study;
    Cycle best = {};
    uint32_t repeat = folder->next_same[first];
    for (int tried = 0; repeat < end && tried < MAX_PERIODS_TRIED && first + best.length < end;
         tried++, repeat = folder->next_same[repeat]) {
        if (best.period && repeat < first + best.length && (repeat - first) % best.period == 0)
            continue;
        uint32_t matched = 0;
        while (repeat + matched < end &&
               shape_index(study, first + matched) == shape_index(study, repeat + matched))
            matched++;
        if ((matched >= repeat - first || repeat + matched == end) &&
            repeat + matched - first > best.length)
            best = (Cycle){repeat - first, repeat + matched - first};
    }
    return best;
}

static bool is_whole(const Study *study, uint32_t submission) {
    return study->submissions[submission].commands.count >=
           shape_of(study, submission)->command_count;
}

// The last whole round, as it is warm; from where the device was idle or a frame began, if any.
static uint32_t choose_round(const Study *study, uint32_t first, Cycle cycle) {
    uint32_t end = first + cycle.length;
    end -= cycle.length > cycle.period && !is_whole(study, end - 1);
    uint32_t latest = end - cycle.period, aligned = latest - (latest - first) % cycle.period;
    if (submission_at(study, aligned)->starts_afresh)
        return aligned;
    for (uint32_t start = latest + 1; start-- > first && start + cycle.period > latest;)
        if (submission_at(study, start)->starts_afresh)
            return start;
    return aligned;
}

// Folds a run of frequent submissions. `*plain` is the first that is in no graph yet.
static void fold_frequent(Folder *folder, uint32_t first, uint32_t end, uint32_t *plain) {
    uint32_t rest = first; // Frequent, but in no cycle.
    for (uint32_t at = first; at <= end && !folder->study->failed;) {
        Cycle cycle = at < end ? find_cycle(folder, at, end) : (Cycle){};
        if (at < end && !(cycle.length && is_worth_folding(folder, (Span){at, cycle.period}))) {
            at += MAX(cycle.period, 1);
            continue;
        }
        if (rest < at && is_worth_folding(folder, (Span){rest, at - rest})) {
            add_graph(folder, (Span){*plain, rest - *plain}, false, false);
            add_graph(folder, (Span){rest, at - rest}, true, false);
            *plain = at;
        }
        if (at == end)
            return;
        add_graph(folder, (Span){*plain, at - *plain}, false, false);
        uint32_t shown = choose_round(folder->study, at, cycle);
        add_graph(folder, (Span){shown, cycle.period}, true, shown >= at + cycle.period);
        *plain = rest = at += cycle.length;
    }
}

static void fold_all(Folder *folder) {
    const Study *study = folder->study;
    uint32_t count = study->submission_count, plain = 0;
    for (uint32_t i = count; i--;) {
        uint32_t *later = &folder->tally[shape_index(study, i)];
        folder->next_same[i] = *later ? *later : NO_INDEX;
        *later = i;
    }
    memset(folder->tally, 0, study->trace->shapes.count * sizeof(uint32_t));
    for (uint32_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && !submission_at(study, end)->follows_hole &&
                              is_frequent(study, end) == is_frequent(study, first);)
            end++;
        if (is_frequent(study, first))
            fold_frequent(folder, first, end, &plain);
        if (end == count || submission_at(study, end)->follows_hole) {
            add_graph(folder, (Span){plain, end - plain}, false, false);
            plain = end;
        }
    }
}

void study_fold(Study *study) {
    Folder folder = {study, NEW_ARRAY(uint32_t, study->submission_count + 1),
                     NEW_ARRAY(uint32_t, study->trace->shapes.count + 1)};
    study->failed |= !folder.next_same || !folder.tally;
    if (!study->failed)
        fold_all(&folder);
    index_free(&folder.shown);
    free(folder.next_same);
    free(folder.tally);
}
