#include "check/rules.h"

static void report(CheckContext *context, Value *value, const Geometry *geometry, const char *why) {
    int order[MAX_RANK];
    bool raises = lowering_meets_zero_stride(value);
    bool is_input = value->kind == VALUE_INPUT;
    bool is_copied = !raises && !layout_dim_order(geometry, order);
    g_autoptr(GString) strides = g_string_new(NULL);
    for (int i = 0; i < geometry->rank; i++)
        g_string_append_printf(strides, "%s%" G_GINT64_FORMAT, i ? "," : "", geometry->strides[i]);
    g_autoptr(GString) shape = g_string_new(NULL);
    type_append_shape(shape, value->type);

    Finding *finding =
        check_report(context,
                     raises                   ? SEVERITY_ERROR
                     : is_input && !is_copied ? SEVERITY_WARNING
                                              : SEVERITY_NOTE,
                     NULL, value, "The %s %s %s has the strides (%s): %s. %s",
                     value_kind_name(value->kind), value->name, shape->str, strides->str, why,
                     raises                  ? "Lowering to ExecuTorch will raise an error."
                     : is_input && is_copied ? "The .pte will take a dense tensor in its place."
                     : is_input ? "A .pte records only a dim order, so a caller who passes such a "
                                  "tensor gets wrong numbers."
                                : "ExecuTorch's exporter repacks or drops it.");
    finding->origin = value;
    if (lowering_canonical_type(value))
        finding_set_fix(finding, "canonicalize-strides",
                        "changes the strides of dims of size 1, and moves no bytes");
    else if (!is_input)
        finding_set_fix(finding, "normalize-constant-dim-order", "repacks the bytes as contiguous");
    else if (raises)
        finding_set_fix(finding, "legalize-dim-order", "declares the input contiguous");
    else
        finding_set_fix(finding, NULL,
                        "Pass a dense tensor: call .contiguous() on it, at export too.");
}

static bool run(CheckContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    if (graph->owner)
        return true;
    FOR_EACH_PLACEHOLDER(value, graph) {
        Geometry geometry;
        if (value->type->has_order || !type_geometry(value->type, graph_ranges(graph), &geometry))
            continue;
        g_autofree char *why = layout_why_invalid(&geometry);
        /* An empty tensor's strides address nothing. */
        if (why && (lowering_meets_zero_stride(value) ||
                    type_is_empty(value->type, graph_ranges(graph)) != TRUTH_ALWAYS))
            report(context, value, &geometry, why);
    }
    return true;
}

const Rule invalid_strides_rule = {
    .name = "invalid-strides",
    .summary = "An input or a weight has strides of 0, gaps or overlap",
    .run = run,
};
