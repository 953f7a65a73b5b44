#include "scratch.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static char folder[64];
static int real_stderr;

int scratch_enter(__attribute__((unused)) void **state) {
    snprintf(folder, sizeof folder, "/tmp/vkdeps-test-XXXXXX");
    real_stderr = dup(STDERR_FILENO);
    int kept = memfd_create("stderr", 0);
    dup2(kept, STDERR_FILENO);
    close(kept);
    return !mkdtemp(folder) || chdir(folder) || clearenv();
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

int scratch_leave(__attribute__((unused)) void **state) {
    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);
    return chdir("/") || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *messages(void) {
    static char text[1 << 14];
    ssize_t bytes = pread(STDERR_FILENO, text, sizeof text - 1, 0);
    assert_true(bytes >= 0);
    text[bytes] = 0;
    assert_int_equal(ftruncate(STDERR_FILENO, 0), 0);
    lseek(STDERR_FILENO, 0, SEEK_SET);
    return text;
}

const char *file_text(const char *path) {
    static char text[1 << 16];
    assert_non_null(path);
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    text[fread(text, 1, sizeof text - 1, file)] = 0;
    fclose(file);
    return text;
}

void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}
