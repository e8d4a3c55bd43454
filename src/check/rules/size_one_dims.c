#include "check/rules.h"

/* A back end's lowering wrote that order for its own kernels. */
static bool is_for_backend(const Value *value) {
    return value->n_uses == 1 && value_is_weight(value) &&
           target_backend_of(value->first_use->node);
}

static bool run(CheckContext *context, Graph *graph, GError **error) {
    if (graph->owner)
        return true;
    const Lowering *lowering = check_lowering(context, error);
    if (!lowering)
        return false;
    FOR_EACH_PLACEHOLDER(value, graph) {
        int order[MAX_RANK];
        if (!lowering_is_reordered(lowering, value) || !lowering_is_mislabelled(value) ||
            is_for_backend(value) || !type_dim_order(value->type, graph_ranges(graph), order))
            continue;
        g_autoptr(GString) text = g_string_new(NULL);
        type_append_shape(text, value->type);
        g_string_append_printf(text,
                               " lies in memory as a %s tensor does, but its dims of size 1 get it "
                               "recorded in order (",
                               type_layout(value->type, graph_ranges(graph)) == LAYOUT_CONTIGUOUS
                                   ? "contiguous"
                                   : "channels-last");
        order_append(text, value->type->rank, order);
        Finding *finding = check_report(
            context, lowering_misleads_users(lowering, value) ? SEVERITY_WARNING : SEVERITY_NOTE,
            value->producer, value, "The %s %s %s), which most of ExecuTorch's kernels reject.",
            value_kind_name(value->kind), value->name, text->str);
        finding->origin = value;
        finding_set_fix(finding, "canonicalize-strides",
                        "changes the strides of those dims, and moves no bytes");
    }
    return true;
}

const Rule size_one_dims_rule = {
    .name = "size-one-dims",
    .summary = "Dims of size 1 get a tensor recorded in an order that kernels reject",
    .run = run,
};
