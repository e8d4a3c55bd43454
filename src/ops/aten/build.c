/* Builders for ATen and its Edge dialect, which has no views and states dim orders. */
#include "base/error.h"
#include "ops/aten/aten.h"
#include "ops/create.h"

/* A lowered program is built like one, and target/executorch/settle.h then finds the kernels. */
static bool is_edge(const Node *node) {
    return node->graph->dialect == &edge_dialect || node->graph->dialect == &executorch_dialect;
}

static Arg axes_arg(const Node *near, const Value *value, const int *axes) {
    return arg_axes(near->graph->model, value->type->rank, axes);
}

static const char *permute_op(const Node *near, bool copy) {
    return copy || is_edge(near) ? aten_spelled(near->graph, "aten.permute_copy.default")
                                 : "aten.permute.default";
}

static Value *permute(Node *before, Value *value, const int *axes, bool copy, GError **error) {
    return CREATE(before, error, permute_op(before, copy), {"self", arg_value(value)},
                  {"dims", axes_arg(before, value, axes)});
}

static void set_permute(Node *node, Value *value, const int *axes) {
    const char *op = permute_op(node, aten_form(node)->name->is_copy);
    if (!g_str_equal(node->op, op))
        edit_set_op(node, op);
    edit_set_args(node, 2,
                  (NamedArg[]){{"self", arg_value(value)}, {"dims", axes_arg(node, value, axes)}});
}

static void set_parts(Node *concat, const GPtrArray *parts) {
    edit_set_arg(concat, "tensors",
                 arg_values(concat->graph->model, (int)parts->len, (Value *const *)parts->pdata));
}

/* NULL if no memory format has this order. */
static const char *memory_format_of(int rank, const int *order) {
    if (order_is_contiguous(rank, order))
        return "contiguous_format";
    if (order_is_channels_last(rank, order))
        return rank == 4 ? "channels_last" : "channels_last_3d";
    return NULL;
}

static Value *copy(Node *before, Value *value, const int *order, GError **error) {
    int rank = value->type->rank;
    const char *format = memory_format_of(rank, order);
    if (is_edge(before)) {
        if (!format) {
            decline(error, "the Edge dialect copies only to contiguous or channels-last order");
            return NULL;
        }
        return CREATE(before, error, EDGE_PREFIX "dim_order_ops._clone_dim_order.default",
                      {"self", arg_value(value)}, {"dim_order", axes_arg(before, value, order)});
    }
    if (format) {
        return CREATE(before, error, "aten.clone.default", {"self", arg_value(value)},
                      {"memory_format", arg_text(ARG_MEMORY_FORMAT, format)});
    }
    int inverse[MAX_RANK];
    role_invert_axes(rank, order, inverse);
    Value *turned = permute(before, value, order, false, error);
    Value *packed = turned ? build_copy(before, turned, NULL, error) : NULL;
    return packed ? permute(before, packed, inverse, false, error) : NULL;
}

static bool only_moves_ones(const Type *type, int rank, const Sym *sizes) {
    for (int from = 0, to = 0;; from++, to++) {
        while (from < type->rank && sym_is(type->sizes[from], 1))
            from++;
        while (to < rank && sym_is(sizes[to], 1))
            to++;
        if (from == type->rank || to == rank)
            return from == type->rank && to == rank;
        if (type->sizes[from] != sizes[to])
            return false;
    }
}

static Value *reshape(Node *before, Value *value, int rank, const Sym *sizes, GError **error) {
    Arg shape;
    if (!build_shape(before, rank, sizes, &shape, error))
        return NULL;
    bool is_viewable = only_moves_ones(value->type, rank, sizes) ||
                       type_layout(value->type, value_ranges(value)) == LAYOUT_CONTIGUOUS;
    if (!is_viewable && !is_edge(before)) {
        if (!before->graph->program->functional) {
            return CREATE(before, error, "aten.reshape.default", {"self", arg_value(value)},
                          {"shape", shape});
        }
        value = build_copy(before, value, NULL, error);
        if (!value)
            return NULL;
    }
    const char *op = is_edge(before) ? EDGE_PREFIX "aten.view_copy.default" : "aten.view.default";
    return CREATE(before, error, op, {"self", arg_value(value)}, {"size", shape});
}

