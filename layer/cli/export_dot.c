// The dependency graphs, for Graphviz.
#include "cli/export.h"

#include <inttypes.h>

#include "cli/fail.h"
#include "cli/graph_file.h"

// Inside a quoted label, Graphviz gives meaning to backslashes and to HTML entities.
static void put_text(FILE *file, const char *text) {
    for (; *text; text++) {
        if (*text == '&')
            fputs("&amp;", file);
        else if (*text == '"' || *text == '\\')
            fprintf(file, "\\%c", *text);
        else
            fputc((unsigned char)*text < ' ' ? ' ' : *text, file);
    }
}

static void put_further_line(FILE *file, Name name) {
    if (*name.text)
        fputs("\\n", file);
    put_text(file, name.text);
}

static void put_node(FILE *file, const json_t *report, const json_t *node) {
    fprintf(file, " [label=\"#%" PRIu64 " ", whole_of(node, "id"));
    put_text(file, node_name(report, node).text);
    put_further_line(file, make_name("%s", audit_text(report, node, "label")));
    put_further_line(file, make_name("%s", text_base_name(site_name(report, node).text)));
    if (member(node, "unresolved"))
        fputs("\\nunresolved\", fillcolor=\"#fff3cd", file);
    else if (!text_is(node, "kind", "dispatch"))
        fputs("\", fillcolor=\"#eeeeee", file);
    fputs("\"];\n", file);
}

static void put_edge(FILE *file, const json_t *report, const json_t *edge) {
    bool is_race = json_is_false(member(edge, "ordered"));
    fprintf(file, " [label=\" %s", is_race ? "unordered " : "");
    put_text(file, make_name("%s", text_of(edge, "kind")).text);
    put_further_line(file, make_name(" %s", edge_subject(report, edge).text));
    fprintf(file, "\"%s%s];\n", text_is(edge, "kind", "RAW") ? "" : ", style=dashed",
            is_race ? ", color=\"#c62828\", fontcolor=\"#c62828\", penwidth=2" : "");
}

static void put_graph(FILE *file, const json_t *report, const json_t *graph, size_t number) {
    fprintf(file, "  subgraph cluster_%zu {\n    label=\"graph %zu, submitted %" PRIu64 "x\";\n",
            number, number, whole_of(graph, "count"));
    EACH_ITEM (node, member(graph, "nodes")) {
        fprintf(file, "    g%zun%zu", number, node_index);
        put_node(file, report, node);
    }
    EACH_ITEM (id, member(graph, "critical_path"))
        fprintf(file, "    g%zun%" PRIu64 " [penwidth=2];\n", number, whole(id));
    EACH_ITEM (edge, member(graph, "edges")) {
        fprintf(file, "    g%zun%" PRIu64 " -> g%zun%" PRIu64, number, whole_of(edge, "from"),
                number, whole_of(edge, "to"));
        put_edge(file, report, edge);
    }
    fputs("  }\n", file);
}

void export_dot(FILE *file, const json_t *report, const json_t *graphs) {
    fputs("digraph vkdeps {\n"
          "  graph [fontname=\"sans-serif\", fontsize=11, color=\"#bbbbbb\", "
          "label=\"Red: nothing orders it. Dashed: memory is reused. Bold: critical path.\"];\n"
          "  node [shape=box, style=\"rounded,filled\", fillcolor=\"#e3f0ff\", "
          "fontname=\"sans-serif\", fontsize=11];\n"
          "  edge [color=\"#666666\", fontname=\"sans-serif\", fontsize=9];\n",
          file);
    EACH_ITEM (graph, graphs)
        if (json_is_object(graph))
            put_graph(file, report, graph, graph_index);
    fputs("}\n", file);
}
