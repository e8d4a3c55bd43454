/* A graph: its inputs, nodes and outputs, and the tables that hold their types. */
#include "format/pt2/write/writer.h"

typedef struct {
    const Graph *graph;
    Section section;
} Part;

static int output_class(const NamedArg *output) {
    if (output->role == ROLE_OTHER_OUTPUT && g_str_equal(output->name, "token"))
        return 0;
    return output->role == ROLE_WRITE_BACK ? 1 : 2;
}

GPtrArray *pt2_ordered_outputs(const Graph *graph) {
    GPtrArray *outputs = g_ptr_array_new();
    for (int class = 0; class <= 2; class ++)
        for (int i = 0; i < graph->output->n_args; i++)
            if (output_class(&graph->output->args[i]) == class)
                g_ptr_array_add(outputs, &graph->output->args[i]);
    return outputs;
}

static void write_outputs(Writer *writer, const Graph *graph) {
    g_autoptr(GPtrArray) outputs = pt2_ordered_outputs(graph);
    for (guint i = 0; i < outputs->len; i++) {
        emit_comma(writer->out);
        pt2_write_arg(writer, &((const NamedArg *)outputs->pdata[i])->arg, false);
    }
}

static void write_nodes(Writer *writer, const Graph *graph, NodeKind kind) {
    FOR_EACH_NODE(node, graph) {
        if (node->kind != kind)
            continue;
        emit_comma(writer->out);
        if (kind == NODE_PLACEHOLDER)
            pt2_write_value(writer, node_result(node));
        else
            pt2_write_node(writer, node);
    }
}

/* N_SECTIONS if no table holds it. */
static Section table_of(const Value *value) {
    const ValueRecord *record = value->origin;
    if (!*value->name || (record && record->type == value->type && span_is_empty(record->meta)))
        return N_SECTIONS;
    switch (value->type->kind) {
    case TYPE_TENSOR:
        return SECTION_TENSORS;
    case TYPE_INT:
        return SECTION_INTS;
    case TYPE_BOOL:
        return SECTION_BOOLS;
    case TYPE_FLOAT:
        return SECTION_FLOATS;
    case TYPE_OPAQUE:
        return g_str_equal(value->type->label, TOKEN_LABEL) ? SECTION_TENSORS : SECTION_OBJECTS;
    default:
        return N_SECTIONS;
    }
}

static void write_table(Writer *writer, const Graph *graph, Section section) {
    FOR_EACH_NODE(node, graph)
        for (int i = 0; i < node->n_results; i++)
            if (table_of(node->results[i]) == section) {
                emit_key(writer->out, node->results[i]->name);
                pt2_write_meta(writer, node->results[i]);
            }
}

static void write_section(Writer *writer, const void *subject) {
    const Part *part = subject;
    bool is_table = part->section >= SECTION_TENSORS;
    g_string_append_c(writer->out, is_table ? '{' : '[');
    if (is_table)
        write_table(writer, part->graph, part->section);
    else if (part->section == SECTION_OUTPUTS)
        write_outputs(writer, part->graph);
    else
        write_nodes(writer, part->graph,
                    part->section == SECTION_INPUTS ? NODE_PLACEHOLDER : NODE_OPERATOR);
    g_string_append_c(writer->out, is_table ? '}' : ']');
}

void pt2_write_graph(Writer *writer, const void *graph) {
    const GraphRecord *record = ((const Graph *)graph)->origin;
    Part parts[N_SECTIONS];
    Splice splices[N_SECTIONS];
    for (Section section = 0; section < N_SECTIONS; section++) {
        parts[section] = (Part){graph, section};
        splices[section] = (Splice){record->sections[section], write_section, &parts[section]};
    }
    pt2_splice(writer, record->span, splices, N_SECTIONS);
}
