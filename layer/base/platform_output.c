// The files of the output folder. No descriptor stays open between calls: the host may close or
// reuse any of them.
#include "base/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/macros.h"

enum { MAX_PROGRAM_BYTES = 100, MAX_NAME_ATTEMPTS = 100000, STREAM_BUFFER_BYTES = 1 << 16 };

typedef struct {
    char text[NAME_MAX + 1];
} FileName;

typedef struct {
    char suffix[16];
    bool committed;
    ino_t inode; // Of the committed file.
    // Between output_begin and output_commit:
    FileName draft;
    int folder_descriptor, descriptor, error;
    char *buffer;
} OutputFile;

static struct {
    pid_t process;
    char folder[PATH_MAX];
    char stem[MAX_PROGRAM_BYTES + 32];
    bool stem_claimed, complained;
    OutputFile files[4];
} output;

static OutputFile *file_for(const char *suffix) {
    if (output.process != getpid()) { // A forked child has none of its parent's files.
        memset(&output, 0, sizeof output);
        output.process = getpid();
    }
    for (OutputFile *file = output.files; file < output.files + COUNT_OF(output.files); file++) {
        if (!*file->suffix)
            snprintf(file->suffix, sizeof file->suffix, "%s", suffix);
        if (strcmp(file->suffix, suffix) == 0)
            return file;
    }
    return nullptr;
}

static FileName final_name(const char *suffix) {
    FileName name;
    snprintf(name.text, sizeof name.text, "%s.vkdeps.%.15s", output.stem, suffix);
    return name;
}

static void complain(int error) {
    if (output.complained)
        return;
    output.complained = true;
    struct stat status;
    bool is_link = lstat(output.folder, &status) == 0 && S_ISLNK(status.st_mode);
    platform_say("cannot write the report to %s: %s. Set VKDEPS_OUT to another folder.",
                 output.folder,
                 is_link ? "it is a symbolic link (a trailing / follows it)" : strerror(error));
}

