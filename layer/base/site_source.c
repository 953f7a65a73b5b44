// Turns a site's addresses into functions, files and lines, when someone first asks.
#include "base/site_stack.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/macros.h"
#include "base/platform.h"
#include "base/rust_symbol.h"
#include "base/settings.h"
#include "base/text.h"

enum { MAX_SOURCE_FRAMES = 6 };
// The second tells apart the callers of an application's own helper.
enum { FINGERPRINT_FRAMES = 2 };

struct SiteSource {
    SiteFrame frames[MAX_SOURCE_FRAMES];
    uint32_t count;
    uint64_t fingerprint;
    char *text;
};

typedef struct {
    SiteSource *source;
    SiteFrame call;
    bool keep_wrappers;
} Naming;

static Lock lock = LOCK_INITIALIZER;

static bool is_wrapper(const char *symbol, const char *file) {
    return patterns_match("vulkan.hpp, vulkan_*.hpp, volk.?",
                          file ? text_base_name(file) : nullptr) ||
           patterns_match("_ZN2vk*, _ZNK2vk*, _ZN3ash*", symbol);
}

// "void ns::run<int>(int) const" becomes "void ns::run<int>".
static void drop_parameters(char *name) {
    int depth = 0;
    for (char *at = strrchr(name, ')'); at && at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (!depth) {
            *at = 0;
            return;
        }
    }
}

// Only a template's name has its result type: "void ns::run<int>" becomes "ns::run<int>".
static void drop_result_type(char *name) {
    const char *start = name;
    int depth = 0;
    if (!patterns_match("*>", name) || strstr(name, "operator"))
        return;
    for (const char *at = name; *at; at++) {
        depth += (strchr("<({", *at) != nullptr) - (strchr(">)}", *at) != nullptr);
        start = *at == ' ' && !depth && strncmp(at, " const::", 8) != 0 ? at + 1 : start;
    }
    memmove(name, start, strlen(start) + 1);
}

static char *readable_function(const char *symbol) {
    char *rust = symbol ? rust_symbol_demangle(symbol) : nullptr;
    if (rust)
        return rust;
    // Optimizers add suffixes such as ".isra.0" and ".cold", which change from build to build.
    char *plain = symbol ? mem_format("%.*s", (int)strcspn(symbol, "."), symbol) : nullptr;
    char *demangled = plain ? symbol_demangle(plain) : nullptr;
    if (!demangled)
        return plain;
    free(plain);
    drop_parameters(demangled);
    drop_result_type(demangled);
    return demangled;
}

static uint64_t hash_frame(uint64_t hash, const SiteFrame *frame) {
    if (frame->function)
        return hash_text(hash, frame->function);
    if (!frame->module)
        return hash;
    return hash_mix(hash_text(hash, text_base_name(frame->module)), frame->offset);
}

static void add_frame(void *context, const char *symbol, const char *file, uint32_t line) {
    const Naming *naming = context;
    SiteSource *source = naming->source;
    if (source->count == MAX_SOURCE_FRAMES || (!naming->keep_wrappers && is_wrapper(symbol, file)))
        return;
    SiteFrame *frame = &source->frames[source->count++];
    *frame = naming->call;
    frame->function = readable_function(symbol);
    frame->file = mem_copy_text(file);
    frame->line = line;
    if (source->count <= FINGERPRINT_FRAMES)
        source->fingerprint = hash_frame(source->fingerprint, frame);
}

static void add_frames(SiteSource *source, const SiteStack *stack, bool keep_wrappers) {
    for (uint32_t i = 0; i < stack->count; i++) {
        Module *module = stack->calls[i].module;
        Naming naming = {source, {.offset = stack->calls[i].offset}, keep_wrappers};
        if (module) {
            naming.call.module = module->path;
            module_visit_source(module, naming.call.offset, add_frame, &naming);
        } else {
            add_frame(&naming, nullptr, nullptr, 0);
        }
    }
}

static char *frame_text(const SiteFrame *frame) {
    const char *open = frame->function ? " (" : "", *close = frame->function ? ")" : "";
    const char *function = frame->function ? frame->function : "";
    if (frame->file)
        return mem_format("%s:%u%s%s%s", frame->file, frame->line, open, function, close);
    return mem_format("%s+0x%" PRIx64 "%s%s%s", frame->module ? text_base_name(frame->module) : "?",
                      frame->offset, open, function, close);
}

static SiteSource *name_stack(const SiteStack *stack) {
    SiteSource *source = NEW(SiteSource);
    if (!source)
        return nullptr;
    add_frames(source, stack, false);
    if (!source->count)
        add_frames(source, stack, true);
    source->text = frame_text(&source->frames[0]);
    return source;
}

static const SiteSource *source_of(SiteId id) {
    static const SiteSource unknown;
    Site *site = site_from_id(id);
    if (site && !site->source) {
        lock_acquire(&lock);
        if (!site->source)
            site->source = name_stack(&site->stack);
        lock_release(&lock);
    }
    const SiteSource *source = site ? site->source : nullptr;
    return source ? source : &unknown;
}

uint32_t site_frames(SiteId site, const SiteFrame **frames) {
    const SiteSource *source = source_of(site);
    *frames = source->frames;
    return source->count;
}

const char *site_text(SiteId site) {
    const char *text = source_of(site)->text;
    return text ? text : "an unknown call site";
}

uint64_t site_fingerprint(SiteId site) {
    return source_of(site)->fingerprint;
}

static bool path_matches(const char *patterns, const char *path) {
    for (const char *tail = path; tail; tail = strchr(tail + 1, '/'))
        if (patterns_match(patterns, tail) || (*tail == '/' && patterns_match(patterns, tail + 1)))
            return true;
    return false;
}

bool site_matches(SiteId site, const char *patterns) {
    const SiteSource *source = source_of(site);
    for (const SiteFrame *frame = source->frames; frame < source->frames + source->count; frame++) {
        if (patterns_match(patterns, frame->function))
            return true;
        if (!frame->file || !*frame->file)
            continue;
        char place[PATH_MAX];
        snprintf(place, sizeof place, "%s:%u", frame->file, frame->line);
        if (path_matches(patterns, frame->file) || path_matches(patterns, place))
            return true;
    }
    return false;
}

void site_write_json(Json *json, const char *key, SiteId site) {
    const SiteSource *source = source_of(site);
    json_open_array(json, key);
    for (const SiteFrame *frame = source->frames; frame < source->frames + source->count; frame++) {
        json_open_object(json, nullptr);
        json_text(json, "function", frame->function);
        json_text(json, "file", frame->file);
        if (frame->file)
            json_uint(json, "line", frame->line);
        json_text(json, "module", frame->module);
        json_uint(json, "offset", frame->offset);
        json_close_object(json);
    }
    json_close_array(json);
}
