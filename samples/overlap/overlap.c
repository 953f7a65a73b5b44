// Independent dispatches with a needless barrier after each. Small ones lose nearly all their time
// to the barriers; those that fill the chip lose little. `--no-barriers` is the cure.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/stopwatch.h"

enum { GROUP_SIZE = 64, MAX_GROUPS = 65535, MAX_RUNS = 1000, MAX_VALUES = 1 << 25 };
enum { MAX_SUMMED = 1 << 15 };

static const uint32_t churn_code[] = {
#include "churn.comp.inc"
};

typedef struct {
    uint32_t groups, count, rounds, runs;
    bool barriers;
} Job;

static uint32_t parse_number(const char *text, uint32_t lowest, uint32_t highest) {
    char *end = nullptr;
    unsigned long value = text ? strtoul(text, &end, 10) : 0;
    if (!text || end == text || *end || value < lowest || value > highest)
        die("expected a number from %u to %u, not \"%s\"\nusage: overlap "
            "[small|medium|large|GROUPS] [COUNT] [--rounds N] [--runs N] [--no-barriers]",
            lowest, highest, text ? text : "");
    return (uint32_t)value;
}

static void set_size(Job *job, const char *text) {
    static const struct {
        const char *name;
        uint32_t groups, count;
    } SIZES[] = {{"small", 1, 256}, {"medium", 128, 64}, {"large", 16384, 16}};
    for (size_t i = 0; i < sizeof SIZES / sizeof *SIZES; i++) {
        if (!strcmp(text, SIZES[i].name)) {
            job->groups = SIZES[i].groups;
            job->count = SIZES[i].count;
            return;
        }
    }
    job->groups = parse_number(text, 1, MAX_GROUPS);
    job->count = 16;
}

static Job parse_job(int argc, char **argv, const Gpu *gpu) {
    Job job = {
        .rounds = gpu_is_software(gpu) ? 4 : 3000, .runs = measuring_rounds(gpu), .barriers = true};
    set_size(&job, "small");
    for (int i = 1, plain = 0; i < argc; i++) {
        if (!strcmp(argv[i], "--no-barriers"))
            job.barriers = false;
        else if (!strcmp(argv[i], "--rounds"))
            job.rounds = parse_number(argv[++i], 0, 100000);
        else if (!strcmp(argv[i], "--runs"))
            job.runs = parse_number(argv[++i], 1, MAX_RUNS);
        else if (!plain++)
            set_size(&job, argv[i]);
        else
            job.count = parse_number(argv[i], 1, MAX_VALUES / GROUP_SIZE / job.groups);
    }
    return job;
}

static void record(VkCommandBuffer commands, const Kernel *kernel, const Job *job) {
    for (uint32_t i = 0; i < job->count; i++) {
        uint32_t push[] = {i * job->groups * GROUP_SIZE, job->rounds};
        vkCmdPushConstants(commands, kernel->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof push,
                           push);
        vkCmdDispatch(commands, job->groups, 1, 1);
        if (job->barriers) // The line to delete.
            COMPUTE_BARRIER(commands);
    }
}

// Reading device memory takes about a microsecond a word, so large buffers are sampled evenly.
static uint64_t checksum(const uint32_t *values, size_t count) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i += (count / MAX_SUMMED) | 1)
        sum = sum * 1000003 + values[i];
    return sum;
}

int main(int argc, char **argv) {
    Gpu gpu = gpu_open();
    Job job = parse_job(argc, argv, &gpu);
    size_t value_count = (size_t)job.count * job.groups * GROUP_SIZE;
    Buffer values = buffer_create(&gpu, "values", value_count * sizeof(uint32_t));
    Kernel churn =
        kernel_create(&gpu, &(KernelInfo){"churn", churn_code, sizeof(churn_code),
                                          .buffer_count = 1, .push_bytes = 2 * sizeof(uint32_t)});

    VkCommandBuffer commands = commands_begin(&gpu);
    kernel_bind(commands, &churn, kernel_set(&gpu, &churn, &values), nullptr);
    Stopwatch watch = stopwatch_start(&gpu, commands, 1);
    watch.rounds = 1; // Each run is a submission of its own.
    record(commands, &churn, &job);
    stopwatch_lap(&watch, commands);
    commands_end(commands);

    double times[MAX_RUNS];
    for (uint32_t run = 0; run < job.runs; run++) {
        commands_run(&gpu, commands);
        times[run] = stopwatch_microseconds(&gpu, &watch, 0);
    }
    printf("%u dispatches of %u groups, %s barriers, on %s\n", job.count, job.groups,
           job.barriers ? "with" : "without", gpu.properties.deviceName);
    printf("time %.1f us (median of %u)\n", median(times, job.runs), job.runs);
    printf("checksum %016" PRIx64 "\n", checksum(values.mapped, value_count));

    stopwatch_destroy(&gpu, &watch);
    kernel_destroy(&gpu, &churn);
    buffer_destroy(&gpu, &values);
    gpu_close(&gpu);
}
