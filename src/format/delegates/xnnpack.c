/* The graph inside an XNNPACK delegate. Its tensors are named by id: t0, t1... */
#include "base/intern.h"
#include "format/delegates/body.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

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
enum { XNODE_DEBUG_HANDLE = 2, XNODE_RANGE };
enum { RANGE_MIN, RANGE_MAX };
enum { QUANTIZED_TENSOR, QUANTIZED_KIND, QUANTIZED_PARAMETERS };
enum { PER_CHANNEL = 1, PER_TENSOR, PER_TOKEN, PER_GROUP };
enum { PARAMETERS_SCALE, PARAMETERS_ZERO_POINT, PARAMETERS_AXIS = 1, PARAMETERS_GROUP };
/* Each is followed by the number of scales. */
enum { CHANNEL_SCALES = 2, GROUP_SCALES = 4 };
enum { MAX_FIELDS = 24 };

#define NO_TENSOR UINT32_MAX

typedef struct {
    FlatTable table;
    FlatTable quantized; /* the table around it, if there is one */
    uint32_t id;
    bool is_made; /* by a node of a known kind */
    Value *current;
    int versions;
} Tensor;

typedef struct {
    Body *body;
    Flat *flat;
    FlatTable root;
    Graph *graph;
    GHashTable *tensors; /* by id */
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

static Tensor *find_tensor(Subgraph *subgraph, uint64_t id) {
    Tensor *tensor = g_hash_table_lookup(subgraph->tensors, GUINT_TO_POINTER((guint)id));

    if (!tensor)
        flat_fault(subgraph->flat, "there is no tensor %" PRIu64, id);
    return tensor;
}

static Storage *constant_storage(Subgraph *subgraph, uint64_t index) {
    Model *model = subgraph->body->model;
    FlatVector constants = flat_peek_vector(subgraph->root, GRAPH_CONSTANTS, FLAT_OFFSET);
    FlatVector buffers = flat_peek_vector(subgraph->root, GRAPH_BUFFERS, FLAT_OFFSET);
    uint64_t start, size;

    if (constants.count)
        return body_constant(subgraph->body, flat_table_item(constants, index));
    flat_locate(flat_table_item(buffers, index), ONLY_FIELD, &start, &size);
    return storage_in_file(model, model->source, start, size);
}

/* They are a constant, of bfloat16 for groups; older releases have them in the table. */
static void read_scales(Subgraph *subgraph, FlatTable parameters, Quant *quant) {
    Model *model = subgraph->body->model;
    int field = quant->scheme == QUANT_GROUP ? GROUP_SCALES : CHANNEL_SCALES;
    uint64_t constant = flat_uint(parameters, field, 4), start, count;
    Dtype dtype = constant && quant->scheme == QUANT_GROUP ? DTYPE_BFLOAT16 : DTYPE_FLOAT32;

    flat_locate(parameters, PARAMETERS_SCALE, &start, &count);
    if (constant)
        count = flat_uint(parameters, field + 1, 4);
    else
        count = flat_peek_vector(parameters, PARAMETERS_SCALE, sizeof(float)).count;
    quant->scales_type = type_tensor(dtype, 1, (Sym[]){sym_int((int64_t)count)});
    quant->scales = constant ? constant_storage(subgraph, constant)
                             : storage_in_file(model, model->source, start, count * sizeof(float));
}

static const Quant *read_quant(Subgraph *subgraph, FlatTable quantized, const Type *type) {
    uint64_t kind = flat_uint(quantized, QUANTIZED_KIND, 1);
    FlatTable parameters = flat_table(quantized, QUANTIZED_PARAMETERS);

    if (kind < PER_CHANNEL || kind > PER_GROUP)
        return NULL;
    Quant *quant = MODEL_NEW(subgraph->body->model, Quant, 1);
    *quant = (Quant){QUANT_DYNAMIC, type->dtype, dtype_bits(type->dtype), .axis = NO_AXIS};
    if (kind == PER_TENSOR) {
        quant->scheme = QUANT_TENSOR;
        quant->scale = sym_float(flat_real(parameters, PARAMETERS_SCALE, 4));
        quant->zero_point = sym_int(flat_int(parameters, PARAMETERS_ZERO_POINT, 4));
    } else if (kind != PER_TOKEN) {
        int64_t axis = flat_int(parameters, PARAMETERS_AXIS, 4);

        quant->scheme = kind == PER_GROUP ? QUANT_GROUP : QUANT_CHANNEL;
        quant->axis = axis >= 0 && axis < type->rank ? (int)axis : NO_AXIS;
        quant->group = kind == PER_GROUP ? MAX(flat_int(parameters, PARAMETERS_GROUP, 4), 0) : 0;
        read_scales(subgraph, parameters, quant);
    }
    return quant;
}

static Value *add_version(Subgraph *subgraph, Node *node, Tensor *tensor) {
    const Type *type = body_tensor_type(dtype_of(flat_uint(tensor->table, XTENSOR_DTYPE, 2)),
                                        flat_vector(tensor->table, XTENSOR_DIMS, 4), false);

    tensor->current = body_add_numbered(node, tensor->id, &tensor->versions, type);
    tensor->current->quant = read_quant(subgraph, tensor->quantized, type);
    return tensor->current;
}

static void add_placeholder(Subgraph *subgraph, Tensor *tensor) {
    Node *node = node_new(subgraph->graph, NODE_PLACEHOLDER, "placeholder");
    Value *value = add_version(subgraph, node, tensor);
    uint64_t constant = flat_uint(tensor->table, XTENSOR_CONSTANT, 4);

    value->kind = constant ? VALUE_CONSTANT : VALUE_INPUT;
    if (constant)
        value->storage = constant_storage(subgraph, constant);
    if (value->storage && value->type->dtype == DTYPE_INT4)
        value->storage = xnnpack_nibbles(subgraph->body->model, value->storage, value->type);
    body_insert(subgraph->body, node);
}

static Arg read_tensor(Subgraph *subgraph, uint64_t id) {
    Tensor *tensor = id == NO_TENSOR ? NULL : find_tensor(subgraph, id);

    if (tensor && !tensor->current)
        add_placeholder(subgraph, tensor);
    return arg_value(tensor ? tensor->current : NULL);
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
    Model *model = subgraph->body->model;
    FlatTable table = flat_table(xnode, UNION_TABLE);
    g_auto(GStrv) words = g_strsplit(record->signature, " ", -1);
    const char *kind = record->name + strlen(xnnpack_dialect.prefix);
    NamedArg args[MAX_FIELDS];
    Tensor *results[MAX_FIELDS];
    int n_args = 0, n_results = 0;

    for (int field = 0; words[field]; field++) {
        const char *word = words[field];
        NamedArg named = {intern_text(word + !g_ascii_isalpha(*word)), .role = ROLE_KEYWORD};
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
            named.arg = body_integers(model, flat_vector(table, field, 4), false);
        } else {
            named.arg =
                *word == '.' ? arg_float(flat_real(table, field, 4)) : arg_int((int64_t)number);
        }
        args[n_args++] = named;
    }
    n_args += read_range(flat_table(xnode, XNODE_RANGE), args + n_args);

    Node *node = node_new(subgraph->graph, NODE_OPERATOR, record->name);
    node->debug_handle = (guint)flat_uint(xnode, XNODE_DEBUG_HANDLE, 4);
    node_set_args(node, n_args, args);
    for (int i = 0; i < n_results; i++)
        if (results[i])
            add_version(subgraph, node, results[i]);
    body_insert(subgraph->body, node);
}

