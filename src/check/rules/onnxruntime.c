/* What keeps ONNX Runtime from loading a model, or from running it on any input. */
#include "base/intern.h"
#include "check/rules.h"
#include "ops/infer.h"
#include "target/onnxruntime/refusals.h"

static bool is_called(const Program *function) {
    g_autoptr(GPtrArray) graphs = model_graphs(function->model);
    const char *op = intern_text(function->graph->name);
    for (guint i = 0; i < graphs->len; i++)
        FOR_EACH_NODE(node, (Graph *)graphs->pdata[i])
            if (node->op == op)
                return true;
    return false;
}

static bool applies(const CheckContext *context) {
    return !check_target(context)->runtime->release;
}

/* The runtime does not look into a function that nothing calls. */
static Severity severity_in(const Graph *graph) {
    return graph->program->index == 0 || is_called(graph->program) ? SEVERITY_ERROR : SEVERITY_NOTE;
}

static void report(CheckContext *context, Severity severity, Node *node, const Refusal *refusal) {
    finding_set_fix(
        check_report(context, severity, node, node ? node_result(node) : NULL, "%s", refusal->why),
        NULL, refusal->fix);
}

static bool is_refused_call(const Node *node) {
    g_auto(Refusal) refusal = onnxruntime_refuses_call(node);
    return refusal.why != NULL;
}

static void check_data(CheckContext *context, Graph *graph) {
    FOR_EACH_NODE(node, graph) {
        Value *value = node_result(node);
        if (!value || !value->storage || !value->storage->is_lost)
            continue;
        finding_set_fix(check_report(context, SEVERITY_ERROR, node, value,
                                     "The values of %s cannot be loaded: %s.", value->name,
                                     value->storage->unreadable),
                        NULL, "Copy the model again, together with its data files.");
    }
}

static bool check_file(CheckContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    if (!applies(context))
        return true;
    check_data(context, graph);
    g_auto(Refusal) refusal = onnxruntime_refuses_version(graph->model);
    if (refusal.why && !graph->owner && graph->program->index == 0)
        report(context, SEVERITY_ERROR, NULL, &refusal);
    return true;
}

static bool check_calls(CheckContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    FOR_EACH_NODE(node, graph) {
        if (node->kind != NODE_OPERATOR || !applies(context))
            continue;
        g_auto(Refusal) refusal = onnxruntime_refuses_call(node);
        if (refusal.why)
            report(context, severity_in(graph), node, &refusal);
    }
    return true;
}

static char *describe_operands(const Node *node) {
    enum { MOST = 4 };
    GString *text = g_string_new(NULL);
    int count = 0;
    FOR_EACH_OPERAND(use, node) {
        if (count++ == MOST)
            return g_string_free(g_string_append(text, ", ..."), FALSE);
        g_string_append_printf(text, "%s%s: ", count > 1 ? ", " : "", use->value->name);
        type_append(text, use->value->type);
    }
    return g_string_free(text, FALSE);
}

static void report_misfit(CheckContext *context, Node *node, const Inference *inference) {
    /* Dtypes are checked on loading, and shapes at the latest when the node runs. */
    Truth runs = inference->rejects_dtype ? TRUTH_ALWAYS : onnxruntime_runs(node->graph);
    Severity worst = runs == TRUTH_NEVER   ? SEVERITY_NOTE
                     : runs == TRUTH_MAYBE ? SEVERITY_WARNING
                                           : SEVERITY_ERROR;
    g_autofree char *operands = describe_operands(node);
    int opset = onnxruntime_opset_for_dtypes(node);
    g_auto(Refusal) refusal = {
        g_strdup_printf("%s %s%s.%s%s%s", node->op, inference->problem,
                        runs == TRUTH_NEVER   ? ", though this branch is never taken"
                        : runs == TRUTH_MAYBE ? ", so the model fails whenever this graph runs"
                                              : "",
                        *operands ? " It is given " : "", operands, *operands ? "." : ""),
        opset ? g_strdup_printf(
                    "Export the model for opset %d, where it does; or cast the operand.", opset)
        : inference->rejects_dtype
            ? g_strdup("Cast the operands to a dtype that it takes. A tool that converted only a "
                       "part of the model is the usual cause.")
            : g_strdup("Correct its arguments, or the shapes of the model's inputs, and export the "
                       "model again.")};
    report(context, MIN(worst, severity_in(node->graph)), node, &refusal);
}

