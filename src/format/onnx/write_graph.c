/* GraphProto and FunctionProto. */
#include "analysis/sizes/loader.h"
#include "base/progress.h"
#include "format/onnx/proto.h"
#include "format/onnx/tensors.h"
#include "format/onnx/types.h"
#include "format/onnx/writer.h"

typedef struct {
    Writer *writer;
    Wire *wire;
    const Graph *graph;
    const GraphRecord *record;
    GArray *ports;
} GraphDraft;

static ValueRecord record_of(const Value *value) {
    return value->origin ? *(const ValueRecord *)value->origin : (ValueRecord){0};
}

typedef struct {
    Wire *wire;
    Span original;
    const char *name;
    const Type *type;
} InfoDraft;

static void fill_info(Message *message, uint32_t number, void *data) {
    const InfoDraft *draft = data;
    if (number == INFO_NAME) {
        message_add_text(message, number, draft->name);
    } else if (onnx_can_write_type(draft->type)) {
        Span old = wire_find(draft->wire, draft->original, INFO_TYPE).payload;
        message_add_message(message, number, onnx_write_type(draft->wire, old, draft->type));
    }
}

static const Type *shape_shown(const Type *type) {
    Type draft = *type_shown(type);
    draft.n_content = 0;
    return type_intern(&draft);
}

static bool typing_stands(Typing typing, const Value *value) {
    return typing.type && shape_shown(typing.type) == shape_shown(value->type) &&
           (value->derived || !typing.derived);
}

/* An edit may have brought to light what the checker could not see when the size was declared. */
static bool is_contradicted(const GraphDraft *draft, const Value *value, int dim) {
    const Type *shown = type_shown(value->type);
    return draft->writer->loaded && dim < shown->rank && sym_as_int(shown->sizes[dim], NULL) &&
           loader_contradicts(g_hash_table_lookup(draft->writer->loaded, value), shown, dim);
}

/* Runtimes plan memory and fold shapes by what a file declares, so a guess is never added to it. */
static const Type *type_to_declare(const GraphDraft *draft, const Value *value, const Type *old) {
    const Type *proved = value->type, *shown = type_shown(proved);
    if (value->kind != VALUE_RESULT && !draft->graph->parent)
        return proved->assumption.kind == ASSUMED_NAME ? proved : shown;
    bool is_disputed = g_hash_table_contains(draft->writer->disputed, value->producer);
    if (!type_is_tensor(shown))
        return is_disputed || proved->shown ? type_declared(shown) : shown;
    Type declared = *shown;
    /* The checker wants a shape for each output of the model. */
    if (shown->rank < 0 && old->dtype == shown->dtype)
        declared.rank = old->rank;
    for (int i = 0; i < declared.rank; i++) {
        bool was_declared = old->rank == shown->rank && old->sizes[i] == shown->sizes[i];
        bool is_unsure = is_disputed || (i < shown->rank && type_size_is_assumed(proved, i));
        if ((is_unsure && !was_declared) || is_contradicted(draft, value, i))
            declared.sizes[i] = NULL;
    }
    return type_intern(&declared);
}

static void add_info(const GraphDraft *draft, Message *message, uint32_t number, Span original,
                     Typing typing, const Value *value, const char *name) {
    uint32_t replaced = FIELD_BIT(INFO_NAME);
    InfoDraft info = {draft->wire, original, name};
    bool stands = original.end && typing_stands(typing, value);
    for (int i = 0; i < type_shown(value->type)->rank; i++)
        stands = stands && !is_contradicted(draft, value, i);
    if (!stands) {
        replaced |= FIELD_BIT(INFO_TYPE);
        Span old = wire_find(draft->wire, original, INFO_TYPE).payload;
        info.type = type_to_declare(draft, value, onnx_read_type(draft->wire, old));
    }
    message_add_message(message, number,
                        message_patch(draft->wire, original, replaced, fill_info, &info));
}

/* Old IR versions take an initializer for an input, and a body's inputs go by position. */
static bool is_saved_as_node(const GraphDraft *draft, const Value *weight) {
    bool is_old = draft->writer->file->ir_version < IR_FREE_INITIALIZERS;
    return draft->record->is_function ||
           (is_old && draft->graph->parent && !record_of(weight).initializer.end);
}

static void add_nodes(const GraphDraft *draft, Message *message, uint32_t number) {
    Wire *wire = draft->wire;
    FOR_EACH_NODE(node, draft->graph) {
        const Value *value = node_result(node);
        if (wire->error || !progress_report("saving", 0, 0, &wire->error))
            return;
        if (node->kind == NODE_OPERATOR)
            onnx_write_node(draft->writer, message, number, node);
        else if (value && value_is_weight(value) && is_saved_as_node(draft, value))
            onnx_write_constant(draft->writer, message, number, value);
    }
    for (guint i = 0; i < draft->ports->len; i++) {
        const Port *port = &g_array_index(draft->ports, Port, i);
        if (port->needs_identity)
            onnx_write_identity(draft->writer, message, number, port->value, port->name);
    }
}

