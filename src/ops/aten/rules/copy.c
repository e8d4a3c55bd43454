/* Copies and conversions: the same shape in another dtype, device or dim order. */
#include "ops/aten/rules/rules.h"

static Type copy_in_format(Op *op, Type x, Dtype dtype) {
    Memory format = meta_format_arg(op, MEMORY_PRESERVE);
    x.dtype = dtype;
    return format == MEMORY_PRESERVE ? meta_clone(op, x) : meta_in_format(op, x, format);
}

void aten_infer_copy(Op *op) {
    Type x = op_input(op);
    op_result(op, copy_in_format(op, x, op_dtype(op, "dtype", x.dtype)));
}

/* It returns its operand if there is nothing to change. */
void aten_infer_to(Op *op) {
    Type x = op_input(op);
    Dtype dtype = op_dtype(op, "dtype", x.dtype);
    if (op_given(op, "other")) {
        Type other = op_tensor(op, "other");
        dtype = other.dtype;
        op->device = other.device;
    }
    Memory format = meta_format_arg(op, MEMORY_PRESERVE);
    Type copy = copy_in_format(op, x, dtype);
    if (op_flag(op, "copy") || g_strcmp0(x.device, op->device) != 0)
        op_result(op, copy);
    else if (x.dtype == DTYPE_UNKNOWN || dtype == DTYPE_UNKNOWN)
        op_result(op, meta_without_strides(copy));
    else if (dtype == x.dtype && (format == MEMORY_PRESERVE || format == meta_suggest(op, x)))
        op_result(op, x);
    else
        op_result(op, copy);
}

void aten_infer_contiguous(Op *op) {
    Type x = op_input(op);
    op_result(op, meta_contiguous(op, x, meta_format_arg(op, MEMORY_CONTIGUOUS)));
}

void aten_infer_dim_order_copy(Op *op) {
    Type x = op_input(op);
    x.dtype = op_dtype(op, "dtype", x.dtype);
    int order[MAX_RANK];
    int count = op_axis_list(op, "dim_order", x.rank, order);
    if (!op_given(op, "dim_order"))
        op_result(op, meta_clone(op, x));
    else if (count == 0)
        op_result(op, meta_fresh(x));
    else if (op_need_rank(op, x, count, count))
        op_result(op, meta_in_order(x, order));
}

void aten_infer_roll(Op *op) {
    Type x = op_input(op);
    Sizes dims = op_sizes(op, "dims");
    for (int i = 0; i < dims.count; i++) {
        int64_t dim = 0;
        if (sym_as_int(dims.items[i], &dim))
            infer_axis(op->inference, dim, x.rank);
    }
    op_result(op, meta_fresh(x));
}

void aten_infer_flip(Op *op) {
    Type x = op_input(op);
    op_axes(op, "dims", x.rank);
    op_result(op, meta_like(op, x));
}

void aten_infer_rot90(Op *op) {
    Type x = op_input(op);
    int dims[MAX_RANK];
    if (op_axis_list(op, "dims", x.rank, dims) != 2) {
        infer_invalid(op->inference, "needs two dims to turn");
        return;
    }
    int64_t turns = op_int(op, "k") % 4;
    x = turns == 0 ? meta_fresh(x) : meta_like(op, x);
    op_result(op, turns % 2 ? meta_transpose(x, dims[0], dims[1]) : x);
}

void aten_infer_triangle(Op *op) {
    Type x = op_input(op);
    if (op_need_rank(op, x, 2, MAX_RANK))
        op_result(op, meta_fresh(x));
}