static Value *slice(Node *before, Value *value, int axis, int64_t start, int64_t end,
                    GError **error) {
    return CREATE(before, error, aten_spelled(before->graph, "aten.slice_copy.Tensor"),
                  {"self", arg_value(value)}, {"dim", arg_int(axis)}, {"start", arg_int(start)},
                  {"end", arg_int(end)});
}

static Value *pad(Node *before, Value *value, int axis, int64_t low, int64_t high, GError **error) {
    /* Pairs, from the last dim backwards. */
    int64_t amounts[2 * MAX_RANK] = {0};
    int count = 2 * (value->type->rank - axis);
    amounts[count - 2] = low;
    amounts[count - 1] = high;
    return CREATE(before, error, aten_spelled(before->graph, "aten.constant_pad_nd.default"),
                  {"self", arg_value(value)},
                  {"pad", arg_ints(before->graph->model, count, amounts)}, {"value", arg_int(0)});
}

static Arg device_arg(const Type *type) {
    return arg_text(ARG_DEVICE, type->device ? type->device : "cpu");
}

static Value *fill(Node *before, const Type *type, double number, GError **error) {
    Arg shape;
    if (!build_shape(before, type->rank, type->sizes, &shape, error))
        return NULL;
    bool is_whole = number > INT32_MIN && number < INT32_MAX && number == (int)number;
    return CREATE(before, error, aten_spelled(before->graph, "aten.full.default"), {"size", shape},
                  {"fill_value", is_whole ? arg_int((int)number) : arg_float(number)},
                  {"dtype", arg_dtype(type->dtype)}, {"device", device_arg(type)});
}

static Value *copy_with_gaps(Node *before, Value *value, const Type *wanted, GError **error) {
    Arg sizes, strides;
    if (!build_shape(before, wanted->rank, wanted->sizes, &sizes, error) ||
        !build_shape(before, wanted->rank, wanted->strides, &strides, error))
        return NULL;
    Value *room =
        CREATE(before, error, "aten.empty_strided.default", {"size", sizes}, {"stride", strides},
               {"dtype", arg_dtype(wanted->dtype)}, {"device", device_arg(wanted)});
    const char *op =
        before->graph->program->functional ? "aten.copy.default" : "aten.copy_.default";
    return room ? CREATE(before, error, op, {"self", arg_value(room)}, {"src", arg_value(value)})
                : NULL;
}

/* Keeps one element along each dim that `wanted` repeats, and repeats it again. */
static Value *broadcast_again(Node *before, Value *value, const Type *wanted, GError **error) {
    Type narrow = *wanted;
    for (int i = 0; value && i < wanted->rank; i++) {
        if (!sym_is(wanted->strides[i], 0))
            continue;
        narrow.sizes[i] = narrow.strides[i] = sym_int(1);
        value = CREATE(before, error, "aten.slice.Tensor", {"self", arg_value(value)},
                       {"dim", arg_int(i)}, {"start", arg_int(0)}, {"end", arg_int(1)});
    }
    value = value ? build_restride(before, value, type_intern(&narrow), error) : NULL;
    Arg sizes;
    if (!value || !build_shape(before, wanted->rank, wanted->sizes, &sizes, error))
        return NULL;
    return CREATE(before, error, "aten.expand.default", {"self", arg_value(value)},
                  {"size", sizes});
}

static Value *restride(Node *before, Value *value, const Type *wanted, GError **error) {
    const Ranges *ranges = value_ranges(value);
    Layout layout = type_layout(wanted, ranges);
    int order[MAX_RANK];
    if (layout == LAYOUT_CONTIGUOUS)
        return build_copy(before, value, NULL, error);
    if ((layout == LAYOUT_CHANNELS_LAST && order_channels_last(wanted->rank, order)) ||
        (layout == LAYOUT_PERMUTED && type_dim_order(wanted, ranges, order)))
        return copy(before, value, order, error);
    if (is_edge(before) || layout == LAYOUT_UNKNOWN) {
        decline(error, "no operator here can give %s its old strides", value->name);
        return NULL;
    }
    return layout == LAYOUT_BROADCAST ? broadcast_again(before, value, wanted, error)
                                      : copy_with_gaps(before, value, wanted, error);
}

