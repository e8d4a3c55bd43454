#include "draw/overview.h"

enum { MAX_OVERVIEW_DEPTH = 8, SHORTEST_BUNDLE = 8 };

static guint largest_module_at(const Graph *graph, int depth) {
    g_autoptr(GHashTable) sizes = g_hash_table_new(NULL, NULL);
    guint largest = 0;
    FOR_EACH_NODE(node, graph) {
        const Module *module = folding_module_of(&(Folding){depth}, node);
        if (!module)
            continue;
        guint size = GPOINTER_TO_UINT(g_hash_table_lookup(sizes, module)) + 1;
        g_hash_table_insert(sizes, (void *)module, GUINT_TO_POINTER(size));
        largest = MAX(largest, size);
    }
    return largest;
}

/* Many models are one wrapper inside another: the first depth at which no box is most of it. */
static int overview_depth(const Graph *graph, guint n_operators) {
    int depth = 1;
    while (depth < MAX_OVERVIEW_DEPTH && largest_module_at(graph, depth) > n_operators * 2 / 3)
        depth++;
    return depth;
}

static bool is_loose(const Folding *folding, const Node *node) {
    return node->kind == NODE_OPERATOR && !node->n_bodies && !folding_module_of(folding, node);
}

void overview_fold(Folding *folding, const Graph *graph) {
    guint n_operators = 0;
    FOR_EACH_NODE(node, graph)
        n_operators += node->kind == NODE_OPERATOR;
    folding->depth = overview_depth(graph, n_operators);
    for (Node *first = graph->first, *end; first; first = end->next) {
        guint length = 0;
        for (end = first; is_loose(folding, end); end = end->next)
            length++;
        /* A run that is most of the graph is what there is to see. */
        if (length < SHORTEST_BUNDLE || length > n_operators / 2)
            continue;
        for (Node *node = first; node != end; node = node->next)
            g_hash_table_insert(folding->bundles, node, first);
    }
}
