#include "cli/graph_file.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "cli/fail.h"

json_t *referenced(const json_t *array, const json_t *holder, const char *key) {
    return json_is_number(member(holder, key)) ? json_array_get(array, whole_of(holder, key))
                                               : nullptr;
}

json_t *audit_entry(const json_t *report, const char *table, const json_t *holder,
                    const char *key) {
    return referenced(member(member(report, "audit"), table), holder, key);
}

const char *audit_text(const json_t *report, const json_t *holder, const char *key) {
    const char *text = json_string_value(audit_entry(report, "texts", holder, key));
    return text ? text : "";
}

json_t *select_graphs(const json_t *report, const Arguments *arguments) {
    const json_t *graphs = member(report, "graphs");
    char *end = nullptr;
    size_t wanted = arguments->graph ? strtoull(arguments->graph, &end, 10) : 0;
    if (end && (*end || end == arguments->graph || wanted >= json_array_size(graphs)))
        fail(EXIT_USAGE, "there is no graph \"%s\": the report has %zu, numbered from 0",
             arguments->graph, json_array_size(graphs));
    json_t *selected = allocated(json_array());
    EACH_ITEM (graph, graphs)
        json_array_append(selected, !end || graph_index == wanted ? graph : json_null());
    return selected;
}

uint64_t queue_of(const json_t *graph, const json_t *item) {
    return whole_of(referenced(member(graph, "submissions"), item, "submission"), "queue");
}

Name make_name(const char *format, ...) {
    Name name;
    va_list arguments;
    va_start(arguments, format);
    int bytes = vsnprintf(name.text, sizeof name.text, format, arguments);
    va_end(arguments);
    if (bytes >= (int)sizeof name.text) {
        char *cut = name.text + sizeof name.text - sizeof "...";
        while (cut > name.text && (*cut & 0xc0) == 0x80) // Not inside a character.
            cut--;
        memcpy(cut, "...", sizeof "...");
    }
    return name;
}

Name shader_name(const json_t *shader) {
    if (*text_of(shader, "name"))
        return make_name("%s", text_of(shader, "name"));
    return make_name("shader %s", text_of(shader, "hash"));
}

Name node_name(const json_t *report, const json_t *node) {
    const json_t *shader = audit_entry(report, "shaders", node, "shader");
    const char *command = audit_text(report, node, "command");
    return shader ? shader_name(shader)
                  : make_name("%s", *command ? command : text_of(node, "kind"));
}

static Name frame_name(const json_t *frame) {
    if (*text_of(frame, "file"))
        return make_name("%s:%" PRIu64, short_path(text_of(frame, "file")),
                         whole_of(frame, "line"));
    return frame ? make_name("%s+0x%" PRIx64, text_base_name(text_of(frame, "module")),
                             whole_of(frame, "offset"))
                 : (Name){""};
}

Name frame_with_function(const json_t *frame) {
    const char *function = text_of(frame, "function");
    return *function ? make_name("%s (%s)", frame_name(frame).text, function) : frame_name(frame);
}

Name stack_name(const json_t *site) {
    return frame_name(site_main_frame(site));
}

Name site_name(const json_t *report, const json_t *item) {
    return stack_name(audit_entry(report, "sites", item, "site"));
}

Name site_with_caller(const json_t *report, const json_t *item) {
    const json_t *site = audit_entry(report, "sites", item, "site");
    const json_t *caller = json_array_get(site, 1);
    Name own = frame_with_function(json_array_get(site, 0));
    if (!member(caller, "file") && member(caller, "function"))
        return make_name("%s, from %s", own.text, text_of(caller, "function"));
    return caller ? make_name("%s, from %s", own.text, text_base_name(frame_name(caller).text))
                  : own;
}

Name edge_subject(const json_t *report, const json_t *edge) {
    const json_t *resource = audit_entry(report, "resources", edge, "resource");
    Name what = {"memory"};
    if (*text_of(resource, "name"))
        what = make_name("\"%s\"", text_of(resource, "name"));
    else if (resource)
        what = make_name("%s 0x%llx", text_of(resource, "kind"),
                         strtoull(text_of(resource, "handle"), nullptr, 16));
    if (member(edge, "end"))
        return make_name("%s, bytes %" PRIu64 "-%" PRIu64, what.text, whole_of(edge, "begin"),
                         whole_of(edge, "end"));
    return *text_of(edge, "part") ? make_name("%s, %s", what.text, text_of(edge, "part")) : what;
}

Name groups_name(const json_t *groups) {
    return make_name("%" PRIu64 " x %" PRIu64 " x %" PRIu64, whole(json_array_get(groups, 0)),
                     whole(json_array_get(groups, 1)), whole(json_array_get(groups, 2)));
}
