#include "base/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/macros.h"
#include "base/text.h"

uint64_t platform_now_ns() {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint32_t platform_process_id() {
    return (uint32_t)getpid();
}

const char *platform_program_name() {
    const char *name = program_invocation_short_name;
    return name && *name ? name : "program";
}

const char *platform_getenv(const char *name) {
    return secure_getenv(name);
}

bool platform_is_setuid() {
    return getauxval(AT_SECURE);
}

bool platform_ignores_variable(const char *name) {
    return platform_is_setuid() && getenv(name);
}

char *const *platform_environment() {
    static char *const nothing[] = {nullptr};
    return environ && !platform_is_setuid() ? environ : nothing;
}

void platform_on_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
    pthread_atfork(before, in_parent, in_child);
}

// The value of a field in /proc/PROCESS/status, or "".
static void read_status(const char *process, const char *field, char *value, size_t capacity) {
    char line[128];
    snprintf(line, sizeof line, "/proc/%s/status", process);
    FILE *status = fopen(line, "re");
    *value = 0;
    while (status && fgets(line, sizeof line, status)) {
        TextSpan rest = text_span(line);
        if (text_skip_prefix(&rest, field))
            snprintf(value, capacity, "%.*s", SPAN_ARGS(text_trim(rest)));
    }
    if (status)
        fclose(status);
}

bool platform_is_debugged() {
    char tracer[16], name[32];
    read_status("self", "TracerPid:", tracer, sizeof tracer);
    read_status(tracer, "Name:", name, sizeof name);
    // Other tracers, such as strace, would pass the signal on and so kill the host.
    return strstr(name, "gdb") || strstr(name, "lldb");
}

void platform_break_into_debugger() {
    if (platform_is_debugged())
        raise(SIGTRAP);
}

char *platform_absolute_path(const char *path) {
    char folder[PATH_MAX];
    if (*path == '/')
        return mem_copy_text(path);
    if (!getcwd(folder, sizeof folder))
        return nullptr;
    return mem_format("%s/%s", folder, strncmp(path, "./", 2) == 0 ? path + 2 : path);
}

static char *read_open_file(int descriptor, size_t limit_bytes, size_t *bytes) {
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return nullptr;
    if (S_ISDIR(status.st_mode) || (uint64_t)status.st_size > limit_bytes) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : EFBIG;
        return nullptr;
    }
    size_t size = (size_t)status.st_size;
    char *content = mem_new(size + 1, 1);
    for (*bytes = 0; content && *bytes < size;) {
        ssize_t got = read(descriptor, content + *bytes, size - *bytes);
        if (got < 0) {
            free(content);
            return nullptr;
        }
        if (!got)
            break;
        *bytes += (size_t)got;
    }
    return content;
}

char *platform_read_file(const char *path, size_t limit_bytes, size_t *bytes) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); // A FIFO must not stall us.
    if (descriptor < 0)
        return nullptr;
    char *content = read_open_file(descriptor, limit_bytes, bytes);
    int error = errno;
    close(descriptor);
    errno = error;
    return content;
}

static int write_all(int descriptor, const char *data, size_t bytes) {
    while (bytes) {
        ssize_t written = write(descriptor, data, bytes);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return written ? errno : EIO;
        data += written;
        bytes -= (size_t)written;
    }
    return 0;
}

bool platform_write(int descriptor, const void *data, size_t bytes) {
    sigset_t deadly, previous, pending;
    sigemptyset(&deadly);
    sigaddset(&deadly, SIGPIPE);
    sigaddset(&deadly, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &deadly, &previous);
    sigpending(&pending);
    int error = write_all(descriptor, data, bytes);
    int raised = error == EPIPE ? SIGPIPE : SIGXFSZ;
    if ((error == EPIPE || error == EFBIG) && !sigismember(&pending, raised)) {
        sigemptyset(&deadly);
        sigaddset(&deadly, raised);
        sigtimedwait(&deadly, nullptr, &(struct timespec){});
    }
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    if (error)
        errno = error;
    return !error;
}

void platform_say(const char *format, ...) {
    static const char prefix[] = "vkdeps: ";
    const size_t prefix_bytes = sizeof prefix - 1;
    int host_errno = errno;
    va_list arguments;
    va_start(arguments, format);
    size_t bytes = prefix_bytes + (size_t)vsnprintf(nullptr, 0, format, arguments) + 1;
    va_end(arguments);

    char on_stack[2048]; // So that a lack of memory can be reported too.
    char *on_heap = bytes > sizeof on_stack ? mem_resize(nullptr, bytes) : nullptr;
    char *line = on_heap ? on_heap : on_stack;
    memcpy(line, prefix, sizeof prefix);
    va_start(arguments, format);
    vsnprintf(line + prefix_bytes, (on_heap ? bytes : sizeof on_stack) - prefix_bytes, format,
              arguments);
    va_end(arguments);
    text_defuse_controls(line);
    bytes = strlen(line);
    line[bytes] = '\n';
    platform_write(STDERR_FILENO, line, bytes + 1);
    free(on_heap);
    errno = host_errno;
}
