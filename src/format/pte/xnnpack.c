/* The graph inside an XNNPACK delegate. Its tensors are named by id: t0, t1... */
#include "format/pte/reader.h"
#include "ir/type_limits.h"
#include "ops/dialect.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { HEADER_MAGIC = 4, HEADER_GRAPH_START = 10, HEADER_GRAPH_SIZE = 14, HEADER_DATA_START = 18 };
enum {
    GRAPH_NODES = 1,
    GRAPH_VALUES,
    GRAPH_INPUTS = 4,
    GRAPH_OUTPUTS,
    GRAPH_BUFFERS,
    GRAPH_CONSTANTS = 8
};
enum { XVALUE_QUANTIZED = 2 };
enum { XTENSOR_DTYPE, XTENSOR_DIMS = 2, XTENSOR_CONSTANT, XTENSOR_EXTERNAL_ID, XTENSOR_ID = 6 };
enum { XNODE_RANGE = 3 };
enum { RANGE_MIN, RANGE_MAX };
enum { CONSTANT_OFFSET, CONSTANT_SIZE, CONSTANT_KEY };
enum { MAX_FIELDS = 24, NAME_SIZE = 32 };

#define NO_TENSOR UINT32_MAX

typedef struct {
    FlatTable table;
    uint32_t id;
    Value *current;
    int versions;
} Tensor;

typedef struct {
    Reader *reader;
    Flat *flat;
    FlatTable root;
    Graph *graph;
    GHashTable *tensors; /* by id */
    uint64_t data_start, data_size;
} Subgraph;

static Dtype dtype_of(uint64_t code) {
    /* Quantized types appear as the integers that they store. */
    static const Dtype dtypes[] = {
        DTYPE_UNKNOWN, DTYPE_FLOAT32, DTYPE_FLOAT16, DTYPE_INT8,    DTYPE_UINT8,
        DTYPE_INT32,   DTYPE_INT8,    DTYPE_INT32,   DTYPE_INT4,    DTYPE_INT8,
        DTYPE_INT4,    DTYPE_INT8,    DTYPE_INT32,   DTYPE_FLOAT32, DTYPE_BFLOAT16,
    };

    return code < G_N_ELEMENTS(dtypes) ? dtypes[code] : DTYPE_UNKNOWN;
}

static const Type *tensor_type(const Tensor *tensor) {
    FlatVector dims = flat_vector(tensor->table, XTENSOR_DIMS, 4);
    Sym sizes[MAX_RANK];

    if (dims.count > MAX_RANK) {
        flat_fault(dims.flat, "a tensor has %" PRIu32 " dims", dims.count);
        return type_unknown();
    }
    for (uint32_t i = 0; i < dims.count; i++)
        sizes[i] = sym_int((int64_t)flat_uint_item(dims, i));
    const Type *type =
        type_tensor(dtype_of(flat_uint(tensor->table, XTENSOR_DTYPE, 2)), (int)dims.count, sizes);
    if (type_why_impossible(type))
        flat_fault(dims.flat, "a tensor has %s", type_why_impossible(type));
    return type;
}

static Tensor *find_tensor(Subgraph *subgraph, uint64_t id) {
    Tensor *tensor = g_hash_table_lookup(subgraph->tensors, GUINT_TO_POINTER((guint)id));

    if (!tensor)
        flat_fault(subgraph->flat, "there is no tensor %" PRIu64, id);
    return tensor;
}

static Value *add_version(Node *node, Tensor *tensor) {
    char name[NAME_SIZE];
    int length = g_snprintf(name, sizeof name, "t%" PRIu32, tensor->id);

    if (tensor->versions)
        g_snprintf(name + length, sizeof name - (size_t)length, "_%d", tensor->versions);
    tensor->versions++;
    tensor->current = node_add_result(node, name, tensor_type(tensor));
    return tensor->current;
}

static Storage *constant_storage(Subgraph *subgraph, uint64_t index) {
    Model *model = subgraph->reader->model;
    FlatVector constants = flat_peek_vector(subgraph->root, GRAPH_CONSTANTS, FLAT_OFFSET);
    uint64_t start, size;

    if (!constants.count) {
        FlatVector buffers = flat_peek_vector(subgraph->root, GRAPH_BUFFERS, FLAT_OFFSET);

        flat_locate(flat_table_item(buffers, index), ONLY_FIELD, &start, &size);
        return storage_in_file(model, model->source, start, size);
    }
    FlatTable constant = flat_table_item(constants, index);
    const char *key = flat_string(constant, CONSTANT_KEY);
    if (*key)
        return data_by_name(subgraph->reader, key, NULL);
    start = flat_uint(constant, CONSTANT_OFFSET, 8);
    size = flat_uint(constant, CONSTANT_SIZE, 8);
    if (start > subgraph->data_size || size > subgraph->data_size - start) {
        flat_fault(subgraph->flat, "a constant ends after the delegate's data does");
        return NULL;
    }
    return storage_in_file(model, model->source, subgraph->data_start + start, size);
}

