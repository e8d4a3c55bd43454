/* Reductions, scans, sorts, and the losses that a model with labels computes as it runs. */
#include "ops/aten/rules/rules.h"

static Dtype reduced_dtype(Op *op, Dtype dtype) {
    switch (op->variant) {
    case SUM:
        return op_dtype(op, "dtype", promote_to_long(dtype));
    case FLOAT:
        return promote_to_float(dtype);
    case REAL:
        return promote_to_real(op_dtype(op, "dtype", dtype));
    case TRUTH:
        return dtype == DTYPE_UINT8 || dtype == DTYPE_UNKNOWN ? dtype : DTYPE_BOOL;
    case INDEX:
        return DTYPE_INT64;
    default:
        return op_dtype(op, "dtype", dtype);
    }
}

static Type reduce(Type x, Axes axes, bool keep) {
    for (int d = x.rank - 1; d >= 0; d--) {
        if (axes & AXIS(d) && keep)
            x.sizes[d] = sym_int(1);
        else if (axes & AXIS(d))
            x = meta_remove_dim(x, d);
    }
    return meta_fresh(x);
}

static void give_with_second(Op *op, Type result, Dtype second) {
    op_result(op, result);
    result.dtype = second;
    if (op->schema->n_returns == 2)
        op_result(op, result);
}

void aten_infer_reduction(Op *op) {
    Type x = op_input(op);
    const char *name = op_given(op, "dims") ? "dims" : "dim";
    Axes axes = op_axes(op, name, x.rank);
    /* An empty list means every dim, except to any and all. */
    if (!axes && !(op->variant == TRUTH && op_given(op, name)))
        axes = ~0U;
    Type result = axes ? reduce(x, axes, op_flag(op, "keepdim")) : meta_clone(op, x);
    result.dtype = reduced_dtype(op, x.dtype);
    give_with_second(op, result, op->variant == SAME ? DTYPE_INT64 : x.dtype);
}

void aten_infer_between_two(Op *op) {
    Type a = op_input(op), b = op_tensor_at(op, 1), both = meta_broadcast(op, a, b);
    int dim = op_given(op, "dim") ? op_axis(op, "dim", both.rank) : MAX(both.rank - 1, 0);
    both.dtype = promote_to_float(promote_pair(a.dtype, b.dtype));
    op_result(op, reduce(both, AXIS(dim), op_flag(op, "keepdim")));
}

void aten_infer_scan(Op *op) {
    Type x = op_input(op);
    op_axis(op, "dim", x.rank);
    give_with_second(op, meta_fresh_as(x, reduced_dtype(op, x.dtype)), DTYPE_INT64);
}

void aten_infer_sort(Op *op) {
    Type x = op_input(op);
    op_axis(op, "dim", x.rank);
    x.dtype = reduced_dtype(op, x.dtype);
    give_with_second(op, meta_like(op, x), DTYPE_INT64);
}

void aten_infer_topk(Op *op) {
    Type x = op_input(op);
    int dim = op_axis(op, "dim", x.rank);
    Sym count = op_size(op, "k");
    if (x.rank > 0) {
        infer_require(op->inference, sym_le(count, x.sizes[dim]), "a k within the dim");
        x.sizes[dim] = count;
    }
    give_with_second(op, meta_fresh(x), DTYPE_INT64);
}

void aten_infer_diff(Op *op) {
    Type x = op_input(op);
    int dim = op_axis(op, "dim", x.rank);
    Sym length = x.sizes[dim], order = op_size(op, "n");
    if (!op_need_rank(op, x, 1, MAX_RANK))
        return;
    if (sym_is(order, 0)) {
        op_result(op, meta_clone(op, x));
        return;
    }
    static const char *const ends[] = {"prepend", "append"};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        if (!op_given(op, ends[i]))
            continue;
        Type end = op_tensor(op, ends[i]);
        Memory format = meta_suggest(op, x);
        x.sizes[dim] = end.sizes[dim];
        op_need_shape(op, end, x.rank, x.sizes);
        x.sizes[dim] = length = sym_add(length, end.sizes[dim]);
        x.dtype = promote_pair(x.dtype, end.dtype);
        x = meta_in_format(op, x, format == MEMORY_CHANNELS_LAST ? meta_suggest(op, end) : format);
    }
    x.sizes[dim] = range_max(op->ranges, sym_sub(length, order), sym_int(0));
    op_result(op, meta_like(op, x));
}

static bool is_reduced(Op *op) {
    return op_int(op, "reduction") != 0;
}

void aten_infer_elementwise_loss(Op *op) {
    Type x = op_input(op), target = op_tensor(op, "target");
    Dtype dtype = promote_to_real(promote_pair(x.dtype, target.dtype));
    Type each = META_ELEMENTWISE(op, dtype, x, target);
    op_result(op, is_reduced(op) ? meta_scalar(dtype)
                                 : meta_either(op, 0, each, meta_like(op, target)));
}

void aten_infer_class_loss(Op *op) {
    Type x = op_input(op), target = op_tensor(op, "target");
    if (!op_need_rank(op, x, 1, MAX_RANK))
        return;
    Type each = meta_fresh(meta_remove_dim(x, x.rank > 1));
    if (target.rank == x.rank && x.rank > 1)
        op_need_shape(op, target, x.rank, x.sizes);
    else if (x.rank > 1)
        op_need_shape(op, target, each.rank, each.sizes);
    op_result(op, is_reduced(op) ? meta_scalar(x.dtype) : each);
    if (op->schema->n_returns == 2)
        op_result(op, meta_scalar(x.dtype));
}
