#include "spirv/symbolic/graph.h"

#include "base/hash.h"
#include "base/macros.h"

const char GRAPH_NO_MEMORY[] = "memory ran out";
const char GRAPH_TOO_COMPLEX[] = "the shader is too complex to analyse";

bool graph_init(Graph *graph) {
    *graph = (Graph){};
    if (!VEC_PUSH(graph->nodes, (Node){.op = OP_NONE}))
        return false;
    for (uint64_t truth = 0; truth < 2; truth++)
        graph_intern(graph, (Node){.op = OP_CONSTANT, .bits = 1, .value = truth, .range = {truth}},
                     nullptr);
    return !graph->error;
}

void graph_free(Graph *graph) {
    VEC_FREE(graph->nodes);
    VEC_FREE(graph->terms);
    free(graph->index.entries);
}

bool graph_fail(Graph *graph, const char *error) {
    if (!graph->error)
        graph->error = error;
    return false;
}

static Expr append(Graph *graph, Node node, const Term *operands) {
    if (graph->nodes.count >= GRAPH_MAX_NODES)
        graph_fail(graph, GRAPH_TOO_COMPLEX);
    else if (!VEC_RESERVE(graph->nodes, 1) || !VEC_RESERVE(graph->terms, node.count))
        graph_fail(graph, GRAPH_NO_MEMORY);
    if (!graph_spend(graph, node.count))
        return NONE;
    node.first = graph->terms.count;
    for (uint32_t i = 0; i < node.count; i++) {
        const Node *operand = graph_node(graph, operands[i].expr);
        graph->terms.items[graph->terms.count++] = operands[i];
        // A guard's depth is the length of its chain.
        if (node.op != OP_GUARD || i == 0)
            node.depth = MAX(node.depth, MIN(operand->depth + 1, UINT8_MAX));
        node.has_placeholder |= operand->has_placeholder;
        node.varying |= operand->varying;
        node.push_words |= operand->push_words;
        node.newest = MAX(node.newest, operand->newest);
        // The lowest cause is the most specific.
        if (operand->cause && (!node.cause || operand->cause < node.cause))
            node.cause = operand->cause;
    }
    graph->nodes.items[graph->nodes.count] = node;
    return graph->nodes.count++;
}

static bool equals(const Graph *graph, Expr expr, const Node *node, const Term *operands) {
    const Node *found = graph_node(graph, expr);
    if (found->op != node->op || found->bits != node->bits || found->value != node->value ||
        found->count != node->count || found->range.span != node->range.span)
        return false;
    for (uint32_t i = 0; i < node->count; i++) {
        Term term = graph->terms.items[found->first + i];
        if (term.expr != operands[i].expr || term.factor != operands[i].factor)
            return false;
    }
    return true;
}

Expr graph_intern(Graph *graph, Node node, const Term *operands) {
    if (!graph_spend(graph, 1 + node.count / 4))
        return NONE;
    uint64_t key =
        hash_mix(hash_mix(hash_mix(node.op, node.bits << 8), node.value), node.range.span);
    for (uint32_t i = 0; i < node.count; i++)
        key = hash_mix(hash_mix(key, operands[i].expr), operands[i].factor);
    Expr found = id_map_get(&graph->index, key);
    if (found && equals(graph, found, &node, operands))
        return found;
    Expr added = append(graph, node, operands);
    id_map_put(&graph->index, key, added);
    return added;
}

Expr graph_fresh(Graph *graph, Node node, const Term *operands) {
    node.varying = 1U << (VARIABLE_COUNT + graph->nodes.count % (32 - VARIABLE_COUNT));
    node.newest = node.newest ? node.newest : graph->nodes.count;
    return graph_spend(graph, 1) ? append(graph, node, operands) : NONE;
}
