/* Operators that give the same elements another shape, or the same bytes another dtype. */
#include "ops/aten/rules/rules.h"

/* Fills in a -1, and requires that the sizes hold `count` elements. */
static void fit_sizes(Op *op, Sizes *sizes, Sym count) {
    int open = -1;
    Sym known = sym_int(1);
    for (int d = 0; d < sizes->count; d++) {
        if (!sym_is(sizes->items[d], -1))
            known = sym_mul(known, sizes->items[d]);
        else if (open < 0)
            open = d;
        else
            infer_invalid(op->inference, "has -1 for more than one size");
    }
    if (open < 0) {
        int64_t have = 0, want = 0;
        if (sym_as_int(count, &have) && sym_as_int(known, &want) && have != want)
            infer_invalid(op->inference,
                          "cannot give %" G_GINT64_FORMAT " elements a shape that holds "
                          "%" G_GINT64_FORMAT,
                          have, want);
        else if (count != known)
            infer_require(op->inference, sym_eq(count, known), "the same number of elements");
        return;
    }
    if (sym_is(known, 0))
        infer_invalid(op->inference, "cannot work out a -1 beside a size of 0");
    sizes->items[open] = sym_exact_div(count, known);
    if (!sizes->items[open]) {
        infer_require(op->inference, sym_eq(sym_mod(count, known), sym_int(0)),
                      "sizes that divide the number of elements");
        sizes->items[open] = sym_floor_div(count, known);
    }
}

static void give_reshaped(Op *op, Type x, Sizes sizes) {
    bool copied = false;
    op_result(op, meta_reshape(op, x, sizes.count, sizes.items, &copied));
    if (copied && op->variant == MUST_VIEW && !op->name->is_copy && op_ok(op))
        op->inference->status = INFER_ILLEGAL_VIEW;
}

static void add_sizes(Op *op, Sizes *sizes, int count, const Sym *items) {
    if (sizes->count + count > MAX_RANK)
        op_give_up(op);
    for (int i = 0; i < count && sizes->count < MAX_RANK; i++)
        sizes->items[sizes->count++] = items[i];
}

void aten_infer_reshape(Op *op) {
    Type x = op_input(op);
    Sizes sizes = op_sizes(op, op_param(op, 1));
    fit_sizes(op, &sizes, meta_count(x));
    give_reshaped(op, x, sizes);
}

void aten_infer_reshape_as(Op *op) {
    Type x = op_input(op), other = op_tensor(op, "other");
    Sizes sizes = {0};
    add_sizes(op, &sizes, other.rank, other.sizes);
    fit_sizes(op, &sizes, meta_count(x));
    give_reshaped(op, x, sizes);
}

/* The sizes of `x`, with `middle` in place of the dims `first` to `last`. */
static Sizes splice_sizes(Op *op, Type x, int first, int last, Sizes middle) {
    Sizes sizes = {0};
    add_sizes(op, &sizes, first, x.sizes);
    add_sizes(op, &sizes, middle.count, middle.items);
    add_sizes(op, &sizes, x.rank - last - 1, x.sizes + last + 1);
    return sizes;
}

void aten_infer_flatten(Op *op) {
    Type x = op_input(op);
    int first = op_axis(op, "start_dim", x.rank), last = op_axis(op, "end_dim", x.rank);
    if (first > last) {
        infer_invalid(op->inference, "needs a start_dim that is not after end_dim");
    } else if (x.rank == 0) {
        op_result(op, meta_unsqueeze(op, x, 0));
    } else if (first == last) {
        op_result(op, x);
    } else {
        Sizes merged = {1, {sym_product(last - first + 1, x.sizes + first)}};
        give_reshaped(op, x, splice_sizes(op, x, first, last, merged));
    }
}

void aten_infer_ravel(Op *op) {
    Type x = meta_contiguous(op, op_input(op), MEMORY_CONTIGUOUS);
    give_reshaped(op, x, (Sizes){1, {meta_count(x)}});
}

void aten_infer_unflatten(Op *op) {
    Type x = op_input(op);
    int dim = op_axis(op, "dim", x.rank);
    Sizes parts = op_sizes(op, "sizes");
    if (!op_need_rank(op, x, 1, MAX_RANK))
        return;
    fit_sizes(op, &parts, x.sizes[dim]);
    give_reshaped(op, x, splice_sizes(op, x, dim, dim, parts));
}

void aten_infer_view_dtype(Op *op) {
    Type x = op_input(op);
    Dtype dtype = op_dtype(op, "dtype", DTYPE_UNKNOWN);
    Sym from = sym_int(dtype_bits(x.dtype)), to = sym_int(dtype_bits(dtype));
    if (sym_is(from, 0) || sym_is(to, 0))
        op_give_up(op);
    if (from != to && op_need_rank(op, x, 1, MAX_RANK)) {
        int last = x.rank - 1;
        Sym bits = sym_mul(x.sizes[last], from);
        if (!op->name->is_copy)
            infer_require(op->inference, sym_eq(x.strides[last], sym_int(1)), "a last stride of 1");
        infer_require(op->inference, sym_eq(sym_mod(bits, to), sym_int(0)),
                      "a last dim of whole elements");
        x.sizes[last] = sym_floor_div(bits, to);
        for (int d = 0; d < last; d++)
            x.strides[d] = sym_floor_div(sym_mul(x.strides[d], from), to);
        x.offset = sym_floor_div(sym_mul(x.offset, from), to);
    }
    x.dtype = dtype;
    op_result(op, x);
}

void aten_infer_view_as_real(Op *op) {
    op_result(op, meta_view_as_real(op, op_input(op)));
}

void aten_infer_view_as_complex(Op *op) {
    Type x = op_input(op);
    if (!op_need_rank(op, x, 1, MAX_RANK))
        return;
    infer_equal_sizes(op->inference, x.sizes[x.rank - 1], sym_int(2));
    infer_require(op->inference, sym_eq(x.strides[x.rank - 1], sym_int(1)), "a last stride of 1");
    x.rank--;
    for (int d = 0; d < x.rank; d++)
        x.strides[d] = sym_floor_div(x.strides[d], sym_int(2));
    x.offset = sym_floor_div(x.offset, sym_int(2));
    x.dtype = promote_to_complex(x.dtype);
    op_result(op, x);
}

/* The variant is the part's index. */
void aten_infer_complex_part(Op *op) {
    Type x = op_input(op);
    if (x.dtype == DTYPE_UNKNOWN)
        x = meta_without_strides(x);
    else if (dtype_category(x.dtype) == CATEGORY_COMPLEX)
        x = meta_select(op, meta_view_as_real(op, x), MIN(x.rank, MAX_RANK - 1),
                        sym_int(op->variant));
    op_result(op, x);
}
