#include "pass/dims/known_sizes.h"

#include "analysis/liveness.h"
#include "ops/roles.h"
#include "ops/sizing.h"

static bool is_known_in_full(const Node *node) {
    for (int i = 0; i < node->n_results; i++)
        if (!sizing_is_known(node->results[i]))
            return false;
    return node->n_results > 0 && node->n_bodies == 0;
}

static bool is_true_assertion(const Node *user, const Value *value) {
    return user->n_bodies == 0 && role_effects(user) == EFFECT_ASSERT &&
           value->type->kind == TYPE_BOOL && sym_is(value->type->scalar, 1);
}

/* Users that are known themselves go when their turn comes, so only the last value of a chain
 * becomes a constant. Outputs and the operands of control flow keep their values. */
static bool fold(G_GNUC_UNUSED PassContext *context, Node *node, G_GNUC_UNUSED void *data,
                 GError **error) {
    for (int i = 0; i < node->n_results; i++) {
        Value *value = node->results[i], *constant = NULL;
        g_autoptr(GPtrArray) users = value_users(value);
        for (guint k = 0; k < users->len; k++) {
            Node *user = users->pdata[k];
            bool stays = user->kind == NODE_OUTPUT || is_known_in_full(user) ||
                         (user->n_bodies > 0 && !type_is_tensor(value->type));
            if (is_true_assertion(user, value))
                edit_erase(user);
            else if (!stays && !sizing_inline(user, value, &constant, error))
                return false;
        }
    }
    liveness_sweep(node);
    return true;
}

void known_sizes_fold(PassContext *context, Graph *graph) {
    PASS_FOR_EACH_NODE(node, context, graph)
        if (is_known_in_full(node))
            pass_rewrite(context, node, fold, NULL);
}

bool known_sizes_fold_all(PassContext *context, Graph *graph, GError **error) {
    g_autoptr(GPtrArray) graphs = graph_with_bodies(graph);
    for (guint i = 0; i < graphs->len; i++)
        known_sizes_fold(context, graphs->pdata[i]);
    return pass_settle(context, NULL, error);
}
