/* Operators that return their first operand with some elements replaced. */
#include "ops/aten/rules/indexing.h"
#include "ops/aten/rules/rules.h"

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
