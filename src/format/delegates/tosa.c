/* The graph inside a TOSA delegate, in version 1 of TOSA's FlatBuffer. What CONST and CONST_SHAPE
 * give is a weight here, and they are no operators. */
#include "format/delegates/body.h"

#include <inttypes.h>
#include <string.h>

enum { GRAPH_VERSION, GRAPH_REGIONS };
enum { VERSION_MAJOR };
enum { REGION_BLOCKS = 1 };
enum { BLOCK_NAME, BLOCK_OPERATORS, BLOCK_TENSORS, BLOCK_INPUTS, BLOCK_OUTPUTS, BLOCK_SHAPES };
enum { OPERATOR_CODE, OPERATOR_ATTRIBUTES = 2, OPERATOR_INPUTS, OPERATOR_OUTPUTS };
/* A shape has the first two as well, and its data third. */
enum { TENSOR_NAME, TENSOR_SHAPE, TENSOR_DTYPE, TENSOR_DATA, TENSOR_VARIABLE, TENSOR_UNRANKED };
enum { TENSOR_OFFSET = 7, TENSOR_SIZE };
enum { SHAPE_LENGTH = 1, SHAPE_DATA };
enum { MAX_FIELDS = 16 };

typedef struct {
    FlatTable table;
    bool is_shape;
} Declared;

typedef struct {
    Body *body;
    GHashTable *unread; /* the file's blocks by name: each is read once at most */
    Graph *graph;
    GHashTable *declared; /* the block's tensors and shapes, by name */
} Block;

static Dtype dtype_of(uint64_t code) {
    static const Dtype dtypes[] = {
        [1] = DTYPE_BOOL,         [2] = DTYPE_INT4,           [3] = DTYPE_INT8,
        [4] = DTYPE_INT16,        [5] = DTYPE_INT32,          [7] = DTYPE_FLOAT32,
        [8] = DTYPE_FLOAT16,      [9] = DTYPE_BFLOAT16,       [11] = DTYPE_FLOAT8_E4M3FN,
        [12] = DTYPE_FLOAT8_E5M2, [15] = DTYPE_FLOAT4_E2M1FN, [16] = DTYPE_FLOAT8_E8M0FNU,
        [17] = DTYPE_INT64,
    };

    return code < G_N_ELEMENTS(dtypes) ? dtypes[code] : DTYPE_UNKNOWN;
}

static const Declared *find(Block *block, const char *name) {
    const Declared *declared = *name ? g_hash_table_lookup(block->declared, name) : NULL;

    if (!declared)
        flat_fault(block->body->flat, "there is no tensor '%s'", name);
    return declared;
}

static const Type *type_of(const Declared *declared) {
    FlatTable table = declared->table;

    if (declared->is_shape)
        return type_tensor(DTYPE_INT64, 1,
                           (Sym[]){sym_int((int64_t)flat_uint(table, SHAPE_LENGTH, 4))});
    Dtype dtype = dtype_of(flat_uint(table, TENSOR_DTYPE, 4));
    return flat_uint(table, TENSOR_UNRANKED, 1)
               ? type_tensor(dtype, RANK_UNKNOWN, NULL)
               : body_tensor_type(dtype, flat_vector(table, TENSOR_SHAPE, 4), true);
}

/* Large constants follow the FlatBuffer. */
static Storage *storage_of(Body *body, const Declared *declared) {
    const Payload *payload = body->payload;
    uint64_t start, size;

    flat_locate(declared->table, declared->is_shape ? SHAPE_DATA : TENSOR_DATA, &start, &size);
    if (!size && !declared->is_shape) {
        start = MIN(flat_uint(declared->table, TENSOR_OFFSET, 8), payload->size);
        size = MIN(flat_uint(declared->table, TENSOR_SIZE, 8), payload->size - start);
        start += payload->start;
    }
    return storage_in_file(body->model, body->model->source, start, size);
}

static Value *add_placeholder(Block *block, const char *name, ValueKind kind) {
    const Declared *declared = find(block, name);
    if (!declared)
        return NULL;
    Node *node = node_new(block->graph, NODE_PLACEHOLDER, "placeholder");
    Value *value = node_add_result(node, name, type_of(declared));

    value->kind = kind;
    if (kind != VALUE_INPUT)
        value->storage = storage_of(block->body, declared);
    body_insert(block->body, node);
    return value;
}

