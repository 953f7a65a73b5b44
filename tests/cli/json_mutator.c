// For the fuzz target that takes reports. Changes whole values, so that most inputs still parse.
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

// Absent where the corpus is only replayed.
[[gnu::weak]] size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

static json_t *odd_value(unsigned *seed) {
    static const char *const VALUES[] = {"0",
                                         "1",
                                         "2",
                                         "7",
                                         "-1",
                                         "4294967296",
                                         "9223372036854775807",
                                         "-9223372036854775808",
                                         "1e308",
                                         "0.5",
                                         "null",
                                         "true",
                                         "[]",
                                         "{}",
                                         "[[]]",
                                         "[0,-1,99]",
                                         "\"\"",
                                         "\"%s\\\"\\n\\u001b\""};
    return json_loads(VALUES[rand_r(seed) % COUNT_OF(VALUES)], JSON_DECODE_ANY, nullptr);
}

static void change_a_value(json_t *parent, unsigned *seed) {
    size_t count = json_array_size(parent) + json_object_size(parent);
    if (!count)
        return;
    size_t index = rand_r(seed) % count;
    void *member = json_object_iter(parent);
    for (size_t i = 0; member && i < index; i++)
        member = json_object_iter_next(parent, member);
    json_t *child = member ? json_object_iter_value(member) : json_array_get(parent, index);
    if (json_array_size(child) + json_object_size(child) && rand_r(seed) % 12)
        change_a_value(child, seed);
    else if (member)
        json_object_iter_set_new(parent, member, odd_value(seed));
    else if (rand_r(seed) % 2)
        json_array_set_new(parent, index, odd_value(seed));
    else
        json_array_append(parent, child);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    json_t *root = seed % 16 ? json_loadb((const char *)data, size, 0, nullptr) : nullptr;
    if (!root)
        return LLVMFuzzerMutate(data, size, max_size);
    for (int i = 0; i < 4; i++)
        change_a_value(root, &seed);
    size_t written = json_dumpb(root, (char *)data, max_size, JSON_COMPACT);
    json_decref(root);
    return MIN(written, max_size);
}
