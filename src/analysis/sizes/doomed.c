#include "analysis/sizes/doomed.h"

#include "ir/journal.h"
#include "ops/infer.h"
#include "ops/record.h"

static void add_sources(GHashTable *found, Node *doomed) {
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_ptr_array_add(pending, doomed);
    while (pending->len > 0) {
        Node *node = g_ptr_array_steal_index_fast(pending, pending->len - 1);
        if (g_hash_table_contains(found, node))
            continue;
        g_hash_table_insert(found, node, doomed);
        FOR_EACH_OPERAND(use, node)
            g_ptr_array_add(pending, use->value->producer);
        for (int i = 0; i < node->n_bodies; i++)
            g_ptr_array_add(pending, node->bodies[i]->output);
        if (node->kind == NODE_PLACEHOLDER && node->graph->owner)
            g_ptr_array_add(pending, node->graph->owner);
    }
}

static bool is_invalid(const Node *node) {
    g_autoptr(Inference) inference = node->operands ? infer_node(node) : NULL;
    return inference && inference->status == INFER_INVALID;
}

Node *doomed_by_edits(const Model *model, guint mark) {
    const GArray *edits = journal_pending(model);
    for (guint i = mark; i < edits->len; i++) {
        const Edit *edit = &g_array_index(edits, Edit, i);
        if (edit->kind != EDIT_TYPE)
            continue;
        FOR_EACH_USE(use, edit->value)
            if (use->node->graph->owner && is_invalid(use->node))
                return use->node;
    }
    return NULL;
}

static bool is_miscounted(const Node *pool) {
    g_autoptr(Inference) truth = infer_node(pool);
    g_autoptr(Inference) loaded = infer_as_loader(pool);
    if (truth->status != INFER_OK || loaded->status != INFER_OK || loaded->types->len == 0)
        return false;
    const Type *real = truth->types->pdata[0], *counted = loaded->types->pdata[0];
    for (int i = 0; i < counted->rank; i++)
        if (sym_as_int(counted->sizes[i], NULL) && counted->sizes[i] != real->sizes[i])
            return true;
    return false;
}

Node *doomed_by_pool(const Node *pool) {
    if (family_of(pool) != FAMILY_POOL || !pool->graph->dialect->only_declares ||
        !is_miscounted(pool))
        return NULL;
    g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
    g_auto(Loans) loans = NULL;
    for (Node *node = (Node *)pool; node->kind == NODE_OPERATOR; node = node->next) {
        bool is_reached = node == pool;
        FOR_EACH_OPERAND(use, node)
            is_reached |= g_hash_table_contains(reached, use->value->producer);
        if (!is_reached)
            continue;
        g_hash_table_add(reached, node);
        g_autoptr(Inference) inference = infer_as_loader(node);
        if (inference->status == INFER_INVALID)
            return node;
        loans_lend_results(&loans, inference);
    }
    return NULL;
}

GHashTable *doomed_and_their_sources(const Model *model) {
    GHashTable *found = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) graphs = model_graphs(model);
    for (guint i = 0; i < graphs->len; i++) {
        const Graph *graph = graphs->pdata[i];
        if (!graph->dialect->only_declares)
            continue;
        FOR_EACH_NODE(node, graph) {
            Node *doomed = graph->owner && is_invalid(node) ? node : doomed_by_pool(node);
            if (doomed)
                add_sources(found, doomed);
        }
    }
    return found;
}
