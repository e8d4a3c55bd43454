/* einsum. PyTorch aligns the operands on one list of dims, the output's first, and multiplies them
 * in pairs with bmm; the result is a permuted view of the last product. */
#include "ops/aten/rules/rules.h"

static Type align_operand(Op *op, const Equation *equation, int index) {
    Type x = equation->operands[index], aligned = x;
    aligned.rank = equation->n_dims;
    for (int d = 0; d < aligned.rank; d++)
        aligned.sizes[d] = aligned.strides[d] = sym_int(1);
    Axes seen = 0;
    for (int d = 0; d < x.rank; d++) {
        int dim = equation_dim(equation, index, d);
        bool diagonal = seen & AXIS(dim);
        aligned.sizes[dim] = diagonal
                                 ? infer_equal_sizes(op->inference, aligned.sizes[dim], x.sizes[d])
                                 : x.sizes[d];
        aligned.strides[dim] =
            diagonal ? sym_add(aligned.strides[dim], x.strides[d]) : x.strides[d];
        seen |= AXIS(dim);
    }
    return aligned;
}

static Axes wide_dims(Type x) {
    Axes axes = 0;
    for (int d = 0; d < x.rank; d++)
        axes |= sym_is(x.sizes[d], 1) ? 0 : AXIS(d);
    return axes;
}

static Type sum_over(Type x, Axes axes) {
    for (int d = 0; d < x.rank; d++)
        if (axes & AXIS(d))
            x.sizes[d] = sym_int(1);
    return axes ? meta_fresh(x) : x;
}

/* `done` holds the dims that neither the output nor a later operand has. */
static Type contract(Op *op, Type a, Type b, Axes done) {
    Axes left = wide_dims(a), right = wide_dims(b), summed = done & left & right;
    a = sum_over(a, done & left & ~right);
    b = sum_over(b, done & right & ~left);
    if (!summed)
        return META_ELEMENTWISE(op, promote_pair(a.dtype, b.dtype), a, b);
    Axes batch = left & right & ~done, rows = left & ~right & ~done;
    Axes columns = (AXIS(a.rank) - 1) & ~(batch | rows | summed);
    /* The operands change places where that keeps the dims in their order. */
    bool swap = rows && columns && g_bit_nth_msf(columns, -1) < g_bit_nth_lsf(rows, -1);
    Axes groups[] = {batch, swap ? columns : rows, summed, swap ? rows : columns};
    int order[MAX_RANK], count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
        for (int d = 0; d < a.rank; d++)
            if (groups[i] & AXIS(d))
                order[count++] = d;
    Type result = sum_over(meta_broadcast(op, a, b), summed);
    result.dtype = op_same_dtype(op, a.dtype, b.dtype);
    return meta_in_order(result, order);
}

static Type evaluate(Op *op, Equation *equation) {
    for (int i = 0; i < equation->n_operands; i++)
        equation->operands[i] = align_operand(op, equation, i);
    Axes outputs = AXIS(equation->n_outputs) - 1;
    Type result = equation->operands[0];
    for (int i = 1; i < equation->n_operands; i++) {
        Axes needed = outputs;
        for (int later = i + 1; later < equation->n_operands; later++)
            needed |= wide_dims(equation->operands[later]);
        result = contract(op, result, equation->operands[i], ~needed);
    }
    result.rank = equation->n_outputs;
    if (equation->n_operands == 1 && equation->n_dims > equation->n_outputs)
        return meta_fresh_as(result, promote_to_long(result.dtype));
    /* Another order of multiplication ends in other strides, as would a size that proves to be 1.
     */
    bool sure = (equation->n_operands <= 2 || !op_given(op, "path")) && type_has_shape(&result);
    return sure ? result : meta_without_strides(result);
}

void aten_infer_einsum(Op *op) {
    Equation equation = {0};
    const Arg *items = op_list(op, "tensors", &equation.n_operands);
    if (equation.n_operands > MAX_TERMS)
        op_give_up(op);
    for (int i = 0; i < equation.n_operands && op_ok(op); i++)
        equation.operands[i] = op_tensor_from(op, &items[i], "tensors");
    if (!op_ok(op))
        return;
    if (!equation_parse(&equation, op_arg(op, "equation")))
        infer_invalid(op->inference, "needs an equation that fits its operands");
    else if (equation.n_dims > MAX_RANK)
        op_give_up(op);
    else
        op_result(op, evaluate(op, &equation));
}
