// libFuzzer target: no file makes the reader of compilation units leave it.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/compile_units.h"

typedef struct {
    const char *begin, *end;
} File;

static void check_unit(void *context, const char *name, const char *folder) {
    const File *file = context;
    const char *texts[] = {folder, name};
    for (int i = 0; i < 2 && texts[i]; i++)
        if (texts[i] < file->begin || texts[i] + strlen(texts[i]) >= file->end)
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
    File file = {(const char *)data, (const char *)data + bytes};
    compile_units_visit(data, bytes, check_unit, &file);
    return 0;
}
