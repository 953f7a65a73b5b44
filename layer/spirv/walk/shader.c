#include "spirv/walk/shader.h"

#include "base/alloc.h"
#include "spirv/walk/walk.h"

const char WALK_MALFORMED[] = "the SPIR-V is malformed";

static void walk_entry_point(Walk *w) {
    Inst entry = module_entry_point(w->module, w->source->entry_point ? w->source->entry_point : "",
                                    w->source->execution_model);
    if (!entry.length) {
        graph_fail(w->g, "the module lacks the entry point");
        return;
    }
    declare_globals(w, inst_word(entry, 2));
    walk_call(w, inst_word(entry, 2), nullptr, 0);
    resolve_shader(w);
    place_addresses(w);
}

void shader_walk(Shader *shader, const Module *module, const PlanSource *source) {
    *shader = (Shader){};
    Walk w = {module, source, shader, &shader->graph, .guard = EXPR_TRUE};
    w.ids = NEW_ARRAY(IdState, module->bound);
    w.orders = NEW_ARRAY(BlockOrder, module->functions.count + 1);
    if (graph_init(w.g) && w.ids && w.orders && VEC_PUSH(shader->loops, (Loop){}))
        walk_entry_point(&w);
    else
        graph_fail(w.g, GRAPH_NO_MEMORY);
    for (uint32_t i = 0; w.orders && i < module->functions.count; i++)
        VEC_FREE(w.orders[i]);
    free(w.orders);
    free(w.ids);
    free(w.resolved.entries);
    VEC_FREE(w.locals);
    VEC_FREE(w.local_types);
    VEC_FREE(w.carried);
}

void shader_free(Shader *shader) {
    graph_free(&shader->graph);
    VEC_FREE(shader->accesses);
    VEC_FREE(shader->loops);
}
