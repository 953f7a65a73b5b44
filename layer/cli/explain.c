#include "cli/explain.h"

#include <inttypes.h>
#include <string.h>

#include "cli/fail.h"
#include "cli/graph_file.h"
#include "cli/terminal.h"

enum { BARRIERS_SHOWN = 8, STEPS_SHOWN = 12 };
constexpr size_t NO_NODE = SIZE_MAX;

typedef struct {
    const json_t *report, *graph, *nodes;
    size_t first, second;
} Pair;

static void print_origin(const json_t *report, const json_t *item) {
    Name site = site_with_caller(report, item);
    if (*audit_text(report, item, "label"))
        print(PLAIN, " in \"%s\"", audit_text(report, item, "label"));
    if (*site.text)
        print(FAINT, " at %s", site.text);
}

static void print_node(const json_t *report, const json_t *node) {
    print(BOLD, "%7s %s", make_name("#%" PRIu64, whole_of(node, "id")).text,
          node_name(report, node).text);
    print(PLAIN, ", level %" PRIu64, whole_of(node, "level"));
    if (member(node, "groups"))
        print(PLAIN, ", %s groups", groups_name(member(node, "groups")).text);
    if (member(node, "duration"))
        print(PLAIN, ", %s",
              figure_duration(number_of(member(node, "duration"), "median_ns")).text);
    if (member(node, "unresolved"))
        print(MAGENTA, ", unresolved");
    print_origin(report, node);
    putchar('\n');
}

static void print_barrier(const json_t *report, const json_t *barrier) {
    print(text_is(barrier, "verdict", "removable") ? CYAN : PLAIN, "%7s %s (%s)", "--",
          audit_text(report, barrier, "command"), text_of(barrier, "verdict"));
    print_origin(report, barrier);
    putchar('\n');
}

void print_graph_listing(const json_t *report, const json_t *graph) {
    const json_t *barriers = member(graph, "barriers"), *barrier;
    size_t next = 0;
    EACH_ITEM (node, member(graph, "nodes")) {
        for (; (barrier = json_array_get(barriers, next)) &&
               whole_of(barrier, "before") <= node_index;
             next++)
            print_barrier(report, barrier);
        print_node(report, node);
    }
    while ((barrier = json_array_get(barriers, next++)))
        print_barrier(report, barrier);
}

static void print_edge(const Pair *pair, const json_t *edge) {
    const char *verbs[] = {text_is(edge, "kind", "WAR") ? "reads" : "writes",
                           text_is(edge, "kind", "RAW") ? "reads" : "overwrites"};
    print(PLAIN, "  %s on %s: #%" PRIu64 " %s it, #%" PRIu64 " %s it\n", text_of(edge, "kind"),
          edge_subject(pair->report, edge).text, whole_of(edge, "from"), verbs[0],
          whole_of(edge, "to"), verbs[1]);
    if (json_is_false(member(edge, "ordered"))) {
        print(RED, "    nothing orders this\n");
        return;
    }
    const json_t *barrier = referenced(member(pair->graph, "barriers"), edge, "barrier");
    const char *means = text_is(edge, "by", "host_wait") ? "wait on the host" : text_of(edge, "by");
    print(GREEN, "    ordered");
    if (*means)
        print(PLAIN, " by %s %s%s", text_is(edge, "by", "event") ? "an" : "a", means,
              text_is(edge, "by", "chain") ? " of barriers or events" : "");
    print_origin(pair->report, barrier ? barrier : edge);
    putchar('\n');
}

static void print_barriers_between(const Pair *pair) {
    uint64_t queue = queue_of(pair->graph, json_array_get(pair->nodes, pair->second));
    size_t count = 0;
    EACH_ITEM (barrier, member(pair->graph, "barriers")) {
        uint64_t before = whole_of(barrier, "before");
        if (before <= pair->first || before > pair->second ||
            queue_of(pair->graph, barrier) != queue)
            continue;
        if (!count)
            puts("Between them:");
        if (count++ < BARRIERS_SHOWN)
            print_barrier(pair->report, barrier);
    }
    if (count > BARRIERS_SHOWN)
        print(FAINT, "        and %zu more\n", count - BARRIERS_SHOWN);
}

static bool explain_direct(const Pair *pair) {
    size_t count = 0, unordered = 0;
    EACH_ITEM (edge, member(pair->graph, "edges")) {
        if (whole_of(edge, "from") != pair->first || whole_of(edge, "to") != pair->second)
            continue;
        print_edge(pair, edge);
        count++;
        unordered += json_is_false(member(edge, "ordered"));
    }
    if (unordered) {
        print_barriers_between(pair);
        print(RED, "Not ordered, though they may touch the same memory.");
        puts(" `vkdeps show` has the finding and its cure.");
    } else if (count) {
        print(GREEN, "Ordered, and they must be.\n");
    }
    return count;
}

