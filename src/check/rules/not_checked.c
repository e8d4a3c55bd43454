#include "check/rules.h"
#include "ops/runtime.h"
#include "target/executorch/support.h"
#include "target/onnxruntime/refusals.h"

extern const Rule invalid_call_rule, missing_kernel_rule;

static void report(CheckContext *context, Node *first, guint count) {
    g_autofree char *calls = count == 1 ? g_strdup("") : g_strdup_printf(" (%u calls)", count);
    Finding *finding;
    if (runtime_is_delegate(first))
        finding = check_report(
            context, SEVERITY_NOTE, first, NULL, "%s%s was not checked: %s.", first->op, calls,
            first->n_bodies ? "its graph can be opened, but the backend's own kernels run it"
                            : "it is opaque, and only its backend knows what it takes");
    else if (check_target(context)->is_lowered)
        finding = check_report(context, SEVERITY_NOTE, first, NULL,
                               "%s%s was not checked: it is an unknown kernel, none of those of %s "
                               "that dimscope knows.",
                               first->op, calls, check_target(context)->runtime->title);
    else
        finding =
            check_report(context, SEVERITY_NOTE, first, NULL,
                         "%s%s was not checked: it is an unknown operator, so its kernel may take "
                         "other shapes and orders than it is given.",
                         first->op, calls);
    finding_set_fix(finding, NULL,
                    "Run the model on its target, and compare the numbers with the original's.");
}

static bool is_refused(const CheckContext *context, const Node *node) {
    if (check_target(context)->runtime->release || !rule_is_enabled(&invalid_call_rule))
        return false;
    g_auto(Refusal) refusal = onnxruntime_refuses_call(node);
    return refusal.why != NULL;
}

/* One finding for each operator, at its first call. */
static bool run(CheckContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) firsts = g_ptr_array_new();
    FOR_EACH_NODE(node, graph) {
        if (!lowering_is_opaque(node) || is_refused(context, node))
            continue;
        g_autoptr(GPtrArray) missing = g_ptr_array_new();
        support_find_missing(check_target(context), node, missing);
        if (missing->len && rule_is_enabled(&missing_kernel_rule))
            continue;
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, node->op));
        g_hash_table_insert(counts, (char *)node->op, GUINT_TO_POINTER(count + 1));
        if (!count)
            g_ptr_array_add(firsts, node);
    }
    for (guint i = 0; i < firsts->len; i++) {
        Node *first = firsts->pdata[i];
        report(context, first, GPOINTER_TO_UINT(g_hash_table_lookup(counts, first->op)));
    }
    return true;
}

const Rule not_checked_rule = {
    .name = "not-checked",
    .summary = "A delegate or an unknown kernel could not be checked",
    .run = run,
};

static bool note_release(CheckContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    if (!graph->owner && graph->program->index == 0 && check_target(context)->will_lower &&
        target_is_outdated(graph->model))
        finding_set_fix(
            check_report(
                context, SEVERITY_NOTE, NULL, NULL,
                "%s wrote this file, which is newer than any release that dimscope has tables for. "
                "It was judged for %s, and yours may take more or less.",
                graph->model->producer, check_target(context)->runtime->title),
            NULL, "Run the model on its target, or upgrade dimscope.");
    return true;
}

const Rule newer_release_rule = {
    .name = "newer-release",
    .summary = "The file comes from a later release than the tables",
    .run = note_release,
};