static Tensor *tensor_in_field(const Subgraph *subgraph, FlatTable table, int field) {
    return g_hash_table_lookup(subgraph->tensors, GUINT_TO_POINTER(flat_uint(table, field, 4)));
}

static bool is_readable(const Tensor *tensor) {
    return tensor && (tensor->current || flat_uint(tensor->table, XTENSOR_CONSTANT, 4));
}

/* A kind of node from a newer release. Its result is the first tensor among its fields that nothing
 * else makes. The fields before that are its operands, if they all name tensors. */
static void read_unknown_node(Subgraph *subgraph, FlatTable xnode, uint64_t code) {
    FlatTable table = flat_table(xnode, UNION_TABLE);
    g_autofree char *op = g_strdup_printf("%sNode%" PRIu64, xnnpack_dialect.prefix, code);
    Node *node = node_new(subgraph->graph, NODE_OPERATOR, op);
    Tensor *result = NULL;
    Arg operands[MAX_FIELDS];
    int n_fields = 0, n_operands = 0;

    for (; !result && n_fields < MAX_FIELDS; n_fields++) {
        Tensor *tensor = tensor_in_field(subgraph, table, n_fields);

        if (tensor && !is_readable(tensor) && !tensor->is_made)
            result = tensor;
        else if (is_readable(tensor) && n_operands == n_fields)
            n_operands++;
    }
    n_operands = result && n_operands == n_fields - 1 ? n_operands : 0;
    for (int i = 0; i < n_operands; i++)
        operands[i] = read_tensor(subgraph, flat_uint(table, i, 4));
    node_set_args(node, 1, &(NamedArg){"inputs", arg_list(n_operands, operands), ROLE_POSITIONAL});
    if (result)
        add_version(subgraph, node, result);
    body_insert(subgraph->body, node);
}