/* What nothing has made is a variable. */
static Arg read_operand(Block *block, const char *name) {
    Value *value = graph_find_value(block->graph, name);

    return arg_value(value ? value : add_placeholder(block, name, VALUE_BUFFER));
}

static Arg read_operands(Block *block, FlatVector names, uint32_t first) {
    uint32_t count = names.count - MIN(first, names.count);
    Arg *items = MODEL_NEW(block->body->model, Arg, count);

    for (uint32_t i = 0; i < count; i++)
        items[i] = read_operand(block, flat_string_item(names, first + i));
    return arg_list((int)count, items);
}

static void read_block(Block outer, Graph *graph, FlatTable table);

static Arg read_branch(Block *block, const char *name) {
    g_autofree FlatTable *table = NULL;

    if (block->graph->depth + 1 >= MAX_NESTING ||
        !g_hash_table_steal_extended(block->unread, name, NULL, (void **)&table))
        return arg_text(ARG_STRING, name);
    Graph *graph = graph_new_body(block->graph, name);
    read_block(*block, graph, *table);
    return arg_graph(graph);
}

/* A clamp's bound has the dtype of what it clamps. */
static Arg read_bound(FlatVector bytes, Dtype dtype) {
    const uint8_t *data = flat_bytes(bytes);
    int64_t integer;
    double real;

    if (!data || !dtype_bits(dtype) || bytes.count * UINT64_C(8) < (uint64_t)dtype_bits(dtype))
        return arg_none();
    if (dtype_decode_int(dtype, data, 0, &integer))
        return arg_int(integer);
    return dtype_decode(dtype, data, 0, &real) ? arg_float(real) : arg_none();
}

