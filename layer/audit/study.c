#include "audit/study.h"

// Steps past `step_count` were captured but not studied, so they count as unseen.
static void bound_submissions(Study *study) {
    for (uint32_t i = study->step_count; i < study->trace->steps.count; i++) {
        if (step_is_barrier(step_at(study, i)))
            recorded_of(study, i)->kept_for |= BIT(VERDICT_UNSEEN);
    }
    while (study->submission_count &&
           submission_at(study, study->submission_count - 1)->host_wait >= study->step_count)
        study->submission_count--;
    for (uint32_t i = 0; i < study->submission_count; i++) {
        Span commands = submission_at(study, i)->commands;
        commands.first = MIN(commands.first, study->step_count);
        uint32_t count = MIN(commands.count, study->step_count - commands.first);
        study->dropped_commands += commands.count - count;
        study->submissions[i].commands = (Span){commands.first, count};
    }
}

Study study_trace(const Trace *trace) {
    static void (*const STAGES[])(Study *) = {study_find_conflicts,
                                              bound_submissions,
                                              study_judge_barriers,
                                              study_count_positions,
                                              study_estimate_costs,
                                              study_rank_sites,
                                              study_fold};
    Study study = {trace,
                   trace->steps.count,
                   trace->submissions.count,
                   trace->ran_unseen.count,
                   .facts = NEW_ARRAY(Fact, trace->steps.count + 1),
                   .submissions = NEW_ARRAY(SubmissionFact, trace->submissions.count + 1),
                   .recorded = NEW_ARRAY(Recorded, trace->ran_unseen.count + 1)};
    study.failed = trace->failed || !study.facts || !study.submissions || !study.recorded;
    for (uint32_t i = 0; !study.failed && i < study.step_count; i++)
        study.facts[i].id = study.facts[i].barrier_id = NO_INDEX;
    for (size_t i = 0; i < COUNT_OF(STAGES) && !study.failed; i++)
        STAGES[i](&study);
    for (uint32_t i = 0; i < study.graphs.count && !study.failed; i++)
        study_build_graph(&study, &study.graphs.items[i]);
    if (!study.failed)
        return study;
    study_free(&study);
    return (Study){trace, .failed = true};
}

void study_free(Study *study) {
    VEC_EACH (graph, study->graphs) {
        free(graph->nodes);
        free(graph->details);
        VEC_FREE(graph->edges);
        VEC_FREE(graph->critical_path);
    }
    void *arrays[] = {study->facts,          study->submissions,     study->recorded,
                      study->costs,          study->conflicts.items, study->links.items,
                      study->follows.items,  study->sites.items,     study->graphs.items,
                      study->dropped_before, study->known_edges};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    *study = (Study){};
}
