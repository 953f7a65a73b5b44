// rewrite_file MODULE.spv ENTRY_POINT [observe] >TWIN.spv
#include <stdio.h>

#include "base/platform.h"
#include "twins.h"

int main(int argc, char **argv) {
    size_t bytes;
    char *code = argc >= 3 ? platform_read_file(argv[1], 1 << 26, &bytes) : nullptr;
    Pass *pass = argc > 3 ? run_observing_pass : run_clock_pass;
    Words twin = {};
    const char *error =
        code ? make_twin(pass, code, bytes, argv[2], &twin) : "cannot read the module";
    if (error)
        fprintf(stderr, "%s\n", error);
    else
        fwrite(twin.items, sizeof *twin.items, twin.count, stdout);
    VEC_FREE(twin);
    free(code);
    return error != nullptr;
}