static Arg read_choice(const char *name, uint64_t code) {
    static const char *const choices[][4] = {
        {"nan_mode", "propagate", "ignore"},
        {"mode", "nearest", "bilinear"},
        {"rounding_mode", "single_round", "inexact_round", "double_round"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
        if (g_str_equal(name, choices[i][0]) && code > 0 && code < 4 && choices[i][code])
            return arg_text(ARG_STRING, choices[i][code]);
    return arg_int((int64_t)code);
}

/* The marks of a signature do not tell all of TOSA's kinds of field apart; their names do. */
static Arg read_attribute(Block *block, FlatTable table, int field, const Param *param,
                          const Value *first) {
    Model *model = block->body->model;
    const char *name = param->name;

    if (param->is_list)
        return body_integers(model, flat_vector(table, field, 4), true);
    if (param->type == PARAM_STRING)
        return arg_text(ARG_STRING, flat_string(table, field));
    if (param->type == PARAM_INT)
        return arg_int(flat_int(table, field, 4));
    if (g_str_has_suffix(name, "mode"))
        return read_choice(name, flat_uint(table, field, 4));
    if (g_str_has_suffix(name, "_type"))
        return arg_dtype(dtype_of(flat_uint(table, field, 4)));
    if (g_str_has_suffix(name, "_graph"))
        return read_branch(block, flat_string(table, field));
    if (g_str_has_suffix(name, "_val"))
        return read_bound(flat_vector(table, field, 1), first ? first->type->dtype : DTYPE_UNKNOWN);
    if (g_str_has_suffix(name, "_attrs"))
        return body_integers(model, flat_vector(table, field, 1), false);
    return arg_bool(flat_uint(table, field, 1));
}

static void read_arguments(Block *block, Node *node, FlatTable call) {
    FlatVector operands = flat_vector(call, OPERATOR_INPUTS, FLAT_OFFSET);
    FlatTable attributes = flat_table(call, OPERATOR_ATTRIBUTES);
    const Schema *schema = schema_of(node);
    NamedArg args[MAX_FIELDS];
    uint32_t taken = 0;
    int count = 0, field = 0;

    for (int i = 0; schema && i < schema->n_params; i++) {
        const Param *param = &schema->params[i];
        Arg arg;

        if (param->keyword_only) {
            arg = read_attribute(block, attributes, field++, param,
                                 count ? arg_as_value(&args[0].arg) : NULL);
        } else if (param->is_list) {
            arg = read_operands(block, operands, taken);
            taken = operands.count;
        } else if (taken < operands.count) {
            arg = read_operand(block, flat_string_item(operands, taken++));
        } else {
            continue;
        }
        args[count++] = (NamedArg){param->name, arg,
                                   param->keyword_only ? ROLE_KEYWORD : ROLE_POSITIONAL, NULL};
    }
    if (taken < operands.count)
        args[count++] =
            (NamedArg){"operands", read_operands(block, operands, taken), ROLE_POSITIONAL, NULL};
    node_set_args(node, count, args);
}

static void read_operator(Block *block, FlatTable call) {
    const OperatorSet *operators = tosa_dialect.operators;
    uint64_t code = flat_uint(call, OPERATOR_CODE, 4);
    const Record *record =
        code >= 1 && code <= operators->n_records ? &operators->records[code - 1] : NULL;
    FlatVector results = flat_vector(call, OPERATOR_OUTPUTS, FLAT_OFFSET);

    if (record && record->family == FAMILY_CONSTANT) {
        add_placeholder(block, flat_string_item(results, 0), VALUE_CONSTANT);
        return;
    }
    g_autofree char *unknown = g_strdup_printf("%sOP_%" PRIu64, tosa_dialect.prefix, code);
    Node *node = node_new(block->graph, NODE_OPERATOR, record ? record->name : unknown);
    read_arguments(block, node, call);
    for (uint32_t i = 0; i < results.count; i++) {
        const char *name = flat_string_item(results, i);
        const Declared *declared = find(block, name);

        if (declared)
            node_add_result(node, name, type_of(declared));
    }
    body_insert(block->body, node);
}

static void declare(GHashTable *declared, FlatVector list, bool is_shape) {
    for (uint32_t i = 0; i < list.count; i++) {
        Declared entry = {flat_table_item(list, i), is_shape};

        g_hash_table_insert(declared, (char *)flat_string(entry.table, TENSOR_NAME),
                            g_memdup2(&entry, sizeof entry));
    }
}

static bool is_constant(FlatTable call) {
    return flat_peek_vector(call, OPERATOR_INPUTS, FLAT_OFFSET).count == 0;
}

static void read_block(Block outer, Graph *graph, FlatTable table) {
    g_autoptr(GHashTable) declared = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    Block block = {outer.body, outer.unread, graph, declared};

    graph->dialect = &tosa_dialect;
    declare(declared, flat_vector(table, BLOCK_TENSORS, FLAT_OFFSET), false);
    declare(declared, flat_vector(table, BLOCK_SHAPES, FLAT_OFFSET), true);
    FlatVector names = flat_vector(table, BLOCK_INPUTS, FLAT_OFFSET);
    for (uint32_t i = 0; i < names.count; i++)
        add_placeholder(&block, flat_string_item(names, i), VALUE_INPUT);

    /* A constant may be listed after its user. */
    FlatVector calls = flat_vector(table, BLOCK_OPERATORS, FLAT_OFFSET);
    for (int constants = 1; constants >= 0; constants--)
        for (uint32_t i = 0; i < calls.count && flat_check(table.flat, NULL); i++)
            if (is_constant(flat_table_item(calls, i)) == constants)
                read_operator(&block, flat_table_item(calls, i));

    g_autoptr(GArray) outputs = g_array_new(FALSE, FALSE, sizeof(Arg));
    names = flat_vector(table, BLOCK_OUTPUTS, FLAT_OFFSET);
    for (uint32_t i = 0; i < names.count; i++) {
        Arg output = read_operand(&block, flat_string_item(names, i));
        g_array_append_val(outputs, output);
    }
    body_set_outputs(graph, outputs);
}

bool tosa_read(Body *body, GError **error) {
    FlatTable root = flat_root(body->flat);

    if (!flat_has_magic(body->flat, 4, "TOSA") ||
        flat_int(flat_table(root, GRAPH_VERSION), VERSION_MAJOR, 4) != 1)
        return fail(error, "its graph is not in version 1 of TOSA, which is what dimscope reads");
    g_autoptr(GHashTable) unread = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    FlatVector regions = flat_vector(root, GRAPH_REGIONS, FLAT_OFFSET);
    FlatTable first = {body->flat};

    for (uint32_t i = 0; i < regions.count; i++) {
        FlatVector blocks = flat_vector(flat_table_item(regions, i), REGION_BLOCKS, FLAT_OFFSET);

        for (uint32_t j = 0; j < blocks.count; j++) {
            FlatTable block = flat_table_item(blocks, j);

            if (first.at)
                g_hash_table_insert(unread, (char *)flat_string(block, BLOCK_NAME),
                                    g_memdup2(&block, sizeof block));
            else
                first = block;
        }
    }
    if (!first.at)
        return flat_check(body->flat, error) && fail(error, "it holds no graph");
    read_block((Block){body, unread}, body->graph, first);
    return true;
}
