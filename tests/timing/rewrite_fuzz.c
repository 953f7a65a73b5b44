// Whatever the input, the rewriter refuses it or writes whole instructions, of a bounded size.
#include "base/alloc.h"
#include "clock_twin.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    void *aligned = mem_copy(data, size);
    Words twin;
    if (!clock_twin(aligned, size, "main", &twin)) {
        uint32_t at = MODULE_HEADER_WORDS;
        while (at < twin.count && twin.items[at] >> 16)
            at += twin.items[at] >> 16;
        if (at != twin.count || twin.count > 2 * MODULE_MAX_WORDS)
            abort();
    }
    VEC_FREE(twin);
    free(aligned);
    return 0;
}
