#include "analysis/layout/waste.h"
#include "check/rules.h"
#include "ops/roles.h"
#include "ops/runtime.h"

static const Node *find_concat(const Value *value) {
    FOR_EACH_USE(use, value)
        if (role_concat(use->node, NULL, NULL))
            return use->node;
    return NULL;
}

static void check_value(CheckContext *context, Value *value) {
    bool computed = waste_is_computed_empty(value) && !runtime_is_planned(value->producer);
    const Node *concat = computed ? NULL : find_concat(value);
    if (!computed && !concat)
        return;
    g_autofree char *type = type_to_string(value->type);
    if (computed)
        finding_set_fix(check_report(context, SEVERITY_NOTE, NULL, value,
                                     "%s %s is always empty, yet %s is run to compute it.",
                                     value->name, type, value->producer->op),
                        "replace-empty-with-full",
                        "makes it from its shape alone, and removes what fed it");
    else
        finding_set_fix(check_report(context, SEVERITY_NOTE, NULL, value,
                                     "%s %s is always empty, and adds nothing to %s.", value->name,
                                     type, node_name(concat)),
                        "prune-empty-cat", "drops it from the concatenation");
}

static bool run(CheckContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    FOR_EACH_NODE(node, graph)
        for (int i = 0; i < node->n_results; i++)
            if (node->results[i]->n_uses && waste_is_always_empty(node->results[i]))
                check_value(context, node->results[i]);
    return true;
}

const Rule always_empty_rule = {
    .name = "always-empty",
    .summary = "A tensor has no elements, whatever the inputs",
    .run = run,
};