static const Record *record_of_node(FlatTable xnode) {
    uint64_t code = flat_uint(xnode, UNION_TYPE, 1);
    const OperatorSet *operators = xnnpack_dialect.operators;

    return code >= 1 && code <= operators->n_records ? &operators->records[code - 1] : NULL;
}

static void mark_made_tensors(Subgraph *subgraph, FlatVector nodes) {
    for (uint32_t i = 0; i < nodes.count; i++) {
        FlatTable xnode = flat_table_item(nodes, i);
        const Record *record = record_of_node(xnode);
        g_auto(GStrv) words = g_strsplit(record ? record->signature : "", " ", -1);

        for (int field = 0; words[field]; field++) {
            Tensor *tensor = tensor_in_field(subgraph, flat_table(xnode, UNION_TABLE), field);
            if (*words[field] == '>' && tensor)
                tensor->is_made = true;
        }
    }
}

static void read_nodes(Subgraph *subgraph, FlatVector nodes) {
    bool all_known = true;

    for (uint32_t i = 0; i < nodes.count && flat_check(subgraph->flat, NULL); i++) {
        FlatTable xnode = flat_table_item(nodes, i);
        uint64_t code = flat_uint(xnode, UNION_TYPE, 1);

        if (record_of_node(xnode)) {
            read_node(subgraph, xnode, record_of_node(xnode));
            continue;
        }
        if (all_known) {
            mark_made_tensors(subgraph, nodes);
            model_note(subgraph->body->model,
                       "%s of %s has a kind of node (%" PRIu64 ") that dimscope does not know; "
                       "what it reads and writes is presumed",
                       subgraph->graph->name, subgraph->graph->parent->name, code);
        }
        all_known = false;
        read_unknown_node(subgraph, xnode, code);
    }
}

static void index_tensors(Subgraph *subgraph) {
    FlatVector values = flat_vector(subgraph->root, GRAPH_VALUES, FLAT_OFFSET);

    for (uint32_t i = 0; i < values.count; i++) {
        FlatTable value = flat_table_item(values, i);
        Tensor *tensor = g_new0(Tensor, 1);

        tensor->table = flat_table(value, UNION_TABLE);
        if (flat_uint(value, UNION_TYPE, 1) == XVALUE_QUANTIZED) {
            tensor->quantized = tensor->table;
            tensor->table = flat_table(tensor->table, QUANTIZED_TENSOR);
        }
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

bool xnnpack_read(Body *body, GError **error) {
    if (!flat_has_magic(body->flat, 4, "XN00") && !flat_has_magic(body->flat, 4, "XN01"))
        return fail(error, "its graph is in a format that dimscope does not know");
    g_autoptr(GHashTable) tensors = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Subgraph subgraph = {body, body->flat, flat_root(body->flat), body->graph, tensors};

    index_tensors(&subgraph);
    g_autoptr(GPtrArray) inputs = external_tensors(&subgraph, GRAPH_INPUTS);
    for (guint i = 0; i < inputs->len; i++)
        read_tensor(&subgraph, ((Tensor *)inputs->pdata[i])->id);
    read_nodes(&subgraph, flat_vector(subgraph.root, GRAPH_NODES, FLAT_OFFSET));

    g_autoptr(GPtrArray) results = external_tensors(&subgraph, GRAPH_OUTPUTS);
    g_autoptr(GArray) outputs = g_array_new(FALSE, FALSE, sizeof(Arg));
    for (guint i = 0; i < results->len; i++) {
        Arg output = read_tensor(&subgraph, ((Tensor *)results->pdata[i])->id);
        g_array_append_val(outputs, output);
    }
    body_set_outputs(body->graph, outputs);
    return true;
}
