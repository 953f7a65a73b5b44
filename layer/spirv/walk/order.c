// Orders a function's blocks so that each comes after all that lead to it, back edges aside, and
// each loop lies between its header and its merge block. That is reverse postorder, when the search
// takes a construct's merge block first and its continue target second.
#include "base/macros.h"
#include "spirv/walk/walk.h"

typedef struct {
    Block block;
    Inst merge, terminator;
    uint32_t next_way;
} Visit;

typedef VEC(Visit) VisitStack;

constexpr uint32_t VISITING = UINT32_MAX;

uint32_t branch_target(const Walk *w, Inst terminator, uint32_t index, uint64_t *case_value) {
    if (terminator.opcode == SpvOpBranch)
        return index < 1 ? inst_word(terminator, 1) : 0;
    if (terminator.opcode == SpvOpBranchConditional)
        return index < 2 ? inst_word(terminator, 2 + index) : 0;
    if (terminator.opcode != SpvOpSwitch || terminator.length < 3)
        return 0;
    bool wide = type_bits(module_type_of(w->module, inst_word(terminator, 1))) == 64;
    uint32_t case_words = 2 + wide, cases = (terminator.length - 3) / case_words;
    uint32_t at = 3 + index * case_words;
    if (index >= cases)
        return index == cases ? inst_word(terminator, 2) : 0;
    *case_value = terminator.words[at] | (wide ? (uint64_t)terminator.words[at + 1] << 32 : 0);
    return terminator.words[at + case_words - 1];
}

static bool is_terminator(uint32_t opcode) {
    return (opcode >= SpvOpBranch && opcode <= SpvOpUnreachable) ||
           opcode == SpvOpTerminateInvocation || opcode == SpvOpIgnoreIntersectionKHR ||
           opcode == SpvOpTerminateRayKHR || opcode == SpvOpEmitMeshTasksEXT;
}

static bool begin_visit(Walk *w, const ModuleFunction *function, uint32_t id, VisitStack *stack) {
    Inst label = definition(w, id);
    if (label.opcode != SpvOpLabel || label.offset < function->begin ||
        label.offset >= function->end)
        return graph_fail(w->g, WALK_MALFORMED);
    if (id_state(w, id)->position)
        return true;
    id_state(w, id)->position = VISITING;
    Visit visit = {.block = {id, label.offset + label.length}};
    EACH_INST (inst, w->module, visit.block.begin, function->end) {
        if (inst.opcode == SpvOpLabel)
            break;
        if (inst.opcode == SpvOpLoopMerge || inst.opcode == SpvOpSelectionMerge)
            visit.merge = inst;
        if (is_terminator(inst.opcode)) {
            visit.terminator = inst;
            visit.block.end = inst.offset + inst.length;
            return VEC_PUSH(*stack, visit) || graph_fail(w->g, GRAPH_NO_MEMORY);
        }
    }
    return graph_fail(w->g, WALK_MALFORMED);
}

static uint32_t next_way(const Walk *w, Visit *visit) {
    uint32_t structural = visit->merge.opcode == SpvOpLoopMerge ? 2 : visit->merge.length > 0;
    uint32_t way = visit->next_way++;
    uint64_t unused;
    return way < structural ? inst_word(visit->merge, 1 + way)
                            : branch_target(w, visit->terminator, way - structural, &unused);
}

static void search(Walk *w, const ModuleFunction *function, uint32_t first, BlockOrder *order) {
    VisitStack stack = {};
    begin_visit(w, function, first, &stack);
    while (stack.count && graph_spend(w->g, 1)) {
        Visit *visit = &stack.items[stack.count - 1];
        uint32_t target = next_way(w, visit);
        if (target) {
            begin_visit(w, function, target, &stack);
            continue;
        }
        // Holds the merge block's label until positions are known.
        if (visit->merge.opcode == SpvOpLoopMerge)
            visit->block.loop_end = inst_word(visit->merge, 1);
        if (!VEC_PUSH(*order, visit->block))
            graph_fail(w->g, GRAPH_NO_MEMORY);
        stack.count--;
    }
    VEC_FREE(stack);
}

const BlockOrder *block_order(Walk *w, const ModuleFunction *function) {
    BlockOrder *order = &w->orders[function - w->module->functions.items];
    if (order->count)
        return order;
    Inst first = module_at(w->module, function->begin);
    while (first.length && first.opcode != SpvOpLabel)
        first = module_next(w->module, first);
    search(w, function, inst_word(first, 1), order);
    for (uint32_t i = 0; i < order->count / 2; i++) {
        Block swapped = order->items[i];
        order->items[i] = order->items[order->count - 1 - i];
        order->items[order->count - 1 - i] = swapped;
    }
    for (uint32_t i = 0; i < order->count; i++)
        id_state(w, order->items[i].label)->position = i + 1;
    VEC_EACH (block, *order) {
        if (block->loop_end)
            block->loop_end = id_state(w, block->loop_end)->position - 1;
    }
    return w->g->error ? nullptr : order;
}
