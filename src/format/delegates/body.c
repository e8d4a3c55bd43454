#include "format/delegates/body.h"

#include "ir/type_limits.h"
#include <inttypes.h>

enum { HEADER_MAGIC = 4, HEADER_GRAPH_START = 10, HEADER_GRAPH_SIZE = 14, HEADER_DATA_START = 18 };
enum { CONSTANT_OFFSET, CONSTANT_SIZE, CONSTANT_KEY };

static const struct {
    const char *backend;
    const char *header; /* the magic of one that says where its graph and constants are */
    bool (*read)(Body *body, GError **error);
} readers[] = {
    {"XnnpackBackend", "XH00", xnnpack_read},
    {"VulkanBackend", "VH00", vulkan_read},
    {"TOSABackend", NULL, tosa_read},
    {"EthosUBackend", NULL, vela_read},
};

const Type *body_tensor_type(Dtype dtype, FlatVector dims, bool is_signed) {
    Sym sizes[MAX_RANK];

    if (dims.count > MAX_RANK) {
        flat_fault(dims.flat, "a tensor has %" PRIu32 " dims", dims.count);
        return type_unknown();
    }
    for (uint32_t i = 0; i < dims.count; i++) {
        int64_t size = is_signed ? flat_int_item(dims, i) : (int64_t)flat_uint_item(dims, i);
        sizes[i] = size < 0 ? NULL : sym_int(size);
    }
    const Type *type = type_tensor(dtype, (int)dims.count, sizes);
    if (type_why_impossible(type))
        flat_fault(dims.flat, "a tensor has %s", type_why_impossible(type));
    return type;
}

Arg body_integers(Model *model, FlatVector list, bool is_signed) {
    g_autofree int64_t *integers = g_new(int64_t, list.count + 1);

    for (uint32_t i = 0; i < list.count; i++)
        integers[i] = is_signed ? flat_int_item(list, i) : (int64_t)flat_uint_item(list, i);
    return arg_ints(model, (int)list.count, integers);
}

Storage *body_constant(Body *body, FlatTable entry) {
    const char *key = flat_string(entry, CONSTANT_KEY);
    if (*key)
        return body->payload->named_data(body->payload->reader, key);
    uint64_t start = flat_uint(entry, CONSTANT_OFFSET, 8),
             size = flat_uint(entry, CONSTANT_SIZE, 8);
    if (start > body->data_size || size > body->data_size - start) {
        flat_fault(body->flat, "a constant ends after the delegate's data does");
        return NULL;
    }
    return storage_in_file(body->model, body->model->source, body->data_start + start, size);
}

Value *body_add_numbered(Node *node, uint32_t id, int *versions, const Type *type) {
    char name[sizeof "t4294967295_2147483647"];
    int length = g_snprintf(name, sizeof name, "t%" PRIu32, id);

    if (*versions)
        g_snprintf(name + length, sizeof name - (size_t)length, "_%d", *versions);
    ++*versions;
    return node_add_result(node, name, type);
}

void body_insert(Body *body, Node *node) {
    g_autoptr(GError) error = NULL;

    if (!edit_insert(node, NULL, &error))
        flat_fault(body->flat, "%s", error->message);
}

void body_set_outputs(Graph *graph, const GArray *outputs) {
    g_autofree NamedArg *args = g_new0(NamedArg, outputs->len + 1);

    for (guint i = 0; i < outputs->len; i++)
        args[i] = (NamedArg){"", g_array_index(outputs, Arg, i), ROLE_USER_OUTPUT, NULL};
    edit_set_args(graph->output, (int)outputs->len, args);
}

static Flat *open_buffer(Body *body, const char *header) {
    const Payload *payload = body->payload;
    Source *source = body->model->source;
    g_autoptr(Flat) whole = flat_open(source, payload->start, payload->size, payload->budget);

    if (!header || !flat_has_magic(whole, HEADER_MAGIC, header))
        return g_steal_pointer(&whole);
    uint64_t graph_start = MIN(flat_number_at(whole, HEADER_GRAPH_START, 4), payload->size);
    uint64_t graph_size = flat_number_at(whole, HEADER_GRAPH_SIZE, 4);
    uint64_t data_start = MIN(flat_number_at(whole, HEADER_DATA_START, 4), payload->size);

    body->data_start = payload->start + data_start;
    body->data_size = payload->size - data_start;
    return flat_open(source, payload->start + graph_start,
                     MIN(graph_size, payload->size - graph_start), payload->budget);
}

static bool read_with(Body *body, size_t reader, GError **error) {
    const Payload *payload = body->payload;
    const Dialect *dialect = dialect_of_backend(readers[reader].backend);
    g_autoptr(Flat) flat = body->flat = open_buffer(body, readers[reader].header);

    if (dialect) {
        g_autofree char *name = g_strdup_printf("%s_%u", dialect->name, (*payload->n_bodies)++);
        body->graph = body->contents.body = graph_new_body(payload->parent, name);
        body->graph->dialect = dialect;
        body->contents.args[body->contents.n_args++] =
            (NamedArg){"body", arg_graph(body->graph), ROLE_KEYWORD, NULL};
    }
    return readers[reader].read(body, error) && flat_check(flat, error);
}

DelegateContents delegate_open(const char *backend, const Payload *payload) {
    Body body = {payload, payload->parent->model};
    ByteRange data = {body.model->source, payload->start, payload->size};

    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
        g_autoptr(GError) error = NULL;

        if (!g_str_equal(backend, readers[i].backend))
            continue;
        if (read_with(&body, i, &error)) {
            model_add_region(body.model, BYTES_DELEGATES, data);
            return body.contents;
        }
        model_note(body.model, "the delegate %s of %s is shown as one node: %s",
                   body.graph ? body.graph->name : backend, payload->parent->name, error->message);
    }
    model_add_region(body.model, BYTES_OPAQUE, data);
    return (DelegateContents){0};
}

static void set_dynamic(Value *value, bool dynamic) {
    if (!value || !type_is_tensor(value->type) || value->type->bounded == dynamic)
        return;
    Type draft = *value->type;
    draft.bounded = dynamic;
    value->type = type_intern(&draft);
}

static bool is_dynamic(const Value *value) {
    return value && (value->type->bounded || value->type->kind == TYPE_INT);
}

void delegate_mark_dynamic(Node *call) {
    const Arg *operands = node_arg(call, "inputs");
    Graph *graph = call->n_bodies ? call->bodies[0] : NULL;

    if (!graph)
        return;
    g_autoptr(GPtrArray) inputs = graph_inputs(graph);
    for (int i = 0; i < operands->list.count && i < (int)inputs->len; i++)
        set_dynamic(inputs->pdata[i], is_dynamic(arg_as_value(&operands->list.items[i])));
    FOR_EACH_NODE(node, graph) {
        bool follows = false;
        FOR_EACH_OPERAND(use, node)
            follows = follows || is_dynamic(use->value);
        for (int i = 0; follows && i < node->n_results; i++)
            set_dynamic(node->results[i], true);
    }
    /* The program knows better, where an operator has done away with the dims that vary. */
    for (int i = 0; i < call->n_results && i < graph->output->n_args; i++)
        set_dynamic(arg_as_value(&graph->output->args[i].arg), call->results[i]->type->bounded);
}
