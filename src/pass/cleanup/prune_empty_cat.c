#include "analysis/layout/waste.h"
#include "analysis/liveness.h"
#include "ops/build.h"
#include "ops/infer.h"
#include "pass/pass.h"
#include "pass/support/replace.h"

typedef struct {
    Aliases *aliases;
    GPtrArray *kept, *dropped;
} Match;

/* A part that is empty on another dim still adds to the size along the axis. */
static bool adds_nothing(const Value *part, int axis) {
    const Type *type = part->type;
    if (!waste_is_always_empty(part))
        return false;
    return type->rank == 1 ||
           (axis < type->rank &&
            range_always(value_ranges(part), sym_eq(type->sizes[axis], sym_int(0))));
}

static bool find_match(const Node *node, Match *match) {
    int axis;
    if (!role_concat(node, NULL, &axis))
        return false;
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    role_concat(node, parts, NULL);
    g_ptr_array_set_size(match->kept, 0);
    g_ptr_array_set_size(match->dropped, 0);
    for (guint i = 0; i < parts->len; i++) {
        bool is_dropped = adds_nothing(parts->pdata[i], axis);
        g_ptr_array_add(is_dropped ? match->dropped : match->kept, parts->pdata[i]);
    }
    /* One part has to stay, and only one of the result's own rank will do. */
    for (guint i = 0; match->kept->len == 0 && i < match->dropped->len; i++) {
        const Value *part = match->dropped->pdata[i];
        if (part->type->rank == node_result(node)->type->rank)
            g_ptr_array_add(match->kept, g_ptr_array_steal_index(match->dropped, i));
    }
    return match->kept->len > 0 && match->dropped->len > 0;
}

/* Empty parts have a say in the result's dtype and in its memory format. */
static bool keep_type(Node *concat, GError **error) {
    Value *result = node_result(concat);
    const Type *wanted = result->type;
    g_autoptr(Inference) inference = infer_node(concat);
    if (inference->status != INFER_OK || inference->types->len != 1)
        return decline(error, "the type of what would be left is not known");
    const Type *got = inference->types->pdata[0];
    if (got->dtype != wanted->dtype)
        return decline(error, "an empty part makes the result %s", dtype_short_name(wanted->dtype));
    if (!type_has_strides(wanted) || type_same_layout(got, wanted, value_ranges(result)))
        return true;
    edit_set_type(result, got, true);
    Value *copy = build_restride(concat->next, result, wanted, error);
    if (copy)
        edit_replace_uses(result, copy);
    return copy != NULL;
}

static bool prune(G_GNUC_UNUSED PassContext *context, Node *site, void *data, GError **error) {
    const Match *match = data;
    build_set_parts(site, match->kept);
    if (!keep_type(site, error))
        return false;
    for (guint i = 0; i < match->dropped->len; i++)
        liveness_sweep(((Value *)match->dropped->pdata[i])->producer);
    replace_if_idle(match->aliases, site);
    return true;
}

static bool run(PassContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    g_autoptr(Aliases) aliases = NULL;
    g_autoptr(GPtrArray) kept = g_ptr_array_new(), dropped = g_ptr_array_new();
    PASS_FOR_EACH_NODE(node, context, graph) {
        if (!find_match(node, &(Match){NULL, kept, dropped}))
            continue;
        aliases = aliases ? aliases : aliases_new(graph);
        pass_rewrite(context, node, prune, &(Match){aliases, kept, dropped});
    }
    return true;
}

const Pass prune_empty_cat_pass = {
    .name = "prune-empty-cat",
    .summary = "Drop the parts of a concatenation that are always empty",
    .visit = VISIT_EVERY_GRAPH,
    .is_cleanup = true,
    .run = run,
};
