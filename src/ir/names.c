/* The index of names: finding by name, and making up new ones. */
#include "ir/internal.h"

void names_add(Node *node) {
    Graph *graph = node->graph;
    for (int i = 0; i < node->n_results; i++)
        if (*node->results[i]->name)
            g_hash_table_insert(graph->values_by_name, (char *)node->results[i]->name,
                                node->results[i]);
    /* ONNX lets nodes share a name. The first keeps it. */
    if (node->name && !g_hash_table_contains(graph->nodes_by_name, node->name))
        g_hash_table_insert(graph->nodes_by_name, (char *)node->name, node);
}

void names_remove(Node *node) {
    Graph *graph = node->graph;
    for (int i = 0; i < node->n_results; i++)
        g_hash_table_remove(graph->values_by_name, node->results[i]->name);
    if (node->name && g_hash_table_lookup(graph->nodes_by_name, node->name) == node)
        g_hash_table_remove(graph->nodes_by_name, node->name);
}

static void count_name(GHashTable *counts, const char *name, int change) {
    int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, name)) + change;
    if (count > 0)
        g_hash_table_insert(counts, (char *)name, GINT_TO_POINTER(count));
    else
        g_hash_table_remove(counts, name);
}

void names_count_in_body(const Node *node, int change) {
    if (!node->graph->parent)
        return;
    GHashTable *counts = node->graph->program->body_names;
    for (int i = 0; i < node->n_results; i++)
        count_name(counts, node->results[i]->name, change);
    if (node->name)
        count_name(counts, node->name, change);
}

Value *graph_find_value(const Graph *graph, const char *name) {
    return g_hash_table_lookup(graph->values_by_name, name);
}

Value *graph_resolve(const Graph *graph, const char *name) {
    Value *value = NULL;
    for (; graph && !value; graph = graph->parent)
        value = graph_find_value(graph, name);
    return value;
}

Node *graph_find_node(const Graph *graph, const char *name) {
    const Value *value = graph_find_value(graph, name);
    Node *named = value ? value->producer : g_hash_table_lookup(graph->nodes_by_name, name);
    if (named || g_str_equal(name, "output"))
        return named ? named : graph->output;
    FOR_EACH_NODE(node, graph)
        if (g_strcmp0(node->instruction, name) == 0 || g_strcmp0(node->name, name) == 0)
            return node;
    return NULL;
}

static bool is_taken(const Graph *graph, const char *name) {
    for (const Graph *scope = graph; scope; scope = scope->parent)
        if (graph_find_value(scope, name) || g_hash_table_contains(scope->nodes_by_name, name))
            return true;
    return g_hash_table_contains(graph->program->body_names, name) || g_str_equal(name, "output");
}

static bool is_number_taken(const Graph *graph, GString *name, gsize stem, uint64_t number) {
    char digits[24];
    g_snprintf(digits, sizeof digits, "_%" G_GUINT64_FORMAT, number);
    g_string_append(g_string_truncate(name, stem), digits);
    return is_taken(graph, name->str);
}

char *graph_fresh_name(const Graph *graph, const char *base) {
    GString *name = g_string_new(*base ? base : "value");
    gsize stem = name->len;
    if (!is_taken(graph, name->str))
        return g_string_free(name, FALSE);
    /* A free number just above a taken one, by doubling and halving: there may be 100,000. */
    uint64_t taken = 0, free_number = 1;
    for (; is_number_taken(graph, name, stem, free_number); free_number += free_number / 2 + 1)
        taken = free_number;
    while (free_number - taken > 1) {
        uint64_t middle = taken + (free_number - taken) / 2;
        *(is_number_taken(graph, name, stem, middle) ? &taken : &free_number) = middle;
    }
    is_number_taken(graph, name, stem, free_number);
    return g_string_free(name, FALSE);
}
