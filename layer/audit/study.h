// What is worked out from one trace. Each stage fills its part, in the order of this file.
#pragma once

#include "audit/trace.h"

typedef enum { BY_NOTHING, BY_BARRIER, BY_EVENT, BY_CHAIN, BY_SEMAPHORE, BY_HOST_WAIT } OrderedBy;

// Two accesses that need an order.
typedef struct {
    Range range;
    uint32_t from, to; // Steps.
    uint32_t resource;
    uint32_t ranged;  // Links to the buffer and image barriers that have covered `range`.
    uint32_t support; // The barrier or wait that orders it, or NO_INDEX.
    uint8_t from_class, to_class;
    uint8_t kind, by;
    bool is_ordered; // As the application recorded it.
} Conflict;

// A list, newest first, whose tail other lists may share. Link 0 is the empty list.
typedef struct {
    uint32_t step, item; // `item` is an access or a dependency.
    uint32_t next;
    uint32_t next_unlike; // Skips the accesses that conflict with just what this one does.
} Link;

typedef enum {
    VERDICT_REMOVABLE,
    VERDICT_NEEDED,
    VERDICT_PINNED,
    VERDICT_RACE,
    VERDICT_UNRESOLVED,
    VERDICT_UNSEEN,
    VERDICT_COUNT
} Verdict;

// Why a barrier stays: BIT(verdict), or this one for a part in a chain.
enum { KEPT_FOR_CHAIN = 1 << VERDICT_COUNT };

// The masks that would do for a barrier.
typedef struct {
    ClassMask earlier, later;
    bool needs_memory;
} Need;

// A recorded barrier command.
typedef struct {
    uint32_t step; // Its first execution, or NO_INDEX.
    uint8_t kept_for;
    bool stands_alone; // It is the only barrier between the two sides of a conflict.
    Need need;
} Recorded;

enum { GAIN_LOW, GAIN_LIKELY, GAIN_HIGH, GAIN_COUNT };

typedef struct {
    double ns[GAIN_COUNT];
} Gain;

typedef enum { AS_RECORDED, AS_RELAXED, SCHEDULE_COUNT } Schedule;

// What is known of one step.
typedef struct {
    Span conflicts;                   // Those that it is the later side of.
    uint64_t follows[SCHEDULE_COUNT]; // It starts after its queue's dispatches before this.
    uint32_t wave;                    // Its level if its submission were reordered.
    uint32_t id;                      // In its graph, or NO_INDEX: a node's id,
    uint32_t barrier_id;              // and a barrier's.
} Fact;

// What the cost model makes of one step, in nanoseconds from the start of its submission.
typedef struct {
    double relaxed[2], reordered[2];
    double idle; // These two are for the first barrier of a position that would go.
    Gain gain;
    bool is_placed, has_idle, has_gain;
} StepCost;

typedef struct {
    uint32_t now, without_removable, fewest, reordered;
} Positions;

typedef struct {
    Span commands; // As far as they were studied.
    Span follows;  // In Study.follows: by queue, its dispatches follow those before this position.
    Positions positions;
    double measured;
    Gain gain, reordered_gain;
    bool is_timed;
} SubmissionFact;

typedef struct {
    Conflict conflict; // Stands for all of its kind between its two nodes.
    bool is_incoming;
} Edge;

enum { OVERLAP_FREE, OVERLAP_BARRIER, OVERLAP_REORDER, OVERLAP_REUSE, OVERLAP_TRUE, OVERLAP_COUNT };

typedef struct {
    uint32_t step;
    uint32_t relaxed_from;
    uint8_t overlap[OVERLAP_COUNT];
} NodeDetail;

typedef struct {
    Graph graph;
    Span submissions, steps;
    GraphNode *nodes;
    NodeDetail *details;
    VEC(Edge) edges;
    VEC(uint32_t) critical_path; // From its end.
    double critical_path_ns;
    uint32_t levels;
    bool is_periodic; // The submissions before it are a repeat of it.
    bool has_race;
    bool has_unknown_work; // Unresolved work or draws.
} StudiedGraph;

// The barriers of one call site.
typedef struct SiteCost {
    SiteId site;
    uint32_t barriers, removable, broad;
    double positions, idle; // Over the whole run, as is the gain.
    Gain gain;
    Need need; // Of the broad ones.
    bool has_idle, has_gain, must_stay_broad;
} SiteCost;

typedef struct {
    const Trace *trace;
    uint32_t step_count, submission_count, recorded_count; // The trace may have grown since.
    uint32_t dropped_commands; // Of the last submission, left out as the conflicts were too many.
    Fact *facts;
    uint32_t *known_edges;    // Scratch space that the graphs share.
    uint32_t *dropped_before; // By step: how many executions of removable barriers precede it.
    SubmissionFact *submissions;
    Recorded *recorded;
    VEC(Conflict) conflicts;
    VEC(Link) links;
    VEC(uint64_t) follows;
    StepCost *costs; // Null without device timing.
    VEC(SiteCost) sites;
    VEC(StudiedGraph) graphs;
    uint32_t verdicts[VERDICT_COUNT];
    bool failed; // Memory ran out: nothing is claimed.
} Study;

#define STUDY_PUSH(study, vec, ...) (VEC_PUSH(vec, __VA_ARGS__) || !((study)->failed = true))

static inline const Step *step_at(const Study *study, uint32_t index) {
    return &study->trace->steps.items[index];
}

static inline const Submission *submission_at(const Study *study, uint32_t index) {
    return &study->trace->submissions.items[index];
}

static inline const Shape *shape_of(const Study *study, uint32_t submission) {
    return &study->trace->shapes.items[submission_at(study, submission)->run.shape];
}

// How many of the run's submissions a captured one stands for.
static inline double submission_weight(const Study *study, uint32_t submission) {
    return (double)shape_of(study, submission)->count / shape_of(study, submission)->captured;
}

static inline Recorded *recorded_of(const Study *study, uint32_t step) {
    return &study->recorded[step_at(study, step)->recorded];
}

static inline Verdict verdict_of(const Recorded *recorded) {
    if (recorded->kept_for & BIT(VERDICT_PINNED))
        return VERDICT_PINNED;
    if (recorded->kept_for & KEPT_FOR_CHAIN)
        return VERDICT_NEEDED;
    return recorded->kept_for ? (Verdict)__builtin_ctz(recorded->kept_for) : VERDICT_REMOVABLE;
}

static inline void gain_add(Gain *sum, const Gain *gain, double weight) {
    for (int which = 0; which < GAIN_COUNT; which++)
        sum->ns[which] += weight * gain->ns[which];
}

const char *verdict_name(Verdict verdict);
int site_cost_compare(const void *left, const void *right); // The more wasteful comes first.

void study_find_conflicts(Study *study);
void study_judge_barriers(Study *study);
void study_count_positions(Study *study);
void study_estimate_costs(Study *study);
void study_rank_sites(Study *study);
void study_fold(Study *study);
void study_build_graph(Study *study, StudiedGraph *graph);
// The id of the graph's first node at or after `position`.
uint32_t graph_node_at(const Study *study, const StudiedGraph *graph, uint64_t position);

// All of the above. Free the result with study_free().
Study study_trace(const Trace *trace);
void study_free(Study *study);
