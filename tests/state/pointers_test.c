// Imports of the same host pages, whose device addresses overlap in part.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "state/pointers.h"

enum { PAGE = 4096, BASE = 1 << 20 };

static Device device;
static Memory memories[3];
static Resource buffers[3];

static Resource *import(uint32_t index, uint64_t first_page, uint64_t pages) {
    Range range = {(index + 1) * BIT(32), (index + 1) * BIT(32) + pages * PAGE};
    memories[index].range = range;
    buffers[index] = (Resource){
        .device = &device, .memory = &memories[index], .range = range, .size_bytes = pages * PAGE};
    pointers_add(&buffers[index], BASE + first_page * PAGE);
    return &buffers[index];
}

static const Resource *owner(uint64_t page) {
    return pointer_look_up(&device, BASE + page * PAGE + 8).whole.resource;
}

static int set_up(void **) {
    lock_init(&device.memory_lock);
    return 0;
}

static int tear_down(void **) {
    pointers_free(&device);
    memset(&device, 0, sizeof device);
    return 0;
}

static void a_shared_page_goes_with_the_import_that_reaches_further(void **) {
    const Resource *first = import(0, 0, 3), *second = import(1, 2, 3);
    assert_ptr_equal(owner(1), first);
    assert_ptr_equal(owner(2), second);
    assert_ptr_equal(owner(4), second);
}

static void pages_outlast_the_import_that_came_first(void **) {
    Resource *first = import(0, 0, 3);
    const Resource *inside = import(1, 1, 1), *last = import(2, 2, 3);
    pointers_remove(first);
    assert_null(owner(0));
    assert_ptr_equal(owner(1), inside);
    assert_ptr_equal(owner(2), last);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_shared_page_goes_with_the_import_that_reaches_further,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(pages_outlast_the_import_that_came_first, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
