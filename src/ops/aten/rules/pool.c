/* Pooling over 1 to 3 dims. */
#include "ops/aten/rules/rules.h"
#include "ops/aten/rules/window.h"

static Type lay_out(Op *op, Type result, Type x) {
    int dims = op->record->spatial;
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

void aten_infer_pool(Op *op) {
    int dims = op->record->spatial;
    Type x = op_input(op), result = x;
    Window window = window_read(op, op_window(op, "kernel_size", dims, NULL));
    if (!op_need_rank(op, x, dims + 1, dims + 2))
        return;
    for (int i = 0, d = x.rank - dims; i < dims; i++, d++)
        result.sizes[d] = window_positions(op, &window, i, x.sizes[d]);
    give_pooled(op, lay_out(op, result, x));
}

void aten_infer_to_output_size(Op *op) {
    int dims = op->record->spatial;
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

void aten_infer_pool_backward(Op *op) {
    Type x = op_tensor(op, "self");
    op_result(op, meta_in_format(op, x, meta_suggest(op, x)));
}
