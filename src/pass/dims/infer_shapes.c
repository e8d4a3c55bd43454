/* Types are derived on opening and after every edit. This makes them part of the file. */
#include "ops/roles.h"
#include "pass/pass.h"

static bool says_something(const Type *type) {
    return type->element ? says_something(type->element) : type->dtype != DTYPE_UNKNOWN;
}

static bool store_types(G_GNUC_UNUSED PassContext *context, Node *site, G_GNUC_UNUSED void *data,
                        G_GNUC_UNUSED GError **error) {
    for (int i = 0; i < site->n_results; i++) {
        Value *value = site->results[i];
        if (value->derived && says_something(value->type))
            edit_set_type(value, value->type, false);
    }
    return true;
}

static bool run(PassContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    if (role_has_strides(graph->program)) {
        pass_note(context, "nothing to do: this format stores the shape of every tensor");
        return true;
    }
    guint n_unknown = 0;
    const Value *first_unknown = NULL;
    PASS_FOR_EACH_NODE(node, context, graph) {
        pass_rewrite(context, node, store_types, NULL);
        pass_trust_types(context);
        for (int i = 0; i < node->n_results; i++) {
            const Type *type = type_shown(node->results[i]->type);
            bool is_open =
                type->kind == TYPE_UNKNOWN || (type_is_tensor(type) && !type_has_shape(type));
            if (is_open && n_unknown++ == 0)
                first_unknown = node->results[i];
        }
    }
    if (first_unknown)
        pass_note(context, "%u shapes in %s are not fully known, from %s (%s) on", n_unknown,
                  graph->name, first_unknown->name, node_short_op(first_unknown->producer));
    return true;
}

const Pass infer_shapes_pass = {
    .name = "infer-shapes",
    .summary = "Store the derived shapes and dtypes in an ONNX file",
    .visit = VISIT_EVERY_GRAPH,
    .run = run,
};
