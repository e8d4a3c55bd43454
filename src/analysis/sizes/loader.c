#include "analysis/sizes/loader.h"

#include "ops/infer.h"
#include "ops/record.h"

/* The loader's rules differ from the kernels' only for these. */
static bool may_be_misjudged(const Node *node) {
    Family family = family_of(node);
    const Type *type = family == FAMILY_SLICE || family == FAMILY_RESHAPE ? node_result(node)->type
                                                                          : type_unknown();
    for (int i = 0; i < type->rank; i++)
        if (family == FAMILY_SLICE ? !type->sizes[i] : sym_is(type->sizes[i], 0))
            return true;
    return family == FAMILY_POOL || family == FAMILY_FOURIER;
}

bool loader_contradicts(const Type *loaded, const Type *real, int dim) {
    return loaded && loaded->rank == real->rank && sym_as_int(loaded->sizes[dim], NULL) &&
           loaded->sizes[dim] != real->sizes[dim];
}

bool loader_misjudges(const Node *node) {
    if (!node->graph->dialect->only_declares || !may_be_misjudged(node))
        return false;
    g_autoptr(Inference) truth = infer_node(node);
    g_autoptr(Inference) loaded = infer_as_loader(node);
    if (truth->status != INFER_OK || loaded->status != INFER_OK || loaded->types->len == 0)
        return truth->status == INFER_OK && loaded->status == INFER_INVALID;
    const Type *real = truth->types->pdata[0];
    for (int i = 0; i < real->rank; i++)
        if (loader_contradicts(loaded->types->pdata[0], real, i))
            return true;
    return false;
}

static bool reads_any(const Node *node, GHashTable *values) {
    FOR_EACH_OPERAND(use, node)
        if (g_hash_table_contains(values, use->value))
            return true;
    for (int i = 0; i < node->n_bodies; i++)
        if (reads_any(node->bodies[i]->output, values))
            return true;
    return false;
}

static void load(LoaderView *view, Loans *loans, const Graph *graph) {
    FOR_EACH_NODE(node, graph) {
        for (int i = 0; i < node->n_bodies; i++)
            load(view, loans, node->bodies[i]);
        bool is_reached = g_hash_table_size(view->types) > 0 && reads_any(node, view->types);
        if (node->kind != NODE_OPERATOR || !(is_reached || loader_misjudges(node)))
            continue;
        g_autoptr(Inference) inference = infer_as_loader(node);
        /* Its true types stay, so that the next one is found too. */
        if (inference->status == INFER_INVALID) {
            g_ptr_array_add(view->refused, node);
            continue;
        }
        loans_lend_results(loans, inference);
        for (int i = 0; i < node->n_results; i++)
            g_hash_table_insert(view->types, node->results[i], (gpointer)node->results[i]->type);
    }
}

LoaderView loader_view(const Model *model) {
    LoaderView view = {g_hash_table_new(NULL, NULL), g_ptr_array_new()};
    g_auto(Loans) loans = NULL;
    for (guint i = 0; i < model->programs->len; i++)
        if (model_program(model, i)->graph->dialect->only_declares)
            load(&view, &loans, model_program(model, i)->graph);
    return view;
}

void loader_view_clear(LoaderView *view) {
    g_clear_pointer(&view->types, g_hash_table_unref);
    g_clear_pointer(&view->refused, g_ptr_array_unref);
}