/* An input loses its default when an edit gives it a type that the default cannot have. */
static const Storage *fallback_of(const Value *input) {
    const Storage *fallback = record_of(input).fallback;
    if (!fallback || record_of(input).typing.type == input->type)
        return fallback;
    const Type *stored = onnx_stored_type(fallback), *type = type_shown(input->type);
    bool fits = stored->dtype == type->dtype && stored->rank == type->rank;
    for (int i = 0; fits && i < type->rank; i++)
        fits = !sym_as_int(type->sizes[i], NULL) || type->sizes[i] == stored->sizes[i];
    return fits ? fallback : NULL;
}

static void add_initializers(const GraphDraft *draft, Message *message, uint32_t number) {
    Writer *writer = draft->writer;
    FOR_EACH_PLACEHOLDER(value, draft->graph) {
        const Storage *fallback = fallback_of(value);
        const Storage *storage = fallback ? fallback : value->storage;
        if ((fallback || (value_is_weight(value) && !is_saved_as_node(draft, value))) &&
            onnx_is_sparse(storage) == (number == GRAPH_SPARSE_INITIALIZER))
            message_add_message(
                message, number,
                onnx_write_tensor(writer->file, writer->data, onnx_saved_name(writer, value),
                                  fallback ? onnx_stored_type(fallback) : type_shown(value->type),
                                  storage));
    }
}

typedef struct {
    Span span;
    const Value *value;
} Stated;

/* As in the file, and new ones last. */
static int compare_stated(gconstpointer a, gconstpointer b) {
    uint64_t first = ((const Stated *)a)->span.end - 1, second = ((const Stated *)b)->span.end - 1;
    return (first > second) - (first < second);
}

static void add_stated(const GraphDraft *draft, Message *message, uint32_t number, GArray *stated) {
    for (guint i = 0; i < stated->len; i++) {
        Stated item = g_array_index(stated, Stated, i);
        add_info(draft, message, number, item.span, record_of(item.value).typing, item.value,
                 onnx_saved_name(draft->writer, item.value));
    }
}

static void add_inputs(const GraphDraft *draft, Message *message, uint32_t number) {
    bool is_old = draft->writer->file->ir_version < IR_FREE_INITIALIZERS && !draft->graph->parent;
    bool has_weights = false;
    g_autoptr(GArray) stated = g_array_new(false, false, sizeof(Stated));
    FOR_EACH_PLACEHOLDER(value, draft->graph) {
        Stated item = {record_of(value).input, value};
        bool is_weight = value_is_weight(item.value);
        if (is_weight && !item.span.end && (!is_old || record_of(item.value).initializer.end))
            continue;
        /* It was frozen. */
        if (is_weight && !is_old && !draft->graph->parent && !value->type->is_default)
            continue;
        has_weights |= is_weight || record_of(item.value).fallback;
        g_array_append_val(stated, item);
    }
    if (has_weights)
        g_array_sort(stated, compare_stated);
    add_stated(draft, message, number, stated);
}

static void add_outputs(const GraphDraft *draft, Message *message, uint32_t number) {
    for (guint i = 0; i < draft->ports->len; i++) {
        const Port *port = &g_array_index(draft->ports, Port, i);
        OutputRecord record = port->record ? *port->record : (OutputRecord){0};
        if (draft->record->is_function)
            message_add_text(message, number, port->name);
        else
            add_info(draft, message, number, record.info, record.typing, port->value, port->name);
    }
}

static bool has_info(const GraphDraft *draft, const Value *value) {
    ValueRecord record = record_of(value);
    if (record.info.end)
        return typing_stands(record.typing, value) || onnx_can_write_type(value->type);
    bool has_place =
        !draft->record->is_function || draft->writer->file->ir_version >= IR_FUNCTION_VALUE_INFO;
    return value->kind == VALUE_RESULT && !value->derived && *value->name && has_place &&
           onnx_can_write_type(value->type) && !value_is_output(value);
}

static void add_value_infos(const GraphDraft *draft, Message *message, uint32_t number) {
    g_autoptr(GArray) stated = g_array_new(false, false, sizeof(Stated));
    FOR_EACH_NODE(node, draft->graph) {
        for (int i = 0; i < node->n_results; i++) {
            Stated item = {record_of(node->results[i]).info, node->results[i]};
            if (has_info(draft, item.value))
                g_array_append_val(stated, item);
        }
    }
    g_array_sort(stated, compare_stated);
    add_stated(draft, message, number, stated);
}

