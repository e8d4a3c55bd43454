#include "analysis/reach.h"

typedef struct {
    GPtrArray *reaches;
    GHashTable *by_symbol;
    GPtrArray *taken, *given; /* the symbols of one node's operands, and of its results */
} Search;

void reach_collect_symbols(const Type *type, GPtrArray *symbols) {
    type = type_shown(type);
    for (int i = 0; i < type->rank; i++)
        if (type->sizes[i])
            sym_collect_symbols(type->sizes[i], symbols);
    for (int i = 0; i < type->n_content; i++)
        if (type->content[i])
            sym_collect_symbols(type->content[i], symbols);
    if (type->scalar)
        sym_collect_symbols(type->scalar, symbols);
}

static void reach_free(void *data) {
    Reach *reach = data;
    g_ptr_array_unref(reach->sources);
    g_ptr_array_unref(reach->values);
    g_ptr_array_unref(reach->stops);
    g_free(reach);
}

static Reach *reach_for(Search *search, void *symbol) {
    Reach *reach = g_hash_table_lookup(search->by_symbol, symbol);
    if (!reach) {
        reach = g_new(Reach, 1);
        *reach = (Reach){symbol, g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new()};
        g_hash_table_insert(search->by_symbol, symbol, reach);
        g_ptr_array_add(search->reaches, reach);
    }
    return reach;
}

static void visit_result(Search *search, Value *value) {
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    reach_collect_symbols(value->type, symbols);
    reach_collect_symbols(value->type, search->given);
    const Node *node = value->producer;
    bool is_input = node->kind == NODE_PLACEHOLDER && !node->graph->owner;
    for (guint i = 0; i < symbols->len; i++) {
        Reach *reach = reach_for(search, symbols->pdata[i]);
        if (is_input || reach->values->len == 0)
            g_ptr_array_add(reach->sources, value);
        g_ptr_array_add(reach->values, value);
    }
}

static void visit(Search *search, Node *node) {
    g_ptr_array_set_size(search->taken, 0);
    g_ptr_array_set_size(search->given, 0);
    bool known = node->n_results > 0;
    for (int i = 0; i < node->n_results; i++) {
        visit_result(search, node->results[i]);
        known = known && (node->results[i]->type->kind == TYPE_NONE ||
                          reach_extent(node->results[i]) != EXTENT_UNKNOWN);
    }
    FOR_EACH_OPERAND(use, node)
        reach_collect_symbols(use->value->type, search->taken);
    for (guint i = 0; known && i < search->taken->len; i++)
        if (!g_ptr_array_find(search->given, search->taken->pdata[i], NULL))
            g_ptr_array_add(reach_for(search, search->taken->pdata[i])->stops, node);
}

GPtrArray *reach_of_symbols(const Program *program) {
    g_autoptr(GHashTable) by_symbol = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) taken = g_ptr_array_new();
    g_autoptr(GPtrArray) given = g_ptr_array_new();
    g_autoptr(GPtrArray) graphs = graph_with_bodies(program->graph);
    Search search = {g_ptr_array_new_with_free_func(reach_free), by_symbol, taken, given};
    for (guint i = 0; i < graphs->len; i++)
        FOR_EACH_NODE(node, (Graph *)graphs->pdata[i])
            visit(&search, node);
    return search.reaches;
}

static Extent size_extent(Sym size, const Ranges *ranges) {
    if (!size)
        return EXTENT_UNKNOWN;
    if (!sym_is_dynamic(size))
        return EXTENT_STATIC;
    return range_of(ranges, size).max == RANGE_NO_MAX ? EXTENT_UNBOUNDED : EXTENT_BOUNDED;
}

Extent reach_extent(const Value *value) {
    const Type *type = type_shown(value->type);
    if (!type_is_tensor(type))
        return size_extent(type->scalar, value_ranges(value));
    if (!type_has_shape(type))
        return EXTENT_UNKNOWN;
    Extent widest = type->bounded ? EXTENT_BOUNDED : EXTENT_STATIC;
    for (int i = 0; i < type->rank; i++) {
        Extent extent = size_extent(type->sizes[i], value_ranges(value));
        widest = MAX(widest, extent);
    }
    return widest;
}
