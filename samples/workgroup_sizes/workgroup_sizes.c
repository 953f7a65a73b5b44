// Which workgroup size should I pick? This shades an 800x600 image with several, and once with the
// classic slip of dispatching a workgroup for each pixel. `workgroup_sizes --fixed` runs only 8x8.
#include <stdio.h>

#include "common/stopwatch.h"

enum { WIDTH = 800, HEIGHT = 600, STEPS = 128, SOFTWARE_STEPS = 1 };

static const uint32_t plasma_code[] = {
#include "plasma.comp.inc"
};

static const struct {
    const char *name;
    uint32_t x, y;
    bool group_per_pixel;
} VARIANTS[] = {
    {"plasma 8x8", 8, 8},   {"plasma 1x1", 1, 1},
    {"plasma 2x2", 2, 2},   {"plasma 4x4", 4, 4},
    {"plasma 8x4", 8, 4},   {"plasma 11x3", 11, 3},
    {"plasma 16x8", 16, 8}, {"plasma 8x8, a group for each pixel", 8, 8, true},
};
enum { VARIANT_COUNT = sizeof VARIANTS / sizeof *VARIANTS };

static void dispatch(VkCommandBuffer commands, uint32_t variant) {
    uint32_t x = VARIANTS[variant].x, y = VARIANTS[variant].y;
    if (VARIANTS[variant].group_per_pixel)
        vkCmdDispatch(commands, WIDTH, HEIGHT, 1); // The arguments count groups, not pixels.
    else
        vkCmdDispatch(commands, (WIDTH + x - 1) / x, (HEIGHT + y - 1) / y, 1);
}

int main(int argc, char **argv) {
    uint32_t variants = parse_flag(argc, argv, "--fixed") ? 1 : VARIANT_COUNT;
    Gpu gpu = gpu_open();
    const uint32_t push[] = {WIDTH, HEIGHT, gpu_is_software(&gpu) ? SOFTWARE_STEPS : STEPS};
    Buffer image = buffer_create(&gpu, "image", sizeof(uint32_t) * WIDTH * HEIGHT);
    Kernel kernels[VARIANT_COUNT];
    for (uint32_t i = 0; i < variants; i++)
        kernels[i] = kernel_create(
            &gpu, &(KernelInfo){VARIANTS[i].name, plasma_code, sizeof(plasma_code),
                                .buffer_count = 1, .push_bytes = sizeof push, .constant_count = 2,
                                .constants = {VARIANTS[i].x, VARIANTS[i].y}});
    VkDescriptorSet set = kernel_set(&gpu, &kernels[0], &image);

    VkCommandBuffer commands = commands_begin(&gpu);
    Stopwatch watch = stopwatch_start(&gpu, commands, variants);
    for (uint32_t lap = 0; lap < variants * watch.rounds; lap++) {
        kernel_bind(commands, &kernels[lap % variants], set, push);
        dispatch(commands, lap % variants);
        stopwatch_lap(&watch, commands);
    }
    commands_end(commands);
    commands_run(&gpu, commands);

    printf("On %s, median of %u:\n", gpu.properties.deviceName, watch.rounds);
    for (uint32_t i = 0; i < variants; i++) {
        printf("%10.1f us  %s\n", stopwatch_microseconds(&gpu, &watch, i), VARIANTS[i].name);
        kernel_destroy(&gpu, &kernels[i]);
    }
    for (uint32_t i = 0; i < WIDTH * HEIGHT; i++)
        if (!((const uint32_t *)image.mapped)[i])
            die("Pixel %u was not shaded", i);

    stopwatch_destroy(&gpu, &watch);
    buffer_destroy(&gpu, &image);
    gpu_close(&gpu);
}
