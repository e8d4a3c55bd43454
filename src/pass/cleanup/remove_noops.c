#include "analysis/layout/waste.h"
#include "pass/pass.h"
#include "pass/support/replace.h"

static bool bypass(G_GNUC_UNUSED PassContext *context, Node *site, void *aliases, GError **error) {
    return replace_with_equal(aliases, node_result(site), waste_idle_source(site), error);
}

static bool run(PassContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    g_autoptr(Aliases) aliases = NULL;
    PASS_FOR_EACH_NODE(node, context, graph) {
        if (!waste_idle_source(node))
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
    .is_cleanup = true,
    .run = run,
};
