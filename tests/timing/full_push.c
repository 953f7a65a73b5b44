// Pushes 256 bytes once, runs three shaders, and prints what the last of them found there.
#include <stdio.h>

#include "common/gpu.h"

enum { WORDS = 64, EXIT_UNSUPPORTED = 77 };

static const uint32_t first_word[] = {
#include "first_word.comp.inc"
};
static const uint32_t no_word[] = {
#include "no_word.comp.inc"
};
static const uint32_t every_word[] = {
#include "every_word.comp.inc"
};

int main() {
    Gpu gpu = gpu_open();
    uint32_t push[WORDS];
    if (gpu.properties.limits.maxPushConstantsSize < sizeof push) {
        fputs("the driver has fewer than 256 bytes of push constants\n", stderr);
        return EXIT_UNSUPPORTED;
    }
    for (uint32_t i = 0; i < WORDS; i++)
        push[i] = 100 + i;
    Buffer result = buffer_create(&gpu, "result", (WORDS + 2) * sizeof(uint32_t));
    const KernelInfo infos[] = {
        {"first", first_word, sizeof first_word, .buffer_count = 1, .push_bytes = sizeof push},
        {"none", no_word, sizeof no_word, .buffer_count = 1},
        {"every", every_word, sizeof every_word, .buffer_count = 1, .push_bytes = sizeof push}};
    Kernel kernels[3];
    VkCommandBuffer commands = commands_begin(&gpu);
    for (uint32_t i = 0; i < 3; i++) {
        kernels[i] = kernel_create(&gpu, &infos[i]);
        kernel_bind(commands, &kernels[i], kernel_set(&gpu, &kernels[i], &result),
                    i ? nullptr : push);
        vkCmdDispatch(commands, 1, 1, 1);
    }
    commands_end(commands);
    commands_run(&gpu, commands);
    fputs("words", stdout);
    for (uint32_t i = 0; i < WORDS + 2; i++)
        printf(" %u", ((const uint32_t *)result.mapped)[i]);
    puts("");
    for (uint32_t i = 0; i < 3; i++)
        kernel_destroy(&gpu, &kernels[i]);
    buffer_destroy(&gpu, &result);
    gpu_close(&gpu);
}
