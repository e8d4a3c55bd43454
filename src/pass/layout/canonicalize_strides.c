#include "pass/layout/restride.h"

static bool run(PassContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    if (!restride_applies(context, graph))
        return true;
    g_autoptr(Restrider) restrider = restrider_new(context, graph);
    PASS_FOR_EACH_NODE(node, context, graph) {
        if (node->kind != NODE_PLACEHOLDER)
            break;
        restride_canonicalize(restrider, node_result(node));
    }
    return true;
}

const Pass canonicalize_strides_pass = {
    .name = "canonicalize-strides",
    .summary = "Give dims of size 1, on inputs and weights, the strides that ExecuTorch expects",
    .visit = VISIT_PROGRAMS,
    .run = run,
};
