/* A graph: its inputs, nodes and outputs, and the tables that hold their types. */
#include "format/pt2/read/reader.h"
#include "ir/edit.h"

const char *const pt2_section_keys[N_SECTIONS] = {
    "inputs",
    "outputs",
    "nodes",
    "tensor_values",
    "sym_int_values",
    "sym_bool_values",
    "custom_obj_values",
    "sym_float_values",
};

void *pt2_keep(Reader *reader, void *memory) {
    g_ptr_array_add(reader->scratch, memory);
    return memory;
}

const char *pt2_read_string(Reader *reader) {
    Key string = pull_string(reader->pull);
    return pt2_keep(reader, g_memdup2(string.text, string.length + 1));
}

static const Type *literal_type(Reader *reader, Graph *graph, const char *json) {
    Reader inner = *reader;
    g_autoptr(Pull) pull = pull_from_text(json, (Span){0, (uint32_t)strlen(json)});
    inner.pull = pull;
    Arg literal = pt2_read_arg(&inner, graph);
    switch (literal.kind) {
    case ARG_INT:
        return type_scalar(TYPE_INT, sym_int(literal.integer));
    case ARG_BOOL:
        return type_scalar(TYPE_BOOL, sym_int(literal.integer));
    case ARG_FLOAT:
        return type_scalar(TYPE_FLOAT, sym_float(literal.real));
    case ARG_NONE:
        return type_none();
    default:
        return type_opaque(literal.kind == ARG_STRING ? "str" : "constant");
    }
}

static void read_input(Reader *reader, Graph *graph) {
    Pull *pull = reader->pull;
    const char *name, *class_name = NULL, *literal = NULL;
    const Type *type = type_unknown();
    Key key = pull_open_union(pull);
    if (KEY_IS(key, "as_tensor") || KEY_IS(key, "as_sym_int") || KEY_IS(key, "as_sym_bool") ||
        KEY_IS(key, "as_sym_float") || KEY_IS(key, "as_custom_obj")) {
        name = pt2_read_reference(reader, &class_name);
        if (class_name)
            type = type_opaque(class_name);
    } else {
        /* A Python constant has a name only in the signature. No FX name has a dot. */
        name = pt2_keep(reader, g_strdup_printf("arg.%u", graph->n_nodes - 1));
        literal = pt2_read_raw_union(reader, key);
        type = literal_type(reader, graph, literal);
    }
    pull_close_union(pull);
    if (!*name)
        pull_fail(pull, "an input of %s has no name", graph->name);
    if (pull_failed(pull))
        return;
    GError *error = NULL;
    Value *value = edit_add_placeholder(graph, VALUE_INPUT, name, type, NULL, &error);
    if (value)
        pt2_record_value(reader, value)->literal = model_intern(reader->model, literal);
    else
        pull_fail_with(pull, error);
}

static void read_nodes(Reader *reader, Graph *graph) {
    guint kept = reader->scratch->len;
    PULL_ITEMS(reader->pull) {
        pt2_read_node(reader, graph);
        g_ptr_array_set_size(reader->scratch, (int)kept);
    }
}

static const Type *read_entry(Reader *reader, Section section, bool *requires_grad) {
    if (section == SECTION_TENSORS)
        return pt2_read_tensor_meta(reader, requires_grad);
    if (section == SECTION_OBJECTS) {
        const char *class_name = "object";
        pt2_read_reference(reader, &class_name);
        return type_opaque(class_name);
    }
    return pt2_read_scalar_meta(reader, section == SECTION_INTS    ? TYPE_INT
                                        : section == SECTION_BOOLS ? TYPE_BOOL
                                                                   : TYPE_FLOAT);
}

static void read_table(Reader *reader, Graph *graph, Section section) {
    Pull *pull = reader->pull;
    PULL_MEMBERS(key, pull) {
        Value *value = graph_find_value(graph, key.text);
        if (!value) {
            pull_skip(pull);
            continue;
        }
        ValueRecord *record = value->origin;
        const NodeRecord *producer = value->producer->origin;
        record->meta.start = pull_start(pull);
        const Type *type = read_entry(reader, section, &value->requires_grad);
        record->meta.end = pull_end(pull);
        if (producer && producer->unknown_strides)
            type = type_without_strides(type);
        value->type = record->type = type;
    }
}

/* The outputs come before the nodes that they name, so they are read from a copy, last. */
static void read_outputs(Reader *reader, Graph *graph, const GString *json) {
    Reader inner = *reader;
    g_autoptr(Pull) pull = inner.pull = pull_from_text(json->str, (Span){0, (uint32_t)json->len});
    g_autoptr(GArray) args = g_array_new(FALSE, FALSE, sizeof(NamedArg));
    PULL_ITEMS(pull) {
        NamedArg output = {"", pt2_read_arg(&inner, graph), ROLE_USER_OUTPUT};
        g_array_append_val(args, output);
    }
    GError *error = NULL;
    if (pull_finish(pull, &error)) {
        edit_set_args(graph->output, (int)args->len, (const NamedArg *)(void *)args->data);
    } else {
        g_prefix_error(&error, "among the outputs of %s, ", graph->name);
        pull_fail_with(reader->pull, error);
    }
}

static void read_section(Reader *reader, Graph *graph, Section section, GString *outputs) {
    Span *span = &((GraphRecord *)graph->origin)->sections[section];
    if (!span_is_empty(*span))
        pull_fail(reader->pull, "%s has its %s twice", graph->name, pt2_section_keys[section]);
    span->start = pull_start(reader->pull);
    if (section == SECTION_INPUTS) {
        PULL_ITEMS(reader->pull)
            read_input(reader, graph);
    } else if (section == SECTION_OUTPUTS) {
        pull_copy(reader->pull, outputs);
    } else if (section == SECTION_NODES) {
        read_nodes(reader, graph);
    } else {
        read_table(reader, graph, section);
    }
    span->end = pull_end(reader->pull);
}

void pt2_read_graph(Reader *reader, Graph *graph) {
    Pull *pull = reader->pull;
    GraphRecord *record = graph->origin = MODEL_NEW(reader->model, GraphRecord, 1);
    g_autoptr(GString) outputs = g_string_new(NULL);
    record->span.start = pull_start(pull);
    PULL_MEMBERS(key, pull) {
        Section section = 0;
        while (section < N_SECTIONS && !g_str_equal(key.text, pt2_section_keys[section]))
            section++;
        if (section < N_SECTIONS)
            read_section(reader, graph, section, outputs);
        else if (KEY_IS(key, "is_single_tensor_return"))
            record->single_return = pull_bool(pull);
        else
            pull_skip(pull);
    }
    record->span.end = pull_end(pull);
    for (Section section = 0; section <= SECTION_BOOLS; section++)
        if (span_is_empty(record->sections[section]))
            pull_fail(pull, "%s has no %s", graph->name, pt2_section_keys[section]);
    if (!pull_failed(pull))
        read_outputs(reader, graph, outputs);
}
