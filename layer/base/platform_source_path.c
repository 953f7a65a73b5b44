#include "base/platform_stack.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/compile_units.h"
#include "base/hash.h"

struct SourcePath {
    const char *relative; // libbacktrace keeps it for the life of the process.
    char *absolute;
    UT_hash_handle hh;
};

typedef struct {
    const char *relative, *last_folder;
    char *found;
    bool is_by_name, is_ambiguous;
} PathSearch;

// A unit of that name says where the file is. A header is where exactly one such file exists.
static void try_unit(void *context, const char *name, const char *folder) {
    PathSearch *search = context;
    bool is_by_name = name && strcmp(name, search->relative) == 0;
    if (*folder != '/' || (!is_by_name && (search->is_by_name || folder == search->last_folder)))
        return;
    search->last_folder = folder;
    char joined[PATH_MAX], resolved[PATH_MAX];
    snprintf(joined, sizeof joined, "%s/%s", folder, search->relative);
    bool exists = realpath(joined, resolved);
    if (!exists && !is_by_name)
        return;
    const char *path = exists ? resolved : joined;
    if (search->found && is_by_name == search->is_by_name) {
        search->is_ambiguous |= strcmp(search->found, path) != 0;
        return;
    }
    free(search->found);
    *search = (PathSearch){search->relative, folder, mem_copy_text(path), is_by_name};
}

static char *find_absolute(const char *module_path, const char *relative) {
    PathSearch search = {relative};
    struct stat status;
    int descriptor = open(module_path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return nullptr;
    size_t bytes = fstat(descriptor, &status) == 0 ? (size_t)status.st_size : 0;
    void *elf = bytes ? mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, descriptor, 0) : MAP_FAILED;
    close(descriptor);
    if (elf == MAP_FAILED)
        return nullptr;
    compile_units_visit(elf, bytes, try_unit, &search);
    munmap(elf, bytes);
    if (!search.is_ambiguous)
        return search.found;
    free(search.found);
    return nullptr;
}

const char *module_source_path(Module *module, const char *file) {
    if (!file || (*file == '/' && !strstr(file, "/../")))
        return file;
    struct SourcePath *path;
    HASH_FIND_STR(module->source_paths, file, path);
    if (!path && (path = NEW(struct SourcePath))) {
        path->relative = file;
        HASH_ADD_KEYPTR(hh, module->source_paths, file, strlen(file), path);
        if (!path->hh.tbl) {
            free(path);
            return file;
        }
        path->absolute = *file == '/' ? realpath(file, nullptr) : find_absolute(module->path, file);
    }
    return path && path->absolute ? path->absolute : file;
}