static void add_placeholder(Subgraph *subgraph, Tensor *tensor) {
    Node *node = node_new(subgraph->graph, NODE_PLACEHOLDER, "placeholder");
    Value *value = add_version(node, tensor);
    uint64_t constant = flat_uint(tensor->table, XTENSOR_CONSTANT, 4);

    value->kind = constant ? VALUE_CONSTANT : VALUE_INPUT;
    if (constant)
        value->storage = constant_storage(subgraph, constant);
    if (value->storage && value->type->dtype == DTYPE_INT4)
        value->storage = xnnpack_nibbles(subgraph->reader->model, value->storage, value->type);
    values_insert(subgraph->flat, node);
}

static Arg read_tensor(Subgraph *subgraph, uint64_t id) {
    Tensor *tensor = id == NO_TENSOR ? NULL : find_tensor(subgraph, id);

    if (tensor && !tensor->current)
        add_placeholder(subgraph, tensor);
    return arg_value(tensor ? tensor->current : NULL);
}

static Arg read_integers(Model *model, FlatVector list) {
    g_autofree int64_t *integers = g_new(int64_t, list.count + 1);

    for (uint32_t i = 0; i < list.count; i++)
        integers[i] = (int64_t)flat_uint_item(list, i);
    return arg_ints(model, (int)list.count, integers);
}

/* The activation that is fused into the node. */
static int read_range(FlatTable range, NamedArg *args) {
    double low = flat_real(range, RANGE_MIN, 4), high = flat_real(range, RANGE_MAX, 4);
    int count = 0;

    if (range.at && !isinf(low))
        args[count++] = (NamedArg){"output_min", arg_float(low), ROLE_KEYWORD, NULL};
    if (range.at && !isinf(high))
        args[count++] = (NamedArg){"output_max", arg_float(high), ROLE_KEYWORD, NULL};
    return count;
}

/* The five concatenations share one table, whose spare inputs hold any number. */
static bool is_spare_input(const char *kind, const char *field) {
    return g_str_has_prefix(kind, "Concatenate") && g_str_has_prefix(field, "<input") &&
           field[strlen("<input")] > kind[strlen("Concatenate")];
}

static void read_node(Subgraph *subgraph, FlatTable xnode, const Record *record) {
    Model *model = subgraph->reader->model;
    FlatTable table = flat_table(xnode, UNION_TABLE);
    g_auto(GStrv) words = g_strsplit(record->signature, " ", -1);
    const char *kind = record->name + strlen(xnnpack_dialect.prefix);
    NamedArg args[MAX_FIELDS];
    Tensor *results[MAX_FIELDS];
    int n_args = 0, n_results = 0;

    for (int field = 0; words[field]; field++) {
        const char *word = words[field];
        NamedArg named = {g_intern_string(word + !g_ascii_isalpha(*word)), .role = ROLE_KEYWORD};
        uint64_t number = flat_uint(table, field, 4);

        if (*word == '>') {
            results[n_results++] = find_tensor(subgraph, number);
            continue;
        }
        if (is_spare_input(kind, word) || (g_str_equal(word, "flags") && !number))
            continue;
        if (*word == '<') {
            named.arg = read_tensor(subgraph, number);
            named.role = ROLE_POSITIONAL;
        } else if (*word == '*') {
            named.arg = read_integers(model, flat_vector(table, field, 4));
        } else {
            named.arg =
                *word == '.' ? arg_float(flat_real(table, field, 4)) : arg_int((int64_t)number);
        }
        args[n_args++] = named;
    }
    n_args += read_range(flat_table(xnode, XNODE_RANGE), args + n_args);

    Node *node = node_new(subgraph->graph, NODE_OPERATOR, record->name);
    node_set_args(node, n_args, args);
    for (int i = 0; i < n_results; i++)
        if (results[i])
            add_version(node, results[i]);
    values_insert(subgraph->flat, node);
}

static void index_tensors(Subgraph *subgraph) {
    FlatVector values = flat_vector(subgraph->root, GRAPH_VALUES, FLAT_OFFSET);

    for (uint32_t i = 0; i < values.count; i++) {
        FlatTable value = flat_table_item(values, i);
        Tensor *tensor = g_new0(Tensor, 1);

        tensor->table = flat_table(value, UNION_TABLE);
        if (flat_uint(value, UNION_TYPE, 1) == XVALUE_QUANTIZED)
            tensor->table = flat_table(tensor->table, ONLY_FIELD);
        tensor->id = (uint32_t)flat_uint(tensor->table, XTENSOR_ID, 4);
        g_hash_table_insert(subgraph->tensors, GUINT_TO_POINTER(tensor->id), tensor);
    }
}

