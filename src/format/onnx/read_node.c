/* NodeProto and AttributeProto. */
#include "format/onnx/proto.h"
#include "format/onnx/reader.h"
#include "format/onnx/tensors.h"
#include "ir/edit.h"
#include "ops/onnx/signature.h"
#include "ops/record.h"

enum { MAX_STRING = 64 << 10, MAX_ITEMS = 1 << 20 };

/* The double that the exporter started from: 1e-05, and not 9.99999974738e-06. */
static double shortest_double(uint64_t bits) {
    uint32_t half = (uint32_t)bits;
    float real = 0;
    memcpy(&real, &half, sizeof real);
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    double tidy = g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.7g", real), NULL);
    return (float)tidy == real ? tidy : real;
}

static Arg raw_attribute(OnnxFile *file, Span span, const char *text) {
    const char *kept = model_intern(file->model, text);
    g_hash_table_insert(file->raw_attributes, (char *)kept, g_memdup2(&span, sizeof span));
    return arg_text(ARG_RAW, kept);
}

/* Its text differs where the bytes do, since arguments compare by it. */
static Arg opaque_attribute(OnnxFile *file, Span span) {
    g_autofree char *mark = NULL;
    if (span_size(span) <= WIRE_MAX_TEXT) {
        g_autofree guchar *bytes = g_malloc0(span_size(span) + 1);
        wire_read(file->wire, span, bytes);
        mark = g_compute_checksum_for_data(G_CHECKSUM_SHA256, bytes, span_size(span));
    } else {
        mark = g_strdup_printf("at %" G_GUINT64_FORMAT, span.start);
    }
    g_autofree char *text =
        g_strdup_printf("<%" G_GUINT64_FORMAT " bytes %.20s>", span_size(span), mark);
    return raw_attribute(file, span, text);
}

/* None for bytes that are no text. */
static Arg read_string(OnnxFile *file, Span span) {
    if (span_size(span) > MAX_STRING)
        return arg_none();
    g_autofree char *text = g_malloc0(span_size(span) + 1);
    if (!wire_read(file->wire, span, text) || strlen(text) != span_size(span))
        return arg_none();
    return arg_text(ARG_STRING, model_intern(file->model, text));
}

static Arg read_body(OnnxFile *file, Graph *parent, Span span, const char *attribute) {
    if (parent->depth + 1 >= MAX_NESTING) {
        wire_fail(file->wire, "graphs nest deeper than the limit of %d", MAX_NESTING);
        return arg_none();
    }
    const char *name = wire_find_text(file->wire, span, GRAPH_NAME);
    Graph *body = graph_new_body(parent, *name ? name : attribute);
    onnx_read_graph(file, body, span, false);
    return arg_graph(body);
}

static Arg tensor_arg(Storage *storage) {
    return arg_tensor(onnx_stored_type(storage), storage);
}

static Arg read_item(OnnxFile *file, Graph *graph, int kind, Field field, const char *attribute) {
    switch (kind) {
    case KIND_FLOAT:
        return arg_float(shortest_double(field.integer));
    case KIND_INT:
        return arg_int((int64_t)field.integer);
    case KIND_STRING:
        return read_string(file, field.payload);
    case KIND_TENSOR:
        return tensor_arg(onnx_read_tensor(file, field.payload));
    default:
        return read_body(file, graph, field.payload, attribute);
    }
}

static bool next_item(Wire *wire, int kind, Numbers *items, Field *field) {
    if (kind == KIND_FLOAT || kind == KIND_INT)
        return wire_next_number(wire, items, &field->integer);
    return wire_next_of(wire, &items->rest, items->number, field);
}

static Arg read_list(OnnxFile *file, Graph *graph, int list_kind, Span span, const char *name) {
    static const ArgKind arg_kinds[] = {ARG_NONE,   ARG_FLOAT,  ARG_INT,
                                        ARG_STRING, ARG_TENSOR, ARG_GRAPH};
    int kind = list_kind - KIND_LIST_STEP, count = 0;
    Numbers first = {span, (uint32_t)list_kind + 1,
                     kind == KIND_FLOAT ? PB_WT_32BIT : PB_WT_VARINT};
    Field field = {0};
    for (Numbers cursor = first; next_item(file->wire, kind, &cursor, &field);)
        if (++count > MAX_ITEMS)
            return arg_none();
    Arg list = arg_list(count, MODEL_NEW(file->model, Arg, count));
    list.list.item_kind = arg_kinds[kind];
    for (int i = 0; i < count && next_item(file->wire, kind, &first, &field); i++) {
        list.list.items[i] = read_item(file, graph, kind, field, name);
        if (list.list.items[i].kind == ARG_NONE)
            return arg_none();
    }
    return list;
}

/* Bodies in it are made under `graph`. */
static NamedArg read_attribute(OnnxFile *file, Graph *graph, Span span) {
    Wire *wire = file->wire;
    NamedArg named = {.name = "", .role = ROLE_KEYWORD};
    uint64_t stated = 0, implied = 0; /* the oldest files state no type */
    Span reference = {0};
    Field field;
    for (Span rest = span; wire_next(wire, &rest, &field);) {
        if (field.number == ATTRIBUTE_NAME)
            named.name = model_intern(file->model, wire_text(wire, field.payload));
        else if (field.number == ATTRIBUTE_TYPE)
            stated = field.integer;
        else if (field.number == ATTRIBUTE_REFERENCE)
            reference = field.payload;
        else if (field.number <= ATTRIBUTE_GRAPHS)
            implied = field.number - 1;
    }
    uint64_t kind = stated ? stated : implied;
    if (span_size(reference) > 0) {
        g_autofree char *text = g_strconcat("@", wire_text(wire, reference), NULL);
        named.arg = raw_attribute(file, span, text);
    } else if (kind >= KIND_FLOAT && kind <= KIND_GRAPH) {
        field = wire_find(wire, span, (uint32_t)kind + 1);
        named.arg = read_item(file, graph, (int)kind, field, named.name);
    } else if (kind >= KIND_FLOATS && kind <= KIND_GRAPHS) {
        named.arg = read_list(file, graph, (int)kind, span, named.name);
    } else if (kind == KIND_SPARSE_TENSOR) {
        field = wire_find(wire, span, ATTRIBUTE_SPARSE_TENSOR);
        named.arg = tensor_arg(onnx_read_sparse_tensor(file, field.payload));
    }
    if (named.arg.kind == ARG_NONE)
        named.arg = opaque_attribute(file, span);
    return named;
}