static bool is_still_named(const GraphDraft *draft, Span message, uint32_t number) {
    const Value *value = graph_resolve(draft->graph, wire_find_text(draft->wire, message, number));
    return value && onnx_saved_name(draft->writer, value) == value->name;
}

/* One that names a tensor which is gone goes too. */
static void add_annotations(const GraphDraft *draft, Message *message) {
    Field field, parameter;
    for (Span rest = draft->record->span;
         wire_next_of(draft->wire, &rest, GRAPH_ANNOTATION, &field);) {
        bool stands = is_still_named(draft, field.payload, ANNOTATION_TENSOR_NAME);
        while (wire_next_of(draft->wire, &field.payload, ANNOTATION_PARAMETER, &parameter))
            stands = stands && is_still_named(draft, parameter.payload, ENTRY_VALUE);
        if (stands)
            message_copy(message, field.whole);
    }
}

static void fill_graph(Message *message, uint32_t number, void *data) {
    const GraphDraft *draft = data;
    if (number == GRAPH_NODE)
        add_nodes(draft, message, number);
    else if (number == GRAPH_NAME)
        message_add_text(message, number, draft->graph->name);
    else if (number == GRAPH_INPUT)
        add_inputs(draft, message, number);
    else if (number == GRAPH_OUTPUT)
        add_outputs(draft, message, number);
    else if (number == GRAPH_VALUE_INFO)
        add_value_infos(draft, message, number);
    else if (number == GRAPH_ANNOTATION)
        add_annotations(draft, message);
    else
        add_initializers(draft, message, number);
}

typedef struct {
    Writer *writer;
    const Storage *tensor;
} DefaultDraft;

static void fill_default(Message *message, uint32_t number, void *data) {
    const DefaultDraft *draft = data;
    message_add_message(message, number,
                        onnx_write_tensor(draft->writer->file, draft->writer->data, NULL,
                                          onnx_stored_type(draft->tensor), draft->tensor));
}

/* A tensor among them may have external data, which moves. */
static void add_defaults(const GraphDraft *draft, Message *message) {
    for (guint i = 0; i < draft->record->n_defaults; i++) {
        Default read = draft->record->defaults[i];
        message_add_message(message, FUNCTION_DEFAULT,
                            message_patch(draft->wire, read.attribute,
                                          read.tensor ? FIELD_BIT(ATTRIBUTE_T) : 0, fill_default,
                                          &(DefaultDraft){draft->writer, read.tensor}));
    }
}

static void fill_function(Message *message, uint32_t number, void *data) {
    const GraphDraft *draft = data;
    if (number == FUNCTION_NODE)
        add_nodes(draft, message, number);
    else if (number == FUNCTION_OUTPUT)
        add_outputs(draft, message, number);
    else if (number == FUNCTION_VALUE_INFO)
        add_value_infos(draft, message, number);
    else if (number == FUNCTION_DEFAULT)
        add_defaults(draft, message);
    else if (number == FUNCTION_OPSET_IMPORT)
        onnx_write_imports(draft->writer, message, number, draft->record->span,
                           draft->graph->program);
    else
        FOR_EACH_PLACEHOLDER(value, draft->graph)
            if (!value_is_weight(value))
                message_add_text(message, number, value->name);
}

Message *onnx_write_graph(Writer *writer, const Graph *graph) {
    static const GraphRecord unread;
    const GraphRecord *record = graph->origin ? graph->origin : &unread;
    g_autoptr(GArray) ports = onnx_plan_outputs(writer, graph);
    GraphDraft draft = {writer, writer->file->wire, graph, record, ports};
    /* Until something is edited, even what is said of names that the graph lacks can stay. */
    if (record->is_function)
        return message_patch(draft.wire, record->span,
                             FIELD_BIT(FUNCTION_INPUT) | FIELD_BIT(FUNCTION_OUTPUT) |
                                 FIELD_BIT(FUNCTION_NODE) | FIELD_BIT(FUNCTION_OPSET_IMPORT) |
                                 FIELD_BIT(FUNCTION_DEFAULT) |
                                 (writer->pristine ? 0 : FIELD_BIT(FUNCTION_VALUE_INFO)),
                             fill_function, &draft);
    uint32_t replaced = FIELD_BIT(GRAPH_NODE) | FIELD_BIT(GRAPH_INITIALIZER) |
                        FIELD_BIT(GRAPH_INPUT) | FIELD_BIT(GRAPH_OUTPUT) |
                        FIELD_BIT(GRAPH_SPARSE_INITIALIZER);
    if (!writer->pristine)
        replaced |= FIELD_BIT(GRAPH_VALUE_INFO) | FIELD_BIT(GRAPH_ANNOTATION);
    if (!graph->origin)
        replaced |= FIELD_BIT(GRAPH_NAME);
    return message_patch(draft.wire, record->span, replaced, fill_graph, &draft);
}
