#include "analysis/layout/strides.h"
#include "check/rules.h"

static const char *consequence(const Lowering *lowering, const Value *weight, Severity *severity) {
    if (target_of(weight->producer->graph->program).is_lowered) {
        *severity = lowering_misleads_users(lowering, weight) ? SEVERITY_WARNING : SEVERITY_NOTE;
        return "has few kernels that take such an order";
    }
    if (lowering_cannot_repack(weight)) {
        *severity = SEVERITY_ERROR;
        return "will raise an error while lowering, as it cannot repack a buffer that is not "
               "persistent";
    }
    *severity = SEVERITY_NOTE;
    return "repacks it while lowering; older releases do not";
}

static void report_for_backend(CheckContext *context, Value *weight) {
    Finding *finding = check_report(
        context, SEVERITY_WARNING, NULL, weight,
        "The %s %s is channels-last. Lowering to %s takes such inputs, but can raise an error on a "
        "weight whose dim order is not contiguous.",
        value_kind_name(weight->kind), weight->name, check_target(context)->backend->title);
    finding->origin = weight;
    finding_set_fix(finding, "legalize-dim-order",
                    "repacks the weights as contiguous, for this target");
}

static bool run(CheckContext *context, Graph *graph, GError **error) {
    if (graph->owner)
        return true;
    const Lowering *lowering = check_lowering(context, error);
    if (!lowering)
        return false;
    FOR_EACH_PLACEHOLDER(weight, graph) {
        if (lowering_backend_refuses(weight))
            report_for_backend(context, weight);
        if (!strides_need_repacking(weight))
            continue;
        /* Kernels take channels-last of rank 5, which only the exporter does not keep. */
        if (weight->type->has_order &&
            order_is_channels_last(weight->type->rank, weight->type->order))
            continue;
        Severity severity;
        const char *effect = consequence(lowering, weight, &severity);
        g_autoptr(GString) text = g_string_new(NULL);
        type_append_shape(text, weight->type);
        g_string_append(text, " is ");
        type_append_layout(text, weight->type, graph_ranges(graph));
        Finding *finding =
            check_report(context, severity, weight->producer, weight,
                         "The %s %s %s: neither contiguous nor channels-last of rank 4. %s %s.",
                         value_kind_name(weight->kind), weight->name, text->str,
                         check_target(context)->runtime->title, effect);
        finding->origin = weight;
        finding_set_fix(finding, "normalize-constant-dim-order", "repacks the bytes as contiguous");
    }
    return true;
}

const Rule constant_dim_order_rule = {
    .name = "constant-dim-order",
    .summary = "A weight is neither contiguous nor channels-last",
    .run = run,
};
