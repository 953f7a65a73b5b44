// Are 256 dispatches of one workgroup worse than one dispatch of 256? This times both, and the 256
// with a barrier between each two. `many_dispatches --fixed` runs only the single dispatch.
#include <stdio.h>

#include "common/stopwatch.h"

enum { GROUPS = 256, GROUP_SIZE = 64, VALUES = GROUPS * GROUP_SIZE };

static const uint32_t square_code[] = {
#include "square.comp.inc"
};

static void start_at(VkCommandBuffer commands, const Kernel *kernel, uint32_t group) {
    vkCmdPushConstants(commands, kernel->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(uint32_t),
                       &(uint32_t){group * GROUP_SIZE});
}

static void record_one(VkCommandBuffer commands, const Kernel *kernel) {
    start_at(commands, kernel, 0);
    vkCmdDispatch(commands, GROUPS, 1, 1);
}

static void record_many(VkCommandBuffer commands, const Kernel *kernel) {
    for (uint32_t group = 0; group < GROUPS; group++) {
        start_at(commands, kernel, group);
        vkCmdDispatch(commands, 1, 1, 1);
    }
}

static void record_many_with_barriers(VkCommandBuffer commands, const Kernel *kernel) {
    for (uint32_t group = 0; group < GROUPS; group++) {
        if (group)
            COMPUTE_BARRIER(commands);
        start_at(commands, kernel, group);
        vkCmdDispatch(commands, 1, 1, 1);
    }
}

static const struct {
    const char *name;
    void (*record)(VkCommandBuffer commands, const Kernel *kernel);
} VARIANTS[] = {
    {"1 dispatch of 256 groups", record_one},
    {"256 dispatches of 1 group", record_many},
    {"the same, with barriers", record_many_with_barriers},
};

int main(int argc, char **argv) {
    uint32_t variants = parse_flag(argc, argv, "--fixed") ? 1 : sizeof VARIANTS / sizeof *VARIANTS;
    Gpu gpu = gpu_open();
    Buffer squares = buffer_create(&gpu, "squares", VALUES * sizeof(uint32_t));
    Kernel square =
        kernel_create(&gpu, &(KernelInfo){"square", square_code, sizeof(square_code),
                                          .buffer_count = 1, .push_bytes = sizeof(uint32_t)});

    VkCommandBuffer commands = commands_begin(&gpu);
    kernel_bind(commands, &square, kernel_set(&gpu, &square, &squares), nullptr);
    Stopwatch watch = stopwatch_start(&gpu, commands, variants);
    for (uint32_t lap = 0; lap < variants * watch.rounds; lap++) {
        VARIANTS[lap % variants].record(commands, &square);
        stopwatch_lap(&watch, commands);
    }
    commands_end(commands);
    commands_run(&gpu, commands);

    printf("On %s, median of %u:\n", gpu.properties.deviceName, watch.rounds);
    for (uint32_t i = 0; i < variants; i++)
        printf("%10.1f us  %s\n", stopwatch_microseconds(&gpu, &watch, i), VARIANTS[i].name);
    for (uint32_t i = 0; i < VALUES; i++)
        if (((const uint32_t *)squares.mapped)[i] != i * i)
            die("Value %u is wrong", i);

    stopwatch_destroy(&gpu, &watch);
    kernel_destroy(&gpu, &square);
    buffer_destroy(&gpu, &squares);
    gpu_close(&gpu);
}
