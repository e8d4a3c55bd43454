#include "analysis/liveness.h"
#include "ops/build.h"
#include "pass/pass.h"

static bool erase(G_GNUC_UNUSED PassContext *context, Node *site, G_GNUC_UNUSED void *data,
                  G_GNUC_UNUSED GError **error) {
    edit_erase(site);
    return true;
}

static bool erase_weight(PassContext *context, Node *site, void *data, GError **error) {
    const Storage *storage = node_result(site)->storage;
    if (storage && storage->pinned) {
        return decline(error, "it is unused, but %s",
                       storage->unreadable ? storage->unreadable : "the file needs it");
    }
    return erase(context, site, data, error);
}

static bool drop_input(G_GNUC_UNUSED PassContext *context, Node *site, G_GNUC_UNUSED void *data,
                       G_GNUC_UNUSED GError **error) {
    build_drop_body_input(node_result(site));
    return true;
}

static void note_kept(PassContext *context, const Node *node) {
    if (node->n_results == 0 || node_has_users(node))
        return;
    unsigned effects = role_effects(node);
    if (effects & EFFECT_UNKNOWN)
        pass_leave(context, node, "it is unused, but an unknown operator may have effects");
    else if (effects == EFFECT_RANDOM)
        pass_leave(context, node, "it is unused, but later random numbers depend on its draw");
}

static bool run(PassContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    g_autoptr(GPtrArray) dead = liveness_dead_nodes(graph);
    for (guint i = 0; i < dead->len && !pass_failure(context); i++) {
        /* It has users still if the erasing of one of them was skipped. */
        if (!node_has_users(dead->pdata[i]))
            pass_rewrite(context, dead->pdata[i], erase, NULL);
    }
    PASS_FOR_EACH_NODE(node, context, graph) {
        if (node->kind == NODE_OPERATOR)
            note_kept(context, node);
        else if (node->kind == NODE_PLACEHOLDER && liveness_is_unused_weight(node_result(node)))
            pass_rewrite(context, node, erase_weight, NULL);
        else if (liveness_is_unused_body_input(node))
            pass_rewrite(context, node, drop_input, NULL);
    }
    return true;
}

const Pass dce_pass = {
    .name = "dce",
    .summary = "Remove operators and weights that no output or effect depends on",
    .visit = VISIT_EVERY_GRAPH,
    .reach = REACH_ALL,
    .run = run,
};
