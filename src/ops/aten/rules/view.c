/* Views that reorder, add, drop or narrow dims. */
#include "ops/aten/rules/rules.h"

void aten_infer_alias(Op *op) {
    op_result(op, op_input(op));
}

void aten_infer_permute(Op *op) {
    Type x = op_input(op);
    int order[MAX_RANK];
    int count = op_axis_list(op, op_param(op, 1), x.rank, order);
    if (op_need_rank(op, x, count, count))
        op_result(op, meta_permute(x, order));
}

void aten_infer_transpose(Op *op) {
    Type x = op_input(op);
    int a = op_axis(op, op_param(op, 1), x.rank), b = op_axis(op, op_param(op, 2), x.rank);
    op_result(op, meta_transpose(x, a, b));
}

void aten_infer_matrix_transpose(Op *op) {
    Type x = op_input(op);
    if (op_need_rank(op, x, 0, op->variant == REVERSES ? 2 : MAX_RANK))
        op_result(op, x.rank < 2 ? x : meta_transpose(x, x.rank - 2, x.rank - 1));
}

void aten_infer_reverse_dims(Op *op) {
    Type x = op_input(op);
    int order[MAX_RANK];
    for (int d = 0; d < x.rank; d++)
        order[d] = x.rank - 1 - d;
    op_result(op, meta_permute(x, order));
}

void aten_infer_movedim(Op *op) {
    Type x = op_input(op);
    int sources[MAX_RANK], destinations[MAX_RANK], order[MAX_RANK] = {0};
    int count = op_axis_list(op, "source", x.rank, sources);
    if (op_axis_list(op, "destination", x.rank, destinations) != count) {
        infer_invalid(op->inference, "needs as many destinations as sources");
        return;
    }
    Axes moved = 0, filled = 0;
    for (int i = 0; i < count; i++) {
        order[destinations[i]] = sources[i];
        moved |= AXIS(sources[i]);
        filled |= AXIS(destinations[i]);
    }
    for (int d = 0, source = 0; d < x.rank; d++) {
        if (filled & AXIS(d))
            continue;
        while (moved & AXIS(source))
            source++;
        order[d] = source++;
    }
    op_result(op, meta_permute(x, order));
}

void aten_infer_unsqueeze(Op *op) {
    Type x = op_input(op);
    if (x.rank == MAX_RANK)
        op_give_up(op);
    else
        op_result(op, meta_unsqueeze(op, x, op_axis(op, "dim", x.rank + 1)));
}

void aten_infer_squeeze(Op *op) {
    Type x = op_input(op);
    const char *dims = op_param(op, 1);
    Axes axes = op_given(op, dims) && !g_str_equal(dims, "out") ? op_axes(op, dims, x.rank) : ~0U;
    for (int d = x.rank - 1; d >= 0; d--) {
        if (!(axes & AXIS(d)))
            continue;
        if (!x.sizes[d])
            op_give_up(op);
        else if (op_always(op, sym_eq(x.sizes[d], sym_int(1))))
            x = meta_remove_dim(x, d);
        else if (sym_is_dynamic(x.sizes[d]))
            infer_require(op->inference, sym_ne(x.sizes[d], sym_int(1)), "a size other than 1");
    }
    op_result(op, x);
}

/* The variant is the least rank. */
void aten_infer_at_least(Op *op) {
    Type x = op_input(op);
    while (x.rank < op->variant)
        x = meta_unsqueeze(op, x, x.rank == 2 ? 2 : 0);
    op_result(op, x);
}

void aten_infer_expand(Op *op) {
    Type x = op_input(op);
    Sizes sizes = op_sizes(op, "size");
    op_result(op, meta_expand(op, x, sizes.count, sizes.items));
}

void aten_infer_expand_as(Op *op) {
    Type x = op_input(op), other = op_tensor(op, "other");
    op_result(op, meta_expand(op, x, other.rank, other.sizes));
}

void aten_infer_broadcast_in_dim(Op *op) {
    Type x = op_input(op);
    Sizes sizes = op_sizes(op, "shape");
    if (sizes.count > MAX_RANK) {
        op_give_up(op);
        return;
    }
    Axes kept = op_axes(op, "broadcast_dimensions", sizes.count);
    for (int d = 0; d < sizes.count && d <= x.rank; d++)
        if (!(kept & AXIS(d)))
            x = meta_unsqueeze(op, x, d);
    if (op_need_rank(op, x, sizes.count, sizes.count))
        op_result(op, meta_expand(op, x, sizes.count, sizes.items));
}

