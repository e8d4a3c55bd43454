/* GraphProto and FunctionProto. */
#include "base/progress.h"
#include "format/onnx/proto.h"
#include "format/onnx/reader.h"
#include "format/onnx/tensors.h"
#include "format/onnx/types.h"
#include "ir/edit.h"

typedef enum { NODES, DENSE, SPARSE, INPUTS, OUTPUTS, INFOS, DEFAULTS, N_PARTS } Part;

static const uint32_t graph_fields[N_PARTS] = {
    GRAPH_NODE,  GRAPH_INITIALIZER, GRAPH_SPARSE_INITIALIZER,
    GRAPH_INPUT, GRAPH_OUTPUT,      GRAPH_VALUE_INFO};
static const uint32_t function_fields[N_PARTS] = {
    FUNCTION_NODE, 0, 0, FUNCTION_INPUT, FUNCTION_OUTPUT, FUNCTION_VALUE_INFO, FUNCTION_DEFAULT};

typedef struct {
    OnnxFile *file;
    Wire *wire;
    Graph *graph;
    GraphRecord *record;
    guint n_repeated; /* initializers whose name an earlier one has */
} GraphReader;

static ValueRecord *record_of(Value *value) {
    if (!value->origin)
        value->origin = MODEL_NEW(value->producer->graph->model, ValueRecord, 1);
    return value->origin;
}

static const Type *stated_type(Wire *wire, Span info) {
    return onnx_read_type(wire, wire_find(wire, info, INFO_TYPE).payload);
}

/* A function gives its inputs and outputs by name alone. */
static const char *port_name(const GraphReader *reader, Span port) {
    return reader->record->is_function ? wire_text(reader->wire, port)
                                       : wire_find_text(reader->wire, port, INFO_NAME);
}

static Value *add_placeholder(GraphReader *reader, ValueKind kind, const char *name,
                              const Type *type, Storage *storage) {
    if (!*name)
        wire_fail(reader->wire, "an input or weight of graph '%s' has no name",
                  reader->graph->name);
    if (reader->wire->error)
        return NULL;
    return edit_add_placeholder(reader->graph, kind, name, type, storage, &reader->wire->error);
}

static void read_weight(GraphReader *reader, Span span, Storage *storage) {
    const char *name = onnx_tensor_name(reader->wire, storage);
    Value *value = graph_find_value(reader->graph, name);
    /* The checker refuses such a file, but ONNX Runtime runs it. */
    if (value) {
        if (reader->n_repeated++ == 0)
            model_note(reader->file->model,
                       "graph '%s' has several initializers of one name, such as '%s'; the last "
                       "is shown and saved",
                       reader->graph->name, name);
        value->type = onnx_stored_type(storage);
        value->storage = storage;
    } else {
        value = add_placeholder(reader, VALUE_CONSTANT, name, onnx_stored_type(storage), storage);
    }
    if (value)
        record_of(value)->initializer = span;
}

/* Callers may replace an initializer that is also an input. Where its sizes may vary, it is an
 * input like any other; else it is a weight on whose values no pass relies. */
static void make_default(Value *value, const Type *declared) {
    if (type_is_tensor(declared) && declared->rank != RANK_UNKNOWN && !type_is_static(declared)) {
        record_of(value)->fallback = g_steal_pointer(&value->storage);
        value->kind = VALUE_INPUT;
        value->type = declared;
    } else {
        value->type = type_as_default(value->type);
        value->storage->pinned = true;
    }
}

static void read_input(GraphReader *reader, Span span) {
    Wire *wire = reader->wire;
    const Type *type = reader->record->is_function
                           ? type_unknown()
                           : onnx_read_input_type(wire, wire_find(wire, span, INFO_TYPE).payload);
    const char *name = port_name(reader, span);
    Value *value = graph_find_value(reader->graph, name);
    if (!value || !value_is_weight(value) || record_of(value)->input.end) {
        value = add_placeholder(reader, VALUE_INPUT, name, type, NULL);
    } else if (!reader->graph->parent && reader->file->ir_version >= IR_FREE_INITIALIZERS) {
        make_default(value, type);
    }
    if (value && !reader->record->is_function)
        record_of(value)->input = span;
}

/* Of several statements about one value, the one that says the most is shown. */
static void state_type(Value *value, const Type *type) {
    const Type *known = value->type;
    bool says_more = known->kind == TYPE_UNKNOWN ||
                     (type_is_tensor(known) && type_is_tensor(type) && !type_has_shape(known) &&
                      type->rank != RANK_UNKNOWN && value->kind == VALUE_RESULT);
    if (says_more)
        value->type = type;
}

