#include "target/executorch/lowering.h"

#include "analysis/layout/waste.h"
#include "target/executorch/release.h"

bool constants_include(const Value *weight) {
    const Graph *graph = weight->producer->graph;
    if (!value_is_weight(weight) || !type_is_tensor(weight->type))
        return false;
    Target target = target_of(graph->program);
    if (target.is_lowered)
        return !weight->placement && weight->storage && weight->storage->source &&
               weight->storage->source == graph->model->source;
    /* The exporter drops unused parameters, and keeps other unused weights. */
    return target.will_lower && !value_is_written_back(weight) &&
           (weight->n_uses || weight->kind != VALUE_PARAMETER);
}

/* Returns false at a constant that has bytes. */
static bool find_empty(const Program *program, Value **empty) {
    FOR_EACH_PLACEHOLDER(value, program->graph) {
        if (!constants_include(value))
            continue;
        if (!waste_is_always_empty(value))
            return false;
        *empty = *empty ? *empty : value;
    }
    return true;
}

static bool gains_constants(const Program *program) {
    g_autoptr(GPtrArray) graphs = graph_with_bodies(program->graph);
    for (guint i = 0; i < graphs->len; i++)
        FOR_EACH_NODE(node, (Graph *)graphs->pdata[i])
            if (lowering_adds_constant(node))
                return true;
    return false;
}

Value *constants_all_empty(const Program *program) {
    Value *empty = NULL;
    if (release_has_habit(target_of(program).runtime->release, EXPORTER_LOADS_EMPTY_CONSTANTS))
        return NULL;
    if (!target_of(program).is_lowered)
        return find_empty(program, &empty) && empty && !gains_constants(program) ? empty : NULL;
    for (guint i = 0; i < program->model->programs->len; i++)
        if (!find_empty(model_program(program->model, i), &empty))
            return NULL;
    return empty;
}
