// Whatever the input, the rewriter refuses it or writes whole instructions, of a bounded size.
#include "base/alloc.h"
#include "twins.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void try_pass(Pass *pass, const void *code, size_t size) {
    Words twin;
    if (!make_twin(pass, code, size, "main", &twin)) {
        uint32_t at = MODULE_HEADER_WORDS;
        while (at < twin.count && twin.items[at] >> 16)
            at += twin.items[at] >> 16;
        if (at != twin.count || twin.count > 16 * MODULE_MAX_WORDS)
            abort();
    }
    VEC_FREE(twin);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    void *aligned = mem_copy(data, size);
    try_pass(run_clock_pass, aligned, size);
    try_pass(run_observing_pass, aligned, size);
    free(aligned);
    return 0;
}
