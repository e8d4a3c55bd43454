/* Products of vectors and matrices, and a little linear algebra. */
#include "ops/aten/rules/rules.h"

static Type batch_of(Type x) {
    x.rank = MAX(x.rank - 2, 0);
    return x;
}

static Type multiply(Op *op, Type a, Type b) {
    if (!op_need_rank(op, a, 1, MAX_RANK) || !op_need_rank(op, b, 1, MAX_RANK))
        return a;
    infer_equal_sizes(op->inference, a.sizes[a.rank - 1], b.sizes[MAX(b.rank - 2, 0)]);
    Type result = meta_broadcast(op, batch_of(a), batch_of(b));
    if (a.rank > 1)
        result = meta_append_dim(op, result, a.sizes[a.rank - 2]);
    if (b.rank > 1)
        result = meta_append_dim(op, result, b.sizes[b.rank - 1]);
    return meta_fresh_as(result, op_same_dtype(op, a.dtype, b.dtype));
}

void aten_infer_matmul(Op *op) {
    Type a = op_input(op);
    op_result(op, multiply(op, a, op_tensor_at(op, 1)));
}

/* The variant holds the two ranks. Nothing is broadcast. */
static Type multiply_ranked(Op *op, int first) {
    Type a = op_tensor_at(op, first), b = op_tensor_at(op, first + 1);
    int left = op->variant / 16, right = op->variant % 16;
    if (op_need_rank(op, a, left, left) && op_need_rank(op, b, right, right) && left == 3)
        a.sizes[0] = b.sizes[0] = infer_equal_sizes(op->inference, a.sizes[0], b.sizes[0]);
    Type result = multiply(op, a, b);
    result.dtype = op_dtype(op, "out_dtype", result.dtype);
    return result;
}

void aten_infer_product(Op *op) {
    op_result(op, multiply_ranked(op, 0));
}

void aten_infer_int_product(Op *op) {
    op_result(op, meta_fresh_as(multiply_ranked(op, 0), DTYPE_INT32));
}

static void give_with_addend(Op *op, Type product, const char *addend) {
    if (op_given(op, addend))
        meta_expand(op, op_tensor(op, addend), product.rank, product.sizes);
    op_result(op, product);
}

void aten_infer_add_product(Op *op) {
    give_with_addend(op, multiply_ranked(op, 1), "self");
}

void aten_infer_addbmm(Op *op) {
    give_with_addend(op, meta_remove_dim(multiply_ranked(op, 1), 0), "self");
}

void aten_infer_linear(Op *op) {
    Type x = op_input(op), weight = op_tensor(op, "weight");
    if (op_need_rank(op, weight, 1, 2))
        give_with_addend(op, multiply(op, x, meta_transpose(weight, 0, weight.rank - 1)), "bias");
}

void aten_infer_bilinear(Op *op) {
    Type a = op_input(op), b = op_tensor_at(op, 1), weight = op_tensor(op, "weight");
    if (!op_need_rank(op, a, 1, MAX_RANK) || !op_need_rank(op, weight, 3, 3))
        return;
    infer_equal_sizes(op->inference, a.sizes[a.rank - 1], weight.sizes[1]);
    a.sizes[a.rank - 1] = weight.sizes[2];
    op_need_shape(op, b, a.rank, a.sizes);
    a.sizes[a.rank - 1] = weight.sizes[0];
    give_with_addend(op, meta_fresh(a), "bias");
}

void aten_infer_outer(Op *op) {
    Type a = op_input(op), b = op_tensor_at(op, 1);
    if (op_need_rank(op, a, 1, 1) && op_need_rank(op, b, 1, 1))
        op_result(op,
                  meta_new(op, promote_pair(a.dtype, b.dtype), 2, (Sym[]){a.sizes[0], b.sizes[0]}));
}

