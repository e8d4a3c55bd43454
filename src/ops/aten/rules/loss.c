/* Losses, which a model that is given labels computes in its forward pass. */
#include "ops/aten/rules/rules.h"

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