void aten_infer_broadcast_tensors(Op *op) {
    int count;
    const Arg *items = op_list(op, "tensors", &count);
    Type shape = meta_scalar(DTYPE_UNKNOWN);
    for (int i = 0; i < count; i++)
        shape = meta_broadcast(op, shape, op_tensor_from(op, &items[i], "tensors"));
    for (int i = 0; i < count; i++)
        op_result(
            op, meta_expand(op, op_tensor_from(op, &items[i], "tensors"), shape.rank, shape.sizes));
}

void aten_infer_meshgrid(Op *op) {
    int count;
    const Arg *items = op_list(op, "tensors", &count);
    if (count > MAX_RANK) {
        op_give_up(op);
        return;
    }
    bool swapped = count > 1 && op_text_is(op, "indexing", "xy");
    Sym sizes[MAX_RANK], alone[MAX_RANK];
    for (int i = 0; i < count; i++)
        sizes[swapped && i < 2 ? 1 - i : i] = meta_count(op_tensor_from(op, &items[i], "tensors"));
    for (int i = 0; i < count; i++) {
        Type line = op_tensor_from(op, &items[i], "tensors");
        op_need_rank(op, line, 0, 1);
        for (int d = 0; d < count; d++)
            alone[d] = d == (swapped && i < 2 ? 1 - i : i) ? sizes[d] : sym_int(1);
        op_result(op, meta_expand(op, meta_reshape(op, line, count, alone, NULL), count, sizes));
    }
}

void aten_infer_slice(Op *op) {
    op_result(op, meta_slice(op, op_input(op)));
}

void aten_infer_select(Op *op) {
    Type x = op_input(op);
    int dim = op_axis(op, "dim", x.rank);
    op_result(op, meta_select(op, x, dim, op_size(op, "index")));
}

void aten_infer_narrow(Op *op) {
    Type x = op_input(op);
    int dim = op_axis(op, "dim", x.rank);
    Sym start = op_size(op, "start"), length = op_size(op, "length");
    if (!op_need_rank(op, x, 1, MAX_RANK))
        return;
    if (op_always(op, sym_lt(start, sym_int(0))))
        start = sym_add(start, x.sizes[dim]);
    infer_require(op->inference, sym_le(sym_int(0), start), "a start within the dim");
    infer_require(op->inference, sym_le(sym_add(start, length), x.sizes[dim]),
                  "a length within the dim");
    op_result(op, meta_narrow(x, dim, start, length));
}

void aten_infer_diagonal(Op *op) {
    Type x = op_input(op);
    int a = op_axis(op, "dim1", x.rank), b = op_axis(op, "dim2", x.rank);
    op_result(op, meta_diagonal(op, x, op_size(op, "offset"), a, b));
}

void aten_infer_unfold(Op *op) {
    Type x = op_input(op);
    int dim = op_axis(op, "dimension", x.rank);
    Sym size = op_size(op, "size"), step = op_size(op, "step"), stride = sym_int(1);
    op_need_positive(op, step, "a positive step");
    if (x.rank > 0) {
        infer_require(op->inference, sym_le(size, x.sizes[dim]), "a window within the dim");
        stride = x.strides[dim];
        x.sizes[dim] = sym_add(sym_floor_div(sym_sub(x.sizes[dim], size), step), sym_int(1));
        x.strides[dim] = sym_mul(stride, step);
    }
    op_result(op, meta_insert_dim(op, x, x.rank, size, stride));
}

void aten_infer_as_strided(Op *op) {
    Type x = op_input(op);
    Sizes sizes = op_sizes(op, "size"), strides = op_sizes(op, "stride");
    if (sizes.count != strides.count)
        infer_invalid(op->inference, "needs as many strides as sizes");
    Type result = meta_new(op, x.dtype, sizes.count, sizes.items);
    for (int d = 0; d < result.rank; d++)
        result.strides[d] = strides.items[d];
    result.offset = op_given(op, "storage_offset") ? op_size(op, "storage_offset") : x.offset;
    op_result(op, result);
}
