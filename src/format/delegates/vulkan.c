/* The graph inside a Vulkan delegate. Its tensors are named by their index among its values. */
#include "base/intern.h"
#include "format/delegates/body.h"

#include <inttypes.h>

enum { GRAPH_CALLS = 1, GRAPH_VALUES, GRAPH_INPUTS, GRAPH_OUTPUTS, GRAPH_CONSTANTS };
enum { CALL_NAME = 1, CALL_ARGS };
enum { TENSOR_DTYPE, TENSOR_DIMS, TENSOR_CONSTANT, TENSOR_STORAGE = 4, TENSOR_PACKING };
enum {
    KIND_NULL = 1,
    KIND_INT,
    KIND_DOUBLE,
    KIND_BOOL,
    KIND_TENSOR,
    KIND_INT_LIST,
    KIND_DOUBLE_LIST,
    KIND_BOOL_LIST,
    KIND_VALUE_LIST,
    KIND_STRING,
    KIND_SIZE, /* an integer that is computed at run time */
};

typedef struct {
    Value *current;
    int versions;
} Versions;

typedef struct {
    Body *body;
    FlatVector values, constants;
    Versions *versions; /* one for each value */
} Vulkan;

/* NULL where the file leaves the choice to the device. */
static const char *name_of(FlatTable tensor, int field, const char *const *names, size_t count) {
    uint64_t code = flat_uint(tensor, field, 1);

    return flat_has(tensor, field) && code < count ? names[code] : NULL;
}

static const Packing *read_packing(Model *model, FlatTable tensor) {
    static const char *const memories[] = {"buffer", "texture_3d", "texture_2d"};
    static const char *const orders[] = {
        "width_packed", "height_packed", "channels_packed", "int8_4w4c",
        "int8_4h4w",    "int8_4w",       "int8_4c",         NULL,
        "int8_4c1w",    "int8_conv2d"};
    Packing packing = {name_of(tensor, TENSOR_STORAGE, memories, G_N_ELEMENTS(memories)),
                       name_of(tensor, TENSOR_PACKING, orders, G_N_ELEMENTS(orders))};

    if (!packing.memory && !packing.order)
        return NULL;
    Packing *kept = MODEL_NEW(model, Packing, 1);
    *kept = packing;
    return kept;
}

static uint64_t find_value(Vulkan *vulkan, uint64_t id, FlatTable *table) {
    FlatTable value = flat_table_item(vulkan->values, id);

    *table = flat_table(value, UNION_TABLE);
    return flat_check(value.flat, NULL) ? flat_uint(value, UNION_TYPE, 1) : KIND_NULL;
}

/* Does nothing for a value that is a literal. */
static Value *add_version(Vulkan *vulkan, Node *node, uint64_t id) {
    static const Dtype dtypes[] = {DTYPE_BOOL,    DTYPE_UINT8,   DTYPE_INT8,    DTYPE_INT32,
                                   DTYPE_FLOAT16, DTYPE_FLOAT32, DTYPE_FLOAT64, DTYPE_INT64};
    FlatTable table;
    uint64_t kind = find_value(vulkan, id, &table);
    const Type *type = type_scalar(TYPE_INT, NULL);

    if (kind != KIND_TENSOR && kind != KIND_SIZE)
        return NULL;
    if (kind == KIND_TENSOR) {
        uint64_t code = flat_uint(table, TENSOR_DTYPE, 1);
        type = body_tensor_type(code < G_N_ELEMENTS(dtypes) ? dtypes[code] : DTYPE_UNKNOWN,
                                flat_vector(table, TENSOR_DIMS, 4), false);
    }
    Versions *versions = &vulkan->versions[id];
    versions->current = body_add_numbered(node, (uint32_t)id, &versions->versions, type);
    if (kind == KIND_TENSOR)
        versions->current->packing = read_packing(node->graph->model, table);
    return versions->current;
}

static Value *read_operand(Vulkan *vulkan, uint64_t id, FlatTable table) {
    if (vulkan->versions[id].current)
        return vulkan->versions[id].current;
    Node *node = node_new(vulkan->body->graph, NODE_PLACEHOLDER, "placeholder");
    Value *value = add_version(vulkan, node, id);
    if (!value)
        return NULL;
    int64_t constant = type_is_tensor(value->type) ? flat_int(table, TENSOR_CONSTANT, 4) : -1;

    value->kind = constant < 0 ? VALUE_INPUT : VALUE_CONSTANT;
    if (constant >= 0)
        value->storage =
            body_constant(vulkan->body, flat_table_item(vulkan->constants, (uint64_t)constant));
    body_insert(vulkan->body, node);
    return value;
}

static Arg read_value(Vulkan *vulkan, uint64_t id, bool in_list);

