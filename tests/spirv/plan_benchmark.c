// Times the analysis of SPIR-V files, and one evaluation of each plan: plan_benchmark FILE...
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "common/gpu.h"
#include "spirv_file.h"

static double cpu_ns() {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double time_evaluation(const Plan *plan) {
    uint32_t push[PLAN_MAX_PUSH_BYTES / 4], rounds = 1 + 1000000 / (plan_info(plan)->cost + 10);
    for (uint32_t i = 0; i < PLAN_MAX_PUSH_BYTES / 4; i++)
        push[i] = 256;
    PlanInputs inputs = {(const uint8_t *)push, {4, 1, 1}, .groups_known = true};
    PlanTouch touches[PLAN_MAX_SLOTS];
    double start = cpu_ns();
    for (uint32_t i = 0; i < rounds; i++)
        plan_evaluate(plan, &inputs, touches);
    return (cpu_ns() - start) / rounds;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_spread(const char *what, double *values, size_t count) {
    qsort(values, count, sizeof *values, compare);
    printf("%s: median %.2f, 99%% %.2f, most %.2f\n", what, values[count / 2],
           values[count * 99 / 100], values[count - 1]);
}

int main(int argc, char **argv) {
    size_t count = argc - 1, unresolved = 0;
    double *builds = calloc(argc, sizeof *builds), *evaluations = calloc(argc, sizeof *builds);
    if (!count || !builds || !evaluations)
        die("usage: plan_benchmark FILE...");
    for (size_t i = 0; i < count; i++) {
        PlanSource source = source_from_file(argv[i + 1]);
        double start = cpu_ns();
        Plan *plan = plan_build(&source);
        builds[i] = (cpu_ns() - start) / 1e6;
        evaluations[i] = time_evaluation(plan);
        unresolved += plan_info(plan)->unresolved != nullptr;
        plan_free(plan);
        free((void *)source.words);
    }
    printf("%zu modules, %zu unresolved\n", count, unresolved);
    print_spread("analysis, ms", builds, count);
    print_spread("evaluation, ns", evaluations, count);
    free(builds);
    free(evaluations);
}
