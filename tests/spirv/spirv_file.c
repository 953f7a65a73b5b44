#include "spirv_file.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/gpu.h"
#include "spirv/module.h"

const PlanRegion EVERYWHERE = {0,          UINT64_MAX, 0,          UINT32_MAX, 0,
                               UINT32_MAX, 0,          UINT32_MAX, 0,          UINT32_MAX};

PlanSource source_from_file(const char *path) {
    FILE *file = fopen(path, "rb");
    uint32_t *words = malloc(MODULE_MAX_WORDS * sizeof *words);
    if (!file || !words)
        die("cannot read %s", path);
    size_t count = fread(words, sizeof *words, MODULE_MAX_WORDS, file);
    fclose(file);
    return (PlanSource){words,
                        count,
                        "main",
                        SpvExecutionModelGLCompute,
                        .min_subgroup_size = 32,
                        .max_subgroup_size = 32};
}
