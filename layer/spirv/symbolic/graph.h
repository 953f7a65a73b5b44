// The store of expressions. Equal expressions have equal ids, and operands have lower ids than
// their users. After an error every new expression is NONE, which all operations accept.
#pragma once

#include "base/vec.h"
#include "spirv/symbolic/id_map.h"
#include "spirv/symbolic/range.h"

typedef uint32_t Expr;
enum { NONE, EXPR_FALSE, EXPR_TRUE }; // NONE is any value that is not followed, such as a float.

enum { GRAPH_MAX_DEPTH = 96, GRAPH_MAX_NODES = 1 << 18, GRAPH_MAX_WORK = 1 << 22 };

// Why a value is unknown: the id of the variable that it was loaded from, or one of these.
typedef enum {
    CAUSE_NONE,
    CAUSE_OPERATION = 1 << 24,
    CAUSE_SHARED_MEMORY,
    CAUSE_POINTER,
    CAUSE_INPUT,
    CAUSE_LOOP,
    CAUSE_SIZE,
    CAUSE_SAMPLING,
    CAUSE_INSTRUCTION,
} Cause;

// What differs within a dispatch, other than loop counters and unknown values.
typedef enum {
    VARIABLE_GROUP_X,
    VARIABLE_LOCAL_X = VARIABLE_GROUP_X + 3,
    VARIABLE_SUBGROUP = VARIABLE_LOCAL_X + 3,
    VARIABLE_LANE,
    VARIABLE_MATRIX_LINE,
    VARIABLE_COUNT,
} Variable;

typedef struct {
    Expr expr;
    uint64_t factor; // OP_SUM only.
} Term;

typedef struct {
    uint8_t op, depth;
    uint8_t bits; // 0 unless it is an integer, a physical pointer or a boolean.
    bool has_placeholder;
    uint32_t count, first; // Operands.
    uint32_t cause;
    // A bit for each Variable that it depends on, and hashed bits for other varying leaves.
    // 0 if push constants and group counts decide it.
    uint32_t varying;
    Expr newest;         // Its latest loop-dependent leaf: it is invariant in loops begun later.
    uint64_t push_words; // The 4-byte words of push constants that it depends on.
    uint64_t value;
    Range range; // Holds in every dispatch.
} Node;

typedef struct {
    VEC(Node) nodes;
    VEC(Term) terms;
    IdMap index;
    uint32_t work;
    const char *error; // A static string.
} Graph;

extern const char GRAPH_NO_MEMORY[], GRAPH_TOO_COMPLEX[];

bool graph_init(Graph *graph);
void graph_free(Graph *graph);
// Keeps the first error, and returns false.
bool graph_fail(Graph *graph, const char *error);

static inline bool graph_spend(Graph *graph, uint32_t work) {
    graph->work += graph->error ? 0 : work;
    return graph->work <= GRAPH_MAX_WORK ? !graph->error : graph_fail(graph, GRAPH_TOO_COMPLEX);
}

// The pointer lasts until the next expression is made.
static inline const Node *graph_node(const Graph *graph, Expr expr) {
    return &graph->nodes.items[expr];
}

static inline Term graph_term(const Graph *graph, Expr expr, uint32_t index) {
    const Node *node = graph_node(graph, expr);
    return index < node->count ? graph->terms.items[node->first + index] : (Term){NONE};
}

static inline Expr graph_operand(const Graph *graph, Expr expr, uint32_t index) {
    return graph_term(graph, expr, index).expr;
}

// Finds or adds the node, which inherits the dependencies of its operands.
Expr graph_intern(Graph *graph, Node node, const Term *operands);
// Adds a varying node that equals no other.
Expr graph_fresh(Graph *graph, Node node, const Term *operands);
