#include "base/platform_stack.h"

#include <backtrace.h>
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <unwind.h>

#include "base/alloc.h"

typedef struct {
    StackFrame *frames;
    uint32_t count, capacity;
    const uintptr_t *frame_bottom; // Null while still inside the layer.
} Unwinding;

[[gnu::no_sanitize("address", "thread")]] static _Unwind_Reason_Code
add_frame(struct _Unwind_Context *context, void *data) {
    Unwinding *unwinding = data;
    uintptr_t address = _Unwind_GetIP(context);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the unwinder gives addresses as integers.
    const uintptr_t *top = (const uintptr_t *)_Unwind_GetCFA(context);
    if (!unwinding->frame_bottom) {
        if (address == unwinding->frames[0].return_address)
            unwinding->frame_bottom = top;
        return _URC_NO_REASON;
    }
    // Architectures differ in where a frame keeps its return address. A signal frame may be on
    // another stack altogether.
    const uintptr_t *slot = top - 1;
    if (!address || top <= unwinding->frame_bottom || top - unwinding->frame_bottom > 1 << 17)
        return _URC_END_OF_STACK;
    while (*slot != address)
        if (slot-- == unwinding->frame_bottom)
            return _URC_END_OF_STACK;
    unwinding->frames[unwinding->count++] = (StackFrame){address, slot};
    unwinding->frame_bottom = top;
    return unwinding->count < unwinding->capacity ? _URC_NO_REASON : _URC_END_OF_STACK;
}

uint32_t stack_unwind(void *return_address, StackFrame *frames, uint32_t capacity) {
    frames[0] = (StackFrame){(uintptr_t)return_address};
    Unwinding unwinding = {frames, 1, capacity};
    _Unwind_Backtrace(add_frame, &unwinding);
    return unwinding.count;
}

static Module *modules;

static Module *intern_module(const char *name, uintptr_t base) {
    static char executable[PATH_MAX];
    if (!*name && !*executable && readlink("/proc/self/exe", executable, PATH_MAX - 1) < 0)
        return nullptr;
    char resolved[PATH_MAX];
    if (!*name)
        name = executable;
    else if (*name != '/' && realpath(name, resolved))
        name = resolved;
    for (Module *module = modules; module; module = module->next)
        if (module->base == base && strcmp(module->path, name) == 0)
            return module;
    Module *module = mem_new(1, sizeof *module + strlen(name) + 1);
    if (!module)
        return nullptr;
    *module = (Module){memcpy(module + 1, name, strlen(name)), base, nullptr, modules};
    return modules = module;
}

typedef struct {
    uintptr_t address;
    Module *found;
} ModuleSearch;

static int test_module(struct dl_phdr_info *info, size_t, void *data) {
    ModuleSearch *search = data;
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        if (segment->p_type == PT_LOAD &&
            search->address - info->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            search->found = intern_module(info->dlpi_name, info->dlpi_addr);
            return 1;
        }
    }
    return 0;
}

Module *module_containing(uintptr_t address) {
    ModuleSearch search = {address};
    dl_iterate_phdr(test_module, &search);
    return search.found;
}

// Our copy of libbacktrace calls this in place of dl_iterate_phdr (see build.cmake). It would read
// every loaded library, the driver's compiler and libc's debug information included. This way it
// reads only the file that it was given, loaded or not, and addresses are offsets into that.
[[gnu::used]] int vkdeps_iterate_one_module(int (*visit)(struct dl_phdr_info *, size_t, void *),
                                            void *data) {
    struct dl_phdr_info only = {.dlpi_name = ""};
    return visit(&only, sizeof only, data);
}

typedef struct {
    SourceVisitor *visit;
    void *context;
    Module *module;
    const char *symbol;
    bool visited;
} SourceSearch;

static void ignore_error(void *, const char *, int) {
}

static void keep_symbol(void *data, uintptr_t, const char *name, uintptr_t, uintptr_t) {
    ((SourceSearch *)data)->symbol = name;
}

static int visit_line(void *data, uintptr_t, const char *file, int line, const char *function) {
    SourceSearch *search = data;
    search->visit(search->context, function ? function : search->symbol,
                  module_source_path(search->module, file), (uint32_t)line);
    search->visited = true;
    return 0;
}

void module_visit_source(Module *module, uintptr_t offset, SourceVisitor *visit, void *context) {
    SourceSearch search = {visit, context, module};
    // Given a missing file, libbacktrace would read the executable instead.
    if (!module->symbols && access(module->path, R_OK) == 0)
        module->symbols = backtrace_create_state(module->path, false, ignore_error, nullptr);
    if (module->symbols) {
        backtrace_syminfo(module->symbols, offset, keep_symbol, ignore_error, &search);
        backtrace_pcinfo(module->symbols, offset, visit_line, ignore_error, &search);
    }
    if (!search.visited)
        visit(context, search.symbol, nullptr, 0);
}

char *symbol_demangle(const char *name) {
    static const char *const libraries[] = {"libstdc++.so.6", "libc++abi.so.1", nullptr};
    static char *(*demangle)(const char *, char *, size_t *, int *);
    static bool searched;
    if (strncmp(name, "_Z", 2) != 0)
        return nullptr;
    for (const char *const *library = libraries; !searched && !demangle && *library; library++) {
        void *handle = dlopen(*library, RTLD_LAZY | RTLD_NOLOAD);
        *(void **)&demangle = handle ? dlsym(handle, "__cxa_demangle") : nullptr;
    }
    searched = true;
    int status;
    return demangle ? demangle(name, nullptr, nullptr, &status) : nullptr;
}
