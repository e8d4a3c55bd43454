/* ONNX knows an output only by the name of its value, while callers rely on the name that they
 * were given. So the value takes that name when it is saved, or passes through an Identity. */
#include "format/onnx/writer.h"

const char *onnx_saved_name(const Writer *writer, const Value *value) {
    const char *alias = value ? g_hash_table_lookup(writer->aliases, value) : "";
    return alias ? alias : value->name;
}

static const char *make_name(Writer *writer, const Graph *graph, const char *base) {
    char *name = graph_fresh_name(graph, base);
    while (g_hash_table_contains(writer->made_names, name)) {
        g_autofree char *longer =
            g_strdup_printf("%s_%u", name, g_hash_table_size(writer->made_names));
        g_free(name);
        name = graph_fresh_name(graph, longer);
    }
    g_hash_table_add(writer->made_names, name);
    return name;
}

static bool is_computed_in(const Value *value, const Graph *graph) {
    return value->producer->graph == graph && value->producer->kind == NODE_OPERATOR;
}

/* Bodies and functions give their outputs by position. */
static void plan_positional(Writer *writer, const Graph *graph, Port *ports, guint count) {
    const GraphRecord *record = graph->origin;
    g_autoptr(GHashTable) given = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < count; i++) {
        Port *port = &ports[i];
        if (record && record->n_outputs == count)
            port->record = &record->outputs[i];
        bool is_first = g_hash_table_add(given, (Value *)port->value);
        bool as_read = port->record && port->record->value == port->value && !graph->output->edits;
        port->needs_identity = !as_read && !(is_first && is_computed_in(port->value, graph));
        port->name = port->needs_identity ? make_name(writer, graph, port->value->name)
                                          : onnx_saved_name(writer, port->value);
    }
}

/* Finds other names for the values that still have an output's, but no longer feed it. */
static void displace_namesakes(Writer *writer, const Graph *graph, GHashTable *owners) {
    g_autoptr(GPtrArray) graphs = graph_with_bodies((Graph *)graph);
    for (guint i = 0; i < graphs->len; i++) {
        FOR_EACH_NODE(node, (Graph *)graphs->pdata[i]) {
            for (int k = 0; k < node->n_results; k++) {
                Value *value = node->results[k];
                const Port *owner = g_hash_table_lookup(owners, value->name);
                if (owner && owner->value != value && owner->value->name != owner->name &&
                    !g_hash_table_contains(writer->aliases, value))
                    g_hash_table_insert(writer->aliases, value,
                                        (char *)make_name(writer, graph, value->name));
            }
        }
    }
}

static void plan_public(Writer *writer, const Graph *graph, Port *ports, guint count) {
    const GraphRecord *record = graph->origin;
    g_autoptr(GHashTable) records = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) owners = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < record->n_outputs; i++)
        g_hash_table_insert(records, (char *)record->outputs[i].name, &record->outputs[i]);
    for (guint i = 0; i < count; i++) {
        Port *port = &ports[i];
        if (!*port->name || g_str_equal(port->name, port->value->name)) {
            port->name = port->value->name;
            g_hash_table_add(named, (Value *)port->value);
        }
        port->record = g_hash_table_lookup(records, port->name);
        g_hash_table_add(writer->made_names, g_strdup(port->name));
    }
    for (guint i = 0; i < count; i++) {
        Port *port = &ports[i];
        if (!g_hash_table_insert(owners, (char *)port->name, port) ||
            port->name == port->value->name)
            continue;
        if (is_computed_in(port->value, graph) && g_hash_table_add(named, (Value *)port->value))
            g_hash_table_insert(writer->aliases, (Value *)port->value, (char *)port->name);
        else
            port->needs_identity = true;
    }
    displace_namesakes(writer, graph, owners);
}

GArray *onnx_plan_outputs(Writer *writer, const Graph *graph) {
    GArray *ports = g_array_new(false, false, sizeof(Port));
    for (int i = 0; i < graph->output->n_args; i++) {
        const NamedArg *named = &graph->output->args[i];
        Port port = {arg_as_value(&named->arg), named->name};
        if (port.value)
            g_array_append_val(ports, port);
    }
    if (!graph->parent && graph->program->index == 0)
        plan_public(writer, graph, (Port *)ports->data, ports->len);
    else
        plan_positional(writer, graph, (Port *)ports->data, ports->len);
    return ports;
}