// Edges are in the order of submission, so one pass finds a path.
static bool explain_path(const Pair *pair, bool only_data_flow) {
    const json_t **reached_by = ALLOCATE(const json_t *, pair->second + 1);
    EACH_ITEM (edge, member(pair->graph, "edges")) {
        uint64_t from = whole_of(edge, "from"), to = whole_of(edge, "to");
        if (from < to && to <= pair->second && !reached_by[to] &&
            (from == pair->first || reached_by[from]) &&
            (!only_data_flow || text_is(edge, "kind", "RAW")))
            reached_by[to] = edge;
    }
    VEC(const json_t *) path = {};
    for (const json_t *edge = reached_by[pair->second]; edge;
         edge = reached_by[whole_of(edge, "from")])
        APPEND(path, edge);
    bool has_race = false, found = path.count;
    for (size_t step = 0; step < path.count; step++) {
        const json_t *edge = path.items[path.count - 1 - step];
        bool is_race = json_is_false(member(edge, "ordered"));
        if (step < STEPS_SHOWN || is_race)
            print_edge(pair, edge);
        has_race |= is_race;
    }
    if (found) {
        print(has_race ? RED : GREEN, "%s through a chain of %u dependencies%s.\n",
              has_race ? "Linked" : "Ordered", path.count,
              has_race ? ", not all of them ordered" : "");
        puts(only_data_flow ? "The second needs the first's results."
                            : "They depend on each other only because memory is reused.");
    }
    VEC_FREE(path);
    free(reached_by);
    return found;
}

static bool free_to_overlap(const Pair *pair, const json_t *first, const json_t *second) {
    uint64_t queue = queue_of(pair->graph, first);
    if (queue == queue_of(pair->graph, second))
        return pair->first >= whole_of(second, "free_from");
    const json_t *submission = referenced(member(pair->graph, "submissions"), second, "submission");
    return pair->first >= whole(json_array_get(member(submission, "follows"), queue));
}

static void explain_independent(const Pair *pair) {
    const json_t *first = json_array_get(pair->nodes, pair->first);
    const json_t *second = json_array_get(pair->nodes, pair->second);
    const json_t *unresolved = member(first, "unresolved") ? first : second;
    print_barriers_between(pair);
    if (member(unresolved, "unresolved")) {
        print(MAGENTA, "Not known: ");
        print(PLAIN, "#%" PRIu64 " is unresolved: %s.\n", whole_of(unresolved, "id"),
              audit_text(pair->report, unresolved, "unresolved"));
        return;
    }
    print(GREEN, "Independent: ");
    if (!text_is(first, "kind", "dispatch") || !member(second, "free_from"))
        puts("no chain of dependencies links them.");
    else if (free_to_overlap(pair, first, second))
        puts("nothing orders them, and nothing needs to. They are free to overlap.");
    else if (queue_of(pair->graph, first) == queue_of(pair->graph, second) &&
             member(second, "relaxed_from") && pair->first >= whole_of(second, "relaxed_from"))
        puts("only a removable barrier keeps them apart.");
    else
        puts("they are ordered, but need not be. They could overlap after a reordering.");
}

static size_t find_node(const json_t *report, const json_t *nodes, TextSpan wanted, size_t from) {
    text_skip_prefix(&wanted, "#");
    if (wanted.bytes && strspn(wanted.at, "0123456789") >= wanted.bytes) {
        size_t id = strtoull(wanted.at, nullptr, 10);
        return id < json_array_size(nodes) ? id : NO_NODE;
    }
    for (size_t id = from; id < json_array_size(nodes); id++) {
        const json_t *node = json_array_get(nodes, id);
        if (text_glob_matches(wanted, node_name(report, node).text) ||
            text_glob_matches(wanted, audit_text(report, node, "label")) ||
            text_glob_matches(wanted, text_base_name(site_name(report, node).text)))
            return id;
    }
    return NO_NODE;
}

bool explain_pair(const json_t *report, const json_t *graphs, const char *pair_text) {
    TextSpan rest = text_span(pair_text), first = text_split(&rest, ',');
    TextSpan second = rest.at ? text_trim(rest) : rest;
    EACH_ITEM (graph, graphs) {
        const json_t *nodes = member(graph, "nodes");
        size_t a = first.bytes && second.bytes ? find_node(report, nodes, first, 0) : NO_NODE;
        size_t b = a == NO_NODE ? NO_NODE : find_node(report, nodes, second, a + 1);
        if (a != NO_NODE && b == NO_NODE)
            b = find_node(report, nodes, second, 0);
        if (b == NO_NODE || a == b)
            continue;
        Pair pair = {report, graph, nodes, a < b ? a : b, a < b ? b : a};
        printf("In graph %zu:\n", graph_index);
        print_node(report, json_array_get(nodes, pair.first));
        print_node(report, json_array_get(nodes, pair.second));
        putchar('\n');
        if (!explain_direct(&pair) && !explain_path(&pair, true) && !explain_path(&pair, false))
            explain_independent(&pair);
        return true;
    }
    return false;
}