static void check_stored_dtypes(CheckContext *context, Node *node) {
    for (int i = 0; i < node->n_results; i++) {
        const Type *proved = node->results[i]->type, *stored = type_shown(proved);
        while (proved->element && proved->kind == stored->kind && stored->element) {
            proved = proved->element;
            stored = stored->element;
        }
        if (node->results[i]->derived && node->results[i]->edits)
            continue;
        if (proved->kind == TYPE_UNKNOWN || stored->kind == TYPE_UNKNOWN ||
            (proved->kind == stored->kind && (!proved->dtype || proved->dtype == stored->dtype)))
            continue;
        bool are_tensors = proved->kind == stored->kind;
        finding_set_fix(
            check_report(context, severity_in(node->graph), node, node->results[i],
                         "%s is stored as %s, but %s gives %s, and ONNX Runtime refuses that.",
                         node->results[i]->name,
                         are_tensors ? dtype_name(stored->dtype) : type_kind_name(stored->kind),
                         node->op,
                         are_tensors ? dtype_name(proved->dtype) : type_kind_name(proved->kind)),
            "infer-shapes", "stores the types that follow from the inputs");
    }
}

static bool rests_on_defaults(const Node *node) {
    unsigned kinds = 0;
    FOR_EACH_OPERAND(use, node)
        kinds |= use->value->type->shown ? 1U << use->value->type->assumption.kind : 0;
    return kinds == 1U << ASSUMED_DEFAULT;
}

static bool check_operands(CheckContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    FOR_EACH_NODE(node, graph) {
        if (node->kind != NODE_OPERATOR || !applies(context) || is_refused_call(node))
            continue;
        g_autoptr(Inference) inference = infer_node(node);
        if (inference->status == INFER_INVALID)
            report_misfit(context, node, inference);
        else
            check_stored_dtypes(context, node);
        if (inference->doubt && rests_on_defaults(node))
            finding_set_fix(check_report(context, SEVERITY_WARNING, node, node_result(node),
                                         "With the inputs at their defaults, %s %s.", node->op,
                                         inference->doubt),
                            NULL, "Feed those inputs, or export the model again.");
    }
    return true;
}

static bool check_kernels(CheckContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    FOR_EACH_NODE(node, graph) {
        if (node->kind != NODE_OPERATOR || !applies(context))
            continue;
        g_auto(Refusal) refusal = onnxruntime_lacks_kernel(node);
        g_autoptr(Inference) inference = refusal.why ? infer_node(node) : NULL;
        if (inference && inference->status != INFER_INVALID && !is_refused_call(node))
            report(context, MIN(severity_in(graph), SEVERITY_WARNING), node, &refusal);
    }
    return true;
}

const Rule unloadable_file_rule = {
    .name = "unloadable-file",
    .summary = "An ONNX file is too new for the runtime, or has lost its weights",
    .run = check_file,
};

const Rule invalid_call_rule = {
    .name = "invalid-call",
    .summary = "An ONNX operator, attribute or operand is unknown to the opset, or missing",
    .run = check_calls,
};

const Rule invalid_operands_rule = {
    .name = "invalid-operands",
    .summary = "The dtypes, shapes or axes of an ONNX node cannot fit",
    .run = check_operands,
};

const Rule no_cpu_kernel_rule = {
    .name = "no-cpu-kernel",
    .summary = "ONNX Runtime has no CPU kernel for an operator or its dtype",
    .run = check_kernels,
};
