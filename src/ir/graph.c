#include "ir/graph.h"

#include "base/intern.h"
#include "ir/journal.h"
#include <string.h>

/* Tells apart bodies of one name in one graph, as the branches of ONNX's Ifs often are. */
static guint count_earlier_namesakes(const Graph *graph) {
    Graph *parent = graph->parent;
    uint64_t now = history_revision(graph->model) + 1;
    if (parent->bodies_counted_at != now) {
        g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
        FOR_EACH_NODE(node, parent) {
            for (int i = 0; i < node->n_bodies; i++) {
                Graph *body = node->bodies[i];
                body->namesakes = GPOINTER_TO_UINT(g_hash_table_lookup(counts, body->name));
                g_hash_table_insert(counts, (char *)body->name,
                                    GUINT_TO_POINTER(body->namesakes + 1));
            }
        }
        parent->bodies_counted_at = now;
    }
    return graph->live ? graph->namesakes : 0;
}

GPtrArray *graph_inputs(const Graph *graph) {
    GPtrArray *inputs = g_ptr_array_new();
    FOR_EACH_PLACEHOLDER(value, graph)
        if (value->kind == VALUE_INPUT)
            g_ptr_array_add(inputs, value);
    return inputs;
}

char *graph_path(const Graph *graph) {
    if (!graph->parent)
        return g_strdup(graph->name);
    g_autofree char *outer = graph_path(graph->parent);
    guint namesakes = count_earlier_namesakes(graph);
    return namesakes ? g_strdup_printf("%s/%s#%u", outer, graph->name, namesakes + 1)
                     : g_strconcat(outer, "/", graph->name, NULL);
}

bool graph_is_data(const Graph *graph) {
    return !graph->parent && !graph->output->n_args && graph->last_placeholder &&
           graph->output->previous == graph->last_placeholder;
}

const Ranges *graph_ranges(const Graph *graph) {
    return graph->program->ranges;
}

const char *node_name(const Node *node) {
    if (node->name && *node->name)
        return node->name;
    for (int i = 0; i < node->n_results; i++)
        if (*node->results[i]->name)
            return node->results[i]->name;
    return node->instruction ? node->instruction : node_short_op(node);
}

static const char *shorten(const char *op, bool has_overload) {
    const char *last = strrchr(op, '.');
    if (!last)
        return op;
    const char *before = g_strrstr_len(op, last - op, ".");
    if (!has_overload || !before)
        return intern_text(last + 1);
    g_autofree char *name = g_strndup(before + 1, last - before - 1);
    return intern_text(name);
}

const char *node_short_op(const Node *node) {
    if (node->kind == NODE_PLACEHOLDER && node->n_results > 0)
        return intern_text(value_kind_name(node->results[0]->kind));
    return shorten(node->op, node->graph->dialect->has_overloads);
}

const Arg *node_arg(const Node *node, const char *name) {
    for (int i = 0; i < node->n_args; i++)
        if (strcmp(node->args[i].name, name) == 0)
            return &node->args[i].arg;
    return NULL;
}

Value *node_result(const Node *node) {
    return node->n_results > 0 ? node->results[0] : NULL;
}

Value *node_placeholder_value(const Node *node) {
    return node->kind == NODE_PLACEHOLDER ? node_result(node) : NULL;
}

bool node_has_users(const Node *node) {
    for (int i = 0; i < node->n_results; i++)
        if (node->results[i]->n_uses > 0)
            return true;
    return false;
}

Node *node_within(const Node *node, const Graph *graph) {
    while (node && node->graph != graph)
        node = node->graph->owner;
    return (Node *)node;
}

static int body_index(const Graph *body) {
    int index = 0;
    while (index < body->owner->n_bodies && body->owner->bodies[index] != body)
        index++;
    return index;
}

int node_compare(const Node *a, const Node *b) {
    if (a->graph == b->graph)
        return (a->order > b->order) - (a->order < b->order);
    if (a->graph->program != b->graph->program)
        return a->graph->program->index - b->graph->program->index;
    if (a->graph->depth < b->graph->depth)
        return -node_compare(b, a);
    const Node *owner = a->graph->owner;
    if (owner == b || !owner)
        return -1;
    if (owner == b->graph->owner)
        return body_index(a->graph) - body_index(b->graph);
    return node_compare(owner, b);
}

static int compare_entries(gconstpointer a, gconstpointer b) {
    return node_compare(*(Node *const *)a, *(Node *const *)b);
}

void nodes_sort(GPtrArray *nodes) {
    g_ptr_array_sort(nodes, compare_entries);
}

bool node_can_use(const Node *node, const Value *value) {
    const Node *place = node_within(node, value->producer->graph);
    return place && value->producer->linked && value->producer->order < place->order;
}

const char *value_kind_name(ValueKind kind) {
    static const char *const names[] = {"result", "input", "parameter", "buffer", "constant"};
    return names[kind];
}

bool value_is_weight(const Value *value) {
    return value->kind != VALUE_RESULT && value->kind != VALUE_INPUT;
}

bool value_is_output(const Value *value) {
    /* Whichever list is shorter: a value may have 100,000 users, and a graph as many outputs. */
    const Use *operand = value->producer->graph->output->operands;
    bool captured = value->producer->graph->n_owners > 0;
    FOR_EACH_USE(use, value) {
        if (use->node->kind == NODE_OUTPUT || (operand && operand->value == value))
            return true;
        if (!operand && !captured)
            break;
        operand = operand ? operand->next_operand : NULL;
    }
    return false;
}

bool value_has_odd_layout(const Value *value) {
    Layout layout = type_layout(value->type, value_ranges(value));
    return layout != LAYOUT_UNKNOWN && layout != LAYOUT_CONTIGUOUS;
}

bool value_is_written_back(const Value *value) {
    const Node *output = value->producer->graph->output;
    for (int i = 0; value->kind != VALUE_RESULT && i < output->n_args; i++)
        if (output->args[i].target == value)
            return true;
    return false;
}

GPtrArray *value_users(const Value *value) {
    GPtrArray *users = g_ptr_array_sized_new(value->n_uses);
    FOR_EACH_USE(use, value)
        g_ptr_array_add(users, use->node);
    nodes_sort(users);
    guint kept = 0;
    for (guint i = 0; i < users->len; i++)
        if (kept == 0 || users->pdata[i] != users->pdata[kept - 1])
            users->pdata[kept++] = users->pdata[i];
    g_ptr_array_set_size(users, (int)kept);
    return users;
}

const Ranges *value_ranges(const Value *value) {
    return graph_ranges(value->producer->graph);
}
