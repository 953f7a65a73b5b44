// What only the vkdeps command needs of the operating system.
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/vec.h"

typedef struct {
    int status; // As a shell gives it: 126 or 127 if it could not start, 128 + a signal.
    int signal; // That ended it, or 0.
    bool started;
} ProcessEnd;

// Runs a program to its end, passing on the signals that other processes send to this one.
ProcessEnd process_run(char *const *arguments);
// Ends this process by the same signal, if there was one. Otherwise returns the status.
int process_imitate_end(ProcessEnd end);

typedef struct {
    char *path;
    uint64_t modified_ns;
} FileEntry;
typedef VEC(FileEntry) FileList;

int file_entry_compare(const void *a, const void *b); // By path, for qsort and bsearch.

// Appends the folder's files whose name matches the glob, in order of name. False, with errno set,
// if it cannot be read.
bool platform_list_files(const char *folder, const char *pattern, FileList *files);

// The real path of `relative` from the folder of this executable, to free(). Null if it is absent.
char *platform_path_beside_executable(const char *relative);
bool platform_is_terminal(FILE *stream);
