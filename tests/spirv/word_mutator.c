// For fuzz targets that take SPIR-V. Changes whole words and keeps instruction lengths, so that
// most inputs get past the reader.
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "spirv/module.h"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t, unsigned seed) {
    uint32_t count = size / 4, words[2], bound;
    if (count <= MODULE_HEADER_WORDS)
        return size;
    memcpy(&bound, data + 12, sizeof bound);
    uint8_t *target = data + rand_r(&seed) % count * 4;
    memcpy(&words[0], target, 4);
    memcpy(&words[1], data + rand_r(&seed) % count * 4, 4);
    uint32_t any = rand_r(&seed);
    uint32_t choices[] = {words[1], words[0] + any % 7 - 3, any % (bound | 1), 0U - any % 3,
                          1U << any % 32};
    uint32_t chosen = choices[rand_r(&seed) % COUNT_OF(choices)];
    if (words[0] >> 16 && rand_r(&seed) % 8)
        chosen = (words[0] & 0xffff0000) | (chosen & 0xffff);
    memcpy(target, &chosen, 4);
    return size;
}
