// The call stack, and the modules and symbols that its addresses belong to.
#pragma once

#include <stdint.h>

typedef struct {
    uintptr_t return_address;
    const uintptr_t *slot; // Where on the stack it is kept. Null for the first.
} StackFrame;

// The calling thread's frames from the one that `return_address` is in. Returns at least 1.
uint32_t stack_unwind(void *return_address, StackFrame *frames, uint32_t capacity);

// An executable or a library. It lives as long as the process, even if it is unloaded.
typedef struct Module {
    char *path;
    uintptr_t base;
    struct backtrace_state *symbols;
    struct Module *next;
    struct SourcePath *source_paths;
} Module;

// Null for an address outside all modules. Callers serialize these calls.
Module *module_containing(uintptr_t address);

// Either name may be null. `function` is mangled, and lives as long as the process.
typedef void SourceVisitor(void *context, const char *function, const char *file, uint32_t line);
// Visits the functions at an offset, inlined ones first, and at least one. Reads the module's
// file on first use. Callers serialize these calls.
void module_visit_source(Module *module, uintptr_t offset, SourceVisitor *visit, void *context);

// Makes a path from the module's debug information absolute, if that leaves no doubt.
const char *module_source_path(Module *module, const char *file);

// A C++ name with its parameters, to free(). Null unless the host has a C++ run-time library.
char *symbol_demangle(const char *name);
