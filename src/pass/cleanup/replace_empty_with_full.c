#include "analysis/layout/waste.h"
#include "analysis/liveness.h"
#include "ops/build.h"
#include "pass/layout/restride.h"

typedef struct {
    Aliases *aliases;
    Value *empty;
} Match;

static bool replace(G_GNUC_UNUSED PassContext *context, Node *site, void *data, GError **error) {
    const Match *match = data;
    if (role_effects(site) != 0)
        return decline(error, "it is empty, but its operator may have effects");
    const Node *reader = aliases_storage_reader(match->aliases, match->empty);
    if (!reader)
        reader = aliases_reshaper(match->aliases, match->empty);
    if (reader)
        return decline(error, "it is empty, but %s reaches the storage behind it",
                       node_name(reader));
    Value *full = build_fill(site, match->empty->type, 0, error);
    if (!full)
        return false;
    edit_replace_uses(match->empty, full);
    liveness_sweep(site);
    return true;
}

static bool run(PassContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    g_autoptr(Aliases) aliases = NULL;
    PASS_FOR_EACH_NODE(node, context, graph) {
        for (int i = 0; i < node->n_results; i++) {
            Value *result = node->results[i];
            if (!waste_is_computed_empty(result))
                continue;
            aliases = aliases ? aliases : aliases_new(graph);
            restride_rewrite(context, aliases, result, node, replace, &(Match){aliases, result});
        }
    }
    return true;
}

const Pass replace_empty_with_full_pass = {
    .name = "replace-empty-with-full",
    .summary = "Replace each result that is always empty with a fill, and remove what fed it",
    .visit = VISIT_EVERY_GRAPH,
    .is_cleanup = true,
    .run = run,
};
