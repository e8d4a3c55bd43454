#include "analysis/sizes/demands.h"

#include "ops/infer.h"
#include "ops/record.h"

#include <string.h>

static void collect(const Graph *graph, GArray *demands) {
    FOR_EACH_NODE(node, graph) {
        if (family_of(node) == FAMILY_WRAPPER && node->n_bodies == 1)
            collect(node->bodies[0], demands);
        g_autoptr(Inference) inference = infer_node(node);
        for (guint i = 0; i < inference->assumptions->len; i++) {
            Demand demand = {node, inference->assumptions->pdata[i],
                             family_of(node) == FAMILY_ASSERT};
            g_array_append_val(demands, demand);
        }
    }
}

GArray *demands_of(const Graph *graph) {
    GArray *demands = g_array_new(FALSE, FALSE, sizeof(Demand));
    collect(graph, demands);
    return demands;
}

char *demand_describe(const Demand *demand) {
    const Node *node = demand->node;
    GString *text = g_string_new(node_name(node));
    g_string_append(text, demand->is_assertion ? " asserts " : " needs ");
    sym_append(text, demand->condition);
    if (node->source)
        g_string_append_printf(text, " (%.*s)", (int)strcspn(node->source, "\n"), node->source);
    return g_string_free(text, FALSE);
}

bool demand_rules_out(const Demand *demand, Sym symbol, int64_t size, bool above) {
    /* A symbol with no range stands for any number from 0 up. */
    Sym beyond = (above ? sym_add : sym_sub)(sym_int(size), sym_symbol("?beyond"));
    return range_decide(graph_ranges(demand->node->graph),
                        sym_substitute(demand->condition, symbol, beyond)) == TRUTH_NEVER;
}

int64_t demands_only_size(const Graph *graph, Sym symbol) {
    enum { LARGEST_BAKED = 4096 };
    g_autoptr(GArray) demands = demands_of(graph);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < demands->len; i++) {
        Sym condition = g_array_index(demands, Demand, i).condition;
        if (condition->kind != SYM_EQ || !sym_contains(condition, symbol) ||
            !g_hash_table_add(seen, (gpointer)condition))
            continue;
        int64_t found = 0, count = 0;
        for (int64_t size = 1; size <= LARGEST_BAKED && count < 2; size++)
            if (range_holds_at_samples(graph_ranges(graph),
                                       sym_substitute(condition, symbol, sym_int(size)))) {
                found = size;
                count++;
            }
        if (count == 1)
            return found;
    }
    return 0;
}

static bool mentions(const Type *type, Sym symbol) {
    for (int i = 0; i < type->rank; i++)
        if (sym_contains(type->sizes[i], symbol))
            return true;
    return false;
}

/* A symbol that is new in `to` may be another name for the same size. */
static bool is_dropped(Sym size, const Type *from, const Type *to) {
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    for (int i = 0; i < to->rank; i++)
        sym_collect_symbols(to->sizes[i], symbols);
    for (guint i = 0; i < symbols->len; i++)
        if (!mentions(from, symbols->pdata[i]))
            return false;
    return size->kind == SYM_SYMBOL && !mentions(to, size);
}

/* The first dim of `from` that can vary, and whose symbol `to` has lost; else -1. */
static int find_lost_dim(const Type *from, const Type *to, const Ranges *ranges) {
    for (int i = 0; type_has_shape(to) && i < from->rank; i++) {
        Range range = range_of(ranges, from->sizes[i]);
        if (sym_is_dynamic(from->sizes[i]) && range.min < range.max &&
            (type_is_static(to) || is_dropped(from->sizes[i], from, to)))
            return i;
    }
    return -1;
}

/* A traced `x.view(x.size(0), -1)`: the batch is a number, and the -1 takes up its changes. */
static bool fixes_leading_dim(const Type *from, const Type *to, const Ranges *ranges) {
    int64_t fixed;
    if (from->rank < 2 || to->rank < 2 || !from->sizes[0] || from->sizes[0]->kind != SYM_SYMBOL ||
        !sym_as_int(to->sizes[0], &fixed) || !mentions(to, from->sizes[0]))
        return false;
    for (int i = 1; i < to->rank; i++)
        if (to->sizes[i] == from->sizes[0])
            return false;
    const Range *range = ranges_find(ranges, from->sizes[0]);
    return !range || !range->has_example || range->example == fixed;
}

bool frozen_by(const Node *node, Frozen *frozen) {
    if (!node->operands || !node->n_results ||
        !type_is_dynamic(type_shown(node->operands->value->type)))
        return false;
    Value *operand = role_reshape(node);
    const Ranges *ranges = graph_ranges(node->graph);
    if (!operand || type_is_empty(operand->type, ranges) == TRUTH_ALWAYS)
        return false;
    const Type *from = type_shown(operand->type), *to = type_shown(node_result(node)->type);
    /* What the file says of the result may hide what the arguments do. */
    g_autoptr(Inference) inference = infer_node(node);
    if (!from->bounded && inference->status == INFER_OK && inference->types->len &&
        type_has_shape(type_shown(inference->types->pdata[0])))
        to = type_shown(inference->types->pdata[0]);
    int dim = find_lost_dim(from, to, ranges);
    *frozen = (Frozen){operand, to, MAX(dim, 0), dim >= 0};
    return from->bounded ? !to->bounded : dim >= 0 || fixes_leading_dim(from, to, ranges);
}

Sym frozen_batch(const Graph *graph, const Frozen *frozen) {
    FOR_EACH_PLACEHOLDER(input, graph->program->graph) {
        Sym first = input->type->rank > 0 ? input->type->sizes[0] : NULL;
        if (first && first->kind == SYM_SYMBOL &&
            sym_contains(type_shown(frozen->operand->type)->sizes[frozen->dim], first))
            return first;
    }
    return NULL;
}
