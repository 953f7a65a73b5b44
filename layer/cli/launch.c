#include "cli/launch.h"

#include <errno.h>
#include <string.h>

#include "base/macros.h"
#include "cli/fail.h"

#define MANIFEST_FOLDER "vulkan/implicit_layer.d"

// The data folder of the installation or the build tree that this executable is in.
static char *find_data_folder() {
    static const char *const candidates[] = {INSTALLED_DATA_FOLDER, "../share"};
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        char *relative = format_text("%s/" MANIFEST_FOLDER "/VkLayer_vkdeps.json", candidates[i]);
        char *manifest = platform_path_beside_executable(relative);
        free(relative);
        if (manifest) {
            free(manifest);
            return allocated(platform_path_beside_executable(candidates[i]));
        }
    }
    fail(EXIT_BAD_FILE, "the layer is missing: " INSTALLED_DATA_FOLDER "/" MANIFEST_FOLDER
                        "/VkLayer_vkdeps.json should lie beside this command's folder");
}

static void prepend(const char *variable, const char *folder, const char *suffix,
                    const char *usual) {
    const char *rest = getenv(variable);
    char *value = format_text("%s%s:%s", folder, suffix, rest && *rest ? rest : usual);
    setenv(variable, value, true);
    free(value);
}

static void enable_layer(const char *output_folder) {
    char *data = find_data_folder();
    if (strchr(data, ':'))
        fail(EXIT_BAD_FILE, "the Vulkan loader cannot search %s: move it to a path without \":\"",
             data);
    prepend("XDG_DATA_DIRS", data, "", "/usr/local/share:/usr/share");
    if (getenv("VK_IMPLICIT_LAYER_PATH")) // It replaces the loader's search.
        prepend("VK_IMPLICIT_LAYER_PATH", data, "/" MANIFEST_FOLDER, "");
    free(data);
    setenv("VKDEPS", "1", true);
    unsetenv("VKDEPS_DISABLE");
    setenv("VKDEPS_OUT", output_folder, true); // Children may run in other folders.
}

static void explain_silence(const char *program) {
    const char *disabled = getenv("VK_LOADER_LAYERS_DISABLE");
    platform_say("no report: %s submitted no Vulkan work, or the layer never loaded%s", program,
                 disabled && *disabled ? " (VK_LOADER_LAYERS_DISABLE is set)"
                                       : " (VK_LOADER_DEBUG=error,layer shows which)");
}

ProcessEnd launch(char *const *program, FileList *reports) {
    const char *folder = settings_peek_output_folder();
    enable_layer(folder);
    FileList before = {}, after = {};
    platform_list_files(folder, REPORT_PATTERN, &before);
    ProcessEnd end = process_run(program);
    platform_list_files(folder, REPORT_PATTERN, &after);
    VEC_EACH (file, after) {
        const FileEntry *old = before.count ? bsearch(file, before.items, before.count,
                                                      sizeof *file, file_entry_compare)
                                            : nullptr;
        if (!old || old->modified_ns != file->modified_ns)
            APPEND(*reports, (FileEntry){format_text("%s", file->path)});
    }
    file_list_free(&before);
    file_list_free(&after);
    if (end.signal)
        platform_say("%s was ended by a signal: %s", *program, strsignal(end.signal));
    if (end.started && !reports->count)
        explain_silence(*program);
    return end;
}

void find_reports(const char *path, FolderMeaning meaning, FileList *reports) {
    FileList found = {};
    if (!platform_list_files(path, REPORT_PATTERN, &found)) {
        APPEND(*reports,
               (FileEntry){format_text("%s", path)}); // Reading it will say what is wrong.
        return;
    }
    if (!found.count)
        fail(EXIT_NO_WORK, "there is no report in %s: the layer never loaded, or saw no work",
             path);
    const FileEntry *newest = found.items;
    VEC_EACH (file, found) {
        if (file->modified_ns >= newest->modified_ns)
            newest = file;
    }
    VEC_EACH (file, found) {
        if (meaning == ALL_OF_FOLDER || file == newest)
            APPEND(*reports, (FileEntry){format_text("%s", file->path)});
    }
    file_list_free(&found);
}

FileList find_operand_reports(const Arguments *arguments, FolderMeaning meaning) {
    FileList reports = {};
    for (int i = 0; i < arguments->operand_count; i++)
        find_reports(arguments->operands[i], meaning, &reports);
    if (arguments->operand_count)
        return reports;
    const char *folder = settings_peek_output_folder();
    if (!platform_list_files(folder, "", &reports))
        fail(EXIT_NO_WORK, "there is no report in %s (%s); `vkdeps run -- PROGRAM` makes one",
             folder, strerror(errno));
    find_reports(folder, meaning, &reports);
    return reports;
}

void file_list_free(FileList *files) {
    VEC_EACH (file, *files) {
        free(file->path);
    }
    VEC_FREE(*files);
}