static int open_folder() {
    return open(output.folder, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static int create_and_open_folder() {
    int descriptor = open_folder();
    if (descriptor >= 0 || errno != ENOENT || !*output.folder)
        return descriptor;
    for (char *end = output.folder; *end;) {
        end = strchrnul(end + 1, '/');
        char separator = *end;
        *end = 0;
        bool exists = mkdir(output.folder, 0777) == 0 || errno == EEXIST;
        *end = separator;
        if (!exists)
            return -1;
    }
    return open_folder();
}

static bool create_draft(OutputFile *file, uint64_t tag) {
    snprintf(file->draft.text, sizeof file->draft.text, ".%s.%" PRIx64 ".part", output.stem, tag);
    file->descriptor = openat(file->folder_descriptor, file->draft.text,
                              O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return file->descriptor >= 0;
}

static void discard_draft(OutputFile *file) {
    close(file->descriptor);
    unlinkat(file->folder_descriptor, file->draft.text, 0);
}

static bool name_taken(const OutputFile *file, const char *suffix) {
    struct stat status;
    return !fstatat(file->folder_descriptor, final_name(suffix).text, &status, AT_SYMLINK_NOFOLLOW);
}

static void make_stem(unsigned attempt) {
    int bytes = snprintf(output.stem, sizeof output.stem, "%.*s-%d", MAX_PROGRAM_BYTES,
                         platform_program_name(), output.process);
    if (attempt > 1)
        snprintf(output.stem + bytes, sizeof output.stem - (size_t)bytes, "-%u", attempt);
    for (char *at = output.stem; *at; at++)
        if (*at == '/' || (unsigned char)*at < ' ' || (*at == '.' && at == output.stem))
            *at = '_';
}

// Process ids repeat: after exec, over time, and at once in containers that share a folder. The
// draft with tag 0 locks a stem until it becomes the file that marks the stem as taken.
static bool claim_stem(OutputFile *file) {
    for (unsigned attempt = 1; attempt <= MAX_NAME_ATTEMPTS; attempt++) {
        make_stem(attempt);
        if (create_draft(file, 0)) {
            output.stem_claimed = !name_taken(file, "json") && !name_taken(file, file->suffix);
            if (output.stem_claimed)
                return true;
            discard_draft(file);
        } else if (errno != EEXIST) {
            return false;
        }
    }
    errno = EEXIST;
    return false;
}

static ssize_t write_draft(void *cookie, const char *data, size_t bytes) {
    OutputFile *file = cookie;
    if (!file->error && !platform_write(file->descriptor, data, bytes))
        file->error = errno;
    return (ssize_t)bytes; // output_commit reports the error.
}

static FILE *open_stream(OutputFile *file) {
    if (!(output.stem_claimed ? create_draft(file, platform_now_ns()) : claim_stem(file)))
        return nullptr;
    FILE *stream = fopencookie(file, "w", (cookie_io_functions_t){.write = write_draft});
    if (!stream) {
        discard_draft(file);
        errno = ENOMEM;
        return nullptr;
    }
    file->error = 0;
    file->buffer = mem_resize(nullptr, STREAM_BUFFER_BYTES);
    if (file->buffer)
        setvbuf(stream, file->buffer, _IOFBF, STREAM_BUFFER_BYTES);
    return stream;
}

FILE *output_begin(const char *folder, const char *suffix) {
    OutputFile *file = file_for(suffix);
    if (!file)
        return nullptr;
    if (snprintf(output.folder, sizeof output.folder, "%s", folder) >= PATH_MAX) {
        complain(ENAMETOOLONG);
        return nullptr;
    }
    file->folder_descriptor = create_and_open_folder();
    FILE *stream = file->folder_descriptor < 0 ? nullptr : open_stream(file);
    if (!stream) {
        complain(errno);
        if (file->folder_descriptor >= 0)
            close(file->folder_descriptor);
    }
    return stream;
}

bool output_commit(FILE *stream, const char *suffix) {
    OutputFile *file = file_for(suffix);
    if (!stream || !file)
        return false;
    fclose(stream);
    free(file->buffer);
    struct stat status = {};
    int folder = file->folder_descriptor;
    if (!file->error && (fstat(file->descriptor, &status) != 0 ||
                         renameat(folder, file->draft.text, folder, final_name(suffix).text) != 0))
        file->error = errno;
    if (file->error) {
        discard_draft(file);
        complain(file->error);
    } else {
        close(file->descriptor);
        file->committed = true;
        file->inode = status.st_ino;
    }
    close(folder);
    return !file->error;
}

static bool write_at(int descriptor, off_t offset, const char *text, size_t bytes) {
    return lseek(descriptor, offset, SEEK_SET) == offset &&
           platform_write(descriptor, text, bytes) &&
           ftruncate(descriptor, offset + (off_t)bytes) == 0;
}

static bool replace_tail(int descriptor, off_t offset, size_t drop_bytes, const char *text,
                         size_t bytes) {
    char old_tail[4096];
    ssize_t saved = pread(descriptor, old_tail, MIN(drop_bytes, sizeof old_tail), offset);
    if (write_at(descriptor, offset, text, bytes))
        return true;
    complain(errno);
    if (saved == (ssize_t)drop_bytes) // On a full disk, what was there must stay readable.
        write_at(descriptor, offset, old_tail, drop_bytes);
    return false;
}

bool output_replace_tail(const char *suffix, size_t drop_bytes, const char *text, size_t bytes) {
    const char *path = output_path(suffix);
    int descriptor = path ? open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return false;
    struct stat status;
    bool replaced =
        fstat(descriptor, &status) == 0 && status.st_ino == file_for(suffix)->inode &&
        (size_t)status.st_size >= drop_bytes &&
        replace_tail(descriptor, status.st_size - (off_t)drop_bytes, drop_bytes, text, bytes);
    close(descriptor);
    return replaced;
}

const char *output_path(const char *suffix) {
    static char path[PATH_MAX + sizeof(FileName) + 1];
    const OutputFile *file = file_for(suffix);
    if (!file || !file->committed)
        return nullptr;
    const char *separator = strrchr(output.folder, 0)[-1] == '/' ? "" : "/";
    snprintf(path, sizeof path, "%s%s%s", output.folder, separator, final_name(suffix).text);
    return path;
}