void aten_infer_tensordot(Op *op) {
    Type a = op_input(op), b = op_tensor(op, "other");
    int left[MAX_RANK], right[MAX_RANK];
    int count = op_axis_list(op, "dims_self", a.rank, left);
    if (op_axis_list(op, "dims_other", b.rank, right) != count) {
        infer_invalid(op->inference, "needs as many dims of each operand");
        return;
    }
    for (int i = 0; i < count; i++)
        infer_broadcast_sizes(op->inference, a.sizes[left[i]], b.sizes[right[i]]);
    Axes summed_left = op_axes(op, "dims_self", a.rank);
    Axes summed_right = op_axes(op, "dims_other", b.rank);
    Type result = meta_scalar(op_same_dtype(op, a.dtype, b.dtype));
    for (int d = 0; d < a.rank; d++)
        if (!(summed_left & AXIS(d)))
            result = meta_append_dim(op, result, a.sizes[d]);
    for (int d = 0; d < b.rank; d++)
        if (!(summed_right & AXIS(d)))
            result = meta_append_dim(op, result, b.sizes[d]);
    op_result(op, meta_fresh(result));
}

void aten_infer_cdist(Op *op) {
    Type a = op_input(op), b = op_tensor_at(op, 1);
    if (op_need_rank(op, a, 2, MAX_RANK) && op_need_rank(op, b, 2, MAX_RANK))
        op_result(op, multiply(op, a, meta_transpose(b, b.rank - 2, b.rank - 1)));
}

void aten_infer_pdist(Op *op) {
    Type x = op_input(op);
    if (!op_need_rank(op, x, 2, 2))
        return;
    Sym pairs = sym_mul(x.sizes[0], sym_sub(x.sizes[0], sym_int(1)));
    op_result(op, meta_vector(x.dtype, sym_floor_div(pairs, sym_int(2))));
}

void aten_infer_inner(Op *op) {
    Type a = op_input(op), b = op_tensor_at(op, 1);
    if (a.rank == 0 || b.rank == 0) {
        op_give_up(op);
        return;
    }
    infer_equal_sizes(op->inference, a.sizes[--a.rank], b.sizes[--b.rank]);
    for (int d = 0; d < b.rank; d++)
        a = meta_append_dim(op, a, b.sizes[d]);
    op_result(op, meta_fresh_as(a, op_same_dtype(op, a.dtype, b.dtype)));
}

void aten_infer_cross(Op *op) {
    Type a = op_input(op), both = meta_broadcast(op, a, op_tensor_at(op, 1));
    if (op_given(op, "dim"))
        infer_equal_sizes(op->inference, both.sizes[op_axis(op, "dim", both.rank)], sym_int(3));
    op_result(op, meta_fresh_as(both, a.dtype));
}

/* Each run of rows is multiplied by its own expert's matrix. */
void aten_infer_grouped_product(Op *op) {
    Type rows = op_input(op), experts = op_tensor_at(op, 1);
    if (op_need_rank(op, rows, 2, 2) && op_need_rank(op, experts, 3, 3))
        op_result(op, multiply(op, rows, meta_remove_dim(experts, 0)));
}

static bool need_square(Op *op, Type x) {
    if (op_need_rank(op, x, 2, MAX_RANK))
        infer_equal_sizes(op->inference, x.sizes[x.rank - 2], x.sizes[x.rank - 1]);
    return op_ok(op);
}

/* LAPACK writes columns. */
void aten_infer_inverse(Op *op) {
    Type x = op_input(op);
    if (!need_square(op, x))
        return;
    op_result(op, meta_transpose(meta_fresh(x), x.rank - 2, x.rank - 1));
    if (op->schema->n_returns == 2)
        op_result(op, meta_fresh_as(batch_of(x), DTYPE_INT32));
}

void aten_infer_determinant(Op *op) {
    Type x = op_input(op);
    if (need_square(op, x))
        op_result(op, meta_fresh(batch_of(x)));
}
