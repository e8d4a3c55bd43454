#include "analysis/sizes/doomed.h"

#include "analysis/sizes/loader.h"
#include "ir/journal.h"
#include "ops/infer.h"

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

GHashTable *doomed_and_their_sources(const Model *model) {
    GHashTable *found = g_hash_table_new(NULL, NULL);
    g_auto(LoaderView) view = loader_view(model);
    for (guint i = 0; i < view.refused->len; i++)
        add_sources(found, view.refused->pdata[i]);
    g_autoptr(GPtrArray) graphs = model_graphs(model);
    for (guint i = 0; i < graphs->len; i++) {
        const Graph *graph = graphs->pdata[i];
        if (graph->owner && graph->dialect->only_declares)
            FOR_EACH_NODE(node, graph)
                if (is_invalid(node))
                    add_sources(found, node);
    }
    return found;
}
