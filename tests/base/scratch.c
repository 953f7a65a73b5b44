#include "scratch.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static char folder[64];
static int real_stderr;

int scratch_enter(void **) {
    snprintf(folder, sizeof folder, "/tmp/vkdeps-test-XXXXXX");
    real_stderr = dup(STDERR_FILENO);
    int kept = memfd_create("stderr", 0);
    dup2(kept, STDERR_FILENO);
    close(kept);
    return !mkdtemp(folder) || chdir(folder) || clearenv();
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
    return remove(path);
}

int scratch_leave(void **) {
    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);
    return chdir("/") || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *messages() {
    static char text[1 << 14];
    ssize_t bytes = pread(STDERR_FILENO, text, sizeof text - 1, 0);
    assert_true(bytes >= 0);
    text[bytes] = 0;
    assert_int_equal(ftruncate(STDERR_FILENO, 0), 0);
    lseek(STDERR_FILENO, 0, SEEK_SET);
    return text;
}

static FILE *open_file(const char *path, const char *mode) {
    FILE *file = fopen(path, mode);
    if (!file) {
        perror(path);
        abort();
    }
    return file;
}

const char *file_text(const char *path) {
    static char text[1 << 16];
    assert_non_null(path);
    FILE *file = open_file(path, "r");
    text[fread(text, 1, sizeof text - 1, file)] = 0;
    fclose(file);
    return text;
}

void write_file(const char *path, const char *text) {
    FILE *file = open_file(path, "w");
    fputs(text, file);
    fclose(file);
}
