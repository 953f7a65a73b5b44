// Every call to the operating system, so that a port changes one place.
#pragma once

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>

typedef pthread_mutex_t Lock;
#define LOCK_INITIALIZER PTHREAD_MUTEX_INITIALIZER

static inline void lock_init(Lock *lock) {
    pthread_mutex_init(lock, nullptr);
}
static inline void lock_acquire(Lock *lock) {
    pthread_mutex_lock(lock);
}
static inline void lock_release(Lock *lock) {
    pthread_mutex_unlock(lock);
}

static inline uintptr_t platform_thread_id() { // Never 0.
    return (uintptr_t)pthread_self();
}

uint64_t platform_now_ns(); // CLOCK_MONOTONIC
uint32_t platform_process_id();
const char *platform_program_name();
const char *platform_getenv(const char *name); // Null in a setuid process.
void platform_on_fork(void (*before)(), void (*in_parent)(), void (*in_child)());
bool platform_is_debugged();
void platform_break_into_debugger(); // Does nothing unless one is attached.
char *const *platform_environment(); // "NAME=value" up to a null. Empty in a setuid process.
bool platform_is_setuid();
bool platform_ignores_variable(const char *name); // It is set, but the process is setuid.

// The results of these two are released with free(). On failure they are null and errno says why.
char *platform_absolute_path(const char *path);
// A regular file's bytes and a NUL. EFBIG if there are more than `limit_bytes`.
char *platform_read_file(const char *path, size_t limit_bytes, size_t *bytes);
// Writes everything or fails. A closed pipe or a file-size limit raises no signal.
bool platform_write(int descriptor, const void *data, size_t bytes);

// Writes "vkdeps: ", the text and a newline to stderr in one piece.
[[gnu::format(printf, 1, 2)]] void platform_say(const char *format, ...);

// This process's files in the output folder: FOLDER/PROGRAM-PID.vkdeps.SUFFIX, under a name that
// no other process has used. A file appears whole or not at all: write to the stream from
// output_begin, then call output_commit. The folder is created, no symbolic link in it is followed,
// and the first failure gets one line on stderr. Callers serialize these calls.
FILE *output_begin(const char *folder, const char *suffix);
bool output_commit(FILE *stream, const char *suffix);
// Replaces the last `drop_bytes` of a committed file with `text`, in one write.
bool output_replace_tail(const char *suffix, size_t drop_bytes, const char *text, size_t bytes);
// For messages. Null before the first commit; valid until the next call.
const char *output_path(const char *suffix);
