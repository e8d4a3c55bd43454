/* Quantize and dequantize, in the forms of PyTorch, ExecuTorch and torchao. */
#include "ops/aten/rules/rules.h"

static void give_converted(Op *op, Dtype dtype) {
    Type x = op_input(op);
    if (op_given(op, "axis") && op_need_rank(op, x, 1, MAX_RANK))
        infer_equal_sizes(op->inference, x.sizes[op_axis(op, "axis", x.rank)],
                          meta_count(op_tensor_at(op, 1)));
    x.dtype = dtype;
    op_result(op, meta_like(op, x));
}

void aten_infer_quantize(Op *op) {
    give_converted(op, op_dtype(op, "dtype", DTYPE_UNKNOWN));
}

void aten_infer_dequantize(Op *op) {
    give_converted(op, op_dtype(op, "out_dtype", op_dtype(op, "output_dtype", DTYPE_FLOAT32)));
}

void aten_infer_fake_quantize(Op *op) {
    give_converted(op, op_input(op).dtype);
}

void aten_infer_dequantize_groups(Op *op) {
    Type x = op_input(op);
    x.dtype = op_dtype(op, "output_dtype", DTYPE_FLOAT32);
    op_result(op, meta_either(op, 0, meta_fresh(x), meta_like(op, x)));
}

void aten_infer_choose_per_tensor(Op *op) {
    op_result(op, meta_vector(DTYPE_FLOAT64, sym_int(1)));
    op_result(op, meta_vector(DTYPE_INT64, sym_int(1)));
}

void aten_infer_choose_per_token(Op *op) {
    Type x = op_input(op);
    if (!op_need_rank(op, x, 1, MAX_RANK))
        return;
    x.sizes[x.rank - 1] = sym_int(1);
    op_result(op, meta_fresh_as(x, DTYPE_FLOAT64));
    op_result(op, meta_fresh_as(x, DTYPE_INT64));
}

/* torchao views each dim as a number of blocks, and the elements of one. */
static bool read_blocks(Op *op, Type x, Sizes *blocks) {
    *blocks = op_sizes(op, "block_size");
    if (!op_need_rank(op, x, blocks->count, blocks->count))
        return false;
    for (int d = 0; d < x.rank; d++)
        if (op_need_positive(op, blocks->items[d], "a positive block size"))
            infer_require(op->inference, sym_eq(sym_mod(x.sizes[d], blocks->items[d]), sym_int(0)),
                          "whole blocks");
    return op_ok(op);
}

void aten_infer_affine(Op *op) {
    Type x = op_input(op);
    Sizes blocks;
    if (!read_blocks(op, x, &blocks))
        return;
    infer_equal_sizes(op->inference,
                      sym_floor_div(meta_count(x), sym_product(x.rank, blocks.items)),
                      meta_count(op_tensor(op, "scale")));
    x.dtype = op_dtype(op, "output_dtype", DTYPE_UNKNOWN);
    op_result(op, meta_like(op, x));
}

void aten_infer_choose_affine(Op *op) {
    Type x = op_input(op), result = meta_scalar(x.dtype);
    Sizes blocks;
    if (!read_blocks(op, x, &blocks))
        return;
    for (int d = 0; d < x.rank; d++)
        if (op_flag(op, "keepdim") || blocks.items[d] != x.sizes[d] || sym_is(x.sizes[d], 1))
            result = meta_append_dim(op, result, sym_floor_div(x.sizes[d], blocks.items[d]));
    op_result(op, meta_fresh_as(result, op_dtype(op, "scale_dtype", x.dtype)));
    op_result(op, meta_fresh_as(result, op_dtype(op, "zero_point_dtype", DTYPE_INT32)));
}

/* The variant is the number of weights in a byte. */
void aten_infer_packed_embedding(Op *op) {
    Type table = op_input(op), indices = op_tensor(op, "indices");
    if (!op_need_rank(op, table, 2, 2))
        return;
    Type result = meta_append_dim(op, indices, sym_mul(table.sizes[1], sym_int(op->variant)));
    op_result(op, meta_fresh_as(result, op_dtype(op, "dtype", op_tensor_at(op, 1).dtype)));
}
