/* Builders. What an opset takes as an attribute and a later one as an input goes by the schema. */
#include "ops/onnx/build.h"

#include "ops/create.h"
#include "ops/onnx/content.h"
#include "ops/size_tensors.h"

Value *onnx_build(Node *before, const char *op, const NamedArg *args, GError **error) {
    const Program *program = before->graph->program;
    g_autoptr(GError) problem = NULL;
    Value *value = schema_find(program, op) ? create_value(before, op, args, &problem) : NULL;
    if (problem)
        decline(error, "%s", problem->message);
    else if (!value)
        decline(error, "opset %d has no %s", program->opset, op);
    return value;
}

static Model *model_of(const Node *node) {
    return node->graph->model;
}

static bool holds(const Value *value, int rank, int count, const int64_t *numbers) {
    Content content;
    bool same = value && value_is_weight(value) && value->type->dtype == DTYPE_INT64 &&
                value->type->rank == rank &&
                content_of_literal(value->type, value->storage, &content) && content.count == count;
    for (int i = 0; same && i < count; i++)
        same = sym_is(content.items[i], numbers[i]);
    return same;
}

/* Named after its numbers, so that it is found again. */
Value *size_tensor_constant(Node *before, int rank, int count, const int64_t *numbers,
                            GError **error) {
    g_autoptr(GString) name = g_string_new(rank ? "ints" : "int");
    size_t size = sizeof(int64_t) * (size_t)count;
    for (int i = 0; i < count; i++)
        g_string_append_printf(name, "_%" G_GINT64_FORMAT, numbers[i]);
    g_strdelimit(name->str, "-", 'm');
    Value *known = graph_resolve(before->graph, name->str);
    if (holds(known, rank, count, numbers))
        return known;
    void *bytes = g_malloc0(size);
    for (int i = 0; i < count; i++)
        dtype_encode_int(DTYPE_INT64, bytes, (uint64_t)i, numbers[i]);
    return build_constant(before, name->str, DTYPE_INT64, rank, (Sym[]){sym_int(count)},
                          storage_in_memory(model_of(before), g_bytes_new_take(bytes, size)),
                          error);
}

bool onnx_build_list(Node *before, const char *op, const char *name, int count,
                     const int64_t *numbers, Arg *out, GError **error) {
    const Param *param = schema_param(schema_find(before->graph->program, op), name);
    *out = param && param->keyword_only
               ? arg_ints(model_of(before), count, numbers)
               : arg_value(size_tensor_constant(before, 1, count, numbers, error));
    return out->kind != ARG_NONE;
}

static Value *permute(Node *before, Value *value, const int *axes, G_GNUC_UNUSED bool copy,
                      GError **error) {
    return BUILD(before, error, "Transpose", {"data", arg_value(value)},
                 {"perm", arg_axes(model_of(before), value->type->rank, axes)});
}

static bool shape(Node *before, int rank, const Sym *sizes, Arg *out, GError **error) {
    Value *parts[MAX_RANK + 1];
    int n_parts = 0, next = 0;
    do {
        int64_t numbers[MAX_RANK];
        int count = 0;
        while (next < rank && sym_as_int(sizes[next], &numbers[count]))
            count++, next++;
        Arg size = arg_none();
        if (count > 0 || rank == 0)
            size = arg_value(size_tensor_constant(before, 1, count, numbers, error));
        else if (!build_size(before, sizes[next++], &size, error))
            return false;
        parts[n_parts] = arg_as_value(&size);
        if (!parts[n_parts++])
            return false;
    } while (next < rank);
    *out = arg_value(n_parts == 1 ? parts[0]
                                  : BUILD(before, error, "Concat",
                                          {"inputs", arg_values(model_of(before), n_parts, parts)},
                                          {"axis", arg_int(0)}));
    return out->kind != ARG_NONE;
}

static Value *reshape(Node *before, Value *value, int rank, const Sym *sizes, GError **error) {
    int64_t numbers[MAX_RANK];
    int n_open = 0;
    bool has_zero = false;
    for (int i = 0; i < rank; i++) {
        numbers[i] = -1;
        n_open += !sym_as_int(sizes[i], &numbers[i]);
        has_zero |= sym_is(sizes[i], 0);
    }
    /* Sizes that are computed may come out as 0 too. */
    bool is_computed = n_open > !has_zero;
    for (int i = 0; is_computed && i < rank; i++)
        has_zero |= !range_implies(value_ranges(value), sizes[i], 0,
                                   i < value->type->rank ? value->type->sizes[i] : NULL);
    Arg target;
    if (is_computed
            ? !shape(before, rank, sizes, &target, error)
            : !onnx_build_list(before, "onnx.Reshape", "shape", rank, numbers, &target, error))
        return NULL;
    /* Without allowzero, which opset 14 brought, a 0 would copy the operand's size. */
    return BUILD(before, error, "Reshape", {"data", arg_value(value)}, {"shape", target},
                 {has_zero ? "allowzero" : NULL, arg_int(1)});
}

static Value *slice(Node *before, Value *value, int axis, int64_t start, int64_t end,
                    GError **error) {
    Arg starts, ends, axes;
    if (!onnx_build_list(before, "onnx.Slice", "starts", 1, &start, &starts, error) ||
        !onnx_build_list(before, "onnx.Slice", "ends", 1, &end, &ends, error) ||
        !onnx_build_list(before, "onnx.Slice", "axes", 1, &(int64_t){axis}, &axes, error))
        return NULL;
    return BUILD(before, error, "Slice", {"data", arg_value(value)}, {"starts", starts},
                 {"ends", ends}, {"axes", axes});
}

