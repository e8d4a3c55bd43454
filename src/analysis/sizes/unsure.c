#include "analysis/sizes/unsure.h"

#include "ops/infer.h"
#include "ops/record.h"

/* That a size which the file gives as a number is that number, if it may not be. */
static Sym fixed_size_condition(const Inference *inference) {
    const Node *node = inference->node;
    for (guint i = 0; i < inference->types->len && i < (guint)node->n_results; i++) {
        const Type *real = inference->types->pdata[i], *stored = node->results[i]->type;
        for (int d = 0; d < stored->rank && stored->rank == real->rank; d++) {
            Sym same = sym_eq(real->sizes[d], stored->sizes[d]);
            if (sym_as_int(stored->sizes[d], NULL) && sym_is_dynamic(real->sizes[d]) &&
                !range_always(inference->ranges, same))
                return same;
        }
    }
    return NULL;
}

static Sym own_condition(const Node *origin) {
    Family family = family_of(origin);
    if ((family != FAMILY_SLICE && family != FAMILY_SPLIT && family != FAMILY_REGROUP) ||
        !origin->operands || !type_is_dynamic(origin->operands->value->type))
        return NULL;
    g_autoptr(Inference) inference = infer_at_all_sizes(origin);
    if (inference->status != INFER_OK)
        return NULL;
    for (guint i = 0; family == FAMILY_REGROUP && i < inference->assumptions->len; i++) {
        Sym assumed = inference->assumptions->pdata[i];
        if (assumed->kind == SYM_NE)
            return assumed;
    }
    return family == FAMILY_REGROUP ? NULL : fixed_size_condition(inference);
}

static bool gives_what_is_stored(const Inference *inference) {
    const Node *node = inference->node;
    if (inference->status != INFER_OK || inference->types->len < (guint)node->n_results)
        return false;
    for (int i = 0; i < node->n_results; i++)
        if (!type_same_shape(inference->types->pdata[i], node->results[i]->type, inference->ranges))
            return false;
    return true;
}

static void add_with_bodies(GHashTable *found, Node *node, Sym condition) {
    g_hash_table_insert(found, node, (gpointer)condition);
    for (int i = 0; i < node->n_bodies; i++)
        FOR_EACH_NODE(inner, node->bodies[i])
            add_with_bodies(found, inner, condition);
}

static void follow(GHashTable *found, const Graph *graph) {
    g_autoptr(GHashTable) givers = g_hash_table_new(NULL, NULL);
    g_auto(Loans) loans = NULL;
    FOR_EACH_NODE(node, graph) {
        Sym inherited = NULL;
        FOR_EACH_OPERAND(use, node)
            inherited = inherited ? inherited : g_hash_table_lookup(givers, use->value->producer);
        Sym own = own_condition(node), condition = inherited ? inherited : own;
        if (!condition)
            continue;
        add_with_bodies(found, node, condition);
        g_autoptr(Inference) inference = infer_at_all_sizes(node);
        /* Not even the rank of such a squeeze is sure. */
        if (own && family_of(node) == FAMILY_REGROUP)
            inference->status = INFER_NO_RULE;
        if (gives_what_is_stored(inference))
            continue;
        loans_lend_results(&loans, inference);
        g_hash_table_insert(givers, node, (gpointer)condition);
    }
}

GHashTable *unsure_shapes(const Model *model) {
    GHashTable *found = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) graphs = model_graphs(model);
    for (guint i = 0; i < graphs->len; i++)
        if (!((const Graph *)graphs->pdata[i])->dialect->only_declares)
            follow(found, graphs->pdata[i]);
    return found;
}
