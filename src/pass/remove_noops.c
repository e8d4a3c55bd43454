#include "analysis/strides.h"
#include "ops/roles.h"
#include "pass/pass.h"
#include "pass/replace.h"

static bool bypass(G_GNUC_UNUSED PassContext *context, Node *site, void *aliases, GError **error) {
    return replace_with_equal(aliases, node_result(site), role_noop(site), error);
}

/* A copy into another layout does something, and one into an unknown layout may. */
static bool keeps_layout(const Value *result, const Value *source) {
    if (!role_has_strides(result->producer->graph->program))
        return true;
    return type_has_strides(result->type) &&
           strides_agree(result->type, source->type, value_ranges(result));
}

static bool run(PassContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    g_autoptr(Aliases) aliases = NULL;
    PASS_FOR_EACH_NODE(node, context, graph) {
        const Value *source = role_noop(node);
        if (!source || !keeps_layout(node_result(node), source))
            continue;
        aliases = aliases ? aliases : aliases_new(graph);
        pass_rewrite(context, node, bypass, aliases);
    }
    return true;
}

const Pass remove_noops_pass = {
    .name = "remove-noops",
    .summary = "Remove operators that give back what they were given",
    .visit = VISIT_EVERY_GRAPH,
    .run = run,
};
