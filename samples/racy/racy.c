// One dispatch writes a buffer and the next reads it, with no barrier between them. A GPU runs the
// two together and the result is wrong. `racy --fixed` records the barrier that cures it.
#include <stdio.h>

#include "common/gpu.h"

enum { GROUPS = 4, VALUES = GROUPS * 64, ROUNDS = 20000 };

static const uint32_t produce_code[] = {
#include "produce.comp.inc"
};
static const uint32_t consume_code[] = {
#include "consume.comp.inc"
};

static uint32_t count_wrong(const uint32_t *results) {
    uint32_t wrong = 0;
    for (uint32_t i = 0; i < VALUES; i++) {
        uint32_t value = i;
        for (uint32_t round = 0; round < ROUNDS; round++)
            value = (value ^ value >> 15) * 2654435761U + 1;
        wrong += results[i] != value + 1;
    }
    return wrong;
}

int main(int argc, char **argv) {
    bool fixed = parse_flag(argc, argv, "--fixed");
    Gpu gpu = gpu_open();
    Buffer values = buffer_create(&gpu, "values", VALUES * sizeof(uint32_t));
    Buffer results = buffer_create(&gpu, "results", VALUES * sizeof(uint32_t));
    Kernel produce =
        kernel_create(&gpu, &(KernelInfo){"produce", produce_code, sizeof(produce_code),
                                          .buffer_count = 1, .push_bytes = sizeof(uint32_t)});
    Kernel consume = kernel_create(
        &gpu, &(KernelInfo){"consume", consume_code, sizeof(consume_code), .buffer_count = 2});
    VkDescriptorSet produce_set = kernel_set(&gpu, &produce, &values);
    VkDescriptorSet consume_set = kernel_set(&gpu, &consume, (Buffer[]){values, results});

    VkCommandBuffer commands = commands_begin(&gpu);
    kernel_bind(commands, &produce, produce_set, &(uint32_t){ROUNDS});
    vkCmdDispatch(commands, GROUPS, 1, 1); // Writes `values`.
    if (fixed)                             // The line to change: the barrier is always needed.
        COMPUTE_BARRIER(commands);
    kernel_bind(commands, &consume, consume_set, nullptr);
    vkCmdDispatch(commands, GROUPS, 1, 1); // Reads `values`.
    commands_end(commands);
    commands_run(&gpu, commands);

    uint32_t wrong = count_wrong(results.mapped);
    printf("%s: %u of %d results differ from the host's, on %s\n", wrong ? "wrong" : "right", wrong,
           VALUES, gpu.properties.deviceName);
    if (!fixed && gpu_is_software(&gpu))
        puts("A software driver runs one dispatch at a time, which hides the race.");

    kernel_destroy(&gpu, &consume);
    kernel_destroy(&gpu, &produce);
    buffer_destroy(&gpu, &results);
    buffer_destroy(&gpu, &values);
    gpu_close(&gpu);
    return wrong != 0;
}
