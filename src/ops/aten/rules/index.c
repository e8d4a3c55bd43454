/* Reading and writing by index. */
#include "ops/aten/rules/rules.h"

static bool is_mask(Type index) {
    return index.dtype == DTYPE_BOOL || index.dtype == DTYPE_UINT8;
}

/* Returns the dims that the indices cover, and in `picked` the shape that they broadcast to.
 * A mask picks as many elements as it has true ones. */
static Axes read_indices(Op *op, Type x, Type *picked) {
    int count, dim = 0;
    const Arg *items = op_list(op, "indices", &count);
    Axes covered = 0;
    *picked = meta_scalar(x.dtype);
    for (int i = 0; i < count; i++) {
        bool whole = items[i].kind == ARG_NONE;
        Type index = whole ? meta_scalar(DTYPE_INT64) : op_tensor_from(op, &items[i], "indices");
        int span = is_mask(index) ? index.rank : 1;
        if (index.dtype == DTYPE_UNKNOWN || span == 0)
            op_give_up(op);
        if (!op_need_rank(op, x, dim + span, MAX_RANK))
            break;
        for (int d = 0; d < span && is_mask(index); d++)
            infer_equal_sizes(op->inference, x.sizes[dim + d], index.sizes[d]);
        if (!whole) {
            covered |= (AXIS(span) - 1) << dim;
            *picked = meta_broadcast(op, *picked,
                                     is_mask(index) ? meta_vector(DTYPE_INT64, NULL) : index);
        }
        dim += span;
    }
    if (!covered)
        infer_invalid(op->inference, "needs at least one index");
    return covered;
}

/* `x` indexed by the argument `indices`: a view whose picked dims have stride 0. */
static Type indexing_pick(Op *op, Type x) {
    Type picked;
    Axes covered = read_indices(op, x, &picked);
    if (!op_ok(op))
        return x;
    /* The picked dims take the place of adjacent indexed ones, and otherwise come first. */
    int first = g_bit_nth_lsf(covered, -1);
    Axes run = covered >> first;
    bool adjacent = (run & (run + 1)) == 0;
    int place = adjacent ? first : 0;
    Type whole = x;
    for (int d = x.rank - 1; d >= 0; d--)
        if (covered & AXIS(d))
            x = meta_remove_dim(x, d);
    /* With indices of rank 0 alone, PyTorch orders the result by the first strides, whosever they
     * are. */
    for (int d = 0; d < x.rank && picked.rank == 0; d++)
        x.strides[d] = adjacent ? whole.strides[d] : NULL;
    for (int d = 0; d < picked.rank; d++)
        x = meta_insert_dim(op, x, MIN(place + d, x.rank), picked.sizes[d], sym_int(0));
    return x;
}

static Type gathered_like(Op *op, Type x, Type picked) {
    return sym_is(meta_count(x), 0) ? meta_fresh(picked) : meta_like(op, picked);
}

void aten_infer_index(Op *op) {
    Type x = op_input(op), picked = indexing_pick(op, x);
    for (int d = 0; d < picked.rank && type_has_shape(&x); d++)
        if (!picked.sizes[d])
            picked.sizes[d] = op_data_size(op, 0, d);
    op_result(op, gathered_like(op, x, picked));
}

void aten_infer_index_select(Op *op) {
    Type x = op_input(op), index = op_tensor(op, "index");
    int dim = op_axis(op, "dim", x.rank);
    op_need_rank(op, index, 0, 1);
    if (x.rank > 0)
        x.sizes[dim] = meta_count(index);
    op_result(op, meta_fresh(x));
}

/* The index has the rank of `x`, and is no larger in any dim but `free_dim`. */
static void indexing_need_within(Op *op, Type index, Type x, int free_dim) {
    if (sym_is(meta_count(index), 0) || index.rank + x.rank <= 1 ||
        !op_need_rank(op, index, x.rank, x.rank))
        return;
    for (int d = 0; d < x.rank; d++)
        if (d != free_dim && index.sizes[d] != x.sizes[d])
            infer_require(op->inference, sym_le(index.sizes[d], x.sizes[d]),
                          "an index no larger than the tensor");
}

void aten_infer_gather(Op *op) {
    Type x = op_input(op), index = op_tensor(op, "index");
    indexing_need_within(op, index, x, op_axis(op, "dim", x.rank));
    op_result(op, meta_fresh_as(index, x.dtype));
}

void aten_infer_take(Op *op) {
    op_result(op, meta_fresh_as(op_tensor(op, "index"), op_input(op).dtype));
}

