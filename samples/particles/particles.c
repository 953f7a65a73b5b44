// A particle spawner whose 64 emitters each need their own constants, in three ways: the host waits
// and rewrites them; the command buffer updates them between barriers; or they are an array for one
// dispatch. `particles --fixed` runs only the last.
#include <stdio.h>
#include <string.h>

#include "common/stopwatch.h"

enum { EMITTERS = 64, PER_EMITTER = 64, PARTICLES = EMITTERS * PER_EMITTER };

static const uint32_t spawn_one_code[] = {
#include "spawn_one.comp.inc"
};
static const uint32_t spawn_all_code[] = {
#include "spawn_all.comp.inc"
};

typedef struct {
    float x, y, speed, angle;
} Emitter;

typedef struct {
    float x, y, velocity[2];
} Particle;

typedef struct {
    Gpu gpu;
    Buffer constants, emitters, particles;
    Kernel spawn_one, spawn_all;
    VkDescriptorSet one_set, all_set;
} Scene;

static Emitter emitter_at(uint32_t index) {
    return (Emitter){(float)index + 1, 2, 3, (float)index / 2};
}

// Each way returns the microseconds of one frame, from first submission to last wait.
static double with_one_dispatch(const Scene *scene) {
    for (uint32_t i = 0; i < EMITTERS; i++)
        ((Emitter *)scene->emitters.mapped)[i] = emitter_at(i);
    VkCommandBuffer commands = commands_begin(&scene->gpu);
    kernel_bind(commands, &scene->spawn_all, scene->all_set, nullptr);
    vkCmdDispatch(commands, EMITTERS, 1, 1);
    commands_end(commands);
    return commands_run(&scene->gpu, commands);
}

static double with_updates(const Scene *scene) {
    const VkPipelineStageFlags shader = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                               transfer = VK_PIPELINE_STAGE_TRANSFER_BIT;
    const VkMemoryBarrier updated = {
        VK_STRUCTURE_TYPE_MEMORY_BARRIER, .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_UNIFORM_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT};
    VkCommandBuffer commands = commands_begin(&scene->gpu);
    for (uint32_t i = 0; i < EMITTERS; i++) {
        Emitter emitter = emitter_at(i);
        if (i)
            vkCmdPipelineBarrier(commands, shader, transfer, 0, 0, nullptr, 0, nullptr, 0, nullptr);
        vkCmdUpdateBuffer(commands, scene->constants.handle, 0, sizeof emitter, &emitter);
        vkCmdPipelineBarrier(commands, transfer, shader | transfer, 0, 1, &updated, 0, nullptr, 0,
                             nullptr);
        kernel_bind(commands, &scene->spawn_one, scene->one_set, &i);
        vkCmdDispatch(commands, 1, 1, 1);
    }
    commands_end(commands);
    return commands_run(&scene->gpu, commands);
}

static double with_waits(const Scene *scene) {
    double microseconds = 0;
    for (uint32_t i = 0; i < EMITTERS; i++) {
        *(Emitter *)scene->constants.mapped = emitter_at(i);
        VkCommandBuffer commands = commands_begin(&scene->gpu);
        kernel_bind(commands, &scene->spawn_one, scene->one_set, &i);
        vkCmdDispatch(commands, 1, 1, 1);
        commands_end(commands);
        microseconds += commands_run(&scene->gpu, commands);
    }
    return microseconds;
}

// Few frames, as waiting for each of many would itself be a stall.
static void measure(const Scene *scene, double (*spawn)(const Scene *scene), const char *name) {
    double times[3];
    for (uint32_t frame = 0; frame < 3; frame++) {
        memset(scene->particles.mapped, 0, PARTICLES * sizeof(Particle));
        times[frame] = spawn(scene);
    }
    for (uint32_t i = 0; i < PARTICLES; i++)
        if (((const Particle *)scene->particles.mapped)[i].x != emitter_at(i / PER_EMITTER).x)
            die("Particle %u is not at its emitter", i);
    printf("%10.1f us  %s\n", median(times, 3), name);
}

int main(int argc, char **argv) {
    bool fixed = parse_flag(argc, argv, "--fixed");
    Scene scene = {gpu_open()};
    Gpu *gpu = &scene.gpu;
    scene.constants = buffer_create(gpu, "constants", sizeof(Emitter));
    scene.emitters = buffer_create(gpu, "emitters", EMITTERS * sizeof(Emitter));
    scene.particles = buffer_create(gpu, "particles", PARTICLES * sizeof(Particle));
    scene.spawn_one = kernel_create(
        gpu, &(KernelInfo){"spawn_one", spawn_one_code, sizeof(spawn_one_code), .buffer_count = 2,
                           .uniform_mask = 1, .push_bytes = sizeof(uint32_t)});
    scene.spawn_all = kernel_create(
        gpu, &(KernelInfo){"spawn_all", spawn_all_code, sizeof(spawn_all_code), .buffer_count = 2});
    scene.one_set = kernel_set(gpu, &scene.spawn_one, (Buffer[]){scene.constants, scene.particles});
    scene.all_set = kernel_set(gpu, &scene.spawn_all, (Buffer[]){scene.emitters, scene.particles});

    printf("On %s, median of 3:\n", gpu->properties.deviceName);
    measure(&scene, with_one_dispatch, "an array of emitters and 1 dispatch");
    if (!fixed) {
        measure(&scene, with_updates, "64 dispatches, with updates and barriers");
        measure(&scene, with_waits, "64 submissions, with a wait after each");
    }

    kernel_destroy(gpu, &scene.spawn_all);
    kernel_destroy(gpu, &scene.spawn_one);
    buffer_destroy(gpu, &scene.particles);
    buffer_destroy(gpu, &scene.emitters);
    buffer_destroy(gpu, &scene.constants);
    gpu_close(gpu);
}
