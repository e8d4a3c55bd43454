/* Pooling over 1 to 3 dims. The low bits of a variant are that number. */
#include "ops/aten/rules/rules.h"
#include "ops/aten/rules/window.h"

enum {
    DIMS = 3,
    ALWAYS_CONTIGUOUS = 4,
    MEAN_IF_GLOBAL = 8 /* pooling to one element is done as a mean */
};

static Type lay_out(Op *op, Type result, Type x) {
    int dims = op->variant & DIMS;
    if (op->variant & ALWAYS_CONTIGUOUS || x.rank != dims + 2)
        return meta_fresh(result);
    if (dims > 1)
        return meta_in_format(op, result, meta_suggest(op, x));
    /* It runs as 2-D pooling. */
    Memory format = meta_suggest(op, meta_unsqueeze(op, x, 2));
    return meta_remove_dim(meta_in_format(op, meta_unsqueeze(op, result, 2), format), 2);
}

static void give_pooled(Op *op, Type result) {
    op_result(op, result);
    result.dtype = DTYPE_INT64;
    if (op->schema->n_returns == 2)
        op_result(op, result);
}

static void infer_pool(Op *op) {
    int dims = op->variant & DIMS;
    Type x = op_input(op), result = x;
    Window window = window_read(op, op_window(op, "kernel_size", dims, NULL));
    if (!op_need_rank(op, x, dims + 1, dims + 2))
        return;
    for (int i = 0, d = x.rank - dims; i < dims; i++, d++)
        result.sizes[d] = window_positions(op, &window, i, x.sizes[d]);
    give_pooled(op, lay_out(op, result, x));
}

static void infer_to_output_size(Op *op) {
    int dims = op->variant & DIMS;
    Type x = op_input(op), result = x;
    Sizes sizes = op_window(op, "output_size", dims, NULL);
    if (!op_need_rank(op, x, dims + 1, dims + 2))
        return;
    for (int i = 0; i < dims; i++)
        result.sizes[x.rank - dims + i] = sizes.items[i];
    if (op->variant & MEAN_IF_GLOBAL && sym_is(sym_product(dims, sizes.items), 1))
        op->variant &= ~ALWAYS_CONTIGUOUS;
    give_pooled(op, lay_out(op, result, x));
}

static void infer_pool_backward(Op *op) {
    Type x = op_tensor(op, "self");
    op_result(op, meta_in_format(op, x, meta_suggest(op, x)));
}

const AtenRule pool_rules[] = {
    {"max_pool1d max_pool1d_with_indices avg_pool1d", infer_pool, 1},
    {"max_pool2d max_pool2d_with_indices avg_pool2d", infer_pool, 2},
    {"max_pool3d max_pool3d_with_indices", infer_pool, 3},
    {"avg_pool3d", infer_pool, 3 | ALWAYS_CONTIGUOUS},
    {"adaptive_avg_pool1d adaptive_max_pool1d", infer_to_output_size, 1},
    {"adaptive_avg_pool2d _adaptive_avg_pool2d adaptive_max_pool2d", infer_to_output_size, 2},
    {"adaptive_avg_pool3d", infer_to_output_size, 3 | ALWAYS_CONTIGUOUS | MEAN_IF_GLOBAL},
    {"_adaptive_avg_pool3d adaptive_max_pool3d max_unpool3d", infer_to_output_size,
     3 | ALWAYS_CONTIGUOUS},
    {"max_unpool2d", infer_to_output_size, 2 | ALWAYS_CONTIGUOUS},
    {"avg_pool2d_backward _adaptive_avg_pool2d_backward max_pool2d_with_indices_backward",
     infer_pool_backward},
    {NULL},
};