void aten_infer_take_along_dim(Op *op) {
    Type x = op_input(op), index = op_tensor(op, "indices");
    if (!op_given(op, "dim")) {
        op_result(op, meta_vector(x.dtype, meta_count(index)));
    } else if (op_need_rank(op, index, x.rank, x.rank)) {
        int dim = op_axis(op, "dim", x.rank);
        x.sizes[dim] = index.sizes[dim];
        op_result(op, meta_fresh_as(meta_broadcast(op, x, index), x.dtype));
    }
}

void aten_infer_embedding(Op *op) {
    Type table = op_input(op), indices = op_tensor(op, "indices");
    if (op_need_rank(op, table, 2, 2))
        op_result(op, meta_fresh_as(meta_append_dim(op, indices, table.sizes[1]), table.dtype));
}

void aten_infer_embedding_backward(Op *op) {
    Type gradient = op_input(op);
    if (!op_need_rank(op, gradient, 1, MAX_RANK))
        return;
    Sym sizes[] = {op_size(op, "num_weights"), gradient.sizes[gradient.rank - 1]};
    op_result(op, meta_new(op, gradient.dtype, 2, sizes));
}

enum { BAG_SUM, BAG_MEAN, BAG_MAX };

/* Whether the CPU's fast kernel runs, which does not note each index's bag. */
static bool sums_quickly(Op *op, Type table) {
    bool unit_scales = !op_given(op, "per_sample_weights") ||
                       sym_is(op_tensor(op, "per_sample_weights").strides[0], 1);
    return op_int(op, "mode") == BAG_SUM && unit_scales && sym_is(table.strides[1], 1) &&
           (table.dtype == DTYPE_FLOAT32 || table.dtype == DTYPE_FLOAT16) &&
           (!op_given(op, "padding_idx") || op_int(op, "padding_idx") < 0);
}

void aten_infer_embedding_bag(Op *op) {
    Type table = op_input(op), indices = op_tensor(op, "indices");
    Type offsets = op_tensor(op, "offsets");
    if (!op_need_rank(op, table, 2, 2) || !op_need_rank(op, indices, 1, 2) ||
        !op_need_rank(op, offsets, 1, 1))
        return;
    Sym sizes[] = {sym_sub(offsets.sizes[0], sym_int(op_flag(op, "include_last_offset"))),
                   table.sizes[1]};
    op_result(op, meta_new(op, table.dtype, 2, sizes));
    Sym noted = sums_quickly(op, table) ? sym_int(0) : indices.sizes[0];
    op_result(op, meta_vector(offsets.dtype, table.strides[1] ? noted : NULL));
    /* The public form picks its kernel by whether the table needs a gradient. */
    bool sure = g_str_equal(op->name->base, "aten._embedding_bag") || sizes[0] == offsets.sizes[0];
    Sym counted = sure ? sizes[0] : op_data_size(op, 2, 0);
    op_result(op, meta_vector(offsets.dtype, counted));
    op_result(op, op_int(op, "mode") == BAG_MAX ? meta_new(op, offsets.dtype, 2, sizes)
                                                : meta_vector(offsets.dtype, counted));
}

void aten_infer_one_hot(Op *op) {
    Type x = op_input(op);
    Sym classes = op_size(op, "num_classes");
    Type all =
        meta_vector(DTYPE_INT64, sym_is(classes, -1) ? op_data_size(op, 0, x.rank) : classes);
    op_result(op, META_ELEMENTWISE(op, DTYPE_INT64, meta_unsqueeze(op, x, x.rank), all));
}

void aten_infer_nonzero(Op *op) {
    Sym sizes[] = {op_data_size(op, 0, 0), sym_int(op_input(op).rank)};
    op_result(op, meta_in_order(meta_new(op, DTYPE_INT64, 2, sizes), (int[]){1, 0}));
}

void aten_infer_nonzero_by_dim(Op *op) {
    Sym count = op_data_size(op, 0, 0);
    Type column = meta_vector(DTYPE_INT64, count);
    for (int d = 0, rank = MAX(op_input(op).rank, 1); d < rank; d++) {
        column.offset = d ? sym_mul(count, sym_int(d)) : sym_int(0);
        op_result(op, column);
    }
}

void aten_infer_masked_select(Op *op) {
    Type x = op_input(op);
    meta_broadcast(op, x, op_tensor(op, "mask"));
    op_result(op, meta_vector(x.dtype, op_data_size(op, 0, 0)));
}

void aten_infer_kept_indices(Op *op) {
    op_result(op, meta_vector(DTYPE_INT64, op_data_size(op, 0, 0)));
}

void aten_infer_nonzero_static(Op *op) {
    Sym sizes[] = {op_size(op, "size"), sym_int(op_input(op).rank)};
    op_result(op, meta_new(op, DTYPE_INT64, 2, sizes));
}

void aten_infer_bincount(Op *op) {
    Dtype dtype = op_given(op, "weights") ? op_stored(op, 0)->dtype : DTYPE_INT64;
    op_result(op, meta_vector(dtype, op_data_size(op, 0, 0)));
}