char *onnx_read_op_name(Wire *wire, Span domain, Span name, Span overload) {
    GString *op = g_string_new(ONNX_PREFIX);
    if (span_size(domain) > 0 && !wire_text_is(wire, domain, "ai.onnx"))
        g_string_printf(op, "%s.", wire_text(wire, domain));
    g_string_append(op, wire_text(wire, name));
    if (span_size(overload) > 0)
        g_string_append_printf(op, ":%s", wire_text(wire, overload));
    return g_string_free(op, false);
}

static Node *begin_node(OnnxFile *file, Graph *graph, Span span) {
    Span texts[CALL_OVERLOAD + 1] = {{0}};
    Field field;
    for (Span rest = span; wire_next(file->wire, &rest, &field);)
        if (field.number <= CALL_OVERLOAD)
            texts[field.number] = field.payload;
    if (span_size(texts[CALL_OP_TYPE]) == 0)
        wire_fail(file->wire, "a node of graph '%s' has no operator", graph->name);
    g_autofree char *op = onnx_read_op_name(file->wire, texts[CALL_DOMAIN], texts[CALL_OP_TYPE],
                                            texts[CALL_OVERLOAD]);
    Node *node = node_new(graph, NODE_OPERATOR, op);
    NodeRecord *record = MODEL_NEW(file->model, NodeRecord, 1);
    *record = (NodeRecord){.span = span, .op = node->op};
    node->origin = record;
    if (span_size(texts[CALL_NAME]) > 0) {
        node->name = model_copy_text(file->model, wire_text(file->wire, texts[CALL_NAME]));
        node->module = onnx_module_of_name(file->model, node->name);
        record->is_placed = strchr(node->name, '/') != NULL;
    }
    return node;
}

static Value *find_operand(Wire *wire, const Node *node, Span text) {
    const char *name = wire_text(wire, text);
    Value *value = *name ? graph_resolve(node->graph, name) : NULL;
    if (*name && !value)
        wire_fail(wire, "%s uses '%s', which is not defined, or depends on that very node",
                  node->name ? node->name : node->op, name);
    return value;
}

/* Of a Constant, whichever attribute holds its numbers. */
static Storage *constant_storage(const Node *node) {
    if (family_of(node) != FAMILY_CONSTANT || node->n_args != 1)
        return NULL;
    const Arg *arg = &node->args[0].arg;
    if (arg->kind == ARG_TENSOR)
        return arg->tensor.storage;
    const Arg *items = arg->kind == ARG_LIST ? arg->list.items : arg;
    int count = arg->kind == ARG_LIST ? arg->list.count : 1;
    ArgKind kind = arg->kind == ARG_LIST ? arg->list.item_kind : arg->kind;
    if (kind != ARG_INT && kind != ARG_FLOAT)
        return NULL;
    size_t size = (size_t)count * (kind == ARG_INT ? sizeof(int64_t) : sizeof(float));
    void *bytes = g_malloc0(size);
    for (int i = 0; i < count; i++) {
        if (kind == ARG_INT)
            dtype_encode_int(DTYPE_INT64, bytes, (uint64_t)i, items[i].integer);
        else
            dtype_encode(DTYPE_FLOAT32, bytes, (uint64_t)i, items[i].real);
    }
    return storage_in_memory(node->graph->model, g_bytes_new_take(bytes, size));
}

void onnx_read_node(OnnxFile *file, Graph *graph, Span span) {
    Wire *wire = file->wire;
    Node *node = begin_node(file, graph, span);
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_autoptr(GArray) attributes = g_array_new(false, false, sizeof(NamedArg));
    Field field;
    for (Span rest = span; wire_next(wire, &rest, &field);) {
        if (field.number == CALL_INPUT) {
            g_ptr_array_add(inputs, find_operand(wire, node, field.payload));
        } else if (field.number == CALL_OUTPUT) {
            const char *name = wire_text(wire, field.payload);
            node_add_result(node, name, *name ? NULL : type_none());
        } else if (field.number == CALL_ATTRIBUTE) {
            NamedArg attribute = read_attribute(file, graph, field.payload);
            g_array_append_val(attributes, attribute);
        } else if (field.number == CALL_METADATA) {
            onnx_read_provenance(wire, field.payload, node);
        }
    }
    if (wire->error)
        return;
    const Schema *schema = onnx_find_schema(graph->program, node->op);
    g_autoptr(GArray) args = g_array_new(false, false, sizeof(NamedArg));
    onnx_name_inputs(file->model, schema, inputs, args);
    g_array_append_vals(args, attributes->data, attributes->len);
    node_set_args(node, (int)args->len, (NamedArg *)args->data);
    if (node->n_results == 1)
        node->results[0]->storage = constant_storage(node);

    NodeRecord *record = node->origin;
    record->n_args = node->n_args;
    record->args = node->args;
    edit_insert(node, NULL, &wire->error);
}