static int compare_external_ids(const void *a, const void *b) {
    uint64_t left = flat_uint((*(Tensor *const *)a)->table, XTENSOR_EXTERNAL_ID, 4);
    uint64_t right = flat_uint((*(Tensor *const *)b)->table, XTENSOR_EXTERNAL_ID, 4);

    return (left > right) - (left < right);
}

/* The inputs or the outputs, in the order of the call's arguments. */
static GPtrArray *external_tensors(Subgraph *subgraph, int field) {
    FlatVector ids = flat_vector(subgraph->root, field, 4);
    GPtrArray *tensors = g_ptr_array_new();

    for (uint32_t i = 0; i < ids.count; i++) {
        Tensor *tensor = find_tensor(subgraph, flat_uint_item(ids, i));

        if (tensor)
            g_ptr_array_add(tensors, tensor);
    }
    g_ptr_array_sort(tensors, compare_external_ids);
    return tensors;
}

static bool read_graph(Subgraph *subgraph, GError **error) {
    if (!flat_has_magic(subgraph->flat, 4, "XN00") && !flat_has_magic(subgraph->flat, 4, "XN01"))
        return fail(error, "its graph is in a format that dimscope does not know");
    subgraph->root = flat_root(subgraph->flat);
    index_tensors(subgraph);

    g_autoptr(GPtrArray) inputs = external_tensors(subgraph, GRAPH_INPUTS);
    for (guint i = 0; i < inputs->len; i++)
        read_tensor(subgraph, ((Tensor *)inputs->pdata[i])->id);

    FlatVector nodes = flat_vector(subgraph->root, GRAPH_NODES, FLAT_OFFSET);
    for (uint32_t i = 0; i < nodes.count; i++) {
        FlatTable xnode = flat_table_item(nodes, i);
        uint64_t code = flat_uint(xnode, UNION_TYPE, 1);

        if (!flat_check(subgraph->flat, error))
            return false;
        if (code < 1 || code > xnnpack_dialect.operators->n_records)
            return fail(error, "it has a kind of node (%" PRIu64 ") that dimscope does not know",
                        code);
        read_node(subgraph, xnode, &xnnpack_dialect.operators->records[code - 1]);
    }

    g_autoptr(GPtrArray) outputs = external_tensors(subgraph, GRAPH_OUTPUTS);
    g_autofree NamedArg *args = g_new0(NamedArg, outputs->len + 1);
    for (guint i = 0; i < outputs->len; i++)
        args[i] = (NamedArg){"", read_tensor(subgraph, ((Tensor *)outputs->pdata[i])->id),
                             ROLE_USER_OUTPUT, NULL};
    edit_set_args(subgraph->graph->output, (int)outputs->len, args);
    return flat_check(subgraph->flat, error);
}

/* Newer delegates have a header, which says where the graph and its constants are. */
static Flat *open_graph(Subgraph *subgraph, uint64_t start, uint64_t size) {
    Reader *reader = subgraph->reader;
    g_autoptr(Flat) whole = flat_open(reader->model->source, start, size, &reader->budget);

    if (!flat_has_magic(whole, HEADER_MAGIC, "XH00"))
        return g_steal_pointer(&whole);
    uint64_t graph_start = flat_number_at(whole, HEADER_GRAPH_START, 4);
    uint64_t graph_size = flat_number_at(whole, HEADER_GRAPH_SIZE, 4);
    uint64_t data_start = flat_number_at(whole, HEADER_DATA_START, 4);

    graph_start = MIN(graph_start, size);
    data_start = MIN(data_start, size);
    subgraph->data_start = start + data_start;
    subgraph->data_size = size - data_start;
    return flat_open(reader->model->source, start + graph_start,
                     MIN(graph_size, size - graph_start), &reader->budget);
}

Graph *xnnpack_read(Reader *reader, Graph *parent, const char *name, uint64_t start,
                    uint64_t size) {
    g_autoptr(GHashTable) tensors = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Subgraph subgraph = {
        .reader = reader, .graph = graph_new_body(parent, name), .tensors = tensors};
    g_autoptr(Flat) flat = open_graph(&subgraph, start, size);
    g_autoptr(GError) error = NULL;

    subgraph.flat = flat;
    subgraph.graph->dialect = &xnnpack_dialect;
    if (read_graph(&subgraph, &error))
        return subgraph.graph;
    model_note(reader->model, "the delegate %s of %s is shown as one node: %s", name, parent->name,
               error->message);
    return NULL;
}
