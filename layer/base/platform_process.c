#include "base/platform_process.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/macros.h"
#include "base/platform.h"
#include "base/text.h"

enum { CANNOT_EXECUTE = 126, NOT_FOUND = 127, KILLED = 128 };

static void become(char *const *arguments, const sigset_t *mask) {
    prctl(PR_SET_PDEATHSIG, SIGKILL); // The one signal that cannot be passed on.
    sigprocmask(SIG_SETMASK, mask, nullptr);
    execvp(arguments[0], arguments);
    platform_say("cannot run %s: %s", arguments[0], strerror(errno));
    _exit(errno == ENOENT ? NOT_FOUND : CANNOT_EXECUTE);
}

static ProcessEnd wait_and_forward(pid_t child, const sigset_t *signals) {
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t info;
        int number = sigwaitinfo(signals, &info);
        // What the terminal sends has reached the child already.
        if (number > 0 && number != SIGCHLD && info.si_code != SI_KERNEL && info.si_pid != child)
            kill(child, number);
    }
    if (WIFSIGNALED(status))
        return (ProcessEnd){KILLED + WTERMSIG(status), WTERMSIG(status), true};
    status = WEXITSTATUS(status);
    return (ProcessEnd){status, 0, status != CANNOT_EXECUTE && status != NOT_FOUND};
}

ProcessEnd process_run(char *const *arguments) {
    static const int awaited[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,
                                  SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
    sigset_t signals, previous;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(awaited); i++)
        sigaddset(&signals, awaited[i]);
    signal(SIGCHLD, SIG_DFL); // If it came ignored, there would be no status to wait for.
    sigprocmask(SIG_BLOCK, &signals, &previous);
    pid_t child = fork();
    if (!child)
        become(arguments, &previous);
    if (child < 0)
        platform_say("cannot start a process: %s", strerror(errno));
    ProcessEnd end = child < 0 ? (ProcessEnd){CANNOT_EXECUTE} : wait_and_forward(child, &signals);
    while (sigtimedwait(&signals, nullptr, &(struct timespec){}) > 0)
        continue; // These were meant for the child.
    sigprocmask(SIG_SETMASK, &previous, nullptr);
    return end;
}

int process_imitate_end(ProcessEnd end) {
    if (end.signal) {
        fflush(nullptr);
        prctl(PR_SET_DUMPABLE, 0); // Our core must not replace the application's.
        signal(end.signal, SIG_DFL);
        raise(end.signal);
    }
    return end.status;
}

int file_entry_compare(const void *a, const void *b) {
    return strverscmp(((const FileEntry *)a)->path, ((const FileEntry *)b)->path);
}

bool platform_list_files(const char *folder, const char *pattern, FileList *files) {
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    const char *separator = strrchr(folder, 0)[-1] == '/' ? "" : "/";
    uint32_t first = files->count;
    bool complete = true;
    for (const struct dirent *entry; complete && (entry = readdir(listing));) {
        struct stat status;
        if (!text_glob_matches(text_span(pattern), entry->d_name) ||
            // NOLINTNEXTLINE(clang-analyzer-unix.StdCLibraryFunctions): the folder is open.
            fstatat(dirfd(listing), entry->d_name, &status, 0) != 0)
            continue;
        FileEntry file = {mem_format("%s%s%s", folder, separator, entry->d_name),
                          status.st_mtim.tv_sec * UINT64_C(1000000000) + status.st_mtim.tv_nsec};
        complete = file.path && VEC_PUSH(*files, file);
    }
    closedir(listing);
    if (files->count > first)
        qsort(files->items + first, files->count - first, sizeof *files->items, file_entry_compare);
    return complete;
}

char *platform_path_beside_executable(const char *relative) {
    char *executable = realpath("/proc/self/exe", nullptr);
    int folder_bytes = executable ? (int)(text_base_name(executable) - executable) : 0;
    char *joined = executable ? mem_format("%.*s%s", folder_bytes, executable, relative) : nullptr;
    char *path = joined ? realpath(joined, nullptr) : nullptr;
    free(executable);
    free(joined);
    return path;
}

bool platform_is_terminal(FILE *stream) {
    return isatty(fileno(stream));
}
