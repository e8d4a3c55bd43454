#include "ir/model.h"

#include "base/intern.h"
#include "ir/internal.h"
#include <string.h>

void model_note(Model *model, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_ptr_array_add(model->notes, g_strdup_vprintf(format, args));
    va_end(args);
}

static void append_items(GString *out, const Arg *list) {
    for (int i = 0; i < list->list.count; i++)
        arg_append(g_string_append(out, i ? ", " : ""), &list->list.items[i]);
}

void test_case_append(GString *out, const TestCase *test) {
    g_string_append_printf(out, "%s(", test->program);
    append_items(out, &test->inputs);
    append_items(g_string_append(out, ") gives "), &test->outputs);
}

void model_add_region(Model *model, ByteKind kind, ByteRange range) {
    if (range.source && range.size)
        g_array_append_vals(model->regions, &(Region){kind, range}, 1);
}

const Module *model_module(Model *model, const Module *parent, const char *path,
                           const char *class_name) {
    Module *module = g_hash_table_lookup(model->memory->modules, path);
    if (!module) {
        /* Views walk up this chain for every row. */
        if (parent && parent->depth >= MAX_NESTING)
            return parent;
        module = MODEL_NEW(model, Module, 1);
        *module =
            (Module){model_copy_text(model, path), NULL, parent, parent ? parent->depth + 1 : 1};
        g_hash_table_insert(model->memory->modules, (char *)module->path, module);
    }
    if (!module->class_name)
        module->class_name = model_intern(model, class_name);
    return module;
}

const Module *model_find_module(const Model *model, const char *path) {
    return g_hash_table_lookup(model->memory->modules, path);
}

bool module_is_within(const Module *module, const Module *outer) {
    while (module && module != outer)
        module = module->parent;
    return module == outer;
}

static GHashTable *new_index(Model *model) {
    return model_keep(model, g_hash_table_new(g_str_hash, g_str_equal),
                      (GDestroyNotify)g_hash_table_unref);
}

static Graph *new_graph(Program *program, Graph *parent, const char *name) {
    Model *model = program->model;
    Graph *graph = MODEL_NEW(model, Graph, 1);
    *graph = (Graph){.name = model_copy_text(model, name ? name : ""),
                     .model = model,
                     .program = program,
                     .dialect = parent ? parent->dialect : NULL,
                     .parent = parent,
                     .depth = parent ? parent->depth + 1 : 0,
                     .live = !parent,
                     .n_nodes = 1,
                     .values_by_name = new_index(model),
                     .nodes_by_name = new_index(model)};
    graph->first = graph->output = node_new(graph, NODE_OUTPUT, NULL);
    graph->output->order = UINT64_MAX;
    graph->output->linked = true;
    graph->output->live = graph->live;
    return graph;
}

Program *model_add_program(Model *model, const char *name, const Dialect *dialect) {
    Program *program = MODEL_NEW(model, Program, 1);
    *program = (Program){.model = model,
                         .index = (int)model->programs->len,
                         .ranges = model_keep(model, ranges_new(), (GDestroyNotify)ranges_free),
                         .body_names = new_index(model)};
    program->graph = new_graph(program, NULL, name);
    program->graph->dialect = dialect;
    g_ptr_array_add(model->programs, program);
    return program;
}

Program *model_program(const Model *model, guint index) {
    return index < model->programs->len ? model->programs->pdata[index] : NULL;
}

Graph *graph_new_body(Graph *parent, const char *name) {
    return new_graph(parent->program, parent, name);
}

/* Appends the bodies of the graphs that the array holds, and of those in turn. */
static GPtrArray *with_bodies(GPtrArray *graphs) {
    for (guint i = 0; i < graphs->len; i++) {
        const Graph *graph = graphs->pdata[i];
        if (graph->n_owners == 0)
            continue;
        FOR_EACH_NODE(node, graph)
            for (int k = 0; k < node->n_bodies; k++)
                g_ptr_array_add(graphs, node->bodies[k]);
    }
    return graphs;
}

GPtrArray *graph_with_bodies(Graph *graph) {
    GPtrArray *graphs = g_ptr_array_new();
    g_ptr_array_add(graphs, graph);
    return with_bodies(graphs);
}

GPtrArray *model_graphs(const Model *model) {
    GPtrArray *graphs = g_ptr_array_new();
    for (guint i = 0; i < model->programs->len; i++)
        g_ptr_array_add(graphs, model_program(model, i)->graph);
    return with_bodies(graphs);
}

Graph *model_find_graph(const Model *model, const char *name) {
    g_autoptr(GPtrArray) graphs = model_graphs(model);
    Graph *by_name = NULL;
    for (guint i = 0; i < graphs->len; i++) {
        Graph *graph = graphs->pdata[i];
        g_autofree char *path = graph_path(graph);
        if (g_str_equal(path, name))
            return graph;
        if (!by_name && g_str_equal(graph->name, name))
            by_name = graph;
    }
    return by_name;
}

Node *model_find_node(const Model *model, const Graph *near, const char *name) {
    Node *node = near ? graph_find_node(near, name) : NULL;
    if (node)
        return node;
    g_autoptr(GPtrArray) graphs = model_graphs(model);
    for (guint i = 0; i < graphs->len && !node; i++)
        node = graph_find_node(graphs->pdata[i], name);
    for (guint i = 0; i < graphs->len && !node; i++) {
        g_autofree char *path = graph_path(graphs->pdata[i]);
        if (g_str_has_prefix(name, path) && name[strlen(path)] == '/')
            node = graph_find_node(graphs->pdata[i], name + strlen(path) + 1);
    }
    return node;
}

Node *model_node(const Model *model, guint id) {
    return id < model_node_limit(model) ? model->memory->nodes->pdata[id] : NULL;
}

Value *model_value(const Model *model, guint id) {
    return id < model_value_limit(model) ? model->memory->values->pdata[id] : NULL;
}

guint model_node_limit(const Model *model) {
    return model->memory->nodes->len;
}

guint model_value_limit(const Model *model) {
    return model->memory->values->len;
}

Node *node_new(Graph *graph, NodeKind kind, const char *op) {
    Model *model = graph->model;
    Node *node = MODEL_NEW(model, Node, 1);
    node->id = model_node_limit(model);
    node->kind = kind;
    node->op = intern_text(kind == NODE_OPERATOR ? op
                           : kind == NODE_OUTPUT ? "output"
                                                 : "placeholder");
    node->graph = graph;
    node->created = !model->loading;
    g_ptr_array_add(model->memory->nodes, node);
    return node;
}

Value *node_add_result(Node *node, const char *name, const Type *type) {
    Model *model = node->graph->model;
    int count = node->n_results;
    /* The array is full whenever its length is a power of two. */
    if ((count & (count - 1)) == 0) {
        Value **results = MODEL_NEW(model, Value *, MAX(2 * count, 1));
        if (count > 0)
            memcpy(results, node->results, sizeof(Value *) * count);
        node->results = results;
    }
    Value *value = MODEL_NEW(model, Value, 1);
    value->id = model_value_limit(model);
    value->name = model_copy_text(model, name ? name : "");
    value->type = type ? type : type_unknown();
    value->producer = node;
    value->index = count;
    node->results[node->n_results++] = value;
    g_ptr_array_add(model->memory->values, value);
    if (node->linked && *value->name)
        g_hash_table_insert(node->graph->values_by_name, (char *)value->name, value);
    return value;
}
