#include "ops/runtime.h"

Stage runtime_stage(const Program *program) {
    switch (program->dialect) {
    case DIALECT_ATEN:
        return STAGE_EXPORTED;
    case DIALECT_EDGE:
        return STAGE_EDGE;
    case DIALECT_EXECUTORCH:
        return STAGE_LOWERED;
    default:
        return STAGE_OTHER_RUNTIME;
    }
}

bool runtime_is_control(const Node *node) {
    return g_str_equal(node->op, OP_MOVE) || g_str_equal(node->op, OP_JUMP) ||
           g_str_equal(node->op, OP_FREE);
}

bool runtime_is_planned(const Node *node) {
    return g_str_equal(node->op, OP_PLANNED_VIEW) || g_str_equal(node->op, OP_SCRATCH);
}

bool runtime_is_delegate(const Node *node) {
    return g_str_has_prefix(node->op, OP_DELEGATE_PREFIX);
}

bool runtime_is_delegated(const Graph *graph) {
    return graph->owner && runtime_is_delegate(graph->owner);
}

Node *runtime_jump_target(const Node *node) {
    const Arg *destination = g_str_equal(node->op, OP_JUMP) ? node_arg(node, "destination") : NULL;

    if (!destination || destination->kind != ARG_STRING)
        return NULL;
    return graph_find_node(node->graph, destination->text);
}