static void add_aliases_in(const Node *user, const Value *value, GPtrArray *pending) {
    for (int i = 0; i < user->n_results; i++) {
        Value *base;
        Aliasing aliasing = role_alias(user->results[i], &base);
        if (aliasing == ALIAS_ANY || base == value)
            g_ptr_array_add(pending, user->results[i]);
    }
}

static void add_bases_of(const Value *value, GPtrArray *pending) {
    Value *base;
    if (role_alias(value, &base) == ALIAS_ANY) {
        FOR_EACH_OPERAND(use, value->producer)
            g_ptr_array_add(pending, use->value);
    } else if (base) {
        g_ptr_array_add(pending, base);
    }
}

/* A node after the view that may write to what it views. */
static const Node *later_write(const Node *view, Value *source) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_ptr_array_add(pending, source);
    while (pending->len > 0) {
        Value *value = g_ptr_array_steal_index(pending, pending->len - 1);
        if (!g_hash_table_add(seen, value))
            continue;
        add_bases_of(value, pending);
        FOR_EACH_USE(use, value) {
            if (node_compare(use->node, view) > 0 && role_writes(use->node, value))
                return use->node;
            add_aliases_in(use->node, value, pending);
        }
    }
    return NULL;
}

static bool repair_view(Node *view, GError **error) {
    Value *source = arg_as_value(node_arg(view, "self"));
    if (!source)
        return decline(error, "%s needs other strides than it now gets", node_name(view));
    bool is_functional = view->graph->program->functional;
    const Node *write = is_functional ? NULL : later_write(view, source);
    if (write) {
        return decline(error, "%s would have to copy %s, but %s writes to the memory they share",
                       node_name(view), source->name, node_name(write));
    }
    const Arg *size = node_arg(view, "size");
    if (!is_functional && !is_edge(view) && size && role_is_strict_view(view)) {
        edit_set_op(view, "aten.reshape.default");
        edit_set_args(view, 2, (NamedArg[]){{"self", arg_value(source)}, {"shape", *size}});
        return true;
    }
    Value *packed = build_copy(view, source, NULL, error);
    if (packed)
        edit_set_arg(view, "self", arg_value(packed));
    return packed != NULL;
}

static bool size_literal(G_GNUC_UNUSED Node *before, int64_t number, Arg *out,
                         G_GNUC_UNUSED GError **error) {
    *out = arg_int(number);
    return true;
}

static Value *size_query(Node *before, Value *tensor, int axis, GError **error) {
    return CREATE(before, error, "aten.sym_size.int", {"self", arg_value(tensor)},
                  {"dim", arg_int(axis)});
}

static Value *size_arithmetic(Node *before, SymKind kind, Arg a, Arg b, GError **error) {
    static const char *const ops[] = {
        [SYM_ADD] = "operator.add",
        [SYM_MUL] = "operator.mul",
        [SYM_FLOOR_DIV] = "operator.floordiv",
        [SYM_MOD] = "operator.mod",
        [SYM_MIN] = "torch.sym_min",
        [SYM_MAX] = "torch.sym_max",
    };
    return CREATE(before, error, ops[kind], {"a", a}, {"b", b});
}

static bool shape(Node *before, int rank, const Sym *sizes, Arg *out, GError **error) {
    Arg *items = MODEL_NEW(before->graph->model, Arg, rank);
    for (int i = 0; i < rank; i++) {
        if (!build_size(before, sizes[i], &items[i], error))
            return false;
    }
    *out = arg_list(rank, items);
    out->list.item_kind = ARG_INT;
    return true;
}

const BuildTable aten_builders = {
    .permute = permute,
    .reshape = reshape,
    .slice = slice,
    .pad = pad,
    .fill = fill,
    .copy = copy,
    .restride = restride,
    .repair_view = repair_view,
    .set_parts = set_parts,
    .set_permute = set_permute,
    .drop_body_input = aten_drop_body_input,
    .shader = aten_build_shader,
    .size_literal = size_literal,
    .size_query = size_query,
    .size_arithmetic = size_arithmetic,
    .shape = shape,
};
