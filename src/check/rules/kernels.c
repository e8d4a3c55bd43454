/* The rules that report what support.h finds: kernels that are missing, or refuse a call. */
#include "base/printable.h"
#include "check/rules.h"
#include "ops/runtime.h"
#include "target/executorch/op_table.h"
#include "target/executorch/release.h"
#include "target/executorch/support.h"

#include <string.h>

static void append_doubt(GString *text, const Target *target) {
    if (target->will_lower && target->backend && target->backend->is_presumed)
        g_string_append_printf(text, ", unless %s takes it over", target->backend->title);
    g_string_append_c(text, '.');
}

/* One finding for a program, as loading it stops at the first and names no other. */
static bool find_missing(CheckContext *context, Graph *top, G_GNUC_UNUSED GError **error) {
    const Target *target = check_target(context);
    if (top->owner || !target->runtime->release)
        return true;
    g_autoptr(GPtrArray) graphs = graph_with_bodies(top), kernels = g_ptr_array_new();
    g_autoptr(GString) list = g_string_new(NULL);
    Node *first = NULL;
    for (guint g = 0; g < graphs->len; g++) {
        FOR_EACH_NODE(node, (Graph *)graphs->pdata[g]) {
            guint known = kernels->len;
            for (support_find_missing(target, node, kernels); known < kernels->len; known++) {
                first = first ? first : node;
                g_string_append_printf(list, "%s%s (%s %s)", known ? ", " : "",
                                       (char *)kernels->pdata[known],
                                       node->instruction ? "at" : "for",
                                       node->instruction ? node->instruction : node_name(node));
            }
        }
    }
    if (!first)
        return true;
    g_string_append(list, target->is_lowered
                              ? ". Loading the method fails with error 0x14, a missing operator"
                              : ". Lowering or loading will fail on a missing operator");
    append_doubt(list, target);
    bool is_sure = target->is_lowered || !target->backend || !target->backend->is_presumed;
    finding_set_fix(
        check_report(context, is_sure ? SEVERITY_ERROR : SEVERITY_WARNING, first,
                     node_result(first), "%s has no kernel for %u operator%s: %s",
                     target->runtime->title, kernels->len, plural(kernels->len), list->str),
        NULL,
        "Compute it with other operators, or give it to a delegate. If your own build has "
        "the kernel, name that build's YAML with --kernels.");
    return true;
}

const Rule missing_kernel_rule = {
    .name = "missing-kernel",
    .summary = "The runtime has no kernel for an operator, so the method will not load",
    .run = find_missing,
};

static const char *way_out(const KernelRefusal *refusal) {
    if (refusal->kind == REFUSES_EMPTY)
        return "Keep the empty tensor from this operator in the model's source, and export again.";
    if (refusal->kind == REFUSES_IN_BACKEND)
        return "Keep this operator out of the partition, so that a portable kernel runs it; or "
               "give it other arguments.";
    if (refusal->kind == REFUSES_ARGUMENT)
        return "Call it with other arguments in the model's source, and export again; or give it "
               "to a delegate.";
    if (strstr(refusal->conditions, "!=@"))
        return "Give both tensors one dtype, as model.to(dtype) does for weights, and export "
               "again.";
    return "Convert the tensor in the model's source, as with .float() or for an index .long(), "
           "and export again.";
}

static void report_refusal(CheckContext *context, Node *node, const KernelRefusal *refusal) {
    static const char *const what[] = {"this dtype", "these arguments", "an empty tensor",
                                       "these arguments"};
    const Target *target = check_target(context);
    bool was_probed = release_was_probed(target->runtime->release);
    g_autoptr(GString) text = g_string_new(node->op);
    if (refusal->kernel != node->op)
        g_string_append_printf(text, " %s %s, which", target->is_lowered ? "runs in" : "will need",
                               refusal->kernel);
    g_string_append_printf(text, " does not take %s: ", what[refusal->kind]);
    Value *tensor = conditions_describe(refusal->conditions, node, text);
    g_string_append_printf(text, ". %s ", (was_probed ? target->runtime : target_newest())->title);
    if (g_str_equal(refusal->outcome, "aborts"))
        g_string_append(text, "aborts the process here");
    else
        g_string_append_printf(text, "stops here with error %s", refusal->outcome);
    append_doubt(text, target);
    if (!was_probed)
        g_string_append_printf(text, " %s was not tried, and is likely to do the same.",
                               target->runtime->title);
    /* The runtime names the call of the delegate. */
    if (runtime_is_delegated(node->graph)) {
        node = node->graph->owner;
        tensor = NULL;
    }
    finding_set_fix(
        check_report(context, target->is_lowered && was_probed ? SEVERITY_ERROR : SEVERITY_WARNING,
                     node, tensor ? tensor : node_result(node), "%s", text->str),
        NULL, way_out(refusal));
}

static bool find_refusals(CheckContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    const RefusalKind *kind = check_current_rule(context)->data;
    KernelRefusal refusal;
    if (check_target(context)->runtime->release)
        FOR_EACH_NODE(node, graph)
            if (support_find_refusal(check_target(context), node, &refusal) &&
                refusal.kind == *kind)
                report_refusal(context, node, &refusal);
    return true;
}

const Rule kernel_dtype_rule = {
    .name = "kernel-dtype",
    .summary = "A kernel will refuse its tensors' dtypes",
    .run = find_refusals,
    .data = &(RefusalKind){REFUSES_DTYPE},
};

const Rule kernel_argument_rule = {
    .name = "kernel-argument",
    .summary = "A kernel will refuse an argument",
    .run = find_refusals,
    .data = &(RefusalKind){REFUSES_ARGUMENT},
};

const Rule kernel_empty_rule = {
    .name = "kernel-empty",
    .summary = "A kernel will refuse an empty tensor, or abort on it",
    .run = find_refusals,
    .data = &(RefusalKind){REFUSES_EMPTY},
};

const Rule delegate_refuses_rule = {
    .name = "delegate-refuses",
    .summary = "A back end takes an operator, and then cannot run it",
    .run = find_refusals,
    .data = &(RefusalKind){REFUSES_IN_BACKEND},
};