static Value *pad(Node *before, Value *value, int axis, int64_t low, int64_t high, GError **error) {
    int rank = value->type->rank;
    int64_t numbers[2 * MAX_RANK] = {0};
    numbers[axis] = low;
    numbers[rank + axis] = high;
    Arg pads;
    if (!onnx_build_list(before, "onnx.Pad", "pads", 2 * rank, numbers, &pads, error))
        return NULL;
    return BUILD(before, error, "Pad", {"data", arg_value(value)}, {"pads", pads});
}

static Value *fill(Node *before, const Type *type, double number, GError **error) {
    Model *model = model_of(before);
    const Schema *schema = schema_find(before->graph->program, "onnx.ConstantOfShape");
    uint64_t element = 0;
    bool can_fill = schema &&
                    onnx_output_constraint(schema, 0)->dtypes >> onnx_dtype_code(type->dtype) & 1 &&
                    dtype_encode(type->dtype, &element, 0, number);
    if (!can_fill && type_is_static(type) && sym_is(type_element_count(type), 0) &&
        dtype_bits(type->dtype) > 0)
        return build_constant(before, "empty", type->dtype, type->rank, type->sizes,
                              storage_in_memory(model, g_bytes_new(NULL, 0)), error);
    Arg sizes;
    if (!can_fill)
        decline(error, "opset %d cannot fill a tensor of %s", before->graph->program->opset,
                dtype_name(type->dtype));
    if (!can_fill || !shape(before, type->rank, type->sizes, &sizes, error))
        return NULL;
    Storage *storage = storage_in_memory(model, g_bytes_new(&element, dtype_bits(type->dtype) / 8));
    return BUILD(before, error, "ConstantOfShape", {"input", sizes},
                 {"value", arg_tensor(type_tensor(type->dtype, 1, (Sym[]){sym_int(1)}), storage)});
}

static Value *copy(Node *before, Value *value, G_GNUC_UNUSED const int *order, GError **error) {
    return BUILD(before, error, "Identity", {"input", arg_value(value)});
}

static void set_parts(Node *concat, const GPtrArray *parts) {
    edit_set_arg(concat, "inputs",
                 arg_values(model_of(concat), (int)parts->len, (Value **)parts->pdata));
}

static void set_permute(Node *node, Value *value, const int *axes) {
    edit_set_arg(node, "data", arg_value(value));
    edit_set_arg(node, "perm", arg_axes(model_of(node), value->type->rank, axes));
}

static bool size_literal(Node *before, int64_t number, Arg *out, GError **error) {
    *out = arg_value(size_tensor_constant(before, 1, 1, &number, error));
    return out->kind != ARG_NONE;
}

static Value *size_query(Node *before, Value *tensor, int axis, GError **error) {
    if (schema_param(schema_find(before->graph->program, "onnx.Shape"), "start"))
        return BUILD(before, error, "Shape", {"data", arg_value(tensor)}, {"start", arg_int(axis)},
                     {"end", arg_int(axis + 1)});
    Value *sizes = BUILD(before, error, "Shape", {"data", arg_value(tensor)});
    Arg index;
    if (!sizes || !size_literal(before, axis, &index, error))
        return NULL;
    return BUILD(before, error, "Gather", {"data", arg_value(sizes)}, {"indices", index});
}

/* Div rounds towards zero, so what may be negative first loses its remainder. */
static Value *floor_divide(Node *before, Arg a, Arg b, GError **error) {
    const Value *dividend = arg_as_value(&a);
    Sym held = dividend->type->n_content == 1 ? dividend->type->content[0] : NULL;
    Range range = range_of(value_ranges(dividend), held);
    if (held && range.min < 0) {
        Value *rest = BUILD(before, error, "Mod", {"A", a}, {"B", b});
        a = arg_value(rest ? BUILD(before, error, "Sub", {"A", a}, {"B", arg_value(rest)}) : NULL);
    }
    return a.kind == ARG_NONE ? NULL : BUILD(before, error, "Div", {"A", a}, {"B", b});
}

static Value *size_arithmetic(Node *before, SymKind kind, Arg a, Arg b, GError **error) {
    Arg both = arg_list(2, (Arg[]){a, b});
    switch (kind) {
    case SYM_ADD:
        return BUILD(before, error, "Add", {"A", a}, {"B", b});
    case SYM_MUL:
        return BUILD(before, error, "Mul", {"A", a}, {"B", b});
    case SYM_MOD:
        return BUILD(before, error, "Mod", {"A", a}, {"B", b});
    case SYM_MIN:
        return BUILD(before, error, "Min", {"data_0", both});
    case SYM_MAX:
        return BUILD(before, error, "Max", {"data_0", both});
    default:
        return floor_divide(before, a, b, error);
    }
}

const BuildTable onnx_builders = {
    .permute = permute,
    .reshape = reshape,
    .slice = slice,
    .pad = pad,
    .fill = fill,
    .copy = copy,
    .set_parts = set_parts,
    .set_permute = set_permute,
    .size_literal = size_literal,
    .size_query = size_query,
    .size_arithmetic = size_arithmetic,
    .shape = shape,
};
