/* Operators that make a tensor from sizes, or in the image of another. */
#include <math.h>

#include "ops/aten/rules/rules.h"

static Type new_of_size(Op *op, Dtype fallback) {
    Sizes sizes = op_sizes(op, "size");
    if (!op_given(op, "size"))
        infer_invalid(op->inference, "needs a list for 'size'");
    Type result = meta_new(op, op_dtype(op, "dtype", fallback), sizes.count, sizes.items);
    if (op_given(op, "stride")) {
        Sizes strides = op_sizes(op, "stride");
        op_need_rank(op, result, strides.count, strides.count);
        for (int d = 0; d < result.rank; d++)
            result.strides[d] = strides.items[d];
        return result;
    }
    const char *order_name = op_given(op, "dim_order") ? "dim_order" : "physical_layout";
    int order[MAX_RANK];
    int count = op_axis_list(op, order_name, result.rank, order);
    if (count > 0 && op_need_rank(op, result, count, count))
        return meta_in_order(result, order);
    return meta_in_format(op, result, meta_format_arg(op, MEMORY_CONTIGUOUS));
}

/* The variant is the default dtype. */
void aten_infer_sized(Op *op) {
    op_result(op, new_of_size(op, (Dtype)op->variant));
}

void aten_infer_full(Op *op) {
    op_result(op, new_of_size(op, promote_number_dtype(op_arg(op, "fill_value"))));
}

void aten_infer_new(Op *op) {
    op_result(op, new_of_size(op, op_input(op).dtype));
}

void aten_infer_like(Op *op) {
    Type x = op_input(op);
    x.dtype = op_dtype(op, "dtype", x.dtype);
    op_result(op, meta_in_format(op, x, meta_format_arg(op, MEMORY_PRESERVE)));
}

void aten_infer_fresh_like(Op *op) {
    op_result(op, meta_fresh(op_input(op)));
}

void aten_infer_scalar_tensor(Op *op) {
    op_result(op, meta_scalar(op_dtype(op, "dtype", DTYPE_FLOAT32)));
}

/* A float that is a whole number counts as that number. */
static Sym range_bound(Op *op, const char *name, int64_t fallback) {
    Sym bound = op_given(op, name) ? arg_as_sym(op_arg(op, name)) : sym_int(fallback);
    if (bound && bound->kind == SYM_FLOAT && fabs(bound->real) < 0x1p53 &&
        bound->real == floor(bound->real))
        return sym_int((int64_t)bound->real);
    return bound;
}

static double as_double(Sym number) {
    return number->kind == SYM_FLOAT ? number->real : (double)number->number;
}

static Sym range_length(Op *op, Sym start, Sym end, Sym step) {
    if (!start || !end || !step)
        return NULL;
    if (sym_is(step, 0))
        infer_invalid(op->inference, "needs a step other than 0");
    if (!start->is_real && !end->is_real && !step->is_real) {
        if (op_always(op, sym_lt(step, sym_int(0))))
            return sym_ceil_div(sym_sub(start, end), sym_neg(step));
        return sym_ceil_div(sym_sub(end, start), step);
    }
    if (sym_is_dynamic(start) || sym_is_dynamic(end) || sym_is_dynamic(step))
        return NULL;
    double length = ceil((as_double(end) - as_double(start)) / as_double(step));
    return fabs(length) < 0x1p62 ? sym_int((int64_t)length) : NULL;
}

void aten_infer_arange(Op *op) {
    static const char *const names[] = {"start", "end", "step"};
    Dtype dtype = DTYPE_INT64;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (op_given(op, names[i]))
            dtype = promote_pair(dtype, promote_number_dtype(op_arg(op, names[i])));
    dtype = op_dtype(op, "dtype", dtype);
    Sym start = range_bound(op, "start", 0), end = range_bound(op, "end", 0);
    Sym step = range_bound(op, "step", 1);
    /* PyTorch's kernel and its tracer round fractions differently on the way to int64. */
    bool fractions = (start && start->is_real) || (end && end->is_real) || (step && step->is_real);
    op_result(op, meta_vector(dtype, fractions && dtype == DTYPE_INT64
                                         ? op_data_size(op, 0, 0)
                                         : range_length(op, start, end, step)));
}

void aten_infer_linspace(Op *op) {
    op_result(op, meta_vector(op_dtype(op, "dtype", DTYPE_FLOAT32), op_size(op, "steps")));
}

/* The variant is the default dtype. */
void aten_infer_of_length(Op *op) {
    Dtype dtype = op_dtype(op, "dtype", (Dtype)op->variant);
    op_result(op, meta_vector(dtype, op_size(op, op_param(op, 0))));
}

void aten_infer_eye(Op *op) {
    Sym sizes[] = {op_size(op, "n"), op_size(op, op_given(op, "m") ? "m" : "n")};
    op_result(op, meta_new(op, op_dtype(op, "dtype", DTYPE_FLOAT32), 2, sizes));
}

void aten_infer_multinomial(Op *op) {
    Type x = op_input(op);
    if (!op_need_rank(op, x, 1, 2))
        return;
    x.sizes[x.rank - 1] = op_size(op, "num_samples");
    op_result(op, meta_fresh_as(x, DTYPE_INT64));
}

void aten_infer_resize(Op *op) {
    Type x = op_input(op), result = new_of_size(op, x.dtype);
    bool same = x.rank == result.rank && !op_given(op, "memory_format");
    for (int d = 0; same && d < x.rank; d++)
        same = x.sizes[d] == result.sizes[d];
    result.offset = x.offset;
    op_result(op, same ? x : result);
}
