#pragma once

#include "spirv/rewrite/clock.h"
#include "spirv/rewrite/observe/pass.h"

typedef void Pass(Rewriter *rewriter, void *context);

static inline void run_clock_pass(Rewriter *rewriter, void *) {
    clock_pass(rewriter, &(ClockOptions){32, 64, 32000});
}

static inline void run_observing_pass(Rewriter *rewriter, void *) {
    free(observe_pass(rewriter, &(PlanInfo){}, false));
}

// The twin that a device with 256 bytes of push constants would get.
static inline const char *make_twin(Pass *pass, const void *code, size_t bytes,
                                    const char *entry_point, Words *twin) {
    RewriteSource source = {code, bytes / sizeof(uint32_t), entry_point, 248};
    return rewrite_module(&source, pass, nullptr, twin);
}