/* The values, where each element went, and how often each value came. */
void aten_infer_unique(Op *op) {
    Type x = op_input(op), none = meta_vector(DTYPE_INT64, sym_int(0));
    Sym count = op_data_size(op, 0, 0);
    op_result(op, meta_vector(x.dtype, count));
    op_result(op, op_flag(op, "return_inverse") ? meta_fresh_as(x, DTYPE_INT64) : none);
    op_result(op, op_flag(op, "return_counts") ? meta_vector(DTYPE_INT64, count) : none);
}

void aten_infer_bucketize(Op *op) {
    Dtype dtype = op_flag(op, "out_int32") ? DTYPE_INT32 : DTYPE_INT64;
    op_result(op, meta_fresh_as(op_tensor(op, "self"), dtype));
}

void aten_infer_isin(Op *op) {
    Type x = op_input(op);
    x.dtype = DTYPE_BOOL;
    op_result(op, meta_either(op, 0, meta_fresh(x), meta_like(op, x)));
}

void aten_infer_histogram(Op *op) {
    op_result(op, meta_vector(op_input(op).dtype, op_size(op, "bins")));
}

static void need_broadcast_to(Op *op, Type values, Type target) {
    while (values.rank > target.rank && sym_is(values.sizes[0], 1))
        values = meta_remove_dim(values, 0);
    meta_expand(op, values, target.rank, target.sizes);
}

void aten_infer_index_put(Op *op) {
    Type x = op_input(op);
    need_broadcast_to(op, op_tensor(op, "values"), indexing_pick(op, x));
    op_result(op, meta_like(op, x));
}

void aten_infer_scatter(Op *op) {
    Type x = op_input(op), index = op_tensor(op, "index");
    indexing_need_within(op, index, x, op_axis(op, "dim", x.rank));
    if (op_given(op, "src") && op_tensor(op, "src").rank > 0)
        indexing_need_within(op, index, op_tensor(op, "src"), -1);
    op_result(op, meta_fresh(x));
}

void aten_infer_index_add(Op *op) {
    Type x = op_input(op), index = op_tensor(op, "index"), source = op_tensor(op, "source");
    Type rows = x;
    rows.sizes[op_axis(op, "dim", x.rank)] = meta_count(index);
    if (x.rank > 0 && source.rank > 0)
        op_need_shape(op, source, rows.rank, rows.sizes);
    op_result(op, meta_fresh(x));
}

void aten_infer_index_fill(Op *op) {
    Type x = op_input(op);
    op_axis(op, "dim", x.rank);
    Geometry geometry;
    if (!meta_geometry(op, &x, &geometry))
        op_result(op, meta_without_strides(x));
    else
        op_result(op, layout_is_dense(&geometry) ? meta_clone(op, x) : meta_fresh(x));
}

void aten_infer_masked_scatter(Op *op) {
    Type x = op_input(op);
    op_result(op, meta_fresh_as(meta_broadcast(op, x, op_tensor(op, "mask")), x.dtype));
}

/* Functionalisation undoes a view with these, so gaps and the offset stay, unless dims overlap. */
static Type clone_storage(const Op *op, Type x) {
    for (int d = 0; d < x.rank; d++)
        if (sym_is(x.strides[d], 0) && !sym_is(x.sizes[d], 1) && !sym_is(x.sizes[d], 0))
            return meta_clone(op, x);
    return x;
}

static void give_scattered(Op *op, Type x, Type part) {
    op_need_shape(op, op_tensor(op, "src"), part.rank, part.sizes);
    op_result(op, clone_storage(op, x));
}

void aten_infer_slice_scatter(Op *op) {
    Type x = op_input(op);
    give_scattered(op, x, meta_slice(op, x));
}

void aten_infer_select_scatter(Op *op) {
    Type x = op_input(op);
    int dim = op_axis(op, "dim", x.rank);
    give_scattered(op, x, meta_select(op, x, dim, op_size(op, "index")));
}

void aten_infer_diagonal_scatter(Op *op) {
    Type x = op_input(op);
    int a = op_axis(op, "dim1", x.rank), b = op_axis(op, "dim2", x.rank);
    give_scattered(op, x, meta_diagonal(op, x, op_size(op, "offset"), a, b));
}

void aten_infer_as_strided_scatter(Op *op) {
    Type x = op_input(op);
    Sizes sizes = op_sizes(op, "size");
    give_scattered(op, x, meta_new(op, x.dtype, sizes.count, sizes.items));
}

void aten_infer_copy_from(Op *op) {
    Type x = op_input(op);
    need_broadcast_to(op, op_tensor(op, "src"), x);

    op_result(op, clone_storage(op, x));
}