static void read_info(GraphReader *reader, Span span) {
    Value *value = graph_find_value(reader->graph, wire_find_text(reader->wire, span, INFO_NAME));
    if (!value)
        return;
    record_of(value)->info = span;
    state_type(value, stated_type(reader->wire, span));
}

static void read_outputs(GraphReader *reader, const GArray *spans) {
    Graph *graph = reader->graph;
    GraphRecord *record = reader->record;
    bool is_public = !graph->parent && !record->is_function;
    g_autofree NamedArg *args = g_new0(NamedArg, spans->len);
    record->outputs = MODEL_NEW(graph->model, OutputRecord, spans->len);
    for (guint i = 0; i < spans->len; i++) {
        Span span = g_array_index(spans, Span, i);
        const char *name = port_name(reader, span);
        Value *value = *name ? graph_resolve(graph, name) : NULL;
        if (!value) {
            wire_fail(reader->wire, "nothing defines the output '%s' of graph '%s'", name,
                      graph->name);
            return;
        }
        Span info = record->is_function ? (Span){0} : span;
        if (value->producer->graph == graph)
            state_type(value, stated_type(reader->wire, info));
        record->outputs[record->n_outputs++] = (OutputRecord){value->name, info, value};
        args[i] = (NamedArg){is_public ? value->name : "", arg_value(value), ROLE_USER_OUTPUT};
    }
    edit_set_args(graph->output, (int)spans->len, args);
}

static void read_nodes(GraphReader *reader, GArray *spans) {
    Model *model = reader->file->model;
    if (onnx_sort_nodes(reader->wire, spans) && !reader->wire->error)
        model_note(model,
                   "the nodes of graph '%s' were out of order; they are shown and saved sorted",
                   reader->graph->name);
    for (guint i = 0; i < spans->len && !reader->wire->error; i++) {
        Span span = g_array_index(spans, Span, i);
        if (progress_report("reading", span.start, source_size(model->source),
                            &reader->wire->error))
            onnx_read_node(reader->file, reader->graph, span);
    }
}

static void read_placeholders(GraphReader *reader, GArray *const *parts) {
    for (Part part = DENSE; part <= INPUTS; part++) {
        for (guint i = 0; i < parts[part]->len && !reader->wire->error; i++) {
            Span span = g_array_index(parts[part], Span, i);
            if (part == DENSE)
                read_weight(reader, span, onnx_read_tensor(reader->file, span));
            else if (part == SPARSE)
                read_weight(reader, span, onnx_read_sparse_tensor(reader->file, span));
            else
                read_input(reader, span);
        }
    }
}

static void read_defaults(GraphReader *reader, const GArray *spans) {
    GraphRecord *record = reader->record;
    record->defaults = MODEL_NEW(reader->file->model, Default, spans->len);
    for (; record->n_defaults < spans->len; record->n_defaults++) {
        Span span = g_array_index(spans, Span, record->n_defaults);
        Field tensor = wire_find(reader->wire, span, ATTRIBUTE_T);
        record->defaults[record->n_defaults] =
            (Default){span, tensor.number ? onnx_read_tensor(reader->file, tensor.payload) : NULL};
    }
}

void onnx_read_graph(OnnxFile *file, Graph *graph, Span span, bool is_function) {
    GraphReader reader = {file, file->wire, graph, MODEL_NEW(file->model, GraphRecord, 1)};
    *reader.record = (GraphRecord){span, is_function};
    graph->origin = reader.record;

    const uint32_t *numbers = is_function ? function_fields : graph_fields;
    GArray *parts[N_PARTS];
    for (Part part = 0; part < N_PARTS; part++)
        parts[part] = g_array_new(false, false, sizeof(Span));
    Field field;
    while (wire_next(file->wire, &span, &field))
        for (Part part = 0; part < N_PARTS; part++)
            if (field.number == numbers[part] && field.type == PB_WT_STRING)
                g_array_append_val(parts[part], field.payload);

    read_defaults(&reader, parts[DEFAULTS]);
    read_placeholders(&reader, parts);
    read_nodes(&reader, parts[NODES]);
    onnx_place_strays(graph);
    if (!file->wire->error)
        read_outputs(&reader, parts[OUTPUTS]);
    for (guint i = 0; i < parts[INFOS]->len && !file->wire->error; i++)
        read_info(&reader, g_array_index(parts[INFOS], Span, i));
    for (Part part = 0; part < N_PARTS; part++)
        g_array_unref(parts[part]);
}
