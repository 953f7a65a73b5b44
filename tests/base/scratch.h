// A test that runs in a new, empty working folder, with no environment and with stderr kept.
#pragma once

#include "testing.h"

int scratch_enter(void **state);
int scratch_leave(void **state);
#define SCRATCH_TEST(name) cmocka_unit_test_setup_teardown(name, scratch_enter, scratch_leave)

// What went to stderr since the last call. Like file_text's, the text lasts until the next call.
const char *messages();
const char *file_text(const char *path);
void write_file(const char *path, const char *text);
