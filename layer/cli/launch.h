// Runs a program under the layer, and finds reports.
#pragma once

#include "base/platform_process.h"
#include "cli/command.h"

#define REPORT_PATTERN "*.vkdeps.json"

// Adds to `reports` those that appeared during the run, and explains it if there are none.
ProcessEnd launch(char *const *program, FileList *reports);

typedef enum { NEWEST_OF_FOLDER, ALL_OF_FOLDER } FolderMeaning;

// Adds the reports that a file or folder stands for. Ends the process if a folder has none.
void find_reports(const char *path, FolderMeaning meaning, FileList *reports);
// The same for all operands or, without any, for the output folder.
FileList find_operand_reports(const Arguments *arguments, FolderMeaning meaning);
void file_list_free(FileList *files);