static Arg read_list(Vulkan *vulkan, uint64_t kind, FlatTable table) {
    int width = kind == KIND_BOOL_LIST ? 1 : kind == KIND_VALUE_LIST ? 4 : 8;
    FlatVector list = flat_vector(table, ONLY_FIELD, width);
    Arg *items = MODEL_NEW(vulkan->body->model, Arg, list.count);

    for (uint32_t i = 0; i < list.count; i++)
        items[i] = kind == KIND_INT_LIST      ? arg_int(flat_int_item(list, i))
                   : kind == KIND_DOUBLE_LIST ? arg_float(flat_real_item(list, i))
                   : kind == KIND_BOOL_LIST   ? arg_bool(flat_uint_item(list, i))
                                              : read_value(vulkan, flat_uint_item(list, i), true);
    return arg_list((int)list.count, items);
}

static Arg read_value(Vulkan *vulkan, uint64_t id, bool in_list) {
    FlatTable table;
    uint64_t kind = find_value(vulkan, id, &table);

    switch (kind) {
    case KIND_INT:
        return arg_int(flat_int(table, ONLY_FIELD, 8));
    case KIND_DOUBLE:
        return arg_float(flat_real(table, ONLY_FIELD, 8));
    case KIND_BOOL:
        return arg_bool(flat_uint(table, ONLY_FIELD, 1));
    case KIND_STRING:
        return arg_text(ARG_STRING, flat_string(table, ONLY_FIELD));
    case KIND_TENSOR:
    case KIND_SIZE:
        return arg_value(read_operand(vulkan, id, table));
    case KIND_INT_LIST:
    case KIND_DOUBLE_LIST:
    case KIND_BOOL_LIST:
    case KIND_VALUE_LIST:
        if (!in_list)
            return read_list(vulkan, kind, table);
        flat_fault(table.flat, "a list holds a list");
        return arg_none();
    default:
        return arg_none();
    }
}

/* A call gives every parameter of its operator in order, and then its result or a list of them. */
static void read_call(Vulkan *vulkan, FlatTable call) {
    Graph *graph = vulkan->body->graph;
    FlatVector ids = flat_vector(call, CALL_ARGS, 4);
    Node *node = node_new(graph, NODE_OPERATOR, flat_string(call, CALL_NAME));
    const Schema *schema = schema_of(node);
    int n_args = MAX((int)ids.count - 1, 0);
    g_autofree NamedArg *args = g_new0(NamedArg, n_args + 1);

    if (!*node->op || !ids.count) {
        flat_fault(call.flat, "a call has no operator or no result");
        return;
    }
    for (int i = 0; i < n_args; i++) {
        g_autofree char *number = g_strdup_printf("arg%d", i);
        bool is_named = schema && i < schema->n_params;

        args[i] = (NamedArg){is_named ? schema->params[i].name : intern_text(number),
                             read_value(vulkan, flat_uint_item(ids, (uint64_t)i), false),
                             !is_named                        ? ROLE_UNNAMED
                             : schema->params[i].keyword_only ? ROLE_KEYWORD
                                                              : ROLE_POSITIONAL,
                             NULL};
    }
    node_set_args(node, n_args, args);

    FlatTable table;
    uint64_t last = flat_uint_item(ids, (uint64_t)n_args);
    if (find_value(vulkan, last, &table) == KIND_VALUE_LIST) {
        FlatVector results = flat_vector(table, ONLY_FIELD, 4);
        for (uint32_t i = 0; i < results.count; i++)
            add_version(vulkan, node, flat_uint_item(results, i));
    } else {
        add_version(vulkan, node, last);
    }
    body_insert(vulkan->body, node);
}

bool vulkan_read(Body *body, GError **error) {
    if (!flat_has_magic(body->flat, 4, "VK00"))
        return fail(error, "its graph is in a format that dimscope does not know");
    FlatTable root = flat_root(body->flat);
    FlatVector values = flat_vector(root, GRAPH_VALUES, FLAT_OFFSET);
    g_autofree Versions *versions = g_new0(Versions, values.count + 1);
    Vulkan vulkan = {body, values, flat_vector(root, GRAPH_CONSTANTS, FLAT_OFFSET), versions};

    FlatVector ids = flat_vector(root, GRAPH_INPUTS, 4);
    for (uint32_t i = 0; i < ids.count; i++)
        read_value(&vulkan, flat_uint_item(ids, i), true);

    FlatVector calls = flat_vector(root, GRAPH_CALLS, FLAT_OFFSET);
    for (uint32_t i = 0; i < calls.count && flat_check(body->flat, NULL); i++)
        read_call(&vulkan, flat_table_item(calls, i));

    g_autoptr(GArray) outputs = g_array_new(FALSE, FALSE, sizeof(Arg));
    ids = flat_vector(root, GRAPH_OUTPUTS, 4);
    for (uint32_t i = 0; i < ids.count; i++) {
        Arg output = read_value(&vulkan, flat_uint_item(ids, i), true);
        g_array_append_val(outputs, output);
    }
    body_set_outputs(body->graph, outputs);
    return true;
}
