// Symbolic execution of an entry point. Blocks are visited once each in structured order, calls
// are followed, and where paths meet their values are joined by selects.
#pragma once

#include "spirv/layout.h"
#include "spirv/symbolic/guard.h"
#include "spirv/walk/shader.h"

enum { MAX_CALL_DEPTH = 32, MAX_LOOP_DEPTH = 32, MAX_ACCESSES = 1 << 15, MAX_PATH_LENGTH = 16 };
// Words of an OpTypeImage.
enum { IMAGE_DIM = 3, IMAGE_ARRAYED = 5, IMAGE_MULTISAMPLED, IMAGE_SAMPLED };

extern const char WALK_MALFORMED[];

typedef struct {
    Expr value;
    Layout layout;         // A pointer's target, where an access chain has said what it is.
    uint32_t position;     // A label's place in the order of its function, plus one.
    uint32_t packed_bytes; // A type's size without padding.
    uint8_t tracked;       // How many values of a type are followed: integers, pointers, images.
    uint8_t nesting;       // Of a type.
    bool counted;          // A workgroup variable that shared_bytes includes.
} IdState;

typedef struct {
    uint32_t label, begin, end; // Word offsets: just past the label and past the terminator.
    uint32_t loop_end;          // For a loop header, the position of its merge block.
} Block;

typedef VEC(Block) BlockOrder;

// A way into a block: the variables as they are on it, then a value for each phi or the result.
typedef struct Edge {
    struct Edge *next;
    Expr guard;
    uint32_t count;
    Expr values[];
} Edge;

typedef struct {
    uint32_t index, header, end;         // In Shader.loops; positions of its header and merge.
    uint32_t first_carried, end_carried; // In Walk.carried.
    Edge *state;                         // At the top of the header.
    bool leaks;                          // It has a way out other than to its merge block.
} OpenLoop;

typedef struct {
    Expr placeholder, initial, next, definition;
} Carried;

typedef struct {
    const Module *module;
    const PlanSource *source;
    Shader *shader;
    Graph *g;
    IdState *ids;
    BlockOrder *orders; // For each function, once it has been called.

    Expr guard;
    VEC(Expr) locals; // The tracked private variables, then those of each call in progress.
    VEC(uint32_t) local_types;
    uint32_t private_count, call_depth;
    uint32_t terminations; // Places so far where an invocation ends without a return.
    OpenLoop open[MAX_LOOP_DEPTH];
    uint32_t open_count;

    VEC(Carried) carried;
    IdMap resolved;
    uint32_t resolutions;
    uint64_t pointer_words; // The push constants that are declared as pointers.
} Walk;

// Ids out of bounds share the state of id 0, which is never read back.
static inline IdState *id_state(const Walk *w, uint32_t id) {
    return &w->ids[id && id < w->module->bound ? id : 0];
}

static inline Expr value_of(const Walk *w, uint32_t id) {
    return id && id < w->module->bound ? w->ids[id].value : NONE;
}

static inline Expr operand(const Walk *w, Inst inst, uint32_t index) {
    return value_of(w, inst_word(inst, index));
}

static inline Inst definition(const Walk *w, uint32_t id) {
    return module_definition(w->module, id);
}

static inline uint32_t type_id_of(const Walk *w, uint32_t id) {
    return inst_result_type(definition(w, id));
}

// types.c
void declare_type(Walk *w, Inst type);
unsigned type_bits(Inst type); // Of an integer, a boolean or a physical pointer; else 0.
uint32_t type_part_count(const Walk *w, Inst type);
uint32_t type_part(Inst type, uint32_t index);
bool constant_of(const Walk *w, uint32_t id, uint64_t *value);
LayoutExtent extent_of(Walk *w, Layout layout);
Expr unknown_value(Walk *w, uint32_t type, uint32_t cause);
// Fills in the numbers that `value` lacks for its type.
Expr complete_value(Walk *w, Expr value, uint32_t type, uint32_t cause);
Expr extract_part(Walk *w, Expr composite, Expr index);
Expr insert_part(Walk *w, Expr composite, uint32_t type, const Expr *path, uint32_t length,
                 Expr part);

// globals.c
void declare_globals(Walk *w, uint32_t entry_function);
void declare_variable(Walk *w, Inst variable);

// order.c
const BlockOrder *block_order(Walk *w, const ModuleFunction *function); // Null on failure.
// Yields the label of each way out in turn, then 0. A switch's default comes last.
uint32_t branch_target(const Walk *w, Inst terminator, uint32_t index, uint64_t *case_value);

// flow.c. Parameters that lack an argument are unknown.
Expr walk_call(Walk *w, uint32_t function, const Expr *arguments, uint32_t count);

// loops.c. Opening replaces what the loop may change in `state`; the loop then owns it.
void open_loop(Walk *w, const BlockOrder *order, uint32_t header, Edge *state);
// Closes the innermost loop. Either edge may be null. Puts the values that it leaves in `exit`
// and in the state of its header.
void close_loop(Walk *w, const Edge *back, Edge *exit);
// Replaces placeholders in all that the walk has recorded.
void resolve_shader(Walk *w);

// instructions.c
void execute(Walk *w, Inst inst);
bool takes_no_pointer(uint32_t opcode);

// arithmetic.c. NONE if it is not an operation on integers that is understood.
Expr arithmetic_result(Walk *w, Inst inst);

// subgroups.c
uint32_t largest_subgroup(const Walk *w);
Expr subgroup_result(Walk *w, Inst inst); // NONE if nothing is known of it.

// memory.c
typedef struct {
    Inst inst;
    uint32_t pointer; // The id.
    PlanEffect effect;
    Expr offset;         // Added to the pointer; NONE for anywhere.
    LayoutExtent extent; // From there.
    uint32_t cause;
    uint8_t atomic_bytes;
} Use;

Expr access_chain(Walk *w, Inst inst);
Expr load_through(Walk *w, Inst inst, uint32_t pointer, uint32_t type);
void store_through(Walk *w, Inst inst, uint32_t pointer, uint32_t type, Expr value);
uint32_t use_atomically(Walk *w, Inst inst); // Returns the Cause of its result.
void note_use(Walk *w, uint32_t id);         // Counts workgroup memory.
void use_memory(Walk *w, const Use *use);
// For an instruction that is not understood: it may touch all that `id` leads to.
void use_anywhere(Walk *w, Inst inst, uint32_t id, bool writes);
Expr array_length(Walk *w, Inst inst);
Layout pointee_of(const Walk *w, uint32_t pointer);

// descriptors.c
uint32_t variable_type(const Walk *w, Inst variable);   // Of what it holds.
Inst descriptor_type(const Walk *w, uint32_t variable); // Without its array and its sampler.
// An access to all of one descriptor, or an unplaced one if `resource` is no OP_RESOURCE.
Access access_to(Walk *w, Inst inst, Expr resource, PlanEffect effect);
void record_access(Walk *w, Access access);
Expr descriptor_size(Walk *w, Expr resource, uint32_t axis);
// Calls `visit` for each pointer or image that `value` may be, under the guard that it is.
typedef Expr (*ChoiceVisitor)(Walk *w, Expr choice, const void *context);
Expr each_choice(Walk *w, Expr value, ChoiceVisitor visit, const void *context);

// images.c and matrices.c. These are false for an instruction of another kind.
bool execute_image(Walk *w, Inst inst, Expr *result, uint32_t *cause);
void place_texel(Walk *w, Access *access, Expr coordinate);
bool execute_matrix(Walk *w, Inst inst, Expr *result);

// addresses.c: finds the push constant that each address starts from.
void place_addresses(Walk *w);
